/* Hashes by which saved work is matched with the model and the data that it came from. */
#include "base/hash.h"
#include "model/model.h"

static uint64_t hash_shape(const mkv_model *model) {
    const mkv_transitions *transitions = &model->transitions;
    uint64_t hash = mkv_hash_word(model->n_statistics, model->transform);
    hash =
        mkv_hash_bytes(hash, transitions->row_start, (model->n_states + 1) * sizeof *transitions->row_start);
    hash = mkv_hash_bytes(hash, transitions->target, transitions->n_moves * sizeof *transitions->target);
    MKV_EACH_PART (part, model) {
        const size_t sizes[] = {part->n_columns, part->n_symbols,    part->n_lags,
                                part->n_trials,  part->n_parameters, part->longest_stay};
        hash = mkv_hash_text(mkv_hash_text(hash, part->family->name), part->form);
        hash = mkv_hash_bytes(hash, sizes, sizeof sizes);
        hash = mkv_hash_bytes(hash, part->input_columns, part->inputs.count * sizeof *part->input_columns);
    }
    if (model->effects && model->effects->n_fields)
        hash = mkv_hash_bytes(hash, mkv_effects_centres(model->effects),
                              model->effects->n_covariates * sizeof(double));
    return hash;
}

/* A stationary start is left out, since another machine may round it otherwise. */
uint64_t mkv_model_hash(const mkv_model *model) {
    uint64_t hash = hash_shape(model);
    for (const mkv_parameter_field *field = model->fields; field < model->fields + model->n_fields; field++)
        if (!field->is_implied)
            hash = mkv_hash_bytes(hash, model->parameters + field->offset, field->count * sizeof(double));
    return hash;
}

uint64_t mkv_data_hash(const mkv_data *data) {
    constexpr int RUN = 512;
    size_t n_cells = data->n_rows * data->n_columns, n_sequences = mkv_data_n_sequences(data);
    uint64_t hash = data->n_columns;
    double values[RUN];
    for (size_t first = 0; first < n_cells; first += RUN) {
        size_t count = mkv_smaller(RUN, n_cells - first);
        mkv_data_copy_cells(data, first, count, values);
        hash = mkv_hash_bytes(hash, values, count * sizeof *values);
    }
    hash = mkv_hash_bytes(hash, data->lengths, n_sequences > 1 ? n_sequences * sizeof *data->lengths : 0);
    hash = mkv_hash_bytes(hash, data->labels, data->labels ? data->n_rows * sizeof *data->labels : 0);
    return mkv_hash_bytes(hash, data->weights, data->weights ? n_sequences * sizeof *data->weights : 0);
}
