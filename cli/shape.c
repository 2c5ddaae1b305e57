#include "shape.h"

#include "io/common.h"

#include <strings.h>

constexpr int DEFAULT_COMPONENTS = 2;
constexpr int MOST_CHOICES = 100;

typedef struct {
    mkv_column column;
    const char *family;
    unsigned traits;
} request;

/* NAME or NAME:FAMILY. A name may have a colon of its own, if the table has such a column. */
static request split_request(job *run, const char *text) {
    const char *colon = strrchr(text, ':');
    size_t found;
    if (!colon || (run->table && mkv_table_find(run->table, text, &found, nullptr) == MKV_OK))
        return (request){.column.name = text};
    return (request){.column.name = formatted(run, "%.*s", (int)(colon - text), text), .family = colon + 1};
}

static bool is_in(const job *run, size_t column, const char *const *names, size_t count) {
    for (size_t i = 0, found; i < count; i++)
        if (names[i] && mkv_table_find(run->table, names[i], &found, nullptr) == MKV_OK && found == column)
            return true;
    return false;
}

static bool has_other_role(const job *run, size_t column) {
    const settings *given = &run->given;
    return is_in(run, column,
                 (const char *[]){given->sequence, given->labels, given->weights, given->trials, given->time},
                 5) ||
           is_in(run, column, given->covariates.items, given->covariates.count) ||
           is_in(run, column, given->controls.items, given->controls.count) ||
           is_in(run, column, given->transition_covariates.items, given->transition_covariates.count) ||
           is_in(run, column, given->transition_columns.items, given->transition_columns.count);
}

/* With no --column, the one column that is not an index of the rows; failing that, the labels themselves. */
static mkv_status choose_column(job *run, word_list *columns) {
    size_t n_columns = mkv_table_n_columns(run->table), sequence, n_plausible = 0;
    if (run->given.sequence && mkv_table_find(run->table, run->given.sequence, &sequence, &run->error))
        return MKV_BAD_DATA;
    char all[MKV_LIST_SIZE] = "", plausible[MKV_LIST_SIZE] = "";
    for (size_t c = 0; c < n_columns; c++) {
        const char *name = mkv_table_name(run->table, c);
        mkv_list_name(all, name);
        if (n_plausible > MOST_CHOICES || mkv_table_is_index(run->table, c) || has_other_role(run, c))
            continue;
        mkv_list_name(plausible, name);
        if (n_plausible++ == 0)
            columns->items[columns->count++] = name;
    }
    if (n_plausible == 0 && run->given.labels) {
        columns->items[columns->count++] = run->given.labels;
        return MKV_OK;
    }
    if (n_plausible == 0)
        return mkv_fail(
            &run->error, MKV_BAD_ARGUMENT,
            "every column looks like an id, a time or a constant, so say which to model with --column (the "
            "table has %s)",
            all);
    if (n_plausible > 1)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "say which columns to model with --column (the choices are %s)", plausible);
    if (n_columns > 1)
        note("note: modelling column \"%s\"", columns->items[0]);
    return MKV_OK;
}

mkv_status read_table_and_columns(job *run, word_list *columns) {
    if (columns->count == 0)
        columns->items = allocate(run, 1, sizeof *columns->items);
    if (run->given.observations && columns->count == 0)
        columns->items[columns->count++] = "x";
    mkv_column *expected = allocate(run, columns->count, sizeof *expected);
    for (size_t i = 0; i < columns->count; i++)
        expected[i] = split_request(run, columns->items[i]).column;
    mkv_status status = read_table(run, expected, columns->count);
    return status || columns->count > 0 ? status : choose_column(run, columns);
}

static mkv_status resolve(job *run, request *wanted) {
    mkv_column *column = &wanted->column;
    size_t found;
    mkv_status status = mkv_table_find(run->table, column->name, &found, &run->error);
    if (status)
        return status;
    column->name = mkv_table_name(run->table, found);
    if (!wanted->family)
        wanted->family = !mkv_table_is_numeric(run->table, found) || is_in(run, found, &run->given.labels, 1)
                             ? "categorical"
                         : run->given.components                          ? "gaussian-mixture"
                         : run->given.lags || run->given.covariates.count ? "regression"
                                                                          : "gaussian";
    if (strcasecmp(wanted->family, "gaussian") == 0 && (run->given.lags || run->given.covariates.count))
        wanted->family = "regression";
    if (mkv_family_observes(wanted->family, &column->kind, &wanted->traits, &run->error))
        return MKV_BAD_ARGUMENT;
    const char **symbols;
    if (column->kind == MKV_SYMBOLS &&
        !(status = mkv_table_symbols(run->table, found, &symbols, &column->n_symbols, &run->error)))
        column->symbols = own(run, symbols);
    return status;
}

static bool are_joint(const request *a, const request *b) {
    return a == b || ((a->traits & MKV_TAKES_COLUMNS) && strcasecmp(a->family, b->family) == 0);
}

mkv_status respell(job *run, word_list *names) {
    for (size_t i = 0, found; i < names->count; i++) {
        if (mkv_table_find(run->table, names->items[i], &found, &run->error))
            return MKV_BAD_DATA;
        names->items[i] = mkv_table_name(run->table, found);
    }
    return MKV_OK;
}

/* 0 if --trials names a column. */
static size_t count_of_trials(const job *run) {
    const char *text = run->given.trials;
    return text && !text[strspn(text, "0123456789")] ? strtoull(text, nullptr, 10) : 0;
}

static mkv_emission_spec emission_for(job *run, const request *wanted, const char **names) {
    const settings *given = &run->given;
    mkv_emission_spec emission = {wanted->family, .columns = names, .n_symbols = wanted->column.n_symbols,
                                  .symbols = wanted->column.symbols};
    if (wanted->traits & MKV_TAKES_COVARIANCE)
        emission.covariance = given->covariance;
    if (wanted->traits & MKV_TAKES_COMPONENTS)
        emission.n_components = given->components ? given->components : DEFAULT_COMPONENTS;
    if (wanted->traits & MKV_TAKES_TRIALS)
        emission.n_trials = count_of_trials(run);
    if ((wanted->traits & MKV_TAKES_TRIALS_COLUMN) && given->trials && emission.n_trials == 0) {
        emission.covariates = &given->trials;
        emission.n_covariates = 1;
    }
    if (wanted->traits & MKV_TAKES_INPUTS) {
        emission.covariates = given->covariates.items;
        emission.n_covariates = given->covariates.count;
        emission.n_lags = given->lags;
    }
    return emission;
}

/* Labels that are modelled themselves show their state for certain, which makes a plain Markov chain. */
static void show_states(job *run, const mkv_model_spec *shape, mkv_emission_spec *emission) {
    size_t n = emission->n_symbols = shape->n_states;
    double *identity = allocate(run, n, n * sizeof *identity);
    for (size_t k = 0; k < n; k++)
        identity[k * n + k] = 1;
    emission->symbols = shape->states;
    *emission->fields = (mkv_field){"probabilities", identity};
}

/* A joint family's columns become one emission, at the place of the first. */
static void group_emissions(job *run, const request *wanted, size_t count, mkv_model_spec *shape) {
    mkv_emission_spec *emissions = allocate(run, count, sizeof *emissions);
    const char **names = allocate(run, count, sizeof *names);
    bool *is_placed = allocate(run, count, sizeof *is_placed);
    for (size_t i = 0, n_placed = 0; i < count; i++) {
        if (is_placed[i])
            continue;
        mkv_emission_spec *emission = &emissions[shape->n_emissions++];
        *emission = emission_for(run, &wanted[i], names + n_placed);
        if (run->given.labels && wanted[i].column.kind == MKV_SYMBOLS &&
            strcmp(wanted[i].column.name, run->given.labels) == 0)
            show_states(run, shape, emission);
        for (size_t j = i; j < count; j++)
            if (are_joint(&wanted[i], &wanted[j])) {
                is_placed[j] = true;
                names[n_placed++] = wanted[j].column.name;
                emission->n_columns++;
            }
    }
    shape->emissions = emissions;
}

static mkv_status check_options_apply(job *run, const request *wanted, size_t count) {
    const settings *given = &run->given;
    unsigned traits = 0;
    bool any_numbers = false;
    for (size_t i = 0; i < count; i++) {
        traits |= wanted[i].traits;
        any_numbers |= wanted[i].column.kind != MKV_SYMBOLS;
    }
    const struct {
        bool is_amiss;
        const char *message;
    } checks[] = {
        {given->components && !(traits & MKV_TAKES_COMPONENTS),
         "--components needs a gaussian-mixture column"},
        {given->covariance && !(traits & MKV_TAKES_COVARIANCE), "--covariance needs a Gaussian column"},
        {(given->lags || given->covariates.count) && !(traits & MKV_TAKES_INPUTS),
         "--lags and --covariate need a Gaussian column"},
        {given->trials && !(traits & (count_of_trials(run) ? MKV_TAKES_TRIALS : MKV_TAKES_TRIALS_COLUMN)),
         "--trials needs a binomial column"},
        {!given->trials && (traits & MKV_TAKES_TRIALS_COLUMN), "a binomial column needs --trials"},
        {given->transform && !any_numbers, "--transform needs a column of numbers"},
        {given->longest_stay && !given->durations, "--longest-stay needs --durations"},
        {given->transition_covariates.count && given->transition_columns.count,
         "--transition-covariate and --transition-columns cannot be combined"},
    };
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++)
        if (checks[i].is_amiss)
            return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "%s", checks[i].message);
    return MKV_OK;
}

static mkv_status shape_chain(job *run, mkv_model_spec *shape) {
    settings *given = &run->given;
    word_list *driving =
        given->transition_columns.count ? &given->transition_columns : &given->transition_covariates;
    shape->topology =
        given->topology && strcmp(given->topology, "all") != 0 ? MKV_LEFT_TO_RIGHT : MKV_ALL_MOVES;
    shape->has_end = given->end;
    shape->effects = (mkv_effects_spec){driving->items, driving->count,
                                        .are_probabilities = given->transition_columns.count > 0};
    shape->durations = (mkv_durations_spec){given->durations, given->longest_stay};
    if (given->transform && mkv_transform_named(given->transform, &shape->transform, &run->error))
        return MKV_BAD_ARGUMENT;
    if (respell(run, driving) || respell(run, &given->covariates) ||
        respell(run, &(word_list){&given->trials, given->trials && count_of_trials(run) == 0}))
        return MKV_BAD_DATA;
    return MKV_OK;
}

mkv_status sketch_from_options(job *run, size_t n_states) {
    word_list *columns = &run->given.columns;
    mkv_model_spec shape = {.n_states = n_states};
    mkv_status status = read_table_and_columns(run, columns);
    request *wanted = allocate(run, columns->count, sizeof *wanted);
    for (size_t i = 0; !status && i < columns->count; i++) {
        wanted[i] = split_request(run, columns->items[i]);
        status = resolve(run, &wanted[i]);
    }
    if (status || (status = check_options_apply(run, wanted, columns->count)) ||
        (status = shape_chain(run, &shape)))
        return status;
    mkv_column *modelled = allocate(run, columns->count, sizeof *modelled);
    for (size_t i = 0; i < columns->count; i++)
        modelled[i] = wanted[i].column;
    if (run->given.labels && (status = name_states_by_labels(run, modelled, columns->count, &shape)))
        return status;
    group_emissions(run, wanted, columns->count, &shape);
    return mkv_model_sketch(&shape, &NOTES, &run->model, &run->error);
}
