/* Climbing from one start until it has converged. */
#ifndef MKV_TRAIN_CLIMB_H
#define MKV_TRAIN_CLIMB_H

#include "train/step.h"

/* One start, on its way up. Fill at.parameters to begin. */
typedef struct {
    mkv_point at;
    double *history; /* of the log-likelihood, if it is watched */
    size_t n_recorded;
    bool has_begun, converged;
    size_t iterations;
    double score; /* by which starts are ranked: the objective, with no credit for collapsed states */
    size_t collapsed_state;
    double last_gain, longest_leap;
} mkv_candidate;

mkv_candidate mkv_candidate_new(const mkv_training *training, mkv_arena *arena);

/* Makes a candidate begin afresh from its parameters. */
void mkv_candidate_restart(mkv_candidate *candidate);

/* Returns the candidate's first collapsed state, or MKV_NOWHERE, and its parameters with all such states as
 * wide as the others. climber->narrowest gets the others' least variance in each column with one,
 * else NaN. */
size_t mkv_climber_widen(mkv_climber *climber, const mkv_candidate *candidate, double *widened);

/* Climbs until the candidate has converged or made `iterations` in all, and scores it. One that cannot
 * produce the data scores minus infinity. */
mkv_status mkv_climb(mkv_climber *climber, mkv_candidate *candidate, size_t iterations);

static inline bool mkv_has_stopped(const mkv_training *training, const mkv_candidate *candidate) {
    return candidate->has_begun && (candidate->converged || candidate->at.objective == -INFINITY ||
                                    candidate->iterations >= training->options.max_iterations);
}

#endif
