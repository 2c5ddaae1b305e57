/* The pilot of a fit with durations: a quick fit of a plain chain with the same emissions. */
#ifndef MKV_TRAIN_PILOT_H
#define MKV_TRAIN_PILOT_H

#include "model/model.h"

#include <markovia/fit.h>

constexpr int MKV_LONGEST_CHOSEN_STAY = 4096;

/* `*pilot` is nullptr if the model needs none, or has none. */
mkv_status mkv_fit_pilot(const mkv_model *model, const mkv_data *data, const mkv_fit_options *options,
                         mkv_model **pilot, mkv_fit_report *report, mkv_error *error);

/* Copies a model for its first fit. Unless the caller has set its longest stay, it gets room for those that
 * the pilot finds. */
mkv_status mkv_copy_with_room_to_stay(const mkv_model *model, const mkv_model *pilot, const mkv_data *data,
                                      const mkv_options *options, mkv_model **copy, mkv_error *error);

#endif
