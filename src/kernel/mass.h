/* Numbers that cannot underflow: mantissa * 2^exponent, both doubles, and zero when the exponent is minus
 * infinity. Unlike log-sum-exp, adding them needs no exp or log, and loses no digits to large logarithms. */
#ifndef MKV_KERNEL_MASS_H
#define MKV_KERNEL_MASS_H

#include "kernel/elementary.h"

typedef struct {
    lanes mantissa, exponent;
} mass;

/* A step multiplies a mantissa by a density's (1/e to e) and a link's (1 to 2), and adds up at most a million
 * of those. In this many steps it therefore stays between 2^-24 and 2^360. */
constexpr int STEPS_BETWEEN_TIDYING = 16;

INLINE mass tidied(mass a) {
    return (mass){mantissa_of(a.mantissa), add(a.exponent, exponent_of(a.mantissa))};
}

INLINE mass times(mass a, mass b) {
    return (mass){mul(a.mantissa, b.mantissa), add(a.exponent, b.exponent)};
}

INLINE lanes as_double(mass a) {
    return mul(a.mantissa, power_of_two(a.exponent));
}

/* prior * density / 2^shift. The density loses the shift before it meets the prior, which a wild outlier
 * would otherwise round away. A shift of minus infinity, where no state is possible, gives zero. */
INLINE mass conditioned(mass prior, mass density, lanes shift) {
    density.exponent = sub(density.exponent, max(shift, all(-DBL_MAX)));
    return times(prior, density);
}

/* A shift this large may have rounded the priors away, so the beliefs need levelling again. */
INLINE bool is_wild(lanes shift) {
    return any_greater(mul(shift, shift), all(0x1p100));
}

/* The sum. It leaves each term's mantissa as its part of the sum's. */
INLINE mass add_up(size_t count, mass *terms) {
    mass sum = {all(0), all(-INFINITY)};
    UNROLLED_FOR_FEW
    for (size_t i = 0; i < count; i++)
        sum.exponent = i == 0 ? terms[i].exponent : max(terms[i].exponent, sum.exponent);
    UNROLLED_FOR_FEW
    for (size_t i = 0; i < count; i++) {
        lanes scale = power_of_two(sub(terms[i].exponent, sum.exponent)), own = terms[i].mantissa;
        sum.mantissa = i == 0 ? mul(own, scale) : mul_add(own, scale, sum.mantissa);
        terms[i].mantissa = mul(own, scale);
    }
    return sum;
}

INLINE mass mass_of_log(lanes log_value) {
    mass value;
    value.mantissa = wide_exponential(log_value, &value.exponent);
    return value;
}

/* The factor lifts a subnormal value into the range where its bits can be read. */
INLINE mass mass_of(lanes value) {
    return tidied((mass){mul(value, all(0x1p64)), if_greater(value, all(0), all(-64), all(-INFINITY))});
}

/* Masses in two arrays of doubles, which need no alignment. */
typedef struct {
    double *mantissa, *exponent;
} masses;

INLINE masses masses_from(masses array, ptrdiff_t first) {
    return (masses){array.mantissa + first, array.exponent + first};
}

/* A step of the trellis, of `width` doubles. */
INLINE masses step_of(const mkv_stretch *stretch, size_t width, ptrdiff_t t) {
    return masses_from((masses){stretch->belief, stretch->density}, t * (ptrdiff_t)width);
}

INLINE mass load_mass(masses array, size_t at) {
    return (mass){load(array.mantissa + at), load(array.exponent + at)};
}

INLINE void store_mass(masses array, size_t at, mass value) {
    store(array.mantissa + at, value.mantissa);
    store(array.exponent + at, value.exponent);
}

INLINE void copy_masses(masses to, masses from, size_t n_doubles) {
    memcpy(to.mantissa, from.mantissa, n_doubles * sizeof(double));
    memcpy(to.exponent, from.exponent, n_doubles * sizeof(double));
}

/* Makes the largest exponent 0, for each lane or `across` them, and returns what it was. */
INLINE lanes level_again(bool across, size_t n_doubles, double *exponents) {
    lanes top = all(-DBL_MAX);
    for (size_t k = 0; k < n_doubles; k += across ? 1 : CHAINS)
        top = max(across ? all(exponents[k]) : load(exponents + k), top);
    for (size_t k = 0; across && k < n_doubles; k++)
        exponents[k] -= first_lane(top);
    for (size_t k = 0; !across && k < n_doubles; k += CHAINS)
        store(exponents + k, sub(load(exponents + k), top));
    return top;
}

#endif
