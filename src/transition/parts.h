/* What a chain may have besides its start and transitions. Each is an mkv_emission with no columns. */
#ifndef MKV_TRANSITION_PARTS_H
#define MKV_TRANSITION_PARTS_H

#include "emission/emission.h"
#include "transition/transitions.h"

/* The chance that a sequence stops after each state. Its statistics are the ends, then the steps. */
extern const mkv_family mkv_ends;

/* Works out the steps from the ends and the links' counts. */
void mkv_ends_complete(const mkv_links *links, const double *link_counts, double *statistics);

/* Moves that covariates drive, and moves that the data gives outright. */
extern const mkv_family mkv_effects, mkv_given_moves;

/* [covariate], which are no parameters. NaN until they are known. */
static inline double *mkv_effects_centres(const mkv_emission *effects) {
    return effects->derived;
}

/* `end` may be nullptr. */
void mkv_effects_take_end(const mkv_emission *effects, const double *end);
mkv_logits mkv_effects_compiled(const mkv_emission *effects, const mkv_links *links);

/* Takes from pull[move] the uses that the model expects of it, given when its state was visited. */
void mkv_effects_pull(const mkv_emission *effects, const double *statistics, const double *counts,
                      double *pull);

/* The step that the transitions have taken. Each array is [from][to]. */
typedef struct {
    double *probabilities;  /* after it */
    const double *gradient; /* before it, in the log odds, with any priors */
    const bool *is_held;
} mkv_moves_step;

/* A Newton step in the slopes, which adjusts those probabilities to match. False if out of memory. */
bool mkv_effects_update(const mkv_emission *effects, const double *statistics, mkv_moves_step moves,
                        const bool *slope_is_held, double *slopes);

/* nullptr, with an error, if there is no such family of durations. */
const mkv_family *mkv_durations_named(const char *name, mkv_error *error);

mkv_stays mkv_durations_compiled(const mkv_emission *durations);

/* [longest_stay]: the chance of each length from 1. */
const double *mkv_durations_of(const mkv_emission *durations, size_t state);
double mkv_durations_mean(const mkv_emission *durations, size_t state);

/* A start with about this mean, which is above 1. It is as broad as the family allows. */
void mkv_durations_set_mean(const mkv_emission *durations, size_t state, double mean, double *parameters);

/* Adds to pull[move] what a stationary start gains from it: its probability times the derivative of the sum
 * of first_states * log(start), up to a multiple of each row. False if out of memory. */
bool mkv_stationary_pull(const mkv_transitions *transitions, const double *start, const double *first_states,
                         double *pull);

#endif
