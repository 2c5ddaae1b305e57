/* Special functions that libm lacks. */
#ifndef MKV_BASE_SPECIAL_H
#define MKV_BASE_SPECIAL_H

#define MKV_LOG_ROOT_TWO_PI 0.91893853320467274178

/* All for x > 0. Unlike lgamma, the first writes no global. */
double mkv_log_gamma(double x);
double mkv_digamma(double x);

/* What Stirling's formula leaves out of the log gamma function and of its derivatives. Differences of these
 * keep their digits at large x. */
double mkv_stirling_rest(double x); /* log gamma(x) - (x - 1/2) log x + x - log(2 pi) / 2 */
double mkv_digamma_rest(double x);  /* digamma(x) - log x */
double mkv_trigamma_rest(double x); /* trigamma(x) - 1 / x */

/* The x at which a rising function, not far from a straight line, reaches `target`. It begins from two
 * guesses. */
double mkv_invert_rising(double (*function)(double), double target, double first, double second);

#endif
