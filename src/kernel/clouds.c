/* Clouds of particles, with a particle in each lane. */
#include "base/random.h"
#include "kernel/elementary.h"

/* Blackman and Vigna's xoshiro256+, one for each lane. Only its lowest bits are weak. */
typedef struct {
    words state[4];
} generators;

INLINE words next_bits(generators *random) {
    words *s = random->state, result = words_add(s[0], s[3]), shifted = shift_left(s[1], 17);
    s[2] = words_xor(s[2], s[0]);
    s[3] = words_xor(s[3], s[1]);
    s[1] = words_xor(s[1], s[2]);
    s[0] = words_xor(s[0], s[3]);
    s[2] = words_xor(s[2], shifted);
    s[3] = words_or(shift_left(s[3], 45), shift_right(s[3], 19));
    return result;
}

INLINE lanes from_one_to_two(words bits) {
    return from_bits(words_or(shift_right(bits, 12), bits_of(all(1))));
}

/* Up to pi / 4. */
INLINE lanes small_sine(lanes angle) {
    static const double series[] = {1,
                                    -1.0 / 6,
                                    1.0 / 120,
                                    -1.0 / 5040,
                                    1.0 / 362880,
                                    -1.0 / 39916800,
                                    1.0 / 6227020800,
                                    -1.0 / 1307674368000};
    return mul(angle, polynomial(series, 8, mul(angle, angle)));
}

/* Box and Muller's method. The angle covers half the circle, and a random sign the rest. */
static void draw_normals(uint64_t seed, size_t count, double *out) {
    uint64_t seeds[4 * MKV_LANES];
    mkv_random seeder = {seed};
    for (size_t i = 0; i < 4 * MKV_LANES; i++)
        seeds[i] = mkv_random_bits(&seeder);
    generators random;
    memcpy(&random, seeds, sizeof random);
    for (size_t at = 0; at < count; at += 2 * MKV_LANES) {
        store(out + at, sub(all(2), from_one_to_two(next_bits(&random))));
        store(out + at + MKV_LANES, from_bits(next_bits(&random)));
    }
    for (size_t at = 0; at < count; at += 2 * MKV_LANES)
        store(out + at, mul(logarithm(load(out + at)), all(-2)));
    for (size_t at = 0; at < count; at += 2 * MKV_LANES) {
        words bits = bits_of(load(out + at + MKV_LANES));
        lanes half = small_sine(mul(sub(from_one_to_two(shift_left(bits, 1)), all(1.5)), all(M_PI_2)));
        lanes square = mul(half, half), radius = square_root(load(out + at));
        lanes cosine = mul_add(square, all(-2), all(1)),
              sine = mul(add(half, half), square_root(sub(all(1), square)));
        store(out + at,
              from_bits(words_xor(bits_of(mul(radius, cosine)), words_and(bits, all_words(1ULL << 63)))));
        store(out + at + MKV_LANES, mul(radius, sine));
    }
}

static void mix(const mkv_columns *matrix, size_t n_rows, const double *in, const double *base,
                const double *offset, size_t stride, double *out) {
    for (size_t i = 0; i < n_rows; i++, out += stride) {
        const double *from = base ? base + i * stride : nullptr;
        lanes shift = all(offset ? offset[i] : 0);
        bool is_begun = false;
        for (size_t j = 0; j < matrix->count; j++) {
            double entry = matrix->entries[j * matrix->stride + i];
            if (entry == 0)
                continue;
            for (size_t at = 0; at < stride; at += MKV_LANES)
                store(out + at, mul_add(all(entry), load(in + j * stride + at),
                                        from ? add(load(from + at), shift) : shift));
            from = out;
            shift = all(0);
            is_begun = true;
        }
        for (size_t at = 0; !is_begun && at < stride; at += MKV_LANES)
            store(out + at, from ? add(load(from + at), shift) : shift);
    }
}

static void add_normals(const double *values, size_t n_rows, size_t stride, double *log_weights) {
    for (size_t at = 0; at < stride; at += MKV_LANES) {
        lanes squares = all(0);
        for (size_t i = 0; i < n_rows; i++)
            squares = mul_add(load(values + i * stride + at), load(values + i * stride + at), squares);
        store(log_weights + at, mul_add(squares, all(-0.5), load(log_weights + at)));
    }
}

static void add_spread(double deviation, const double *log_variances, size_t stride, double *log_weights) {
    lanes log_square = all(2 * log(fabs(deviation)));
    for (size_t at = 0; at < stride; at += MKV_LANES) {
        lanes log_variance = load(log_variances + at);
        lanes squares = exponential(min(sub(log_square, log_variance), all(700)));
        store(log_weights + at, mul_add(add(squares, log_variance), all(-0.5), load(log_weights + at)));
    }
}

static mkv_weighing weigh(const double *log_weights, size_t stride, double *weights) {
    lanes peaks = all(-INFINITY), sums = all(0), squares = all(0);
    for (size_t at = 0; at < stride; at += MKV_LANES)
        peaks = max(load(log_weights + at), peaks);
    double peak = largest(peaks);
    for (size_t at = 0; at < stride; at += MKV_LANES) {
        /* What is this small could never count, and its square would be subnormal. */
        lanes below = sub(load(log_weights + at), all(peak));
        lanes weight = if_greater(below, all(-300), exponential(max(below, all(-300))), all(0));
        store(weights + at, weight);
        sums = add(sums, weight);
        squares = mul_add(weight, weight, squares);
    }
    return (mkv_weighing){peak, total(sums), total(squares)};
}

static void find_moments(const double *points, size_t n, size_t stride, const double *weights, double sum,
                         double *mean, double *covariance) {
    for (size_t i = 0; i < n; i++) {
        const double *own = points + i * stride;
        lanes sums = all(0);
        for (size_t at = 0; at < stride; at += MKV_LANES)
            sums = mul_add(load(weights + at), load(own + at), sums);
        mean[i] = total(sums) / sum;
        for (size_t j = 0; covariance && j <= i; j++) {
            lanes products = all(0), centre = all(mean[i]), other = all(mean[j]);
            for (size_t at = 0; at < stride; at += MKV_LANES)
                products = mul_add(mul(load(weights + at), sub(load(own + at), centre)),
                                   sub(load(points + j * stride + at), other), products);
            covariance[i * n + j] = covariance[j * n + i] = total(products) / sum;
        }
    }
}

const mkv_cloud_kernels TARGETED(mkv_clouds) = {draw_normals, mix,   add_normals,
                                                add_spread,   weigh, find_moments};
