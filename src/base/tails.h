/* Distribution functions. Each gives both tails, so that the small one keeps its digits. */
#ifndef MKV_BASE_TAILS_H
#define MKV_BASE_TAILS_H

#include <markovia/common.h>

/* P(X <= x) and P(X > x). */
typedef struct {
    double below, above;
} mkv_tails;

static inline mkv_tails mkv_tails_swapped(mkv_tails tails) {
    return (mkv_tails){tails.above, tails.below};
}

/* Adds one part of a mixture. */
static inline void mkv_tails_add(mkv_tails *sum, double weight, mkv_tails part) {
    sum->below += weight * part.below;
    sum->above += weight * part.above;
}

mkv_tails mkv_normal_tails(double z);

/* The z with these tails. It stops at 37.5 either way, where they leave the range of a double. */
double mkv_normal_quantile(mkv_tails tails);

/* A level is the share of a distribution that an interval holds. */
mkv_status mkv_check_level(double level, mkv_error *error);

/* How many sds such an interval reaches on either side of a normal's mean. */
double mkv_normal_reach(double level);

/* With a scale of 1. */
mkv_tails mkv_gamma_tails(double shape, double x);

/* `rest` is 1 - x. */
mkv_tails mkv_beta_tails(double alpha, double beta, double x, double rest);

mkv_tails mkv_poisson_tails(double rate, double x);
mkv_tails mkv_binomial_tails(double trials, double chance, double x);

#endif
