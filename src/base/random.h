/* Seeded random numbers. */
#ifndef MKV_BASE_RANDOM_H
#define MKV_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} mkv_random;

/* Streams of one seed are independent, so a parallel task can take the one with its own number. */
mkv_random mkv_random_stream(uint64_t seed, uint64_t stream);

uint64_t mkv_random_bits(mkv_random *random);
double mkv_random_uniform(mkv_random *random); /* strictly between 0 and 1 */
size_t mkv_random_below(mkv_random *random, size_t limit);
double mkv_random_normal(mkv_random *random);
double mkv_random_gamma(mkv_random *random, double shape); /* with a scale of 1 */
double mkv_random_poisson(mkv_random *random, double rate);
double mkv_random_binomial(mkv_random *random, double trials, double chance);

/* An index, in proportion to `weights`, which sum to `total`. Never one of weight zero, unless all are. */
size_t mkv_random_choice(mkv_random *random, const double *weights, size_t count, double total);

#endif
