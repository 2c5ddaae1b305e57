#include "print.h"

static void write_header(job *run) {
    const mkv_column *columns = columns_of(run);
    size_t n_columns = count_columns(run), n_states = count_states(run), count = 1 + n_states;
    for (size_t c = 0; c < n_columns; c++)
        count += holds_numbers(&columns[c]) ? 3 : columns[c].n_symbols;
    const char **names = allocate(run, count, sizeof *names), **name = names + 1 + n_states;
    names[0] = "step";
    memcpy(names + 1, state_names_after(run, "p_"), n_states * sizeof *names);
    for (const mkv_column *column = columns; column < columns + n_columns; column++) {
        for (size_t i = 0; i < column->n_symbols; i++)
            *name++ = formatted(run, "p_%s_%s", column->name, column->symbols[i]);
        for (size_t i = 0; holds_numbers(column) && i < 3; i++)
            *name++ = formatted(run, "%s_%s", (const char *[]){"mean", "lower", "upper"}[i],
                                quantity_name(run, column));
    }
    csv_forecast_header(run, names, count);
}

static void write_step(job *run, const double *states, const mkv_interval *intervals, double *symbols) {
    csv_probabilities(run, states, count_states(run));
    for (size_t c = 0; c < count_columns(run); c++) {
        const mkv_column *about = &columns_of(run)[c];
        if (about->kind == MKV_SYMBOLS &&
            mkv_expect_symbols(run->model, states, c, symbols, nullptr) == MKV_OK)
            csv_probabilities(run, symbols, about->n_symbols);
        if (holds_numbers(about))
            csv_interval(run, intervals[c]);
    }
    fputc('\n', run->out);
}

mkv_status run_forecast(job *run) {
    const mkv_data *data = &run->observations.data;
    size_t n_states = count_states(run), n_columns = count_columns(run), most_symbols = 0;
    mkv_horizon horizon = {run->given.steps ? run->given.steps : 1, run->given.level};
    mkv_status status = run->given.future ? read_future(run, &horizon) : MKV_OK;
    if (status)
        return status;
    for (size_t c = 0; c < n_columns; c++)
        if (columns_of(run)[c].n_symbols > most_symbols)
            most_symbols = columns_of(run)[c].n_symbols;
    double *symbols = allocate(run, most_symbols, sizeof *symbols);
    double *states = allocate(run, horizon.n_steps, data->n_sequences * n_states * sizeof *states);
    mkv_interval *intervals =
        allocate(run, horizon.n_steps, data->n_sequences * n_columns * sizeof *intervals);
    if ((status = mkv_forecast(run->model, data, &run->options, &horizon, states, intervals, &run->error)))
        return blame_future(run, status) ? status : placed(run, status);
    clear_progress();
    write_header(run);
    for (size_t row = 0; row < data->n_sequences * horizon.n_steps; row++) {
        csv_forecast_step(run, row, horizon.n_steps);
        write_step(run, states + row * n_states, intervals + row * n_columns, symbols);
    }
    return MKV_OK;
}
