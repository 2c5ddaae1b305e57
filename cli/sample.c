/* A sample is written as the other commands read it: with the model's transform undone. */
#include "print.h"

#include <math.h>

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

mkv_status run_sample(job *run) {
    size_t width = mkv_model_n_columns(run->model), length = run->given.length;
    size_t lag = mkv_transform_lag(mkv_model_transform(run->model));
    size_t *states = allocate(run, length, sizeof *states);
    double *values = allocate(run, lag + length, width * sizeof *values);
    mkv_status status =
        mkv_sample(run->model, length, run->given.seed, values + lag * width, states, &run->error);
    if (status || (status = mkv_untransform(run->model, values, lag + length, &run->error)))
        return status;
    write_header(run);
    for (size_t row = 0; row < lag + length && !ferror(run->out); row++)
        write_row(run, values + row * width,
                  row < lag ? "" : mkv_model_states(run->model)[states[row - lag]]);
    return MKV_OK;
}
