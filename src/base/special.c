#include "base/special.h"

#include <math.h>
#include <stddef.h>

/* From here on the asymptotic series are exact to rounding. */
constexpr double LARGE = 16;

/* The sum over n from 1 of B(2n) / x^2n, each term over the first `depth` of 2n and 2n - 1. */
static double bernoulli_series(double x, int depth) {
    static const double numbers[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                     5.0 / 66, -691.0 / 2730, 7.0 / 6};
    double sum = 0, inverse_square = 1 / (x * x);
    for (int n = sizeof numbers / sizeof *numbers; n > 0; n--)
        sum =
            (sum + numbers[n - 1] / ((depth > 0 ? 2 * n : 1) * (depth > 1 ? 2 * n - 1 : 1))) * inverse_square;
    return sum;
}

double mkv_log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

double mkv_digamma(double x) {
    return log(x) + mkv_digamma_rest(x);
}

double mkv_stirling_rest(double x) {
    return x < LARGE ? mkv_log_gamma(x) - (x - 0.5) * log(x) + x - MKV_LOG_ROOT_TWO_PI
                     : x * bernoulli_series(x, 2);
}

double mkv_digamma_rest(double x) {
    double sum = 0, large = x;
    while (large < LARGE)
        sum -= 1 / large++;
    return sum + (large > x ? log(large) - log(x) : 0) - 0.5 / large - bernoulli_series(large, 1);
}

double mkv_trigamma_rest(double x) {
    double sum = 0;
    while (x < LARGE) {
        sum += 1 / (x * x * (x + 1));
        x++;
    }
    return sum + (0.5 / x + bernoulli_series(x, 0)) / x;
}

/* The secant method, kept above zero. */
double mkv_invert_rising(double (*function)(double), double target, double first, double second) {
    double first_miss = function(first) - target;
    for (int step = 0; step < 30 && fabs(second - first) > 1e-13 * second; step++) {
        double miss = function(second) - target, slope = (miss - first_miss) / (second - first);
        if (!(slope > 0))
            break;
        first = second;
        first_miss = miss;
        second = fmax(second - miss / slope, second / 100);
    }
    return second;
}
