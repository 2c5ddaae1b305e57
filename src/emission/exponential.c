/* The exponential distribution. */
#include "emission/law.h"

static void derive(const double *rate, void *terms) {
    *(mkv_exponential_terms *)terms = (mkv_exponential_terms){*rate, log(*rate)};
}

static void update(const mkv_law_sums *sums, const bool *, double *rate) {
    *rate = sums->weight / *sums->of;
}

static void gradient(const double *rate, const mkv_law_sums *sums, double *gradient) {
    *gradient = sums->weight / *rate - *sums->of;
}

static void units(const double *rate, double *units) {
    *units = *rate;
}

static mkv_location locate(const double *rate) {
    return (mkv_location){1 / *rate, 1 / *rate};
}

static void match(mkv_location wanted, double *rate) {
    *rate = 1 / fmax(wanted.mean, wanted.sd);
}

static double sample(const double *rate, mkv_random *random) {
    return -log(mkv_random_uniform(random)) / *rate;
}

static mkv_tails tails(const double *rate, double x) {
    return (mkv_tails){-expm1(-*rate * fmax(x, 0)), exp(-*rate * fmax(x, 0))};
}

static const mkv_law LAW = {
    MKV_EXPONENTIAL,
    sizeof(mkv_exponential_terms),
    .cost = 1.1,
    .domain = {0, MKV_LARGEST_REAL, .rule = "an exponential value cannot be negative"},
    .fields = {MKV_POSITIVE_FIELD("rates", 1e-100, 1e125)},
    .derive = derive,
    .update = update,
    .gradient = gradient,
    .units = units,
    .locate = locate,
    .match = match,
    .sample = sample,
    .tails = tails,
};

const mkv_family mkv_exponential = {"exponential", MKV_REALS, .law = &LAW, MKV_LAW_MEMBERS};
