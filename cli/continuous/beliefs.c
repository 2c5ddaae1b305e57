/* filter, smooth, decode and residuals. */
#include "../backlog.h"
#include "continuous.h"

#include <math.h>

static void write_belief(const job *run, const double *mean, const double *variances, size_t stride) {
    for (size_t i = 0; i < count_states(run); i++) {
        csv_real(run, mean[i]);
        if (variances)
            csv_number(run, sqrt(variances[i * stride]));
    }
}

static void write_packed(const job *run, size_t step, const void *beliefs) {
    const double *mean = (const double *)beliefs + step * belief_size(run);
    write_belief(run, mean, mean + count_states(run), count_states(run) + 1);
}

static void write_apart(const job *run, size_t step, const void *results) {
    const mkv_beliefs *found = results;
    size_t n = count_states(run);
    write_belief(run, found->means + step * n, found->variances ? found->variances + step * n : nullptr, 1);
}

static const char **belief_names(job *run) {
    const char **names = allocate(run, 2 * count_states(run), sizeof *names);
    for (size_t i = 0; i < 2 * count_states(run); i++)
        names[i] = formatted(run, "%s_%s", i % 2 ? "sd" : "mean", states_of(run)[i / 2]);
    return names;
}

static mkv_status stream_beliefs(job *run) {
    return stream_beside_input(run, &(mkv_stream_options){run->given.lag},
                               &(answering){belief_names(run), 2 * count_states(run),
                                            belief_size(run) * sizeof(double), write_packed,
                                            answer_with_beliefs});
}

static mkv_beliefs new_beliefs(job *run, size_t count, bool has_variances) {
    size_t n = count_states(run);
    return (mkv_beliefs){allocate(run, count, n * sizeof(double)),
                         .variances = has_variances ? allocate(run, count, n * sizeof(double)) : nullptr};
}

mkv_status smooth_beliefs(job *run, bool has_variances, mkv_beliefs *found) {
    const mkv_data *data = &run->observations.data;
    *found = new_beliefs(run, data->n_rows, has_variances);
    return placed(run, mkv_system_smooth(run->system, data, &run->tracking, found, &run->error));
}

mkv_status track_filter(job *run) {
    mkv_status status = read_or_stream_data(run, false);
    if (status || run->blocks)
        return status ? status : stream_beliefs(run);
    const mkv_data *data = &run->observations.data;
    mkv_beliefs found = new_beliefs(run, data->n_rows, true);
    if (!(status = placed(run, mkv_system_filter(run->system, data, &run->tracking, &found, &run->error))))
        csv_beside_input(run, belief_names(run), 2 * count_states(run), write_apart, &found);
    return status;
}

mkv_status track_smooth(job *run) {
    mkv_status status = run->given.lag ? read_or_stream_data(run, true) : read_data_for_model(run);
    if (status || run->blocks)
        return status ? status : stream_beliefs(run);
    mkv_beliefs found;
    if (!(status = smooth_beliefs(run, true, &found)))
        csv_beside_input(run, belief_names(run), 2 * count_states(run), write_apart, &found);
    return status;
}

/* In a linear-Gaussian model, the smoothed means are the most likely path. */
mkv_status track_decode(job *run) {
    if (run->given.json || mkv_system_method(run->system, &run->tracking) != MKV_KALMAN)
        return mkv_fail(
            &run->error, MKV_BAD_ARGUMENT,
            "the most likely path of continuous states is written only as CSV, and only for a linear model "
            "(smooth gives each state's mean)");
    mkv_beliefs found;
    mkv_status status = read_data_for_model(run);
    if (!status && !(status = smooth_beliefs(run, false, &found)))
        csv_beside_input(run, state_names_after(run, "mean_"), count_states(run), write_apart, &found);
    return status;
}

static void write_surprise(const job *run, size_t step, const void *results) {
    const mkv_surprises *found = results;
    size_t m = mkv_system_n_observed(run->system);
    csv_number(run, found->log_scores[step]);
    for (size_t c = 0; c < m; c++) {
        csv_real(run, found->predicted[step * m + c]);
        csv_number(run, found->residuals[step * m + c]);
    }
}

mkv_status track_residuals(job *run) {
    const mkv_data *data = &run->observations.data;
    size_t m = mkv_system_n_observed(run->system);
    mkv_surprises found = {allocate(run, data->n_rows, sizeof(double)),
                           allocate(run, data->n_rows, m * sizeof(double)),
                           allocate(run, data->n_rows, m * sizeof(double))};
    mkv_status status =
        placed(run, mkv_system_predict_each(run->system, data, &run->tracking, &found, &run->error));
    if (status)
        return status;
    const char **names = allocate(run, 1 + 2 * m, sizeof *names);
    names[0] = "log_score";
    for (size_t c = 0; c < m; c++) {
        names[1 + 2 * c] = formatted(run, "predicted_%s", quantity_name(run, &columns_of(run)[c]));
        names[2 + 2 * c] = formatted(run, "residual_%s", columns_of(run)[c].name);
    }
    csv_beside_input(run, names, 1 + 2 * m, write_surprise, &found);
    return MKV_OK;
}

/* A column that has the name of a state keeps it, and the state's mean gives way. */
static void write_forecast_header(job *run) {
    size_t n = count_states(run), m = mkv_system_n_observed(run->system),
           first = 1 + (time_column_of(run) != MKV_NOWHERE);
    const char **names = allocate(run, first + 2 * n + 3 * m, sizeof *names), **own = names + first + 2 * n;
    names[first - 1] = "time_ahead";
    names[0] = "step";
    for (size_t i = 0; i < 3 * m; i++)
        own[i] = formatted(run, "%s_%s", (const char *[]){"mean", "lower", "upper"}[i % 3],
                           quantity_name(run, &columns_of(run)[i / 3]));
    const char **beliefs = belief_names(run);
    for (size_t i = 0; i < 2 * n; i++) {
        bool is_taken = input_name(run, beliefs[i - i % 2], own, 3 * m) != beliefs[i - i % 2];
        names[first + i] = is_taken ? formatted(run, "state_%s", beliefs[i]) : beliefs[i];
    }
    csv_forecast_header(run, names, first + 2 * n + 3 * m);
}

mkv_status track_forecast(job *run) {
    const mkv_data *data = &run->observations.data;
    size_t width = data->n_columns, time = time_column_of(run);
    mkv_horizon horizon = {run->given.steps ? run->given.steps : 1, run->given.level};
    mkv_status status = run->given.future ? read_future(run, &horizon) : MKV_OK;
    if (status)
        return status;
    mkv_interval *intervals = allocate(run, horizon.n_steps, data->n_sequences * width * sizeof *intervals);
    mkv_beliefs found = new_beliefs(run, horizon.n_steps * data->n_sequences, true);
    if ((status = mkv_system_forecast(run->system, data, &run->tracking, &horizon, &found, intervals,
                                      &run->error)))
        return blame_future(run, status) ? status : placed(run, status);
    clear_progress();
    write_forecast_header(run);
    for (size_t row = 0, end = 0; row < data->n_sequences * horizon.n_steps; row++, intervals += width) {
        end += row % horizon.n_steps == 0 ? data->lengths[row / horizon.n_steps] : 0;
        csv_forecast_step(run, row, horizon.n_steps);
        if (time != MKV_NOWHERE)
            csv_number(run, data->lengths[row / horizon.n_steps]
                                ? intervals[time].mean - data->values[(end - 1) * width + time]
                                : NAN);
        write_apart(run, row, &found);
        for (size_t c = 0; c < mkv_system_n_observed(run->system); c++)
            csv_interval(run, intervals[c]);
        fputc('\n', run->out);
    }
    return MKV_OK;
}
