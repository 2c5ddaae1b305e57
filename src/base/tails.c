#include "base/tails.h"

#include "base/special.h"

#include <float.h>
#include <math.h>

/* From this shape on, a corrected normal is within 1e-8, and the expansions would be slow. */
constexpr double NEARLY_NORMAL = 1e7;

constexpr int MOST_TERMS = 100000;

mkv_tails mkv_normal_tails(double z) {
    double small = erfc(fabs(z) * M_SQRT1_2) / 2;
    return z < 0 ? (mkv_tails){small, 1 - small} : (mkv_tails){1 - small, small};
}

/* Hastings's rough quantile, then Halley's method, which triples its 2.5 digits at each step. */
double mkv_normal_quantile(mkv_tails tails) {
    double small = fmax(fmin(tails.below, tails.above), 4.6e-308), root = sqrt(-2 * log(small));
    double z = (2.30753 + 0.27061 * root) / (1 + root * (0.99229 + 0.04481 * root)) - root;
    for (int step = 0; step < 2; step++) {
        double excess = (mkv_normal_tails(z).below - small) * exp(z * z / 2 + MKV_LOG_ROOT_TWO_PI);
        z -= excess / (1 + z * excess / 2);
    }
    return tails.below < tails.above ? z : -z;
}

/* Of a standardised value, by Wilson and Hilferty's cube root. */
static mkv_tails nearly_normal_tails(double z, double skewness) {
    double bend = skewness * z / 2;
    if (fabs(bend) > 1e-6)
        return mkv_normal_tails(6 / skewness * (cbrt(1 + bend) - 1) + skewness / 6);
    return mkv_normal_tails(z * (1 - bend / 3) + skewness / 6);
}

static double log_less_line(double ratio) {
    return log(ratio) - (ratio - 1);
}

/* A continued fraction b0 + a1 / (b1 + a2 / ...), by Lentz's method. */
typedef struct {
    double value, above, below;
} fraction;

static double nonzero(double x) {
    return fabs(x) < 1e-300 ? 1e-300 : x;
}

/* Takes one more term. False once that changes nothing. */
static bool extend(fraction *so_far, double a, double b) {
    so_far->above = nonzero(b + a / so_far->above);
    so_far->below = 1 / nonzero(b + a * so_far->below);
    so_far->value *= so_far->above * so_far->below;
    return fabs(so_far->above * so_far->below - 1) > DBL_EPSILON;
}

mkv_tails mkv_gamma_tails(double shape, double x) {
    if (!(x > 0 && x < INFINITY))
        return (mkv_tails){x > 0, x <= 0};
    if (shape > NEARLY_NORMAL)
        return nearly_normal_tails((x - shape) / sqrt(shape), 2 / sqrt(shape));
    double front =
        sqrt(shape) * exp(shape * log_less_line(x / shape) - mkv_stirling_rest(shape) - MKV_LOG_ROOT_TWO_PI);
    if (x < shape + 1) {
        double term = 1 / shape, sum = term;
        for (int n = 1; term > sum * 1e-17; n++)
            sum += term *= x / (shape + n);
        return (mkv_tails){front * sum, 1 - front * sum};
    }
    fraction tail = {x + 1 - shape, x + 1 - shape, 0};
    for (int n = 1; n < MOST_TERMS && extend(&tail, n * (shape - n), x + 1 - shape + 2 * n);)
        n++;
    return (mkv_tails){1 - front / tail.value, front / tail.value};
}

/* For x below the mean, where the fraction converges quickly. */
static mkv_tails left_beta_tails(double a, double b, double x, double rest) {
    double total = a + b;
    double log_front = a * log_less_line(x * total / a) + b * log_less_line(rest * total / b) +
                       mkv_stirling_rest(total) - mkv_stirling_rest(a) - mkv_stirling_rest(b);
    fraction tail = {1, 1, 0};
    bool goes_on = true;
    for (int n = 0; n < MOST_TERMS && goes_on; n++) {
        double even = a + 2 * n;
        goes_on = extend(&tail, -(a + n) * (total + n) * x / (even * (even + 1)), 1);
        goes_on |= extend(&tail, (n + 1) * (b - n - 1) * x / ((even + 1) * (even + 2)), 1);
    }
    double below = exp(log_front - MKV_LOG_ROOT_TWO_PI) * sqrt(b / total / a) / tail.value;
    return (mkv_tails){below, 1 - below};
}

mkv_tails mkv_beta_tails(double alpha, double beta, double x, double rest) {
    if (!(x > 0 && rest > 0))
        return (mkv_tails){x > 0, !(x > 0)};
    double total = alpha + beta;
    if (fmin(alpha, beta) > NEARLY_NORMAL) {
        double spread = sqrt(alpha * beta / (total + 1));
        return nearly_normal_tails((x * beta - rest * alpha) / spread,
                                   2 * (beta - alpha) / (total + 2) / spread);
    }
    return x < (alpha + 1) / (total + 2) ? left_beta_tails(alpha, beta, x, rest)
                                         : mkv_tails_swapped(left_beta_tails(beta, alpha, rest, x));
}

mkv_tails mkv_poisson_tails(double rate, double x) {
    return x < 0 ? (mkv_tails){0, 1} : mkv_tails_swapped(mkv_gamma_tails(floor(x) + 1, rate));
}

mkv_tails mkv_binomial_tails(double trials, double chance, double x) {
    if (x < 0 || x >= trials)
        return (mkv_tails){x >= 0, x < 0};
    return mkv_beta_tails(trials - floor(x), floor(x) + 1, 1 - chance, chance);
}
