/* Estimating Gaussians, and recognising those that have collapsed.
 *
 * The likelihood of a Gaussian grows without limit as it shrinks onto one value. Each variance therefore has
 * a floor, set by the resolution of the data and far below any real spread. */
#include "base/algebra.h"
#include "base/distribution.h"
#include "base/memory.h"
#include "emission/gaussian.h"

#include <string.h>

/* A trace of weight can move a mean, but would only shrink a variance onto the nearest value. */
static const double WEIGHT_FOR_A_SPREAD = 1e-10;

/* A sum of squares about the old mean says nothing of a variance this much smaller than itself. */
static const double CANCELLED = 1e-14;

/* The least share of a column's variance that the other columns may leave unexplained. */
static const double LEAST_UNEXPLAINED = 1e-10;

/* In least variances: an sd of five steps of the data's resolution. */
static const double FINELY_RESOLVED = 2500;

static double shift_of(mkv_moments moments) {
    return moments.weight >= MKV_NO_WEIGHT ? moments.first / moments.weight : 0;
}

/* The weighted sum of squares about the new mean. */
static double scatter_of(mkv_moments moments) {
    return fmax(moments.second - shift_of(moments) * moments.first, CANCELLED * moments.second);
}

/* Estimates one variance from `count` adjacent moments, and stores it that many times. */
static void pool_variance(const mkv_moments *moments, size_t count, double least, double *variances) {
    double weight = 0, scatter = 0;
    for (size_t i = 0; i < count; i++) {
        weight += moments[i].weight;
        scatter += scatter_of(moments[i]);
    }
    if (weight >= WEIGHT_FOR_A_SPREAD)
        mkv_fill(variances, count, fmax(scatter / weight, least));
}

static double least_variance(const mkv_emission *emission, const mkv_column_summary *summaries,
                             size_t column) {
    double least = summaries[column].least_variance;
    for (size_t d = 0; emission->form == MKV_SPHERICAL && d < emission->n_columns; d++)
        least = fmin(least, summaries[d].least_variance);
    return least;
}

static void update_independent(const mkv_emission *emission, const mkv_moments *moments,
                               const mkv_column_summary *summaries, double *parameters) {
    size_t n = emission->n_columns, n_cells = emission->n_states * n;
    size_t sharing = emission->form == MKV_TIED ? n_cells : emission->form == MKV_SPHERICAL ? n : 1;
    for (size_t cell = 0; cell < n_cells; cell++)
        parameters[cell] += shift_of(moments[cell]);
    for (size_t cell = 0; cell < n_cells; cell += sharing)
        pool_variance(moments + cell, sharing,
                      fmax(least_variance(emission, summaries, cell % n), summaries[cell % n].held_variance),
                      parameters + n_cells + cell);
}

/* Raises the diagonal until each column keeps its least variance, given the earlier columns. */
static void hold_above_floor(double *covariance, size_t n, const mkv_column_summary *summaries,
                             double *lower) {
    for (size_t d = 0; d < n; d++) {
        double own = mkv_cholesky_row(covariance, n, d, lower);
        double least = fmax(fmax(summaries[d].least_variance, summaries[d].held_variance),
                            LEAST_UNEXPLAINED * covariance[d * n + d]);
        covariance[d * n + d] += fmax(least - own, 0);
        lower[d * n + d] = sqrt(fmax(least, own));
    }
}

static mkv_moments entry_of(const double *moments, size_t n, size_t i, size_t j) {
    return (mkv_moments){moments[0], moments[1 + i], moments[1 + n + i * n + j]};
}

/* Estimates one matrix from the moments of `count` adjacent states. False if they have no data. */
static bool pool_covariance(const double *moments, size_t count, size_t n, double *covariance) {
    size_t stride = mkv_joint_moments_size(n);
    double weight = 0;
    for (size_t k = 0; k < count; k++)
        weight += moments[k * stride];
    for (size_t i = 0; i < n && weight >= WEIGHT_FOR_A_SPREAD; i++)
        for (size_t j = 0; j <= i; j++) {
            double scatter = 0;
            for (const double *own = moments; own < moments + count * stride; own += stride) {
                mkv_moments entry = entry_of(own, n, i, j);
                scatter += i == j ? scatter_of(entry) : entry.second - shift_of(entry) * own[1 + j];
            }
            covariance[i * n + j] = covariance[j * n + i] = scatter / weight;
        }
    return weight >= WEIGHT_FOR_A_SPREAD;
}

static bool update_correlated(const mkv_emission *emission, const double *moments,
                              const mkv_column_summary *summaries, double *parameters) {
    size_t n = emission->n_columns, stride = mkv_joint_moments_size(n);
    size_t sharing = emission->form == MKV_TIED ? emission->n_states : 1;
    mkv_arena arena = {0};
    double *lower = mkv_arena_doubles(&arena, n * n);
    for (size_t k = 0; lower && k < emission->n_states; k++) {
        double *covariance = parameters + mkv_gaussian_spread_at(emission, k);
        for (size_t d = 0; d < n; d++)
            parameters[k * n + d] += shift_of(entry_of(moments + k * stride, n, d, d));
        if (k % sharing)
            memcpy(covariance, covariance - n * n, n * n * sizeof *covariance);
        else if (pool_covariance(moments + k * stride, sharing, n, covariance))
            hold_above_floor(covariance, n, summaries, lower);
    }
    mkv_arena_free(&arena);
    return lower != NULL;
}

bool mkv_gaussian_update(const mkv_emission *emission, const double *statistics,
                         const mkv_column_summary *summaries, double *parameters) {
    if (mkv_gaussian_is_correlated(emission))
        return update_correlated(emission, statistics, summaries, parameters);
    update_independent(emission, (const mkv_moments *)statistics, summaries, parameters);
    return true;
}

/* Narrower than half the data's resolution, so that nearly all its values are equal. */
static bool is_at_floor(const mkv_emission *emission, const mkv_column_summary *summaries, size_t state,
                        size_t column) {
    double variance = emission->parameters[mkv_gaussian_variance_at(emission, state, column)];
    return mkv_gaussian_own_variance(emission, state, column) <=
           fmax(25 * least_variance(emission, summaries, column), 2 * LEAST_UNEXPLAINED * variance);
}

/* So few values can lie close together by chance. */
static bool has_few_values(const mkv_emission *emission, double occupancy) {
    return occupancy < 8 + 2 * (double)(mkv_gaussian_is_correlated(emission) ? emission->n_columns : 1);
}

/* The geometric mean, over the steps, of the variances that are not at the floor; 0 if all are. */
static double typical_variance(const mkv_emission *emission, const mkv_occupancy *occupancy,
                               const mkv_column_summary *summaries, size_t column) {
    double weight = 0, log_sum = 0;
    for (size_t k = 0; k < emission->n_states; k++)
        if (!is_at_floor(emission, summaries, k, column)) {
            weight += occupancy[k].steps;
            log_sum += occupancy[k].steps * log(mkv_gaussian_own_variance(emission, k, column));
        }
    return weight >= 1 ? exp(log_sum / weight) : 0;
}

static size_t widen_column(const mkv_emission *emission, const mkv_occupancy *occupancy,
                           const mkv_column_summary *summaries, size_t column, double *parameters,
                           double *narrowest) {
    size_t collapsed = MKV_NOWHERE;
    double typical = typical_variance(emission, occupancy, summaries, column), least = typical;
    for (size_t k = 0; k < emission->n_states; k++) {
        double own = mkv_gaussian_own_variance(emission, k, column);
        if (!is_at_floor(emission, summaries, k, column) &&
            !(has_few_values(emission, occupancy[k].steps) && own < typical / 25)) {
            least = fmin(least, own);
            continue;
        }
        collapsed = mkv_smaller(collapsed, k);
        /* Dry days or a stuck sensor are real states, unless the data is so coarse that ties are ordinary. */
        if (occupancy[k].is_substantial && typical > FINELY_RESOLVED * summaries[column].least_variance)
            continue;
        if (emission->form == MKV_SPHERICAL)
            mkv_fill(parameters + mkv_gaussian_spread_at(emission, k), emission->n_columns,
                     fmax(typical, own));
        else
            parameters[mkv_gaussian_variance_at(emission, k, column)] += fmax(typical - own, 0);
    }
    if (collapsed != MKV_NOWHERE)
        narrowest[column] = least;
    return collapsed;
}

size_t mkv_gaussian_widen(const mkv_emission *emission, const mkv_occupancy *occupancy,
                          const mkv_column_summary *summaries, double *parameters, double *narrowest) {
    size_t collapsed = MKV_NOWHERE;
    for (size_t d = 0; d < emission->n_columns; d++)
        if (!summaries[d].is_constant)
            collapsed = mkv_smaller(collapsed,
                                    widen_column(emission, occupancy, summaries, d, parameters, narrowest));
    return collapsed;
}
