/* Climbing the likelihood from one start, by EM. */
#ifndef MKV_TRAIN_CLIMB_H
#define MKV_TRAIN_CLIMB_H

#include "infer/infer.h"

#include <math.h>
#include <stdatomic.h>

/* What every start of a fit shares. */
typedef struct {
    const mkv_model *model; /* the shape of the model */
    mkv_column_summary *summaries;
    mkv_fit_options options;
    double expected_steps; /* a guess, for the progress report */
    atomic_size_t passes, steps;
    atomic_bool is_cancelled;
} mkv_training;

/* One start, on its way up. Zero it, point its arrays at memory and fill `parameters`. */
typedef struct {
    double *parameters;
    double *next;             /* one EM step on */
    mkv_occupancy *occupancy; /* [state] */
    bool has_begun, converged;
    size_t iterations;
    double log_likelihood;
    double score; /* by which starts are ranked: the log-likelihood, with no credit for collapsed states */
    size_t collapsed_state;
    double last_gain, longest_leap;
    size_t margin;
} mkv_candidate;

/* One thread's working model and memory. */
typedef struct {
    mkv_training *training;
    bool reports_progress;
    mkv_model *model;
    mkv_sweep sweep;
    double *statistics, *units;
    double *earlier;     /* the parameters one step back */
    double *narrowest;   /* [column]: see mkv_climber_widen */
    mkv_candidate trial; /* a leap that may be refused */
    mkv_arena arena;
} mkv_climber;

/* NULL if out of memory. */
mkv_climber *mkv_climber_new(mkv_training *training, const mkv_data *data);
void mkv_climber_free(mkv_climber *climber);

mkv_candidate mkv_candidate_new(const mkv_model *model, mkv_arena *arena);

/* Makes a candidate begin afresh from its parameters. */
void mkv_candidate_restart(mkv_candidate *candidate);

/* Puts parameters into the working model. False if they are not valid. */
bool mkv_climber_load(mkv_climber *climber, const double *parameters);

/* The M-step for the emissions alone, from climber->statistics. False if out of memory. */
bool mkv_climber_update_emissions(const mkv_climber *climber, double *parameters);

/* Returns the candidate's first collapsed state, or MKV_NOWHERE, and its parameters with all such states as
 * wide as the others. climber->narrowest gets the others' least variance in each column that had one, else 0.
 */
size_t mkv_climber_widen(mkv_climber *climber, const mkv_candidate *candidate, double *widened);

/* Climbs until the candidate has converged or made `iterations` in all, and scores it. One that cannot
 * produce the data scores minus infinity. Returns MKV_OK, MKV_CANCELLED or MKV_NO_MEMORY. */
mkv_status mkv_climb(mkv_climber *climber, mkv_candidate *candidate, size_t iterations);

static inline bool mkv_has_stopped(const mkv_training *training, const mkv_candidate *candidate) {
    return candidate->has_begun && (candidate->converged || candidate->log_likelihood == -INFINITY ||
                                    candidate->iterations >= training->options.max_iterations);
}

#endif
