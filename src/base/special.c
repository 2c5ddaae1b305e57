#include "base/special.h"

#include <math.h>
#include <stddef.h>

/* From this variance on, a corrected normal is within 1e-7, and summing terms would be slow. */
static const double NEARLY_NORMAL = 1e6;

double mkv_log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

/* The recurrence up to 12, then the asymptotic series. */
double mkv_digamma(double x) {
    static const double series[] = {-691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12};
    double sum = 0, tail = 0;
    while (x < 12)
        sum -= 1 / x++;
    for (size_t i = 0; i < sizeof series / sizeof *series; i++)
        tail = (tail + series[i]) / (x * x);
    return sum + log(x) - 0.5 / x - tail;
}

/* A count whose terms have the ratio P(k + 1) / P(k) = (base - slope * k) / (k + 1). */
typedef struct {
    double mean, variance, skewness, base, slope;
} count_law;

static double cdf_of(count_law law, double count, double log_term) {
    if (law.variance >= NEARLY_NORMAL) {
        /* Edgeworth's first correction, with the half-step for continuity. */
        double z = (count + 0.5 - law.mean) / sqrt(law.variance);
        return erfc(-z / M_SQRT2) / 2 - law.skewness / 6 * (z * z - 1) * exp(-z * z / 2) / sqrt(2 * M_PI);
    }
    /* The smaller tail, outwards from `count` until its terms vanish. */
    double term = exp(log_term), tail = 0;
    if (count < law.mean) {
        for (size_t k = (size_t)count; term > tail * 1e-17; k--) {
            tail += term;
            term *= (double)k / (law.base - law.slope * ((double)k - 1));
        }
        return tail;
    }
    for (size_t k = (size_t)count;
         (term *= (law.base - law.slope * (double)k) / (double)(k + 1)) > tail * 1e-17; k++)
        tail += term;
    return 1 - tail;
}

double mkv_poisson_cdf(double rate, double count) {
    if (count < 0 || rate == 0)
        return count >= 0;
    return cdf_of((count_law){rate, rate, 1 / sqrt(rate), rate, 0}, count,
                  count * log(rate) - rate - mkv_log_gamma(count + 1));
}

double mkv_binomial_cdf(double trials, double chance, double count) {
    if (count < 0 || count >= trials || chance <= 0 || chance >= 1)
        return count >= (chance <= 0 ? 0 : trials);
    double variance = trials * chance * (1 - chance), odds = chance / (1 - chance);
    double log_ways =
        mkv_log_gamma(trials + 1) - mkv_log_gamma(count + 1) - mkv_log_gamma(trials - count + 1);
    return cdf_of(
        (count_law){trials * chance, variance, (1 - 2 * chance) / sqrt(variance), trials * odds, odds}, count,
        log_ways + count * log(chance) + (trials - count) * log1p(-chance));
}
