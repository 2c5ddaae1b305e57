/* Small dense algebra on row-major n-by-n matrices. */
#ifndef MKV_BASE_ALGEBRA_H
#define MKV_BASE_ALGEBRA_H

#include <stddef.h>

/* One row of the Cholesky factor of `matrix`, given the rows above it. Fills the row up to the diagonal
 * and returns the square of the diagonal entry: the variance of this coordinate given the earlier ones. */
double mkv_cholesky_row(const double *matrix, size_t n, size_t row, double *lower);

/* matrix = lower * lower', with zeros above the diagonal. False if `matrix` is not positive definite
 * by more than rounding. */
bool mkv_cholesky(const double *matrix, size_t n, double *lower);

/* The same for a matrix that may be singular. It passes over each coordinate that `is_left_out`, and adds to
 * those any that the earlier ones determine to within `tolerance` of its diagonal entry. */
void mkv_cholesky_of_some(const double *matrix, size_t n, double tolerance, bool *is_left_out, double *lower);

/* Solves matrix * x = values in place, from that factor. Coordinates that were left out get 0. */
void mkv_solve_factored(const double *lower, size_t n, double *values);

/* The same for any matrix, which it overwrites. A singular one gives values that are not finite. */
void mkv_solve(double *matrix, size_t n, double *values);

void mkv_invert_lower(const double *lower, size_t n, double *inverse);

#endif
