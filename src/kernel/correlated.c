/* Gaussians with a full covariance matrix.
 *
 * A complete step is whitened by the inverse Cholesky factor. A step with gaps is conditioned on its present
 * coordinates one at a time, as a Kalman filter would, which lets every lane have its own pattern of gaps. */
#include "kernel/cross.h"
#include "kernel/dense.h"
#include "kernel/elementary.h"

/* What is known of the deviation from a state's mean, given some of its coordinates. */
typedef struct {
    lanes *expected;   /* [column] */
    lanes *covariance; /* [column][column], lower half */
    lanes *pivots;     /* [column] */
} conditional;

INLINE conditional conditional_in(lanes *scratch, size_t n) {
    return (conditional){scratch, scratch + 2 * n, scratch + n};
}

INLINE lanes count_present(size_t n, const lanes *values) {
    lanes count = all(0);
    for (size_t d = 0; d < n; d++)
        count = add(count, if_present(values[d], all(1), all(0)));
    return count;
}

/* 1 in the lanes that have some coordinates but not all. */
INLINE lanes partly_present(size_t n, lanes n_present) {
    return if_greater(all((double)n), n_present, min(n_present, all(1)), all(0));
}

/* Returns the log density of the present coordinates. `known` comes out whole only if `impute` is set. */
INLINE lanes condition_on_present(bool impute, const mkv_gaussians *gaussians, size_t k, const lanes *values,
                                  conditional known) {
    size_t n = gaussians->n_columns;
    const double *mean = gaussians->means + k * n, *covariance = gaussians->covariances + k * n * n;
    for (size_t i = 0; i < n; i++) {
        known.expected[i] = all(0);
        for (size_t j = 0; j <= i; j++)
            known.covariance[i * n + j] = all(covariance[i * n + j]);
    }
    /* The determinant is kept as volume * 2^doublings, so it takes one log and cannot overflow. */
    lanes distance = all(0), volume = all(1), doublings = all(0);
    for (size_t d = 0; d < n; d++) {
        lanes variance = if_present(values[d], known.covariance[d * n + d], all(0.5 / M_PI));
        lanes precision = if_present(values[d], divide(all(1), variance), all(0));
        lanes surprise = if_present(values[d], sub(sub(values[d], all(mean[d])), known.expected[d]), all(0));
        distance = mul_add(mul(surprise, precision), surprise, distance);
        volume = mul(volume, if_present(values[d], mul(variance, all(2 * M_PI)), all(1)));
        doublings = add(doublings, exponent_of(volume));
        volume = mantissa_of(volume);

        size_t first = impute ? 0 : d + 1;
        for (size_t i = first; i < n; i++)
            known.pivots[i] = known.covariance[i < d ? d * n + i : i * n + d];
        for (size_t i = first; i < n; i++) {
            lanes gain = mul(known.pivots[i], precision), loss = sub(all(0), gain);
            known.expected[i] = mul_add(gain, surprise, known.expected[i]);
            for (size_t j = first; j <= i; j++)
                known.covariance[i * n + j] = mul_add(loss, known.pivots[j], known.covariance[i * n + j]);
        }
    }
    return mul(all(-0.5), add(distance, mul_add(doublings, all(M_LN2), logarithm(volume))));
}

INLINE lanes add_whitened_squares(size_t size, const double *whitener, size_t n, size_t first,
                                  const lanes *deviation, lanes distance) {
    lanes z[BLOCK];
    multiply_rows(SUMS, size, whitener, n, first, first + size, deviation, (double *)z);
    UNROLLED
    for (size_t i = 0; i < size; i++)
        distance = mul_add(z[i], z[i], distance);
    return distance;
}

INLINE lanes squared_distance(const double *whitener, size_t n, const lanes *deviation) {
    lanes distance = all(0);
    size_t first = 0;
    for (; first + BLOCK <= n; first += BLOCK)
        distance = add_whitened_squares(BLOCK, whitener, n, first, deviation, distance);
    UNROLLED
    for (size_t size = BLOCK / 2; size > 0; size /= 2)
        if (n & size) {
            distance = add_whitened_squares(size, whitener, n, first, deviation, distance);
            first += size;
        }
    return distance;
}

static void rescore_gaps(const mkv_gaussians *gaussians, const lanes *values, lanes *scratch, lanes *out) {
    size_t n = gaussians->n_columns;
    lanes n_present = count_present(n, values);
    bool any_partial = any_greater(partly_present(n, n_present), all(0));
    for (size_t k = 0; k < gaussians->n_states; k++) {
        lanes marginal = any_partial
                             ? condition_on_present(false, gaussians, k, values, conditional_in(scratch, n))
                             : all(0);
        out[k] = if_greater(all((double)n), n_present, marginal, out[k]);
    }
}

static void log_density(const mkv_gaussians *gaussians, const mkv_observed *observed, double *out) {
    size_t n = gaussians->n_columns, n_states = gaussians->n_states;
    size_t n_rows = observed->n_rows, stride = observed->stride;
    const lanes *values = read_lanes(observed->values);
    lanes *scratch = as_lanes(observed->scratch);
    for (size_t k = 0; k < n_states; k++) {
        const double *mean = gaussians->means + k * n,
                     *whitener = gaussians->whiteners + k * n * mkv_whole_lanes(n);
        lanes log_peak = all(gaussians->log_peaks[k]);
        for (size_t row = 0; row < n_rows; row++) {
            for (size_t d = 0; d < n; d++)
                scratch[d] = sub(values[row * stride + d], all(mean[d]));
            as_lanes(out)[row * n_states + k] =
                mul_add(squared_distance(whitener, n, scratch), all(-0.5), log_peak);
        }
    }
    for (size_t row = 0; observed->has_missing && row < n_rows; row++)
        rescore_gaps(gaussians, values + row * stride, scratch, as_lanes(out) + row * n_states);
}

/* Puts expectations in the gaps of `deviation`, and adds their uncertainty to `second`.
 * Returns the weight, less that of steps with nothing present. */
static lanes fill_gaps(const mkv_gaussians *gaussians, size_t k, const lanes *values, lanes weight,
                       conditional known, lanes *deviation, double *second) {
    size_t n = gaussians->n_columns;
    lanes n_present = count_present(n, values), partial_weight = mul(weight, partly_present(n, n_present));
    bool any_partial = any_greater(partial_weight, all(0));
    if (any_partial)
        condition_on_present(true, gaussians, k, values, known);
    for (size_t i = 0; i < n; i++) {
        deviation[i] = if_present(values[i], deviation[i], any_partial ? known.expected[i] : all(0));
        lanes gap_weight = if_present(values[i], all(0), partial_weight);
        if (!any_greater(gap_weight, all(0)))
            continue;
        for (size_t j = 0; j <= i; j++)
            second[i * n + j] +=
                total(if_present(values[j], all(0), mul(gap_weight, known.covariance[i * n + j])));
    }
    return mul(weight, min(n_present, all(1)));
}

static void add_moments(const mkv_gaussians *gaussians, const mkv_observed *observed, const double *weights,
                        double *moments) {
    size_t n = gaussians->n_columns, n_states = gaussians->n_states, n_rows = observed->n_rows;
    lanes *deviations = as_lanes(observed->scratch), *weighted = deviations + n_rows * n;
    lanes *first = weighted + n_rows * n;
    conditional known = conditional_in(first + n, n);
    for (size_t k = 0; k < n_states; k++, moments += mkv_joint_moments_size(n)) {
        const double *mean = gaussians->means + k * n;
        double *second = moments + 1 + n;
        lanes weight_sum = all(0);
        memset(first, 0, n * sizeof *first);
        for (size_t row = 0; row < n_rows; row++) {
            const lanes *values = read_lanes(observed->values) + row * observed->stride;
            lanes weight = read_lanes(weights)[row * n_states + k], *deviation = deviations + row * n;
            for (size_t d = 0; d < n; d++)
                deviation[d] = sub(values[d], all(mean[d]));
            if (observed->has_missing)
                weight = fill_gaps(gaussians, k, values, weight, known, deviation, second);
            weight_sum = add(weight_sum, weight);
            for (size_t d = 0; d < n; d++) {
                lanes product = mul(weight, deviation[d]);
                weighted[row * n + d] = product;
                first[d] = add(first[d], product);
            }
        }
        moments[0] += total(weight_sum);
        for (size_t d = 0; d < n; d++)
            moments[1 + d] += total(first[d]);
        add_cross_product((cross_product){.left = (double *)weighted,
                                          .right = (double *)deviations,
                                          .n = n,
                                          .n_rows = n_rows,
                                          .row_stride = n * MKV_LANES,
                                          .stride = MKV_LANES,
                                          .lower_half = true,
                                          .sums = second});
    }
}

const mkv_gaussian_kernels TARGETED(mkv_correlated) = {log_density, add_moments};
