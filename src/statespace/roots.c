#include "statespace/roots.h"

#include <markovia/system.h>

#include <float.h>
#include <math.h>
#include <string.h>

/* An infinite weight would turn rounding into a result, so what cancels this far under one is zero. */
constexpr double CANCELLED = 1e-11;

/* How far from positive semidefinite a singular covariance may come out, when it is typed to a few digits. */
constexpr double SLACK = 1e-5;

constexpr double AGREEMENT = 32 * DBL_EPSILON;

mkv_columns mkv_columns_new(mkv_arena *arena, size_t count, size_t stride) {
    double *block = mkv_arena_zeros(arena, count * (stride + 1), sizeof *block);
    return (mkv_columns){block, block ? block + count * stride : nullptr, count, stride};
}

static double left_of(const double *covariance, size_t stride, const mkv_columns *root, size_t i, size_t j) {
    double left = covariance[i * stride + j];
    for (size_t k = 0; k < root->count; k++)
        left -= root->weights[k] * mkv_column_at(root, k)[i] * mkv_column_at(root, k)[j];
    return left;
}

static bool is_used_up(const double *covariance, size_t n, size_t stride, const mkv_columns *root) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            if (!(fabs(left_of(covariance, stride, root, i, j)) <=
                  SLACK * sqrt(covariance[i * (stride + 1)]) * sqrt(covariance[j * (stride + 1)])))
                return false;
    return true;
}

/* Each pivot is the coordinate with the largest share of its variance left, whatever the units. */
bool mkv_root_of(const double *covariance, size_t n, size_t stride, mkv_columns *root) {
    double shares[MKV_MAX_COORDINATES], inverses[MKV_MAX_COORDINATES];
    for (size_t i = 0; i < n; i++) {
        shares[i] = covariance[i * (stride + 1)] >= MKV_LEAST_VARIANCE;
        inverses[i] = shares[i] > 0 ? 1 / covariance[i * (stride + 1)] : 0;
    }
    for (root->count = 0; root->count < n; root->count++) {
        size_t pivot = 0;
        for (size_t i = 1; i < n; i++)
            pivot = shares[i] > shares[pivot] ? i : pivot;
        if (!(shares[pivot] > 8 * (double)n * DBL_EPSILON))
            break;
        double *column = mkv_column_at(root, root->count);
        for (size_t i = 0; i < n; i++)
            column[i] = shares[i] == 0 ? 0 : left_of(covariance, stride, root, pivot, i);
        double inverse = 1 / (root->weights[root->count] = column[pivot]);
        for (size_t i = 0; i < n; i++) {
            double leaning = i == pivot ? 1 : column[i] * inverse;
            shares[i] = i == pivot ? 0 : shares[i] - column[i] * inverses[i] * leaning;
            column[i] = leaning;
        }
    }
    return root->count == n || is_used_up(covariance, n, stride, root);
}

__attribute__((cold, noinline)) static void clean(const mkv_columns *map, const double *column,
                                                  double *product) {
    for (size_t i = 0; i < map->stride; i++) {
        double size = 0;
        for (size_t k = 0; k < map->count; k++)
            size += fabs(mkv_column_at(map, k)[i] * column[k]);
        product[i] = fabs(product[i]) > CANCELLED * size ? product[i] : 0;
    }
}

static void keep_product(const mkv_columns *map, mkv_columns root, mkv_columns *out) {
    size_t first = out->count;
    out->count += root.count;
    for (size_t j = 0; j < root.count; j++)
        if ((out->weights[first + j] = root.weights[j]) < 0)
            clean(map, mkv_column_at(&root, j), mkv_column_at(out, first + j));
}

void mkv_root_add(const mkv_root_kernels *kernels, const mkv_columns *map, const mkv_columns *root,
                  mkv_columns *out) {
    kernels->multiply(map, root, mkv_column_at(out, out->count));
    keep_product(map, *root, out);
}

void mkv_root_add_triangle(const mkv_root_kernels *kernels, const mkv_columns *map, const mkv_columns *root,
                           mkv_columns *out) {
    kernels->multiply_triangle(map, root, mkv_column_at(out, out->count));
    keep_product(map, *root, out);
}

void mkv_root_append(const mkv_columns *root, mkv_columns *out) {
    memcpy(mkv_column_at(out, out->count), root->entries, root->count * root->stride * sizeof(double));
    memcpy(out->weights + out->count, root->weights, root->count * sizeof(double));
    out->count += root->count;
}

/* The diffuse column with the most weight in a row, or nullptr. */
static const double *find_diffuse(const mkv_columns *root, size_t row, double *weight) {
    const double *found = nullptr;
    *weight = 0;
    for (size_t j = 0; j < root->count; j++) {
        const double *column = mkv_column_at(root, j);
        if (root->weights[j] * column[row] * column[row] < *weight) {
            *weight = root->weights[j] * column[row] * column[row];
            found = column;
        }
    }
    return found;
}

/* A flat prior stays flat in any coordinates. So a row with a diffuse column simply takes that column's
 * place, by Gaussian elimination, and the weight keeps the Jacobian. */
static double find_leanings(const mkv_columns *root, size_t row, double *leanings) {
    double variance;
    const double *diffuse = find_diffuse(root, row, &variance);
    for (size_t i = 0; i < root->stride; i++) {
        leanings[i] = diffuse && i <= row ? diffuse[i] : 0;
        for (size_t j = 0; !diffuse && i <= row && j < root->count; j++)
            leanings[i] += root->weights[j] * mkv_column_at(root, j)[row] * mkv_column_at(root, j)[i];
    }
    double own = leanings[row];
    bool is_fixed = !diffuse && own < MKV_LEAST_VARIANCE;
    for (size_t i = 0; i <= row; i++)
        leanings[i] = is_fixed ? i == row : leanings[i] / own;
    return diffuse ? variance : is_fixed ? 0 : own;
}

void mkv_root_triangulate(const mkv_root_kernels *kernels, const mkv_columns *root, const mkv_pivots *pivots,
                          const mkv_columns *factor) {
    if (!mkv_root_is_diffuse(root)) {
        kernels->triangulate(root, pivots, factor);
        return;
    }
    for (const size_t *row = pivots->rows; row < pivots->rows + pivots->count; row++) {
        double *leanings = mkv_column_at(factor, *row - pivots->n_carried);
        factor->weights[*row - pivots->n_carried] = find_leanings(root, *row, leanings);
        for (size_t j = 0; j < root->count; j++) {
            double *column = mkv_column_at(root, j), least = root->weights[j] < 0 ? CANCELLED : 0;
            for (size_t i = 0; i <= *row; i++) {
                double left = column[i] - leanings[i] * column[*row];
                column[i] = fabs(left) < least * fabs(column[i]) ? 0 : left;
            }
        }
    }
}

double mkv_root_variance(const mkv_columns *root, size_t row) {
    double variance = 0;
    for (size_t j = 0; j < root->count; j++) {
        double entry = mkv_column_at(root, j)[row];
        variance += root->weights[j] < 0 && entry != 0 ? INFINITY : root->weights[j] * entry * entry;
    }
    return variance;
}

void mkv_root_covariance(const mkv_root_kernels *kernels, const mkv_columns *root, size_t first, size_t n,
                         double *out) {
    kernels->covariance(root, first, n, out);
    if (!mkv_root_is_diffuse(root))
        return;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n && isinf(mkv_root_variance(root, first + i)); j++)
            out[i * n + j] = out[j * n + i] = i == j ? INFINITY : NAN;
}

bool mkv_roots_agree(const mkv_columns *a, const mkv_columns *b) {
    for (size_t j = 0; j < a->count; j++) {
        double weight = fabs(a->weights[j]);
        if (!(fabs(a->weights[j] - b->weights[j]) <= AGREEMENT * weight))
            return false;
        for (size_t i = 0; i < j; i++) {
            double entry = mkv_column_at(a, j)[i], change = fabs(entry - mkv_column_at(b, j)[i]);
            if (change > AGREEMENT * fabs(entry) &&
                (a->weights[j] < 0 || change * change * weight > AGREEMENT * AGREEMENT * a->weights[i]))
                return false;
        }
    }
    return true;
}
