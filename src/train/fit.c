/* The public calls that fit a model. */
#include "base/error.h"
#include "base/sum.h"
#include "train/order.h"
#include "train/search.h"
#include "train/summary.h"

#include <string.h>

/* A state expected to explain fewer steps than this is unused. */
static const double UNUSED = 0.05;

/* One fit. `model` gives the shape while the race runs, and then receives the winner. */
typedef struct {
    mkv_model *model;
    mkv_training training;
    mkv_race race;
    size_t n_informative;
    size_t *order; /* order[new] = old, or NULL if the states keep their places */
} fitting;

/* Starts are made from the data before any sweep has checked it. */
static mkv_status check_for_search(const fitting *fit, mkv_error *error) {
    const mkv_model *model = fit->model;
    const mkv_data *data = fit->race.data;
    mkv_status status = mkv_data_check_values(model, data, error);
    if (!status && fit->n_informative < model->n_states)
        return mkv_fail(error, MKV_BAD_DATA, "there are more states (%zu) than rows with observations (%zu)",
                        model->n_states, fit->n_informative);
    for (size_t column = 0; !status && column < model->n_columns; column++)
        if (!mkv_has_values(data, column))
            return mkv_fail(error, MKV_BAD_DATA, "column \"%s\" has no values", model->columns[column].name);
    return status;
}

static mkv_status guess_missing_fields(fitting *fit, mkv_error *error) {
    mkv_model *model = fit->model;
    double *guesses = mkv_arena_doubles(&fit->race.arena, model->n_parameters);
    if (!guesses)
        return mkv_no_memory(error);
    mkv_fill(guesses, model->n_states + model->transitions.n_moves, 1 / (double)model->n_states);
    MKV_EACH_EMISSION (emission, model)
        if (emission->family->guess)
            emission->family->guess(emission, fit->training.summaries + emission->first_column,
                                    guesses + emission->parameters_at);
    for (const mkv_parameter_field *field = model->fields; field < model->fields + model->n_fields; field++)
        if (!field->is_given)
            memcpy(model->parameters + field->offset, guesses + field->offset,
                   field->count * sizeof *guesses);
    return mkv_model_prepare(model, error);
}

static mkv_fit_report report_on(const fitting *fit, double log_likelihood, size_t n_free) {
    const mkv_candidate *winner = fit->race.candidates;
    mkv_criteria criteria = mkv_information_criteria(log_likelihood, n_free, fit->n_informative);
    mkv_fit_report report = {log_likelihood,
                             criteria.aic,
                             criteria.bic,
                             n_free,
                             winner->iterations,
                             winner->converged,
                             .starts = mkv_larger(fit->race.n_started, 1),
                             .passes = fit->training.passes,
                             .collapsed_state = MKV_NOWHERE,
                             .collapsed_column = MKV_NOWHERE,
                             .held_column = MKV_NOWHERE,
                             .unused_state = MKV_NOWHERE};
    mkv_climber *climber = mkv_race_climber(&fit->race);
    mkv_climber_widen(climber, winner, climber->spare);
    for (size_t column = fit->model->n_columns; column-- > 0;) {
        if (fit->training.summaries[column].held_variance > 0)
            report.held_column = column;
        if (!isnan(climber->narrowest[column]))
            report.collapsed_column = column;
    }
    for (size_t k = fit->model->n_states; k-- > 0;) {
        size_t was = fit->order ? fit->order[k] : k;
        if (winner->at.occupancy[was].steps < UNUSED)
            report.unused_state = k;
        else if (was == winner->collapsed_state)
            report.collapsed_state = k;
    }
    return report;
}

static mkv_status take_winner(fitting *fit, mkv_fit_report *report, mkv_error *error) {
    mkv_model *model = fit->model;
    const mkv_training *training = &fit->training;
    const mkv_fit_options *options = &training->options;
    const mkv_candidate *winner = fit->race.candidates;
    bool is_ordered = !training->has_priors && mkv_states_are_interchangeable(model);
    /* Counted first, since only the zeros that were given are fixed. */
    size_t n_free = mkv_model_count_free(model, training->is_frozen, false);
    memcpy(model->parameters, winner->at.parameters, model->n_parameters * sizeof(double));
    mkv_training_return_strengths(training, winner->at.parameters + model->n_parameters);
    if (is_ordered && !(fit->order = mkv_order_states(model, &fit->race.arena)))
        return mkv_no_memory(error);

    double log_likelihood = winner->at.log_likelihood;
    mkv_status status = mkv_model_prepare(model, error);
    if (!status && report && options->variational)
        status = mkv_score(model, fit->race.data, &(mkv_options){.threads = options->run.threads},
                           &log_likelihood, NULL, error);
    if (!status && report)
        *report = report_on(fit, log_likelihood, n_free);
    for (size_t i = 0; !status && options->watch && i < winner->n_recorded; i++)
        options->watch(options->run.context, winner->history[i]);
    return status;
}

static mkv_status run(fitting *fit, mkv_fit_report *report, mkv_error *error) {
    const mkv_data *data = fit->race.data;
    fit->n_informative = mkv_count_informative_rows(data);
    if (fit->n_informative == 0)
        return mkv_fail(error, MKV_BAD_DATA, "there are no observations to fit");
    mkv_status status = MKV_OK;
    if (!mkv_model_is_whole(fit->model) &&
        ((status = check_for_search(fit, error)) || (status = guess_missing_fields(fit, error))))
        return status;
    status = mkv_search(&fit->race);
    if (status || fit->race.candidates->at.objective == -INFINITY)
        return mkv_explain_failure(status, fit->model, data, error);
    return take_winner(fit, report, error);
}

/* Fits `*model` in place, and frees it on failure. */
static mkv_status fit_in_place(mkv_model **model, const mkv_data *data, const mkv_fit_options *options,
                               mkv_fit_report *report, mkv_error *error) {
    fitting fit = {.model = *model, .race = {.training = &fit.training, .data = data}};
    mkv_status status = mkv_training_begin(&fit.training, *model, data, options, error);
    if (!status)
        status = run(&fit, report, error);
    mkv_race_free(&fit.race);
    mkv_arena_free(&fit.training.arena);
    return mkv_model_free_if_failed(status, model);
}

mkv_status mkv_fit(const mkv_model_spec *shape, const mkv_data *data, const mkv_fit_options *options,
                   mkv_model **fitted, mkv_fit_report *report, mkv_error *error) {
    mkv_status status = mkv_model_read_spec(shape, MKV_PARTIAL, NULL, fitted, error);
    return status ? status : fit_in_place(fitted, data, options, report, error);
}

mkv_status mkv_fit_tree(const mkv_value *shape, const mkv_data *data, const mkv_fit_options *options,
                        mkv_model **fitted, mkv_fit_report *report, mkv_error *error) {
    mkv_status status = mkv_model_read_tree(shape, MKV_PARTIAL, NULL, fitted, error);
    return status ? status : fit_in_place(fitted, data, options, report, error);
}

mkv_status mkv_refit(const mkv_model *initial, const mkv_data *data, const mkv_fit_options *options,
                     mkv_model **fitted, mkv_fit_report *report, mkv_error *error) {
    mkv_status status = mkv_model_copy(initial, fitted, error);
    return status ? status : fit_in_place(fitted, data, options, report, error);
}

void mkv_fit_warnings(const mkv_model *fitted, const mkv_fit_report *report, const mkv_notes *notes) {
    if (!report->converged)
        mkv_note(notes, "the fit stopped at the limit of %zu iterations, before it had converged",
                 report->iterations);
    if (report->collapsed_state != MKV_NOWHERE)
        mkv_note(notes,
                 "state \"%s\" has almost no spread of its own in column \"%s\", so the likelihood "
                 "overstates the fit "
                 "(look for an outlier, a run of equal values, or a column that the others determine)",
                 fitted->states[report->collapsed_state], fitted->columns[report->collapsed_column].name);
    if (report->held_column != MKV_NOWHERE)
        mkv_note(
            notes,
            "left free, a state shrinks onto a few equal values of \"%s\", so none may be narrower than the "
            "narrowest of the others (fewer states may suit better)",
            fitted->columns[report->held_column].name);
    if (report->unused_state != MKV_NOWHERE)
        mkv_note(notes, "state \"%s\" explains none of the data", fitted->states[report->unused_state]);
}
