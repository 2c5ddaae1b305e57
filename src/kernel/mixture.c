/* Sums over the components of a mixture, from their log densities. */
#include "kernel/elementary.h"

/* Replaces each part by its weighted density over exp(*log_scale). Returns their sum: at least 1,
 * unless 0. */
INLINE lanes weigh(const double *log_weights, size_t n_components, lanes *parts, lanes *log_scale) {
    lanes largest = all(-INFINITY), sum = all(0);
    for (size_t m = 0; m < n_components; m++) {
        parts[m] = add(parts[m], all(log_weights[m]));
        largest = max(parts[m], largest);
    }
    for (size_t m = 0; m < n_components; m++) {
        parts[m] = exponential(sub(parts[m], max(largest, all(-DBL_MAX))));
        sum = add(sum, parts[m]);
    }
    *log_scale = largest;
    return sum;
}

static void combine(const double *log_weights, size_t n_states, size_t n_components, size_t n_rows,
                    double *parts, double *out) {
    for (size_t row = 0, cell = 0; row < n_rows; row++)
        for (size_t k = 0; k < n_states; k++, cell++) {
            lanes log_scale, sum = weigh(log_weights + k * n_components, n_components,
                                         as_lanes(parts) + cell * n_components, &log_scale);
            as_lanes(out)[cell] = add(log_scale, logarithm(max(sum, all(1))));
        }
}

static void apportion(const double *log_weights, size_t n_states, size_t n_components, size_t n_rows,
                      double *parts, const double *weights, double *counts) {
    for (size_t row = 0, cell = 0; row < n_rows; row++)
        for (size_t k = 0; k < n_states; k++, cell++) {
            lanes log_scale, *own = as_lanes(parts) + cell * n_components;
            lanes sum = weigh(log_weights + k * n_components, n_components, own, &log_scale);
            lanes scale = divide(read_lanes(weights)[cell], max(sum, all(1)));
            for (size_t m = 0; m < n_components; m++)
                own[m] = mul(own[m], scale);
        }
    for (size_t component = 0, width = n_states * n_components; component < width; component++) {
        lanes sum = all(0);
        for (size_t row = 0; row < n_rows; row++)
            sum = add(sum, read_lanes(parts)[row * width + component]);
        counts[component] += total(sum);
    }
}

const mkv_mixture_kernels TARGETED(mkv_mixture) = {combine, apportion};
