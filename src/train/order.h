#ifndef MKV_TRAIN_ORDER_H
#define MKV_TRAIN_ORDER_H

#include "model/model.h"

/* True if nothing that a shape was given tells one state from another. */
bool mkv_states_are_interchangeable(const mkv_model *model);

/* Renumbers such states by the mean of each column in turn, then by their spread, and each state's components
 * by their means. The same optimum then reads the same from any start.
 * Returns order[new] = old, or nullptr if out of memory. */
size_t *mkv_order_states(mkv_model *model, mkv_arena *arena);

#endif
