/* Regressions, one state at a time: what the inputs leave unexplained goes to the Gaussian kernels. A missing
 * input makes every value of its step missing. */
#include "kernel/lanes.h"

/* Writes out[row][width], ending each row with the values less the inputs' part. */
INLINE void subtract_inputs(const mkv_regressions *lines, size_t k, const mkv_observed *observed,
                            size_t width, lanes *out) {
    size_t n = lines->errors.n_columns;
    mkv_inputs inputs = lines->inputs;
    for (size_t d = 0; d < n; d++) {
        const double *coefficients = lines->coefficients + (k * n + d) * inputs.count;
        for (size_t row = 0; row < observed->n_rows; row++) {
            const lanes *values = read_lanes(observed->values) + row * observed->stride;
            lanes left = values[d];
            for (size_t i = 0; i < inputs.count; i++)
                left = mul_add(values[inputs.at[i]], all(-coefficients[i]), left);
            out[(row + 1) * width - n + d] = left;
        }
    }
}

/* A tile of `width` columns at the start of the scratch, then a column for one state, then more scratch. */
INLINE mkv_observed tile_in_scratch(const mkv_observed *observed, size_t width, double **column) {
    *column = observed->scratch + observed->n_rows * width * MKV_LANES;
    return (mkv_observed){observed->scratch, observed->n_rows, width, observed->has_missing,
                          *column + observed->n_rows * MKV_LANES};
}

INLINE mkv_gaussians one_state(mkv_gaussians gaussians, size_t k, bool is_correlated) {
    size_t n = gaussians.n_columns;
    return (mkv_gaussians){1,
                           n,
                           gaussians.means + k * n,
                           gaussians.covariances + k * n * (is_correlated ? n : 1),
                           gaussians.whiteners + k * n * (is_correlated ? mkv_whole_lanes(n) : 1),
                           gaussians.log_peaks + k,
                           gaussians.log_shares + k * n};
}

static void log_density(const mkv_regressions *lines, const mkv_observed *observed, double *out) {
    const mkv_gaussian_kernels *kernels =
        lines->is_correlated ? &TARGETED(mkv_correlated) : &TARGETED(mkv_independent);
    size_t n_states = lines->errors.n_states;
    double *column;
    mkv_observed errors = tile_in_scratch(observed, lines->errors.n_columns, &column);
    for (size_t k = 0; k < n_states; k++) {
        mkv_gaussians gaussian = one_state(lines->errors, k, lines->is_correlated);
        subtract_inputs(lines, k, observed, errors.stride, as_lanes(observed->scratch));
        kernels->log_density(&gaussian, &errors, column);
        for (size_t row = 0; row < observed->n_rows; row++)
            as_lanes(out)[row * n_states + k] = read_lanes(column)[row];
    }
}

/* A step with no value says nothing of its inputs either. */
INLINE void copy_inputs(const mkv_regressions *lines, const mkv_observed *observed, lanes *joint) {
    size_t width = lines->joint.n_columns;
    for (size_t row = 0; row < observed->n_rows; row++, joint += width) {
        const lanes *values = read_lanes(observed->values) + row * observed->stride;
        lanes any_value = all(-INFINITY);
        for (size_t d = lines->inputs.count; d < width; d++)
            any_value = max(joint[d], any_value);
        for (size_t i = 0; i < lines->inputs.count; i++)
            joint[i] = if_present(any_value, values[lines->inputs.at[i]], all(NAN));
    }
}

static void add_moments(const mkv_regressions *lines, const mkv_observed *observed, const double *weights,
                        double *moments) {
    size_t n_states = lines->errors.n_states, width = lines->joint.n_columns;
    double *column;
    mkv_observed joint = tile_in_scratch(observed, width, &column);
    for (size_t k = 0; k < n_states; k++) {
        mkv_gaussians gaussian = {1, width, lines->joint.means + k * width,
                                  lines->joint.covariances + k * width * width};
        subtract_inputs(lines, k, observed, width, as_lanes(observed->scratch));
        if (k == 0)
            copy_inputs(lines, observed, as_lanes(observed->scratch));
        for (size_t row = 0; row < observed->n_rows; row++)
            as_lanes(column)[row] = read_lanes(weights)[row * n_states + k];
        TARGETED(mkv_correlated)
            .add_moments(&gaussian, &joint, column, moments + k * mkv_joint_moments_size(width));
    }
}

const mkv_regression_kernels TARGETED(mkv_regression) = {log_density, add_moments};
