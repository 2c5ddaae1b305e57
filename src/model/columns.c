/* A model's columns: those of its emissions, then the covariates that are not among them. */
#include "base/error.h"
#include "base/names.h"
#include "model/model.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static mkv_status name_observed(mkv_model *model, const mkv_emission *emission, const mkv_emission_spec *spec,
                                const char **all_names, mkv_error *error) {
    size_t first = emission->first_column, n_symbols = emission->n_symbols;
    const char **names = mkv_names_copy(&model->arena, spec->columns, emission->n_columns, "x", first + 1);
    const char **symbols = mkv_names_copy(&model->arena, spec->symbols, n_symbols, "", 0);
    if (model->arena.failed)
        return mkv_no_memory(error);
    for (size_t d = 0; d < emission->n_columns; d++) {
        model->columns[first + d] = (mkv_column){names[d], emission->family->observes, n_symbols, symbols};
        model->domains[first + d] = emission->domain;
        all_names[first + d] = names[d];
    }
    return mkv_names_check(symbols, n_symbols, "symbol", error);
}

static mkv_domain domain_of_inputs(const mkv_emission *part) {
    if (part->family->traits & MKV_TAKES_TRIALS_COLUMN)
        return (mkv_domain){0, MKV_LARGEST_COUNT, true};
    if (part->family == &mkv_given_moves)
        return (mkv_domain){0, 1.01, .rule = "a transition must be a probability"};
    return (mkv_domain){-MKV_LARGEST_REAL, MKV_LARGEST_REAL};
}

/* Finds a covariate's column, or adds one. A column that is used twice must suit both uses. */
static mkv_status place_covariate(mkv_model *model, const mkv_emission *part, const char *name,
                                  size_t *column, mkv_error *error) {
    mkv_domain wanted = domain_of_inputs(part);
    for (*column = 0; *column < model->n_columns && strcmp(model->columns[*column].name, name) != 0;)
        ++*column;
    mkv_domain *domain = &model->domains[*column];
    if (*column == model->n_columns) {
        model->columns[model->n_columns++] = (mkv_column){name, MKV_COVARIATES};
        *domain = wanted;
    }
    mkv_column_kind kind = model->columns[*column].kind;
    /* Within a step, the emissions are drawn in turn. */
    bool comes_too_late = kind != MKV_COVARIATES && part->n_columns > 0 && *column >= part->first_column;
    if (kind == MKV_SYMBOLS || kind == MKV_LOG_LIKELIHOODS || comes_too_late)
        return mkv_fail(error, MKV_BAD_MODEL, "column \"%s\" cannot be a covariate here: %s", name,
                        comes_too_late ? "it is modelled itself, so its emission would have to come first"
                                       : "it does not hold numbers");
    if (wanted.lowest > domain->lowest || wanted.whole > domain->whole)
        *domain = (mkv_domain){fmax(wanted.lowest, domain->lowest), fmin(wanted.highest, domain->highest),
                               wanted.whole || domain->whole};
    return MKV_OK;
}

static mkv_status find_inputs(mkv_model *model, mkv_emission *part, const mkv_emission_spec *spec,
                              mkv_error *error) {
    size_t count = part->inputs.count, n_lagged = count - part->n_covariates;
    size_t *columns = mkv_arena_take(&model->arena, count, sizeof *columns);
    const char **names = mkv_arena_take(&model->arena, count, sizeof *names);
    const char **covariates = mkv_names_copy(&model->arena, spec->covariates, part->n_covariates, "z", 1);
    part->input_columns = columns;
    part->input_names = names;
    for (size_t i = 0; !model->arena.failed && i < n_lagged; i++) {
        char name[MKV_NAME_SIZE];
        columns[i] = part->first_column + i % part->n_columns;
        snprintf(name, sizeof name, "%.900s lag %zu", model->columns[columns[i]].name,
                 mkv_emission_lag_of(part, i));
        names[i] = mkv_arena_text(&model->arena, name);
    }
    if (model->arena.failed)
        return mkv_no_memory(error);
    mkv_status status = mkv_names_check(covariates, part->n_covariates, "covariate", error);
    for (size_t i = n_lagged; !status && i < count; i++)
        status = place_covariate(model, part, names[i] = covariates[i - n_lagged], &columns[i], error);
    return status;
}

static bool locate_inputs(mkv_model *model, mkv_emission *part) {
    ptrdiff_t *at = mkv_arena_take(&model->arena, part->inputs.count, sizeof *at);
    for (size_t i = 0; at && i < part->inputs.count; i++) {
        at[i] = (ptrdiff_t)part->input_columns[i] -
                (ptrdiff_t)(part->first_column + mkv_emission_lag_of(part, i) * model->n_columns);
    }
    part->inputs.at = at;
    return at != nullptr;
}

mkv_status mkv_model_name_columns(mkv_model *model, const mkv_emission_spec *specs, mkv_error *error) {
    size_t most = model->n_columns;
    MKV_EACH_PART (part, model)
        most += part->n_covariates;
    model->columns = mkv_arena_take(&model->arena, most, sizeof *model->columns);
    model->domains = mkv_arena_take(&model->arena, most, sizeof *model->domains);
    model->scales = mkv_arena_take(&model->arena, most, sizeof *model->scales);
    const char **names = mkv_arena_take(&model->arena, model->n_columns, sizeof *names);
    if (model->arena.failed)
        return mkv_no_memory(error);
    for (size_t column = 0; column < most; column++)
        model->scales[column] = (mkv_location){0, 1};
    mkv_status status = MKV_OK;
    for (size_t e = 0; !status && e < model->n_emissions; e++)
        status = name_observed(model, &model->emissions[e], &specs[e], names, error);
    if (!status)
        status = mkv_names_check(names, model->n_columns, "column", error);
    MKV_EACH_PART (part, model) {
        part->scales = model->scales;
        if (!status && part->inputs.count > 0)
            status = find_inputs(model, part, &specs[part - model->emissions], error);
    }
    MKV_EACH_PART (part, model)
        if (!status && part->inputs.count > 0 && !locate_inputs(model, part))
            status = mkv_no_memory(error);
    return status;
}
