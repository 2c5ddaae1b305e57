#include "base/algebra.h"

#include <float.h>
#include <math.h>

double mkv_cholesky_row(const double *matrix, size_t n, size_t row, double *lower) {
    double *entries = lower + row * n, remaining = matrix[row * n + row];
    for (size_t j = 0; j < row; j++) {
        double entry = matrix[row * n + j];
        for (size_t i = 0; i < j; i++)
            entry -= entries[i] * lower[j * n + i];
        entries[j] = entry / lower[j * n + j];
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

void mkv_invert_lower(const double *lower, size_t n, double *inverse) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            double entry = i == j;
            for (size_t m = j; m < i; m++)
                entry -= lower[i * n + m] * inverse[m * n + j];
            inverse[i * n + j] = entry / lower[i * n + i];
        }
}
