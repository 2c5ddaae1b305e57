/* Rows of probabilities. */
#ifndef MKV_BASE_DISTRIBUTION_H
#define MKV_BASE_DISTRIBUTION_H

#include "base/sum.h"

/* EM never takes a probability to zero, but underflow would, and for good. Held here it changes no digit of
 * the likelihood, can still come back, and keeps a fitted model within the range of scaled arithmetic. */
#define MKV_LEAST_PROBABILITY 1e-100

/* An expected count below this is no data at all. */
#define MKV_NO_WEIGHT 1e-200

/* The new value of a probability whose outcome was expected `count` times in `total`. A zero stays zero,
 * and a row with no data stays as it is. */
static inline double mkv_reestimate(double probability, double count, double total) {
    if (probability == 0 || total < MKV_NO_WEIGHT)
        return probability;
    return count > total * MKV_LEAST_PROBABILITY ? count / total : MKV_LEAST_PROBABILITY;
}

#endif
