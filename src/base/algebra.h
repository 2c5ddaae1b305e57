/* Small dense algebra on row-major n-by-n matrices. */
#ifndef MKV_BASE_ALGEBRA_H
#define MKV_BASE_ALGEBRA_H

#include <stdbool.h>
#include <stddef.h>

/* One row of the Cholesky factor of `matrix`, given the rows above it. Fills the row up to the diagonal
 * and returns the square of the diagonal entry: the variance of this coordinate given the earlier ones. */
double mkv_cholesky_row(const double *matrix, size_t n, size_t row, double *lower);

/* matrix = lower * lower', with zeros above the diagonal. False if `matrix` is not positive definite
 * by more than rounding. */
bool mkv_cholesky(const double *matrix, size_t n, double *lower);

void mkv_invert_lower(const double *lower, size_t n, double *inverse);

#endif
