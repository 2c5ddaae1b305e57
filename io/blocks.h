#ifndef MKV_IO_BLOCKS_H
#define MKV_IO_BLOCKS_H

#include "timeline.h"

struct mkv_blocks {
    mkv_table *table, *own_table; /* the first is the caller's, or a large file that has been opened again */
    mkv_conversion work;
    mkv_timeline line;
    mkv_table *opening; /* a copy of the first rows of a pipe */
    bool has_begun;
    size_t *lengths, n_lengths; /* [sequence], if a file has been surveyed */
};

#endif
