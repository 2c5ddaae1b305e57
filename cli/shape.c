#include "shape.h"

#include <strings.h>

enum { DEFAULT_STATES = 2, DEFAULT_COMPONENTS = 2 };

typedef struct {
    mkv_column column;
    const char *family;
    bool is_joint;
} request;

/* NAME or NAME:FAMILY. A name may have a colon of its own, if the table has such a column. */
static request split_request(job *run, const char *text) {
    const char *colon = strrchr(text, ':');
    size_t found;
    if (!colon || (run->table && mkv_table_find(run->table, text, &found, NULL) == MKV_OK))
        return (request){.column.name = text};
    return (request){.column.name = formatted(run, "%.*s", (int)(colon - text), text), .family = colon + 1};
}

/* With no --column, the one column that is not an index of the rows. */
static mkv_status choose_column(job *run, word_list *columns) {
    size_t n_columns = mkv_table_n_columns(run->table), sequence = MKV_NOWHERE, n_plausible = 0;
    if (run->given.sequence && mkv_table_find(run->table, run->given.sequence, &sequence, &run->error))
        return MKV_BAD_DATA;
    const char *all = "";
    for (size_t c = 0; c < n_columns; c++) {
        const char *name = mkv_table_name(run->table, c);
        all = strlen(all) > 400 ? all : formatted(run, "%s%s\"%s\"", all, c ? ", " : "", name);
        if (c != sequence && *name && (n_columns == 1 || !mkv_table_is_index(run->table, c)) &&
            n_plausible++ == 0)
            columns->items[columns->count++] = name;
    }
    if (n_plausible != 1)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "say which columns to model with --column (the table has %s)", all);
    char *end;
    if (strtod(columns->items[0], &end) != 0 && !*end)
        return mkv_fail(&run->error, MKV_BAD_DATA,
                        "%s:1: the first line must name the columns, and \"%s\" is a number",
                        run->given.data_path, columns->items[0]);
    if (n_columns > 1)
        note("note: modelling column \"%s\"", columns->items[0]);
    return MKV_OK;
}

static mkv_status read_table_and_columns(job *run, word_list *columns) {
    if (run->given.observations && columns->count == 0)
        columns->items[columns->count++] = "x";
    const char **names = allocate(run, columns->count, sizeof *names);
    for (size_t i = 0; i < columns->count; i++)
        names[i] = split_request(run, columns->items[i]).column.name;
    mkv_status status = read_table(run, names, columns->count);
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
        wanted->family = !mkv_table_is_numeric(run->table, found) ? "categorical"
                         : run->given.components                  ? "gaussian-mixture"
                                                                  : "gaussian";
    if (mkv_family_observes(wanted->family, &column->kind, &wanted->is_joint, &run->error))
        return MKV_BAD_ARGUMENT;
    const char **symbols;
    if (column->kind == MKV_SYMBOLS &&
        !(status = mkv_table_symbols(run->table, found, &symbols, &column->n_symbols, &run->error)))
        column->symbols = own(run, symbols);
    return status;
}

static bool are_joint(const request *a, const request *b) {
    return a == b || (a->is_joint && strcasecmp(a->family, b->family) == 0);
}

static bool is_mixture(const request *wanted) {
    return strcasecmp(wanted->family, "gaussian-mixture") == 0;
}

/* A joint family's columns become one emission, at the place of the first. Returns the columns in the model's
 * order. */
static mkv_column *group_emissions(job *run, const request *wanted, size_t count, mkv_model_spec *shape) {
    mkv_emission_spec *emissions = allocate(run, count, sizeof *emissions);
    mkv_column *columns = allocate(run, count, sizeof *columns);
    const char **names = allocate(run, count, sizeof *names);
    bool *is_placed = allocate(run, count, sizeof *is_placed);
    size_t n_components = run->given.components ? run->given.components : DEFAULT_COMPONENTS;
    for (size_t i = 0, n_placed = 0; i < count; i++) {
        if (is_placed[i])
            continue;
        mkv_emission_spec *emission = &emissions[shape->n_emissions++];
        *emission = (mkv_emission_spec){.family = wanted[i].family,
                                        .columns = names + n_placed,
                                        .n_symbols = wanted[i].column.n_symbols,
                                        .symbols = wanted[i].column.symbols,
                                        .covariance =
                                            wanted[i].column.kind == MKV_REALS ? run->given.covariance : NULL,
                                        .n_components = is_mixture(&wanted[i]) ? n_components : 0};
        for (size_t j = i; j < count; j++)
            if (are_joint(&wanted[i], &wanted[j])) {
                is_placed[j] = true;
                columns[n_placed] = wanted[j].column;
                names[n_placed++] = wanted[j].column.name;
                emission->n_columns++;
            }
    }
    shape->emissions = emissions;
    return columns;
}

static mkv_status check_options_apply(job *run, const request *wanted, size_t count) {
    bool any_reals = false, any_mixture = false, any_numbers = false;
    for (size_t i = 0; i < count; i++) {
        any_reals |= wanted[i].column.kind == MKV_REALS;
        any_mixture |= is_mixture(&wanted[i]);
        any_numbers |= wanted[i].column.kind != MKV_SYMBOLS;
    }
    if (run->given.components && !any_mixture)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--components needs a gaussian-mixture column");
    if (run->given.covariance && !any_reals)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--covariance needs a Gaussian column");
    if (run->given.transform && !any_numbers)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--transform needs a column of numbers");
    return MKV_OK;
}

mkv_status read_data_and_shape(job *run, mkv_model_spec *shape) {
    word_list *columns = &run->given.columns;
    *shape = (mkv_model_spec){.n_states = run->given.states ? run->given.states : DEFAULT_STATES};
    mkv_status status = read_table_and_columns(run, columns);
    request *wanted = allocate(run, columns->count, sizeof *wanted);
    for (size_t i = 0; !status && i < columns->count; i++) {
        wanted[i] = split_request(run, columns->items[i]);
        status = resolve(run, &wanted[i]);
    }
    if (!status)
        status = check_options_apply(run, wanted, columns->count);
    if (!status && run->given.transform)
        status = mkv_transform_named(run->given.transform, &shape->transform, &run->error);
    if (status)
        return status;
    return read_observations(run,
                             (mkv_selection){.columns = group_emissions(run, wanted, columns->count, shape),
                                             .n_columns = columns->count,
                                             .transform = shape->transform});
}
