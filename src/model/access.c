/* Reading a model. */
#include "base/error.h"
#include "model/model.h"

#include <math.h>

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

const double *mkv_model_field(const mkv_model *model, size_t emission, const char *name) {
    const mkv_field_layout *field =
        emission < model->n_emissions ? mkv_emission_field(&model->emissions[emission], name) : NULL;
    return field ? model->emissions[emission].parameters + field->offset : NULL;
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
