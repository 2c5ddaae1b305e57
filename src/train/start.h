/* Where EM starts from. The calls that draw at random return false if memory runs out. */
#ifndef MKV_TRAIN_START_H
#define MKV_TRAIN_START_H

#include "train/climb.h"

/* An emission's first field says where its states lie. If that is given, the rest can begin as guesses. */
static inline bool mkv_needs_starts(const mkv_model *model, const mkv_emission *emission) {
    return emission->n_fields > 0 && !model->fields[emission->fields_at].is_given;
}

/* Clusters the data into states, and keeps the fields that were given. */
bool mkv_start_afresh(mkv_climber *climber, mkv_random *random, double *parameters);

/* Poisson stays are so narrow that EM cannot draw them far, so some starts take their emissions, moves and
 * stays from the pilot. `random`, if not nullptr, varies the stays. */
void mkv_start_from_pilot(const mkv_training *training, mkv_random *random, double *parameters);

/* A fit to vary, and the state that it gives each row. */
typedef struct {
    const mkv_candidate *candidate;
    const size_t *path;
} mkv_parent;

/* Most local optima spend two states where one would do, and one where two are needed. So this gives up a
 * state that looks redundant, and uses it to split one that looks broad. With durations it may stretch or
 * shrink the stays instead. The training must be free. */
bool mkv_start_from(mkv_climber *climber, mkv_parent parent, mkv_random *random, double *parameters);

#endif
