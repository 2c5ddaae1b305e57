/* A job's memory and inputs. */
#include "cli.h"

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

static void say(void *context, const char *text) {
    (void)context;
    note("note: %s", text);
}

const mkv_notes NOTES = {say, NULL};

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

mkv_status read_observations(job *run, mkv_selection selection) {
    selection.sequence = run->given.sequence;
    return mkv_observations_read(run->table, &selection, &NOTES, &run->observations, &run->error);
}

mkv_status read_data_for_model(job *run) {
    mkv_selection selection = {.columns = mkv_model_columns(run->model),
                               .n_columns = mkv_model_n_columns(run->model),
                               .transform = mkv_model_transform(run->model)};
    const char **names = allocate(run, selection.n_columns, sizeof *names);
    for (size_t column = 0; column < selection.n_columns; column++)
        names[column] = selection.columns[column].name;
    mkv_status status = read_table(run, names, selection.n_columns);
    return status ? status : read_observations(run, selection);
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
