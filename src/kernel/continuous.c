/* The laws of real values. Each is written about its own centre, so that a narrow one keeps its digits. */
#include "kernel/law.h"

static inline reading read_plain(lanes value, lanes) {
    return (reading){{value}};
}

static inline reading read_with_log(lanes value, lanes) {
    return (reading){{value, logarithm_or_infinity(value)}};
}

/* log(1 + x), with the rounding of the sum put back. */
INLINE lanes log_one_plus(lanes x) {
    lanes sum = add(x, all(1));
    return add(logarithm(sum), if_greater(all(0.01), mul(x, x), sub(x, sub(sum, all(1))), all(0)));
}

/* The clamp keeps the square finite. */
INLINE lanes standardised(lanes value, const mkv_student_terms *law) {
    return max(min(mul(sub(value, all(law->location)), all(law->inverse_scale)), all(1e150)), all(-1e150));
}

static inline lanes score_student(const reading *seen, const void *terms) {
    const mkv_student_terms *law = terms;
    lanes z = standardised(seen->at[0], law);
    return mul_add(log_one_plus(mul(mul(z, z), all(1 / law->degrees))), all(-(law->degrees + 1) / 2),
                   all(law->log_peak));
}

static inline void weigh_student(const reading *seen, const void *terms, lanes *sums) {
    const mkv_student_terms *law = terms;
    lanes z = standardised(seen->at[0], law);
    sums[0] = divide(all(law->degrees + 1), mul_add(z, z, all(law->degrees)));
    sums[1] = mul(sums[0], z);
    sums[2] = mul(sums[1], z);
    sums[3] = log_one_plus(mul(mul(z, z), all(1 / law->degrees)));
}

LAW_KERNELS(student, read_plain, score_student, weigh_student, 4, 0);

/* The difference of two logs serves where the ratio could underflow. */
static inline void weigh_gamma(const reading *seen, const void *terms, lanes *sums) {
    const mkv_gamma_terms *law = terms;
    lanes ratio = sums[0] = mul(seen->at[0], all(law->inverse_mean));
    lanes log_ratio = if_greater(ratio, all(1e-100), logarithm(ratio), sub(seen->at[1], all(law->log_mean)));
    sums[1] = sub(log_ratio, sub(ratio, all(1)));
}

static inline lanes score_gamma(const reading *seen, const void *terms) {
    const mkv_gamma_terms *law = terms;
    lanes parts[2];
    weigh_gamma(seen, terms, parts);
    return mul_add(parts[1], all(law->shape), sub(all(law->constant), seen->at[1]));
}

LAW_KERNELS(gamma, read_with_log, score_gamma, weigh_gamma, 2, 1);

static inline lanes score_log_normal(const reading *seen, const void *terms) {
    const mkv_log_normal_terms *law = terms;
    lanes z = mul(sub(seen->at[1], all(law->log_mean)), all(law->inverse_sd));
    return mul_add(mul(z, z), all(-0.5), sub(all(law->log_peak), seen->at[1]));
}

static inline void weigh_log_normal(const reading *seen, const void *terms, lanes *sums) {
    sums[0] = sub(seen->at[1], all(((const mkv_log_normal_terms *)terms)->log_mean));
    sums[1] = mul(sums[0], sums[0]);
}

LAW_KERNELS(log_normal, read_with_log, score_log_normal, weigh_log_normal, 2, 1);

static inline lanes score_exponential(const reading *seen, const void *terms) {
    const mkv_exponential_terms *law = terms;
    return mul_add(seen->at[0], all(-law->rate), all(law->log_rate));
}

static inline void weigh_exponential(const reading *seen, const void *, lanes *sums) {
    sums[0] = seen->at[0];
}

LAW_KERNELS(exponential, read_plain, score_exponential, weigh_exponential, 1, 0);

static inline reading read_beta(lanes value, lanes) {
    return (reading){{logarithm_or_infinity(value), log_one_plus(sub(all(0), value))}};
}

static inline lanes score_beta(const reading *seen, const void *terms) {
    const mkv_beta_terms *law = terms;
    return mul_add(seen->at[0], all(law->alpha - 1),
                   mul_add(seen->at[1], all(law->beta - 1), all(law->constant)));
}

static inline void weigh_beta(const reading *seen, const void *, lanes *sums) {
    sums[0] = seen->at[0];
    sums[1] = seen->at[1];
}

LAW_KERNELS(beta, read_beta, score_beta, weigh_beta, 2, 0.5);

/* The sine and cosine of half the angle, taken into [-pi, pi], by their Taylor series. */
static inline reading read_angle(lanes value, lanes trials) {
    static const double sine[] = {1,
                                  -1.0 / 6,
                                  1.0 / 120,
                                  -1.0 / 5040,
                                  1.0 / 362880,
                                  -1.0 / 39916800,
                                  1.0 / 6227020800,
                                  -1.0 / 1307674368000,
                                  1.0 / 355687428096000,
                                  -1 / 121645100408832e3,
                                  1 / 5109094217170944e4,
                                  0};
    (void)trials;
    lanes half = mul_add(nearest_whole(mul(value, all(0.5 * M_1_PI))), all(-M_PI), mul(value, all(0.5)));
    lanes rest = sub(all(M_PI_2), max(half, sub(all(0), half)));
    return (reading){
        {mul(half, polynomial(sine, 12, mul(half, half))), mul(rest, polynomial(sine, 12, mul(rest, rest)))}};
}

INLINE lanes half_sine_of_deviation(const reading *seen, const mkv_von_mises_terms *law) {
    return mul_add(seen->at[0], all(law->half_cosine), mul(seen->at[1], all(-law->half_sine)));
}

static inline lanes score_von_mises(const reading *seen, const void *terms) {
    const mkv_von_mises_terms *law = terms;
    lanes sine = half_sine_of_deviation(seen, law);
    return mul_add(mul(sine, sine), all(-2 * law->concentration), all(law->log_peak));
}

static inline void weigh_von_mises(const reading *seen, const void *terms, lanes *sums) {
    const mkv_von_mises_terms *law = terms;
    lanes sine = half_sine_of_deviation(seen, law), twice = add(sine, sine);
    sums[0] = mul(twice, mul_add(seen->at[1], all(law->half_cosine), mul(seen->at[0], all(law->half_sine))));
    sums[1] = mul(twice, sine);
}

LAW_KERNELS(von_mises, read_angle, score_von_mises, weigh_von_mises, 2, 0);
