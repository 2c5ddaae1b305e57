/* A sketch has the pattern of a ready-made system. Its free entries hold numbers that are not zero, so that a
 * fit moves them. */
#include "base/error.h"
#include "base/names.h"
#include "model/data.h"
#include "statespace/model/recipe.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const mkv_recipe RECIPES[] = {
    {"local-level", "level"},
    {"local-trend", "level", "slope"},
    {"constant-velocity", "position", "velocity", MKV_LINEAR_GAUSSIAN, true},
    {"stochastic-volatility", "log_variance", nullptr, MKV_STOCHASTIC_VOLATILITY},
    {"range-bearing", "position", "velocity", MKV_RANGE_BEARING, true},
};

constexpr double SLIGHT = 1e-3;
constexpr double DAY = 86400;

typedef struct {
    const mkv_recipe *recipe;
    mkv_system_spec spec;
    mkv_arena arena;
    double *values[MKV_N_MATRICES];
    const char **frozen;
} draft;

static const mkv_recipe *recipe_named(const char *name) {
    for (size_t i = 0; i < sizeof RECIPES / sizeof *RECIPES; i++)
        if (strcasecmp(name, RECIPES[i].name) == 0)
            return &RECIPES[i];
    return nullptr;
}

static const char *joined(draft *work, const char *first, const char *joint, const char *second,
                          const char *end) {
    size_t size = strlen(first) + strlen(joint) + strlen(second) + strlen(end) + 1;
    char *text = mkv_arena_take(&work->arena, size, 1);
    if (text)
        snprintf(text, size, "%s%s%s%s", first, joint, second, end);
    return text ? text : "";
}

static void name_states(draft *work, const char **states) {
    static const char *const on_a_map[] = {"east", "north", "velocity_east", "velocity_north"};
    const mkv_recipe *recipe = work->recipe;
    size_t m = work->spec.n_observed;
    const char **columns = mkv_names_copy(&work->arena, work->spec.observed, m, "x", 1);
    for (size_t i = 0; i < work->spec.n_states; i++) {
        const char *role = i < m ? recipe->shown : recipe->rate;
        states[i] = recipe->kind == MKV_RANGE_BEARING ? on_a_map[i]
                    : m == 1 || work->arena.failed    ? role
                                                      : joined(work, role, "_", columns[i % m], "");
    }
    work->spec.states = states;
}

static double *use(draft *work, mkv_matrix_role role) {
    return (double *)(work->spec.matrices[role].values = work->values[role]);
}

static void hold(draft *work, mkv_matrix_role role) {
    work->frozen[work->spec.n_frozen++] = mkv_role_name(&work->spec, role);
}

static void fill_block(double *matrix, size_t width, size_t first, size_t count, double between) {
    for (size_t i = first; i < first + count; i++)
        for (size_t j = first; j < first + count; j++)
            matrix[i * width + j] = i == j ? 1 : between;
}

static void draft_walk(draft *work, double between) {
    mkv_system_spec *spec = &work->spec;
    size_t n = spec->n_states, m = spec->n_observed, first_driven = work->recipe->is_physical ? m : 0;
    spec->is_continuous = work->recipe->is_physical || spec->time;
    use(work, MKV_START_MEAN);
    for (size_t i = 0; i < n; i++) {
        use(work, MKV_START_COVARIANCE)[i * (n + 1)] = INFINITY;
        use(work, MKV_TRANSITION_MATRIX)[i * (n + 1)] = !spec->is_continuous;
        if (i >= m)
            use(work, MKV_TRANSITION_MATRIX)[(i - m) * n + i] = 1;
        else if (spec->kind == MKV_LINEAR_GAUSSIAN)
            use(work, MKV_OBSERVATION_MATRIX)[i * (n + 1)] = 1;
    }
    hold(work, MKV_TRANSITION_MATRIX);
    if (spec->kind == MKV_LINEAR_GAUSSIAN)
        hold(work, MKV_OBSERVATION_MATRIX);
    for (size_t i = 0; i < first_driven; i++)
        work->frozen[spec->n_frozen++] =
            joined(work, mkv_role_name(spec, MKV_TRANSITION_COVARIANCE), "[", spec->states[i], "]");
    for (size_t first = first_driven; first < n; first += m)
        fill_block(use(work, MKV_TRANSITION_COVARIANCE), n, first, m, between);
    fill_block(use(work, MKV_OBSERVATION_COVARIANCE), m, 0, m, between);
    for (size_t i = 0; i < m * spec->n_controls; i++)
        use(work, MKV_CONTROL_MATRIX)[first_driven * spec->n_controls + i] = SLIGHT;
}

static void draft_volatility(draft *work) {
    work->spec.has_stationary_start = true;
    *use(work, MKV_TRANSITION_MATRIX) = 0.95;
    *use(work, MKV_TRANSITION_COVARIANCE) = 0.05;
    *use(work, MKV_TRANSITION_OFFSET) = *use(work, MKV_OBSERVATION_OFFSET) = SLIGHT;
    *use(work, MKV_OBSERVATION_MATRIX) = *use(work, MKV_OBSERVATION_COVARIANCE) = 1;
    hold(work, MKV_OBSERVATION_MATRIX);
    hold(work, MKV_OBSERVATION_COVARIANCE);
}

static mkv_status check_outline(const mkv_recipe *recipe, const mkv_system_spec *spec, bool has_noise,
                                mkv_error *error) {
    if (recipe->kind == MKV_STOCHASTIC_VOLATILITY &&
        (spec->n_observed != 1 || spec->n_controls || spec->time || has_noise))
        return mkv_fail(error, MKV_BAD_ARGUMENT,
                        "stochastic-volatility takes one column, with no controls, times or known noise");
    if (recipe->kind == MKV_RANGE_BEARING && spec->n_observed != 2)
        return mkv_fail(error, MKV_BAD_ARGUMENT,
                        "range-bearing takes two columns: the range, then the bearing");
    return mkv_system_check_counts(spec, error);
}

mkv_status mkv_system_sketch(const char *name, const mkv_system_spec *outline, bool is_correlated,
                             mkv_system **sketch, mkv_error *error) {
    const mkv_recipe *recipe = recipe_named(name);
    *sketch = nullptr;
    if (!recipe)
        return mkv_fail(
            error, MKV_BAD_ARGUMENT,
            "\"%s\" is not a ready-made kind (there are: local-level, local-trend, constant-velocity, "
            "stochastic-volatility, range-bearing)",
            name);
    size_t m = outline->n_observed, n = recipe->rate ? 2 * m : m;
    draft work = {recipe,
                  {recipe->kind, n, m, outline->n_controls, nullptr, outline->observed, outline->controls,
                   .transform = outline->transform, .time = outline->time, .time_unit = outline->time_unit,
                   .sensor = outline->sensor}};
    mkv_status status = check_outline(recipe, &work.spec,
                                      outline->matrices[MKV_OBSERVATION_COVARIANCE].values != nullptr, error);
    if (status)
        return status;
    for (mkv_matrix_role role = 0; role < MKV_N_MATRICES; role++)
        work.values[role] =
            mkv_arena_zeros(&work.arena, n * mkv_larger(n, outline->n_controls), sizeof(double));
    const char **states = mkv_arena_take(&work.arena, n, sizeof *states);
    work.spec.frozen = work.frozen = mkv_arena_take(&work.arena, m + 3, sizeof *work.frozen);
    if (!work.arena.failed) {
        name_states(&work, states);
        if (recipe->kind == MKV_STOCHASTIC_VOLATILITY)
            draft_volatility(&work);
        else
            draft_walk(&work, is_correlated && recipe->kind == MKV_LINEAR_GAUSSIAN ? SLIGHT : 0);
        if (outline->matrices[MKV_OBSERVATION_COVARIANCE].values) {
            work.spec.matrices[MKV_OBSERVATION_COVARIANCE].values =
                outline->matrices[MKV_OBSERVATION_COVARIANCE].values;
            hold(&work, MKV_OBSERVATION_COVARIANCE);
        }
    }
    if (!(status = work.arena.failed ? mkv_no_memory(error) : mkv_system_new(&work.spec, sketch, error)) &&
        *sketch)
        (*sketch)->recipe = recipe;
    mkv_arena_free(&work.arena);
    return status;
}

/* Months, quarters and years are even, whatever their days. Dates count in days, unless most gaps are
 * shorter. */
bool mkv_system_wants_times(const char *name, const mkv_time_column *column, const mkv_notes *notes,
                            double *unit) {
    const mkv_recipe *recipe = recipe_named(name);
    const mkv_data *times = &column->times;
    double shortest = INFINITY, longest = -INFINITY;
    size_t n_gaps = 0, n_long = 0, n_ties = 0;
    *unit = 0;
    if (mkv_data_check_lengths(times, nullptr))
        return false;
    for (size_t s = 0, first = 0; s < mkv_data_n_sequences(times); first += mkv_data_length(times, s++))
        for (size_t row = first + 1; row < first + mkv_data_length(times, s); row++, n_gaps++) {
            double gap = mkv_data_value(times, row, 0) - mkv_data_value(times, row - 1, 0);
            shortest = fmin(shortest, gap);
            longest = fmax(longest, gap);
            n_long += gap >= 0.95 * DAY;
            n_ties += gap == 0;
        }
    *unit = !column->has_dates ? 0 : n_long > 0 && 2 * n_long >= n_gaps - n_ties ? DAY : 1;
    bool is_even = !(shortest < 0) &&
                   !(longest > shortest * (column->has_dates && shortest >= 28 * DAY ? 31.1 / 28 : 1.001));
    bool is_wanted = recipe && recipe->kind != MKV_STOCHASTIC_VOLATILITY &&
                     (column->was_asked_for || !is_even || (recipe->is_physical && longest > 0));
    if (is_wanted && n_ties > 0 && 10 * n_ties >= n_gaps)
        mkv_note(notes,
                 "in column \"%s\", %zu rows have the time of the row before, so they count as readings of "
                 "the same state (are there several sequences, or were the times rounded?)",
                 column->name, n_ties);
    return is_wanted;
}
