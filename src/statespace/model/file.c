/* A system to and from the tree of a model file. */
#include "base/error.h"
#include "model/reading.h"
#include "model/writing.h"
#include "statespace/terms.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* The last is a linear-Gaussian system with some of its parts replaced by functions. */
constexpr int NONLINEAR = MKV_RANGE_BEARING + 1;

static const char *const KINDS[] = {"linear-gaussian", "stochastic-volatility", "range-bearing", "nonlinear",
                                    nullptr};
static const char *const ANGLES[] = {"degrees", "radians", nullptr}, *const ORIGINS[] = {"north", "east",
                                                                                         nullptr};
static const char *const UNITS[] = {"seconds", "minutes", "hours", "days", nullptr};
static const double SECONDS_IN[] = {1, 60, 3600, 86400};

/* A file in continuous time also shows these two, as they are over one unit of time. */
static const mkv_matrix_role SHOWN[] = {MKV_TRANSITION_MATRIX, MKV_TRANSITION_COVARIANCE};

/* 0 if it is absent. */
static size_t read_choice(mkv_tree_reader *in, const mkv_value *value, const char *const *choices,
                          const char *wanted) {
    const char *text = mkv_read_text(in, value);
    for (size_t i = 0; text && choices[i]; i++)
        if (strcasecmp(text, choices[i]) == 0)
            return i;
    if (text)
        MKV_REFUSE(in, "\"%s\" must be %s, not \"%s\"", value->key, wanted, text);
    return 0;
}

static bool is_list_of(const mkv_value *value, size_t count) {
    return (value->kind == MKV_LIST || value->kind == MKV_NUMBERS) && value->n_items == count;
}

/* Any text but "diffuse" names a column. */
static bool read_entry(mkv_value entry, double *value, const char **name) {
    bool is_diffuse = entry.kind == MKV_TEXT && strcmp(entry.text, "diffuse") == 0;
    *value = is_diffuse ? INFINITY : entry.number;
    *name = is_diffuse ? nullptr : entry.text;
    return entry.kind == MKV_NUMBER || entry.kind == MKV_TEXT;
}

/* A lone entry needs no brackets. */
static bool read_entries(const mkv_value *list, size_t n_rows, size_t n_columns, bool is_vector,
                         double *values, const char **names) {
    if (!is_list_of(list, n_rows))
        return n_rows * n_columns == 1 && read_entry(*list, values, names);
    bool fits = true;
    for (size_t i = 0; fits && i < n_rows; i++) {
        mkv_value row = mkv_value_item(list, i);
        fits = is_vector || is_list_of(&row, n_columns);
        for (size_t j = 0; fits && j < n_columns; j++)
            fits = read_entry(is_vector ? row : mkv_value_item(&row, j), values++, names++);
    }
    return fits;
}

static mkv_matrix read_matrix(mkv_tree_reader *in, const mkv_value *list, size_t n_rows, size_t n_columns,
                              bool is_vector) {
    double *values = list ? mkv_reader_take(in, n_rows * n_columns, sizeof *values) : nullptr;
    const char **names = list ? mkv_reader_take(in, n_rows * n_columns, sizeof *names) : nullptr;
    if (!values || !names)
        return (mkv_matrix){};
    bool fits = read_entries(list, n_rows, n_columns, is_vector, values, names), has_names = false;
    for (size_t i = 0; i < n_rows * n_columns; i++)
        has_names |= names[i] != nullptr;
    if (!fits && is_vector)
        MKV_REFUSE(in, "\"%s\" must be a list of %zu number%s", list->key, n_rows, n_rows == 1 ? "" : "s");
    if (!fits)
        MKV_REFUSE(in, "\"%s\" must be a list of %zu row%s, each a list of %zu number%s", list->key, n_rows,
                   n_rows == 1 ? "" : "s", n_columns, n_columns == 1 ? "" : "s");
    return (mkv_matrix){values, has_names ? names : nullptr};
}

static mkv_matrix read_role(mkv_tree_reader *in, const mkv_value *list, const mkv_system_spec *spec,
                            mkv_matrix_role role) {
    if (list && role == MKV_CONTROL_MATRIX && spec->n_controls == 0)
        MKV_REFUSE(in, "\"control_matrix\" needs \"controls\", the names of their columns");
    return read_matrix(in, list, mkv_extent_size(spec, MKV_ROLES[role].rows),
                       mkv_extent_size(spec, MKV_ROLES[role].columns), MKV_ROLES[role].columns == MKV_ONE);
}

static const double *read_vector(mkv_tree_reader *in, const mkv_value *list, size_t count) {
    mkv_matrix vector = read_matrix(in, list, count, 1, true);
    if (list && vector.columns)
        MKV_REFUSE(in, "\"%s\" must hold numbers", list->key);
    return in->status ? nullptr : vector.values;
}

static void read_start_word(mkv_tree_reader *in, const mkv_value *word, mkv_system_spec *spec) {
    size_t n = spec->n_states;
    spec->has_stationary_start =
        read_choice(in, word, (const char *const[]){"diffuse", "stationary", nullptr},
                    "a matrix, \"diffuse\" or \"stationary\"");
    double *diffuse = spec->has_stationary_start ? nullptr : mkv_reader_take(in, n * n, sizeof *diffuse);
    for (size_t i = 0; diffuse && i < n; i++)
        diffuse[i * (n + 1)] = INFINITY;
    spec->matrices[MKV_START_COVARIANCE].values = diffuse;
}

static void read_matrices(mkv_tree_reader *in, const mkv_value *tree, mkv_system_spec *spec) {
    for (const mkv_role *role = MKV_ROLES; role < MKV_ROLES + MKV_N_MATRICES; role++)
        spec->is_continuous |= role->rate_name && mkv_value_find(tree, role->rate_name);
    if (spec->is_continuous && mkv_value_find(tree, MKV_ROLES[MKV_TRANSITION_OFFSET].name))
        MKV_REFUSE(in, "in continuous time the offset is a rate, \"drift_offset\"");
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++) {
        const mkv_value *value = mkv_value_find(tree, mkv_role_name(spec, role));
        if (role == MKV_START_COVARIANCE && value && value->kind == MKV_TEXT)
            read_start_word(in, value, spec);
        else
            spec->matrices[role] = read_role(in, value, spec, role);
    }
}

/* Degrees taken for radians would give a plausible track, so the file must say. */
static void read_sensor(mkv_tree_reader *in, const mkv_value *tree, mkv_system_spec *spec) {
    const mkv_value *place = mkv_value_find(tree, "sensor"), *angles = mkv_value_find(tree, "angles"),
                    *origin = mkv_value_find(tree, "bearing_from");
    if (spec->kind != MKV_RANGE_BEARING && (place || angles || origin))
        MKV_REFUSE(in, "only \"range-bearing\" has a \"sensor\", \"angles\" and \"bearing_from\"");
    if (spec->kind == MKV_RANGE_BEARING && !angles)
        MKV_REFUSE(in, "\"angles\" is missing: say whether bearings are in \"degrees\" or \"radians\"");
    const double *position = read_vector(in, place, 2);
    spec->sensor = (mkv_sensor){position ? position[0] : 0, position ? position[1] : 0};
    spec->sensor.has_radians = read_choice(in, angles, ANGLES, "degrees or radians");
    spec->sensor.turns_from_east =
        read_choice(in, origin, ORIGINS, "north (clockwise) or east (anticlockwise)");
}

static void read_outline(mkv_tree_reader *in, const mkv_value *tree, mkv_system_spec *spec) {
    static const char *const keys[] = {"format",
                                       "kind",
                                       "transform",
                                       "states",
                                       "columns",
                                       "controls",
                                       "time",
                                       "time_unit",
                                       "start_mean",
                                       "start_covariance",
                                       "transition_matrix",
                                       "transition_offset",
                                       "control_matrix",
                                       "transition_covariance",
                                       "drift_matrix",
                                       "drift_offset",
                                       "diffusion_covariance",
                                       "observation_matrix",
                                       "observation_offset",
                                       "observation_covariance",
                                       "sensor",
                                       "angles",
                                       "bearing_from",
                                       "periods",
                                       "frozen",
                                       nullptr};
    const mkv_functions *given = &spec->functions;
    if (tree->kind == MKV_MAP && !mkv_tree_has_system(tree))
        MKV_REFUSE(in, "it has no \"kind\", so its states are discrete, and this needs continuous ones");
    spec->transform = mkv_read_heading(in, tree, keys);
    size_t kind = read_choice(
        in, mkv_value_find(tree, "kind"), KINDS,
        "linear-gaussian, stochastic-volatility or range-bearing (other kinds are for a fit to make)");
    if (kind == NONLINEAR && !(given->move || given->observe || given->log_density || given->draw))
        MKV_REFUSE(in, "a nonlinear model needs its functions, which only C or Python can give it");
    spec->kind = kind == NONLINEAR ? MKV_LINEAR_GAUSSIAN : (mkv_system_kind)kind;
    spec->states = mkv_read_names(in, mkv_require(in, tree, "states"), &spec->n_states);
    spec->observed = mkv_read_names(in, mkv_require(in, tree, "columns"), &spec->n_observed);
    spec->controls = mkv_read_optional_names(in, mkv_value_find(tree, "controls"), &spec->n_controls);
    spec->frozen = mkv_read_optional_names(in, mkv_value_find(tree, "frozen"), &spec->n_frozen);
    spec->time = mkv_read_text(in, mkv_value_find(tree, "time"));
    const mkv_value *unit = mkv_value_find(tree, "time_unit");
    spec->time_unit = !unit ? 0
                      : unit->kind == MKV_NUMBER
                          ? unit->number
                          : SECONDS_IN[read_choice(in, unit, UNITS,
                                                   "seconds, minutes, hours, days or a number of seconds")];
    if (!in->status)
        in->status = mkv_system_check_counts(spec, in->error);
}

/* Of a system in continuous time whose moves are all alike; otherwise nullptr. It is [2][n][n]. */
static const double *over_one_unit(const mkv_system *system, mkv_arena *arena) {
    size_t n = system->spec.n_states;
    if (!system->spec.is_continuous || system->calls_back || system->places[SHOWN[0]].varies ||
        system->places[SHOWN[1]].varies)
        return nullptr;
    mkv_flow flow = mkv_flow_new(system->kernels->roots, n, true, arena);
    double *both = mkv_arena_doubles(arena, 2 * n * n), size = 0;
    if (arena->failed)
        return nullptr;
    mkv_flow_set_rates(&flow, mkv_numbers_of(system, SHOWN[0]), mkv_numbers_of(system, SHOWN[1]));
    mkv_flow_over(&flow, 1);
    for (size_t i = 0; i < n * n; i++) {
        size += both[i] = mkv_column_at(&flow.transition, i % n)[i / n];
        size += both[n * n + i] =
            mkv_column_at(&flow.covariance, mkv_smaller(i % n, i / n))[mkv_larger(i % n, i / n)];
    }
    return isfinite(size) ? both : nullptr;
}

/* An edit to them would otherwise be lost in silence. */
static void check_shown(mkv_tree_reader *in, const mkv_value *tree, const mkv_system *system) {
    size_t size = system->spec.n_states * system->spec.n_states;
    const double *own = over_one_unit(system, &in->arena);
    if (in->arena.failed)
        in->status = mkv_no_memory(in->error);
    for (size_t k = 0; system->spec.is_continuous && k < 2; k++) {
        const mkv_role *role = &MKV_ROLES[SHOWN[k]];
        mkv_matrix shown = read_role(in, mkv_value_find(tree, role->name), &system->spec, SHOWN[k]);
        double largest = 0;
        for (size_t i = 0; own && i < size; i++)
            largest = fmax(largest, fabs(own[k * size + i]));
        for (size_t i = 0; shown.values && i < size; i++)
            if (!own || shown.columns || !(fabs(shown.values[i] - own[k * size + i]) <= 1e-9 * largest))
                MKV_REFUSE(in,
                           "\"%s\" only shows where \"%s\" leads in one unit of time, and they disagree "
                           "(remove the one that you did not mean)",
                           role->name, role->rate_name);
    }
}

mkv_status mkv_system_from_tree(const mkv_value *tree, const mkv_functions *functions, mkv_system **system,
                                mkv_error *error) {
    mkv_tree_reader in = {.error = error};
    mkv_system_spec spec = {.functions = functions ? *functions : (mkv_functions){}};
    *system = nullptr;
    read_outline(&in, tree, &spec);
    read_sensor(&in, tree, &spec);
    read_matrices(&in, tree, &spec);
    spec.periods = read_vector(&in, mkv_value_find(tree, "periods"), spec.n_observed);
    if (!in.status && !(in.status = mkv_system_new(&spec, system, error)))
        check_shown(&in, tree, *system);
    if (in.status) {
        mkv_system_free(*system);
        *system = nullptr;
    }
    mkv_arena_free(&in.arena);
    return in.status;
}

static bool is_all_diffuse(const mkv_system *system) {
    bool is_diffuse = true;
    for (size_t i = 0, n = system->spec.n_states; i < n; i++)
        is_diffuse &= isinf(mkv_numbers_of(system, MKV_START_COVARIANCE)[i * (n + 1)]) != 0;
    return is_diffuse;
}

static bool write_matrix(mkv_value *list, mkv_matrix matrix, mkv_matrix_place place, bool is_vector) {
    const double *numbers = matrix.values;
    bool ok = mkv_write_numbers(list, place.n_rows, !is_vector, &place.n_columns, &numbers);
    for (size_t i = 0; ok && i < place.n_rows * place.n_columns; i++) {
        const char *name = isinf(matrix.values[i]) ? "diffuse" : matrix.columns ? matrix.columns[i] : nullptr;
        ok = !name || mkv_write_text(is_vector ? &list->items[i]
                                               : &list->items[i / place.n_columns].items[i % place.n_columns],
                                     name);
    }
    return ok;
}

static bool write_matrices(mkv_value *tree, const mkv_system *system, const double *shown) {
    const mkv_system_spec *spec = &system->spec;
    bool ok = true;
    for (mkv_matrix_role role = 0; ok && role < MKV_N_MATRICES; role++) {
        const char *name = mkv_role_name(spec, role);
        if (role == MKV_START_COVARIANCE && (spec->has_stationary_start || is_all_diffuse(system)))
            ok = mkv_write_text(mkv_add_item(tree, name),
                                spec->has_stationary_start ? "stationary" : "diffuse");
        else if (system->places[role].is_given)
            ok = write_matrix(mkv_add_item(tree, name), spec->matrices[role], system->places[role],
                              MKV_ROLES[role].columns == MKV_ONE);
        for (size_t k = 0; ok && shown && role == SHOWN[1] && k < 2; k++)
            ok = write_matrix(mkv_add_item(tree, MKV_ROLES[SHOWN[k]].name),
                              (mkv_matrix){shown + k * spec->n_states * spec->n_states}, system->places[role],
                              false);
    }
    return ok;
}

static bool write_time_unit(mkv_value *value, double unit) {
    for (size_t i = 0; UNITS[i]; i++)
        if (unit == SECONDS_IN[i])
            return mkv_write_text(value, UNITS[i]);
    if (value)
        mkv_value_set_number(value, unit);
    return value != nullptr;
}

static bool write_sensor(mkv_value *tree, const mkv_sensor *sensor) {
    const double *place = (const double[]){sensor->east, sensor->north};
    return mkv_write_numbers(mkv_add_item(tree, "sensor"), 2, 0, nullptr, &place) &&
           mkv_write_text(mkv_add_item(tree, "angles"), ANGLES[sensor->has_radians]) &&
           mkv_write_text(mkv_add_item(tree, "bearing_from"), ORIGINS[sensor->turns_from_east]);
}

static bool write_optional_names(mkv_value *tree, const char *key, const char *const *names, size_t count) {
    return count == 0 || mkv_write_names(mkv_add_item(tree, key), names, count);
}

mkv_status mkv_system_to_tree(const mkv_system *system, mkv_value *tree, mkv_error *error) {
    const mkv_system_spec *spec = &system->spec;
    const double *periods = spec->periods;
    *tree = (mkv_value){};
    if (mkv_system_check_whole(system, error))
        return MKV_BAD_MODEL;
    mkv_arena arena = {};
    const double *shown = over_one_unit(system, &arena);
    bool ok = !arena.failed &&
              mkv_write_heading(tree, KINDS[system->calls_back ? NONLINEAR : spec->kind], spec->transform) &&
              write_optional_names(tree, "states", spec->states, spec->n_states) &&
              write_optional_names(tree, "columns", spec->observed, spec->n_observed) &&
              write_optional_names(tree, "controls", spec->controls, spec->n_controls) &&
              (!spec->time || mkv_write_text(mkv_add_item(tree, "time"), spec->time)) &&
              (spec->time_unit == 0 || write_time_unit(mkv_add_item(tree, "time_unit"), spec->time_unit)) &&
              (spec->kind != MKV_RANGE_BEARING || write_sensor(tree, &spec->sensor)) &&
              (!periods ||
               mkv_write_numbers(mkv_add_item(tree, "periods"), spec->n_observed, 0, nullptr, &periods)) &&
              write_matrices(tree, system, shown) &&
              write_optional_names(tree, "frozen", spec->frozen, spec->n_frozen);
    mkv_arena_free(&arena);
    if (!ok)
        mkv_value_clear(tree);
    return ok ? MKV_OK : mkv_no_memory(error);
}
