#ifndef MKV_TRAIN_WARNINGS_H
#define MKV_TRAIN_WARNINGS_H

#include "model/model.h"

/* True if one column wanders as prices do, and the fitted states only cut it into eras. */
bool mkv_states_are_eras(const mkv_model *fitted, const mkv_data *data);

#endif
