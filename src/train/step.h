/* One step of EM. */
#ifndef MKV_TRAIN_STEP_H
#define MKV_TRAIN_STEP_H

#include "train/training.h"

#include <math.h>

/* A point in the search, and what a pass over the data found there. */
typedef struct {
    double *parameters, *next; /* n_coordinates each; the second is one EM step on */
    mkv_occupancy *occupancy;  /* [state] */
    double log_likelihood; /* or the variational bound. Minus infinity if the point cannot give the data. */
    double objective;      /* what EM raises: that, plus the log prior */
    size_t margin;
} mkv_point;

/* One thread's working model and memory. */
typedef struct {
    mkv_training *training;
    bool reports_progress;
    mkv_model *model;
    mkv_data data; /* whose labels Viterbi training replaces for a while */
    size_t *path;  /* by these */
    mkv_sweep sweep;
    double *statistics;
    double *counts;    /* [parameter]: for the distributions, with their priors */
    double *pull;      /* [move]: see mkv_climber_count */
    double *previous;  /* [coordinate]: before a step that may be cut back */
    double *spare;     /* [coordinate] */
    double *narrowest; /* [column]: see mkv_climber_widen */
    mkv_point trial;   /* a leap that may be refused */
    mkv_arena arena;
} mkv_climber;

/* nullptr if out of memory. */
mkv_climber *mkv_climber_new(mkv_training *training, const mkv_data *data);
void mkv_climber_free(mkv_climber *climber);

mkv_point mkv_point_new(const mkv_training *training, mkv_arena *arena);

/* Puts parameters into the working model. False if they are not valid. */
bool mkv_climber_load(mkv_climber *climber, const double *parameters);

/* The calls that return a status write no error. */

/* A sweep with the working model. */
mkv_status mkv_climber_sweep(mkv_climber *climber, mkv_job *job);

/* The log-likelihood under the working model or, in Viterbi training, the log probability of the
 * best paths. */
mkv_status mkv_climber_score(mkv_climber *climber, size_t margin, double *score);

/* Fills climber->counts for the distributions, from the statistics. Where the transitions have other effects
 * on the likelihood, climber->pull gets each move's probability times the derivative of those, up to a
 * multiple of its row. False if out of memory. */
bool mkv_climber_count(mkv_climber *climber);

constexpr int MKV_ALL_PARTS = MKV_START | MKV_TRANSITIONS | MKV_EMISSIONS;

/* With MKV_THAWED among the parts, frozen fields are estimated too, as a start needs. */
constexpr int MKV_THAWED = 8;

/* The M-step, from climber->statistics and the working model, for the mkv_part values in `parts`.
 * False if out of memory. */
bool mkv_climber_maximise(mkv_climber *climber, unsigned parts, double *parameters);

/* Finds the objective at a point, and the EM step from it. */
mkv_status mkv_evaluate(mkv_climber *climber, mkv_point *point);

/* Takes that step, and evaluates the point there. */
mkv_status mkv_take_step(mkv_climber *climber, mkv_point *point);

/* The same, but a step that overshoots is halved until it gains. */
mkv_status mkv_step_up(mkv_climber *climber, mkv_point *point);

/* Why a fit ended with this status, or at a point that cannot give the data, as an error. */
mkv_status mkv_explain_failure(mkv_status status, const mkv_model *model, const mkv_data *data,
                               mkv_error *error);

#endif
