/* Special functions that libm lacks. */
#ifndef MKV_BASE_SPECIAL_H
#define MKV_BASE_SPECIAL_H

/* Both for x > 0. Unlike lgamma, the first writes no global. */
double mkv_log_gamma(double x);
double mkv_digamma(double x);

/* P(X <= count), for a whole count. */
double mkv_poisson_cdf(double rate, double count);
double mkv_binomial_cdf(double trials, double chance, double count);

#endif
