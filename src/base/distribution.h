/* The least probabilities and weights that an estimate deals in. */
#ifndef MKV_BASE_DISTRIBUTION_H
#define MKV_BASE_DISTRIBUTION_H

#include "base/sum.h"

/* EM never takes a probability to zero, but underflow would, and for good. Held here it changes no digit of
 * the likelihood, can still come back, and keeps a fitted model within the range of scaled arithmetic. */
#define MKV_LEAST_PROBABILITY 1e-100

/* An expected count below this is no data at all. */
#define MKV_NO_WEIGHT 1e-200

/* The chance of an event, from expected counts. It never becomes certain either way, unless it was. */
static inline double mkv_estimate_chance(double events, double trials, double current) {
    if (trials < MKV_NO_WEIGHT || (current == 0 && events == 0) || (current == 1 && events >= trials))
        return current;
    return mkv_clamp(events / trials, MKV_LEAST_PROBABILITY, 1 - 0x1p-53);
}

/* The derivative of their log-likelihood. */
static inline double mkv_chance_gradient(double events, double trials, double chance) {
    return (chance > 0 ? events / chance : 0) - (chance < 1 ? (trials - events) / (1 - chance) : 0);
}

#endif
