/* Reading a model. */
#include "base/error.h"
#include "base/sum.h"
#include "model/model.h"

size_t mkv_model_n_states(const mkv_model *model) {
    return model->n_states;
}

const char *const *mkv_model_states(const mkv_model *model) {
    return model->states;
}

size_t mkv_model_n_columns(const mkv_model *model) {
    return model->n_columns;
}

const mkv_column *mkv_model_columns(const mkv_model *model) {
    return model->columns;
}

mkv_transform mkv_model_transform(const mkv_model *model) {
    return model->transform;
}

const double *mkv_model_start(const mkv_model *model) {
    return model->parameters;
}

double mkv_model_transition(const mkv_model *model, size_t from, size_t to) {
    if (from >= model->n_states || to >= model->n_states)
        return NAN;
    return mkv_transitions_probability(&model->transitions, from, to);
}

void mkv_model_transitions(const mkv_model *model, double *matrix) {
    mkv_fill(matrix, model->n_states * model->n_states, 0);
    mkv_transitions_scatter(&model->transitions, model->transitions.probabilities, matrix);
}

size_t mkv_model_n_lags(const mkv_model *model) {
    return model->n_lags;
}

const double *mkv_model_field(const mkv_model *model, size_t emission, const char *name, size_t *count) {
    size_t field = mkv_model_find_field(model, emission, name);
    bool is_found = field != MKV_NOWHERE;
    if (count)
        *count = is_found ? model->fields[field].count : 0;
    return is_found ? model->parameters + model->fields[field].offset : nullptr;
}

const double *mkv_model_numbers(const mkv_model *model, size_t *count) {
    *count = model->n_parameters;
    return model->parameters;
}

const mkv_emission *mkv_model_emission_of(const mkv_model *model, size_t column) {
    const mkv_emission *emission = model->emissions;
    while (column >= emission->first_column + emission->n_columns)
        emission++;
    return emission;
}

mkv_status mkv_stationary(const mkv_model *model, double *distribution, mkv_error *error) {
    if (mkv_model_check_whole(model, error))
        return MKV_BAD_MODEL;
    if (model->n_states > MKV_MAX_DENSE_STATES)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the stationary distribution is limited to %d states",
                        MKV_MAX_DENSE_STATES);
    if (model->fields[MKV_TRANSITIONS_FIELD].is_implied)
        return mkv_fail(error, MKV_BAD_MODEL,
                        "transitions that come with the data have no stationary distribution");
    if (!mkv_transitions_stationary(&model->transitions, mkv_model_start(model), distribution))
        return mkv_no_memory(error);
    for (size_t k = 0; model->durations && k < model->n_states; k++)
        distribution[k] *= mkv_durations_mean(model->durations, k);
    if (model->durations)
        mkv_normalise(distribution, model->n_states);
    return MKV_OK;
}

/* The chance of leaving is summed, not taken from 1, so that a very long stay keeps its digits. */
double mkv_mean_stay(const mkv_model *model, size_t state) {
    const mkv_transitions *transitions = &model->transitions;
    if (!model->is_ready || model->fields[MKV_TRANSITIONS_FIELD].is_implied)
        return NAN;
    double leaving = 0, end = model->ends ? model->ends->parameters[state] : 0;
    for (size_t move = transitions->row_start[state]; move < transitions->row_start[state + 1]; move++)
        leaving += transitions->target[move] == state ? 0 : transitions->probabilities[move];
    return (model->durations ? mkv_durations_mean(model->durations, state) : 1) / (end + (1 - end) * leaving);
}

void mkv_mean_stays(const mkv_model *model, double *stays) {
    for (size_t k = 0; k < model->n_states; k++)
        stays[k] = mkv_mean_stay(model, k);
}
