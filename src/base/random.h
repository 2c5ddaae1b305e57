/* Draws from the laws that the engine samples. */
#ifndef MKV_BASE_RANDOM_H
#define MKV_BASE_RANDOM_H

#include <markovia/random.h>

uint64_t mkv_random_bits(mkv_random *random);
size_t mkv_random_below(mkv_random *random, size_t limit);
double mkv_random_normal(mkv_random *random);
double mkv_random_gamma(mkv_random *random, double shape); /* with a scale of 1 */
double mkv_random_poisson(mkv_random *random, double rate);
double mkv_random_binomial(mkv_random *random, double trials, double chance);

#endif
