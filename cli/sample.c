/* A sample is written as the other commands read it: with the model's transform undone. */
#include "digits.h"
#include "print.h"

#include <math.h>

constexpr int DEFAULT_LENGTH = 100;

static void write_header(job *run) {
    size_t width = count_columns(run), n_results = run->system ? count_states(run) : 1;
    const char **names = allocate(run, width + n_results, sizeof *names);
    memcpy(names + width, run->system ? state_names_after(run, "state_") : (const char *[]){"state"},
           n_results * sizeof *names);
    for (size_t c = 0; c < width; c++)
        names[c] = columns_of(run)[c].name;
    for (size_t c = 0; c < width + n_results; c++) {
        bool is_taken = c < width && input_name(run, names[c], names + width, n_results) != names[c];
        mkv_csv_write_cell(is_taken ? input_name(run, names[c], names, width + n_results) : names[c],
                           run->out);
        fputc(c + 1 < width + n_results ? ',' : '\n', run->out);
    }
}

/* Fifteen digits are much quicker than all. They would blur a value far from zero, or put a share on its
 * bound. */
static void write_number(double value, FILE *out) {
    char text[DIGITS_SIZE];
    if (fabs(value) < 1e6 && fabs(1 - value) > 1e-6)
        fwrite_unlocked(text, 1, format_digits(value, MOST_DIGITS, text), out);
    else
        fputs(mkv_format_number(value, text), out);
}

static void write_values(const job *run, const double *values) {
    for (size_t c = 0; c < count_columns(run); c++) {
        const mkv_column *column = &columns_of(run)[c];
        if (c > 0)
            putc_unlocked(',', run->out);
        if (!isnan(values[c]) && column->kind == MKV_SYMBOLS)
            mkv_csv_write_cell(column->symbols[(size_t)values[c]], run->out);
        else if (!isnan(values[c]))
            write_number(values[c], run->out);
    }
}

/* The rows to fill, with any covariates. A transform and lags use up the first ones. */
static mkv_status make_room(job *run, size_t n_used_up, double **values, size_t *n_rows) {
    size_t width = count_columns(run);
    if (!run->given.covariates_path) {
        size_t length = run->given.length ? run->given.length : DEFAULT_LENGTH;
        *n_rows = length < SIZE_MAX - n_used_up ? n_used_up + length : SIZE_MAX;
        if ((double)*n_rows * (double)(width + 1) * sizeof(double) > run->memory_limit)
            fail_for_memory(run);
        *values = allocate(run, *n_rows, width * sizeof **values);
        for (size_t cell = 0; cell < *n_rows * width; cell++)
            (*values)[cell] = NAN;
        return columns_of(run)[width - 1 - (columns_of(run)[width - 1].kind == MKV_TIMES)].kind !=
                       MKV_COVARIATES
                   ? MKV_OK
                   : mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                              "this model needs a table of its covariates, from --covariates");
    }
    if (run->given.length) {
        mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--covariates sets the length");
        return MKV_BAD_ARGUMENT;
    }
    mkv_status status = read_covariates(run, run->given.covariates_path, values);
    if (status)
        return status;
    *n_rows = *run->covariates.data.lengths;
    return *n_rows > n_used_up ? MKV_OK
                               : mkv_fail(&run->error, MKV_BAD_DATA, "%s: there are too few rows for a step",
                                          run->given.covariates_path);
}

/* The rows, of which the first `n_used_up` have no state, and the states of either sort. */
typedef struct {
    double *values, *coordinates;
    size_t *states, n_rows, n_used_up;
} drawing;

static mkv_status draw(job *run, drawing *drawn) {
    size_t width = count_columns(run), lag = mkv_transform_lag(transform_of(run)), n = count_states(run);
    double *steps = drawn->values + lag * width;
    if (run->system) {
        drawn->coordinates = allocate(run, drawn->n_rows, n * sizeof(double));
        return mkv_system_sample(run->system, drawn->n_rows - lag, run->given.seed, steps,
                                 drawn->coordinates + lag * n, &run->error);
    }
    drawn->states = allocate(run, drawn->n_rows, sizeof(size_t));
    mkv_status status = mkv_sample_given(run->model, drawn->n_rows - lag, run->given.seed, steps,
                                         drawn->states + lag, &run->error);
    while (!status && drawn->states[drawn->n_rows - 1] == MKV_NOWHERE)
        drawn->n_rows--;
    return status;
}

mkv_status run_sample(job *run) {
    size_t width = count_columns(run), n = count_states(run);
    drawing drawn = {.n_used_up = mkv_transform_lag(transform_of(run)) + count_lags(run)};
    mkv_status status = make_room(run, drawn.n_used_up, &drawn.values, &drawn.n_rows);
    if (status || (status = draw(run, &drawn)) ||
        (status = mkv_untransform(transform_of(run), columns_of(run), width, drawn.values, drawn.n_rows,
                                  &run->error)))
        return status;
    write_header(run);
    for (size_t row = 0; row < drawn.n_rows && !ferror(run->out); row++) {
        write_values(run, drawn.values + row * width);
        for (size_t i = 0; drawn.coordinates && i < n; i++)
            csv_real(run, row < drawn.n_used_up ? NAN : drawn.coordinates[row * n + i]);
        if (drawn.states)
            csv_text(run, row < drawn.n_used_up ? "" : states_of(run)[drawn.states[row]]);
        fputc('\n', run->out);
    }
    return MKV_OK;
}
