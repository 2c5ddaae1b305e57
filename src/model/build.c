/* Making models. */
#include "base/error.h"
#include "base/names.h"
#include "base/sum.h"
#include "model/model.h"

#include <string.h>

constexpr int MOST_CHAIN_PARTS = 3;
constexpr int FIRST_LONGEST_STAY = 64;

static mkv_status check_sizes(const mkv_model_spec *spec, mkv_error *error) {
    if (spec->n_states == 0 || spec->n_states > MKV_MAX_STATES)
        return mkv_fail(error, MKV_BAD_MODEL, "a model has from 1 to %d states, not %zu", MKV_MAX_STATES,
                        spec->n_states);
    if (!spec->transitions && !spec->moves && spec->topology == MKV_ALL_MOVES &&
        spec->n_states > MKV_MAX_DENSE_STATES)
        return mkv_fail(error, MKV_BAD_MODEL, "%zu states are too many to allow every move (the limit is %d)",
                        spec->n_states, MKV_MAX_DENSE_STATES);
    if (spec->n_emissions == 0 || !spec->emissions)
        return mkv_fail(error, MKV_BAD_MODEL, "a model needs at least one emission");
    if (!mkv_transform_name(spec->transform))
        return mkv_fail(error, MKV_BAD_MODEL, "%d is not a transform", (int)spec->transform);
    return MKV_OK;
}

static mkv_status check_chain(const mkv_model_spec *spec, mkv_error *error) {
    bool has_moves = spec->transitions || spec->moves, has_stay_numbers = false;
    for (size_t f = 0; f < MKV_MAX_FIELDS; f++)
        has_stay_numbers |= spec->durations.fields[f].name != nullptr;
    const char *fault = nullptr;
    if (spec->durations.family && (spec->has_end || spec->end || spec->effects.n_covariates))
        fault = "durations cannot be combined with ends, or with transitions that vary";
    else if (spec->durations.longest > MKV_LONGEST_STAY)
        fault = "the longest stay is limited to 65,536 steps";
    else if (spec->durations.family && has_stay_numbers && spec->durations.longest == 0)
        fault = "durations that have numbers need their \"longest\" stay too";
    else if (spec->effects.are_probabilities && (has_moves || spec->topology != MKV_ALL_MOVES))
        fault = "transitions that come with the data leave no room for others";
    else if (has_moves && spec->topology != MKV_ALL_MOVES)
        fault = "a topology is for a model that is given no transitions";
    else if ((unsigned)spec->topology > MKV_LEFT_TO_RIGHT)
        fault = "there is no such topology";
    return fault ? mkv_fail(error, MKV_BAD_MODEL, "%s", fault) : MKV_OK;
}

static double default_chance(const mkv_model_spec *spec, size_t from, size_t to) {
    if (spec->topology != MKV_LEFT_TO_RIGHT)
        return (to != from) / (double)(spec->n_states - 1);
    double staying = from + 1 == spec->n_states ? 1 : spec->durations.family ? 0 : 0.9;
    return to == from ? staying : 1 - staying;
}

/* Lists the moves of a spec that has none, unless all are possible. With durations a state does not follow
 * itself, if it has anywhere else to go. Check arena->failed afterwards. */
static mkv_model_spec with_default_moves(mkv_model_spec spec, mkv_arena *arena) {
    size_t n = spec.n_states;
    bool is_chain = spec.topology == MKV_LEFT_TO_RIGHT, may_stay = !spec.durations.family;
    if (spec.transitions || spec.moves || (!is_chain && (may_stay || n == 1)))
        return spec;
    mkv_move *moves = mkv_arena_take(arena, n, (is_chain ? 2 : n) * sizeof *moves);
    spec.moves = moves;
    spec.n_moves = 0;
    for (size_t from = 0; moves && from < n; from++)
        for (size_t to = is_chain ? from : 0; to < (is_chain ? mkv_smaller(from + 2, n) : n); to++)
            moves[spec.n_moves++] = (mkv_move){from, to, default_chance(&spec, from, to)};
    return spec;
}

static mkv_status add_part(mkv_model *model, const mkv_family *family, const mkv_emission_spec *spec,
                           size_t longest_stay, mkv_error *error) {
    mkv_emission *part = &model->emissions[model->n_parts++];
    *part = (mkv_emission){.family = family,
                           .kernels = model->kernels,
                           .n_states = model->n_states,
                           .first_column = family && family->log_density ? model->n_columns : 0,
                           .longest_stay = longest_stay,
                           .parameters_at = model->n_parameters,
                           .statistics_at = model->n_statistics,
                           .fields_at = model->n_fields};
    mkv_status status = family ? mkv_emission_shape(part, spec, error) : MKV_BAD_MODEL;
    model->n_fields += part->n_fields;
    model->n_columns += part->n_columns;
    model->n_parameters += part->n_parameters;
    model->n_statistics += part->n_statistics;
    model->n_lags = mkv_larger(model->n_lags, part->n_lags);
    model->cost += part->cost * (double)model->n_states;
    if (!status && (part->n_parameters > MKV_MAX_NUMBERS || model->n_parameters > MKV_MAX_NUMBERS))
        return mkv_fail(error, MKV_BAD_MODEL,
                        "the model would have more than the limit of %d million numbers",
                        MKV_MAX_NUMBERS / 1000000);
    return status;
}

/* Adds an entry to `specs` for each. */
static mkv_status add_chain_parts(mkv_model *model, const mkv_model_spec *spec, mkv_emission_spec *specs,
                                  mkv_error *error) {
    mkv_status status = MKV_OK;
    if (spec->has_end || spec->end) {
        model->ends = &model->emissions[model->n_parts];
        specs[model->n_parts].fields[0] = (mkv_field){"end", spec->end};
        status = add_part(model, &mkv_ends, &specs[model->n_parts], 0, error);
    }
    if (!status && spec->effects.n_covariates) {
        mkv_emission_spec *own = &specs[model->n_parts];
        *own = (mkv_emission_spec){.covariates = spec->effects.covariates,
                                   .n_covariates = spec->effects.n_covariates};
        *own->fields =
            (mkv_field){spec->effects.are_probabilities ? nullptr : "slopes", spec->effects.slopes};
        model->effects = &model->emissions[model->n_parts];
        status =
            add_part(model, spec->effects.are_probabilities ? &mkv_given_moves : &mkv_effects, own, 0, error);
    }
    if (status || !spec->durations.family)
        return status;
    model->durations = &model->emissions[model->n_parts];
    model->chooses_longest_stay = spec->durations.longest == 0;
    memcpy(specs[model->n_parts].fields, spec->durations.fields, sizeof spec->durations.fields);
    return add_part(model, mkv_durations_named(spec->durations.family, error), &specs[model->n_parts],
                    spec->durations.longest ? spec->durations.longest : FIRST_LONGEST_STAY, error);
}

static mkv_status shape_parts(mkv_model *model, const mkv_model_spec *spec, mkv_emission_spec *specs,
                              mkv_error *error) {
    mkv_transitions_shape(&model->transitions, spec);
    model->n_parameters = model->n_statistics = model->n_states + model->transitions.n_moves;
    model->cost = 1 + (model->transitions.is_dense ? 0.05 : 0.15) * (double)model->transitions.n_moves;
    model->n_fields = MKV_CHAIN_FIELDS;
    model->n_emissions = spec->n_emissions;
    for (size_t e = 0; e < spec->n_emissions; e++) {
        specs[e] = spec->emissions[e];
        const mkv_family *family = specs[e].custom ? mkv_family_of_custom(specs[e].custom, &model->arena)
                                                   : mkv_family_named(specs[e].family, error);
        mkv_status status =
            model->arena.failed ? mkv_no_memory(error) : add_part(model, family, &specs[e], 0, error);
        if (status) {
            mkv_error_within(error, "emission %zu", e + 1);
            return status;
        }
    }
    return add_chain_parts(model, spec, specs, error);
}

static mkv_status allocate_parts(mkv_model *model, const mkv_model_spec *spec, mkv_error *error) {
    model->parameters = mkv_arena_zeros(&model->arena, model->n_parameters, sizeof(double));
    if (!model->parameters)
        return mkv_no_memory(error);
    mkv_fill(model->parameters, model->n_states, 1 / (double)model->n_states);
    model->transitions.probabilities = model->parameters + model->n_states;
    MKV_EACH_PART (part, model) {
        part->parameters = model->parameters + part->parameters_at;
        part->derived = mkv_arena_doubles(&model->arena, part->n_derived);
        part->moves = model->transitions.probabilities;
    }
    mkv_status status = mkv_transitions_build(&model->transitions, spec, &model->arena, error);
    if (!status && model->durations)
        model->transitions.links.stays = mkv_durations_compiled(model->durations);
    for (size_t i = 0; !status && model->effects && i < model->effects->n_covariates; i++)
        mkv_effects_centres(model->effects)[i] = spec->effects.centres ? spec->effects.centres[i] : NAN;
    return status;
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
                                     .is_implied = spec->effects.are_probabilities};
    *row++ = (mkv_distribution){0, n, MKV_START_FIELD, MKV_NOWHERE};
    for (size_t k = 0; k < n; k++)
        *row++ =
            (mkv_distribution){n + row_start[k], row_start[k + 1] - row_start[k], MKV_TRANSITIONS_FIELD, k};
    MKV_EACH_PART (emission, model)
        for (size_t f = 0; f < emission->n_fields; f++) {
            mkv_field_layout field = emission->fields[f];
            size_t offset = emission->parameters_at + field.offset;
            *entry++ = (mkv_parameter_field){field.name, offset, n * field.size,
                                             emission->n_columns ? MKV_EMISSIONS : MKV_TRANSITIONS};
            for (size_t k = 0; field.is_distribution && k < n; k++)
                *row++ = (mkv_distribution){offset + k * field.size, field.size, emission->fields_at + f, k};
        }
    model->n_distributions = (size_t)(row - model->distributions);
    return MKV_OK;
}

static void give(mkv_model *model, size_t field, const double *values) {
    mkv_parameter_field *entry = &model->fields[field];
    entry->is_given |= values != nullptr;
    if (values)
        memcpy(model->parameters + entry->offset, values, entry->count * sizeof *values);
}

/* A left-to-right model begins in its first state, unless it is told otherwise. */
static void give_numbers(mkv_model *model, const mkv_model_spec *spec, const mkv_emission_spec *specs) {
    bool is_chain = spec->topology == MKV_LEFT_TO_RIGHT;
    for (size_t k = 0; is_chain && k < model->n_states; k++)
        model->parameters[k] = k == 0;
    model->fields[MKV_START_FIELD].is_given = is_chain;
    model->fields[MKV_TRANSITIONS_FIELD].is_given = is_chain || spec->transitions || spec->moves;
    give(model, MKV_START_FIELD, spec->start);
    MKV_EACH_PART (part, model)
        for (size_t f = 0; f < part->n_fields; f++) {
            const mkv_field *given = mkv_spec_field(&specs[part - model->emissions], part->fields[f].name);
            give(model, part->fields_at + f, given ? given->values : nullptr);
        }
}

static mkv_status build_shell(mkv_model *model, const mkv_model_spec *spec, size_t most_numbers,
                              mkv_arena *scratch, mkv_error *error) {
    mkv_status status = check_sizes(spec, error);
    if (status || (status = check_chain(spec, error)))
        return status;
    mkv_model_spec whole = with_default_moves(*spec, scratch);
    mkv_emission_spec *specs = mkv_arena_zeros(scratch, spec->n_emissions + MOST_CHAIN_PARTS, sizeof *specs);
    model->emissions =
        mkv_arena_take(&model->arena, spec->n_emissions + MOST_CHAIN_PARTS, sizeof(mkv_emission));
    model->states = mkv_names_copy(&model->arena, spec->states, model->n_states, "s", 1);
    if (scratch->failed || model->arena.failed)
        return mkv_no_memory(error);
    if (!(status = shape_parts(model, &whole, specs, error)) && model->n_parameters > most_numbers)
        return mkv_fail(error, MKV_BAD_MODEL, "its shape calls for %zu numbers, and it has far fewer",
                        model->n_parameters);
    if (status || (status = allocate_parts(model, &whole, error)) ||
        (status = mkv_names_check(model->states, model->n_states, "state", error)) ||
        (status = mkv_model_name_columns(model, specs, error)) ||
        (status = index_parameters(model, spec, error)))
        return status;
    give_numbers(model, spec, specs);
    return spec->has_stationary_start ? mkv_model_tie_start(model, error) : MKV_OK;
}

mkv_status mkv_model_free_if_failed(mkv_status status, mkv_model **model) {
    if (status) {
        mkv_model_free(*model);
        *model = nullptr;
    }
    return status;
}

mkv_status mkv_model_shell(const mkv_model_spec *spec, size_t most_numbers, mkv_model **model,
                           mkv_error *error) {
    const mkv_kernels *kernels = mkv_require_kernels(error);
    *model = nullptr;
    if (!kernels)
        return MKV_BAD_ARGUMENT;
    mkv_arena arena = {};
    *model = mkv_arena_take(&arena, 1, sizeof **model);
    if (!*model)
        return mkv_no_memory(error);
    **model = (mkv_model){.arena = arena,
                          .kernels = kernels,
                          .transform = spec->transform,
                          .n_states = spec->n_states,
                          .topology = spec->topology};
    mkv_arena scratch = {};
    mkv_status status = build_shell(*model, spec, most_numbers, &scratch, error);
    mkv_arena_free(&scratch);
    return mkv_model_free_if_failed(status, model);
}

mkv_status mkv_model_sketch(const mkv_model_spec *spec, const mkv_notes *notes, mkv_model **sketch,
                            mkv_error *error) {
    mkv_status status = mkv_model_shell(spec, SIZE_MAX, sketch, error);
    return status ? status : mkv_model_free_if_failed(mkv_model_accept(*sketch, notes, error), sketch);
}

mkv_status mkv_model_new(const mkv_model_spec *spec, const mkv_notes *notes, mkv_model **model,
                         mkv_error *error) {
    mkv_status status = mkv_model_sketch(spec, notes, model, error);
    return status ? status : mkv_model_free_if_failed(mkv_model_check_whole(*model, error), model);
}

void mkv_model_free(mkv_model *model) {
    if (model)
        mkv_arena_free(&model->arena);
}
