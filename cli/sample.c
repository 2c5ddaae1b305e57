/* A sample is written as the other commands read it: with the model's transform undone. */
#include "print.h"

#include <math.h>

enum { DEFAULT_LENGTH = 100 };

static void write_header(job *run) {
    size_t width = mkv_model_n_columns(run->model);
    const char **names = allocate(run, width + 1, sizeof *names);
    names[width] = "state";
    for (size_t c = 0; c < width; c++)
        names[c] = mkv_model_columns(run->model)[c].name;
    for (size_t c = 0; c < width; c++) {
        mkv_csv_write_cell(strcmp(names[c], "state") == 0 ? input_name(run, names[c], names, width + 1)
                                                          : names[c],
                           run->out);
        fputc(',', run->out);
    }
    fputs("state\n", run->out);
}

static void write_row(const job *run, const double *values, const char *state) {
    for (size_t c = 0; c < mkv_model_n_columns(run->model); c++) {
        const mkv_column *column = &mkv_model_columns(run->model)[c];
        char number[MKV_NUMBER_SIZE];
        if (!isnan(values[c]))
            mkv_csv_write_cell(column->kind == MKV_SYMBOLS ? column->symbols[(size_t)values[c]]
                                                           : mkv_format_number(values[c], number),
                               run->out);
        fputc(',', run->out);
    }
    mkv_csv_write_cell(state, run->out);
    fputc('\n', run->out);
}

/* The rows to fill, with any covariates. A transform and lags use up the first ones. */
static mkv_status make_room(job *run, size_t n_used_up, double **values, size_t *n_rows) {
    size_t width = mkv_model_n_columns(run->model);
    covariate_rows given;
    if (!run->given.covariates_path) {
        size_t length = run->given.length ? run->given.length : DEFAULT_LENGTH;
        *n_rows = length < SIZE_MAX - n_used_up ? n_used_up + length : SIZE_MAX;
        if ((double)*n_rows * (double)(width + 1) * sizeof(double) > run->memory_limit)
            fail_for_memory(run);
        *values = allocate(run, *n_rows, width * sizeof **values);
        for (size_t cell = 0; cell < *n_rows * width; cell++)
            (*values)[cell] = NAN;
        return mkv_model_columns(run->model)[width - 1].kind != MKV_COVARIATES
                   ? MKV_OK
                   : mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                              "this model needs a table of its covariates, from --covariates");
    }
    if (run->given.length)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--covariates sets the length");
    mkv_status status = read_covariates(run, run->given.covariates_path, &given);
    if (status)
        return status;
    *values = given.rows;
    *n_rows = *given.lengths;
    return *n_rows > n_used_up ? MKV_OK
                               : mkv_fail(&run->error, MKV_BAD_DATA, "%s: there are too few rows for a step",
                                          run->given.covariates_path);
}

mkv_status run_sample(job *run) {
    size_t width = mkv_model_n_columns(run->model), lag = mkv_transform_lag(mkv_model_transform(run->model));
    size_t n_used_up = lag + mkv_model_n_lags(run->model), n_rows = 0;
    double *values = NULL;
    mkv_status status = make_room(run, n_used_up, &values, &n_rows);
    size_t *states = allocate(run, n_rows, sizeof *states);
    if (status || (status = mkv_sample_given(run->model, n_rows - lag, run->given.seed, values + lag * width,
                                             states + lag, &run->error)))
        return status;
    while (states[n_rows - 1] == MKV_NOWHERE)
        n_rows--;
    if ((status = mkv_untransform(run->model, values, n_rows, &run->error)))
        return status;
    write_header(run);
    for (size_t row = 0; row < n_rows && !ferror(run->out); row++)
        write_row(run, values + row * width,
                  row < n_used_up ? "" : mkv_model_states(run->model)[states[row]]);
    return MKV_OK;
}
