#include "print.h"

/* A forecast is of the transformed value, so its name says so. */
static const char *quantity_name(job *run, const mkv_column *column) {
    static const char *const prefixes[] = {[MKV_AS_IS] = "",
                                           [MKV_LOG] = "log_",
                                           [MKV_DIFFERENCE] = "difference_",
                                           [MKV_LOG_RETURN] = "log_return_"};
    return formatted(run, "%s%s", prefixes[mkv_model_transform(run->model)], column->name);
}

static bool has_interval(const mkv_column *column) {
    return column->kind == MKV_REALS || column->kind == MKV_COUNTS;
}

static void write_header(job *run) {
    const mkv_column *columns = mkv_model_columns(run->model);
    size_t n_columns = mkv_model_n_columns(run->model), n_states = mkv_model_n_states(run->model),
           count = 1 + n_states;
    for (size_t c = 0; c < n_columns; c++)
        count += has_interval(&columns[c]) ? 3 : columns[c].n_symbols;
    const char **names = allocate(run, count, sizeof *names), **name = names + 1 + n_states;
    names[0] = "step";
    memcpy(names + 1, probability_names(run), n_states * sizeof *names);
    for (const mkv_column *column = columns; column < columns + n_columns; column++) {
        for (size_t i = 0; i < column->n_symbols; i++)
            *name++ = formatted(run, "p_%s_%s", column->name, column->symbols[i]);
        for (size_t i = 0; has_interval(column) && i < 3; i++)
            *name++ = formatted(run, "%s_%s", (const char *[]){"mean", "lower", "upper"}[i],
                                quantity_name(run, column));
    }
    if (run->given.sequence) {
        mkv_csv_write_cell(input_name(run, run->given.sequence, names, count), run->out);
        fputc(',', run->out);
    }
    fputs(names[0], run->out);
    for (size_t i = 1; i < count; i++)
        csv_text(run, names[i]);
    fputc('\n', run->out);
}

static mkv_status write_column(job *run, const double *states, size_t column, double *symbols) {
    const mkv_column *about = &mkv_model_columns(run->model)[column];
    if (about->kind == MKV_SYMBOLS) {
        mkv_status status = mkv_expect_symbols(run->model, states, column, symbols, &run->error);
        csv_probabilities(run, symbols, status ? 0 : about->n_symbols);
        return status;
    }
    if (!has_interval(about))
        return MKV_OK;
    mkv_interval interval;
    mkv_status status =
        mkv_expect_number(run->model, states, column, run->given.level, &interval, &run->error);
    if (!status)
        fprintf(run->out, ",%.15g,%.15g,%.15g", interval.mean, interval.lower, interval.upper);
    return status;
}

mkv_status run_forecast(job *run) {
    const mkv_data *data = &run->observations.data;
    size_t n_states = mkv_model_n_states(run->model), n_columns = mkv_model_n_columns(run->model),
           most_symbols = 0;
    if (run->given.level >= 1)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--level takes a probability below 1, such as 0.95");
    for (size_t c = 0; c < n_columns; c++)
        if (mkv_model_columns(run->model)[c].n_symbols > most_symbols)
            most_symbols = mkv_model_columns(run->model)[c].n_symbols;
    double *symbols = allocate(run, most_symbols, sizeof *symbols);
    double *states = allocate(run, run->given.steps, data->n_sequences * n_states * sizeof *states);
    mkv_status status =
        placed(run, mkv_forecast(run->model, data, &run->options, run->given.steps, states, &run->error));
    if (!status)
        write_header(run);
    for (size_t row = 0; !status && row < data->n_sequences * run->given.steps; row++, states += n_states) {
        if (run->given.sequence) {
            mkv_csv_write_cell(sequence_id(run, row / run->given.steps), run->out);
            fputc(',', run->out);
        }
        fprintf(run->out, "%zu", row % run->given.steps + 1);
        csv_probabilities(run, states, n_states);
        for (size_t c = 0; !status && c < n_columns; c++)
            status = write_column(run, states, c, symbols);
        fputc('\n', run->out);
    }
    return status;
}
