/* The Kalman, extended and unscented filters, and their smoother.
 *
 * A belief is mean + U z, where U is triangular and the z are independent. A step writes the next state and
 * the columns as one root over the old z and the noises, and triangulates it from the columns up. That gives
 * the gains and the new U at once. For smoothing, the old z ride along as rows of their own, and so come out
 * in terms of the new ones. The way back then only composes projections: it inverts nothing, and cannot
 * amplify an error.
 *
 * The rows of a step are:
 *     [0, top)                 the old z, if recording
 *     [top, top + n)           the state
 *     [top + n, top + n + m)   the observed columns
 */
#ifndef MKV_STATESPACE_GAUSSIAN_H
#define MKV_STATESPACE_GAUSSIAN_H

#include "statespace/tracker.h"

constexpr int MKV_GAIN_CHILDREN = 4;

/* All that a linear step's covariances depend on, besides those before it. */
typedef struct {
    uint64_t missing[MKV_MAX_COORDINATES / 64];
    double gap;
} mkv_gain_key;

/* The part of a step that does not depend on the values. Gains are remembered in a tree, so sequences with
 * the same gaps share them. One that leaves the covariance as it was serves for ever. */
typedef struct mkv_gain {
    mkv_gain_key key;
    bool is_steady, has_covariance;
    mkv_columns factor; /* a column for each state, then for each observed column */
    mkv_columns root;   /* that was triangulated; what is left in its top rows is the old z given the new */
    double *precisions; /* [observed] */
    double *variances;  /* [observed], before any was seen; only if the tracker foresees */
    double *covariance; /* of the state */
    double log_constant, diffuse_score;
    struct mkv_gain *children[MKV_GAIN_CHILDREN];
} mkv_gain;

typedef struct {
    mkv_gain *gain;
    double *means; /* of each row of the step */
} mkv_stage;

/* The rows of a linear step as a map of the last state, plus an offset and noise. */
typedef struct {
    mkv_columns map, noise;
    double *offset, *joint_offset; /* the second is for a first row, which has no move */
    size_t *n_columns;             /* as in mkv_pivots, if the noise is triangular */
    double gap;                    /* that it is for, or NaN */
} mkv_linear_step;

/* A function's mean, and its spread: first as the n columns of the old z, and then what curvature adds. */
typedef struct {
    double *mean;
    mkv_columns spread, curvature;
    mkv_columns slopes;
    double *points, *images, *given_slopes;
    size_t stride;
} mkv_linearised;

typedef struct {
    double *z, *means;
    mkv_columns root, next_root, mapped;
    const mkv_gain *last_gain;
    bool is_steady, is_repeat;
    double *covariances; /* [recorded row], for a later sequence with the same gains */
    double *latest;
    size_t n_rows_kept;
} mkv_way_back;

typedef struct {
    mkv_tracker common;
    const mkv_root_kernels *kernels;
    size_t n, m; /* of states, and of observed columns */
    size_t top, stride, stages_per_row;
    bool is_linear;
    bool remembers; /* gains depend on nothing but their keys, so they can be used again */

    /* Maps into the rows of a step: of the state with its columns, of the state alone, and of the columns
     * alone. */
    mkv_columns joint, state_alone, columns_alone;
    mkv_linear_step step;

    mkv_gain origin, anchor, *pool; /* the start, a belief that was restored, and room for the others */
    double *pool_numbers;
    size_t gain_size, n_pooled, capacity;
    size_t *pivots;

    mkv_stage now, *stages;
    size_t n_stages, stage_capacity;
    size_t n_repeated; /* stages that have the gains that they had in the last sequence */
    mkv_columns moved;
    double *foreseen; /* the columns' means before the last row was seen */
    double *values;   /* that row, with its angles unwrapped */
    double *restored_means, *scratch;

    mkv_linearised line;
    mkv_way_back back;
} mkv_gaussian;

static inline mkv_columns mkv_belief_root(const mkv_gaussian *filter, const mkv_gain *gain) {
    return (mkv_columns){gain->factor.entries + filter->top, gain->factor.weights, filter->n, filter->stride};
}

bool mkv_gains_begin(mkv_gaussian *filter);
void mkv_gains_forget(mkv_gaussian *filter);

/* Makes the present belief's gain a copy of this root, which has a column for each state. */
void mkv_gain_set(mkv_gaussian *filter, mkv_gain *gain, const mkv_columns *root);

/* A gain with an empty root. Its first n columns must be those of the old z. */
mkv_gain *mkv_gain_new(mkv_gaussian *filter);

/* Triangulates it, given which of values[m] are present. They may be nullptr for none. `n_columns` is as in
 * mkv_pivots. */
mkv_status mkv_gain_finish(mkv_gaussian *filter, mkv_gain *gain, const double *values,
                           const size_t *n_columns, mkv_error *error);

bool mkv_linear_step_begin(mkv_gaussian *filter);

/* Brings filter->step up to date with the terms. */
void mkv_linear_step_renew(mkv_gaussian *filter);

/* The gain of a linear step from the present belief. */
mkv_status mkv_gain_for_row(mkv_gaussian *filter, const double *row, mkv_gain **gain, mkv_error *error);

bool mkv_linearised_begin(mkv_gaussian *filter);

/* Both fill filter->line, about a belief. */
mkv_status mkv_linearise_move(mkv_gaussian *filter, mkv_stage from, mkv_error *error);
mkv_status mkv_linearise_observation(mkv_gaussian *filter, mkv_stage at, const double *row, mkv_error *error);

bool mkv_hindsight_begin(mkv_gaussian *filter);
void mkv_gaussian_turn(mkv_tracker *tracker);
mkv_status mkv_gaussian_retrace(mkv_tracker *tracker, double *mean, double *covariance, mkv_error *error);

#endif
