/* exp, log and powers of two on lanes, good to about an ULP. */
#ifndef MKV_KERNEL_ELEMENTARY_H
#define MKV_KERNEL_ELEMENTARY_H

#include "kernel/lanes.h"

/* log 2 in two parts. The first ends in zeros, so its product with an exponent is exact. */
#define LN2_HIGH 0x1.62e42fee00000p-1
#define LN2_LOW 0x1.a39ef35793c76p-33

/* Adding this rounds to a whole number, and leaves that number in the low bits. */
#define ROUNDER 0x1.8p52

#define EXPONENT_BITS 0x7ff0000000000000U
#define MANTISSA_BITS 0x000fffffffffffffU

INLINE lanes nearest_whole(lanes x) {
    return sub(add(x, all(ROUNDER)), all(ROUNDER));
}

/* 2^n for a whole n up to 1023; zero below the normal range, and for NaN. */
INLINE lanes power_of_two(lanes n) {
    return from_bits(shift_left(bits_of(add(max(n, all(-1023)), all(ROUNDER + 1023))), 52));
}

/* A positive x is mantissa_of(x) * 2^exponent_of(x), with the mantissa in [1, 2). */
INLINE lanes exponent_of(lanes x) {
    return sub(from_bits(words_or(shift_right(bits_of(x), 52), bits_of(all(0x1p52)))), all(0x1p52 + 1023));
}

INLINE lanes mantissa_of(lanes x) {
    return from_bits(words_or(words_and(bits_of(x), all_words(MANTISSA_BITS)), bits_of(all(1))));
}

/* 2^-exponent_of(x), which is finite even for zero. */
INLINE lanes rescaler_of(lanes x) {
    return from_bits(words_sub(bits_of(all(0x1p1023)), words_and(bits_of(x), all_words(EXPONENT_BITS))));
}

/* Two interleaved Horner schemes, which halve the latency. `count` is even. */
INLINE lanes polynomial(const double *coefficients, size_t count, lanes x) {
    lanes square = mul(x, x), even = all(coefficients[count - 2]), odd = all(coefficients[count - 1]);
    UNROLLED
    for (size_t i = count - 2; i > 0; i -= 2) {
        even = mul_add(even, square, all(coefficients[i - 2]));
        odd = mul_add(odd, square, all(coefficients[i - 1]));
    }
    return mul_add(odd, x, even);
}

/* exp(r) for |r| up to log(2) / 2: 1 + r + r^2 q(r), where q is a Chebyshev fit. */
INLINE lanes exp_near_zero(lanes r) {
    static const double q[] = {0x1.0000000000001p-1,  0x1.5555555555556p-3,  0x1.5555555553d63p-5,
                               0x1.11111111109b3p-7,  0x1.6c16c1788bd90p-10, 0x1.a01a01a7c41d5p-13,
                               0x1.a019b90d2ae7ap-16, 0x1.71de0dae63bb3p-19, 0x1.289185613a3d6p-22,
                               0x1.af38a9b0ec855p-26};
    return add(mul_add(mul(r, r), polynomial(q, 10, r), r), all(1));
}

INLINE lanes less_doublings(lanes x, lanes n) {
    return mul_add(n, all(-LN2_LOW), mul_add(n, all(-LN2_HIGH), x));
}

/* exp(x) for x up to 709; zero below the normal range. */
INLINE lanes exponential(lanes x) {
    x = max(x, all(-1023 * M_LN2));
    lanes rounded = mul_add(x, all(M_LOG2E), all(ROUNDER + 1023));
    lanes n = sub(rounded, all(ROUNDER + 1023));
    return mul(exp_near_zero(less_doublings(x, n)), from_bits(shift_left(bits_of(rounded), 52)));
}

/* exp(x) = result * 2^exponent, for any x below infinity. The clamps act only where x has no digits left
 * after the point. */
INLINE lanes wide_exponential(lanes x, lanes *exponent) {
    lanes n = *exponent = nearest_whole(mul(x, all(M_LOG2E)));
    return exp_near_zero(min(max(less_doublings(x, n), all(-1)), all(1)));
}

/* log((1 + s) / (1 - s)) - 2s, for |s| up to 0.172. */
INLINE lanes log_ratio_tail(lanes s) {
    static const double series[] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                                    2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};
    lanes square = mul(s, s);
    return mul(mul(s, square), polynomial(series, 10, square));
}

/* log(x) for a positive, normal x. */
INLINE lanes logarithm(lanes x) {
    lanes n = exponent_of(mul(x, all(M_SQRT2)));
    lanes excess = sub(mul(x, rescaler_of(mul(x, all(M_SQRT2)))), all(1));
    lanes s = divide(excess, add(excess, all(2)));
    /* 2s = excess - s * excess, which keeps the rounding of s out of the leading term. */
    lanes small_terms = mul_add(n, all(LN2_LOW), sub(log_ratio_tail(s), mul(s, excess)));
    return mul_add(n, all(LN2_HIGH), add(excess, small_terms));
}

/* The same from zero up. */
INLINE lanes logarithm_or_infinity(lanes x) {
    lanes lift = if_greater(all(DBL_MIN), x, all(0x1p64), all(1));
    lanes loss = if_greater(all(DBL_MIN), x, if_greater(x, all(0), all(64 * M_LN2), all(INFINITY)), all(0));
    return sub(logarithm(mul(x, lift)), loss);
}

#endif
