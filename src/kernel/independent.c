/* Gaussians whose columns are independent. Values are centred before they are squared: at an offset of 1e9
 * raw squares lose every digit. A complete step gives the same bits whether or not its tile has gaps. */
#include "kernel/lanes.h"

constexpr int ROWS_AT_ONCE = WIDTH;
constexpr int COLUMNS_AT_ONCE = 2;

/* Several rows at once hide the latency of each one's sum. */
INLINE void score_rows(size_t count, size_t n_columns, bool has_missing, mkv_gaussians gaussians, size_t k,
                       const lanes *values, size_t stride, lanes *out) {
    const double *mean = gaussians.means + k * n_columns, *whitener = gaussians.whiteners + k * n_columns;
    const double *log_share = gaussians.log_shares + k * n_columns;
    lanes distance[ROWS_AT_ONCE], log_peak[ROWS_AT_ONCE];
    UNROLLED
    for (size_t row = 0; row < count; row++) {
        distance[row] = all(0);
        log_peak[row] = all(has_missing ? 0 : gaussians.log_peaks[k]);
    }
    for (size_t d = 0; d < n_columns; d++) {
        UNROLLED
        for (size_t row = 0; row < count; row++) {
            lanes value = values[row * stride + d], z = mul(sub(value, all(mean[d])), all(whitener[d]));
            if (has_missing) {
                z = if_present(value, z, all(0));
                log_peak[row] = add(log_peak[row], if_present(value, all(log_share[d]), all(0)));
            }
            distance[row] = mul_add(z, z, distance[row]);
        }
    }
    UNROLLED
    for (size_t row = 0; row < count; row++)
        out[row * gaussians.n_states + k] = mul_add(distance[row], all(-0.5), log_peak[row]);
}

INLINE void score_tile(size_t n_columns, bool has_missing, mkv_gaussians gaussians, mkv_observed observed,
                       lanes *out) {
    const lanes *values = read_lanes(observed.values);
    size_t row = 0, stride = observed.stride, n_states = gaussians.n_states;
    for (; !has_missing && row + ROWS_AT_ONCE <= observed.n_rows; row += ROWS_AT_ONCE)
        for (size_t k = 0; k < n_states; k++)
            score_rows(ROWS_AT_ONCE, n_columns, false, gaussians, k, values + row * stride, stride,
                       out + row * n_states);
    for (; row < observed.n_rows; row++)
        for (size_t k = 0; k < n_states; k++)
            score_rows(1, n_columns, has_missing, gaussians, k, values + row * stride, stride,
                       out + row * n_states);
}

static void log_density(const mkv_gaussians *gaussians, const mkv_observed *observed, double *out) {
    if (observed->has_missing)
        score_tile(gaussians->n_columns, true, *gaussians, *observed, as_lanes(out));
    else if (gaussians->n_columns == 1)
        score_tile(1, false, *gaussians, *observed, as_lanes(out));
    else
        score_tile(gaussians->n_columns, false, *gaussians, *observed, as_lanes(out));
}

/* Adds `count` columns from d on to state k's moments. Without gaps they share one weight. */
INLINE void add_columns(size_t count, bool has_missing, mkv_gaussians gaussians, mkv_observed observed,
                        const lanes *weights, size_t k, size_t d, mkv_moments *moments) {
    lanes weight_sum = all(0), first[COLUMNS_AT_ONCE] = {}, second[COLUMNS_AT_ONCE] = {};
    double mean[COLUMNS_AT_ONCE] = {};
    for (size_t i = 0; gaussians.means && i < count; i++)
        mean[i] = gaussians.means[k * gaussians.n_columns + d + i];
    for (size_t row = 0; row < observed.n_rows; row++) {
        const lanes *values = read_lanes(observed.values) + row * observed.stride + d;
        lanes weight = weights[row * gaussians.n_states + k];
        if (has_missing)
            weight = if_present(*values, weight, all(0));
        weight_sum = add(weight_sum, weight);
        UNROLLED
        for (size_t i = 0; i < count; i++) {
            lanes deviation = sub(values[i], all(mean[i]));
            if (has_missing)
                deviation = if_present(values[i], deviation, all(0));
            lanes weighted = mul(weight, deviation);
            first[i] = add(first[i], weighted);
            second[i] = mul_add(weighted, deviation, second[i]);
        }
    }
    moments += k * gaussians.n_columns + d;
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        moments[i].weight += total(weight_sum);
        moments[i].first += total(first[i]);
        moments[i].second += total(second[i]);
    }
}

static void add_moments(const mkv_gaussians *gaussians, const mkv_observed *observed, const double *weights,
                        double *sums) {
    mkv_moments *moments = (mkv_moments *)sums;
    for (size_t k = 0; k < gaussians->n_states; k++) {
        size_t d = 0, n_columns = gaussians->n_columns;
        for (; observed->has_missing && d < n_columns; d++)
            add_columns(1, true, *gaussians, *observed, read_lanes(weights), k, d, moments);
        for (; d + COLUMNS_AT_ONCE <= n_columns; d += COLUMNS_AT_ONCE)
            add_columns(COLUMNS_AT_ONCE, false, *gaussians, *observed, read_lanes(weights), k, d, moments);
        for (; d < n_columns; d++)
            add_columns(1, false, *gaussians, *observed, read_lanes(weights), k, d, moments);
    }
}

const mkv_gaussian_kernels TARGETED(mkv_independent) = {log_density, add_moments};
