/* The inside of a system. Its numbers are one array, so a fit tries others on a shallow copy. */
#ifndef MKV_STATESPACE_SYSTEM_H
#define MKV_STATESPACE_SYSTEM_H

#include "base/memory.h"
#include "kernel/kernel.h"

#include <markovia/system.h>

#include <math.h>

typedef enum { MKV_ONE, MKV_PER_STATE, MKV_PER_OBSERVED, MKV_PER_CONTROL } mkv_extent;

typedef struct {
    const char *name, *rate_name; /* the second is for continuous time */
    mkv_extent rows, columns;
    bool is_covariance;
} mkv_role;

extern const mkv_role MKV_ROLES[MKV_N_MATRICES];

typedef struct {
    size_t n_rows, n_columns, offset;
    bool is_given, varies;
} mkv_matrix_place;

typedef struct mkv_recipe mkv_recipe;

struct mkv_system {
    mkv_arena arena;
    mkv_system_spec spec; /* its own copy */
    const mkv_kernels *kernels;
    const mkv_recipe *recipe; /* of a sketch */
    mkv_functions functions;  /* the caller's, or those of the kind */
    bool calls_back;

    size_t n_columns, time_column; /* the second may be MKV_NOWHERE */
    mkv_column *columns;
    double *periods; /* nullptr if no column is an angle */

    mkv_matrix_place places[MKV_N_MATRICES];
    size_t n_numbers;
    double *numbers;
    size_t *sources; /* [number]: the column that gives it, or MKV_NOWHERE */
};

static inline double *mkv_numbers_of(const mkv_system *system, mkv_matrix_role role) {
    return system->numbers + system->places[role].offset;
}

size_t mkv_extent_size(const mkv_system_spec *spec, mkv_extent extent);
const char *mkv_role_name(const mkv_system_spec *spec, mkv_matrix_role role);

/* As in "transition_matrix[level][slope]". nullptr if out of memory. */
const char *mkv_entry_name(const mkv_system *system, mkv_matrix_role role, size_t entry, mkv_arena *arena);

/* True if one of `names` covers an entry's name, as a matrix or a row covers what it holds. */
bool mkv_names_cover(const char *const *names, size_t count, const char *entry_name);

mkv_status mkv_system_check_counts(const mkv_system_spec *spec, mkv_error *error);
mkv_status mkv_system_validate(const mkv_system *system, mkv_error *error);
mkv_status mkv_system_check_frozen(const mkv_system *system, const char *const *names, size_t count,
                                   mkv_error *error);
mkv_status mkv_system_check_whole(const mkv_system *system, mkv_error *error);

/* A whole system like this one, with other numbers. */
mkv_status mkv_system_with(const mkv_system *system, const double *numbers, mkv_system **copy,
                           mkv_error *error);

/* Gives a sketch's numbers the scale of the data. */
mkv_status mkv_system_guess(const mkv_system *sketch, const mkv_data *data, double *numbers,
                            mkv_error *error);

static inline bool mkv_needs_particles(const mkv_system *system) {
    return system->spec.kind == MKV_STOCHASTIC_VOLATILITY || system->functions.log_density ||
           system->functions.draw;
}

static inline bool mkv_is_linear(const mkv_system *system) {
    return !mkv_needs_particles(system) && !system->functions.move && !system->functions.observe;
}

constexpr double MKV_LARGEST_VALUE = 1e100;

mkv_status mkv_refuse_value(const mkv_system *system, size_t column, double value, mkv_error *error);

static inline mkv_status mkv_check_value(const mkv_system *system, size_t column, double value,
                                         mkv_error *error) {
    return fabs(value) > MKV_LARGEST_VALUE ? mkv_refuse_value(system, column, value, error) : MKV_OK;
}

bool mkv_has_diffuse_start(const mkv_system *system);
uint64_t mkv_system_hash(const mkv_system *system);

/* Range and bearing. The last puts the position that a row shows in the first two coordinates of `state`. */
mkv_functions mkv_sensor_functions(mkv_system *system);
double mkv_sensor_period(const mkv_sensor *sensor);
void mkv_sensor_locate(const mkv_sensor *sensor, const double *row, double *state);

#endif
