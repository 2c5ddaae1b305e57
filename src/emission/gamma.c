/* The gamma distribution, by its mean and shape, whose estimates are independent. */
#include "emission/law.h"

enum { MEAN, SHAPE };
enum { RATIO, LOG_GAP };

static void derive(const double *values, void *terms) {
    double constant = log(values[SHAPE]) / 2 - MKV_LOG_ROOT_TWO_PI - mkv_stirling_rest(values[SHAPE]);
    *(mkv_gamma_terms *)terms =
        (mkv_gamma_terms){1 / values[MEAN], log(values[MEAN]), values[SHAPE], constant};
}

/* 1 / (log of the mean - mean of the log), which lies between the shape and twice that. */
static double closeness_at(double shape) {
    return -1 / mkv_digamma_rest(shape);
}

static void update(const mkv_law_sums *sums, const bool *is_held, double *values) {
    double ratio = is_held[MEAN] ? 1 : fmax(sums->of[RATIO] / sums->weight, 1e-100),
           old_gap = -sums->of[LOG_GAP] / sums->weight;
    double closeness = 1 / fmax(old_gap + (log(ratio) - (ratio - 1)), 1e-14 * old_gap + 1e-40);
    values[MEAN] *= ratio;
    if (!is_held[SHAPE])
        values[SHAPE] = mkv_invert_rising(closeness_at, closeness, closeness, closeness / 2);
}

static void gradient(const double *values, const mkv_law_sums *sums, double *gradient) {
    gradient[MEAN] = values[SHAPE] * (sums->of[RATIO] - sums->weight) / values[MEAN];
    gradient[SHAPE] = sums->of[LOG_GAP] - sums->weight * mkv_digamma_rest(values[SHAPE]);
}

static mkv_location locate(const double *values) {
    return (mkv_location){values[MEAN], values[MEAN] / sqrt(values[SHAPE])};
}

static void match(mkv_location wanted, double *values) {
    values[MEAN] = wanted.mean;
    values[SHAPE] = wanted.mean / wanted.sd * (wanted.mean / wanted.sd);
}

static double sample(const double *values, mkv_random *random) {
    return values[MEAN] * (mkv_random_gamma(random, values[SHAPE]) / values[SHAPE]);
}

static mkv_tails tails(const double *values, double x) {
    return mkv_gamma_tails(values[SHAPE], x / values[MEAN] * values[SHAPE]);
}

static const mkv_law LAW = {
    MKV_GAMMA,
    sizeof(mkv_gamma_terms),
    .cost = 2.5,
    .domain = {DBL_MIN, MKV_LARGEST_REAL,
               .rule = "a gamma value must be above 0 (zero-inflated-gamma takes zeros)"},
    .fields = {MKV_POSITIVE_FIELD("means", 1e-100, MKV_LARGEST_REAL),
               MKV_POSITIVE_FIELD("shapes", 1e-4, 1e30)},
    .spread_field = SHAPE,
    .derive = derive,
    .update = update,
    .gradient = gradient,
    .locate = locate,
    .match = match,
    .sample = sample,
    .tails = tails,
};

const mkv_family mkv_gamma = {"gamma", MKV_REALS, .law = &LAW, MKV_LAW_MEMBERS};
