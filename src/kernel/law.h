/* The loops that all laws share. A law gives three functions: `read` works out what every state needs of a
 * value, `score` gives its log density in one state, and `weigh` the terms of that state's sums. */
#ifndef MKV_KERNEL_LAW_H
#define MKV_KERNEL_LAW_H

#include "kernel/elementary.h"

typedef struct {
    lanes at[5];
} reading;

typedef reading (*reader)(lanes value, lanes trials);
typedef lanes (*scorer)(const reading *seen, const void *terms);
typedef void (*weigher)(const reading *seen, const void *terms, lanes *sums);

/* NaN if the value or its trials are missing. */
INLINE lanes value_at(const mkv_laws *laws, const mkv_observed *observed, size_t row, lanes *trials) {
    const lanes *value = read_lanes(observed->values) + row * observed->stride;
    *trials = laws->inputs.count ? value[*laws->inputs.at] : all(laws->trials);
    return laws->inputs.count ? if_present(*trials, *value, *trials) : *value;
}

/* A missing value is read as `harmless`, and masked later. */
INLINE const reading *read_tile(reader read, double harmless, const mkv_laws *laws,
                                const mkv_observed *observed) {
    reading *readings = (reading *)observed->scratch;
    for (size_t row = 0; row < observed->n_rows; row++) {
        lanes trials, value = value_at(laws, observed, row, &trials);
        readings[row] = read(if_present(value, value, all(harmless)), max(trials, all(0)));
    }
    return readings;
}

INLINE lanes if_observed(const mkv_laws *laws, const mkv_observed *observed, size_t row, lanes result) {
    lanes trials;
    return observed->has_missing ? if_present(value_at(laws, observed, row, &trials), result, all(0))
                                 : result;
}

INLINE void score_readings(scorer score, const reading *readings, mkv_laws laws, mkv_observed observed,
                           lanes *out) {
    for (size_t k = 0; k < laws.n_states; k++)
        for (size_t row = 0; row < observed.n_rows; row++)
            out[row * laws.n_states + k] =
                if_observed(&laws, &observed, row, score(&readings[row], laws.terms + k * laws.terms_size));
}

INLINE void weigh_readings(weigher weigh, size_t n_sums, const reading *readings, mkv_laws laws,
                           mkv_observed observed, const lanes *weights, mkv_law_sums *out) {
    for (size_t k = 0; k < laws.n_states; k++) {
        lanes weight_sum = all(0), sums[MKV_MOST_LAW_SUMS] = {}, terms[MKV_MOST_LAW_SUMS];
        for (size_t row = 0; row < observed.n_rows; row++) {
            lanes weight = if_observed(&laws, &observed, row, weights[row * laws.n_states + k]);
            weigh(&readings[row], laws.terms + k * laws.terms_size, terms);
            weight_sum = add(weight_sum, weight);
            UNROLLED
            for (size_t i = 0; i < n_sums; i++)
                sums[i] = mul_add(weight, terms[i], sums[i]);
        }
        out[k].weight += total(weight_sum);
        for (size_t i = 0; i < n_sums; i++)
            out[k].of[i] += total(sums[i]);
    }
}

#define LAW_KERNELS(name, read, score, weigh, n_sums, harmless)                                              \
    __attribute__((flatten)) static void name##_log_density(const mkv_laws *laws,                            \
                                                            const mkv_observed *observed, double *out) {     \
        score_readings(score, read_tile(read, harmless, laws, observed), *laws, *observed, as_lanes(out));   \
    }                                                                                                        \
    __attribute__((flatten)) static void name##_add_sums(const mkv_laws *laws, const mkv_observed *observed, \
                                                         const double *weights, mkv_law_sums *sums) {        \
        weigh_readings(weigh, n_sums, read_tile(read, harmless, laws, observed), *laws, *observed,           \
                       read_lanes(weights), sums);                                                           \
    }                                                                                                        \
    const mkv_law_kernels TARGETED(mkv_##name) = {name##_log_density, name##_add_sums}

#endif
