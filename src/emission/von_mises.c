/* The von Mises distribution, of angles in radians. Its sd is the circular one, sqrt(-2 log E
 * cos(deviation)). */
#include "emission/law.h"

enum { MEAN, CONCENTRATION };
enum { SINE, VERSINE };

/* From this concentration on, asymptotic series are exact to rounding. */
constexpr double CONCENTRATED = 20;

constexpr int ASYMPTOTIC_TERMS = 40;
constexpr int FOURIER_TERMS = 60;

typedef struct {
    double log_area;     /* under exp(concentration * (cos - 1)) */
    double mean_versine; /* 1 - E cos(deviation) */
} moments;

/* From the series of the Bessel function I0, and of its derivative. */
static moments moments_at(double concentration) {
    bool is_large = concentration >= CONCENTRATED;
    double term = 1, sum = 1, weighted = 0;
    for (int n = 1; term > 1e-18 * sum && (!is_large || n <= ASYMPTOTIC_TERMS); n++) {
        term *= is_large ? (2 * n - 1) * (2 * n - 1) / (8 * concentration * n)
                         : concentration * concentration / (4 * n * n);
        sum += term;
        weighted += n * term;
    }
    if (is_large)
        return (moments){log(sum) + MKV_LOG_ROOT_TWO_PI - log(concentration) / 2,
                         (0.5 + weighted / sum) / concentration};
    return (moments){log(2 * M_PI * sum) - concentration,
                     weighted > 0 ? 1 - 2 * weighted / (sum * concentration) : 1};
}

static double closeness_at(double concentration) {
    return 1 / moments_at(concentration).mean_versine;
}

static double concentration_for(double mean_versine) {
    double closeness = 1 / fmax(mean_versine, 1e-40);
    return closeness > 1
               ? mkv_invert_rising(closeness_at, closeness, 2 * (closeness - 1), (closeness - 1) / 2)
               : 0;
}

static void derive(const double *values, void *terms) {
    *(mkv_von_mises_terms *)terms =
        (mkv_von_mises_terms){sin(values[MEAN] / 2), cos(values[MEAN] / 2), values[CONCENTRATION],
                              -moments_at(values[CONCENTRATION]).log_area};
}

static void update(const mkv_law_sums *sums, const bool *is_held, double *values) {
    double sine = sums->of[SINE] / sums->weight, versine = sums->of[VERSINE] / sums->weight;
    if (!is_held[MEAN]) {
        values[MEAN] = remainder(values[MEAN] + atan2(sine, 1 - versine), 2 * M_PI);
        versine =
            fmax((versine * (2 - versine) - sine * sine) / (1 + hypot(sine, 1 - versine)), 1e-14 * versine);
    }
    values[CONCENTRATION] = concentration_for(versine);
}

static void gradient(const double *values, const mkv_law_sums *sums, double *gradient) {
    gradient[MEAN] = values[CONCENTRATION] * sums->of[SINE];
    gradient[CONCENTRATION] =
        sums->weight * moments_at(values[CONCENTRATION]).mean_versine - sums->of[VERSINE];
}

static void units(const double *values, double *units) {
    units[MEAN] = 1 / sqrt(1 + values[CONCENTRATION]);
    units[CONCENTRATION] = 1 + values[CONCENTRATION];
}

static mkv_location locate(const double *values) {
    return (mkv_location){values[MEAN],
                          sqrt(-2 * log1p(-fmin(moments_at(values[CONCENTRATION]).mean_versine, 1 - 1e-15)))};
}

static void match(mkv_location wanted, double *values) {
    values[MEAN] = remainder(wanted.mean, 2 * M_PI);
    values[CONCENTRATION] = concentration_for(-expm1(-wanted.sd * wanted.sd / 2));
}

/* By rejection, from a uniform or from a normal that lies above the density. */
static double sample(const double *values, mkv_random *random) {
    double concentration = values[CONCENTRATION];
    for (;;) {
        double normal = concentration < 1 ? 0 : mkv_random_normal(random);
        double deviation = concentration < 1 ? M_PI * (2 * mkv_random_uniform(random) - 1)
                                             : normal * M_PI_2 / sqrt(concentration);
        double sine = sin(deviation / 2);
        if (fabs(deviation) <= M_PI &&
            log(mkv_random_uniform(random)) < normal * normal / 2 - 2 * concentration * sine * sine)
            return remainder(values[MEAN] + deviation, 2 * M_PI);
    }
}

/* P(deviation > d) for d from 0 to pi: a Fourier series, or an expansion about a normal in 2 sin(d / 2). */
static double tail_beyond(double concentration, double d) {
    double sum = 0, ratio = 0;
    if (concentration < CONCENTRATED) {
        for (int n = FOURIER_TERMS; n > 0; n--) {
            ratio = concentration / (2 * n + concentration * ratio);
            sum = ratio * (sin(n * d) / n + sum);
        }
        return 0.5 - (d / 2 + sum) / M_PI;
    }
    double sine = sin(d / 2), z = 2 * sqrt(concentration) * sine, moment = mkv_normal_tails(z).above,
           factor = 1;
    double edge = exp(-z * z / 2 - MKV_LOG_ROOT_TWO_PI) * z / (4 * concentration);
    for (int n = 1; n <= ASYMPTOTIC_TERMS; n++) {
        sum += factor * moment;
        factor *= (2 * n - 1) / (2.0 * n);
        moment = edge + moment * (2 * n - 1) / (4 * concentration);
        edge *= sine * sine;
    }
    return sum * exp(MKV_LOG_ROOT_TWO_PI - moments_at(concentration).log_area) / sqrt(concentration);
}

/* The distribution function of the deviation, which gains 1 with each turn. */
static double unwound(double concentration, double deviation) {
    double within = remainder(deviation, 2 * M_PI), tail = tail_beyond(concentration, fabs(within));
    return round((deviation - within) / (2 * M_PI)) + (within < 0 ? tail : 1 - tail);
}

static mkv_tails tails(const double *values, double x) {
    double below = unwound(values[CONCENTRATION], x - values[MEAN]) -
                   unwound(values[CONCENTRATION], -M_PI - values[MEAN]);
    return (mkv_tails){below, 1 - below};
}

/* A whole turn, and a little for values that were rounded. */
#define WIDEST_ANGLE 6.3

static const mkv_law LAW = {
    MKV_VON_MISES,
    sizeof(mkv_von_mises_terms),
    .cost = 1.6,
    .domain = {-WIDEST_ANGLE, WIDEST_ANGLE, .is_circular = true,
               .rule = "an angle must be in radians, from -2 pi to 2 pi"},
    .fields = {{"means", .lowest = -WIDEST_ANGLE, .highest = WIDEST_ANGLE},
               MKV_POSITIVE_FIELD("concentrations", 0, 1e30)},
    .spread_field = CONCENTRATION,
    .derive = derive,
    .update = update,
    .gradient = gradient,
    .units = units,
    .locate = locate,
    .match = match,
    .sample = sample,
    .tails = tails,
};

const mkv_family mkv_von_mises = {"von-mises", MKV_REALS, .law = &LAW, MKV_LAW_MEMBERS};
