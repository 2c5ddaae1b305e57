/* The shapes and names of a system's matrices, and of their entries. */
#include "base/error.h"
#include "statespace/model/system.h"

#include <stdio.h>
#include <string.h>

const mkv_role MKV_ROLES[MKV_N_MATRICES] = {
    {"start_mean", nullptr, MKV_PER_STATE, MKV_ONE},
    {"start_covariance", nullptr, MKV_PER_STATE, MKV_PER_STATE, true},
    {"transition_matrix", "drift_matrix", MKV_PER_STATE, MKV_PER_STATE},
    {"transition_offset", "drift_offset", MKV_PER_STATE, MKV_ONE},
    {"control_matrix", nullptr, MKV_PER_STATE, MKV_PER_CONTROL},
    {"transition_covariance", "diffusion_covariance", MKV_PER_STATE, MKV_PER_STATE, true},
    {"observation_matrix", nullptr, MKV_PER_OBSERVED, MKV_PER_STATE},
    {"observation_offset", nullptr, MKV_PER_OBSERVED, MKV_ONE},
    {"observation_covariance", nullptr, MKV_PER_OBSERVED, MKV_PER_OBSERVED, true},
};

size_t mkv_extent_size(const mkv_system_spec *spec, mkv_extent extent) {
    return (const size_t[]){1, spec->n_states, spec->n_observed, spec->n_controls}[extent];
}

static const char *extent_name(const mkv_system *system, mkv_extent extent, size_t index) {
    const mkv_system_spec *spec = &system->spec;
    return extent == MKV_ONE ? ""
                             : (const char *const *[]){nullptr, spec->states, spec->observed,
                                                       spec->controls}[extent][index];
}

const char *mkv_role_name(const mkv_system_spec *spec, mkv_matrix_role role) {
    return spec->is_continuous && MKV_ROLES[role].rate_name ? MKV_ROLES[role].rate_name
                                                            : MKV_ROLES[role].name;
}

const char *mkv_entry_name(const mkv_system *system, mkv_matrix_role role, size_t entry, mkv_arena *arena) {
    size_t width = system->places[role].n_columns;
    const char *matrix = mkv_role_name(&system->spec, role),
               *row = extent_name(system, MKV_ROLES[role].rows, entry / width),
               *column = extent_name(system, MKV_ROLES[role].columns, entry % width);
    size_t size = strlen(matrix) + strlen(row) + strlen(column) + sizeof "[][]";
    char *name = mkv_arena_take(arena, size, 1);
    if (name)
        snprintf(name, size, "%s[%s]%s%s%s", matrix, row, *column ? "[" : "", column, *column ? "]" : "");
    return name;
}

static bool begins_with(const char *text, const char *beginning) {
    return strncmp(text, beginning, strlen(beginning)) == 0;
}

/* The three parts of a discrete model lend their names to these. */
static bool covers(const char *name, const char *entry) {
    if (strcmp(name, "start") == 0 || strcmp(name, "emissions") == 0)
        return begins_with(entry, *name == 's' ? "start" : "observation");
    if (strcmp(name, "transitions") == 0)
        return !begins_with(entry, "start") && !begins_with(entry, "observation");
    return begins_with(entry, name) && (entry[strlen(name)] == '[' || !entry[strlen(name)]);
}

bool mkv_names_cover(const char *const *names, size_t count, const char *entry_name) {
    for (size_t i = 0; i < count; i++)
        if (covers(names[i], entry_name))
            return true;
    return false;
}

static bool covers_any(const mkv_system *system, const char *name, mkv_arena *arena) {
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++) {
        const char *matrix = mkv_role_name(&system->spec, role);
        if (covers(name, matrix))
            return true;
        for (size_t i = 0;
             begins_with(name, matrix) && i < system->places[role].n_rows * system->places[role].n_columns;
             i++) {
            const char *entry = mkv_entry_name(system, role, i, arena);
            if (!entry || covers(name, entry))
                return true;
        }
    }
    return false;
}

mkv_status mkv_system_check_frozen(const mkv_system *system, const char *const *names, size_t count,
                                   mkv_error *error) {
    for (size_t i = 0; i < count; i++) {
        mkv_arena arena = {};
        bool is_known = covers_any(system, names[i], &arena), has_failed = arena.failed;
        mkv_arena_free(&arena);
        if (has_failed)
            return mkv_no_memory(error);
        if (!is_known)
            return mkv_fail(error, MKV_BAD_ARGUMENT,
                            "there is no \"%s\" to freeze (name a matrix such as %s, or an entry such as "
                            "observation_covariance[%s][%s])",
                            names[i], mkv_role_name(&system->spec, MKV_TRANSITION_MATRIX),
                            *system->spec.observed, *system->spec.observed);
    }
    return MKV_OK;
}
