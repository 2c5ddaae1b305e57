/* Derivatives of a Gaussian's expected log-likelihood, and which of its entries are one parameter. */
#include "emission/gaussian.h"

static void independent_gradient(const mkv_emission *emission, const mkv_moments *moments, double *gradient) {
    size_t n_cells = emission->n_states * emission->n_columns;
    for (size_t cell = 0; cell < n_cells; cell++) {
        double variance = emission->parameters[n_cells + cell];
        gradient[cell] = moments[cell].first / variance;
        gradient[n_cells + cell] = (moments[cell].second / variance - moments[cell].weight) / (2 * variance);
    }
}

/* With P the precision: P * first for the means, and (P * second * P - weight * P) / 2 for the covariance. */
static void correlated_gradient(const mkv_emission *emission, const double *statistics, size_t k,
                                double *room, double *gradient) {
    size_t n = emission->n_columns;
    double *precision = room, *product = room + n * n,
           *spread = gradient + mkv_gaussian_spread_at(emission, k);
    for (size_t i = 0; i < n * n; i++)
        precision[i] = mkv_gaussian_precision(emission, k, i / n, i % n);
    for (size_t i = 0; i < n; i++) {
        gradient[k * n + i] = 0;
        for (size_t j = 0; j < n; j++) {
            gradient[k * n + i] +=
                precision[i * n + j] * mkv_gaussian_moments(emission, statistics, k, j, j).first;
            product[j] = i == j ? -mkv_gaussian_moments(emission, statistics, k, 0, 0).weight : 0;
            for (size_t m = 0; m < n; m++)
                product[j] +=
                    precision[i * n + m] *
                    mkv_gaussian_moments(emission, statistics, k, mkv_larger(m, j), mkv_smaller(m, j)).second;
        }
        for (size_t j = 0; j < n; j++) {
            spread[i * n + j] = 0;
            for (size_t m = 0; m < n; m++)
                spread[i * n + j] += product[m] * precision[m * n + j] / 2;
        }
    }
}

bool mkv_gaussian_gradient(const mkv_emission *emission, const double *statistics, double *gradient) {
    if (!mkv_gaussian_is_correlated(emission)) {
        independent_gradient(emission, (const mkv_moments *)statistics, gradient);
        return true;
    }
    mkv_arena arena = {};
    double *room = mkv_arena_doubles(&arena, emission->n_columns * (emission->n_columns + 1));
    for (size_t k = 0; room && k < emission->n_states; k++)
        correlated_gradient(emission, statistics, k, room, gradient);
    mkv_arena_free(&arena);
    return room != nullptr;
}

size_t mkv_gaussian_original_of(const mkv_emission *emission, size_t parameter) {
    size_t n = emission->n_columns, first = emission->fields[1].offset, size = emission->fields[1].size;
    if (parameter < first || parameter >= first + emission->n_states * size)
        return parameter;
    size_t state = (parameter - first) / size, entry = (parameter - first) % size;
    if (emission->form == MKV_SPHERICAL)
        entry = 0;
    else if (mkv_gaussian_is_correlated(emission))
        entry = mkv_smaller(entry, entry % n * n + entry / n);
    return mkv_gaussian_spread_at(emission, state - state % emission->tie_group) + entry;
}
