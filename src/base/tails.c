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

/* Of two polynomials, whose coefficients begin with the constant. */
static double ratio_at(const double coefficients[2][8], double x) {
    double above = 0, below = 0;
    for (size_t i = 8; i-- > 0;) {
        above = above * x + coefficients[0][i];
        below = below * x + coefficients[1][i];
    }
    return above / below;
}

/* The rational approximations of Wichura (1988, algorithm AS 241), which are good to 1e-16. */
double mkv_normal_quantile(mkv_tails tails) {
    static const double centre[2][8] = {
        {3.387132872796366608, 133.14166789178437745, 1971.5909503065514427, 13731.693765509461125,
         45921.953931549871457, 67265.770927008700853, 33430.575583588128105, 2509.0809287301226727},
        {1, 42.313330701600911252, 687.1870074920579083, 5394.1960214247511077, 21213.794301586595867,
         39307.89580009271061, 28729.085735721942674, 5226.495278852854561}};
    static const double near_tail[2][8] = {
        {1.42343711074968357734, 4.6303378461565452959, 5.7694972214606914055, 3.64784832476320460504,
         1.27045825245236838258, 0.24178072517745061177, 0.0227238449892691845833, 7.7454501427834140764e-4},
        {1, 2.05319162663775882187, 1.6763848301838038494, 0.68976733498510000455, 0.14810397642748007459,
         0.0151986665636164571966, 5.475938084995344946e-4, 1.05075007164441684324e-9}};
    static const double far_tail[2][8] = {
        {6.6579046435011037772, 5.4637849111641143699, 1.7848265399172913358, 0.29656057182850489123,
         0.026532189526576123093, 0.0012426609473880784386, 2.71155556874348757815e-5,
         2.01033439929228813265e-7},
        {1, 0.59983220655588793769, 0.13692988092273580531, 0.0148753612908506148525, 7.868691311456132591e-4,
         1.8463183175100546818e-5, 1.4215117583164458887e-7, 2.04426310338993978564e-15}};
    double offset = (tails.below - tails.above) / 2;
    if (fabs(offset) <= 0.425)
        return offset * ratio_at(centre, 0.180625 - offset * offset);
    double depth = sqrt(-log(fmax(offset < 0 ? tails.below : tails.above, 4.6e-308)));
    return copysign(depth <= 5 ? ratio_at(near_tail, depth - 1.6) : ratio_at(far_tail, depth - 5), offset);
}

mkv_status mkv_check_level(double level, mkv_error *error) {
    if (level > 0 && level <= 1 - 1e-12)
        return MKV_OK;
    return mkv_fail(error, MKV_BAD_ARGUMENT,
                    "the level of an interval must be between 0 and 1 - 1e-12, not %.15g", level);
}

double mkv_normal_reach(double level) {
    return mkv_normal_quantile((mkv_tails){(1 + level) / 2, (1 - level) / 2});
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
