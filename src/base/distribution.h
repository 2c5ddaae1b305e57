/* The least probabilities and weights that an estimate deals in. */
#ifndef MKV_BASE_DISTRIBUTION_H
#define MKV_BASE_DISTRIBUTION_H

#include "base/sum.h"

/* EM never takes a probability to zero, but underflow would, and for good. Held here it changes no digit of
 * the likelihood, can still come back, and keeps a fitted model within the range of scaled arithmetic. */
#define MKV_LEAST_PROBABILITY 1e-100

/* An expected count below this is no data at all. */
#define MKV_NO_WEIGHT 1e-200

#endif
