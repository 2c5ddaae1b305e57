/* Seeded random numbers, which are the same on every machine. */
#ifndef MARKOVIA_RANDOM_H
#define MARKOVIA_RANDOM_H

#include <markovia/common.h>

typedef struct {
    uint64_t state;
} mkv_random;

/* Streams of one seed are independent, so a parallel task can take the one with its own number. */
MKV_API mkv_random mkv_random_stream(uint64_t seed, uint64_t stream);

MKV_API double mkv_random_uniform(mkv_random *random); /* strictly between 0 and 1 */

/* An index, in proportion to `weights`, which sum to `total`. Never one of weight zero, unless all are. */
MKV_API size_t mkv_random_choice(mkv_random *random, const double *weights, size_t count, double total);

#endif
