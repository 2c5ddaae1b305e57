/* Checking data against a model. */
#include "model/model.h"

static mkv_status refuse_at(const mkv_data *data, size_t row, size_t column, mkv_error *error) {
    mkv_data_place_error(data, row, error);
    if (error)
        error->column = column;
    return MKV_BAD_DATA;
}

static mkv_status check_labels_and_weights(const mkv_model *model, const mkv_data *data, mkv_error *error) {
    for (size_t row = 0; data->labels && row < data->n_rows; row++)
        if (data->labels[row] >= model->n_states && data->labels[row] != MKV_NOWHERE) {
            mkv_fail(error, MKV_BAD_DATA, "the label %zu is not one of the %zu states", data->labels[row],
                     model->n_states);
            return refuse_at(data, row, MKV_NOWHERE, error);
        }
    return mkv_data_check_weights(data, error);
}

static mkv_status check_trials(const mkv_model *model, const mkv_emission *emission, const mkv_data *data,
                               mkv_error *error) {
    for (size_t row = 0; row < data->n_rows; row++) {
        double count = mkv_data_value(data, row, emission->first_column),
               trials = mkv_data_value(data, row, *emission->input_columns);
        if (isnan(count) || count <= trials)
            continue;
        mkv_fail(error, MKV_BAD_DATA,
                 isnan(trials) ? "column \"%s\": the count %.15g has no trials in \"%s\""
                               : "column \"%s\": %.15g is more than the trials in \"%s\"",
                 model->columns[emission->first_column].name, count, *emission->input_names);
        return refuse_at(data, row, emission->first_column, error);
    }
    return MKV_OK;
}

mkv_status mkv_data_check_move(const mkv_model *model, const mkv_data *data, size_t row, mkv_error *error) {
    const mkv_emission *effects = model->effects;
    double sum = 0;
    for (size_t i = 0, n = model->n_states; i < effects->n_covariates; i++) {
        double value = mkv_data_value(data, row, effects->input_columns[i]);
        sum = i % n ? sum + value : value;
        if (isnan(value))
            mkv_fail(error, MKV_BAD_DATA,
                     "column \"%s\" drives the next move, so it cannot be missing (fill it in, or split the "
                     "sequence here)",
                     effects->input_names[i]);
        else if (effects->n_fields == 0 && i % n == n - 1 && !(fabs(sum - 1) <= 0.01))
            mkv_fail(error, MKV_BAD_DATA, "the transitions out of state \"%s\" sum to %.6g, not 1",
                     model->states[i / n], sum);
        else
            continue;
        return refuse_at(data, row, effects->input_columns[i], error);
    }
    return MKV_OK;
}

/* The last row of a sequence drives no move. */
static mkv_status check_moves(const mkv_model *model, const mkv_data *data, mkv_error *error) {
    for (size_t s = 0, first = 0; s < mkv_data_n_sequences(data); first += mkv_data_length(data, s++))
        for (size_t t = model->n_lags; t + 1 < mkv_data_length(data, s); t++)
            if (mkv_data_check_move(model, data, first + t, error))
                return MKV_BAD_DATA;
    return MKV_OK;
}

mkv_status mkv_data_check_shape(const mkv_model *model, const mkv_data *data, mkv_error *error) {
    if (data->n_columns != model->n_columns)
        return mkv_fail(error, MKV_BAD_DATA, "the data has %zu column%s, but the model has %zu",
                        data->n_columns, data->n_columns == 1 ? "" : "s", model->n_columns);
    mkv_status status = mkv_data_check_lengths(data, error);
    if (!status)
        status = check_labels_and_weights(model, data, error);
    MKV_EACH_EMISSION (emission, model)
        if (!status && emission->n_covariates && (emission->family->traits & MKV_TAKES_TRIALS_COLUMN))
            status = check_trials(model, emission, data, error);
    return status || !model->effects ? status : check_moves(model, data, error);
}

static void describe_fault(const mkv_column *column, mkv_domain domain, double value, mkv_error *error) {
    if (column->kind == MKV_SYMBOLS)
        mkv_fail(error, MKV_BAD_DATA, "column \"%s\": %.15g is not a symbol (they are 0 to %zu)",
                 column->name, value, column->n_symbols - 1);
    else if (isinf(value))
        mkv_fail(error, MKV_BAD_DATA, "column \"%s\": the value is infinite", column->name);
    else if (domain.rule && value <= MKV_LARGEST_REAL)
        mkv_fail(error, MKV_BAD_DATA, "column \"%s\": %.15g is out of range: %s", column->name, value,
                 domain.rule);
    else if (value < 0 && domain.lowest == 0)
        mkv_fail(error, MKV_BAD_DATA, "column \"%s\": %.15g is negative, and a count cannot be", column->name,
                 value);
    else if (value < domain.lowest || value > domain.highest)
        mkv_fail(error, MKV_BAD_DATA, "column \"%s\": %.15g is too large (the limit is %g)", column->name,
                 value, domain.highest);
    else
        mkv_fail(error, MKV_BAD_DATA,
                 "column \"%s\": %.15g is fractional, and a count must be a whole number", column->name,
                 value);
}

mkv_status mkv_data_check_values(const mkv_model *model, const mkv_data *data, mkv_error *error) {
    for (size_t row = 0; row < data->n_rows; row++)
        for (size_t column = 0; column < data->n_columns; column++) {
            double value = mkv_data_value(data, row, column);
            mkv_domain domain = model->domains[column];
            if (mkv_domain_holds(domain, value))
                continue;
            describe_fault(&model->columns[column], domain, value, error);
            return refuse_at(data, row, column, error);
        }
    return MKV_OK;
}

/* It needs one of its own values, and all its inputs. */
static bool is_observed(const mkv_emission *emission, const mkv_data *data, size_t row) {
    for (size_t i = 0; i < emission->inputs.count; i++)
        if (isnan(mkv_data_value(data, row - mkv_emission_lag_of(emission, i), emission->input_columns[i])))
            return false;
    for (size_t d = 0; d < emission->n_columns; d++)
        if (!isnan(mkv_data_value(data, row, emission->first_column + d)))
            return true;
    return false;
}

double mkv_count_observations(const mkv_model *model, const mkv_data *data) {
    double total = 0;
    if (data->n_columns != model->n_columns)
        return total;
    for (size_t s = 0, first = 0; s < mkv_data_n_sequences(data); first += mkv_data_length(data, s++)) {
        size_t count = 0;
        for (size_t row = first + model->n_lags; row < first + mkv_data_length(data, s); row++) {
            size_t e = 0;
            while (e < model->n_emissions && !is_observed(&model->emissions[e], data, row))
                e++;
            count += e < model->n_emissions;
        }
        total += (double)count * mkv_data_weight(data, s);
    }
    return total;
}
