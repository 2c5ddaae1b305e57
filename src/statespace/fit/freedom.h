/* The entries that a fit may move, as coordinates with no bounds.
 *
 * A covariance's coordinates are standard deviations and angles. An sd is unit * sinh(x): a logarithm when it
 * is large, and straight through zero. The angles turn each row of a Cholesky factor. So a variance of 0 and
 * a correlation of 1 are ordinary smooth maxima, and entries can be frozen in any pattern. */
#ifndef MKV_STATESPACE_FREEDOM_H
#define MKV_STATESPACE_FREEDOM_H

#include "statespace/model/system.h"

#include <markovia/fit.h>

/* The coordinate of an sd where a fit begins. It is straight below about a hundredth of that. */
constexpr double MKV_USUAL_SD = 5.3;

typedef enum { MKV_PLAIN, MKV_SD, MKV_ANGLE } mkv_coordinate_kind;

typedef struct {
    mkv_coordinate_kind kind;
    size_t number; /* in the system's array; of a covariance, in its lower half */
    double unit;
} mkv_coordinate;

typedef struct {
    const mkv_system *system;
    double *numbers;       /* where the entries that are held stay */
    bool *is_frozen;       /* [number]: for any reason but being zero */
    size_t *coordinate_of; /* [number], or MKV_NOWHERE */
    mkv_coordinate *coordinates;
    size_t count;
} mkv_freedom;

mkv_status mkv_freedom_begin(mkv_freedom *freedom, const mkv_system *system, const mkv_data *data,
                             const mkv_fit_options *options, mkv_arena *arena, mkv_error *error);

static inline size_t mkv_freedom_scratch_size(const mkv_system *system) {
    size_t widest = mkv_larger(system->spec.n_states, system->spec.n_observed);
    return widest * widest;
}

/* The point at which the system has freedom->numbers. It sets the units from them too. */
void mkv_freedom_centre(mkv_freedom *freedom, double *point, double *scratch);

/* The numbers at a point. False if the frozen entries of a covariance rule it out. */
bool mkv_freedom_numbers(const mkv_freedom *freedom, const double *point, double *numbers, double *scratch);

#endif
