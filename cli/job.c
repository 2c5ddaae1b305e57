/* A job's memory and messages. */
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
