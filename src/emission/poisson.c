/* Counts. `derived` holds the logs of the rates; the statistics are moments about zero. */
#include "base/distribution.h"
#include "emission/emission.h"

/* Doubles hold every whole number up to here, with room to spare. */
static const double LARGEST_COUNT = 1e15;

static mkv_status shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error) {
    (void)spec, (void)error;
    mkv_emission_add_field(emission, (mkv_field_layout){.name = "rates"});
    emission->domain = (mkv_domain){0, LARGEST_COUNT, true};
    emission->n_free = emission->n_derived = emission->n_states;
    emission->n_statistics = emission->n_states * sizeof(mkv_moments) / sizeof(double);
    emission->cost = 2;
    return MKV_OK;
}

static const char *prepare(mkv_emission *emission, size_t *state) {
    for (*state = 0; *state < emission->n_states; ++*state) {
        double rate = emission->parameters[*state];
        if (!(rate >= 0 && rate <= LARGEST_COUNT))
            return rate < 0 ? "the rate is negative" : "the rate is not a number up to 1e15";
        emission->derived[*state] = log(rate);
    }
    return NULL;
}

static void log_density(const mkv_emission *emission, const mkv_observed *observed, double *out) {
    emission->kernels->poisson->log_density(emission->parameters, emission->derived, emission->n_states,
                                            observed, out);
}

/* Unlike a Gaussian, this needs no centring: a sum of counts cannot cancel, and a rate near zero keeps its
 * digits. */
static void accumulate(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                       double *statistics) {
    mkv_gaussians origin = {.n_states = emission->n_states, .n_columns = 1};
    emission->kernels->independent->add_moments(&origin, observed, weights, statistics);
}

static bool update(const mkv_emission *emission, const double *statistics,
                   const mkv_column_summary *summaries, double *rates) {
    (void)summaries;
    const mkv_moments *moments = (const mkv_moments *)statistics;
    for (size_t k = 0; k < emission->n_states; k++)
        if (moments[k].weight >= MKV_NO_WEIGHT)
            rates[k] = fmin(moments[k].first / moments[k].weight, LARGEST_COUNT);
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

static mkv_location locate(const mkv_emission *emission, size_t state, size_t column) {
    (void)column;
    return (mkv_location){emission->parameters[state], sqrt(emission->parameters[state])};
}

/* Sums the smaller tail, outwards from `count`, until its terms vanish. */
static double summed_cdf(double rate, double count) {
    int sign;
    double term = exp(count * log(rate) - rate - lgamma_r(count + 1, &sign)), tail = 0;
    if (count < rate) {
        for (size_t k = (size_t)count; term > tail * 1e-17; k--) {
            tail += term;
            term *= (double)k / rate;
        }
        return tail;
    }
    for (size_t k = (size_t)count + 1; (term *= rate / (double)k) > tail * 1e-17; k++)
        tail += term;
    return 1 - tail;
}

static double probability(const mkv_emission *emission, size_t state, size_t column, double x) {
    (void)column;
    double rate = emission->parameters[state], count = floor(x);
    if (count < 0 || rate == 0)
        return count >= 0;
    if (rate < 1e6)
        return summed_cdf(rate, count);
    /* Wilson and Hilferty's cube root, which is within 1e-8 at these rates. */
    double shape = count + 1, root_less_one = expm1(log1p((rate - shape) / shape) / 3);
    return erfc((root_less_one + 1 / (9 * shape)) * 3 * sqrt(shape) / M_SQRT2) / 2;
}

const mkv_family mkv_poisson = {
    .name = "poisson",
    .observes = MKV_COUNTS,
    .shape = shape,
    .prepare = prepare,
    .log_density = log_density,
    .accumulate = accumulate,
    .update = update,
    .guess = guess,
    .units = units,
    .sample = sample,
    .locate = locate,
    .probability = probability,
};
