#include "base/algebra.h"

#include <float.h>
#include <math.h>

double mkv_cholesky_row(const double *matrix, size_t n, size_t row, double *lower) {
    double *entries = lower + row * n, remaining = matrix[row * n + row];
    for (size_t j = 0; j < row; j++) {
        double entry = matrix[row * n + j];
        for (size_t i = 0; i < j; i++)
            entry -= entries[i] * lower[j * n + i];
        entries[j] = lower[j * n + j] > 0 ? entry / lower[j * n + j] : 0;
        remaining -= entries[j] * entries[j];
    }
    return remaining;
}

bool mkv_cholesky(const double *matrix, size_t n, double *lower) {
    for (size_t i = 0; i < n; i++) {
        double pivot = mkv_cholesky_row(matrix, n, i, lower);
        if (!(pivot > 4 * (double)n * DBL_EPSILON * matrix[i * n + i]))
            return false;
        lower[i * n + i] = sqrt(pivot);
        for (size_t j = i + 1; j < n; j++)
            lower[i * n + j] = 0;
    }
    return true;
}

void mkv_cholesky_of_some(const double *matrix, size_t n, double tolerance, bool *is_left_out,
                          double *lower) {
    for (size_t i = 0; i < n; i++) {
        double pivot = mkv_cholesky_row(matrix, n, i, lower);
        is_left_out[i] |= !(pivot > tolerance * fabs(matrix[i * n + i]));
        lower[i * n + i] = is_left_out[i] ? 0 : sqrt(pivot);
    }
}

void mkv_solve_factored(const double *lower, size_t n, double *values) {
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++)
            values[i] -= lower[i * n + j] * values[j];
        values[i] = lower[i * n + i] > 0 ? values[i] / lower[i * n + i] : 0;
    }
    for (size_t i = n; i-- > 0;) {
        values[i] = lower[i * n + i] > 0 ? values[i] / lower[i * n + i] : 0;
        for (size_t j = 0; j < i; j++)
            values[j] -= lower[i * n + j] * values[i];
    }
}

static void swap(double *a, double *b) {
    double kept = *a;
    *a = *b;
    *b = kept;
}

/* Gauss-Jordan elimination with partial pivoting. */
void mkv_solve(double *matrix, size_t n, double *values) {
    for (size_t step = 0; step < n; step++) {
        size_t best = step;
        for (size_t i = step + 1; i < n; i++)
            best = fabs(matrix[i * n + step]) > fabs(matrix[best * n + step]) ? i : best;
        for (size_t j = step; j < n; j++)
            swap(&matrix[step * n + j], &matrix[best * n + j]);
        swap(&values[step], &values[best]);
        for (size_t i = 0; i < n; i++) {
            double factor = i == step ? 0 : matrix[i * n + step] / matrix[step * n + step];
            for (size_t j = step; j < n; j++)
                matrix[i * n + j] -= factor * matrix[step * n + j];
            values[i] -= factor * values[step];
        }
    }
    for (size_t i = 0; i < n; i++)
        values[i] /= matrix[i * n + i];
}

void mkv_invert_lower(const double *lower, size_t n, double *inverse) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            double entry = i == j;
            for (size_t m = j; m < i; m++)
                entry -= lower[i * n + m] * inverse[m * n + j];
            inverse[i * n + j] = entry / lower[i * n + i];
        }
}
