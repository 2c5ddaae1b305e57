/* The beta distribution, of shares between 0 and 1. */
#include "emission/law.h"

enum { ALPHA, BETA };

/* Beyond this the log density cancels to fewer than seven decimals. */
#define LARGEST_SHAPE 1e8

static void derive(const double *values, void *terms) {
    double total = values[ALPHA] + values[BETA],
           constant = log(total) / 2 - MKV_LOG_ROOT_TWO_PI + mkv_stirling_rest(total);
    for (size_t i = ALPHA; i <= BETA; i++)
        constant += (values[i] - 0.5) * log1p(values[1 - i] / values[i]) - mkv_stirling_rest(values[i]);
    *(mkv_beta_terms *)terms = (mkv_beta_terms){values[ALPHA], values[BETA], constant};
}

static void gradient(const double *values, const mkv_law_sums *sums, double *gradient) {
    double total_rest = mkv_digamma_rest(values[ALPHA] + values[BETA]);
    for (size_t i = ALPHA; i <= BETA; i++)
        gradient[i] = sums->of[i] + sums->weight * (log1p(values[1 - i] / values[i]) + total_rest -
                                                    mkv_digamma_rest(values[i]));
}

/* Returns how large the step was. */
static double take_newton_step(const mkv_law_sums *sums, const bool *is_held, double *values) {
    double slopes[2], own[2], total = values[ALPHA] + values[BETA], rest = mkv_trigamma_rest(total), size = 0;
    double shared = is_held[ALPHA] || is_held[BETA] ? 0 : 1 / total + rest;
    gradient(values, sums, slopes);
    for (size_t i = ALPHA; i <= BETA; i++)
        own[i] = values[1 - i] / (values[i] * total) + mkv_trigamma_rest(values[i]) - rest;
    for (size_t i = ALPHA; i <= BETA; i++) {
        double step = (own[1 - i] * slopes[i] + shared * slopes[1 - i]) /
                      (sums->weight * (own[ALPHA] * own[BETA] - shared * shared));
        step = is_held[i] ? 0 : fmax(step, -0.9 * values[i]);
        values[i] += step;
        size += fabs(step) / values[i];
    }
    return size;
}

/* The first guess comes from the two geometric means. */
static void update(const mkv_law_sums *sums, const bool *is_held, double *values) {
    double means[] = {exp(sums->of[ALPHA] / sums->weight), exp(sums->of[BETA] / sums->weight)};
    double gap = 1 - means[ALPHA] - means[BETA], least_gap = 0.5 / LARGEST_SHAPE;
    for (size_t i = ALPHA; i <= BETA; i++)
        values[i] = is_held[i] ? values[i] : 0.5 + means[i] / (2 * fmax(gap, least_gap));
    for (int step = 0; step < 50 && (gap > least_gap || is_held[ALPHA] || is_held[BETA]); step++)
        if (!(take_newton_step(sums, is_held, values) > 1e-9))
            break;
}

static void units(const double *values, double *units) {
    for (size_t i = ALPHA; i <= BETA; i++)
        units[i] = values[i] / sqrt(1 + fmin(values[ALPHA], values[BETA]));
}

static mkv_location locate(const double *values) {
    double total = values[ALPHA] + values[BETA];
    return (mkv_location){values[ALPHA] / total, sqrt(values[ALPHA] * values[BETA] / (total + 1)) / total};
}

static void match(mkv_location wanted, double *values) {
    double total =
        mkv_clamp(wanted.mean * (1 - wanted.mean) / (wanted.sd * wanted.sd) - 1, 0.5, LARGEST_SHAPE);
    values[ALPHA] = total * wanted.mean;
    values[BETA] = total * (1 - wanted.mean);
}

static double sample(const double *values, mkv_random *random) {
    double first = mkv_random_gamma(random, values[ALPHA]);
    return first / (first + mkv_random_gamma(random, values[BETA]));
}

static mkv_tails tails(const double *values, double x) {
    return mkv_beta_tails(values[ALPHA], values[BETA], x, 1 - x);
}

static const mkv_law LAW = {
    MKV_BETA,
    sizeof(mkv_beta_terms),
    .cost = 1.5,
    .domain = {DBL_MIN, 1 - 0x1p-53,
               .rule = "a beta value must lie strictly between 0 and 1 (zero-inflated-beta takes zeros)"},
    .fields = {MKV_POSITIVE_FIELD("alphas", 1e-4, LARGEST_SHAPE),
               MKV_POSITIVE_FIELD("betas", 1e-4, LARGEST_SHAPE)},
    .spread_field = BETA,
    .derive = derive,
    .update = update,
    .gradient = gradient,
    .units = units,
    .locate = locate,
    .match = match,
    .sample = sample,
    .tails = tails,
};

const mkv_family mkv_beta = {"beta", MKV_REALS, .law = &LAW, MKV_LAW_MEMBERS};
