/* The public calls that fit a model. */
#include "base/error.h"
#include "base/sum.h"
#include "train/arrange.h"
#include "train/order.h"
#include "train/pilot.h"
#include "train/search.h"
#include "train/statistics.h"
#include "train/summary.h"
#include "train/warnings.h"

#include <string.h>

/* Stays are cramped if more than this share of them is in the longest eighth. */
constexpr double CRAMPED = 2e-3;

/* One fit. `model` gives the shape while the race runs, and then receives the winner. */
typedef struct {
    mkv_model *model;
    const mkv_data *data; /* as it was given, which is how errors name its rows */
    mkv_training training;
    mkv_race race;
    double n_observations;
    size_t *order; /* order[new] = old, or nullptr if the states keep their places */
} fitting;

/* Starts are made from the data before any sweep has checked it. */
static mkv_status check_for_search(const fitting *fit, mkv_error *error) {
    const mkv_model *model = fit->model;
    const mkv_data *data = fit->data;
    mkv_data unweighted = *data;
    unweighted.weights = nullptr;
    double n_rows = mkv_count_observations(model, &unweighted);
    mkv_status status = mkv_data_check_values(model, data, error);
    if (!status && n_rows < (double)model->n_states)
        return mkv_fail(error, MKV_BAD_DATA, "there are more states (%zu) than rows with observations (%.0f)",
                        model->n_states, n_rows);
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
    memcpy(guesses, model->parameters, model->n_parameters * sizeof *guesses);
    for (size_t i = 0; model->effects && i < model->effects->n_covariates; i++)
        if (isnan(mkv_effects_centres(model->effects)[i]))
            mkv_effects_centres(model->effects)[i] =
                mkv_weighted_mean(fit->race.data, model->effects->input_columns[i]);
    MKV_EACH_PART (emission, model)
        if (emission->family->guess)
            emission->family->guess(emission, fit->training.summaries + emission->first_column,
                                    guesses + emission->parameters_at);
    for (const mkv_parameter_field *field = model->fields; field < model->fields + model->n_fields; field++)
        if (!field->is_given)
            memcpy(model->parameters + field->offset, guesses + field->offset,
                   field->count * sizeof *guesses);
    return mkv_model_prepare(model, error);
}

/* A state that may follow itself can always stay longer. */
static size_t find_cramped_state(const fitting *fit) {
    const mkv_model *model = fit->model;
    size_t longest = model->durations ? model->durations->longest_stay : 0, longest_sequence = 0,
           n_last = mkv_divide_up(longest, 8);
    for (size_t s = 0; longest > 0 && s < mkv_data_n_sequences(fit->race.data); s++)
        longest_sequence = mkv_larger(longest_sequence, mkv_data_length(fit->race.data, s));
    for (size_t k = 0; longest < longest_sequence && k < model->n_states; k++)
        if (mkv_model_transition(model, k, k) == 0 &&
            fit->race.candidates->at.occupancy[fit->order ? fit->order[k] : k].steps >= MKV_UNUSED &&
            mkv_total(mkv_durations_of(model->durations, k) + longest - n_last, n_last) > CRAMPED)
            return k;
    return MKV_NOWHERE;
}

static mkv_fit_report report_on(const fitting *fit, double log_likelihood, size_t n_free) {
    const mkv_candidate *winner = fit->race.candidates;
    mkv_criteria criteria = mkv_information_criteria(log_likelihood, n_free, fit->n_observations);
    mkv_fit_report report = {log_likelihood,
                             criteria.aic,
                             criteria.bic,
                             n_free,
                             winner->iterations,
                             winner->converged,
                             fit->training.was_cut_short,
                             .starts = mkv_larger(fit->race.n_started, 1),
                             .passes = fit->training.passes,
                             .collapsed_state = MKV_NOWHERE,
                             .collapsed_column = MKV_NOWHERE,
                             .held_column = MKV_NOWHERE,
                             .cramped_state = find_cramped_state(fit),
                             .unused_state = MKV_NOWHERE,
                             .spike_gain = winner->at.objective - winner->score,
                             .wanders = mkv_states_are_eras(fit->model, fit->race.data)};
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
        if (winner->at.occupancy[was].steps < MKV_UNUSED)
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
    bool is_ordered = !training->tells_states_apart && mkv_states_are_interchangeable(model);
    /* Counted first, since only the zeros that were given are fixed. */
    size_t n_free = mkv_model_count_free(model, training->is_held, false);
    memcpy(model->parameters, winner->at.parameters, model->n_parameters * sizeof(double));
    mkv_training_return_strengths(training, winner->at.parameters + model->n_parameters);
    if (is_ordered && !(fit->order = mkv_order_states(model, &fit->race.arena)))
        return mkv_no_memory(error);

    double log_likelihood = winner->at.log_likelihood;
    mkv_status status = mkv_model_prepare(model, error);
    if (!status && (options->variational || options->by_viterbi))
        status = mkv_score(model, fit->race.data, &(mkv_options){.threads = options->run.threads},
                           &log_likelihood, nullptr, error);
    if (!status)
        *report = report_on(fit, log_likelihood, n_free);
    for (size_t f = 0; f < model->n_fields; f++)
        model->fields[f].is_given = true;
    for (size_t i = 0; !status && options->watch && i < winner->n_recorded; i++)
        options->watch(options->run.context, winner->history[i]);
    return status;
}

static mkv_status run(fitting *fit, mkv_fit_report *report, mkv_error *error) {
    const mkv_data *data = fit->data;
    fit->n_observations = mkv_count_observations(fit->model, data);
    if (fit->n_observations == 0)
        return mkv_fail(error, MKV_BAD_DATA, "there are no observations to fit%s",
                        fit->model->n_lags ? ", with all the earlier rows that their lags need"
                        : data->weights    ? ", with a weight above zero"
                                           : "");
    memcpy(fit->model->scales, fit->training.scales, fit->model->n_columns * sizeof(mkv_location));
    mkv_status status = MKV_OK;
    if (!mkv_model_is_whole(fit->model) &&
        ((status = check_for_search(fit, error)) || (status = guess_missing_fields(fit, error))))
        return status;
    status = mkv_search(&fit->race);
    if (status || fit->race.candidates->at.objective == -INFINITY)
        return mkv_explain_failure(status, fit->model, data, error);
    return take_winner(fit, report, error);
}

typedef struct {
    const mkv_model *initial;
    const mkv_data *data;
    mkv_fit_options options;
    mkv_model *pilot;
} request;

/* Fits `*model` in place, and frees it on failure. */
static mkv_status fit_in_place(mkv_model **model, const request *asked, mkv_fit_report *report,
                               mkv_error *error) {
    const mkv_data *data = asked->data;
    const mkv_fit_options *options = &asked->options;
    mkv_data arranged = *data;
    fitting fit = {*model, data, .race = {.training = &fit.training, .data = &arranged}};
    mkv_status status = options->ties_start ? mkv_model_tie_start(*model, error) : MKV_OK;
    if (!status && !(status = mkv_data_check_shape(*model, data, error)) && !mkv_model_is_whole(*model))
        arranged = mkv_arrange_sequences(data, &fit.race.arena);
    if (!status)
        status = fit.race.arena.failed ? mkv_no_memory(error)
                                       : mkv_training_begin(&fit.training, *model, &arranged, options, error);
    /* Where numbers were given, the pilot's states may be in another order. */
    fit.training.pilot = mkv_model_has_given_numbers(asked->initial) ? nullptr : asked->pilot;
    if (!status)
        status = run(&fit, report, error);
    mkv_race_free(&fit.race);
    mkv_arena_free(&fit.training.arena);
    return mkv_model_free_if_failed(status, model);
}

/* Replaces a fit by one with twice the longest stay, unless that is cut short before it is better. */
static mkv_status fit_with_more_room(const request *asked, mkv_model **fitted, mkv_fit_report *report,
                                     mkv_error *error) {
    mkv_model *roomier;
    mkv_fit_report found = {};
    mkv_status status =
        mkv_model_with_longest_stay(asked->initial, 2 * (*fitted)->durations->longest_stay, &roomier, error);
    if (!status)
        status = fit_in_place(&roomier, asked, &found, error);
    if (status == MKV_CANCELLED ? asked->options.keeps_best
                                : found.was_cut_short && found.log_likelihood < report->log_likelihood) {
        report->was_cut_short = true;
        mkv_model_free(roomier);
        return MKV_OK;
    }
    mkv_model_free(*fitted);
    *fitted = roomier;
    *report = found;
    return status;
}

/* Where the longest stay is for the fit to choose, it doubles until no state presses against it. */
mkv_status mkv_refit(const mkv_model *initial, const mkv_data *data, const mkv_fit_options *options,
                     mkv_model **fitted, mkv_fit_report *report, mkv_error *error) {
    mkv_fit_report found = {};
    request asked = {initial, data, options ? *options : mkv_default_fit_options()};
    *fitted = nullptr;
    mkv_status status = mkv_fit_pilot(initial, data, &asked.options, &asked.pilot, &found, error);
    /* A fit that is stopped so early still owes its caller a model, at the cost of one pass. */
    bool was_cut_short = found.was_cut_short;
    if (was_cut_short) {
        asked.options.run.progress = nullptr;
        asked.options.starts = 1;
        asked.options.max_iterations = 0;
    }
    if (!status)
        status = mkv_copy_with_room_to_stay(initial, asked.pilot, data, &asked.options.run, fitted, error);
    if (!status)
        status = fit_in_place(fitted, &asked, &found, error);
    found.was_cut_short |= was_cut_short;
    while (!status && initial->chooses_longest_stay && found.cramped_state != MKV_NOWHERE &&
           !found.was_cut_short && (*fitted)->durations->longest_stay < MKV_LONGEST_CHOSEN_STAY)
        status = fit_with_more_room(&asked, fitted, &found, error);
    mkv_model_free(asked.pilot);
    if (!status)
        (*fitted)->chooses_longest_stay = false;
    if (!status && report)
        *report = found;
    return status;
}

static mkv_status climb_in_parts(fitting *fit, mkv_data *outline, mkv_fit_report *report, mkv_error *error) {
    mkv_training *training = &fit->training;
    mkv_status status =
        training->gather(training->options.run.context, fit->model, training->gathered, error);
    if (status || (status = mkv_statistics_check(fit->model, training->gathered, error)) ||
        (status = mkv_statistics_inform(training->gathered, training, error)))
        return status;
    const mkv_statistics_head *head = (const mkv_statistics_head *)training->gathered;
    outline->n_rows = (size_t)head->n_rows;
    fit->n_observations = head->n_observations;
    memcpy(fit->model->scales, training->scales, fit->model->n_columns * sizeof(mkv_location));
    status = mkv_search(&fit->race);
    if (status == MKV_CANCELLED || status == MKV_NO_MEMORY)
        return mkv_explain_failure(status, fit->model, outline, error);
    if (!status && fit->race.candidates->at.objective == -INFINITY)
        return mkv_fail(error, MKV_BAD_DATA, "the fit left the range of numbers that a model can hold");
    return status ? status : take_winner(fit, report, error);
}

/* The race sees only an outline of the data, with its count of rows. */
mkv_status mkv_fit_in_parts(const mkv_model *initial, mkv_gather gather, const mkv_fit_options *options,
                            mkv_model **fitted, mkv_fit_report *report, mkv_error *error) {
    *fitted = nullptr;
    mkv_status status = mkv_model_check_whole(initial, error);
    if (status || (status = mkv_training_check_plain(options, "a fit in parts", error)) ||
        (status = mkv_model_copy(initial, fitted, error)))
        return status;
    mkv_data outline = {.n_columns = initial->n_columns};
    fitting fit = {*fitted, &outline, .race = {.training = &fit.training, .data = &outline}};
    if (options && options->ties_start && !(status = mkv_model_tie_start(*fitted, error)))
        status = mkv_model_prepare(*fitted, error);
    if (!status && !(status = mkv_training_begin(&fit.training, *fitted, &outline, options, error))) {
        fit.training.gather = gather;
        fit.training.gather_error = error;
        fit.training.gathered =
            mkv_arena_zeros(&fit.training.arena, mkv_statistics_size(initial), sizeof(double));
        status = fit.training.gathered
                     ? climb_in_parts(&fit, &outline, report ? report : &(mkv_fit_report){}, error)
                     : mkv_no_memory(error);
    }
    mkv_race_free(&fit.race);
    mkv_arena_free(&fit.training.arena);
    return mkv_model_free_if_failed(status, fitted);
}

mkv_status mkv_fit(const mkv_model_spec *shape, const mkv_data *data, const mkv_fit_options *options,
                   mkv_model **fitted, mkv_fit_report *report, mkv_error *error) {
    mkv_model *sketch;
    *fitted = nullptr;
    mkv_status status = mkv_model_sketch(shape, nullptr, &sketch, error);
    if (!status)
        status = mkv_refit(sketch, data, options, fitted, report, error);
    mkv_model_free(sketch);
    return status;
}
