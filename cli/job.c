/* A job's memory and inputs. */
#include "cli.h"

#include <math.h>
#include <stdarg.h>

void *own(job *run, void *block) {
    /* The list doubles whenever its length is a power of two. */
    bool is_full = (run->n_owned & (run->n_owned - 1)) == 0;
    void **owned =
        block && is_full ? reallocarray(run->owned, 2 * run->n_owned + 1, sizeof *owned) : run->owned;
    if (!block || !owned) {
        note("out of memory");
        mkv_output_abandon(&run->output);
        exit(EXIT_FAILURE);
    }
    run->owned = owned;
    return owned[run->n_owned++] = block;
}

void *allocate(job *run, size_t count, size_t size) {
    return own(run, calloc(count ? count : 1, size ? size : 1));
}

char *formatted(job *run, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return own(run, length < 0 ? NULL : text);
}

void job_clear(job *run) {
    mkv_output_abandon(&run->output);
    mkv_observations_clear(&run->observations);
    mkv_parameters_clear(&run->parameters);
    mkv_table_free(run->table);
    mkv_model_free(run->model);
    for (size_t i = 0; i < run->n_owned; i++)
        free(run->owned[i]);
    free(run->owned);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    clear_progress();
    fputs("markovia: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

static void say(void *kind, const char *text) {
    note("%s: %s", (const char *)kind, text);
}

const mkv_notes NOTES = {say, "note"}, WARNINGS = {say, "warning"};

mkv_status read_table(job *run, const char *const *columns, size_t n_columns) {
    const settings *given = &run->given;
    if (given->observations)
        return mkv_table_from_words(given->observations, columns, n_columns, &run->table, &run->error);
    mkv_empty_lines empty_lines = MKV_EMPTY_LINES_REFUSED;
    if (given->empty_lines)
        empty_lines =
            strcmp(given->empty_lines, "skip") == 0 ? MKV_EMPTY_LINES_SKIPPED : MKV_EMPTY_LINES_MISSING;
    return mkv_table_read(given->data_path, empty_lines, &run->table, &run->error);
}

mkv_status read_data_for_model(job *run) {
    const mkv_model *model = run->model;
    mkv_selection selection = {
        mkv_model_columns(model),
        mkv_model_n_columns(model),
        mkv_model_transform(model),
        run->given.sequence,
        mkv_model_n_lags(model),
        {run->given.labels, MKV_SYMBOLS, mkv_model_n_states(model), mkv_model_states(model)},
        run->given.weights};
    const char **names = allocate(run, selection.n_columns, sizeof *names);
    for (size_t column = 0; column < selection.n_columns; column++)
        names[column] = selection.columns[column].name;
    mkv_status status = run->table ? MKV_OK : read_table(run, names, selection.n_columns);
    return status ? status
                  : mkv_observations_read(run->table, &selection, &NOTES, &run->observations, &run->error);
}

static void spread_covariates(job *run, const mkv_observations *read, covariate_rows *found) {
    size_t width = mkv_model_n_columns(run->model), first = width - read->data.n_columns,
           n = read->data.n_sequences;
    *found = (covariate_rows){allocate(run, read->data.n_rows, width * sizeof(double)), n,
                              allocate(run, n, sizeof(size_t)), allocate(run, n, sizeof(char *))};
    for (size_t cell = 0; cell < read->data.n_rows * width; cell++)
        found->rows[cell] =
            cell % width < first
                ? NAN
                : read->data.values[cell / width * read->data.n_columns + cell % width - first];
    for (size_t s = 0; s < n; s++) {
        found->lengths[s] = read->data.lengths[s];
        found->ids[s] = formatted(run, "%s", read->ids ? read->ids[s] : "1");
    }
}

/* A model's covariates are its last columns. */
mkv_status read_covariates(job *run, const char *path, covariate_rows *found) {
    mkv_selection selection = {mkv_model_columns(run->model), mkv_model_n_columns(run->model),
                               .sequence = run->given.sequence};
    for (; selection.n_columns > 0 && selection.columns->kind != MKV_COVARIATES; selection.n_columns--)
        selection.columns++;
    if (selection.n_columns == 0)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "the model has no covariates to read from %s", path);
    mkv_table *table;
    mkv_observations read = {0};
    mkv_status status = mkv_table_read(path, MKV_EMPTY_LINES_REFUSED, &table, &run->error);
    if (!status && !(status = mkv_observations_read(table, &selection, &NOTES, &read, &run->error)))
        spread_covariates(run, &read, found);
    mkv_observations_clear(&read);
    mkv_table_free(table);
    return status;
}

const char *quantity_name(job *run, const mkv_column *column) {
    static const char *const prefixes[] = {[MKV_AS_IS] = "",
                                           [MKV_LOG] = "log_",
                                           [MKV_DIFFERENCE] = "difference_",
                                           [MKV_LOG_RETURN] = "log_return_"};
    return formatted(run, "%s%s", prefixes[mkv_model_transform(run->model)], column->name);
}

mkv_status placed(job *run, mkv_status status) {
    clear_progress();
    if (status)
        mkv_observations_place_error(&run->observations, &run->error);
    return status;
}

const char *sequence_id(const job *run, size_t sequence) {
    return run->observations.ids ? run->observations.ids[sequence] : "1";
}

size_t steps_in(const job *run, size_t sequence) {
    size_t length = run->observations.data.lengths[sequence], n_lags = mkv_model_n_lags(run->model);
    return length > n_lags ? length - n_lags : 0;
}

size_t count_steps(const job *run) {
    size_t count = 0;
    for (size_t s = 0; s < run->observations.data.n_sequences; s++)
        count += steps_in(run, s);
    return count;
}
