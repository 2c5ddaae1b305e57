/* Zero inflation: a state shows either an added zero, or a value of its own distribution. */
#include "kernel/elementary.h"

/* The result has one column. */
static void hide_zeros(const mkv_observed *observed, double *values) {
    for (size_t row = 0; row < observed->n_rows; row++) {
        lanes value = read_lanes(observed->values)[row * observed->stride];
        as_lanes(values)[row] = if_greater(value, all(0), value, all(NAN));
    }
}

/* From the distribution's own log probability of a zero: that of any zero, and its share of that. */
typedef struct {
    lanes own, log_chance, share;
} zero_terms;

INLINE zero_terms zero_terms_of(const double *log_shares, lanes own) {
    lanes kept = add(own, all(log_shares[1])), added = all(log_shares[0]), larger = max(kept, added);
    lanes ratio = exponential(sub(min(kept, added), max(larger, all(-DBL_MAX)))), sum = add(ratio, all(1));
    return (zero_terms){own, add(larger, logarithm(sum)),
                        divide(if_greater(kept, added, all(1), ratio), sum)};
}

/* A state's terms change only with a binomial's trials, so they are kept from row to row. */
INLINE void refresh(zero_terms *terms, const double *log_shares, lanes value, lanes log_density) {
    lanes own = if_greater(all(1), value, log_density, terms->own);
    if (any_greater(own, terms->own) || any_greater(terms->own, own))
        *terms = zero_terms_of(log_shares, own);
}

/* These hold throughout for a continuous distribution, which never gives a zero itself. */
INLINE zero_terms only_added_zeros(const double *log_shares) {
    return (zero_terms){all(-INFINITY), all(log_shares[0]), all(0)};
}

static void inflate(const double *log_shares, size_t n_states, bool is_continuous,
                    const mkv_observed *observed, double *tile) {
    for (size_t k = 0; k < n_states; k++, log_shares += 2) {
        zero_terms zero = only_added_zeros(log_shares);
        lanes *cell = as_lanes(tile) + k;
        for (size_t row = 0; row < observed->n_rows; row++, cell += n_states) {
            lanes value = read_lanes(observed->values)[row * observed->stride];
            if (!is_continuous)
                refresh(&zero, log_shares, value, *cell);
            *cell = if_greater(value, all(0), add(*cell, all(log_shares[1])),
                               if_present(value, zero.log_chance, all(0)));
        }
    }
}

static void deflate(const double *log_shares, size_t n_states, bool is_continuous,
                    const mkv_observed *observed, const double *weights, double *tile, double *sums) {
    for (size_t k = 0; k < n_states; k++, log_shares += 2) {
        zero_terms zero = only_added_zeros(log_shares);
        lanes added = all(0), steps = all(0);
        for (size_t row = 0, cell = k; row < observed->n_rows; row++, cell += n_states) {
            lanes value = read_lanes(observed->values)[row * observed->stride];
            lanes weight = if_present(value, read_lanes(weights)[cell], all(0));
            if (!is_continuous)
                refresh(&zero, log_shares, value, as_lanes(tile)[cell]);
            lanes share = if_greater(value, all(0), all(1), zero.share);
            as_lanes(tile)[cell] = mul(weight, share);
            added = mul_add(weight, sub(all(1), share), added);
            steps = add(steps, weight);
        }
        sums[2 * k] += total(added);
        sums[2 * k + 1] += total(steps);
    }
}

const mkv_zero_kernels TARGETED(mkv_zeros) = {hide_zeros, inflate, deflate};
