/* Student's t. It is located by its centre and scale, which exist even where its mean and sd do not. */
#include "emission/law.h"

enum { LOCATION, SCALE, DEGREES };
enum { PULL, PULLED, PULLED_SQUARE, LOG_TERM };

/* With the most, it is a Gaussian for any purpose. */
#define FEWEST_DEGREES 0.1
#define MOST_DEGREES 1e6

static void derive(const double *values, void *terms) {
    double half = values[DEGREES] / 2;
    double log_peak = half * log1p(0.5 / half) - 0.5 + mkv_stirling_rest(half + 0.5) -
                      mkv_stirling_rest(half) - MKV_LOG_ROOT_TWO_PI - log(values[SCALE]);
    *(mkv_student_terms *)terms =
        (mkv_student_terms){values[LOCATION], 1 / values[SCALE], values[DEGREES], log_peak};
}

static void gradient(const double *values, const mkv_law_sums *sums, double *gradient) {
    double degrees = values[DEGREES];
    double shared = log1p(1 / degrees) - 1 / degrees + mkv_digamma_rest((degrees + 1) / 2) -
                    mkv_digamma_rest(degrees / 2);
    gradient[LOCATION] = sums->of[PULLED] / values[SCALE];
    gradient[SCALE] = (sums->of[PULLED_SQUARE] - sums->weight) / values[SCALE];
    gradient[DEGREES] =
        (sums->weight * shared + (sums->of[PULLED_SQUARE] / degrees - sums->of[LOG_TERM])) / 2;
}

/* The Fisher information of one value about the log of the scale and 1 / degrees. */
typedef struct {
    double scale, both, tail;
} information;

/* The formula cancels at many degrees, where the result has all but reached its limit. */
static information information_at(double degrees) {
    double n = fmin(degrees, 200),
           trigamma_gap = 2 / (n * (n + 1)) + mkv_trigamma_rest(n / 2) - mkv_trigamma_rest((n + 1) / 2);
    return (information){2 * n / (n + 3), 2 * n * n / ((n + 1) * (n + 3)),
                         n * n * n * (n * trigamma_gap / 4 - (n + 5) / (2 * (n + 1) * (n + 3)))};
}

/* EM moves the location and scale. It would only crawl in the degrees, so those take a step of Fisher scoring
 * in their inverse, which the scale makes up for. */
static void update(const mkv_law_sums *sums, const bool *is_held, double *values) {
    double slopes[MKV_LAW_VALUES], tail = 1 / values[DEGREES], scale = values[SCALE];
    gradient(values, sums, slopes);
    double shift = is_held[LOCATION] ? 0 : sums->of[PULLED] / sums->of[PULL];
    double square = fmax(sums->of[PULLED_SQUARE] - shift * sums->of[PULLED], 1e-14 * sums->of[PULLED_SQUARE]);
    double growth = is_held[SCALE] ? 1 : sqrt(square / sums->of[PULL]);
    values[LOCATION] += shift * scale;
    values[SCALE] *= growth;
    if (is_held[DEGREES] || fabs(shift) + fabs(log(growth)) > 0.5)
        return;
    information known = information_at(values[DEGREES]);
    double coupling = is_held[SCALE] ? 0 : known.both / known.scale;
    double slope = -slopes[DEGREES] / (tail * tail) - coupling * slopes[SCALE] * scale,
           reach = 0.1 + tail / 2;
    double step = mkv_clamp(slope / (sums->weight * (known.tail - coupling * known.both)), -reach, reach);
    values[DEGREES] = tail + step > 1 / MOST_DEGREES ? fmax(1 / (tail + step), FEWEST_DEGREES) : MOST_DEGREES;
    values[SCALE] *= exp(-coupling * (1 / values[DEGREES] - tail));
}

static void units(const double *values, double *units) {
    units[DEGREES] = values[DEGREES] * (1 + values[DEGREES] / 4);
}

static mkv_location locate(const double *values) {
    return (mkv_location){values[LOCATION], values[SCALE]};
}

static void match(mkv_location wanted, double *values) {
    values[LOCATION] = wanted.mean;
    values[SCALE] = wanted.sd;
    values[DEGREES] = values[DEGREES] > 0 ? values[DEGREES] : 8;
}

static double sample(const double *values, mkv_random *random) {
    double normal = mkv_random_normal(random), half = values[DEGREES] / 2;
    return values[LOCATION] + values[SCALE] * normal * sqrt(half / mkv_random_gamma(random, half));
}

static mkv_tails tails(const double *values, double x) {
    double z = mkv_clamp((x - values[LOCATION]) / values[SCALE], -1e150, 1e150),
           total = values[DEGREES] + z * z;
    double small = mkv_beta_tails(values[DEGREES] / 2, 0.5, values[DEGREES] / total, z * z / total).below / 2;
    return z < 0 ? (mkv_tails){small, 1 - small} : (mkv_tails){1 - small, small};
}

static const mkv_law LAW = {
    MKV_STUDENT,
    sizeof(mkv_student_terms),
    .cost = 2.5,
    .domain = {-MKV_LARGEST_REAL, MKV_LARGEST_REAL},
    .fields = {{"locations", .lowest = -MKV_LARGEST_REAL, .highest = MKV_LARGEST_REAL},
               MKV_POSITIVE_FIELD("scales", 1e-125, 1e125),
               MKV_TAIL_FIELD("degrees", FEWEST_DEGREES, MOST_DEGREES)},
    .spread_field = SCALE,
    .derive = derive,
    .update = update,
    .gradient = gradient,
    .units = units,
    .locate = locate,
    .match = match,
    .sample = sample,
    .tails = tails,
};

const mkv_family mkv_student = {"student-t", MKV_REALS, .is_inexact = true, .law = &LAW, MKV_LAW_MEMBERS};
