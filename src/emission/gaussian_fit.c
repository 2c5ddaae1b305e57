/* Estimating Gaussians.
 *
 * The likelihood of a Gaussian grows without limit as it shrinks onto one value. Each variance therefore has
 * a floor, set by the resolution of the data and far below any real spread. */
#include "base/algebra.h"
#include "base/distribution.h"
#include "base/memory.h"
#include "emission/gaussian.h"

#include <string.h>

/* A trace of weight can move a mean, but would only shrink a variance onto the nearest value. */
constexpr double WEIGHT_FOR_A_SPREAD = 1e-10;

/* A sum of squares about the old mean says nothing of a variance this much smaller than itself. */
constexpr double CANCELLED = 1e-14;

/* An update in progress. A prior on the means counts as data at its centre. */
typedef struct {
    const mkv_emission *emission;
    const double *statistics;
    mkv_estimation by;
    const double *means; /* the new ones */
} estimating;

static double prior_deviation(const estimating *work, size_t cell) {
    double weight = work->by.prior_weight[cell];
    return weight > 0 ? work->by.prior_sum[cell] / weight - work->emission->parameters[cell] : 0;
}

static mkv_moments observed_moments(const estimating *work, size_t state, size_t i, size_t j) {
    return mkv_gaussian_moments(work->emission, work->statistics, state, i, j);
}

static mkv_moments all_moments(const estimating *work, size_t state, size_t i, size_t j) {
    size_t first_cell = state * work->emission->n_columns;
    mkv_moments sums = observed_moments(work, state, i, j);
    double weight = work->by.prior_weight[first_cell + i],
           pull = weight * prior_deviation(work, first_cell + i);
    return (mkv_moments){sums.weight + weight, sums.first + pull,
                         sums.second + pull * prior_deviation(work, first_cell + j)};
}

/* How far the data's mean lies from the old one. */
static double lead_of(const estimating *work, size_t state, size_t column) {
    mkv_moments sums = all_moments(work, state, column, column);
    return sums.weight >= MKV_NO_WEIGHT ? sums.first / sums.weight : 0;
}

static double shift_of(const estimating *work, size_t state, size_t column) {
    size_t cell = state * work->emission->n_columns + column;
    return work->means[cell] - work->emission->parameters[cell];
}

/* Where held means miss the data, the free ones that are correlated with them miss it to match. */
static bool allow_for_held_means(const estimating *work, size_t state, double *means) {
    size_t n = work->emission->n_columns;
    const double *covariance = work->emission->parameters + mkv_gaussian_spread_at(work->emission, state);
    mkv_arena arena = {};
    double *lower = mkv_arena_doubles(&arena, n * n), *misses = mkv_arena_doubles(&arena, n);
    bool *is_free = mkv_arena_take(&arena, n, sizeof *is_free), ok = !arena.failed;
    for (size_t d = 0; ok && d < n; d++) {
        is_free[d] = !work->by.is_held[state * n + d];
        misses[d] = lead_of(work, state, d);
    }
    if (ok) {
        mkv_cholesky_of_some(covariance, n, 0, is_free, lower);
        mkv_solve_factored(lower, n, misses);
    }
    for (size_t d = 0; ok && d < n; d++)
        for (size_t held = 0; is_free[d] && held < n; held++)
            means[d] -= covariance[d * n + held] * misses[held];
    mkv_arena_free(&arena);
    return ok;
}

static bool update_means(const estimating *work, double *means) {
    size_t n = work->emission->n_columns;
    bool ok = true;
    for (size_t k = 0; k < work->emission->n_states && !work->by.is_frozen[0]; k++) {
        size_t n_held = 0;
        for (size_t d = 0; d < n; d++) {
            n_held += work->by.is_held[k * n + d];
            means[k * n + d] += work->by.is_held[k * n + d] ? 0 : lead_of(work, k, d);
        }
        if (n_held > 0 && n_held < n && mkv_gaussian_is_correlated(work->emission))
            ok = ok && allow_for_held_means(work, k, means + k * n);
    }
    return ok;
}

typedef struct {
    double weight, scatter;
    bool has_prior;
} pool;

/* Adds a state's scatter about its new mean, for the entry of the spreads at `at`. */
static void add_to_pool(const estimating *work, size_t state, size_t i, size_t j, size_t at, pool *sums) {
    mkv_moments moments = all_moments(work, state, i, j);
    double missed = all_moments(work, state, j, j).first - moments.weight * shift_of(work, state, j);
    double scatter =
        moments.second - moments.first * shift_of(work, state, j) - shift_of(work, state, i) * missed;
    sums->scatter += (i == j ? fmax(scatter, CANCELLED * moments.second) : scatter) + work->by.prior_sum[at];
    sums->weight += observed_moments(work, state, i, j).weight + work->by.prior_weight[at];
    sums->has_prior |= work->by.prior_sum[at] > 0;
}

double mkv_gaussian_least_variance(const mkv_emission *emission, const mkv_column_summary *summaries,
                                   size_t column) {
    double least = summaries[column].least_variance;
    for (size_t d = 0; emission->form == MKV_SPHERICAL && d < emission->n_columns; d++)
        least = fmin(least, summaries[d].least_variance);
    return least;
}

/* A prior on the spread bounds the likelihood by itself. */
static double floor_of(const estimating *work, size_t column, bool has_prior) {
    double least = has_prior ? MKV_SMALLEST_VARIANCE
                             : mkv_gaussian_least_variance(work->emission, work->by.summaries, column);
    return fmax(least, work->by.summaries[column].held_variance);
}

static void update_variances(const estimating *work, double *parameters) {
    const mkv_emission *emission = work->emission;
    size_t n = emission->n_columns, n_cells = emission->n_states * n;
    size_t sharing = emission->form == MKV_SPHERICAL ? n : emission->tie_group;
    for (size_t first = 0; first < n_cells; first += sharing) {
        pool sums = {};
        for (size_t cell = first; cell < first + sharing; cell++)
            add_to_pool(work, cell / n, cell % n, cell % n, n_cells + cell, &sums);
        if (sums.weight >= WEIGHT_FOR_A_SPREAD)
            mkv_fill(parameters + n_cells + first, sharing,
                     fmax(sums.scatter / sums.weight, floor_of(work, first % n, sums.has_prior)));
    }
}

/* Estimates the matrix of the states that are tied to `first`, row by row. Each diagonal entry is raised
 * until its column keeps its least variance given the earlier ones. */
static void update_covariance(const estimating *work, size_t first, double *covariance, double *lower) {
    const mkv_emission *emission = work->emission;
    size_t n = emission->n_columns;
    for (size_t i = 0; i < n; i++) {
        pool sums = {};
        for (size_t j = 0; j <= i; j++) {
            sums = (pool){};
            for (size_t k = first; k < first + emission->tie_group; k++)
                add_to_pool(work, k, i, j, mkv_gaussian_spread_at(emission, k) + i * n + j, &sums);
            if (sums.weight < WEIGHT_FOR_A_SPREAD)
                return;
            covariance[i * n + j] = covariance[j * n + i] = sums.scatter / sums.weight;
        }
        double own = mkv_cholesky_row(covariance, n, i, lower);
        double least = fmax(floor_of(work, i, sums.has_prior), MKV_LEAST_UNEXPLAINED * covariance[i * n + i]);
        covariance[i * n + i] += fmax(least - own, 0);
        lower[i * n + i] = sqrt(fmax(least, own));
    }
}

static bool update_covariances(const estimating *work, double *parameters) {
    const mkv_emission *emission = work->emission;
    size_t size = emission->fields[1].size;
    mkv_arena arena = {};
    double *lower = mkv_arena_doubles(&arena, size);
    for (size_t k = 0; lower && k < emission->n_states; k++) {
        double *covariance = parameters + mkv_gaussian_spread_at(emission, k);
        if (k % emission->tie_group)
            memcpy(covariance, covariance - size, size * sizeof *covariance);
        else
            update_covariance(work, k, covariance, lower);
    }
    mkv_arena_free(&arena);
    return lower != nullptr;
}

bool mkv_gaussian_update(const mkv_emission *emission, const double *statistics,
                         const mkv_estimation *estimation, double *parameters) {
    estimating work = {emission, statistics, *estimation, parameters};
    if (!update_means(&work, parameters))
        return false;
    if (estimation->is_frozen[1])
        return true;
    if (mkv_gaussian_is_correlated(emission))
        return update_covariances(&work, parameters);
    update_variances(&work, parameters);
    return true;
}
