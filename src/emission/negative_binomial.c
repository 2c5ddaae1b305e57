/* Counts more spread than a Poisson's: the variance is mean + mean^2 / size. */
#include "emission/law.h"

enum { MEAN, SIZE };
enum { COUNT, SLOPE, BEND };

/* With the largest, it is a Poisson for any purpose. */
#define SMALLEST_SIZE 1e-6
#define LARGEST_SIZE 1e8

/* The tables are filled downwards, by the recurrences of the three functions. */
static void derive(const double *values, void *terms) {
    mkv_negative_binomial_terms *law = terms;
    double mean = values[MEAN], size = values[SIZE], top = size + MKV_SMALL_COUNTS;
    double stirling = mkv_stirling_rest(top), digamma = mkv_digamma_rest(top),
           trigamma = mkv_trigamma_rest(top);
    *law = (mkv_negative_binomial_terms){mean, log(mean), size, 1 / (mean + size)};
    for (size_t count = MKV_SMALL_COUNTS; count-- > 0;) {
        double x = size + (double)count, log_step = log1p(1 / x);
        law->stirling_rest[count] = stirling += (x + 0.5) * log_step - 1;
        law->digamma_rest[count] = digamma =
            x < MKV_SMALL_COUNTS ? digamma + log_step - 1 / x : mkv_digamma_rest(x);
        law->trigamma_rest[count] = trigamma += 1 / (x * x * (x + 1));
    }
    law->constant = -log1p(mean / size) / 2 - stirling;
}

/* The best mean is the same at any size. The size takes a Newton step in its inverse, once the mean
 * is near. */
static void update(const mkv_law_sums *sums, const bool *is_held, double *values) {
    double size = values[SIZE], mean = values[MEAN], excess = 1 / size;
    if (!is_held[MEAN])
        values[MEAN] = fmax(sums->of[COUNT] / sums->weight, mean > 0 ? MKV_LEAST_PROBABILITY : 0);
    if (fabs(values[MEAN] - mean) > sqrt(mean + mean * mean * excess) / 2 || sums->of[SLOPE] == 0)
        return;
    double bend = size * sums->of[BEND] + 2 * sums->of[SLOPE], reach = excess + 1 / fmax(mean, 1);
    double step = bend < 0 ? sums->of[SLOPE] / (size * bend) : sums->of[SLOPE] < 0 ? reach : -excess;
    /* From far above, a step that is not held back would land far below. */
    double least = excess * mean > 0.1 ? excess / 4 : 0;
    excess = mkv_clamp(excess + step, least, excess + 2 * reach);
    values[SIZE] = excess > 1 / LARGEST_SIZE ? 1 / excess : LARGEST_SIZE;
}

static void gradient(const double *values, const mkv_law_sums *sums, double *gradient) {
    double excess = sums->of[COUNT] > 0 ? sums->of[COUNT] / values[MEAN] - sums->weight : -sums->weight;
    gradient[MEAN] = excess * values[SIZE] / (values[SIZE] + values[MEAN]);
    gradient[SIZE] = sums->of[SLOPE];
}

static void units(const double *values, double *units) {
    units[SIZE] = values[SIZE] * (1 + values[SIZE] / values[MEAN]);
}

static mkv_location locate(const double *values) {
    return (mkv_location){values[MEAN], sqrt(values[MEAN] * (1 + values[MEAN] / values[SIZE]))};
}

static void match(mkv_location wanted, double *values) {
    values[MEAN] = wanted.mean;
    values[SIZE] = fmax(wanted.mean / fmax(wanted.sd * wanted.sd / wanted.mean - 1, 0.1), 0.1);
}

static double sample(const double *values, mkv_random *random) {
    return mkv_random_poisson(random, values[MEAN] * (mkv_random_gamma(random, values[SIZE]) / values[SIZE]));
}

static mkv_tails tails(const double *values, double x) {
    double total = values[MEAN] + values[SIZE];
    return x < 0 ? (mkv_tails){0, 1}
                 : mkv_beta_tails(values[SIZE], floor(x) + 1, values[SIZE] / total, values[MEAN] / total);
}

static const mkv_law LAW = {
    MKV_NEGATIVE_BINOMIAL,
    sizeof(mkv_negative_binomial_terms),
    .cost = 4,
    .domain = {0, MKV_LARGEST_COUNT, true},
    .fields = {{"means", .can_vanish = true, .range = MKV_ABOVE_LOWEST, .highest = MKV_LARGEST_COUNT},
               MKV_TAIL_FIELD("sizes", SMALLEST_SIZE, LARGEST_SIZE)},
    .derive = derive,
    .update = update,
    .gradient = gradient,
    .units = units,
    .locate = locate,
    .match = match,
    .sample = sample,
    .tails = tails,
};

const mkv_family mkv_negative_binomial = {"negative-binomial", MKV_COUNTS, .is_inexact = true, .law = &LAW,
                                          MKV_LAW_MEMBERS};
