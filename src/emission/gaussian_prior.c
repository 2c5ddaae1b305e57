/* The normal-Wishart prior of a Gaussian, and its variational posterior.
 *
 * A posterior with mean m, scale S, and strengths beta and nu is held as the Gaussian (m, S / nu). The
 * diagonal and spherical forms restrict S, and keep the Wishart. */
#include "base/algebra.h"
#include "base/memory.h"
#include "base/special.h"
#include "emission/gaussian.h"

#include <math.h>

static double scale_entry(const mkv_emission *emission, const double *sums, size_t state, size_t i,
                          size_t j) {
    const double *scale = sums + mkv_gaussian_spread_at(emission, state);
    if (mkv_gaussian_is_correlated(emission))
        return scale[i * emission->n_columns + j];
    return i == j ? scale[i] : 0;
}

static double log_determinant(const mkv_emission *emission, size_t state) {
    double sum = 0;
    for (size_t d = 0; d < emission->n_columns; d++)
        sum += log(mkv_gaussian_own_variance(emission, state, d));
    return sum;
}

/* beta0 (m - m0)' P (m - m0) + trace(S0 P), where P = W'W is the precision. */
static double whitened_scatter(const mkv_emission *emission, const mkv_estimation *prior, size_t state) {
    size_t n = emission->n_columns;
    const double *means = emission->parameters + state * n, *sums = prior->prior_sum + state * n;
    double beta = prior->prior_weight[state * n], scatter = 0;
    for (size_t row = 0; row < n; row++) {
        size_t first = mkv_gaussian_is_correlated(emission) ? 0 : row;
        double distance = 0;
        for (size_t i = first; i <= row; i++) {
            double entry = mkv_gaussian_whitener(emission, state, row, i);
            distance += beta > 0 ? entry * (means[i] - sums[i] / beta) : 0;
            for (size_t j = first; j <= row; j++)
                scatter += entry * scale_entry(emission, prior->prior_sum, state, i, j) *
                           mkv_gaussian_whitener(emission, state, row, j);
        }
        scatter += beta * distance * distance;
    }
    return scatter;
}

const char *mkv_gaussian_check_prior(const mkv_emission *emission, const mkv_estimation *prior, bool *) {
    size_t n = emission->n_columns;
    for (size_t k = 0; k < emission->n_states; k++) {
        const double *beta = prior->prior_weight + k * n,
                     *nu = prior->prior_weight + mkv_gaussian_spread_at(emission, k);
        for (size_t d = 0; d < n; d++) {
            if (*beta < 0 || *nu < 0 || scale_entry(emission, prior->prior_sum, k, d, d) < 0)
                return "a weight or a scatter is negative";
            if (*beta == 0 && prior->prior_sum[k * n + d] != 0)
                return "a mean has a sum but no weight";
        }
        for (size_t i = 0; i < emission->fields[1].size; i++)
            if (nu[i] != *nu || (i < n && beta[i] != *beta))
                return "a state's weight differs between its columns";
    }
    return nullptr;
}

double mkv_gaussian_log_prior(const mkv_emission *emission, const mkv_estimation *estimation) {
    double sum = 0;
    for (size_t k = 0; k < emission->n_states; k++)
        sum += whitened_scatter(emission, estimation, k) +
               estimation->prior_weight[mkv_gaussian_spread_at(emission, k)] * log_determinant(emission, k);
    return -sum / 2;
}

/* The sum of f((nu - d) / 2) over the columns, as in the multivariate gamma function. */
static double over_columns(double (*f)(double), double nu, size_t n_columns) {
    double sum = nu > (double)n_columns - 1 ? 0 : NAN;
    for (size_t d = 0; d < n_columns; d++)
        sum += f((nu - (double)d) / 2);
    return sum;
}

/* Of the sum of the priors' scales over the states that are tied to `first`; NaN if it is not positive. */
static double log_determinant_of_scale(const mkv_emission *emission, const mkv_estimation *prior,
                                       size_t first) {
    size_t n = emission->n_columns, width = mkv_gaussian_is_correlated(emission) ? n : 1;
    mkv_arena arena = {};
    double *scale = mkv_arena_doubles(&arena, width * width),
           *lower = mkv_arena_doubles(&arena, width * width), sum = arena.failed ? NAN : 0;
    for (size_t corner = 0; corner < n && !isnan(sum); corner += width) {
        for (size_t cell = 0; cell < width * width; cell++) {
            scale[cell] = 0;
            for (size_t k = first; k < first + emission->tie_group; k++)
                scale[cell] +=
                    scale_entry(emission, prior->prior_sum, k, corner + cell / width, corner + cell % width);
        }
        sum += mkv_cholesky(scale, width, lower) ? 0 : NAN;
        for (size_t d = 0; d < width && !isnan(sum); d++)
            sum += 2 * log(lower[d * width + d]);
    }
    mkv_arena_free(&arena);
    return sum;
}

static double pooled_weight(const mkv_emission *emission, const mkv_estimation *prior, size_t first) {
    double weight = 0;
    for (size_t k = first; k < first + emission->tie_group; k++)
        weight += prior->prior_weight[mkv_gaussian_spread_at(emission, k)];
    return weight;
}

/* The terms that the log prior at the posterior's means leaves out. */
static double wishart_terms(const mkv_emission *emission, const mkv_estimation *prior, size_t first,
                            double nu) {
    size_t n = emission->n_columns;
    double prior_nu = pooled_weight(emission, prior, first);
    return (nu - prior_nu) / 2 * over_columns(mkv_digamma, nu, n) - nu * (double)n / 2 +
           prior_nu / 2 * ((double)n * log(nu) - log_determinant_of_scale(emission, prior, first)) +
           over_columns(mkv_log_gamma, prior_nu, n) - over_columns(mkv_log_gamma, nu, n);
}

static double divergence(const mkv_emission *emission, const mkv_estimation *prior, const double *strengths,
                         double *log_offsets) {
    size_t n = emission->n_columns;
    double sum = -mkv_gaussian_log_prior(emission, prior), half = (double)n / 2;
    for (size_t k = 0; k < emission->n_states; k++) {
        double beta = strengths[k * n], ratio = prior->prior_weight[k * n] / beta;
        double nu = strengths[mkv_gaussian_spread_at(emission, k)];
        sum += ratio > 0 ? half * (ratio - 1 - log(ratio)) : NAN;
        if (k % emission->tie_group == 0)
            sum += wishart_terms(emission, prior, k, nu);
        log_offsets[k] += over_columns(mkv_digamma, nu, n) / 2 + half * (log(2 / nu) - 1 / beta);
    }
    return sum;
}

static void complete(const mkv_emission *emission, const mkv_occupancy *occupancy, double *statistics) {
    size_t n = emission->n_columns;
    for (size_t k = 0; k < emission->n_states; k++) {
        const double *spread = emission->parameters + mkv_gaussian_spread_at(emission, k);
        if (mkv_gaussian_is_correlated(emission)) {
            double *own = statistics + k * mkv_joint_moments_size(n),
                   absent = fmax(occupancy[k].steps - own[0], 0);
            own[0] += absent;
            for (size_t cell = 0; cell < n * n; cell++)
                own[1 + n + cell] += absent * spread[cell];
            continue;
        }
        for (size_t d = 0; d < n; d++) {
            mkv_moments *own = (mkv_moments *)statistics + k * n + d;
            double absent = fmax(occupancy[k].steps - own->weight, 0);
            own->weight += absent;
            own->second += absent * spread[d];
        }
    }
}

static void strengthen(const mkv_emission *emission, const mkv_estimation *prior,
                       const mkv_occupancy *occupancy, double *strengths) {
    size_t n = emission->n_columns, group = emission->tie_group;
    for (size_t cell = 0; !prior->is_frozen[0] && cell < emission->n_states * n; cell++)
        strengths[cell] = prior->prior_weight[cell] + occupancy[cell / n].steps;
    for (size_t first = 0; !prior->is_frozen[1] && first < emission->n_states; first += group) {
        double nu = pooled_weight(emission, prior, first);
        for (size_t k = first; k < first + group; k++)
            nu += occupancy[k].steps;
        for (size_t i = 0; i < group * emission->fields[1].size; i++)
            strengths[mkv_gaussian_spread_at(emission, first) + i] = nu;
    }
}

const mkv_conjugacy mkv_gaussian_conjugacy = {divergence, complete, strengthen};
