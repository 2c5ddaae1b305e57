#include "train/training.h"

#include "base/error.h"
#include "train/summary.h"

#include <math.h>

/* Finer steps than this would give variances that a double cannot hold. */
constexpr double FINEST_VARIANCE = 1e-240;

mkv_fit_options mkv_default_fit_options() {
    return (mkv_fit_options){
        .run = mkv_default_options(), .max_iterations = 5000, .tolerance = 1e-6, .accelerate = true};
}

mkv_status mkv_training_take_scales(mkv_training *training, mkv_error *error) {
    const mkv_model *model = training->model;
    for (size_t column = 0; column < model->n_columns; column++) {
        mkv_column_summary *summary = &training->summaries[column];
        training->scales[column] = (mkv_location){0, 1};
        if (!mkv_needs_summary(model, column))
            continue;
        if (summary->variance < FINEST_VARIANCE && model->columns[column].kind != MKV_COVARIATES)
            return mkv_fail(error, MKV_BAD_DATA, "column \"%s\" varies by under 1e-120 (use a smaller unit)",
                            model->columns[column].name);
        summary->least_variance = fmax(summary->least_variance, FINEST_VARIANCE);
        training->scales[column] =
            (mkv_location){summary->mean, sqrt(fmax(summary->variance, FINEST_VARIANCE))};
    }
    return MKV_OK;
}

mkv_status mkv_training_check_plain(const mkv_fit_options *options, const char *what, mkv_error *error) {
    if (options && (options->variational || options->by_viterbi))
        return mkv_fail(error, MKV_BAD_ARGUMENT, "%s cannot learn by variational Bayes or Viterbi training",
                        what);
    return MKV_OK;
}

size_t mkv_count_labels(const mkv_data *data) {
    size_t count = 0;
    for (size_t row = 0; data->labels && row < data->n_rows; row++)
        count += data->labels[row] != MKV_NOWHERE;
    return count;
}

double mkv_weighted_rows(const mkv_data *data) {
    double total = 0;
    for (size_t s = 0; data->weights && s < mkv_data_n_sequences(data); s++)
        total += data->weights[s] * (double)mkv_data_length(data, s);
    return data->weights ? total : (double)data->n_rows;
}

static void look_at_labels_and_weights(mkv_training *training, const mkv_data *data) {
    size_t n_labels = mkv_count_labels(data);
    training->tells_states_apart = n_labels > 0;
    training->is_supervised = n_labels > 0 && n_labels == data->n_rows;
    training->mean_weight = data->n_rows ? mkv_weighted_rows(data) / (double)data->n_rows : 1;
}

mkv_status mkv_training_begin(mkv_training *training, const mkv_model *model, const mkv_data *data,
                              const mkv_fit_options *options, mkv_error *error) {
    *training = (mkv_training){.model = model, .options = options ? *options : mkv_default_fit_options()};
    mkv_arena *arena = &training->arena;
    size_t n_strengths = training->options.variational ? model->n_parameters : 0;
    training->n_coordinates = model->n_parameters + n_strengths;
    training->summaries = mkv_arena_zeros(arena, model->n_columns, sizeof(mkv_column_summary));
    training->is_frozen = mkv_arena_zeros(arena, model->n_fields, sizeof(bool));
    training->scales = mkv_arena_take(arena, model->n_columns, sizeof(mkv_location));
    training->is_held = mkv_arena_zeros(arena, model->n_parameters, sizeof(bool));
    training->none_frozen = mkv_arena_zeros(arena, model->n_parameters + model->n_fields, sizeof(bool));
    training->prior_sum = mkv_arena_zeros(arena, model->n_parameters, sizeof(double));
    training->prior_weight = mkv_arena_zeros(arena, model->n_parameters, sizeof(double));
    training->first_strengths = mkv_arena_zeros(arena, n_strengths, sizeof(double));
    mkv_status status = arena->failed ? mkv_no_memory(error) : mkv_data_check_shape(model, data, error);
    if (status)
        return status;
    look_at_labels_and_weights(training, data);
    mkv_survey_columns(model, data, training->summaries);
    const mkv_fit_options *chosen = &training->options;
    if (chosen->journal && !chosen->variational && mkv_is_worth_recording(model, data))
        training->journal_key = mkv_data_hash(data) | 1;
    status = mkv_training_apply_rules(training, error);
    return status ? status : mkv_training_take_scales(training, error);
}

mkv_estimation mkv_estimation_for(const mkv_training *training, const mkv_emission *emission) {
    return (mkv_estimation){
        training->summaries + emission->first_column, training->prior_sum + emission->parameters_at,
        training->prior_weight + emission->parameters_at, training->is_frozen + emission->fields_at,
        training->is_held + emission->parameters_at};
}
