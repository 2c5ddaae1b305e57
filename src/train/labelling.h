/* A first guess at the state of each point of a view. */
#ifndef MKV_TRAIN_LABELLING_H
#define MKV_TRAIN_LABELLING_H

#include "train/view.h"

/* By a method drawn at random, which respects the data's labels and the order of a left-to-right model. A
 * label of -1 is none. False if out of memory. */
bool mkv_label_view(const mkv_model *model, const mkv_data *data, const mkv_view *view, mkv_random *random,
                    int32_t *labels);

#endif
