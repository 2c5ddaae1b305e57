/* A field of candidates that climb side by side, while those that fall behind are dropped. */
#ifndef MKV_TRAIN_RACE_H
#define MKV_TRAIN_RACE_H

#include "train/start.h"

/* Zero it and set the first two. */
typedef struct {
    mkv_training *training;
    const mkv_data *data;
    mkv_candidate *candidates; /* best first, after a race */
    size_t n_candidates;
    size_t n_started; /* in all races so far, which numbers their random streams */
    mkv_climber *climbers[MKV_MAX_THREADS];
    mkv_arena arena;
} mkv_race;

/* Keeps the leading candidates. False if out of memory. */
bool mkv_race_resize(mkv_race *race, size_t n_candidates);
void mkv_race_free(mkv_race *race);

/* The first `n_kept` candidates stay in. The others start afresh or, if there is a parent, from it.
 * Afterwards the first candidate is the best, and has stopped climbing. */
mkv_status mkv_race_run(mkv_race *race, size_t n_kept, const mkv_parent *parent);

/* For work between races: a climber that has run, set to use every thread. */
mkv_climber *mkv_race_climber(const mkv_race *race);

/* Rough nanoseconds for an EM step. */
static inline double mkv_step_cost(const mkv_model *model, const mkv_data *data) {
    return 3 * model->cost * (double)data->n_rows + 30 * (double)model->n_parameters + 1000;
}

/* After a cancellation, makes the best point so far of `from` the winner of `race`, at the cost of one pass.
 * MKV_CANCELLED if there is none, or the caller wants none. */
mkv_status mkv_race_salvage(mkv_race *race, const mkv_race *from);

#endif
