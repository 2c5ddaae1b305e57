/* Where EM starts from. Both kinds work on a model that allows every move, and return false if memory runs
 * out. */
#ifndef MKV_TRAIN_START_H
#define MKV_TRAIN_START_H

#include "train/climb.h"

/* Clusters the data into states. */
bool mkv_start_afresh(mkv_climber *climber, mkv_random *random, double *parameters);

/* A fit to vary, and the state that it gives each row. */
typedef struct {
    const mkv_candidate *candidate;
    const int32_t *path;
} mkv_parent;

/* Most local optima spend two states where one would do, and one where two are needed. So this gives up a
 * state that looks redundant, and uses it to split one that looks broad. */
bool mkv_start_from(mkv_climber *climber, mkv_parent parent, mkv_random *random, double *parameters);

#endif
