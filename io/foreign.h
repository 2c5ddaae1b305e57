/* Files that people give in the place of text. */
#ifndef MKV_IO_FOREIGN_H
#define MKV_IO_FOREIGN_H

#include "span.h"

/* What a file that begins so is, and what to do with it; nullptr if it may be text. */
const char *mkv_foreign_format(mkv_span start);

#endif
