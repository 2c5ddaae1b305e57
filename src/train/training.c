#include "train/training.h"

#include "base/error.h"
#include "train/summary.h"

#include <math.h>
#include <string.h>

/* Finer steps than this would give variances that a double cannot hold. */
static const double FINEST_VARIANCE = 1e-240;

mkv_fit_options mkv_default_fit_options(void) {
    return (mkv_fit_options){
        .run = mkv_default_options(), .max_iterations = 5000, .tolerance = 1e-6, .accelerate = true};
}

static size_t field_of(const mkv_model *model, const mkv_rule *rule) {
    for (size_t f = 0; rule->field && f < MKV_CHAIN_FIELDS; f++)
        if (strcmp(rule->field, model->fields[f].name) == 0)
            return f;
    const mkv_emission *emission =
        rule->field && rule->emission < model->n_emissions ? &model->emissions[rule->emission] : NULL;
    const mkv_field_layout *field = emission ? mkv_emission_field(emission, rule->field) : NULL;
    return field ? emission->fields_at + (size_t)(field - emission->fields) : MKV_NOWHERE;
}

static void copy_in(const mkv_model *model, size_t field, const double *values, double *parameters) {
    double *own = parameters + model->fields[field].offset;
    if (values && field == MKV_TRANSITIONS_FIELD)
        mkv_transitions_gather(&model->transitions, values, own);
    else if (values)
        memcpy(own, values, model->fields[field].count * sizeof *own);
}

static bool are_finite(const double *values, size_t count) {
    for (size_t i = 0; values && i < count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}

static mkv_status apply_rule(mkv_training *training, const mkv_rule *rule, mkv_error *error) {
    const mkv_model *model = training->model;
    size_t field = field_of(model, rule);
    if (field == MKV_NOWHERE)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the model has no field \"%s\" to freeze or give a prior",
                        rule->field ? rule->field : "");
    size_t count =
        field == MKV_TRANSITIONS_FIELD ? model->n_states * model->n_states : model->fields[field].count;
    if ((rule->prior_sum || rule->prior_weight || rule->strength) && rule->count != count)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the prior of \"%s\" has %zu numbers, but the field has %zu",
                        rule->field, rule->count, count);
    if (!are_finite(rule->prior_sum, count) || !are_finite(rule->prior_weight, count))
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the prior of \"%s\" is not finite", rule->field);
    training->is_frozen[field] |= rule->is_frozen;
    training->has_priors |= rule->prior_sum || rule->prior_weight;
    copy_in(model, field, rule->prior_sum, training->prior_sum);
    copy_in(model, field, rule->prior_weight, training->prior_weight);
    if (training->options.variational)
        copy_in(model, field, rule->strength, training->first_strengths);
    return MKV_OK;
}

static mkv_status check_emission_priors(mkv_training *training, mkv_error *error) {
    MKV_EACH_EMISSION (emission, training->model) {
        const mkv_family *family = emission->family;
        mkv_estimation prior = mkv_estimation_for(training, emission);
        const char *fault = training->has_priors && family->check_prior
                                ? family->check_prior(emission, &prior, &training->is_bounded)
                                : NULL;
        if (fault)
            return mkv_fail(error, MKV_BAD_ARGUMENT, "the prior of a %s emission is not valid: %s",
                            family->name, fault);
        if (training->options.variational && !family->conjugacy)
            return mkv_fail(error, MKV_BAD_ARGUMENT, "variational Bayes does not cover %s emissions",
                            family->name);
    }
    return MKV_OK;
}

static mkv_status apply_options(mkv_training *training, mkv_error *error) {
    const mkv_model *model = training->model;
    const mkv_fit_options *options = &training->options;
    for (size_t i = 0; i < options->n_rules; i++)
        if (apply_rule(training, &options->rules[i], error))
            return MKV_BAD_ARGUMENT;
    training->is_free = training->is_bounded = true;
    for (size_t f = 0; f < model->n_fields; f++) {
        training->is_frozen[f] |= (options->frozen & model->fields[f].part) != 0;
        training->is_free &= !training->is_frozen[f] && !model->fields[f].is_given;
    }
    MKV_EACH_DISTRIBUTION (row, model)
        for (size_t i = row->offset;
             (training->has_priors || options->variational) && i < row->offset + row->count; i++) {
            training->is_bounded &= training->prior_sum[i] >= 0;
            if (options->variational && training->prior_sum[i] <= 0 &&
                (!training->is_frozen[row->field] || training->first_strengths[i] > 0))
                return mkv_fail(error, MKV_BAD_ARGUMENT,
                                "variational Bayes needs a prior above zero for \"%s\"",
                                model->fields[row->field].name);
        }
    return check_emission_priors(training, error);
}

/* A family that only counts needs no scales. */
static mkv_status survey(mkv_training *training, const mkv_data *data, mkv_error *error) {
    const mkv_model *model = training->model;
    MKV_EACH_EMISSION (emission, model) {
        mkv_column_summary *summaries = training->summaries + emission->first_column;
        if (emission->family->update)
            mkv_summarise(data, emission->first_column, emission->n_columns, summaries);
        for (size_t d = 0; emission->family->update && d < emission->n_columns; d++) {
            if (summaries[d].variance < FINEST_VARIANCE)
                return mkv_fail(error, MKV_BAD_DATA,
                                "column \"%s\" varies by under 1e-120 (use a smaller unit)",
                                model->columns[emission->first_column + d].name);
            summaries[d].least_variance = fmax(summaries[d].least_variance, FINEST_VARIANCE);
        }
    }
    return MKV_OK;
}

mkv_status mkv_training_begin(mkv_training *training, const mkv_model *model, const mkv_data *data,
                              const mkv_fit_options *options, mkv_error *error) {
    *training = (mkv_training){.model = model, .options = options ? *options : mkv_default_fit_options()};
    mkv_arena *arena = &training->arena;
    size_t n_strengths = training->options.variational ? model->n_parameters : 0;
    training->n_coordinates = model->n_parameters + n_strengths;
    training->summaries = mkv_arena_zeros(arena, model->n_columns, sizeof(mkv_column_summary));
    training->is_frozen = mkv_arena_zeros(arena, model->n_fields, sizeof(bool));
    training->none_frozen = mkv_arena_zeros(arena, model->n_fields, sizeof(bool));
    training->prior_sum = mkv_arena_zeros(arena, model->n_parameters, sizeof(double));
    training->prior_weight = mkv_arena_zeros(arena, model->n_parameters, sizeof(double));
    training->first_strengths = mkv_arena_zeros(arena, n_strengths, sizeof(double));
    mkv_status status = arena->failed ? mkv_no_memory(error) : mkv_data_check_shape(model, data, error);
    if (!status)
        status = apply_options(training, error);
    return status ? status : survey(training, data, error);
}

mkv_estimation mkv_estimation_for(const mkv_training *training, const mkv_emission *emission) {
    return (mkv_estimation){
        training->summaries + emission->first_column, training->prior_sum + emission->parameters_at,
        training->prior_weight + emission->parameters_at, training->is_frozen + emission->fields_at};
}

void mkv_training_return_strengths(const mkv_training *training, const double *strengths) {
    const mkv_model *model = training->model;
    for (size_t i = 0; training->options.variational && i < training->options.n_rules; i++) {
        const mkv_rule *rule = &training->options.rules[i];
        size_t field = field_of(model, rule);
        const double *own = strengths + model->fields[field].offset;
        if (rule->strength && field == MKV_TRANSITIONS_FIELD)
            mkv_transitions_scatter(&model->transitions, own, rule->strength);
        else if (rule->strength)
            memcpy(rule->strength, own, rule->count * sizeof *own);
    }
}
