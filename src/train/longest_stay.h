/* How long a stay a fit allows, where the caller has not said. */
#ifndef MKV_TRAIN_LONGEST_STAY_H
#define MKV_TRAIN_LONGEST_STAY_H

#include "model/model.h"

#include <markovia/fit.h>

constexpr int MKV_LONGEST_CHOSEN_STAY = 4096;

/* Copies a model for its first fit, with room for the stays that the data seems to have. */
mkv_status mkv_copy_with_room_to_stay(const mkv_model *model, const mkv_data *data,
                                      const mkv_fit_options *options, mkv_model **copy, mkv_error *error);

#endif
