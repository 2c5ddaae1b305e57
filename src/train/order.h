#ifndef MKV_TRAIN_ORDER_H
#define MKV_TRAIN_ORDER_H

#include "model/model.h"

/* Renumbers the states of a dense model by the mean of each column in turn, then by their spread, so that
 * the same optimum reads the same from any start. Returns order[new] = old, or NULL if out of memory. States
 * that the caller's log-likelihoods tell apart keep their places. */
size_t *mkv_order_states(mkv_model *model, mkv_arena *arena);

#endif
