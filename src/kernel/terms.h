/* Laws are distributions of one column with a few parameters. For each, these are the terms that its kernels
 * read, and the weighted sums that they make. */
#ifndef MKV_KERNEL_TERMS_H
#define MKV_KERNEL_TERMS_H

typedef enum {
    MKV_STUDENT,
    MKV_GAMMA,
    MKV_LOG_NORMAL,
    MKV_EXPONENTIAL,
    MKV_BETA,
    MKV_VON_MISES,
    MKV_BERNOULLI,
    MKV_BINOMIAL,
    MKV_NEGATIVE_BINOMIAL,
    MKV_N_LAWS
} mkv_law_name;

constexpr int MKV_MOST_LAW_SUMS = 4;

typedef struct {
    double weight, of[MKV_MOST_LAW_SUMS];
} mkv_law_sums;

/* With z the standardised value and u = (degrees + 1) / (degrees + z^2):
 * sums of u, u z, u z^2 and log(1 + z^2 / degrees). */
typedef struct {
    double location, inverse_scale, degrees, log_peak;
} mkv_student_terms;

/* With r = value / mean: sums of r, and of log(r) - (r - 1). */
typedef struct {
    double inverse_mean, log_mean, shape, constant;
} mkv_gamma_terms;

/* Sums of the deviation in logs, and of its square. */
typedef struct {
    double log_mean, inverse_sd, log_peak;
} mkv_log_normal_terms;

/* The sum of the value. */
typedef struct {
    double rate, log_rate;
} mkv_exponential_terms;

/* Sums of log(value) and log(1 - value). */
typedef struct {
    double alpha, beta, constant;
} mkv_beta_terms;

/* With d the deviation: sums of sin(d) and 1 - cos(d). */
typedef struct {
    double half_sine, half_cosine, concentration, log_peak;
} mkv_von_mises_terms;

/* Sums of the value and of the trials. */
typedef struct {
    double chance, log_chance, log_rest;
} mkv_binomial_terms;

constexpr int MKV_SMALL_COUNTS = 16;

/* Sums of the value, and of the log probability's first two derivatives in the size. The tables hold the
 * functions of base/special.h at size + count. */
typedef struct {
    double mean, log_mean, size, inverse_total, constant;
    double stirling_rest[MKV_SMALL_COUNTS], digamma_rest[MKV_SMALL_COUNTS], trigamma_rest[MKV_SMALL_COUNTS];
} mkv_negative_binomial_terms;

#endif
