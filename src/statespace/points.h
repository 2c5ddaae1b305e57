/* Passing points through a system, for sigma points, particles and samples alike. Strides are whole lanes. */
#ifndef MKV_STATESPACE_POINTS_H
#define MKV_STATESPACE_POINTS_H

#include "statespace/terms.h"

#include <math.h>

/* Passes on what one of the system's functions returned, after checking the `n_rows` that it filled. */
mkv_status mkv_check_answer(bool goes_on, const char *function, const mkv_points *points, const double *out,
                            size_t n_rows, mkv_error *error);

/* The same for a row of log densities, which may be minus infinity. */
mkv_status mkv_check_densities(bool goes_on, const char *function, const mkv_points *points,
                               const double *out, mkv_error *error);

/* The means of the next states, and of the columns. Under stochastic volatility the second gives the
 * logarithms of the factors on their variances. */
mkv_status mkv_move_points(const mkv_terms *terms, const mkv_points *from, double *out, mkv_error *error);
mkv_status mkv_observe_points(const mkv_terms *terms, const mkv_points *at, double *out, mkv_error *error);

/* out[n_rows] = base + offset + noise with this root, from normals[root->count]. A diffuse
 * column adds none. `scaled` is room for a copy of the root. */
void mkv_add_noise(const mkv_system *system, const mkv_columns *root, size_t n_rows, const double *normals,
                   const double *base, const double *offset, size_t stride, mkv_columns *scaled, double *out);

/* The angle nearest to `near` that points the same way as `value`. A period of 0 leaves it. */
static inline double mkv_unwrapped(double value, double near, double period) {
    return period > 0 && fabs(value - near) > period / 2 ? value - period * nearbyint((value - near) / period)
                                                         : value;
}

static inline double mkv_period_of(const mkv_system *system, size_t column) {
    return system->periods ? system->periods[column] : 0;
}

#endif
