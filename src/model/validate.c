/* Checking a model's numbers. Only here do rows have to sum to 1: the recursions take any weights. */
#include "base/error.h"
#include "base/sum.h"
#include "model/model.h"

#include <stdio.h>
#include <string.h>

/* Typed decimals such as 0.333 miss by less than this; a larger miss is a mistake. */
constexpr double TYPED_TOLERANCE = 0.01;

/* A sum this close is left alone, so that saved numbers load bit for bit. */
constexpr double ROUNDING_TOLERANCE = 1e-12;

static const char *name_of(const mkv_model *model, const mkv_distribution *row, char *name, size_t size) {
    if (row->state == MKV_NOWHERE)
        snprintf(name, size, "\"%s\"", model->fields[row->field].name);
    else
        snprintf(name, size, "\"%s\" of state \"%s\"", model->fields[row->field].name,
                 model->states[row->state]);
    return name;
}

static mkv_status accept_distribution(mkv_model *model, const mkv_distribution *row, const mkv_notes *notes,
                                      mkv_error *error) {
    double *values = model->parameters + row->offset;
    char name[256];
    mkv_sum sum = {};
    for (size_t i = 0; i < row->count; i++) {
        if (!(values[i] >= 0))
            return mkv_fail(error, MKV_BAD_MODEL, "%s: %g is %s", name_of(model, row, name, sizeof name),
                            values[i],
                            values[i] < 0 ? "negative, so it is not a probability" : "not a number");
        mkv_sum_add(&sum, values[i]);
    }
    double total = mkv_sum_value(sum), miss = fabs(total - 1);
    if (miss > TYPED_TOLERANCE + ROUNDING_TOLERANCE)
        return mkv_fail(error, MKV_BAD_MODEL, "%s: the probabilities sum to %.6g, not 1",
                        name_of(model, row, name, sizeof name), total);
    if (miss > ROUNDING_TOLERANCE + 1e-16 * (double)row->count) {
        mkv_normalise(values, row->count);
        if (miss > 1e-7)
            mkv_note(notes, "%s: the probabilities sum to %.8g, and were rescaled to 1",
                     name_of(model, row, name, sizeof name), total);
    }
    return MKV_OK;
}

bool mkv_model_is_whole(const mkv_model *model) {
    return model->is_ready;
}

static const char *field_lacking(const mkv_model *model) {
    for (const mkv_parameter_field *field = model->fields; field < model->fields + model->n_fields; field++)
        if (!field->is_given && !field->is_implied)
            return field->name;
    return nullptr;
}

mkv_status mkv_model_check_whole(const mkv_model *model, mkv_error *error) {
    return model->is_ready ? MKV_OK
                           : mkv_fail(error, MKV_BAD_MODEL, "the model needs \"%s\"", field_lacking(model));
}

mkv_status mkv_model_tie_start(mkv_model *model, mkv_error *error) {
    if (model->n_states > MKV_MAX_DENSE_STATES)
        return mkv_fail(error, MKV_BAD_MODEL, "a stationary start is limited to %d states",
                        MKV_MAX_DENSE_STATES);
    if (model->fields[MKV_TRANSITIONS_FIELD].is_implied ||
        (model->topology == MKV_LEFT_TO_RIGHT && model->n_states > 1))
        return mkv_fail(error, MKV_BAD_MODEL,
                        "a stationary start needs transitions of the model's own that can lead back");
    model->fields[MKV_START_FIELD].is_implied = true;
    return MKV_OK;
}

/* Slopes that are given without centres are about zero. */
static mkv_status accept_centres(const mkv_model *model, mkv_error *error) {
    const mkv_emission *effects = model->effects;
    for (size_t i = 0; effects && effects->n_fields && i < effects->n_covariates; i++) {
        double *centre = mkv_effects_centres(effects) + i;
        if (isnan(*centre) && model->fields[effects->fields_at].is_given)
            *centre = 0;
        if (fabs(*centre) > MKV_LARGEST_REAL)
            return mkv_fail(error, MKV_BAD_MODEL, "the centre of \"%s\" is too large",
                            effects->input_names[i]);
    }
    return MKV_OK;
}

/* A stationary start may be written out too, but must then be right. */
static mkv_status prepare_and_check_start(mkv_model *model, mkv_error *error) {
    mkv_parameter_field *start = &model->fields[MKV_START_FIELD];
    if (!start->is_given || !start->is_implied)
        return mkv_model_prepare(model, error);
    mkv_arena arena = {};
    double *written = mkv_arena_doubles(&arena, start->count);
    if (!written)
        return mkv_no_memory(error);
    memcpy(written, model->parameters, start->count * sizeof *written);
    mkv_status status = mkv_model_prepare(model, error);
    for (size_t k = 0; !status && k < start->count; k++)
        if (fabs(written[k] - model->parameters[k]) > TYPED_TOLERANCE)
            status = mkv_fail(error, MKV_BAD_MODEL,
                              "\"start\" is said to be stationary, but then state \"%s\" would have %.4g "
                              "(write \"start\": \"stationary\")",
                              model->states[k], model->parameters[k]);
    mkv_arena_free(&arena);
    return status;
}

mkv_status mkv_model_accept(mkv_model *model, const mkv_notes *notes, mkv_error *error) {
    mkv_status status = accept_centres(model, error);
    MKV_EACH_DISTRIBUTION (row, model)
        if (!status && model->fields[row->field].is_given)
            status = accept_distribution(model, row, notes, error);
    return status || field_lacking(model) ? status : prepare_and_check_start(model, error);
}

static mkv_status prepare_part(const mkv_model *model, mkv_emission *part, mkv_error *error) {
    size_t state;
    char text[256];
    const char *fault = mkv_emission_check_limits(part, &state, text, sizeof text);
    if (!fault && part->family->prepare)
        fault = part->family->prepare(part, &state);
    if (!fault)
        return MKV_OK;
    if (part->n_columns == 0)
        return mkv_fail(error, MKV_BAD_MODEL, "state \"%s\": %s", model->states[state], fault);
    return mkv_fail(error, MKV_BAD_MODEL, "%s emission of \"%s\", state \"%s\": %s", part->family->name,
                    model->columns[part->first_column].name, model->states[state], fault);
}

mkv_status mkv_model_prepare(mkv_model *model, mkv_error *error) {
    MKV_EACH_PART (part, model)
        if (prepare_part(model, part, error))
            return MKV_BAD_MODEL;
    const double *end = model->ends ? model->ends->parameters : nullptr;
    mkv_transitions_prepare(&model->transitions, end, model->kernels->tile);
    if (model->effects)
        mkv_effects_take_end(model->effects, end);
    if (model->fields[MKV_START_FIELD].is_implied) {
        mkv_fill(model->parameters, model->n_states, 1 / (double)model->n_states);
        if (!mkv_transitions_stationary(&model->transitions, model->parameters, model->parameters))
            return mkv_no_memory(error);
    }
    model->is_ready = true;
    return MKV_OK;
}
