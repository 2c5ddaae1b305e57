/* Values whose logarithm is normal. */
#include "emission/law.h"

enum { LOG_MEAN, LOG_SD };
enum { FIRST, SECOND };

static void derive(const double *values, void *terms) {
    *(mkv_log_normal_terms *)terms = (mkv_log_normal_terms){values[LOG_MEAN], 1 / values[LOG_SD],
                                                            -log(values[LOG_SD]) - MKV_LOG_ROOT_TWO_PI};
}

static void update(const mkv_law_sums *sums, const bool *is_held, double *values) {
    double shift = is_held[LOG_MEAN] ? 0 : sums->of[FIRST] / sums->weight,
           square = sums->of[SECOND] / sums->weight;
    values[LOG_MEAN] += shift;
    values[LOG_SD] = sqrt(fmax(square - shift * shift, 1e-14 * square));
}

static void gradient(const double *values, const mkv_law_sums *sums, double *gradient) {
    double variance = values[LOG_SD] * values[LOG_SD];
    gradient[LOG_MEAN] = sums->of[FIRST] / variance;
    gradient[LOG_SD] = (sums->of[SECOND] / variance - sums->weight) / values[LOG_SD];
}

static void units(const double *values, double *units) {
    units[LOG_MEAN] = values[LOG_SD];
}

static mkv_location locate(const double *values) {
    double variance = values[LOG_SD] * values[LOG_SD], mean = exp(values[LOG_MEAN] + variance / 2);
    return (mkv_location){mean, mean * sqrt(expm1(variance))};
}

static void match(mkv_location wanted, double *values) {
    double mean = fmax(wanted.mean, DBL_MIN),
           variance = log1p(fmin(wanted.sd / mean * (wanted.sd / mean), 1e30));
    values[LOG_MEAN] = log(mean) - variance / 2;
    values[LOG_SD] = sqrt(variance);
}

static double sample(const double *values, mkv_random *random) {
    return exp(values[LOG_MEAN] + values[LOG_SD] * mkv_random_normal(random));
}

static mkv_tails tails(const double *values, double x) {
    return mkv_normal_tails(x > 0 ? (log(x) - values[LOG_MEAN]) / values[LOG_SD] : -INFINITY);
}

static const mkv_law LAW = {
    MKV_LOG_NORMAL,
    sizeof(mkv_log_normal_terms),
    .cost = 1.3,
    .domain = {DBL_MIN, MKV_LARGEST_REAL,
               .rule = "a log-normal value must be above 0 (zero-inflated-log-normal takes zeros)"},
    .fields = {{"log_means", .lowest = -709, .highest = 231}, MKV_POSITIVE_FIELD("log_sds", 1e-15, 1000)},
    .spread_field = LOG_SD,
    .derive = derive,
    .update = update,
    .gradient = gradient,
    .units = units,
    .locate = locate,
    .match = match,
    .sample = sample,
    .tails = tails,
};

const mkv_family mkv_log_normal = {"log-normal", MKV_REALS, .law = &LAW, MKV_LAW_MEMBERS};
