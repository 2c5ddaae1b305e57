/* Gaussians whose columns are independent. Values are centred before they are squared: at an offset of 1e9
 * raw squares lose every digit. A complete step gives the same bits whether or not its tile has gaps. */
#include "kernel/lanes.h"

INLINE void score_state(size_t n_columns, bool has_missing, mkv_gaussians gaussians, size_t k,
                        mkv_observed observed, lanes *out) {
    const double *mean = gaussians.means + k * n_columns, *whitener = gaussians.whiteners + k * n_columns;
    const double *log_share = gaussians.log_shares + k * n_columns;
    for (size_t row = 0; row < observed.n_rows; row++) {
        const lanes *values = read_lanes(observed.values) + row * observed.stride;
        lanes distance = all(0), log_peak = all(has_missing ? 0 : gaussians.log_peaks[k]);
        for (size_t d = 0; d < n_columns; d++) {
            lanes z = mul(sub(values[d], all(mean[d])), all(whitener[d]));
            if (has_missing) {
                z = if_present(values[d], z, all(0));
                log_peak = add(log_peak, if_present(values[d], all(log_share[d]), all(0)));
            }
            distance = mul_add(z, z, distance);
        }
        out[row * gaussians.n_states + k] = mul_add(distance, all(-0.5), log_peak);
    }
}

static void log_density(const mkv_gaussians *gaussians, const mkv_observed *observed, double *out) {
    for (size_t k = 0; k < gaussians->n_states; k++) {
        if (observed->has_missing)
            score_state(gaussians->n_columns, true, *gaussians, k, *observed, as_lanes(out));
        else if (gaussians->n_columns == 1)
            score_state(1, false, *gaussians, k, *observed, as_lanes(out));
        else
            score_state(gaussians->n_columns, false, *gaussians, k, *observed, as_lanes(out));
    }
}

INLINE void add_column(bool has_missing, const lanes *values, mkv_observed observed, const lanes *weights,
                       size_t n_states, double mean, mkv_moments *moments) {
    lanes weight_sum = all(0), first = all(0), second = all(0);
    for (size_t row = 0; row < observed.n_rows; row++) {
        lanes value = values[row * observed.stride], weight = weights[row * n_states];
        lanes deviation = sub(value, all(mean));
        if (has_missing) {
            weight = if_present(value, weight, all(0));
            deviation = if_present(value, deviation, all(0));
        }
        lanes weighted = mul(weight, deviation);
        weight_sum = add(weight_sum, weight);
        first = add(first, weighted);
        second = mul_add(weighted, deviation, second);
    }
    moments->weight += total(weight_sum);
    moments->first += total(first);
    moments->second += total(second);
}

static void add_moments(const mkv_gaussians *gaussians, const mkv_observed *observed, const double *weights,
                        double *sums) {
    size_t n_states = gaussians->n_states, n_columns = gaussians->n_columns;
    for (size_t k = 0; k < n_states; k++)
        for (size_t d = 0; d < n_columns; d++) {
            const lanes *values = read_lanes(observed->values) + d, *own = read_lanes(weights) + k;
            double mean = gaussians->means ? gaussians->means[k * n_columns + d] : 0;
            mkv_moments *moments = (mkv_moments *)sums + k * n_columns + d;
            if (observed->has_missing)
                add_column(true, values, *observed, own, n_states, mean, moments);
            else
                add_column(false, values, *observed, own, n_states, mean, moments);
        }
}

const mkv_gaussian_kernels TARGETED(mkv_independent) = {log_density, add_moments};
