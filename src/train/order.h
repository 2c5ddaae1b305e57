#ifndef MKV_TRAIN_ORDER_H
#define MKV_TRAIN_ORDER_H

#include "model/model.h"

/* Renumbers the states of a dense model by the mean of each column in turn, then by their spread, so that
 * the same optimum reads the same from any start. order[new] = old. False if out of memory. */
bool mkv_order_states(mkv_model *model, size_t *order);

#endif
