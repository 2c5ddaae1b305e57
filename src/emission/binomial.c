/* Successes in a number of trials, and the Bernoulli case of one trial. */
#include "emission/law.h"

enum { SUCCESSES, TRIALS };

static double trials_in(const double *values) {
    return values[MKV_TRIALS];
}

static void derive(const double *chance, void *terms) {
    *(mkv_binomial_terms *)terms = (mkv_binomial_terms){*chance, log(*chance), log1p(-*chance)};
}

static void update(const mkv_law_sums *sums, const bool *, double *chance) {
    *chance = mkv_estimate_chance(sums->of[SUCCESSES], sums->of[TRIALS], *chance);
}

static void gradient(const double *chance, const mkv_law_sums *sums, double *gradient) {
    *gradient = mkv_chance_gradient(sums->of[SUCCESSES], sums->of[TRIALS], *chance);
}

static void units(const double *values, double *units) {
    *units = sqrt(*values * (1 - *values) / fmax(trials_in(values), 1));
}

static mkv_location locate(const double *values) {
    return (mkv_location){trials_in(values) * *values, sqrt(trials_in(values) * *values * (1 - *values))};
}

static void match(mkv_location wanted, double *values) {
    *values = mkv_clamp(wanted.mean / trials_in(values), 1e-6, 1 - 1e-6);
}

static double sample(const double *values, mkv_random *random) {
    return mkv_random_binomial(random, trials_in(values), *values);
}

static mkv_tails tails(const double *values, double x) {
    return mkv_binomial_tails(trials_in(values), *values, x);
}

#define SHARED_MEMBERS                                                                          \
    .terms_size = sizeof(mkv_binomial_terms), .fields = {MKV_CHANCE_FIELD("probabilities")},    \
    .derive = derive, .update = update, .gradient = gradient, .units = units, .locate = locate, \
    .match = match, .sample = sample, .tails = tails

static const mkv_law BERNOULLI = {MKV_BERNOULLI, .cost = 1.1,
                                  .domain = {0, 1, true, .rule = "a Bernoulli value must be 0 or 1"},
                                  SHARED_MEMBERS};
static const mkv_law BINOMIAL = {
    MKV_BINOMIAL, .cost = 3,
    .domain = {0, MKV_LARGEST_COUNT, true,
               .rule = "a binomial count must be a whole number, from 0 up to its trials"},
    SHARED_MEMBERS};

const mkv_family mkv_bernoulli = {"bernoulli", MKV_COUNTS, .law = &BERNOULLI, MKV_LAW_MEMBERS};
const mkv_family mkv_binomial = {"binomial", MKV_COUNTS, MKV_TAKES_TRIALS | MKV_TAKES_TRIALS_COLUMN,
                                 .law = &BINOMIAL, MKV_LAW_MEMBERS};
