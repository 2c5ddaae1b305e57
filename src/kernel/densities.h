/* The kernels of the emissions. They write, and take weights as, tiles [row][state][lane]. */
#ifndef MKV_KERNEL_DENSITIES_H
#define MKV_KERNEL_DENSITIES_H

#include "kernel/terms.h"
#include "kernel/tile.h"

typedef struct {
    /* Both tables are [symbol][state], with one more row for a missing value. */
    void (*look_up)(const double *table, size_t n_symbols, size_t n_states, const mkv_observed *observed,
                    double *out);
    void (*tally)(size_t n_symbols, size_t n_states, const mkv_observed *observed, const double *weights,
                  double *table);
} mkv_categorical_kernels;

typedef struct {
    void (*poisson)(const double *rates, const double *log_rates, size_t n_states,
                    const mkv_observed *observed, double *out);
    /* The probabilities and their logs are [state][column]. A step is whole or wholly missing. */
    void (*multinomial)(const double *probabilities, const double *logs, size_t n_states, size_t n_columns,
                        const mkv_observed *observed, double *out);
} mkv_count_kernels;

/* `parts` is a tile of the log densities of each state's components, and log_weights
 * is [state][component]. */
typedef struct {
    void (*combine)(const double *log_weights, size_t n_states, size_t n_components, size_t n_rows,
                    double *parts, double *out);
    /* Replaces `parts` by each component's share of its state's weight, and adds those up in `counts`. */
    void (*apportion)(const double *log_weights, size_t n_states, size_t n_components, size_t n_rows,
                      double *parts, const double *weights, double *counts);
} mkv_mixture_kernels;

typedef struct {
    size_t n_states, n_columns;
    const double *means;       /* [state][column] */
    const double *covariances; /* [state][column][column], for correlated columns */
    const double *whiteners;   /* 1 / sd [state][column], or panels of each inverse Cholesky factor */
    const double *log_peaks;   /* [state]: the log density at the mean */
    const double *log_shares;  /* [state][column]: each independent column's part of log_peaks */
} mkv_gaussians;

/* Moments are weighted sums of deviations from the means, never of raw values. */
typedef struct {
    void (*log_density)(const mkv_gaussians *gaussians, const mkv_observed *observed, double *out);
    void (*add_moments)(const mkv_gaussians *gaussians, const mkv_observed *observed, const double *weights,
                        double *moments);
} mkv_gaussian_kernels;

/* Independent columns have moments [state][column]; about zero if `means` is nullptr. */
typedef struct {
    double weight, first, second;
} mkv_moments;

/* Correlated columns have, for each state, the weight, first[column] and the lower half of
 * second[column][column]. */
static inline size_t mkv_joint_moments_size(size_t n_columns) {
    return 1 + n_columns + n_columns * n_columns;
}

static inline size_t mkv_joint_scratch_size(size_t n_columns, size_t n_rows) {
    return MKV_LANES * n_columns * (2 * n_rows + n_columns + 3);
}

/* Where the columns that a part of the model is given lie, in cells from its first column. */
typedef struct {
    size_t count;
    const ptrdiff_t *at;
} mkv_inputs;

typedef struct {
    size_t n_states, terms_size;
    const char *terms; /* a struct of terms.h for each state */
    double trials;     /* of a binomial, unless an input gives them */
    mkv_inputs inputs;
} mkv_laws;

typedef struct {
    void (*log_density)(const mkv_laws *laws, const mkv_observed *observed, double *out);
    void (*add_sums)(const mkv_laws *laws, const mkv_observed *observed, const double *weights,
                     mkv_law_sums *sums);
} mkv_law_kernels;

static inline size_t mkv_law_scratch_size(size_t n_rows) {
    return 5 * n_rows * MKV_LANES;
}

/* The zero-inflated form of a distribution, whose own log densities are in `tile`. log_shares is [state][2]:
 * of the added zeros, and of the rest. A continuous distribution gives no zeros itself. */
typedef struct {
    void (*hide_zeros)(const mkv_observed *observed, double *values);
    void (*inflate)(const double *log_shares, size_t n_states, bool is_continuous,
                    const mkv_observed *observed, double *tile);
    /* Replaces `tile` by the distribution's part of the weights. sums[state] gets the added zeros,
     * then all. */
    void (*deflate)(const double *log_shares, size_t n_states, bool is_continuous,
                    const mkv_observed *observed, const double *weights, double *tile, double *sums);
} mkv_zero_kernels;

/* Gaussians about a line through the inputs. `errors` has the intercepts as its means. Moments are joint ones
 * of the inputs, then of the values less the inputs' part; `joint` has their centres and covariances. */
typedef struct {
    mkv_inputs inputs;
    const double *coefficients; /* [state][column][input] */
    mkv_gaussians errors, joint;
    bool is_correlated;
} mkv_regressions;

typedef struct {
    void (*log_density)(const mkv_regressions *lines, const mkv_observed *observed, double *out);
    void (*add_moments)(const mkv_regressions *lines, const mkv_observed *observed, const double *weights,
                        double *moments);
} mkv_regression_kernels;

static inline size_t mkv_regression_scratch_size(size_t n_joint, size_t n_rows) {
    return (n_joint + 1) * n_rows * MKV_LANES + mkv_joint_scratch_size(n_joint, n_rows);
}

/* Moves whose odds are base * exp(slopes * (inputs - centres)) or, with no slopes, are the
 * inputs themselves. */
typedef struct {
    size_t n_states;
    mkv_inputs inputs;
    const double *centres, *slopes; /* [input], [from][to][input] */
    const double *log_base;         /* [link] */
    const double *log_going_on;     /* [from] */
} mkv_logits;

/* For each state moved from, a gradient [to][term] and the lower half of a curvature over the same, where the
 * terms are 1 and the centred inputs. */
static inline size_t mkv_logit_sums_size(size_t n_states, size_t n_inputs) {
    size_t n = n_states * (1 + n_inputs);
    return n + n * n;
}

static inline size_t mkv_logit_scratch_size(size_t n_states, size_t n_inputs, size_t n_rows) {
    return (2 * n_states + 1) * (1 + n_inputs) * (n_rows + 1) * MKV_LANES;
}

/* Their tiles are [row][link][lane]. A missing input counts as its centre. */
typedef struct {
    void (*log_weights)(const mkv_logits *logits, const mkv_observed *observed, double *out);
    void (*add_sums)(const mkv_logits *logits, const mkv_observed *observed, const double *uses,
                     double *sums);
} mkv_logit_kernels;

#endif
