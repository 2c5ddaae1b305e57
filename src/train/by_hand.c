/* The public calls for callers who drive EM themselves. */
#include "base/error.h"
#include "train/statistics.h"
#include "train/variational.h"

#include <string.h>

typedef mkv_status (*drive)(mkv_climber *climber, const void *given, mkv_error *error);

/* Runs `work`, which leaves its result in climber->trial, and hands over the working model. */
static mkv_status with_climber(drive work, const mkv_model *model, const mkv_data *data, const void *given,
                               const mkv_fit_options *options, mkv_model **result, mkv_error *error) {
    mkv_training training;
    mkv_climber *climber = nullptr;
    *result = nullptr;
    if (mkv_model_check_whole(model, error))
        return MKV_BAD_MODEL;
    mkv_status status = mkv_training_begin(&training, model, data, options, error);
    if (!status && !(climber = mkv_climber_new(&training, data)))
        status = mkv_no_memory(error);
    if (!status)
        status = work(climber, given, error);
    if (!status) {
        *result = climber->model;
        climber->model = nullptr;
        memcpy((*result)->parameters, climber->trial.parameters, model->n_parameters * sizeof(double));
        status = mkv_model_free_if_failed(mkv_model_prepare(*result, error), result);
    }
    mkv_climber_free(climber);
    mkv_arena_free(&training.arena);
    return status;
}

static mkv_status take_steps(mkv_climber *climber, const void *, mkv_error *error) {
    mkv_training *training = climber->training;
    const mkv_fit_options *options = &training->options;
    mkv_point *point = &climber->trial;
    climber->reports_progress = true;
    training->expected_steps = (double)options->max_iterations * (double)climber->sweep.data->n_rows;
    memcpy(point->parameters, training->model->parameters, training->model->n_parameters * sizeof(double));
    if (options->variational)
        mkv_variational_begin(climber, point);
    /* A step is checked by the pass that follows it, so an inexact last one costs a pass more. */
    bool goes_on = options->max_iterations > 0;
    for (size_t step = 0; goes_on; step++) {
        mkv_status status = step == 0 ? mkv_evaluate(climber, point) : mkv_step_up(climber, point);
        if (status || point->objective == -INFINITY)
            return mkv_explain_failure(status, training->model, climber->sweep.data, error);
        goes_on = (!options->watch || options->watch(options->run.context, point->log_likelihood)) &&
                  step + 1 < options->max_iterations;
        if (!goes_on && training->is_inexact && (status = mkv_step_up(climber, point)))
            return mkv_explain_failure(status, training->model, climber->sweep.data, error);
        if (!goes_on && !training->is_inexact)
            memcpy(point->parameters, point->next, training->n_coordinates * sizeof(double));
    }
    mkv_training_return_strengths(training, point->parameters + training->model->n_parameters);
    return MKV_OK;
}

mkv_status mkv_take_steps(const mkv_model *initial, const mkv_data *data, const mkv_fit_options *options,
                          mkv_model **stepped, mkv_error *error) {
    return with_climber(take_steps, initial, data, nullptr, options, stepped, error);
}

static bool are_counts(const double *values, size_t count) {
    for (size_t i = 0; values && i < count; i++)
        if (!(values[i] >= 0 && values[i] < INFINITY))
            return false;
    return true;
}

static mkv_status maximise(mkv_climber *climber, const void *given, mkv_error *error) {
    const mkv_counts *counts = given;
    const mkv_model *model = climber->model;
    const mkv_data *data = climber->sweep.data;
    size_t n = model->n_states;
    if (!mkv_model_is_plain(model))
        return mkv_fail(error, MKV_BAD_MODEL,
                        "these counts are only for fixed transitions, with no lags, ends or durations");
    if (!are_counts(counts->posterior, data->n_rows * n) || !are_counts(counts->first_states, n) ||
        !are_counts(counts->moves, n * n))
        return mkv_fail(error, MKV_BAD_ARGUMENT, "an expected count is negative or not finite");
    if (counts->posterior && mkv_data_check_values(model, data, error))
        return MKV_BAD_DATA;
    if (counts->posterior &&
        !mkv_accumulate_known(model, data, (mkv_known_weights){.matrix = counts->posterior},
                              climber->statistics))
        return mkv_no_memory(error);
    if (counts->first_states)
        memcpy(climber->statistics, counts->first_states, n * sizeof(double));
    if (counts->moves)
        mkv_transitions_gather(&model->transitions, counts->moves, climber->spare);
    for (size_t move = 0; counts->moves && move < model->transitions.n_moves; move++)
        climber->statistics[n + model->transitions.link[move]] = climber->spare[move];
    unsigned parts = (counts->first_states ? MKV_START : 0U) | (counts->moves ? MKV_TRANSITIONS : 0U) |
                     (counts->posterior ? MKV_EMISSIONS : 0U);
    return mkv_climber_maximise(climber, parts, climber->trial.parameters) ? MKV_OK : mkv_no_memory(error);
}

mkv_status mkv_maximise(const mkv_model *model, const mkv_data *data, const mkv_counts *counts,
                        const mkv_fit_options *options, mkv_model **updated, mkv_error *error) {
    return with_climber(maximise, model, data, counts, options, updated, error);
}

static mkv_status update(mkv_climber *climber, const void *statistics, mkv_error *error) {
    mkv_model *model = climber->model;
    mkv_status status =
        mkv_training_check_plain(&climber->training->options, "an update from statistics", error);
    if (status || (status = mkv_statistics_check(model, statistics, error)) ||
        (status = mkv_statistics_inform(statistics, climber->training, error)))
        return status;
    memcpy(model->scales, climber->training->scales, model->n_columns * sizeof *model->scales);
    if ((status = mkv_model_prepare(model, error)))
        return status;
    mkv_statistics_sums(model, statistics, climber->statistics);
    return mkv_climber_maximise(climber, MKV_ALL_PARTS, climber->trial.parameters) ? MKV_OK
                                                                                   : mkv_no_memory(error);
}

mkv_status mkv_update(const mkv_model *model, const double *statistics, const mkv_fit_options *options,
                      mkv_model **updated, mkv_error *error) {
    return with_climber(update, model, &(mkv_data){.n_columns = model->n_columns}, statistics, options,
                        updated, error);
}
