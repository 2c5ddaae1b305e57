/* Counts. `derived` holds the logs of the rates; the statistics are moments about zero. */
#include "base/distribution.h"
#include "emission/emission.h"

static mkv_status shape(mkv_emission *emission, const mkv_emission_spec *, mkv_error *) {
    mkv_emission_add_field(
        emission, (mkv_field_layout){
                      .name = "rates", .can_vanish = true, .takes_prior = true, .range = MKV_ABOVE_LOWEST});
    emission->domain = (mkv_domain){0, MKV_LARGEST_COUNT, true};
    emission->n_derived = emission->n_states;
    emission->n_statistics = emission->n_states * sizeof(mkv_moments) / sizeof(double);
    emission->cost = 2;
    return MKV_OK;
}

static const char *prepare(mkv_emission *emission, size_t *state) {
    for (*state = 0; *state < emission->n_states; ++*state) {
        double rate = emission->parameters[*state];
        if (!(rate >= 0 && rate <= MKV_LARGEST_COUNT))
            return rate < 0 ? "the rate is negative" : "the rate is not a number up to 1e15";
        emission->derived[*state] = log(rate);
    }
    return nullptr;
}

static void log_density(const mkv_emission *emission, const mkv_observed *observed, double *out) {
    emission->kernels->counts->poisson(emission->parameters, emission->derived, emission->n_states, observed,
                                       out);
}

/* Unlike a Gaussian, this needs no centring: a sum of counts cannot cancel, and a rate near zero keeps its
 * digits. */
static void accumulate(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                       double *statistics) {
    mkv_gaussians origin = {.n_states = emission->n_states, .n_columns = 1};
    emission->kernels->independent->add_moments(&origin, observed, weights, statistics);
}

static bool update(const mkv_emission *emission, const double *statistics, const mkv_estimation *estimation,
                   double *rates) {
    const mkv_moments *moments = (const mkv_moments *)statistics;
    for (size_t k = 0; k < emission->n_states && !*estimation->is_frozen; k++) {
        double weight = moments[k].weight + estimation->prior_weight[k];
        double least = rates[k] > 0 ? MKV_LEAST_PROBABILITY : 0;
        if (weight >= MKV_NO_WEIGHT)
            rates[k] =
                fmin(fmax((moments[k].first + estimation->prior_sum[k]) / weight, least), MKV_LARGEST_COUNT);
    }
    return true;
}

static const char *check_prior(const mkv_emission *emission, const mkv_estimation *estimation,
                               bool *is_bounded) {
    for (size_t k = 0; k < emission->n_states; k++) {
        if (estimation->prior_sum[k] < 0 || estimation->prior_weight[k] < 0)
            return "its events or steps are negative";
        *is_bounded &= estimation->prior_weight[k] > 0 || estimation->prior_sum[k] == 0;
    }
    return nullptr;
}

static double log_prior(const mkv_emission *emission, const mkv_estimation *estimation) {
    double sum = 0;
    for (size_t k = 0; k < emission->n_states; k++)
        if (emission->parameters[k] > 0 && estimation->prior_weight[k] > 0)
            sum += estimation->prior_sum[k] * emission->derived[k] -
                   estimation->prior_weight[k] * emission->parameters[k];
    return sum;
}

static bool gradient(const mkv_emission *emission, const double *statistics, double *gradient) {
    const mkv_moments *moments = (const mkv_moments *)statistics;
    for (size_t k = 0; k < emission->n_states; k++)
        gradient[k] =
            (moments[k].first > 0 ? moments[k].first / emission->parameters[k] : 0) - moments[k].weight;
    return true;
}

static void guess(const mkv_emission *emission, const mkv_column_summary *summaries, double *rates) {
    mkv_fill(rates, emission->n_states, summaries->mean);
}

static void units(const mkv_emission *emission, double *units) {
    for (size_t k = 0; k < emission->n_states; k++)
        units[k] = sqrt(emission->parameters[k]);
}

static void sample(const mkv_emission *emission, size_t state, mkv_random *random, double *values) {
    *values = mkv_random_poisson(random, emission->parameters[state]);
}

static mkv_location locate(const mkv_emission *emission, size_t state, size_t, const double *) {
    return (mkv_location){emission->parameters[state], sqrt(emission->parameters[state])};
}

static mkv_tails tails(const mkv_emission *emission, size_t state, size_t, const double *, double x) {
    return mkv_poisson_tails(emission->parameters[state], x);
}

const mkv_family mkv_poisson = {
    .name = "poisson",
    .observes = MKV_COUNTS,
    .shape = shape,
    .prepare = prepare,
    .log_density = log_density,
    .accumulate = accumulate,
    .update = update,
    .check_prior = check_prior,
    .log_prior = log_prior,
    .gradient = gradient,
    .guess = guess,
    .units = units,
    .sample = sample,
    .locate = locate,
    .tails = tails,
};
