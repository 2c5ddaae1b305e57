#include "print.h"

static void write_step(const job *run, size_t step, const void *results) {
    const mkv_surprises *found = results;
    size_t n_states = mkv_model_n_states(run->model), n_columns = mkv_model_n_columns(run->model);
    csv_number(run, found->log_scores[step]);
    csv_probabilities(run, found->predicted + step * n_states, n_states);
    for (size_t c = 0; c < n_columns; c++)
        if (holds_numbers(&mkv_model_columns(run->model)[c]))
            csv_number(run, found->residuals[step * n_columns + c]);
}

mkv_status run_residuals(job *run) {
    const mkv_data *data = &run->observations.data;
    size_t n_states = mkv_model_n_states(run->model), n_names = 1 + n_states;
    mkv_surprises found = {allocate(run, data->n_rows, sizeof(double)),
                           allocate(run, data->n_rows, n_states * sizeof(double)),
                           allocate(run, data->n_rows, data->n_columns * sizeof(double))};
    mkv_status status = placed(run, mkv_predict_each(run->model, data, &run->options, &found, &run->error));
    if (status)
        return status;
    const char **names = allocate(run, n_names + data->n_columns, sizeof *names);
    names[0] = "log_score";
    memcpy(names + 1, state_names_after(run, "predicted_"), n_states * sizeof *names);
    for (size_t c = 0; c < data->n_columns; c++)
        if (holds_numbers(&mkv_model_columns(run->model)[c]))
            names[n_names++] = formatted(run, "residual_%s", mkv_model_columns(run->model)[c].name);
    csv_beside_input(run, names, n_names, write_step, &found);
    return MKV_OK;
}
