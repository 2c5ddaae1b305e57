#ifndef MKV_TRAIN_ARRANGE_H
#define MKV_TRAIN_ARRANGE_H

#include "model/model.h"

/* The same sequences in an order that depends only on what they hold, and on no unit. Starts are drawn from
 * rows by their place, so this keeps a search from depending on the order in which sequences come. Data that
 * is too large to copy cheaply stays as it is. Check arena->failed afterwards. */
mkv_data mkv_arrange_sequences(const mkv_data *data, mkv_arena *arena);

#endif
