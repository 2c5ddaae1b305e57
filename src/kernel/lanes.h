/* `lanes` is one number for each chain: MKV_LANES of them in as many vectors as that takes or, with
 * MKV_ALONE, a single double. Kernels are written on it once, for every width. */
#ifndef MKV_KERNEL_LANES_H
#define MKV_KERNEL_LANES_H

#include "kernel/vector.h"

#include <float.h>
#include <math.h>
#include <string.h>

#ifdef MKV_ALONE

constexpr int CHAINS = 1;
constexpr int PARTS = 1;
typedef double part;
typedef uint64_t part_bits;

#define part_of(value) (value)
#define part_max(a, b) ((a) > (b) ? (a) : (b))
#define part_min(a, b) ((a) < (b) ? (a) : (b))
#define part_mul_add scalar_mul_add
#define part_if_greater(a, b, yes, no) ((a) > (b) ? (yes) : (no))
#define part_bits_if_greater part_if_greater
#define part_total(value) (value)
#define part_sqrt sqrt
#define part_load(from) (*(from))
#define part_store(to, value) (*(to) = (value))

#else

constexpr int CHAINS = MKV_LANES;
constexpr int PARTS = VECS_PER_ROW;
typedef vec part;
typedef vec_bits part_bits;

#define part_of vec_of
#define part_max vec_max
#define part_min vec_min
#define part_mul_add vec_mul_add
#define part_if_greater vec_if_greater
#define part_bits_if_greater(a, b, yes, no) ((vec_bits)vec_if_greater(a, b, (vec)(yes), (vec)(no)))
#define part_total vec_total
#define part_sqrt vec_sqrt
#define part_load vec_load
#define part_store vec_store

#endif

typedef struct {
    part part[PARTS];
} lanes;

typedef struct {
    part_bits part[PARTS];
} words;

typedef union {
    part number;
    part_bits bits;
} part_view;

#define RETURN_EACH_PART(type, expression) \
    type result;                           \
    UNROLLED                               \
    for (size_t p = 0; p < PARTS; p++)     \
        result.part[p] = (expression);     \
    return result

INLINE lanes all(double value) {
    RETURN_EACH_PART(lanes, part_of(value));
}

INLINE lanes add(lanes a, lanes b) {
    RETURN_EACH_PART(lanes, a.part[p] + b.part[p]);
}

INLINE lanes sub(lanes a, lanes b) {
    RETURN_EACH_PART(lanes, a.part[p] - b.part[p]);
}

INLINE lanes mul(lanes a, lanes b) {
    RETURN_EACH_PART(lanes, a.part[p] * b.part[p]);
}

INLINE lanes divide(lanes a, lanes b) {
    RETURN_EACH_PART(lanes, a.part[p] / b.part[p]);
}

INLINE lanes square_root(lanes a) {
    RETURN_EACH_PART(lanes, part_sqrt(a.part[p]));
}

INLINE lanes mul_add(lanes a, lanes b, lanes c) {
    RETURN_EACH_PART(lanes, part_mul_add(a.part[p], b.part[p], c.part[p]));
}

/* Both give `b` where `a` is NaN. */
INLINE lanes max(lanes a, lanes b) {
    RETURN_EACH_PART(lanes, part_max(a.part[p], b.part[p]));
}

INLINE lanes min(lanes a, lanes b) {
    RETURN_EACH_PART(lanes, part_min(a.part[p], b.part[p]));
}

INLINE lanes if_greater(lanes a, lanes b, lanes yes, lanes no) {
    RETURN_EACH_PART(lanes, part_if_greater(a.part[p], b.part[p], yes.part[p], no.part[p]));
}

INLINE lanes if_present(lanes value, lanes yes, lanes no) {
    return if_greater(value, all(-INFINITY), yes, no);
}

INLINE double total(lanes a) {
    part sum = a.part[0];
    UNROLLED
    for (size_t p = 1; p < PARTS; p++)
        sum += a.part[p];
    return part_total(sum);
}

INLINE double first_lane(lanes a) {
    double value;
    memcpy(&value, &a, sizeof value);
    return value;
}

INLINE double largest(lanes a) {
    double values[CHAINS];
    memcpy(values, &a, sizeof values);
    UNROLLED
    for (size_t half = CHAINS / 2; half > 0; half /= 2) {
        UNROLLED
        for (size_t i = 0; i < half; i++)
            values[i] = values[i] > values[i + half] ? values[i] : values[i + half];
    }
    return values[0];
}

INLINE bool any_greater(lanes a, lanes b) {
    return total(if_greater(a, b, all(1), all(0))) > 0;
}

INLINE words all_words(uint64_t value) {
    RETURN_EACH_PART(words, value + (part_bits){});
}

INLINE words bits_of(lanes a) {
    RETURN_EACH_PART(words, (part_view){.number = a.part[p]}.bits);
}

INLINE lanes from_bits(words a) {
    RETURN_EACH_PART(lanes, (part_view){.bits = a.part[p]}.number);
}

INLINE words words_and(words a, words b) {
    RETURN_EACH_PART(words, a.part[p] & b.part[p]);
}

INLINE words words_or(words a, words b) {
    RETURN_EACH_PART(words, a.part[p] | b.part[p]);
}

INLINE words words_xor(words a, words b) {
    RETURN_EACH_PART(words, a.part[p] ^ b.part[p]);
}

INLINE words words_add(words a, words b) {
    RETURN_EACH_PART(words, a.part[p] + b.part[p]);
}

INLINE words words_sub(words a, words b) {
    RETURN_EACH_PART(words, a.part[p] - b.part[p]);
}

INLINE words shift_left(words a, unsigned count) {
    RETURN_EACH_PART(words, a.part[p] << count);
}

INLINE words shift_right(words a, unsigned count) {
    RETURN_EACH_PART(words, a.part[p] >> count);
}

INLINE words words_if_greater(lanes a, lanes b, words yes, words no) {
    RETURN_EACH_PART(words, part_bits_if_greater(a.part[p], b.part[p], yes.part[p], no.part[p]));
}

/* Unlike the views below, these two need no alignment. */
INLINE lanes load(const double *from) {
    RETURN_EACH_PART(lanes, part_load(from + p * WIDTH));
}

INLINE void store(double *to, lanes value) {
    UNROLLED
    for (size_t p = 0; p < PARTS; p++)
        part_store(to + p * WIDTH, value.part[p]);
}

INLINE lanes *as_lanes(double *array) {
    return (lanes *)array;
}

INLINE const lanes *read_lanes(const double *array) {
    return (const lanes *)array;
}

INLINE void copy_lanes(lanes *to, const lanes *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

/* 1 / x, but finite at zero: idle chains hold zeros, and must not turn them into NaN. */
INLINE lanes reciprocal_or_large(lanes x) {
    return divide(all(1), max(x, all(DBL_MIN)));
}

INLINE void normalise(size_t count, const lanes *in, lanes *out) {
    lanes sum = in[0];
    for (size_t i = 1; i < count; i++)
        sum = add(sum, in[i]);
    lanes scale = reciprocal_or_large(sum);
    for (size_t i = 0; i < count; i++)
        out[i] = mul(in[i], scale);
}

#endif
