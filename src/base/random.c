#include "base/random.h"

#include <math.h>

/* The SplitMix64 generator of Steele, Lea and Flood: a counter put through a mixing function. */
uint64_t mkv_random_bits(mkv_random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

mkv_random mkv_random_stream(uint64_t seed, uint64_t stream) {
    mkv_random random = {seed};
    random.state = mkv_random_bits(&random) ^ stream;
    random.state = mkv_random_bits(&random);
    return random;
}

double mkv_random_uniform(mkv_random *random) {
    return ((double)(mkv_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

size_t mkv_random_below(mkv_random *random, size_t limit) {
    return mkv_random_bits(random) % limit;
}

/* Marsaglia's polar method. */
double mkv_random_normal(mkv_random *random) {
    for (;;) {
        double x = 2 * mkv_random_uniform(random) - 1, y = 2 * mkv_random_uniform(random) - 1;
        double square = x * x + y * y;
        if (square < 1)
            return x * sqrt(-2 * log(square) / square);
    }
}

/* Marsaglia and Tsang's method. */
double mkv_random_gamma(mkv_random *random, double shape) {
    if (shape < 1) {
        double shrinking = pow(mkv_random_uniform(random), 1 / shape);
        return shrinking * mkv_random_gamma(random, shape + 1);
    }
    double centre = shape - 1.0 / 3;
    for (;;) {
        double normal = mkv_random_normal(random), step = normal / sqrt(9 * centre);
        double growth = step * (3 + step * (3 + step)); /* (1 + step)^3 - 1 */
        if (step > -1 &&
            log(mkv_random_uniform(random)) < normal * normal / 2 + centre * (3 * log1p(step) - growth))
            return centre * (1 + growth);
    }
}

/* Counts the arrivals of a unit process up to time `rate`. The time of the n-th is a gamma variate, so
 * leaps to just short of the end leave only a few arrivals to draw one by one. */
double mkv_random_poisson(mkv_random *random, double rate) {
    double count = 0;
    while (rate > 40) {
        double leap = floor(rate - 3 * sqrt(rate)), time = mkv_random_gamma(random, leap);
        if (time > rate) {
            /* Too far: the arrivals before this one are uniform, so step back through them. */
            while (time > rate && --leap > 0)
                time *= pow(mkv_random_uniform(random), 1 / leap);
            return count + leap;
        }
        count += leap;
        rate -= time;
    }
    double end = exp(-rate), survival = mkv_random_uniform(random);
    while (survival > end) {
        survival *= mkv_random_uniform(random);
        count++;
    }
    return count;
}

/* Counts the uniforms below `chance`. Their median is a beta variate, which settles half of them at
 * a time. */
double mkv_random_binomial(mkv_random *random, double trials, double chance) {
    double count = 0;
    while (trials > 16) {
        double rank = floor(trials / 2), below = mkv_random_gamma(random, rank);
        double median = below / (below + mkv_random_gamma(random, trials + 1 - rank));
        count += median < chance ? rank : 0;
        trials = median < chance ? trials - rank : rank - 1;
        chance = median < chance ? (chance - median) / (1 - median) : chance / median;
    }
    for (int left = (int)trials; left > 0; left--)
        count += mkv_random_uniform(random) < chance;
    return count;
}

size_t mkv_random_choice(mkv_random *random, const double *weights, size_t count, double total) {
    double left = mkv_random_uniform(random) * total;
    size_t choice = 0;
    for (size_t i = 0; i < count && left > 0; i++) {
        if (weights[i] > 0)
            choice = i;
        left -= weights[i];
    }
    return choice;
}
