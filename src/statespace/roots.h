/* Covariances as roots: weighted columns, as in Bierman and Thornton's U-D filter. No covariance is ever
 * subtracted from another, so none can lose its sign, and a variance keeps its digits beside one 1e20 times
 * larger.
 *
 * A diffuse start is exact. Its columns have infinite weights, and the calls here then take a slower path. */
#ifndef MKV_STATESPACE_ROOTS_H
#define MKV_STATESPACE_ROOTS_H

#include "base/memory.h"
#include "kernel/systems.h"

static inline size_t mkv_padded(const mkv_root_kernels *kernels, size_t n_rows) {
    return mkv_divide_up(n_rows, kernels->width) * kernels->width;
}

/* Zeros, with this many columns to begin with. */
mkv_columns mkv_columns_new(mkv_arena *arena, size_t count, size_t stride);

static inline double *mkv_column_at(const mkv_columns *matrix, size_t column) {
    return matrix->entries + column * matrix->stride;
}

static inline bool mkv_root_is_diffuse(const mkv_columns *root) {
    bool is_diffuse = false;
    for (size_t j = 0; j < root->count; j++)
        is_diffuse |= root->weights[j] < 0;
    return is_diffuse;
}

/* A root of covariance[n][stride], with as many columns as its rank. False unless it is positive
 * semidefinite. */
bool mkv_root_of(const double *covariance, size_t n, size_t stride, mkv_columns *root);

/* Appends the columns of map * root to `out`, which has the stride of `map`. The first is for a triangular
 * root. */
void mkv_root_add_triangle(const mkv_root_kernels *kernels, const mkv_columns *map, const mkv_columns *root,
                           mkv_columns *out);
void mkv_root_add(const mkv_root_kernels *kernels, const mkv_columns *map, const mkv_columns *root,
                  mkv_columns *out);

void mkv_root_append(const mkv_columns *root, mkv_columns *out); /* of the same stride */

/* As the kernels of these names, for a root that may be diffuse. */
void mkv_root_triangulate(const mkv_root_kernels *kernels, const mkv_columns *root, const mkv_pivots *pivots,
                          const mkv_columns *factor);
void mkv_root_covariance(const mkv_root_kernels *kernels, const mkv_columns *root, size_t first, size_t n,
                         double *out);
double mkv_root_variance(const mkv_columns *root, size_t row);

/* True if two triangular roots differ by no more than the rounding of a step. */
bool mkv_roots_agree(const mkv_columns *a, const mkv_columns *b);

#endif
