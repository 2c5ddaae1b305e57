/* The public calls that fit a model. */
#include "base/error.h"
#include "base/sum.h"
#include "train/order.h"
#include "train/search.h"
#include "train/summary.h"

#include <string.h>

/* A state expected to explain fewer steps than this is unused. */
static const double UNUSED = 0.05;

/* Finer steps than this would give variances that a double cannot hold. */
static const double FINEST_VARIANCE = 1e-240;

enum { TYPICAL_ITERATIONS = 100 };

mkv_fit_options mkv_default_fit_options(void) {
    return (mkv_fit_options){
        .run = mkv_default_options(), .max_iterations = 5000, .tolerance = 1e-6, .accelerate = true};
}

/* One fit. `model` gives the shape while the race runs, and then receives the winner. */
typedef struct {
    mkv_model *model;
    bool from_nothing;
    mkv_training training;
    mkv_race race;
    size_t n_informative;
    size_t *order;
} fitting;

static mkv_status survey(fitting *fit, const mkv_data *data, mkv_error *error) {
    const mkv_model *model = fit->model;
    mkv_status status = mkv_data_check_shape(model, data, error);
    if (status || (status = mkv_data_check_values(model, data, error)))
        return status;
    mkv_column_summary *summaries = mkv_arena_take(&fit->race.arena, model->n_columns, sizeof *summaries);
    fit->order = mkv_arena_take(&fit->race.arena, model->n_states, sizeof *fit->order);
    if (fit->race.arena.failed)
        return mkv_no_memory(error);
    fit->training.summaries = summaries;
    fit->n_informative = mkv_count_informative_rows(data);
    if (fit->n_informative == 0)
        return mkv_fail(error, MKV_BAD_DATA, "there are no observations to fit");
    if (fit->from_nothing && fit->n_informative < model->n_states)
        return mkv_fail(error, MKV_BAD_DATA, "there are more states (%zu) than rows with observations (%zu)",
                        model->n_states, fit->n_informative);
    for (size_t column = 0; column < model->n_columns; column++) {
        summaries[column] = mkv_summarise(data, column);
        const char *name = model->columns[column].name;
        if (fit->from_nothing && summaries[column].count == 0)
            return mkv_fail(error, MKV_BAD_DATA, "column \"%s\" has no values", name);
        if (summaries[column].variance < FINEST_VARIANCE)
            return mkv_fail(error, MKV_BAD_DATA, "column \"%s\" varies by under 1e-120 (use a smaller unit)",
                            name);
        summaries[column].least_variance = fmax(summaries[column].least_variance, FINEST_VARIANCE);
    }
    return MKV_OK;
}

static mkv_status search_from_nothing(fitting *fit) {
    mkv_model *model = fit->model;
    mkv_fill(model->parameters, model->n_states, 1 / (double)model->n_states);
    for (const mkv_emission *emission = model->emissions; emission < model->emissions + model->n_emissions;
         emission++)
        emission->family->guess(emission, fit->training.summaries + emission->first_column,
                                model->parameters + emission->parameters_at);
    return mkv_search(&fit->race);
}

static mkv_status climb_from_model(fitting *fit) {
    mkv_race *race = &fit->race;
    if (!mkv_race_resize(race, 1))
        return MKV_NO_MEMORY;
    memcpy(race->candidates->parameters, fit->model->parameters, fit->model->n_parameters * sizeof(double));
    fit->training.expected_steps = TYPICAL_ITERATIONS * (double)race->data->n_rows;
    return mkv_race_run(race, 1, NULL);
}

/* Counted before the winner goes in: only the zeros of the initial model are fixed. */
static size_t count_free_parameters(const mkv_model *model, unsigned frozen) {
    size_t count = 0;
    for (size_t e = 0; !(frozen & MKV_EMISSIONS) && e < model->n_emissions; e++)
        count += model->emissions[e].n_free;
    for (const mkv_distribution *row = model->distributions;
         row < model->distributions + model->n_distributions; row++) {
        size_t n_possible = 0;
        for (size_t i = 0; i < row->count; i++)
            n_possible += model->parameters[row->offset + i] > 0;
        count += frozen & row->part ? 0 : n_possible - 1;
    }
    return count;
}

static mkv_fit_report report_on(const fitting *fit, size_t n_free) {
    const mkv_candidate *winner = fit->race.candidates;
    mkv_fit_report report = {.log_likelihood = winner->log_likelihood,
                             .aic = 2 * ((double)n_free - winner->log_likelihood),
                             .bic = (double)n_free * log((double)fit->n_informative) -
                                    2 * winner->log_likelihood,
                             .n_parameters = n_free,
                             .iterations = winner->iterations,
                             .converged = winner->converged,
                             .starts = mkv_larger(fit->race.n_started, 1),
                             .passes = fit->training.passes,
                             .collapsed_state = MKV_NOWHERE,
                             .held_column = MKV_NOWHERE,
                             .unused_state = MKV_NOWHERE};
    for (size_t column = fit->model->n_columns; column-- > 0;)
        if (fit->training.summaries[column].held_variance > 0)
            report.held_column = column;
    for (size_t k = fit->model->n_states; k-- > 0;) {
        size_t was = fit->from_nothing ? fit->order[k] : k;
        if (winner->occupancy[was].steps < UNUSED)
            report.unused_state = k;
        else if (was == winner->collapsed_state)
            report.collapsed_state = k;
    }
    return report;
}

static mkv_status explain_failure(const fitting *fit, mkv_error *error) {
    mkv_job job = {.goal = MKV_GOAL_SCORE};
    mkv_status status = mkv_run_job(fit->model, fit->race.data, NULL, &job, error);
    if (status)
        return status;
    if (job.first_impossible != MKV_NOWHERE)
        return mkv_fail_impossible(fit->model, fit->race.data, job.first_impossible, error);
    return mkv_fail(error, MKV_BAD_DATA, "the fit left the range of numbers that a model can hold");
}

static mkv_status run(fitting *fit, const mkv_data *data, mkv_fit_report *report, mkv_error *error) {
    mkv_model *model = fit->model;
    mkv_status status = survey(fit, data, error);
    if (status)
        return status;
    status = fit->from_nothing ? search_from_nothing(fit) : climb_from_model(fit);
    if (status)
        return status == MKV_CANCELLED ? mkv_cancelled(error) : mkv_no_memory(error);
    if (fit->race.candidates->log_likelihood == -INFINITY)
        return (status = mkv_model_prepare(model, error)) ? status : explain_failure(fit, error);

    size_t n_free = count_free_parameters(model, fit->training.options.frozen);
    memcpy(model->parameters, fit->race.candidates->parameters, model->n_parameters * sizeof(double));
    if (fit->from_nothing && !mkv_order_states(model, fit->order))
        return mkv_no_memory(error);
    if (report)
        *report = report_on(fit, n_free);
    return mkv_model_prepare(model, error);
}

/* Fits `*model` in place, and frees it on failure. */
static mkv_status fit_in_place(mkv_model **model, bool from_nothing, const mkv_data *data,
                               const mkv_fit_options *options, mkv_fit_report *report, mkv_error *error) {
    fitting fit = {.model = *model,
                   .from_nothing = from_nothing,
                   .training = {.model = *model, .options = options ? *options : mkv_default_fit_options()},
                   .race = {.training = &fit.training, .data = data}};
    mkv_status status =
        from_nothing && fit.training.options.frozen
            ? mkv_fail(error, MKV_BAD_ARGUMENT, "only the parts of an initial model can be frozen")
            : run(&fit, data, report, error);
    mkv_race_free(&fit.race);
    if (status) {
        mkv_model_free(*model);
        *model = NULL;
    }
    return status;
}

mkv_status mkv_fit(const mkv_model_spec *shape, const mkv_data *data, const mkv_fit_options *options,
                   mkv_model **fitted, mkv_fit_report *report, mkv_error *error) {
    mkv_model_spec free_shape = *shape;
    free_shape.transitions = NULL;
    free_shape.moves = NULL;
    mkv_status status = mkv_model_shell(&free_shape, fitted, error);
    return status ? status : fit_in_place(fitted, true, data, options, report, error);
}

mkv_status mkv_refit(const mkv_model *initial, const mkv_data *data, const mkv_fit_options *options,
                     mkv_model **fitted, mkv_fit_report *report, mkv_error *error) {
    mkv_status status = mkv_model_copy(initial, fitted, error);
    return status ? status : fit_in_place(fitted, false, data, options, report, error);
}
