/* A job's memory and messages. */
#include "cli.h"

#include <stdarg.h>

void fail_for_memory(job *run) {
    note("out of memory: this job needs more than the limit of %.0f MB (see --memory)",
         run->memory_limit / 1e6);
    job_clear(run);
    exit(EXIT_FAILURE);
}

void *own(job *run, void *block) {
    /* The list doubles whenever its length is a power of two. */
    bool is_full = (run->n_owned & (run->n_owned - 1)) == 0;
    void **owned =
        block && is_full ? reallocarray(run->owned, 2 * run->n_owned + 1, sizeof *owned) : run->owned;
    if (!block || !owned) {
        free(block);
        fail_for_memory(run);
    }
    run->owned = owned;
    return owned[run->n_owned++] = block;
}

void *allocate(job *run, size_t count, size_t size) {
    return own(run, calloc(count ? count : 1, size ? size : 1));
}

/* An array that has been outgrown stays with the job, which at most doubles its cost. */
void reserve(job *run, void *array_pointer, size_t *capacity, size_t count, size_t size) {
    if (count <= *capacity)
        return;
    void *old, *larger = allocate(run, 2 * count, size);
    memcpy(&old, array_pointer, sizeof old);
    if (old)
        memcpy(larger, old, *capacity * size);
    memcpy(array_pointer, &larger, sizeof larger);
    *capacity = 2 * count;
}

char *formatted(job *run, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return own(run, length < 0 ? nullptr : text);
}

void job_clear(job *run) {
    mkv_output_abandon(&run->output);
    for (size_t i = 0; i < MOST_SIDE_OUTPUTS; i++)
        mkv_output_abandon(&run->side_outputs[i]);
    mkv_blocks_free(run->blocks);
    mkv_observations_clear(&run->observations);
    mkv_observations_clear(&run->covariates);
    mkv_table_free(run->covariate_table);
    mkv_parameters_clear(&run->parameters);
    mkv_table_free(run->table);
    mkv_model_free(run->model);
    mkv_system_free(run->system);
    for (size_t i = 0; i < run->n_owned; i++)
        free(run->owned[i]);
    free(run->owned);
}

/* How many bytes the control character here has, or 0. */
static size_t control_size(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    return *bytes == 0xc2 && bytes[1] >= 0x80 && bytes[1] < 0xa0 ? 2 : *bytes < ' ' || *bytes == 0x7f;
}

static char *blank_controls(char *text) {
    for (char *c = text; *c; c++)
        memset(c, ' ', control_size(c));
    return text;
}

const char *printable(job *run, const char *text) {
    const char *first = text;
    while (control_size(first) == 0)
        first++;
    return *first ? blank_controls(formatted(run, "%s", text)) : text;
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    blank_controls(text);
    clear_progress();
    fprintf(stderr, "markovia: %s\n", text);
}

static void say(void *kind, const char *text) {
    note("%s: %s", (const char *)kind, text);
}

const mkv_notes NOTES = {say, "note"}, WARNINGS = {say, "warning"};
