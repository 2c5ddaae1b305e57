/* The target's own vector. This is the only header that knows an instruction set. */
#ifndef MKV_KERNEL_VECTOR_H
#define MKV_KERNEL_VECTOR_H

#include "kernel/target.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define WIDTH 8
#define X86(operation) _mm512_##operation##_pd
#define X86_ON(operation, a, b) _mm512_##operation((__m512i)(a), (__m512i)(b))
#define X86_FLOATS(operation) _mm512_##operation##_ps
#elif defined(__AVX2__)
#include <immintrin.h>
#define WIDTH 4
#define X86(operation) _mm256_##operation##_pd
#define X86_ON(operation, a, b) _mm256_##operation((__m256i)(a), (__m256i)(b))
#define X86_FLOATS(operation) _mm256_##operation##_ps
#elif defined(WIDTH) /* given by a test build, to run a width that the machine lacks */
#elif defined(__SSE2__)
#include <emmintrin.h>
#define WIDTH 2
#define X86(operation) _mm_##operation##_pd
#define X86_ON(operation, a, b) _mm_##operation((__m128i)(a), (__m128i)(b))
#define X86_FLOATS(operation) _mm_##operation##_ps
#elif defined(__aarch64__)
#include <arm_neon.h>
#define WIDTH 2
#define NEON(operation) v##operation##q_f64
#else
#define WIDTH 2
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define UNROLLED_FOR_FEW _Pragma("GCC unroll 4") /* wholly, if the count is that of a few states */
#define UNROLLED_TWICE _Pragma("GCC unroll 2")
#define NOT_UNROLLED _Pragma("GCC unroll 1")

typedef double vec __attribute__((vector_size(8 * WIDTH)));
typedef uint64_t vec_bits __attribute__((vector_size(8 * WIDTH)));
typedef double unaligned_vec __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));

constexpr int VECS_PER_ROW = MKV_LANES / WIDTH;

/* Eight floats on every target, at any alignment. */
typedef float octet __attribute__((vector_size(32), aligned(4), may_alias));

#if defined(__AVX2__)
#define OCTET_MUL_ADD _mm256_fmadd_ps
#else
#define OCTET_MUL_ADD(a, b, c) ((a) * (b) + (c))
#endif

/* Calls function(size, at, ...) on strips of up to `most` vectors, which is 3 or 4, so that each size is a
 * constant. */
#define EACH_STRIP(n_vectors, width, most, function, ...)                      \
    do {                                                                       \
        size_t at = 0, left = (n_vectors);                                     \
        for (; left >= (most); left -= (most), at += (size_t)(most) * (width)) \
            function(most, at, __VA_ARGS__);                                   \
        if (left == 1)                                                         \
            function(1, at, __VA_ARGS__);                                      \
        else if (left == 2)                                                    \
            function(2, at, __VA_ARGS__);                                      \
        else if (left == 3)                                                    \
            function(3, at, __VA_ARGS__);                                      \
    } while (false)

INLINE vec vec_of(double value) {
    return value - (vec){};
}

INLINE vec vec_load(const double *from) {
    return *(const unaligned_vec *)from;
}

INLINE void vec_store(double *to, vec value) {
    *(unaligned_vec *)to = value;
}

/* a > b ? yes : no, bit for bit. */
INLINE vec vec_if_greater(vec a, vec b, vec yes, vec no) {
#if defined(__AVX512F__)
    return X86(mask_blend)(_mm512_cmp_pd_mask(a, b, _CMP_GT_OQ), no, yes);
#elif defined(__AVX2__)
    return X86(blendv)(no, yes, X86(cmp)(a, b, _CMP_GT_OQ));
#else
    vec_bits greater = (vec_bits)(a > b);
    return (vec)((greater & (vec_bits)yes) | (~greater & (vec_bits)no));
#endif
}

/* Both give `b` where `a` is NaN. */
INLINE vec vec_max(vec a, vec b) {
#if defined(X86)
    return X86(max)(a, b);
#elif defined(NEON)
    return NEON(maxnm)(a, b);
#else
    return vec_if_greater(a, b, a, b);
#endif
}

INLINE vec vec_min(vec a, vec b) {
#if defined(X86)
    return X86(min)(a, b);
#elif defined(NEON)
    return NEON(minnm)(a, b);
#else
    return vec_if_greater(b, a, a, b);
#endif
}

/* a * b + c, fused where the target can. */
INLINE vec vec_mul_add(vec a, vec b, vec c) {
#if defined(__AVX2__)
    return X86(fmadd)(a, b, c);
#elif defined(NEON)
    return NEON(fma)(c, a, b);
#else
    return a * b + c;
#endif
}

INLINE vec vec_sqrt(vec value) {
#if defined(X86)
    return X86(sqrt)(value);
#elif defined(NEON)
    return NEON(sqrt)(value);
#else
    for (size_t i = 0; i < WIDTH; i++)
        value[i] = __builtin_sqrt(value[i]);
    return value;
#endif
}

INLINE double scalar_mul_add(double a, double b, double c) {
#if defined(__AVX2__) || defined(NEON)
    return __builtin_fma(a, b, c);
#else
    return a * b + c;
#endif
}

INLINE double vec_total(vec value) {
#if WIDTH == 8
    return ((value[0] + value[4]) + (value[2] + value[6])) + ((value[1] + value[5]) + (value[3] + value[7]));
#elif WIDTH == 4
    return (value[0] + value[2]) + (value[1] + value[3]);
#else
    return value[0] + value[1];
#endif
}

/* The same vector in narrower lanes. */
typedef float vec_floats __attribute__((vector_size(8 * WIDTH)));
typedef int32_t vec_ints __attribute__((vector_size(8 * WIDTH)));
typedef int16_t vec_shorts __attribute__((vector_size(8 * WIDTH)));
typedef int8_t vec_bytes __attribute__((vector_size(8 * WIDTH)));

#define LANES_OF(vector) (sizeof(vector) / sizeof(vector)[0])
#define EACH_LANE(i, vector) _Pragma("GCC unroll 64") for (size_t i = 0; (i) < LANES_OF(vector); (i)++)
#define LARGER(a, b) \
    ((typeof(a))((((a) > (b)) & (typeof((a) > (b)))(a)) | (~((a) > (b)) & (typeof((a) > (b)))(b))))

INLINE vec_floats floats_mul_add(vec_floats a, vec_floats b, vec_floats c) {
#if defined(__AVX2__)
    return X86_FLOATS(fmadd)(a, b, c);
#elif defined(NEON)
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

INLINE vec_floats floats_max(vec_floats a, vec_floats b) {
#if defined(X86)
    return X86_FLOATS(max)(a, b);
#elif defined(NEON)
    return vmaxq_f32(a, b);
#else
    return LARGER(a, b);
#endif
}

/* Sums of shorts and of bytes stop at the ends of their range. */
INLINE vec_shorts shorts_add(vec_shorts a, vec_shorts b) {
#if defined(X86)
    return (vec_shorts)X86_ON(adds_epi16, a, b);
#elif defined(NEON)
    return vqaddq_s16(a, b);
#else
    EACH_LANE (i, a)
        a[i] = (int16_t)(a[i] + b[i] > INT16_MAX   ? INT16_MAX
                         : a[i] + b[i] < INT16_MIN ? INT16_MIN
                                                   : a[i] + b[i]);
    return a;
#endif
}

INLINE vec_shorts shorts_max(vec_shorts a, vec_shorts b) {
#if defined(X86)
    return (vec_shorts)X86_ON(max_epi16, a, b);
#elif defined(NEON)
    return vmaxq_s16(a, b);
#else
    return LARGER(a, b);
#endif
}

INLINE vec_bytes bytes_add(vec_bytes a, vec_bytes b) {
#if defined(X86)
    return (vec_bytes)X86_ON(adds_epi8, a, b);
#elif defined(NEON)
    return vqaddq_s8(a, b);
#else
    EACH_LANE (i, a)
        a[i] = (int8_t)(a[i] + b[i] > INT8_MAX ? INT8_MAX : a[i] + b[i] < INT8_MIN ? INT8_MIN : a[i] + b[i]);
    return a;
#endif
}

INLINE vec_bytes bytes_max(vec_bytes a, vec_bytes b) {
#if defined(__AVX2__)
    return (vec_bytes)X86_ON(max_epi8, a, b);
#elif defined(NEON)
    return vmaxq_s8(a, b);
#else
    return LARGER(a, b);
#endif
}

INLINE bool vec_has_bits(vec_bits bits) {
#if defined(__AVX512F__)
    return X86_ON(test_epi64_mask, bits, bits) != 0;
#elif defined(__AVX2__)
    return !X86_ON(testz_si256, bits, bits);
#else
    uint64_t any = 0;
    EACH_LANE (i, bits)
        any |= bits[i];
    return any != 0;
#endif
}

/* Sets `to` to the lanes of `low` from the constant `first` on, followed by those of `high`. */
#ifdef __clang__
#define SLIDE(to, low, high, first) \
    EACH_LANE (lane, to)            \
    (to)[lane] = (lane + (first) < LANES_OF(to) ? (low) : (high))[(lane + (first)) % LANES_OF(to)]
#else
#define SLIDE(to, low, high, first)                                                                \
    do {                                                                                           \
        typeof(_Generic(to, vec_floats: (vec_ints){}, vec: (vec_bits){}, default: to)) picks = {}; \
        EACH_LANE (lane, picks)                                                                    \
            picks[lane] = (typeof(picks[0]))(lane + (first));                                      \
        (to) = __builtin_shuffle(low, high, picks);                                                \
    } while (false)
#endif

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (vec_bits){__VA_ARGS__})
#endif

/* Element i of the rows after one round of a transposition, which swaps blocks of `span` elements. */
#define LOW_PICK(span, i) ((i) & (span) ? WIDTH + (i) - (span) : (i))
#define HIGH_PICK(span, i) ((i) & (span) ? WIDTH + (i) : (i) + (span))
#if WIDTH == 8
#define PICKS(pick, s) \
    pick(s, 0), pick(s, 1), pick(s, 2), pick(s, 3), pick(s, 4), pick(s, 5), pick(s, 6), pick(s, 7)
#elif WIDTH == 4
#define PICKS(pick, s) pick(s, 0), pick(s, 1), pick(s, 2), pick(s, 3)
#else
#define PICKS(pick, s) pick(s, 0), pick(s, 1)
#endif

#define SWAP_BLOCKS(rows, span)                                              \
    UNROLLED                                                                 \
    for (size_t r = 0; r < WIDTH; r++)                                       \
        if (!(r & (span))) {                                                 \
            vec low = (rows)[r], high = (rows)[r + (span)];                  \
            (rows)[r] = SHUFFLE(low, high, PICKS(LOW_PICK, span));           \
            (rows)[r + (span)] = SHUFFLE(low, high, PICKS(HIGH_PICK, span)); \
        }

INLINE void vec_transpose(vec rows[WIDTH]) {
    SWAP_BLOCKS(rows, 1)
#if WIDTH >= 4
    SWAP_BLOCKS(rows, 2)
#endif
#if WIDTH == 8
    SWAP_BLOCKS(rows, 4)
#endif
}

#endif
