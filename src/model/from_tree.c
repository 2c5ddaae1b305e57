/* Reading the tree of a model file. */
#include "base/error.h"
#include "base/names.h"
#include "model/model.h"
#include "model/reading.h"

#include <markovia/system.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Like `mkv_require`, but a sketch may leave numbers out. */
static const mkv_value *find_numbers(mkv_tree_reader *in, const mkv_value *map, const char *key) {
    return in->is_sketch ? mkv_value_find(map, key) : mkv_require(in, map, key);
}

static size_t read_count(mkv_tree_reader *in, const mkv_value *value) {
    bool is_count = value && value->kind == MKV_NUMBER && value->number >= 1 &&
                    value->number <= MKV_LARGEST_COUNT && value->number == floor(value->number);
    if (value && !is_count)
        MKV_REFUSE(in, "\"%s\" must be a whole number from 1", value->key);
    return is_count ? (size_t)value->number : 0;
}

/* True if `value` is a number, or `rank` levels of lists with these extents. `out` may be nullptr. */
static bool flatten(const mkv_value *value, size_t rank, const size_t *extents, double **out) {
    if (rank == 0) {
        if (out)
            *(*out)++ = value->number;
        return value->kind == MKV_NUMBER;
    }
    if (value->kind == MKV_NUMBERS && rank == 1 && value->n_items == *extents) {
        if (out)
            *out = (double *)memcpy(*out, value->numbers, *extents * sizeof **out) + *extents;
        return true;
    }
    bool fits = value->kind == MKV_LIST && value->n_items == *extents;
    for (size_t i = 0; fits && i < value->n_items; i++)
        fits = flatten(&value->items[i], rank - 1, extents + 1, out);
    return fits;
}

/* Reads one entry for each state into `out` or, if that is nullptr, only checks their shapes. */
static void read_per_state(mkv_tree_reader *in, const mkv_value *list, const mkv_model_spec *spec,
                           mkv_field_layout entry, double *out) {
    if ((list->kind != MKV_LIST && list->kind != MKV_NUMBERS) || list->n_items != spec->n_states) {
        MKV_REFUSE(in, "\"%s\" must be a list with an entry for each of the %zu states", list->key,
                   spec->n_states);
        return;
    }
    for (size_t k = 0; !in->status && k < list->n_items; k++) {
        mkv_value item = mkv_value_item(list, k);
        if (flatten(&item, entry.rank, entry.extents, out ? &out : nullptr))
            continue;
        char shape[128] = "a number";
        for (size_t level = 0, length = 0; level < entry.rank; level++)
            length += (size_t)snprintf(shape + length, sizeof shape - length, "%s of %zu %s%s",
                                       level ? "" : "a list", entry.extents[level],
                                       level + 1 < entry.rank ? "list" : "number",
                                       entry.extents[level] == 1 ? "" : "s");
        MKV_REFUSE(in, "\"%s\" of state \"%s\" must be %s", list->key, spec->states[k], shape);
    }
}

static size_t state_named(mkv_tree_reader *in, const mkv_name_entry *index, size_t n_states,
                          const char *name) {
    size_t state = mkv_names_find(index, n_states, name);
    if (state == MKV_NOWHERE)
        MKV_REFUSE(in, "\"transitions\": \"%s\" is not one of the states", name);
    return state;
}

/* {"from": {"to": probability, ...}, ...} */
static void read_sparse_transitions(mkv_tree_reader *in, const mkv_value *rows, mkv_model_spec *spec) {
    size_t n_moves = 0;
    for (size_t r = 0; r < rows->n_items; r++)
        n_moves += rows->items[r].n_items;
    mkv_move *moves = mkv_reader_take(in, n_moves, sizeof *moves);
    const mkv_name_entry *index =
        in->status ? nullptr : mkv_names_index(&in->arena, spec->states, spec->n_states);
    if (!in->status && !index)
        in->status = mkv_no_memory(in->error);
    for (const mkv_value *row = rows->items; !in->status && row < rows->items + rows->n_items; row++) {
        size_t from = state_named(in, index, spec->n_states, row->key);
        if (row->kind != MKV_MAP)
            MKV_REFUSE(in, "\"transitions\" of state \"%s\" must map states to probabilities", row->key);
        for (const mkv_value *entry = row->items; !in->status && entry < row->items + row->n_items; entry++) {
            if (entry->kind != MKV_NUMBER)
                MKV_REFUSE(in, "the transition from \"%s\" to \"%s\" must be a number", row->key, entry->key);
            moves[spec->n_moves++] =
                (mkv_move){from, state_named(in, index, spec->n_states, entry->key), entry->number};
        }
    }
    spec->moves = moves;
}

static void read_transitions(mkv_tree_reader *in, const mkv_value *rows, mkv_model_spec *spec) {
    if (!rows)
        return;
    if (rows->kind == MKV_MAP) {
        read_sparse_transitions(in, rows, spec);
        return;
    }
    /* The shape comes first, so that a short file cannot ask for a vast matrix. */
    mkv_field_layout row = {.rank = 1, .extents = {spec->n_states}};
    read_per_state(in, rows, spec, row, nullptr);
    double *matrix = mkv_reader_take(in, mkv_times(spec->n_states, spec->n_states), sizeof *matrix);
    read_per_state(in, rows, spec, row, matrix);
    spec->transitions = matrix;
}

/* Any key that is not about a part's shape names a field, which its family then checks. */
static void list_fields(const mkv_tree_reader *in, const mkv_value *map, const char *const *shape_keys,
                        mkv_field *fields) {
    for (size_t i = 0, n_fields = 0; !in->status && i < map->n_items; i++)
        if (!mkv_is_among(map->items[i].key, shape_keys))
            fields[mkv_smaller(n_fields++, MKV_MAX_FIELDS - 1)].name = map->items[i].key;
}

static void read_emission_shape(mkv_tree_reader *in, const mkv_value *map, mkv_emission_spec *spec) {
    static const char *const shape_keys[] = {"family", "columns",    "symbols", "covariance", "components",
                                             "trials", "covariates", "lags",    nullptr};
    if (map->kind != MKV_MAP)
        MKV_REFUSE(in, "it must be an object with \"family\" and \"columns\"");
    list_fields(in, map, shape_keys, spec->fields);
    spec->family = mkv_read_text(in, mkv_require(in, map, "family"));
    for (size_t i = 0; spec->family && i < in->n_customs; i++)
        if (strcmp(spec->family, in->customs[i]->name) == 0)
            spec->custom = in->customs[i];
    spec->covariance = mkv_read_text(in, mkv_value_find(map, "covariance"));
    spec->n_components = read_count(in, mkv_value_find(map, "components"));
    spec->n_lags = read_count(in, mkv_value_find(map, "lags"));
    spec->columns = mkv_read_names(in, mkv_require(in, map, "columns"), &spec->n_columns);
    spec->symbols = mkv_read_optional_names(in, mkv_value_find(map, "symbols"), &spec->n_symbols);
    spec->covariates = mkv_read_optional_names(in, mkv_value_find(map, "covariates"), &spec->n_covariates);
    const mkv_value *trials = mkv_value_find(map, "trials");
    if (!trials || trials->kind != MKV_TEXT) {
        spec->n_trials = read_count(in, trials);
        return;
    }
    const mkv_family *family = mkv_family_named(spec->family, nullptr);
    if (spec->covariates || (family && !(family->traits & MKV_TAKES_TRIALS_COLUMN)))
        MKV_REFUSE(in, "only a binomial takes its \"trials\" from a column");
    spec->covariates = (const char *const *)&trials->text;
    spec->n_covariates = 1;
}

static void read_effects_shape(mkv_tree_reader *in, const mkv_value *tree, mkv_effects_spec *spec) {
    static const char *const keys[] = {"covariates", "centres", "slopes", nullptr};
    const mkv_value *map = mkv_value_find(tree, "effects"),
                    *columns = mkv_value_find(tree, "transition_columns");
    spec->are_probabilities = columns != nullptr;
    spec->covariates = mkv_read_optional_names(in, columns, &spec->n_covariates);
    if (!map)
        return;
    if (columns)
        MKV_REFUSE(in, "\"effects\" and \"transition_columns\" cannot be combined");
    mkv_refuse_other_keys(in, map, keys, "\"effects\"");
    spec->covariates = mkv_read_names(in, mkv_require(in, map, "covariates"), &spec->n_covariates);
    const mkv_value *list = mkv_value_find(map, "centres");
    double *centres = list ? mkv_reader_take(in, spec->n_covariates, sizeof *centres) : nullptr;
    spec->centres = centres;
    if (centres && !flatten(list, 1, &spec->n_covariates, &centres))
        MKV_REFUSE(in, "\"centres\" must have a number for each covariate");
}

static void read_durations_shape(mkv_tree_reader *in, const mkv_value *map, mkv_durations_spec *spec) {
    static const char *const shape_keys[] = {"family", "longest", nullptr};
    if (!map)
        return;
    if (map->kind != MKV_MAP)
        MKV_REFUSE(in, "\"durations\" must be an object with a \"family\"");
    list_fields(in, map, shape_keys, spec->fields);
    spec->family = mkv_read_text(in, mkv_require(in, map, "family"));
    spec->longest = read_count(in, mkv_value_find(map, "longest"));
}

static void read_chain_shape(mkv_tree_reader *in, const mkv_value *tree, mkv_model_spec *spec) {
    const mkv_value *transitions = mkv_value_find(tree, "transitions"),
                    *rule = mkv_value_find(tree, "start_is");
    mkv_read_text(in, rule);
    spec->has_stationary_start =
        mkv_says(in, rule, "stationary") || mkv_says(in, mkv_value_find(tree, "start"), "stationary");
    spec->has_end = mkv_value_find(tree, "end") != nullptr;
    read_effects_shape(in, tree, &spec->effects);
    read_durations_shape(in, mkv_value_find(tree, "durations"), &spec->durations);
    spec->topology = mkv_says(in, transitions, "left-to-right") ? MKV_LEFT_TO_RIGHT : MKV_ALL_MOVES;
    if (spec->topology == MKV_LEFT_TO_RIGHT && !in->is_sketch)
        MKV_REFUSE(in,
                   "its \"transitions\" have no numbers yet, so this is a sketch that a fit must complete");
    if (spec->topology == MKV_ALL_MOVES)
        read_transitions(
            in, spec->effects.are_probabilities ? transitions : find_numbers(in, tree, "transitions"), spec);
}

static void read_emission_shapes(mkv_tree_reader *in, const mkv_value *list, mkv_model_spec *spec) {
    if (list->kind != MKV_LIST)
        MKV_REFUSE(in, "\"emissions\" must be a list");
    mkv_emission_spec *emissions = mkv_reader_take(in, list->n_items, sizeof *emissions);
    for (size_t e = 0; !in->status && e < list->n_items; e++) {
        read_emission_shape(in, &list->items[e], &emissions[e]);
        if (in->status)
            mkv_error_within(in->error, "emission %zu", e + 1);
    }
    spec->emissions = emissions;
    spec->n_emissions = list->n_items;
}

static void read_header(mkv_tree_reader *in, const mkv_value *tree, mkv_model_spec *spec) {
    static const char *const keys[] = {
        "format",  "transform", "states", "start",     "start_is", "transitions", "transition_columns",
        "effects", "durations", "end",    "emissions", nullptr};
    if (mkv_tree_has_system(tree))
        MKV_REFUSE(in, "it has a \"kind\", so its states are continuous, and this needs discrete ones");
    if (mkv_value_find(tree, "observation_covariance"))
        MKV_REFUSE(in, "a model of continuous states needs its \"kind\", such as \"linear-gaussian\"");
    spec->transform = mkv_read_heading(in, tree, keys);
}

static void read_field(mkv_tree_reader *in, const mkv_value *map, const mkv_model_spec *spec,
                       mkv_field_layout layout, mkv_model *model, size_t field) {
    mkv_parameter_field *entry = &model->fields[field];
    const mkv_value *list =
        entry->is_implied ? mkv_value_find(map, entry->name) : find_numbers(in, map, entry->name);
    bool is_word =
        list && list->kind == MKV_TEXT && (entry->is_implied || (in->is_sketch && mkv_says(in, list, "fit")));
    entry->is_given |= list && !is_word;
    if (list && !is_word)
        read_per_state(in, list, spec, layout, model->parameters + entry->offset);
}

static void read_numbers(mkv_tree_reader *in, const mkv_value *tree, const mkv_model_spec *spec,
                         mkv_model *model) {
    read_field(in, tree, spec, (mkv_field_layout){}, model, MKV_START_FIELD);
    for (size_t p = 0; !in->status && p < model->n_parts; p++) {
        const mkv_emission *part = &model->emissions[p];
        const mkv_value *map = p < model->n_emissions     ? &mkv_require(in, tree, "emissions")->items[p]
                               : part == model->effects   ? mkv_value_find(tree, "effects")
                               : part == model->durations ? mkv_value_find(tree, "durations")
                                                          : tree;
        for (size_t f = 0; f < part->n_fields; f++)
            read_field(in, map, spec, part->fields[f], model, part->fields_at + f);
        if (in->status && p < model->n_emissions)
            mkv_error_within(in->error, "emission %zu", p + 1);
    }
}

static size_t count_numbers(const mkv_value *value) {
    size_t count = value->kind == MKV_NUMBERS ? value->n_items : value->kind == MKV_NUMBER;
    for (size_t i = 0; (value->kind == MKV_LIST || value->kind == MKV_MAP) && i < value->n_items; i++)
        count += count_numbers(&value->items[i]);
    return count;
}

/* So that a short file cannot claim vast memory. Sparse transitions may be stored dense, and a small mistake
 * deserves the error that names it. */
static size_t most_numbers_from(const mkv_value *tree) {
    return 4 * count_numbers(tree) + MKV_MAX_STATES;
}

static mkv_status read_tree(mkv_tree_reader in, const mkv_value *tree, const mkv_notes *notes,
                            mkv_model **model) {
    mkv_model_spec spec = {};
    *model = nullptr;
    read_header(&in, tree, &spec);
    spec.states = mkv_read_names(&in, mkv_require(&in, tree, "states"), &spec.n_states);
    read_chain_shape(&in, tree, &spec);
    read_emission_shapes(&in, mkv_require(&in, tree, "emissions"), &spec);
    if (!in.status)
        in.status =
            mkv_model_shell(&spec, in.is_sketch ? SIZE_MAX : most_numbers_from(tree), model, in.error);
    if (*model)
        read_numbers(&in, tree, &spec, *model);
    if (!in.status)
        in.status = mkv_model_accept(*model, notes, in.error);
    mkv_arena_free(&in.arena);
    return mkv_model_free_if_failed(in.status, model);
}

mkv_status mkv_model_sketch_from_tree(const mkv_value *tree, const mkv_custom_family *const *customs,
                                      size_t n_customs, const mkv_notes *notes, mkv_model **sketch,
                                      mkv_error *error) {
    return read_tree(
        (mkv_tree_reader){.error = error, .is_sketch = true, .customs = customs, .n_customs = n_customs},
        tree, notes, sketch);
}

mkv_status mkv_model_from_tree(const mkv_value *tree, const mkv_notes *notes, mkv_model **model,
                               mkv_error *error) {
    return read_tree((mkv_tree_reader){.error = error}, tree, notes, model);
}
