#include "train/climb.h"

#include "base/distribution.h"
#include "train/leap.h"

#include <float.h>
#include <string.h>

/* A leap takes a step to measure it, one from where it lands, and one to judge it. */
enum { STEPS_PER_LEAP = 3 };

static const double LEAP_GROWTH = 4;

/* A substantial state has many steps, and either a large share of them or long stays. */
static const double LARGE_SHARE = 1.0 / 3, MANY_STEPS = 50, LONG_STAY = 10;

mkv_candidate mkv_candidate_new(const mkv_model *model, mkv_arena *arena) {
    return (mkv_candidate){.parameters = mkv_arena_doubles(arena, model->n_parameters),
                           .next = mkv_arena_doubles(arena, model->n_parameters),
                           .occupancy = mkv_arena_zeros(arena, model->n_states, sizeof(mkv_occupancy))};
}

void mkv_candidate_restart(mkv_candidate *candidate) {
    *candidate = (mkv_candidate){candidate->parameters, candidate->next, .occupancy = candidate->occupancy};
}

mkv_climber *mkv_climber_new(mkv_training *training, const mkv_data *data) {
    const mkv_model *shape = training->model;
    mkv_arena arena = {0};
    mkv_climber *climber = mkv_arena_take(&arena, 1, sizeof *climber);
    mkv_climber parts = {.training = training,
                         .statistics = mkv_arena_doubles(&arena, shape->n_statistics),
                         .units = mkv_arena_doubles(&arena, shape->n_parameters),
                         .earlier = mkv_arena_doubles(&arena, shape->n_parameters),
                         .narrowest = mkv_arena_doubles(&arena, shape->n_columns),
                         .trial = mkv_candidate_new(shape, &arena)};
    if (arena.failed || mkv_model_copy(shape, &parts.model, NULL)) {
        mkv_arena_free(&arena);
        return NULL;
    }
    *climber = parts;
    climber->sweep = (mkv_sweep){.model = parts.model, .data = data};
    climber->arena = arena;
    return climber;
}

void mkv_climber_free(mkv_climber *climber) {
    if (!climber)
        return;
    mkv_sweep_free(&climber->sweep);
    mkv_model_free(climber->model);
    mkv_arena_free(&climber->arena);
}

static void copy_parameters(const mkv_climber *climber, double *to, const double *from) {
    memmove(to, from, climber->model->n_parameters * sizeof *to);
}

bool mkv_climber_load(mkv_climber *climber, const double *parameters) {
    copy_parameters(climber, climber->model->parameters, parameters);
    return mkv_model_prepare(climber->model, NULL) == MKV_OK;
}

bool mkv_climber_update_emissions(const mkv_climber *climber, double *parameters) {
    const mkv_model *model = climber->model;
    for (const mkv_emission *emission = model->emissions; emission < model->emissions + model->n_emissions;
         emission++)
        if (!emission->family->update(emission, climber->statistics + emission->statistics_at,
                                      climber->training->summaries + emission->first_column,
                                      parameters + emission->parameters_at))
            return false;
    return true;
}

static bool maximise(const mkv_climber *climber, double *parameters) {
    const mkv_model *model = climber->model;
    unsigned frozen = climber->training->options.frozen;
    size_t n = model->n_states;
    const double *first_counts = climber->statistics;
    double n_sequences = mkv_total(first_counts, n);
    copy_parameters(climber, parameters, model->parameters);
    for (size_t k = 0; !(frozen & MKV_START) && k < n; k++)
        parameters[k] = mkv_reestimate(parameters[k], first_counts[k], n_sequences);
    if (!(frozen & MKV_TRANSITIONS))
        mkv_transitions_update(&model->transitions, climber->statistics + n, parameters + n);
    return (frozen & MKV_EMISSIONS) || mkv_climber_update_emissions(climber, parameters);
}

static void find_occupancy(const mkv_climber *climber, mkv_occupancy *occupancy) {
    const mkv_links *links = &climber->model->transitions.links;
    const double *link_counts = climber->statistics + links->n_states;
    for (size_t k = 0; k < links->n_states; k++) {
        double steps = climber->statistics[k], stays = steps;
        for (size_t link = links->first[k]; link < links->first[k + 1]; link++) {
            steps += link_counts[link];
            stays += links->source[link] == k ? 0 : link_counts[link];
        }
        bool is_large = steps >= LARGE_SHARE * (double)climber->sweep.data->n_rows;
        occupancy[k] =
            (mkv_occupancy){steps, steps >= MANY_STEPS && (is_large || steps >= LONG_STAY * stays)};
    }
}

static mkv_status run_pass(mkv_climber *climber, mkv_job *job) {
    mkv_training *training = climber->training;
    const mkv_options *run = &training->options.run;
    training->passes++;
    size_t steps = atomic_fetch_add(&training->steps, climber->sweep.data->n_rows);
    if (climber->reports_progress && run->progress &&
        !run->progress(run->context, -expm1(-2 * (double)steps / training->expected_steps)))
        training->is_cancelled = true;
    return training->is_cancelled ? MKV_CANCELLED : mkv_sweep_run(&climber->sweep, job, NULL);
}

/* Finds the likelihood of the candidate's parameters, and the EM step from them. */
static mkv_status evaluate(mkv_climber *climber, mkv_candidate *candidate) {
    candidate->log_likelihood = -INFINITY;
    if (!mkv_climber_load(climber, candidate->parameters))
        return MKV_OK;
    mkv_job job = {.goal = MKV_GOAL_SMOOTH, .statistics = climber->statistics, .margin = candidate->margin};
    mkv_status status = run_pass(climber, &job);
    if (status || job.total == -INFINITY)
        return status;
    candidate->log_likelihood = job.total;
    candidate->margin = job.margin;
    find_occupancy(climber, candidate->occupancy);
    return maximise(climber, candidate->next) ? MKV_OK : MKV_NO_MEMORY;
}

static mkv_status take_step(mkv_climber *climber, mkv_candidate *candidate) {
    copy_parameters(climber, candidate->parameters, candidate->next);
    candidate->iterations++;
    return evaluate(climber, candidate);
}

/* Takes an EM step from climber->trial, so that floors and ties hold again, and moves there if it is higher.
 */
static mkv_status try_trial(mkv_climber *climber, mkv_candidate *candidate, bool *is_higher) {
    mkv_candidate *trial = &climber->trial;
    trial->margin = candidate->margin;
    mkv_status status = evaluate(climber, trial);
    if (!status && trial->log_likelihood > -INFINITY)
        status = take_step(climber, trial);
    candidate->iterations += 2;
    *is_higher = !status && trial->log_likelihood > candidate->log_likelihood;
    if (*is_higher) {
        copy_parameters(climber, candidate->parameters, trial->parameters);
        copy_parameters(climber, candidate->next, trial->next);
        memcpy(candidate->occupancy, trial->occupancy, climber->model->n_states * sizeof(mkv_occupancy));
        candidate->log_likelihood = trial->log_likelihood;
        candidate->margin = trial->margin;
    }
    return status;
}

static mkv_status step_and_leap(mkv_climber *climber, mkv_candidate *candidate) {
    copy_parameters(climber, climber->earlier, candidate->parameters);
    mkv_status status = take_step(climber, candidate);
    if (status || candidate->log_likelihood == -INFINITY)
        return status;
    mkv_iterates iterates = {climber->earlier, candidate->parameters, candidate->next};
    double length =
        fmin(fmax(mkv_leap_length(climber->model, iterates, climber->units), 1), candidate->longest_leap);
    mkv_leap(climber->model, iterates, length, climber->trial.parameters);
    bool is_higher;
    status = try_trial(climber, candidate, &is_higher);
    if (!is_higher)
        candidate->longest_leap = fmax(length / LEAP_GROWTH, 1);
    else if (length == candidate->longest_leap)
        candidate->longest_leap *= LEAP_GROWTH;
    return status;
}

/* A small gain alone proves nothing, since EM can crawl. The gains must also shrink fast enough that their
 * geometric tail is small. */
static bool has_converged(const mkv_climber *climber, const mkv_candidate *candidate, double gain) {
    double tolerance = climber->training->options.tolerance, before = candidate->last_gain;
    double rounding =
        4 * DBL_EPSILON * (fabs(candidate->log_likelihood) + (double)climber->sweep.data->n_rows);
    /* The first gain can be negative, if the start was narrower than the floors allow. */
    if (tolerance <= 0 || before == INFINITY)
        return false;
    return gain <= rounding ||
           (before < tolerance && gain < before && gain * gain < tolerance * (before - gain));
}

static mkv_status advance(mkv_climber *climber, mkv_candidate *candidate) {
    const mkv_fit_options *options = &climber->training->options;
    bool may_leap =
        options->accelerate && options->max_iterations - candidate->iterations > STEPS_PER_LEAP + 1;
    double before = candidate->log_likelihood;
    mkv_status status = may_leap ? step_and_leap(climber, candidate) : take_step(climber, candidate);
    if (status || candidate->log_likelihood == -INFINITY)
        return status;
    double gain = candidate->log_likelihood - before;
    candidate->converged = has_converged(climber, candidate, gain);
    candidate->last_gain = gain;
    if (candidate->converged && may_leap &&
        mkv_revive(climber->model, candidate->parameters, candidate->next, climber->trial.parameters)) {
        bool is_higher;
        status = try_trial(climber, candidate, &is_higher);
        candidate->converged = !is_higher;
        candidate->last_gain = INFINITY;
    }
    return status;
}

size_t mkv_climber_widen(mkv_climber *climber, const mkv_candidate *candidate, double *widened) {
    const mkv_model *model = climber->model;
    size_t collapsed = MKV_NOWHERE;
    mkv_climber_load(climber, candidate->parameters);
    copy_parameters(climber, widened, candidate->parameters);
    mkv_fill(climber->narrowest, model->n_columns, 0);
    for (const mkv_emission *emission = model->emissions; emission < model->emissions + model->n_emissions;
         emission++) {
        size_t column = emission->first_column;
        if (emission->family->widen)
            collapsed = mkv_smaller(collapsed, emission->family->widen(emission, candidate->occupancy,
                                                                       climber->training->summaries + column,
                                                                       widened + emission->parameters_at,
                                                                       climber->narrowest + column));
    }
    return collapsed;
}

/* A spike on a few equal values has a likelihood as high as its floor allows, which says nothing. So such a
 * candidate is scored with its spikes as wide as its other states: it then wins only if those values really
 * stand apart. */
static mkv_status find_score(mkv_climber *climber, mkv_candidate *candidate) {
    double *widened = climber->earlier;
    bool may_collapse =
        candidate->log_likelihood > -INFINITY && !(climber->training->options.frozen & MKV_EMISSIONS);
    candidate->score = candidate->log_likelihood;
    candidate->collapsed_state = may_collapse ? mkv_climber_widen(climber, candidate, widened) : MKV_NOWHERE;
    if (candidate->collapsed_state == MKV_NOWHERE || !mkv_climber_load(climber, widened))
        return MKV_OK;
    mkv_job job = {.goal = MKV_GOAL_SCORE, .margin = candidate->margin};
    mkv_status status = run_pass(climber, &job);
    candidate->score = fmin(candidate->score, job.total);
    return status;
}

mkv_status mkv_climb(mkv_climber *climber, mkv_candidate *candidate, size_t iterations) {
    if (mkv_has_stopped(climber->training, candidate))
        return MKV_OK;
    mkv_status status = MKV_OK;
    if (!candidate->has_begun) {
        candidate->has_begun = true;
        candidate->last_gain = INFINITY;
        candidate->longest_leap = 1;
        status = evaluate(climber, candidate);
    }
    /* Margins only grow within a sweep, and a model forgets faster as its states draw apart. */
    candidate->margin -= candidate->iterations > 0 ? candidate->margin / 3 : 0;
    while (!status && candidate->iterations < iterations && !mkv_has_stopped(climber->training, candidate))
        status = advance(climber, candidate);
    return status ? status : find_score(climber, candidate);
}
