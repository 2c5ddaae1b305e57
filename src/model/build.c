/* Making and copying models. */
#include "base/error.h"
#include "base/names.h"
#include "model/model.h"

#include <string.h>

/* Keeps sums of sizes far from overflow; no machine holds this many doubles. */
static const size_t MAX_PARAMETERS = SIZE_MAX >> 16;

static mkv_status check_sizes(const mkv_model_spec *spec, mkv_error *error) {
    if (spec->n_states == 0 || spec->n_states > MKV_MAX_STATES)
        return mkv_fail(error, MKV_BAD_MODEL, "a model has from 1 to %d states, not %zu", MKV_MAX_STATES,
                        spec->n_states);
    if (!spec->transitions && !spec->moves && spec->n_states > MKV_MAX_DENSE_STATES)
        return mkv_fail(error, MKV_BAD_MODEL, "%zu states are too many to allow every move (the limit is %d)",
                        spec->n_states, MKV_MAX_DENSE_STATES);
    if (spec->n_emissions == 0 || !spec->emissions)
        return mkv_fail(error, MKV_BAD_MODEL, "a model needs at least one emission");
    if (!mkv_transform_name(spec->transform))
        return mkv_fail(error, MKV_BAD_MODEL, "%d is not a transform", (int)spec->transform);
    return MKV_OK;
}

static mkv_status shape_parts(mkv_model *model, const mkv_model_spec *spec, mkv_error *error) {
    mkv_transitions_shape(&model->transitions, spec);
    model->n_parameters = model->n_statistics = model->n_states + model->transitions.n_moves;
    model->cost = 1 + (model->transitions.is_dense ? 0.05 : 0.15) * (double)model->transitions.n_moves;
    model->n_fields = MKV_CHAIN_FIELDS;
    model->n_emissions = spec->n_emissions;
    model->emissions = mkv_arena_take(&model->arena, spec->n_emissions, sizeof(mkv_emission));
    if (!model->emissions)
        return mkv_no_memory(error);
    for (size_t e = 0; e < spec->n_emissions; e++) {
        mkv_emission *emission = &model->emissions[e];
        *emission = (mkv_emission){.kernels = model->kernels,
                                   .n_states = model->n_states,
                                   .first_column = model->n_columns,
                                   .parameters_at = model->n_parameters,
                                   .statistics_at = model->n_statistics,
                                   .fields_at = model->n_fields};
        mkv_status status = mkv_emission_shape(emission, &spec->emissions[e], error);
        if (status) {
            mkv_error_within(error, "emission %zu", e + 1);
            return status;
        }
        model->n_fields += emission->n_fields;
        model->n_columns += emission->n_columns;
        model->n_parameters += emission->n_parameters;
        model->n_statistics += emission->n_statistics;
        model->cost += emission->cost * (double)model->n_states;
        if (model->n_parameters > MAX_PARAMETERS)
            return mkv_no_memory(error);
    }
    return MKV_OK;
}

static mkv_status allocate_parts(mkv_model *model, const mkv_model_spec *spec, mkv_error *error) {
    model->parameters = mkv_arena_doubles(&model->arena, model->n_parameters);
    if (!model->parameters)
        return mkv_no_memory(error);
    MKV_EACH_EMISSION (emission, model) {
        emission->parameters = model->parameters + emission->parameters_at;
        emission->derived = mkv_arena_doubles(&model->arena, emission->n_derived);
    }
    model->transitions.probabilities = model->parameters + model->n_states;
    return mkv_transitions_build(&model->transitions, spec, &model->arena, error);
}

static mkv_status name_parts(mkv_model *model, const mkv_model_spec *spec, mkv_error *error) {
    mkv_arena *arena = &model->arena;
    model->states = mkv_names_copy(arena, spec->states, model->n_states, "s", 1);
    model->columns = mkv_arena_take(arena, model->n_columns, sizeof *model->columns);
    model->domains = mkv_arena_take(arena, model->n_columns, sizeof *model->domains);
    const char **all_columns = mkv_arena_take(arena, model->n_columns, sizeof *all_columns);
    for (size_t e = 0; e < model->n_emissions; e++) {
        const mkv_emission *emission = &model->emissions[e];
        size_t first = emission->first_column, n_symbols = emission->n_symbols;
        const char **columns =
            mkv_names_copy(arena, spec->emissions[e].columns, emission->n_columns, "x", first + 1);
        const char **symbols = mkv_names_copy(arena, spec->emissions[e].symbols, n_symbols, "", 0);
        if (arena->failed)
            return mkv_no_memory(error);
        mkv_status status = mkv_names_check(symbols, n_symbols, "symbol", error);
        if (status)
            return status;
        for (size_t d = 0; d < emission->n_columns; d++) {
            model->columns[first + d] =
                (mkv_column){columns[d], emission->family->observes, n_symbols, symbols};
            model->domains[first + d] = emission->domain;
            all_columns[first + d] = columns[d];
        }
    }
    mkv_status status = mkv_names_check(model->states, model->n_states, "state", error);
    return status ? status : mkv_names_check(all_columns, model->n_columns, "column", error);
}

static mkv_status index_parameters(mkv_model *model, const mkv_model_spec *spec, mkv_error *error) {
    size_t n = model->n_states;
    const size_t *row_start = model->transitions.row_start;
    mkv_parameter_field *entry = model->fields =
        mkv_arena_take(&model->arena, model->n_fields, sizeof *entry);
    mkv_distribution *row = model->distributions =
        mkv_arena_take(&model->arena, model->n_fields * n, sizeof *row);
    if (model->arena.failed)
        return mkv_no_memory(error);
    *entry++ = (mkv_parameter_field){"start", 0, n, MKV_START};
    *entry++ = (mkv_parameter_field){"transitions", n, row_start[n], MKV_TRANSITIONS,
                                     .is_given = spec->transitions || spec->moves};
    *row++ = (mkv_distribution){0, n, MKV_START_FIELD, MKV_NOWHERE};
    for (size_t k = 0; k < n; k++)
        *row++ =
            (mkv_distribution){n + row_start[k], row_start[k + 1] - row_start[k], MKV_TRANSITIONS_FIELD, k};
    MKV_EACH_EMISSION (emission, model)
        for (size_t f = 0; f < emission->n_fields; f++) {
            mkv_field_layout field = emission->fields[f];
            size_t offset = emission->parameters_at + field.offset;
            *entry++ = (mkv_parameter_field){field.name, offset, n * field.size, MKV_EMISSIONS, field.n_free};
            for (size_t k = 0; field.is_distribution && k < n; k++)
                *row++ = (mkv_distribution){offset + k * field.size, field.size, emission->fields_at + f, k};
        }
    model->n_distributions = (size_t)(row - model->distributions);
    return MKV_OK;
}

static mkv_status build_shell(mkv_model *model, const mkv_model_spec *spec, mkv_error *error) {
    mkv_status status = check_sizes(spec, error);
    if (!status)
        status = shape_parts(model, spec, error);
    if (!status)
        status = allocate_parts(model, spec, error);
    if (!status)
        status = name_parts(model, spec, error);
    return status ? status : index_parameters(model, spec, error);
}

mkv_status mkv_model_free_if_failed(mkv_status status, mkv_model **model) {
    if (status) {
        mkv_model_free(*model);
        *model = NULL;
    }
    return status;
}

mkv_status mkv_model_shell(const mkv_model_spec *spec, mkv_model **model, mkv_error *error) {
    const mkv_kernels *kernels = mkv_choose_kernels();
    *model = NULL;
    if (!kernels)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "MARKOVIA_ISA must be baseline, avx2 or avx512");
    mkv_arena arena = {0};
    *model = mkv_arena_take(&arena, 1, sizeof **model);
    if (!*model)
        return mkv_no_memory(error);
    **model = (mkv_model){
        .arena = arena, .kernels = kernels, .transform = spec->transform, .n_states = spec->n_states};
    return mkv_model_free_if_failed(build_shell(*model, spec, error), model);
}

static void give(mkv_model *model, size_t field, const double *values) {
    mkv_parameter_field *entry = &model->fields[field];
    entry->is_given = values != NULL;
    if (values)
        memcpy(model->parameters + entry->offset, values, entry->count * sizeof *values);
}

mkv_status mkv_model_read_spec(const mkv_model_spec *spec, mkv_completeness wanted, const mkv_notes *notes,
                               mkv_model **model, mkv_error *error) {
    mkv_status status = mkv_model_shell(spec, model, error);
    if (!*model)
        return status;
    give(*model, MKV_START_FIELD, spec->start);
    MKV_EACH_EMISSION (emission, *model)
        for (size_t f = 0; f < emission->n_fields; f++) {
            const mkv_field *given =
                mkv_spec_field(&spec->emissions[emission - (*model)->emissions], emission->fields[f].name);
            give(*model, emission->fields_at + f, given ? given->values : NULL);
        }
    for (size_t f = 0; wanted == MKV_WHOLE && !status && f < (*model)->n_fields; f++)
        if (!(*model)->fields[f].is_given)
            status = mkv_fail(error, MKV_BAD_MODEL, "the model needs \"%s\"", (*model)->fields[f].name);
    return mkv_model_free_if_failed(status ? status : mkv_model_accept(*model, notes, error), model);
}

mkv_status mkv_model_new(const mkv_model_spec *spec, const mkv_notes *notes, mkv_model **model,
                         mkv_error *error) {
    return mkv_model_read_spec(spec, MKV_WHOLE, notes, model, error);
}

/* A spec that borrows the names and structure of `model`. */
static mkv_model_spec structure_of(const mkv_model *model, mkv_arena *arena) {
    const mkv_transitions *transitions = &model->transitions;
    size_t n_moves = transitions->is_dense ? 0 : transitions->n_moves;
    mkv_emission_spec *emissions = mkv_arena_take(arena, model->n_emissions, sizeof *emissions);
    const char **columns = mkv_arena_take(arena, model->n_columns, sizeof *columns);
    mkv_move *moves = mkv_arena_take(arena, n_moves, sizeof *moves);
    if (arena->failed)
        return (mkv_model_spec){0};
    for (size_t d = 0; d < model->n_columns; d++)
        columns[d] = model->columns[d].name;
    for (size_t e = 0; e < model->n_emissions; e++) {
        const mkv_emission *emission = &model->emissions[e];
        emissions[e] = (mkv_emission_spec){.family = emission->family->name,
                                           .n_columns = emission->n_columns,
                                           .columns = columns + emission->first_column,
                                           .n_symbols = emission->n_symbols,
                                           .symbols = model->columns[emission->first_column].symbols,
                                           .covariance = emission->form,
                                           .n_components = emission->n_components,
                                           .n_trials = emission->n_trials};
    }
    for (size_t from = 0, move = 0; move < n_moves; from++)
        for (; move < transitions->row_start[from + 1]; move++)
            moves[move] = (mkv_move){from, transitions->target[move], transitions->probabilities[move]};
    return (mkv_model_spec){.n_states = model->n_states,
                            .states = model->states,
                            .transitions = transitions->is_dense ? transitions->probabilities : NULL,
                            .moves = moves,
                            .n_moves = n_moves,
                            .emissions = emissions,
                            .n_emissions = model->n_emissions,
                            .transform = model->transform};
}

mkv_status mkv_model_copy(const mkv_model *model, mkv_model **copy, mkv_error *error) {
    mkv_arena arena = {0};
    mkv_model_spec spec = structure_of(model, &arena);
    *copy = NULL;
    mkv_status status = arena.failed ? mkv_no_memory(error) : mkv_model_shell(&spec, copy, error);
    mkv_arena_free(&arena);
    if (!*copy)
        return status;
    memcpy((*copy)->parameters, model->parameters, model->n_parameters * sizeof(double));
    for (size_t f = 0; f < model->n_fields; f++)
        (*copy)->fields[f].is_given = true;
    return mkv_model_free_if_failed(mkv_model_prepare(*copy, error), copy);
}

void mkv_model_free(mkv_model *model) {
    if (model)
        mkv_arena_free(&model->arena);
}
