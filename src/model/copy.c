/* Copying models, and changing their size on the way. */
#include "base/error.h"
#include "model/model.h"

#include <string.h>

static const char *const *covariates_of(const mkv_emission *part) {
    return part->n_covariates ? part->input_names + part->inputs.count - part->n_covariates : nullptr;
}

static mkv_emission_spec spec_of(const mkv_model *model, const mkv_emission *emission, const char **names) {
    for (size_t d = emission->first_column; d < emission->first_column + emission->n_columns; d++)
        names[d] = model->columns[d].name;
    return (mkv_emission_spec){.family = emission->family->name,
                               .n_columns = emission->n_columns,
                               .columns = names + emission->first_column,
                               .n_symbols = emission->n_symbols,
                               .symbols = model->columns[emission->first_column].symbols,
                               .covariance = emission->form,
                               .n_components = emission->n_components,
                               .n_trials = emission->n_trials,
                               .covariates = covariates_of(emission),
                               .n_covariates = emission->n_covariates,
                               .n_lags = emission->n_lags,
                               .custom = emission->custom};
}

/* A spec that borrows the structure of `model`, but for its states and moves. Check
 * arena->failed afterwards. */
static mkv_model_spec structure_of(const mkv_model *model, mkv_arena *arena) {
    mkv_emission_spec *emissions = mkv_arena_take(arena, model->n_emissions, sizeof *emissions);
    const char **names = mkv_arena_take(arena, model->n_columns, sizeof *names);
    for (size_t e = 0; !arena->failed && e < model->n_emissions; e++)
        emissions[e] = spec_of(model, &model->emissions[e], names);
    mkv_model_spec spec = {.emissions = emissions,
                           .n_emissions = model->n_emissions,
                           .transform = model->transform,
                           .has_stationary_start = model->fields[MKV_START_FIELD].is_implied,
                           .has_end = model->ends != nullptr};
    if (model->effects)
        spec.effects = (mkv_effects_spec){covariates_of(model->effects), model->effects->n_covariates,
                                          mkv_effects_centres(model->effects),
                                          .are_probabilities = model->effects->n_fields == 0};
    if (model->durations)
        spec.durations = (mkv_durations_spec){model->durations->family->name, model->durations->longest_stay};
    return spec;
}

static void add_states_and_moves(const mkv_model *model, mkv_model_spec *spec, mkv_arena *arena) {
    const mkv_transitions *transitions = &model->transitions;
    spec->n_states = model->n_states;
    spec->states = model->states;
    if (transitions->is_dense) {
        spec->transitions = spec->effects.are_probabilities ? nullptr : transitions->probabilities;
        return;
    }
    mkv_move *moves = mkv_arena_take(arena, spec->n_moves = transitions->n_moves, sizeof *moves);
    spec->moves = moves;
    for (size_t from = 0, move = 0; moves && move < spec->n_moves; from++)
        for (; move < transitions->row_start[from + 1]; move++)
            moves[move] = (mkv_move){from, transitions->target[move], transitions->probabilities[move]};
}

/* Frees the arena. */
static mkv_status shell_like(const mkv_model *model, const mkv_model_spec *spec, mkv_arena *arena,
                             mkv_model **copy, mkv_error *error) {
    *copy = nullptr;
    mkv_status status = arena->failed ? mkv_no_memory(error) : mkv_model_shell(spec, SIZE_MAX, copy, error);
    mkv_arena_free(arena);
    if (*copy) {
        (*copy)->topology = model->topology;
        (*copy)->chooses_longest_stay = model->chooses_longest_stay;
        memcpy((*copy)->scales, model->scales, model->n_columns * sizeof *model->scales);
    }
    return status;
}

mkv_status mkv_model_with_longest_stay(const mkv_model *model, size_t longest, mkv_model **copy,
                                       mkv_error *error) {
    mkv_arena arena = {};
    mkv_model_spec spec = structure_of(model, &arena);
    add_states_and_moves(model, &spec, &arena);
    spec.durations.longest = longest;
    mkv_status status = shell_like(model, &spec, &arena, copy, error);
    for (size_t f = 0; *copy && f < model->n_fields; f++) {
        mkv_parameter_field *field = &(*copy)->fields[f];
        field->is_given = model->fields[f].is_given;
        if (field->count == model->fields[f].count)
            memcpy((*copy)->parameters + field->offset, model->parameters + model->fields[f].offset,
                   field->count * sizeof(double));
    }
    return status;
}

mkv_status mkv_model_copy(const mkv_model *model, mkv_model **copy, mkv_error *error) {
    mkv_status status = mkv_model_with_longest_stay(
        model, model->durations ? model->durations->longest_stay : 0, copy, error);
    return status || !model->is_ready ? status
                                      : mkv_model_free_if_failed(mkv_model_prepare(*copy, error), copy);
}

mkv_status mkv_model_with_numbers(const mkv_model *first, const double *numbers, mkv_model **made,
                                  mkv_error *error) {
    *made = nullptr;
    mkv_status status = mkv_model_check_whole(first, error);
    if (!status)
        status = mkv_model_copy(first, made, error);
    if (!*made)
        return status;
    memcpy((*made)->parameters, numbers, first->n_parameters * sizeof *numbers);
    return mkv_model_free_if_failed(mkv_model_prepare(*made, error), made);
}

mkv_status mkv_model_with_states(const mkv_model *sketch, size_t n_states, mkv_model **copy,
                                 mkv_error *error) {
    *copy = nullptr;
    for (size_t f = sketch->topology == MKV_ALL_MOVES ? 0 : MKV_CHAIN_FIELDS; f < sketch->n_fields; f++)
        if (sketch->fields[f].is_given)
            return mkv_fail(error, MKV_BAD_ARGUMENT,
                            "the count of states cannot be chosen, since \"%s\" is given",
                            sketch->fields[f].name);
    mkv_arena arena = {};
    mkv_model_spec spec = structure_of(sketch, &arena);
    spec.n_states = n_states;
    spec.topology = sketch->topology;
    return shell_like(sketch, &spec, &arena, copy, error);
}

mkv_status mkv_model_without_durations(const mkv_model *model, mkv_model **sketch, mkv_error *error) {
    mkv_arena arena = {};
    mkv_model_spec spec = structure_of(model, &arena);
    spec.n_states = model->n_states;
    spec.durations = (mkv_durations_spec){};
    *sketch = nullptr;
    mkv_status status = arena.failed ? mkv_no_memory(error) : mkv_model_sketch(&spec, nullptr, sketch, error);
    mkv_arena_free(&arena);
    return status;
}
