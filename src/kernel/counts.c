/* Log probabilities of counts. The Poisson's is in Loader's saddle-point form: its peak over all rates, less
 * a deviance. The textbook k log(rate) - rate - log(k!) cancels, and keeps only two decimals at counts of
 * 1e12. */
#include "kernel/law.h"

constexpr int TABULATED = 16;
constexpr int LARGE_COUNT = 256;

/* k log(k) - k - log(k!): from a table, then from Stirling's series. */
INLINE lanes log_peak(lanes count, lanes log_count) {
    static const double table[TABULATED + 1] = {0,
                                                -1,
                                                -1.3068528194400546,
                                                -1.4959226032237258,
                                                -1.6328763858683832,
                                                -1.7403021806115442,
                                                -1.828694396641771,
                                                -1.9037903176782212,
                                                -1.9690705693065629,
                                                -2.0268062840554952,
                                                -2.0785616431350586,
                                                -2.12545984509181,
                                                -2.168334698205882,
                                                -2.207822206123445,
                                                -2.244418568125061,
                                                -2.2785183673077407};
    static const double stirling[] = {-1.0 / 12,  1.0 / 360,   -1.0 / 1260,
                                      1.0 / 1680, -1.0 / 1188, 691.0 / 360360};

    MKV_ALIGNED double entries[MKV_LANES];
    *as_lanes(entries) = min(count, all(TABULATED));
    for (size_t lane = 0; lane < MKV_LANES; lane++)
        entries[lane] = table[(int)entries[lane]];
    lanes inverse = divide(all(1), max(count, all(1)));
    lanes leading = mul(all(-0.5), add(log_count, all(1.8378770664093453 /* log(2 pi) */)));
    lanes series = mul_add(inverse, polynomial(stirling, 6, mul(inverse, inverse)), leading);
    return if_greater(all(TABULATED), count, *as_lanes(entries), series);
}

/* For a large count near the rate, the deviance is a series in their relative gap. */
INLINE lanes refine_deviance(lanes deviance, lanes count, lanes rate) {
    lanes gap = sub(count, rate), relative = divide(gap, add(count, rate));
    lanes series = mul_add(count, log_ratio_tail(relative), mul(gap, relative));
    lanes refined = if_greater(all(0.17 * 0.17), mul(relative, relative), series, deviance);
    return if_greater(count, all(LARGE_COUNT), refined, deviance);
}

typedef struct {
    lanes count, log_count;
    bool any_large;
} tally;

/* A missing count is 0 here. */
INLINE tally tally_of(lanes value) {
    lanes count = max(value, all(0));
    return (tally){count, logarithm(max(count, all(1))), any_greater(count, all(LARGE_COUNT))};
}

INLINE lanes deviance_of(tally seen, lanes rate, lanes log_rate) {
    /* The test keeps 0 * log(0) out when the rate is zero. */
    lanes log_ratio = if_greater(seen.count, all(0), sub(seen.log_count, log_rate), all(0));
    lanes deviance = mul_add(seen.count, log_ratio, sub(rate, seen.count));
    return seen.any_large ? refine_deviance(deviance, seen.count, rate) : deviance;
}

static void poisson(const double *rates, const double *log_rates, size_t n_states,
                    const mkv_observed *observed, double *out) {
    for (size_t row = 0; row < observed->n_rows; row++) {
        lanes value = read_lanes(observed->values)[row * observed->stride];
        tally seen = tally_of(value);
        lanes peak = log_peak(seen.count, seen.log_count);
        for (size_t k = 0; k < n_states; k++)
            as_lanes(out)[row * n_states + k] =
                if_present(value, sub(peak, deviance_of(seen, all(rates[k]), all(log_rates[k]))), all(0));
    }
}

/* Independent Poisson counts at rates total * probability, given their total. */
static void multinomial(const double *probabilities, const double *logs, size_t n_states, size_t n_columns,
                        const mkv_observed *observed, double *out) {
    for (size_t row = 0; row < observed->n_rows; row++) {
        const lanes *values = read_lanes(observed->values) + row * observed->stride;
        lanes sum = all(0), *log_density = as_lanes(out) + row * n_states;
        for (size_t d = 0; d < n_columns; d++)
            sum = add(sum, values[d]);
        tally trials = tally_of(sum);
        lanes peak = sub(all(0), log_peak(trials.count, trials.log_count));
        memset(log_density, 0, n_states * sizeof *log_density);
        for (size_t d = 0; d < n_columns; d++) {
            tally seen = tally_of(values[d]);
            peak = add(peak, log_peak(seen.count, seen.log_count));
            for (size_t k = 0, cell = d; k < n_states; k++, cell += n_columns)
                log_density[k] =
                    sub(log_density[k], deviance_of(seen, mul(trials.count, all(probabilities[cell])),
                                                    add(trials.log_count, all(logs[cell]))));
        }
        for (size_t k = 0; k < n_states; k++)
            log_density[k] = add(log_density[k], peak);
    }
}

const mkv_count_kernels TARGETED(mkv_counts) = {poisson, multinomial};

static inline reading read_bernoulli(lanes value, lanes trials) {
    return (reading){{value, trials}};
}

static inline lanes score_bernoulli(const reading *seen, const void *terms) {
    const mkv_binomial_terms *law = terms;
    return if_greater(seen->at[0], all(0), all(law->log_chance), all(law->log_rest));
}

static inline void weigh_binomial(const reading *seen, const void *, lanes *sums) {
    sums[0] = seen->at[0];
    sums[1] = seen->at[1];
}

LAW_KERNELS(bernoulli, read_bernoulli, score_bernoulli, weigh_binomial, 2, 0);

/* The last entry is the log probability at the best chance of all. */
static inline reading read_binomial(lanes value, lanes trials) {
    tally hits = tally_of(value), misses = tally_of(sub(trials, value)), both = tally_of(trials);
    lanes peak = add(log_peak(hits.count, hits.log_count), log_peak(misses.count, misses.log_count));
    return (reading){{value, trials, sub(hits.log_count, both.log_count),
                      sub(misses.log_count, both.log_count),
                      sub(peak, log_peak(both.count, both.log_count))}};
}

static inline lanes score_binomial(const reading *seen, const void *terms) {
    const mkv_binomial_terms *law = terms;
    lanes trials = seen->at[1];
    bool any_large = any_greater(trials, all(LARGE_COUNT));
    tally hits = {seen->at[0], seen->at[2], any_large},
          misses = {sub(trials, hits.count), seen->at[3], any_large};
    return sub(seen->at[4], add(deviance_of(hits, mul(trials, all(law->chance)), all(law->log_chance)),
                                deviance_of(misses, mul(trials, all(1 - law->chance)), all(law->log_rest))));
}

LAW_KERNELS(binomial, read_binomial, score_binomial, weigh_binomial, 2, 0);

/* The last entry is the count's place in a table of small ones. */
static inline reading read_negative_binomial(lanes value, lanes) {
    tally seen = tally_of(value);
    return (reading){{value, seen.log_count, log_peak(seen.count, seen.log_count),
                      from_bits(words_sub(bits_of(add(min(value, all(MKV_SMALL_COUNTS - 1)), all(0x1p52))),
                                          bits_of(all(0x1p52))))}};
}

/* table[count] for a small count, or else `series`. */
INLINE lanes unless_small(const reading *seen, const double *table, lanes series) {
    uint64_t places[MKV_LANES];
    double entries[MKV_LANES];
    memcpy(places, &seen->at[3], sizeof places);
    UNROLLED
    for (size_t lane = 0; lane < MKV_LANES; lane++)
        entries[lane] = table[places[lane]];
    return if_greater(all(MKV_SMALL_COUNTS), seen->at[0], load(entries), series);
}

/* log((count + size) / (mean + size)), which keeps its digits at a large size. */
INLINE lanes log_growth(lanes count, const mkv_negative_binomial_terms *law, lanes *growth) {
    *growth = mul(sub(count, all(law->mean)), all(law->inverse_total));
    lanes ratio = mul(add(count, all(law->size)), all(law->inverse_total));
    lanes rounding = if_greater(all(1e-4), mul(*growth, *growth), sub(*growth, sub(ratio, all(1))), all(0));
    return add(logarithm(ratio), rounding);
}

/* Stirling's formula for each gamma function, and what it leaves out. */
static inline lanes score_negative_binomial(const reading *seen, const void *terms) {
    static const double stirling[] = {1.0 / 12,    -1.0 / 360, 1.0 / 1260,
                                      -1.0 / 1680, 1.0 / 1188, -691.0 / 360360};
    const mkv_negative_binomial_terms *law = terms;
    lanes count = seen->at[0], total = add(count, all(law->size)), inverse = divide(all(1), total), growth;
    lanes rest =
        unless_small(seen, law->stirling_rest, mul(inverse, polynomial(stirling, 6, mul(inverse, inverse))));
    lanes poisson_part =
        mul_add(count, if_greater(count, all(0), sub(all(law->log_mean), seen->at[1]), all(0)), seen->at[2]);
    return mul_add(sub(total, all(0.5)), log_growth(count, law, &growth),
                   add(add(rest, all(law->constant)), poisson_part));
}

static inline void weigh_negative_binomial(const reading *seen, const void *terms, lanes *sums) {
    static const double digamma[] = {-1.0 / 12, 1.0 / 120, -1.0 / 252, 1.0 / 240, -1.0 / 132, 691.0 / 32760};
    static const double trigamma[] = {1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30};
    const mkv_negative_binomial_terms *law = terms;
    lanes inverse = divide(all(1), add(seen->at[0], all(law->size))), square = mul(inverse, inverse), growth;
    lanes first = mul_add(square, polynomial(digamma, 6, square), mul(inverse, all(-0.5)));
    lanes second = mul(square, mul_add(inverse, polynomial(trigamma, 4, square), all(0.5)));
    lanes log_ratio = log_growth(seen->at[0], law, &growth);
    sums[0] = seen->at[0];
    sums[1] = add(sub(log_ratio, growth),
                  sub(unless_small(seen, law->digamma_rest, first), all(*law->digamma_rest)));
    sums[2] = mul_add(mul(growth, growth), inverse,
                      sub(unless_small(seen, law->trigamma_rest, second), all(*law->trigamma_rest)));
}

LAW_KERNELS(negative_binomial, read_negative_binomial, score_negative_binomial, weigh_negative_binomial, 3,
            0);
