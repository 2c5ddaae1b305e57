#include "base/error.h"
#include "base/names.h"
#include "statespace/terms.h"

#include <math.h>

/* A covariance may be this lopsided, relative to its variances, from being typed or computed. */
constexpr double SYMMETRY = 1e-8;

/* Squares of such numbers still fit in a double. */
constexpr double LARGEST_ENTRY = 1e150;

mkv_status mkv_system_check_counts(const mkv_system_spec *spec, mkv_error *error) {
    if (spec->n_states == 0 || spec->n_observed == 0 || spec->n_states > MKV_MAX_COORDINATES ||
        spec->n_observed > MKV_MAX_COORDINATES || spec->n_controls > MKV_MAX_COORDINATES)
        return mkv_fail(
            error, MKV_BAD_MODEL,
            "a continuous state has from 1 to %d coordinates and columns, and as many controls at most, "
            "not %zu, %zu and %zu",
            MKV_MAX_COORDINATES, spec->n_states, spec->n_observed, spec->n_controls);
    return MKV_OK;
}

mkv_status mkv_system_check_whole(const mkv_system *system, mkv_error *error) {
    return system->recipe ? mkv_fail(error, MKV_BAD_MODEL, "this is a sketch that a fit must complete")
                          : MKV_OK;
}

mkv_status mkv_refuse_value(const mkv_system *system, size_t column, double value, mkv_error *error) {
    mkv_fail(error, MKV_BAD_DATA, "column \"%s\": %.15g is too large (the limit is 1e100)",
             system->columns[column].name, value);
    if (error)
        error->column = column;
    return MKV_BAD_DATA;
}

bool mkv_has_diffuse_start(const mkv_system *system) {
    for (size_t i = 0, n = system->spec.n_states; i < n; i++)
        if (isinf(mkv_numbers_of(system, MKV_START_COVARIANCE)[i * (n + 1)]))
            return true;
    return false;
}

static bool moves_vary(const mkv_system *system) {
    return system->places[MKV_TRANSITION_MATRIX].varies || system->places[MKV_TRANSITION_OFFSET].varies ||
           system->places[MKV_TRANSITION_COVARIANCE].varies;
}

static bool has_valid_periods(const mkv_system_spec *spec) {
    bool is_valid = true;
    for (size_t c = 0; spec->periods && c < spec->n_observed; c++)
        is_valid &= spec->periods[c] >= 0 && isfinite(spec->periods[c]);
    return is_valid;
}

static mkv_status check_choices(const mkv_system *system, mkv_error *error) {
    const mkv_system_spec *spec = &system->spec;
    const mkv_functions *given = &spec->functions;
    bool moves_itself = given->move || given->draw;
    const struct {
        bool is_amiss;
        const char *message;
    } checks[] = {
        {(unsigned)spec->kind > MKV_RANGE_BEARING || !mkv_transform_name(spec->transform),
         "the kind or the transform is unknown"},
        {spec->kind != MKV_LINEAR_GAUSSIAN && system->calls_back, "a built-in kind takes no functions"},
        {spec->kind == MKV_RANGE_BEARING && (spec->n_states < 2 || spec->n_observed != 2 || spec->transform),
         "range and bearing need those two columns, with no transform, and states that begin with east and "
         "north"},
        {!isfinite(spec->sensor.east + spec->sensor.north), "\"sensor\" must be finite"},
        {!has_valid_periods(spec), "a period must be finite, and 0 or more"},
        {spec->periods && mkv_is_linear(system), "periods need a function that moves or observes the state"},
        {!(spec->time_unit >= 0 && isfinite(spec->time_unit)),
         "the unit of time must be finite, and 0 or more"},
        {spec->time && !spec->is_continuous && !given->draw,
         "uneven \"time\" needs rates: \"drift_matrix\" and \"diffusion_covariance\", in the place of "
         "\"transition_matrix\" and \"transition_covariance\""},
        {system->places[MKV_START_MEAN].varies || system->places[MKV_START_COVARIANCE].varies,
         "the start cannot take its numbers from columns"},
        {spec->has_stationary_start && (moves_vary(system) || moves_itself),
         "a stationary start needs a linear transition that is the same at every step"},
        {mkv_has_diffuse_start(system) && (system->calls_back || mkv_needs_particles(system)),
         "a diffuse start needs a linear model, or range and bearing (give a \"start_covariance\")"},
        {(given->move && given->draw) || (given->observe && given->log_density),
         "give only one of move and draw, and only one of observe and log_density"},
        {(given->move_slopes && !given->move) || (given->observe_slopes && !given->observe) ||
             (given->log_move_density && !given->draw),
         "move_slopes needs move, observe_slopes needs observe, and log_move_density needs draw"},
    };
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++)
        if (checks[i].is_amiss)
            return mkv_fail(error, MKV_BAD_MODEL, "%s", checks[i].message);
    return MKV_OK;
}

typedef enum { UNUSED, OPTIONAL, NEEDED } need;

static need need_of(const mkv_system *system, mkv_matrix_role role) {
    const mkv_functions *functions = &system->functions;
    bool moves = !functions->move && !functions->draw,
         observes = !functions->observe && !functions->log_density;
    bool starts = !system->spec.has_stationary_start;
    const bool is_used[MKV_N_MATRICES] = {[MKV_START_MEAN] = starts,
                                          [MKV_START_COVARIANCE] = starts,
                                          [MKV_TRANSITION_MATRIX] = moves,
                                          [MKV_TRANSITION_OFFSET] = moves,
                                          [MKV_CONTROL_MATRIX] = moves && system->spec.n_controls > 0,
                                          [MKV_TRANSITION_COVARIANCE] = !functions->draw,
                                          [MKV_OBSERVATION_MATRIX] = observes,
                                          [MKV_OBSERVATION_OFFSET] = observes,
                                          [MKV_OBSERVATION_COVARIANCE] = !functions->log_density};
    /* A drift still shapes the noise that is added to a function's move. */
    if (role == MKV_TRANSITION_MATRIX && functions->move && system->spec.is_continuous)
        return OPTIONAL;
    return !is_used[role] ? UNUSED : MKV_ROLES[role].columns == MKV_ONE ? OPTIONAL : NEEDED;
}

static const char *fault_of_entry(const mkv_system *system, mkv_matrix_role role, size_t i, size_t j) {
    size_t width = system->places[role].n_columns;
    const double *values = mkv_numbers_of(system, role);
    const size_t *sources = system->sources + system->places[role].offset;
    double value = values[i * width + j];
    if (!(fabs(value) <= LARGEST_ENTRY) && !(role == MKV_START_COVARIANCE && i == j && value > 0))
        return "must be a number of at most 1e150";
    if (!MKV_ROLES[role].is_covariance || i < j)
        return nullptr;
    double scale = sqrt(values[i * (width + 1)]) * sqrt(values[j * (width + 1)]);
    if (i == j)
        return value < 0 ? "is a variance, and cannot be negative" : nullptr;
    if (sources[i * width + j] != sources[j * width + i] ||
        fabs(value - values[j * width + i]) > SYMMETRY * fmax(fabs(value), isfinite(scale) ? scale : 0))
        return "differs from its mirror image, and a covariance is symmetric";
    if (isinf(scale) && value != 0)
        return "must be 0, since one of its coordinates is diffuse";
    bool is_spread = role == MKV_OBSERVATION_COVARIANCE && system->spec.kind == MKV_STOCHASTIC_VOLATILITY;
    return is_spread && (value != 0 || sources[i * width + j] != MKV_NOWHERE)
               ? "must be 0, since the columns of stochastic volatility are independent given the state"
               : nullptr;
}

static mkv_status check_matrix(const mkv_system *system, mkv_matrix_role role, mkv_arena *arena,
                               mkv_error *error) {
    mkv_matrix_place place = system->places[role];
    const char *name = mkv_role_name(&system->spec, role);
    if (need_of(system, role) == (place.is_given ? UNUSED : NEEDED))
        return mkv_fail(error, MKV_BAD_MODEL, "\"%s\" %s", name,
                        place.is_given ? "has no part in this model, so leave it out" : "is missing");
    for (size_t entry = 0; entry < place.n_rows * place.n_columns; entry++) {
        const char *fault = fault_of_entry(system, role, entry / place.n_columns, entry % place.n_columns);
        if (fault)
            return (name = mkv_entry_name(system, role, entry, arena))
                       ? mkv_fail(error, MKV_BAD_MODEL, "%s %s", name, fault)
                       : mkv_no_memory(error);
    }
    return MKV_OK;
}

static mkv_status check_names(const mkv_system *system, mkv_arena *arena, mkv_error *error) {
    const char **columns = mkv_arena_take(arena, system->n_columns, sizeof *columns);
    if (!columns)
        return mkv_no_memory(error);
    for (size_t c = 0; c < system->n_columns; c++)
        columns[c] = system->columns[c].name;
    mkv_status status = mkv_names_check(system->spec.states, system->spec.n_states, "state", error);
    if (status || (status = mkv_names_check(columns, system->n_columns, "column", error)))
        return status;
    status = mkv_system_check_frozen(system, system->spec.frozen, system->spec.n_frozen, error);
    if (status == MKV_BAD_ARGUMENT && error)
        error->status = MKV_BAD_MODEL;
    return status == MKV_BAD_ARGUMENT ? MKV_BAD_MODEL : status;
}

/* Making the terms finds whether the covariances have roots, and the start is stationary. */
mkv_status mkv_system_validate(const mkv_system *system, mkv_error *error) {
    mkv_arena arena = {};
    mkv_status status = check_names(system, &arena, error);
    if (!status)
        status = check_choices(system, error);
    for (mkv_matrix_role role = 0; !status && role < MKV_N_MATRICES; role++)
        status = check_matrix(system, role, &arena, error);
    if (!status)
        status = mkv_terms_begin(&(mkv_terms){}, system, &arena, error);
    mkv_arena_free(&arena);
    return status;
}
