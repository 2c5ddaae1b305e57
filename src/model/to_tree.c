/* Writing the tree of a model file. Every helper returns false if memory runs out. */
#include "base/error.h"
#include "model/model.h"
#include "model/writing.h"

/* A small model is easier to read as a matrix, however many zeros it has. */
constexpr int MOST_STATES_ALWAYS_A_MATRIX = 16;

static bool write_row(mkv_value *row, const mkv_model *model, size_t from, bool as_matrix) {
    const mkv_transitions *transitions = &model->transitions;
    size_t first = transitions->row_start[from],
           count = as_matrix ? model->n_states : transitions->row_start[from + 1] - first;
    bool ok = as_matrix
                  ? mkv_write_list(row, count)
                  : mkv_value_set_key(row, model->states[from]) && mkv_value_set_items(row, MKV_MAP, count);
    for (size_t i = 0; ok && i < count; i++) {
        size_t to = as_matrix ? i : transitions->target[first + i];
        mkv_value_set_number(&row->items[i], mkv_transitions_probability(transitions, from, to));
        ok = as_matrix || mkv_value_set_key(&row->items[i], model->states[to]);
    }
    return ok;
}

static bool write_transitions(mkv_value *rows, const mkv_model *model) {
    bool as_matrix = model->transitions.is_dense || model->n_states <= MOST_STATES_ALWAYS_A_MATRIX;
    bool ok = rows && mkv_value_set_items(rows, as_matrix ? MKV_LIST : MKV_MAP, model->n_states);
    for (size_t from = 0; ok && from < model->n_states; from++)
        ok = write_row(&rows->items[from], model, from, as_matrix);
    return ok;
}

static bool write_fields(mkv_value *map, const mkv_emission *part) {
    bool ok = true;
    MKV_EACH_FIELD (field, part) {
        const double *numbers = part->parameters + field->offset;
        ok = ok && mkv_write_numbers(mkv_add_item(map, field->name), part->n_states, field->rank,
                                     field->extents, &numbers);
    }
    return ok;
}

static bool write_covariates(mkv_value *map, const char *key, const mkv_emission *part) {
    const char *const *names = part->input_names + part->inputs.count - part->n_covariates;
    if (part->family->traits & MKV_TAKES_TRIALS_COLUMN)
        return mkv_write_text(mkv_add_item(map, "trials"), *names);
    return mkv_write_names(mkv_add_item(map, key), names, part->n_covariates);
}

static bool write_emission(mkv_value *map, const mkv_model *model, const mkv_emission *emission) {
    const mkv_column *columns = model->columns + emission->first_column;
    return mkv_write_map(map) && mkv_write_text(mkv_add_item(map, "family"), emission->family->name) &&
           mkv_write_columns(mkv_add_item(map, "columns"), columns, emission->n_columns) &&
           (!emission->n_symbols ||
            mkv_write_names(mkv_add_item(map, "symbols"), columns->symbols, emission->n_symbols)) &&
           (!emission->n_lags || mkv_write_count(mkv_add_item(map, "lags"), emission->n_lags)) &&
           (!emission->n_covariates || write_covariates(map, "covariates", emission)) &&
           (!emission->form || mkv_write_text(mkv_add_item(map, "covariance"), emission->form)) &&
           (!emission->n_components ||
            mkv_write_count(mkv_add_item(map, "components"), emission->n_components)) &&
           (!emission->n_trials || mkv_write_count(mkv_add_item(map, "trials"), emission->n_trials)) &&
           write_fields(map, emission);
}

static bool write_effects(mkv_value *map, const mkv_emission *effects) {
    const double *centres = mkv_effects_centres(effects);
    return mkv_write_map(map) && write_covariates(map, "covariates", effects) &&
           mkv_write_numbers(mkv_add_item(map, "centres"), effects->n_covariates, 0, nullptr, &centres) &&
           write_fields(map, effects);
}

static bool write_durations(mkv_value *map, const mkv_emission *durations) {
    return mkv_write_map(map) && mkv_write_text(mkv_add_item(map, "family"), durations->family->name) &&
           mkv_write_count(mkv_add_item(map, "longest"), durations->longest_stay) &&
           write_fields(map, durations);
}

static bool write_chain(mkv_value *tree, const mkv_model *model) {
    const double *start = mkv_model_start(model);
    bool has_given_moves = model->fields[MKV_TRANSITIONS_FIELD].is_implied;
    return mkv_write_numbers(mkv_add_item(tree, "start"), model->n_states, 0, nullptr, &start) &&
           (!model->fields[MKV_START_FIELD].is_implied ||
            mkv_write_text(mkv_add_item(tree, "start_is"), "stationary")) &&
           (has_given_moves ? write_covariates(tree, "transition_columns", model->effects)
                            : write_transitions(mkv_add_item(tree, "transitions"), model)) &&
           (!model->effects || has_given_moves ||
            write_effects(mkv_add_item(tree, "effects"), model->effects)) &&
           (!model->durations || write_durations(mkv_add_item(tree, "durations"), model->durations)) &&
           (!model->ends || write_fields(tree, model->ends));
}

static bool write_emissions(mkv_value *list, const mkv_model *model) {
    bool ok = mkv_write_list(list, model->n_emissions);
    for (size_t e = 0; ok && e < model->n_emissions; e++)
        ok = write_emission(&list->items[e], model, &model->emissions[e]);
    return ok;
}

mkv_status mkv_model_to_tree(const mkv_model *model, mkv_value *tree, mkv_error *error) {
    *tree = (mkv_value){};
    if (mkv_model_check_whole(model, error))
        return MKV_BAD_MODEL;
    if (mkv_write_heading(tree, nullptr, model->transform) &&
        mkv_write_names(mkv_add_item(tree, "states"), model->states, model->n_states) &&
        write_chain(tree, model) && write_emissions(mkv_add_item(tree, "emissions"), model))
        return MKV_OK;
    mkv_value_clear(tree);
    return mkv_no_memory(error);
}
