/* Making a system, and reading it. */
#include "base/error.h"
#include "base/hash.h"
#include "base/names.h"
#include "statespace/model/system.h"

#include <math.h>
#include <string.h>

static void lay_out(mkv_system *system) {
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++) {
        mkv_matrix given = system->spec.matrices[role];
        mkv_matrix_place *place = &system->places[role];
        *place = (mkv_matrix_place){mkv_extent_size(&system->spec, MKV_ROLES[role].rows),
                                    mkv_extent_size(&system->spec, MKV_ROLES[role].columns),
                                    system->n_numbers, given.values || given.columns};
        system->n_numbers += place->n_rows * place->n_columns;
    }
}

static size_t add_column(mkv_system *system, const char *name, mkv_column_kind kind) {
    system->columns[system->n_columns] = (mkv_column){name, kind};
    return system->n_columns++;
}

/* An observed column cannot be a source too. It is added again, and the check of the names refuses it. */
static size_t source_named(mkv_system *system, const char *name) {
    for (size_t c = system->spec.n_observed; c < system->n_columns; c++)
        if (strcmp(system->columns[c].name, name) == 0)
            return c;
    return add_column(system, name, MKV_COVARIATES);
}

static void copy_matrix(mkv_system *system, mkv_matrix_role role) {
    mkv_matrix *matrix = &system->spec.matrices[role];
    mkv_matrix_place *place = &system->places[role];
    size_t size = place->n_rows * place->n_columns;
    double *values = mkv_numbers_of(system, role);
    const char **names = matrix->columns ? mkv_arena_zeros(&system->arena, size, sizeof *names) : nullptr;
    for (size_t i = 0; i < size; i++) {
        const char *name = names && matrix->columns[i]
                               ? names[i] = mkv_arena_text(&system->arena, matrix->columns[i])
                               : nullptr;
        values[i] = matrix->values && !name ? matrix->values[i] : 0;
        system->sources[place->offset + i] = name ? source_named(system, name) : MKV_NOWHERE;
        place->varies |= name != nullptr;
    }
    *matrix = (mkv_matrix){place->is_given ? values : nullptr, names};
}

static size_t count_columns_at_most(const mkv_system *system) {
    size_t count = system->spec.n_observed + system->spec.n_controls + 1;
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++)
        if (system->spec.matrices[role].columns)
            count += system->places[role].n_rows * system->places[role].n_columns;
    return count;
}

static void copy_periods(mkv_system *system) {
    mkv_system_spec *spec = &system->spec;
    if (!spec->periods && spec->kind != MKV_RANGE_BEARING)
        return;
    if (!(system->periods = mkv_arena_zeros(&system->arena, spec->n_observed + 1, sizeof(double))))
        return;
    if (spec->periods)
        spec->periods = memcpy(system->periods, spec->periods, spec->n_observed * sizeof(double));
    else
        system->periods[1] = mkv_sensor_period(&spec->sensor);
}

static bool copy_spec(mkv_system *system) {
    mkv_system_spec *spec = &system->spec;
    mkv_arena *arena = &system->arena;
    lay_out(system);
    spec->states = mkv_names_copy(arena, spec->states, spec->n_states, "s", 1);
    spec->observed = mkv_names_copy(arena, spec->observed, spec->n_observed, "x", 1);
    spec->controls = mkv_names_copy(arena, spec->controls, spec->n_controls, "u", 1);
    spec->frozen = mkv_names_copy(arena, spec->frozen, spec->n_frozen, "", 0);
    spec->time = spec->time ? mkv_arena_text(arena, spec->time) : nullptr;
    system->numbers = mkv_arena_doubles(arena, system->n_numbers);
    system->sources = mkv_arena_take(arena, system->n_numbers, sizeof(size_t));
    system->columns = mkv_arena_take(arena, count_columns_at_most(system), sizeof(mkv_column));
    copy_periods(system);
    if (arena->failed)
        return false;
    for (size_t c = 0; c < spec->n_observed; c++)
        add_column(system, spec->observed[c], MKV_REALS);
    for (size_t c = 0; c < spec->n_controls; c++)
        add_column(system, spec->controls[c], MKV_COVARIATES);
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++)
        copy_matrix(system, role);
    system->time_column = spec->time ? add_column(system, spec->time, MKV_TIMES) : MKV_NOWHERE;
    if (spec->time)
        system->columns[system->time_column].time_unit = spec->time_unit;
    return !arena->failed;
}

mkv_status mkv_system_new(const mkv_system_spec *spec, mkv_system **system, mkv_error *error) {
    const mkv_kernels *kernels = mkv_require_kernels(error);
    *system = nullptr;
    if (!kernels)
        return MKV_BAD_ARGUMENT;
    if (mkv_system_check_counts(spec, error))
        return MKV_BAD_MODEL;
    mkv_arena arena = {};
    mkv_system *made = mkv_arena_take(&arena, 1, sizeof *made);
    if (!made)
        return mkv_no_memory(error);
    const mkv_functions *given = &spec->functions;
    *made = (mkv_system){arena,   *spec,  kernels,
                         nullptr, *given, given->move || given->observe || given->log_density || given->draw};
    if (spec->kind == MKV_RANGE_BEARING)
        made->functions = mkv_sensor_functions(made);
    mkv_status status = copy_spec(made) ? mkv_system_validate(made, error) : mkv_no_memory(error);
    if (status)
        mkv_system_free(made);
    else
        *system = made;
    return status;
}

void mkv_system_free(mkv_system *system) {
    if (system)
        mkv_arena_free(&system->arena);
}

mkv_status mkv_system_with(const mkv_system *system, const double *numbers, mkv_system **copy,
                           mkv_error *error) {
    mkv_system_spec spec = system->spec;
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++)
        if (system->places[role].is_given)
            spec.matrices[role].values = numbers + system->places[role].offset;
    return mkv_system_new(&spec, copy, error);
}

uint64_t mkv_system_hash(const mkv_system *system) {
    const mkv_system_spec *spec = &system->spec;
    const double choices[] = {spec->kind,
                              spec->has_stationary_start,
                              spec->transform,
                              spec->is_continuous,
                              spec->sensor.east,
                              spec->sensor.north,
                              spec->sensor.has_radians,
                              spec->sensor.turns_from_east};
    uint64_t hash = mkv_hash_bytes(system->n_columns, choices, sizeof choices);
    hash = mkv_hash_bytes(hash, system->numbers, system->n_numbers * sizeof(double));
    return mkv_hash_bytes(hash, system->sources, system->n_numbers * sizeof(size_t));
}

mkv_system_kind mkv_system_kind_of(const mkv_system *system) {
    return system->spec.kind;
}

size_t mkv_system_n_states(const mkv_system *system) {
    return system->spec.n_states;
}

const char *const *mkv_system_states(const mkv_system *system) {
    return system->spec.states;
}

size_t mkv_system_n_observed(const mkv_system *system) {
    return system->spec.n_observed;
}

size_t mkv_system_n_columns(const mkv_system *system) {
    return system->n_columns;
}

const mkv_column *mkv_system_columns(const mkv_system *system) {
    return system->columns;
}

mkv_transform mkv_system_transform(const mkv_system *system) {
    return system->spec.transform;
}

const double *mkv_system_matrix(const mkv_system *system, mkv_matrix_role role) {
    return (unsigned)role < MKV_N_MATRICES ? mkv_numbers_of(system, role) : nullptr;
}
