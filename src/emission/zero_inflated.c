/* Another family, with added zeros. The inner one's parameters, derived values and statistics come first.
 * After them each state has "zeros"; room for the inner occupancy, then the logs of "zeros" and of the rest;
 * and its added zeros and steps. */
#include "base/distribution.h"
#include "emission/emission.h"

static mkv_emission inner_of(const mkv_emission *emission) {
    mkv_emission inner = *emission;
    inner.family = emission->family->inner;
    inner.n_parameters = emission->fields[--inner.n_fields].offset;
    return inner;
}

static size_t zeros_at(const mkv_emission *emission) {
    return emission->n_parameters - emission->n_states;
}

static double *log_shares_of(const mkv_emission *emission) {
    return emission->derived + emission->n_derived - 2 * emission->n_states;
}

static size_t sums_at(const mkv_emission *emission, size_t state) {
    return emission->n_statistics - 2 * (emission->n_states - state);
}

static mkv_status shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error) {
    const mkv_family *family = emission->family;
    emission->family = family->inner;
    mkv_status status = family->inner->shape(emission, spec, error);
    emission->family = family;
    mkv_emission_add_field(emission, (mkv_field_layout)MKV_CHANCE_FIELD("zeros"));
    emission->domain.lowest = 0;
    if (!emission->domain.whole)
        emission->domain.rule =
            emission->domain.highest < 1 ? "a share must be 0, or between 0 and 1" : "it cannot be negative";
    emission->n_derived += (sizeof(mkv_occupancy) / sizeof(double) + 2) * emission->n_states;
    emission->n_statistics += 2 * emission->n_states;
    emission->cost += emission->domain.whole ? 2.5 : 0.3;
    return status;
}

static const char *prepare(mkv_emission *emission, size_t *state) {
    for (size_t k = 0; k < emission->n_states; k++) {
        log_shares_of(emission)[2 * k] = log(emission->parameters[zeros_at(emission) + k]);
        log_shares_of(emission)[2 * k + 1] = log1p(-emission->parameters[zeros_at(emission) + k]);
    }
    mkv_emission inner = inner_of(emission);
    return inner.family->prepare(&inner, state);
}

static size_t scratch_size(const mkv_emission *emission, size_t n_rows) {
    mkv_emission inner = inner_of(emission);
    return (emission->n_states + 1) * n_rows * MKV_LANES +
           (inner.family->scratch_size ? inner.family->scratch_size(&inner, n_rows) : 0);
}

/* It leaves a tile free at the start of the scratch. To a continuous family, a zero is a missing value. */
static mkv_observed seen_by_inner(const mkv_emission *emission, const mkv_observed *observed) {
    mkv_observed seen = *observed;
    double *values = observed->scratch + emission->n_states * observed->n_rows * MKV_LANES;
    seen.scratch = values + observed->n_rows * MKV_LANES;
    if (emission->domain.whole)
        return seen;
    emission->kernels->zeros->hide_zeros(observed, values);
    return (mkv_observed){values, observed->n_rows, 1, true, seen.scratch};
}

static void log_density(const mkv_emission *emission, const mkv_observed *observed, double *out) {
    mkv_emission inner = inner_of(emission);
    mkv_observed seen = seen_by_inner(emission, observed);
    inner.family->log_density(&inner, &seen, out);
    emission->kernels->zeros->inflate(log_shares_of(emission), emission->n_states, !emission->domain.whole,
                                      observed, out);
}

static void accumulate(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                       double *statistics) {
    mkv_emission inner = inner_of(emission);
    mkv_observed seen = seen_by_inner(emission, observed);
    if (emission->domain.whole)
        inner.family->log_density(&inner, &seen, observed->scratch);
    emission->kernels->zeros->deflate(log_shares_of(emission), emission->n_states, !emission->domain.whole,
                                      observed, weights, observed->scratch,
                                      statistics + sums_at(emission, 0));
    inner.family->accumulate(&inner, &seen, observed->scratch, statistics);
}

static bool update(const mkv_emission *emission, const double *statistics, const mkv_estimation *estimation,
                   double *parameters) {
    for (size_t k = 0, at = zeros_at(emission); k < emission->n_states; k++, at++) {
        const double *sums = statistics + sums_at(emission, k);
        parameters[at] = mkv_estimate_chance(sums[0] + estimation->prior_sum[at],
                                             sums[1] + estimation->prior_weight[at], parameters[at]);
    }
    mkv_emission inner = inner_of(emission);
    return inner.family->update(&inner, statistics, estimation, parameters);
}

static const char *check_prior(const mkv_emission *emission, const mkv_estimation *estimation,
                               bool *is_bounded) {
    mkv_emission inner = inner_of(emission);
    return inner.family->check_prior ? inner.family->check_prior(&inner, estimation, is_bounded) : nullptr;
}

static double log_prior(const mkv_emission *emission, const mkv_estimation *estimation) {
    mkv_emission inner = inner_of(emission);
    return inner.family->log_prior ? inner.family->log_prior(&inner, estimation) : 0;
}

static bool gradient(const mkv_emission *emission, const double *statistics, double *gradient) {
    for (size_t k = 0, at = zeros_at(emission); k < emission->n_states; k++, at++) {
        const double *sums = statistics + sums_at(emission, k);
        gradient[at] = mkv_chance_gradient(sums[0], sums[1], emission->parameters[at]);
    }
    mkv_emission inner = inner_of(emission);
    return inner.family->gradient(&inner, statistics, gradient);
}

static void guess(const mkv_emission *emission, const mkv_column_summary *summaries, double *parameters) {
    mkv_emission inner = inner_of(emission);
    inner.family->guess(&inner, summaries, parameters);
    mkv_fill(parameters + zeros_at(emission), emission->n_states, 0.1);
}

static void units(const mkv_emission *emission, double *units) {
    mkv_emission inner = inner_of(emission);
    inner.family->units(&inner, units);
    for (size_t at = zeros_at(emission); at < emission->n_parameters; at++)
        units[at] = sqrt(emission->parameters[at] * (1 - emission->parameters[at]));
}

static size_t widen(const mkv_emission *emission, const mkv_occupancy *occupancy,
                    const mkv_estimation *estimation, double *parameters, double *narrowest) {
    mkv_emission inner = inner_of(emission);
    mkv_occupancy *own = (mkv_occupancy *)log_shares_of(emission) - emission->n_states;
    for (size_t k = 0; k < emission->n_states; k++) {
        double share = 1 - emission->parameters[zeros_at(emission) + k];
        own[k] = (mkv_occupancy){share * occupancy[k].steps, occupancy[k].is_substantial && share > 0.25};
    }
    return inner.family->widen ? inner.family->widen(&inner, own, estimation, parameters, narrowest)
                               : MKV_NOWHERE;
}

static void sample(const mkv_emission *emission, size_t state, mkv_random *random, double *row) {
    mkv_emission inner = inner_of(emission);
    inner.family->sample(&inner, state, random, row);
    if (mkv_random_uniform(random) < emission->parameters[zeros_at(emission) + state])
        *row = 0;
}

static mkv_location locate(const mkv_emission *emission, size_t state, size_t column, const double *row) {
    mkv_emission inner = inner_of(emission);
    mkv_location own = inner.family->locate(&inner, state, column, row);
    double zeros = emission->parameters[zeros_at(emission) + state];
    return (mkv_location){(1 - zeros) * own.mean, sqrt(1 - zeros) * hypot(own.sd, sqrt(zeros) * own.mean)};
}

static mkv_tails tails(const mkv_emission *emission, size_t state, size_t column, const double *row,
                       double x) {
    mkv_emission inner = inner_of(emission);
    double zeros = emission->parameters[zeros_at(emission) + state];
    mkv_tails sum = {x < 0 ? 0 : zeros, x < 0 ? zeros : 0};
    mkv_tails_add(&sum, 1 - zeros, inner.family->tails(&inner, state, column, row, x));
    return sum;
}

#define INFLATED(inner_name, family, ...) \
    {"zero-inflated-" inner_name,         \
     __VA_ARGS__,                         \
     .inner = &(family),                  \
     .shape = shape,                      \
     .prepare = prepare,                  \
     .scratch_size = scratch_size,        \
     .log_density = log_density,          \
     .accumulate = accumulate,            \
     .update = update,                    \
     .check_prior = check_prior,          \
     .log_prior = log_prior,              \
     .gradient = gradient,                \
     .guess = guess,                      \
     .units = units,                      \
     .widen = widen,                      \
     .sample = sample,                    \
     .locate = locate,                    \
     .tails = tails}

const mkv_family MKV_ZERO_INFLATED[] = {
    INFLATED("beta", mkv_beta, MKV_REALS),
    INFLATED("binomial", mkv_binomial, MKV_COUNTS, MKV_TAKES_TRIALS | MKV_TAKES_TRIALS_COLUMN),
    INFLATED("exponential", mkv_exponential, MKV_REALS),
    INFLATED("gamma", mkv_gamma, MKV_REALS),
    INFLATED("log-normal", mkv_log_normal, MKV_REALS),
    INFLATED("negative-binomial", mkv_negative_binomial, MKV_COUNTS, .is_inexact = true),
    INFLATED("poisson", mkv_poisson, MKV_COUNTS),
    {},
};
