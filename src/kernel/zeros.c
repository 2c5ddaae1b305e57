/* Zero inflation: a state shows either an added zero, or a value of its own distribution. */
#include "kernel/elementary.h"

/* The result has one column. */
static void hide_zeros(const mkv_observed *observed, double *values) {
    for (size_t row = 0; row < observed->n_rows; row++) {
        lanes value = read_lanes(observed->values)[row * observed->stride];
        as_lanes(values)[row] = if_greater(value, all(0), value, all(NAN));
    }
}

/* At a zero, the log of its probability, and the distribution's own share of that. */
INLINE lanes log_chance_of_zero(const double *log_shares, bool is_continuous, lanes log_density,
                                lanes *own_share) {
    *own_share = all(0);
    if (is_continuous)
        return all(log_shares[0]);
    lanes own = add(log_density, all(log_shares[1])), added = all(log_shares[0]), larger = max(own, added);
    lanes ratio = exponential(sub(min(own, added), max(larger, all(-DBL_MAX)))), sum = add(ratio, all(1));
    *own_share = divide(if_greater(own, added, all(1), ratio), sum);
    return add(larger, logarithm(sum));
}

static void inflate(const double *log_shares, size_t n_states, bool is_continuous,
                    const mkv_observed *observed, double *tile) {
    lanes *cell = as_lanes(tile), unused;
    for (size_t row = 0; row < observed->n_rows; row++) {
        lanes value = read_lanes(observed->values)[row * observed->stride];
        for (size_t k = 0; k < n_states; k++, cell++) {
            lanes zero = log_chance_of_zero(log_shares + 2 * k, is_continuous, *cell, &unused);
            *cell = if_greater(value, all(0), add(*cell, all(log_shares[2 * k + 1])),
                               if_present(value, zero, all(0)));
        }
    }
}

static void deflate(const double *log_shares, size_t n_states, bool is_continuous,
                    const mkv_observed *observed, const double *weights, double *tile, double *sums) {
    for (size_t k = 0; k < n_states; k++) {
        lanes added = all(0), steps = all(0), share;
        for (size_t row = 0, cell = k; row < observed->n_rows; row++, cell += n_states) {
            lanes value = read_lanes(observed->values)[row * observed->stride];
            lanes weight = if_present(value, read_lanes(weights)[cell], all(0));
            log_chance_of_zero(log_shares + 2 * k, is_continuous, as_lanes(tile)[cell], &share);
            share = if_greater(value, all(0), all(1), share);
            as_lanes(tile)[cell] = mul(weight, share);
            added = mul_add(weight, sub(all(1), share), added);
            steps = add(steps, weight);
        }
        sums[2 * k] += total(added);
        sums[2 * k + 1] += total(steps);
    }
}

const mkv_zero_kernels TARGETED(mkv_zeros) = {hide_zeros, inflate, deflate};
