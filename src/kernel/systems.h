/* The hot loops of systems: the algebra of small covariances, and the arithmetic of clouds of particles. */
#ifndef MKV_KERNEL_SYSTEMS_H
#define MKV_KERNEL_SYSTEMS_H

#include <stddef.h>
#include <stdint.h>

/* A matrix by columns, each padded to whole vectors with finite numbers. With weights it is a root, and
 * stands for the covariance sum(weight * column * column'). A negative weight is an infinite one. */
typedef struct {
    double *entries, *weights;
    size_t count, stride;
} mkv_columns;

/* Rows to take out of a root, from the last up. The first `n_carried` rows, which are whole vectors, keep
 * what the pivots leave of them. */
typedef struct {
    const size_t *rows;
    size_t count, n_carried;
    const size_t *n_columns; /* optional, [row - n_carried]: later columns are zero from that row down */
} mkv_pivots;

/* A variance below this is zero, which keeps subnormal numbers out of the recursions. */
#define MKV_LEAST_VARIANCE 1e-280

typedef struct {
    size_t width; /* of a vector */
    /* out = left * right, with the stride of `left`. It reads as many rows of `right` as `left`
     * has columns. */
    void (*multiply)(const mkv_columns *left, const mkv_columns *right, double *out);
    void (*multiply_triangle)(const mkv_columns *left, const mkv_columns *upper, double *out);
    /* out = offset + matrix * vector */
    void (*apply)(const mkv_columns *matrix, const double *vector, const double *offset, double *out);
    /* Weighted Gram-Schmidt. Each pivot's row gives `factor` the column and weight at its number less
     * `n_carried`: how every row above leans on it, and its variance given the pivots before. `factor` has
     * the root's stride. */
    void (*triangulate)(const mkv_columns *root, const mkv_pivots *pivots, const mkv_columns *factor);
    /* Moves `mean` to meet values[count] in its rows from `first`, the last of them first, along
     * gains[count]. Returns the sum of each squared surprise times its precision. */
    double (*condition)(const mkv_columns *gains, const double *precisions, size_t first,
                        const double *values, double *mean);
    /* Of the root's n rows from `first`, which begins a vector: out[n][n]. */
    void (*covariance)(const mkv_columns *root, size_t first, size_t n, double *out);
} mkv_root_kernels;

/* What a cloud's weights come to. They are exp(log weight - peak). */
typedef struct {
    double peak, total, squares;
} mkv_weighing;

/* Arrays are [row][stride], and the stride is whole lanes. */
typedef struct {
    /* Standard normals, from a stream of random numbers that the seed names. It fills whole pairs
     * of lanes. */
    void (*draw_normals)(uint64_t seed, size_t count, double *out);
    /* out[n_rows] = base + offset + matrix * in. Either of the first two may be nullptr, and `out` may be
     * `base`. */
    void (*mix)(const mkv_columns *matrix, size_t n_rows, const double *in, const double *base,
                const double *offset, size_t stride, double *out);
    /* Both add to log_weights[stride]: the log density of n rows of standard normals, and that of a deviation
     * whose variance is exp(log_variances), each without its constant. */
    void (*add_normals)(const double *values, size_t n_rows, size_t stride, double *log_weights);
    void (*add_spread)(double deviation, const double *log_variances, size_t stride, double *log_weights);
    mkv_weighing (*weigh)(const double *log_weights, size_t stride, double *weights);
    /* mean[n] and covariance[n][n], which may be nullptr. */
    void (*find_moments)(const double *points, size_t n, size_t stride, const double *weights, double total,
                         double *mean, double *covariance);
} mkv_cloud_kernels;

#endif
