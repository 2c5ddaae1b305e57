/* What comes next: the states, and what they will show.
 *
 * With plain transitions the last belief is carried forward. Otherwise each sequence is filtered with the
 * steps ahead added to it, as rows that have only their covariates. */
#include "base/error.h"
#include "base/sum.h"
#include "infer/infer.h"
#include "infer/outlook.h"

#include <string.h>

/* A simulated mean is within about 0.007 sds, and a 95% interval's ends within 0.02. */
constexpr int FUTURES = 20000;
constexpr int FEWEST_FUTURES = 1000;
constexpr int MOST_SIMULATED_STEPS = 20000000;

/* One sequence's forecast. */
typedef struct {
    const mkv_model *model;
    const mkv_options *options;
    mkv_horizon horizon;
    const mkv_pass *from; /* if the sequence is only the last rows that this has run over */
    mkv_data extended;
    size_t length; /* without the steps ahead */
    double *states;
    mkv_interval *intervals;
    mkv_arena arena;
} forecasting;

static const double *row_ahead(const forecasting *work, size_t step) {
    return work->extended.values + (work->length + step) * work->model->n_columns;
}

static bool extend(forecasting *work, const mkv_data *sequence) {
    const mkv_model *model = work->model;
    size_t n_rows = work->length + work->horizon.n_steps, width = model->n_columns;
    double *values = mkv_arena_doubles(&work->arena, mkv_times(n_rows, width));
    size_t *labels = sequence->labels ? mkv_arena_take(&work->arena, n_rows, sizeof *labels) : nullptr;
    work->extended = (mkv_data){values, n_rows, width, .labels = labels};
    if (work->arena.failed)
        return false;
    mkv_data_copy_rows(sequence, 0, work->length, values);
    for (size_t cell = 0; cell < work->horizon.n_steps * width; cell++)
        values[work->length * width + cell] =
            work->horizon.future && model->columns[cell % width].kind == MKV_COVARIATES
                ? work->horizon.future[cell]
                : NAN;
    for (size_t row = 0; labels && row < n_rows; row++)
        labels[row] = row < work->length ? sequence->labels[row] : MKV_NOWHERE;
    return true;
}

/* A part's input is there if the data or the caller gives it, or if it can be simulated. */
static mkv_status check_input(const forecasting *work, const mkv_emission *part, size_t input, size_t step,
                              mkv_error *error) {
    const mkv_model *model = work->model;
    size_t lag = part == model->effects ? 1 : mkv_emission_lag_of(part, input);
    size_t column = part->input_columns[input], row = work->length + step;
    const char *name = model->columns[column].name;
    if (part == model->effects && row == model->n_lags && !work->from) /* no move leads to the first step */
        return MKV_OK;
    if (row >= lag && !isnan(work->extended.values[(row - lag) * model->n_columns + column]))
        return MKV_OK;
    if (step < lag)
        return mkv_fail(error, MKV_BAD_DATA, "a forecast needs \"%s\" in the last %zu row%s of each sequence",
                        name, lag, lag == 1 ? "" : "s");
    if (model->columns[column].kind == MKV_COVARIATES)
        return mkv_fail(error, MKV_BAD_DATA,
                        "a forecast this far needs the future of \"%s\" at step %zu ahead", name,
                        step - lag + 1);
    return part != model->effects
               ? MKV_OK
               : mkv_fail(
                     error, MKV_BAD_DATA,
                     "\"%s\" drives the moves and is itself modelled, so a forecast reaches only one step",
                     name);
}

static mkv_status check_inputs(const forecasting *work, mkv_error *error) {
    MKV_EACH_PART (part, work->model)
        for (size_t cell = 0;
             (work->intervals || part->n_columns == 0) && cell < work->horizon.n_steps * part->inputs.count;
             cell++)
            if (check_input(work, part, cell % part->inputs.count, cell / part->inputs.count, error))
                return MKV_BAD_DATA;
    return MKV_OK;
}

/* Returns false if some column's inputs are themselves uncertain. Its interval is then left as NaN. */
static bool find_intervals(const mkv_model *model, const double *states, const double *row, double level,
                           mkv_interval *intervals) {
    bool has_all = true;
    for (size_t column = 0; column < model->n_columns; column++) {
        intervals[column] = (mkv_interval){NAN, NAN, NAN};
        if (!mkv_has_outlook(model, column))
            continue;
        mkv_outlook outlook = mkv_outlook_of(model, column, states, row);
        if (mkv_outlook_has_inputs(outlook))
            intervals[column] = mkv_outlook_interval(outlook, level);
        else
            has_all = false;
    }
    return has_all;
}

static mkv_interval interval_of_draws(double *draws, size_t count, double level) {
    mkv_sort(draws, count);
    size_t n_outside = (size_t)((1 - level) / 2 * (double)count);
    return (mkv_interval){mkv_total(draws, count) / (double)count, draws[n_outside],
                          draws[count - 1 - n_outside]};
}

/* Each future is a window of rows that ends with the step at hand. */
static void advance_future(const forecasting *work, size_t step, size_t state, mkv_random *random,
                           double *window) {
    const mkv_model *model = work->model;
    size_t width = model->n_columns, history = model->n_lags * width;
    memmove(window, step == 0 ? row_ahead(work, 0) - history : window + width, history * sizeof *window);
    memcpy(window + history, row_ahead(work, step), width * sizeof *window);
    MKV_EACH_EMISSION (emission, model)
        if (emission->family->sample)
            emission->family->sample(emission, state, random, window + history + emission->first_column);
}

/* From a front, only the steps ahead are run, after their lags. */
static mkv_data rows_to_run(const forecasting *work) {
    size_t first = work->from ? work->length - work->model->n_lags : 0;
    return mkv_data_slice(&work->extended, first, work->extended.n_rows - first);
}

static mkv_status simulate(forecasting *work, mkv_error *error) {
    const mkv_model *model = work->model;
    if (work->from && model->durations)
        return mkv_fail(error, MKV_BAD_MODEL,
                        "with both lags and durations, a stream forecasts values only one step ahead");
    size_t n_steps = work->horizon.n_steps, width = model->n_columns,
           window_size = (model->n_lags + 1) * width;
    size_t count = mkv_larger(FEWEST_FUTURES, mkv_smaller(FUTURES, MOST_SIMULATED_STEPS / n_steps));
    size_t *paths = mkv_arena_take(&work->arena, mkv_times(count, n_steps), sizeof *paths);
    double *windows = mkv_arena_doubles(&work->arena, count * window_size),
           *draws = mkv_arena_doubles(&work->arena, count);
    mkv_data steps = rows_to_run(work);
    mkv_status status = work->arena.failed
                            ? mkv_no_memory(error)
                            : mkv_draw_last_steps(model, &steps, work->from, count, n_steps, paths, error);
    mkv_random random = mkv_random_stream(1, 0);
    for (size_t step = 0; !status && step < n_steps; step++) {
        for (size_t i = 0; i < count; i++)
            advance_future(work, step, paths[i * n_steps + step], &random, windows + i * window_size);
        for (size_t column = 0; column < width; column++) {
            mkv_interval *interval = &work->intervals[step * width + column];
            if (!mkv_has_outlook(model, column) || !isnan(interval->mean))
                continue;
            for (size_t i = 0; i < count; i++)
                draws[i] = windows[(i + 1) * window_size - width + column];
            *interval = interval_of_draws(draws, count, work->horizon.level);
        }
    }
    return status;
}

static mkv_status forecast_by_extending(forecasting *work, const mkv_data *sequence, mkv_error *error) {
    const mkv_model *model = work->model;
    size_t n = model->n_states, n_steps = work->horizon.n_steps;
    double *beliefs = mkv_arena_doubles(&work->arena, mkv_times(work->length + n_steps, n));
    if (work->length < model->n_lags)
        return mkv_fail(error, MKV_BAD_DATA, "a forecast with %zu lags needs as many rows in each sequence",
                        model->n_lags);
    mkv_status status = extend(work, sequence) ? check_inputs(work, error) : mkv_no_memory(error);
    if (status)
        return status;
    /* The sequence itself has been checked, so any fault lies ahead, where the caller has no row. */
    mkv_data steps = rows_to_run(work);
    size_t n_before = steps.n_rows - n_steps;
    mkv_job job = {.goal = MKV_GOAL_FILTER, .probabilities = beliefs, .from = work->from};
    if ((status = mkv_run_job(model, &steps, work->options, &job, error)) && error &&
        error->row != MKV_NOWHERE) {
        mkv_error fault = *error;
        return mkv_fail(error, status, "at step %zu ahead: %s", fault.row + 1 - n_before,
                        fault.message + fault.cause_at);
    }
    if (!status)
        memcpy(work->states, beliefs + n_before * n, n_steps * n * sizeof *beliefs);
    bool is_exact = true;
    for (size_t step = 0; !status && work->intervals && step < n_steps; step++)
        is_exact &= find_intervals(model, work->states + step * n, row_ahead(work, step), work->horizon.level,
                                   work->intervals + step * model->n_columns);
    return is_exact ? status : simulate(work, error);
}

static void forecast_from_belief(const forecasting *work, const double *belief, const double *empty_row) {
    const mkv_model *model = work->model;
    size_t n = model->n_states;
    for (size_t step = 0; step < work->horizon.n_steps; step++) {
        double *states = work->states + step * n;
        if (step == 0 && work->length == 0)
            memcpy(states, mkv_model_start(model), n * sizeof *states);
        else
            mkv_transitions_advance(&model->transitions, step == 0 ? belief : states - n, states);
        mkv_normalise(states, n);
        if (work->intervals)
            find_intervals(model, states, empty_row, work->horizon.level,
                           work->intervals + step * model->n_columns);
    }
}

static mkv_status check_request(const mkv_model *model, const mkv_horizon *horizon, bool wants_intervals,
                                bool *is_plain, mkv_error *error) {
    if (wants_intervals && mkv_check_level(horizon->level, error))
        return MKV_BAD_ARGUMENT;
    *is_plain = model->n_parts == model->n_emissions;
    MKV_EACH_EMISSION (emission, model) {
        *is_plain &= emission->inputs.count == 0;
        if (wants_intervals && mkv_emission_check_complete(emission, error))
            return MKV_BAD_MODEL;
    }
    return MKV_OK;
}

mkv_status mkv_forecast(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                        const mkv_horizon *horizon, double *states, mkv_interval *intervals,
                        mkv_error *error) {
    size_t n = model->n_states, n_sequences = mkv_data_n_sequences(data),
           n_cells = horizon->n_steps * model->n_columns;
    bool is_plain = false;
    mkv_arena arena = {};
    mkv_job job = {.goal = MKV_GOAL_SCORE,
                   .is_open = true,
                   .last_beliefs = mkv_arena_doubles(&arena, mkv_times(n_sequences, n))};
    double *empty_row = mkv_arena_doubles(&arena, model->n_columns);
    mkv_status status = arena.failed ? mkv_no_memory(error)
                                     : check_request(model, horizon, intervals != nullptr, &is_plain, error);
    if (!status && !(status = mkv_run_job(model, data, options, &job, error)))
        mkv_fill(empty_row, model->n_columns, NAN);
    for (size_t s = 0, first = 0; !status && horizon->n_steps > 0 && s < n_sequences;
         first += mkv_data_length(data, s++)) {
        mkv_data sequence = mkv_data_slice(data, first, mkv_data_length(data, s));
        forecasting work = {model,
                            options,
                            *horizon,
                            .length = sequence.n_rows,
                            .states = states + s * horizon->n_steps * n,
                            .intervals = intervals ? intervals + s * n_cells : nullptr};
        work.horizon.future = horizon->future ? horizon->future + s * n_cells : nullptr;
        if (is_plain)
            forecast_from_belief(&work, job.last_beliefs + s * n, empty_row);
        else
            status = forecast_by_extending(&work, &sequence, error);
        mkv_arena_free(&work.arena);
    }
    mkv_arena_free(&arena);
    return status;
}

mkv_status mkv_forecast_from(const mkv_pass *from, const mkv_data *recent, const mkv_horizon *horizon,
                             double *states, mkv_interval *intervals, mkv_error *error) {
    const mkv_model *model = from->feed.model;
    bool is_plain = false;
    forecasting work = {model,
                        &(mkv_options){.threads = 1},
                        *horizon,
                        from,
                        .length = recent->n_rows,
                        .states = states,
                        .intervals = intervals};
    mkv_status status = check_request(model, horizon, intervals != nullptr, &is_plain, error);
    if (!status && horizon->n_steps > 0)
        status = forecast_by_extending(&work, recent, error);
    mkv_arena_free(&work.arena);
    return status;
}
