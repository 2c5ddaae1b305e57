/* What the files of the Gaussian family share.
 *
 * The parameters are the means, then each state's covariance matrix (full, tied) or variances (diag,
 * spherical). Tied and spherical forms store their repeated values in full. */
#ifndef MKV_EMISSION_GAUSSIAN_H
#define MKV_EMISSION_GAUSSIAN_H

#include "emission/emission.h"

/* Above this, no ratio overflows. */
#define MKV_SMALLEST_VARIANCE 1e-250

/* The least share of a column's variance that the other columns may leave unexplained. */
constexpr double MKV_LEAST_UNEXPLAINED = 1e-10;

extern const char MKV_FULL[], MKV_DIAGONAL[], MKV_SPHERICAL[], MKV_TIED[];

static inline bool mkv_gaussian_is_correlated(const mkv_emission *emission) {
    return emission->fields[1].rank == 2 && emission->n_columns > 1;
}

/* Where a state's covariances or variances begin in the parameters. */
static inline size_t mkv_gaussian_spread_at(const mkv_emission *emission, size_t state) {
    return emission->fields[1].offset + state * emission->fields[1].size;
}

static inline size_t mkv_gaussian_variance_at(const mkv_emission *emission, size_t state, size_t column) {
    size_t stride = mkv_gaussian_is_correlated(emission) ? emission->n_columns + 1 : 1;
    return mkv_gaussian_spread_at(emission, state) + column * stride;
}

/* The variance of a column given the earlier ones. */
double mkv_gaussian_own_variance(const mkv_emission *emission, size_t state, size_t column);

/* An entry of the inverse Cholesky factor. */
double mkv_gaussian_whitener(const mkv_emission *emission, size_t state, size_t row, size_t column);

/* An entry of the inverse of the covariance. */
double mkv_gaussian_precision(const mkv_emission *emission, size_t state, size_t row, size_t column);

mkv_gaussians mkv_gaussian_compiled(const mkv_emission *emission);

/* A state's sums of 1, of the deviation in column i, and of its product with that in column j <= i. */
mkv_moments mkv_gaussian_moments(const mkv_emission *emission, const double *statistics, size_t state,
                                 size_t i, size_t j);

bool mkv_gaussian_gradient(const mkv_emission *emission, const double *statistics, double *gradient);
size_t mkv_gaussian_original_of(const mkv_emission *emission, size_t parameter);

const char *mkv_gaussian_check_prior(const mkv_emission *emission, const mkv_estimation *prior,
                                     bool *is_bounded);
double mkv_gaussian_log_prior(const mkv_emission *emission, const mkv_estimation *estimation);
extern const mkv_conjugacy mkv_gaussian_conjugacy;

/* The narrowest that the data's resolution can support. */
double mkv_gaussian_least_variance(const mkv_emission *emission, const mkv_column_summary *summaries,
                                   size_t column);

bool mkv_gaussian_update(const mkv_emission *emission, const double *statistics,
                         const mkv_estimation *estimation, double *parameters);
size_t mkv_gaussian_widen(const mkv_emission *emission, const mkv_occupancy *occupancy,
                          const mkv_estimation *estimation, double *parameters, double *narrowest);

#endif
