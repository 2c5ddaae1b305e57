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

const double *mkv_model_field(const mkv_model *model, size_t emission, const char *name, size_t *count) {
    const mkv_field_layout *field =
        emission < model->n_emissions ? mkv_emission_field(&model->emissions[emission], name) : NULL;
    if (count)
        *count = field ? model->n_states * field->size : 0;
    return field ? model->emissions[emission].parameters + field->offset : NULL;
}

size_t mkv_model_count_free(const mkv_model *model, const bool *is_frozen, bool zeros_are_free) {
    size_t count = 0;
    for (size_t f = 0; f < model->n_fields; f++)
        count += is_frozen && is_frozen[f] ? 0 : model->fields[f].n_free;
    MKV_EACH_DISTRIBUTION (row, model) {
        size_t n_possible =
            zeros_are_free && row->field == MKV_TRANSITIONS_FIELD ? model->n_states - row->count : 0;
        for (size_t i = 0; i < row->count; i++)
            n_possible += zeros_are_free || model->parameters[row->offset + i] > 0;
        count += is_frozen && is_frozen[row->field] ? 0 : n_possible - 1;
    }
    return count;
}

size_t mkv_model_n_parameters(const mkv_model *model, bool zeros_are_free) {
    return mkv_model_count_free(model, NULL, zeros_are_free);
}

mkv_criteria mkv_information_criteria(double log_likelihood, size_t n_parameters, size_t n_observations) {
    return (mkv_criteria){2 * ((double)n_parameters - log_likelihood),
                          (double)n_parameters * log((double)n_observations) - 2 * log_likelihood};
}

const mkv_emission *mkv_model_emission_of(const mkv_model *model, size_t column) {
    const mkv_emission *emission = model->emissions;
    while (column >= emission->first_column + emission->n_columns)
        emission++;
    return emission;
}

mkv_status mkv_stationary(const mkv_model *model, double *distribution, mkv_error *error) {
    if (model->n_states > MKV_MAX_DENSE_STATES)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the stationary distribution is limited to %d states",
                        MKV_MAX_DENSE_STATES);
    return mkv_transitions_stationary(&model->transitions, mkv_model_start(model), distribution)
               ? MKV_OK
               : mkv_no_memory(error);
}
