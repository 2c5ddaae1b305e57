/* Small matrices by columns. Vectors run down the rows, so nothing is ever summed across one. */
#include "kernel/vector.h"

#include <math.h>

/* Rows go in strips of up to this many vectors, which stay in registers. */
constexpr int STRIP = 4;

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared. */
#define EACH_VECTOR(v) \
    UNROLLED           \
    for (size_t v = 0; v < size; v++)
/* NOLINTEND(bugprone-macro-parentheses) */

INLINE void apply_strip(size_t size, size_t at, mkv_columns matrix, const double *vector,
                        const double *offset, double *out) {
    vec sums[STRIP];
    EACH_VECTOR (v)
        sums[v] = offset ? vec_load(offset + at + v * WIDTH) : vec_of(0);
    const double *column = matrix.entries + at;
    NOT_UNROLLED
    for (size_t j = 0; j < matrix.count; j++, column += matrix.stride) {
        EACH_VECTOR (v)
            sums[v] = vec_mul_add(vec_load(column + v * WIDTH), vec_of(vector[j]), sums[v]);
    }
    EACH_VECTOR (v)
        vec_store(out + at + v * WIDTH, sums[v]);
}

static void apply(const mkv_columns *matrix, const double *vector, const double *offset, double *out) {
    mkv_columns own = *matrix;
    EACH_STRIP(own.stride / WIDTH, WIDTH, STRIP, apply_strip, own, vector, offset, out);
}

/* Two columns at a time share their loads. An odd one out is done twice. */
INLINE void multiply_strip(size_t size, size_t at, bool is_upper, mkv_columns left, mkv_columns right,
                           double *out) {
    for (size_t k = 0; k < right.count; k += 2) {
        size_t other = k + (k + 1 < right.count);
        const double *column = left.entries + at, *first = right.entries + k * right.stride,
                     *second = right.entries + other * right.stride;
        vec firsts[STRIP] = {}, seconds[STRIP] = {};
        NOT_UNROLLED
        for (size_t j = 0, end = is_upper ? other + 1 : left.count; j < end; j++, column += left.stride) {
            EACH_VECTOR (v) {
                firsts[v] = vec_mul_add(vec_load(column + v * WIDTH), vec_of(first[j]), firsts[v]);
                seconds[v] = vec_mul_add(vec_load(column + v * WIDTH), vec_of(second[j]), seconds[v]);
            }
        }
        EACH_VECTOR (v) {
            vec_store(out + k * left.stride + at + v * WIDTH, firsts[v]);
            vec_store(out + other * left.stride + at + v * WIDTH, seconds[v]);
        }
    }
}

static void multiply(const mkv_columns *matrix, const mkv_columns *right, double *out) {
    mkv_columns own = *matrix, other = *right;
    EACH_STRIP(own.stride / WIDTH, WIDTH, STRIP, multiply_strip, false, own, other, out);
}

static void multiply_triangle(const mkv_columns *matrix, const mkv_columns *upper, double *out) {
    mkv_columns own = *matrix, other = *upper;
    EACH_STRIP(own.stride / WIDTH, WIDTH, STRIP, multiply_strip, true, own, other, out);
}

/* One sweep takes the last pivot out of the rows, and finds their covariances with the next. */
typedef struct {
    size_t last, next;
    const double *leaning; /* of each row on the last pivot */
    double *covariances;
} sweep;

/* The two pivots' rows lie in the last strip or below it, so every strip reads them as they were. */
INLINE void sweep_column(size_t size, size_t at, bool is_first, sweep work, const vec *leaning,
                         vec next_leaning, double *column, double weight, vec *sums) {
    vec last = vec_of(column[work.last]), next = vec_of(column[work.next]);
    next = (is_first ? next : vec_mul_add(next_leaning, last, next)) * vec_of(weight);
    EACH_VECTOR (v) {
        vec entries = vec_load(column + at + v * WIDTH);
        if (!is_first)
            vec_store(column + at + v * WIDTH, entries = vec_mul_add(leaning[v], last, entries));
        sums[v] = vec_mul_add(entries, next, sums[v]);
    }
}

INLINE void sweep_strip(size_t size, size_t at, bool is_first, mkv_columns root, sweep work) {
    vec leaning[STRIP], even[STRIP] = {}, odd[STRIP] = {};
    vec next_leaning = vec_of(is_first ? 0 : -work.leaning[work.next]);
    EACH_VECTOR (v)
        leaning[v] = is_first ? vec_of(0) : -vec_load(work.leaning + at + v * WIDTH);
    double *column = root.entries;
    size_t j = 0;
    NOT_UNROLLED
    for (; j + 1 < root.count; j += 2, column += 2 * root.stride) {
        sweep_column(size, at, is_first, work, leaning, next_leaning, column, root.weights[j], even);
        sweep_column(size, at, is_first, work, leaning, next_leaning, column + root.stride,
                     root.weights[j + 1], odd);
    }
    if (j < root.count)
        sweep_column(size, at, is_first, work, leaning, next_leaning, column, root.weights[j], even);
    EACH_VECTOR (v)
        vec_store(work.covariances + at + v * WIDTH, even[v] + odd[v]);
}

INLINE void carry_strip(size_t size, size_t at, mkv_columns root, sweep work) {
    for (double *column = root.entries; column < root.entries + root.count * root.stride;
         column += root.stride) {
        EACH_VECTOR (v)
            vec_store(column + at + v * WIDTH,
                      vec_mul_add(-vec_load(work.leaning + at + v * WIDTH), vec_of(column[work.last]),
                                  vec_load(column + at + v * WIDTH)));
    }
}

/* A true division leaves exactly 1 on the diagonal, and so exactly 0 in the pivot's row. */
static void triangulate(const mkv_columns *given, const mkv_pivots *pivots, const mkv_columns *factor) {
    mkv_columns root = *given;
    sweep work = {};
    for (size_t i = 0; i < pivots->count; i++) {
        size_t row = work.next = pivots->rows[i], n_vectors = row / WIDTH + 1;
        double *column = work.covariances = factor->entries + (row - pivots->n_carried) * root.stride;
        root.count = pivots->n_columns ? pivots->n_columns[row - pivots->n_carried] : root.count;
        if (i == 0) {
            EACH_STRIP(n_vectors, WIDTH, STRIP, sweep_strip, true, root, work);
        } else {
            EACH_STRIP(n_vectors, WIDTH, STRIP, sweep_strip, false, root, work);
        }
        double variance = column[row];
        bool is_fixed = variance < MKV_LEAST_VARIANCE;
        factor->weights[row - pivots->n_carried] = is_fixed ? 0 : variance;
        NOT_UNROLLED
        for (size_t at = 0; at < root.stride; at += WIDTH)
            vec_store(column + at,
                      at > row || is_fixed ? vec_of(0) : vec_load(column + at) / vec_of(variance));
        if (is_fixed)
            column[row] = 1;
        work.last = row;
        work.leaning = column;
    }
    if (pivots->count > 0)
        EACH_STRIP(pivots->n_carried / WIDTH, WIDTH, STRIP, carry_strip, root, work);
}

static double condition(const mkv_columns *gains, const double *precisions, size_t first,
                        const double *values, double *mean) {
    double squares = 0;
    for (size_t j = gains->count, stride = gains->stride; j-- > 0;) {
        if (isnan(values[j]))
            continue;
        const double *gain = gains->entries + j * stride;
        vec surprise = vec_of(values[j]) - vec_of(mean[first + j]);
        squares += surprise[0] * precisions[j] * surprise[0];
        NOT_UNROLLED
        for (size_t at = 0; at < first + j; at += WIDTH)
            vec_store(mean + at, vec_mul_add(vec_load(gain + at), surprise, vec_load(mean + at)));
    }
    return squares;
}

/* By square blocks. The lower half is mirrored, so that the result is exactly symmetric. */
static void covariance(const mkv_columns *root, size_t first, size_t n, double *out) {
    for (size_t row = 0; row < n; row += WIDTH)
        for (size_t at = 0; at <= row; at += WIDTH) {
            vec sums[WIDTH] = {};
            const double *column = root->entries + first;
            NOT_UNROLLED
            for (size_t j = 0; j < root->count; j++, column += root->stride) {
                vec weighted = vec_of(root->weights[j]) * vec_load(column + at);
                UNROLLED
                for (size_t i = 0; i < WIDTH; i++)
                    sums[i] = vec_mul_add(vec_of(column[row + i]), weighted, sums[i]);
            }
            UNROLLED
            for (size_t i = 0; i < WIDTH; i++) {
                UNROLLED
                for (size_t k = 0; k < WIDTH; k++)
                    if (row + i < n && (at < row || k <= i))
                        out[(row + i) * n + at + k] = out[(at + k) * n + row + i] = sums[i][k];
            }
        }
}

const mkv_root_kernels TARGETED(mkv_roots) = {WIDTH,       multiply,  multiply_triangle, apply,
                                              triangulate, condition, covariance};
