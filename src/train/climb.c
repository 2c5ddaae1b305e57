#include "train/climb.h"

#include "base/sum.h"
#include "train/leap.h"
#include "train/variational.h"

#include <float.h>
#include <string.h>

/* A leap takes a step to measure it, one from where it lands, and one to judge it. */
constexpr int STEPS_PER_LEAP = 3;
constexpr int LONGEST_HISTORY = 100000;

constexpr double LEAP_GROWTH = 4;
constexpr double AT_REST = 1e-7;

static size_t history_size(const mkv_training *training) {
    return training->options.watch ? 1 + mkv_smaller(training->options.max_iterations, LONGEST_HISTORY) : 1;
}

mkv_candidate mkv_candidate_new(const mkv_training *training, mkv_arena *arena) {
    return (mkv_candidate){mkv_point_new(training, arena), mkv_arena_doubles(arena, history_size(training))};
}

void mkv_candidate_restart(mkv_candidate *candidate) {
    candidate->at.margin = 0;
    *candidate = (mkv_candidate){candidate->at, candidate->history, .collapsed_state = MKV_NOWHERE};
}

/* A full history keeps its last entry up to date. */
static void record(const mkv_training *training, mkv_candidate *candidate) {
    candidate->n_recorded = mkv_smaller(candidate->n_recorded + 1, history_size(training));
    candidate->history[candidate->n_recorded - 1] = candidate->at.log_likelihood;
}

static void copy_coordinates(const mkv_climber *climber, double *to, const double *from) {
    memcpy(to, from, climber->training->n_coordinates * sizeof *to);
}

/* Takes an EM step from climber->trial, so that floors and ties hold again, and moves there if it
 * is higher. */
static mkv_status try_trial(mkv_climber *climber, mkv_candidate *candidate, bool *is_higher) {
    mkv_point *trial = &climber->trial, *at = &candidate->at;
    trial->margin = at->margin;
    mkv_status status = mkv_evaluate(climber, trial);
    if (!status && trial->objective > -INFINITY)
        status = mkv_take_step(climber, trial);
    candidate->iterations += 2;
    *is_higher = !status && trial->objective > at->objective;
    if (*is_higher) {
        copy_coordinates(climber, at->parameters, trial->parameters);
        copy_coordinates(climber, at->next, trial->next);
        memcpy(at->occupancy, trial->occupancy, climber->model->n_states * sizeof *at->occupancy);
        *at = (mkv_point){at->parameters,        at->next,         at->occupancy,
                          trial->log_likelihood, trial->objective, trial->margin};
    }
    return status;
}

/* climber->spare holds the parameters one step back. */
static mkv_status leap(mkv_climber *climber, mkv_candidate *candidate) {
    mkv_iterates iterates = {climber->spare, candidate->at.parameters, candidate->at.next};
    double length =
        fmin(fmax(mkv_leap_length(climber->model, iterates, climber->counts), 1), candidate->longest_leap);
    mkv_leap(climber->model, iterates, length, climber->trial.parameters);
    bool is_higher;
    mkv_status status = try_trial(climber, candidate, &is_higher);
    if (!is_higher)
        candidate->longest_leap = fmax(length / LEAP_GROWTH, 1);
    else if (length == candidate->longest_leap)
        candidate->longest_leap *= LEAP_GROWTH;
    return status;
}

/* A small gain alone proves nothing, since EM can crawl. The gains must also shrink fast enough that their
 * geometric tail is small. Where rounding hides gains of that size, the parameters must have come to rest. */
static bool has_converged(mkv_climber *climber, const mkv_candidate *candidate, double gain) {
    const mkv_point *at = &candidate->at;
    double unit = fmin(climber->training->mean_weight, 1),
           tolerance = unit * climber->training->options.tolerance, before = candidate->last_gain;
    double rounding = 4 * DBL_EPSILON * (fabs(at->objective) + unit * (double)climber->sweep.data->n_rows);
    /* The first gain can be negative, if the start was narrower than the floors allow. */
    if (tolerance <= 0 || before == INFINITY)
        return false;
    if (rounding > tolerance && fabs(gain) <= rounding)
        return mkv_step_size(climber->model, at->parameters, at->next, climber->counts) < AT_REST;
    return gain <= rounding ||
           (before < tolerance && gain < before && gain * gain < tolerance * (before - gain));
}

/* A floor can make a step fall. The point before it is then the top. Otherwise something small may be
 * growing. */
static mkv_status confirm_convergence(mkv_climber *climber, mkv_candidate *candidate) {
    const mkv_fit_options *options = &climber->training->options;
    mkv_point *at = &candidate->at;
    if (candidate->last_gain < -options->tolerance) {
        copy_coordinates(climber, at->parameters, climber->spare);
        return mkv_evaluate(climber, at);
    }
    if (options->variational || options->by_viterbi ||
        !mkv_revive(climber->model, at->parameters, at->next, climber->trial.parameters))
        return MKV_OK;
    bool is_higher = true;
    mkv_status status = options->max_iterations - candidate->iterations >= 2
                            ? try_trial(climber, candidate, &is_higher)
                            : MKV_OK;
    candidate->converged = !is_higher;
    candidate->last_gain = INFINITY;
    return status;
}

static mkv_status advance(mkv_climber *climber, mkv_candidate *candidate) {
    const mkv_training *training = climber->training;
    const mkv_fit_options *options = &training->options;
    mkv_point *at = &candidate->at;
    bool may_leap = options->accelerate && training->is_bounded && !options->variational &&
                    options->max_iterations - candidate->iterations >= STEPS_PER_LEAP;
    double before = at->objective;
    copy_coordinates(climber, climber->spare, at->parameters);
    candidate->iterations++;
    mkv_status status = mkv_step_up(climber, at);
    if (!status && may_leap && at->objective > -INFINITY)
        status = leap(climber, candidate);
    if (status || at->objective == -INFINITY)
        return status;
    double gain = training->is_bounded ? at->objective - before : fabs(at->objective - before);
    candidate->converged = has_converged(climber, candidate, gain);
    candidate->last_gain = gain;
    if (candidate->converged)
        status = confirm_convergence(climber, candidate);
    if (!status)
        record(training, candidate);
    return status;
}

size_t mkv_climber_widen(mkv_climber *climber, const mkv_candidate *candidate, double *widened) {
    const mkv_model *model = climber->model;
    const mkv_training *training = climber->training;
    size_t collapsed = MKV_NOWHERE;
    mkv_climber_load(climber, candidate->at.parameters);
    copy_coordinates(climber, widened, candidate->at.parameters);
    mkv_fill(climber->narrowest, model->n_columns, NAN);
    MKV_EACH_EMISSION (emission, model) {
        mkv_estimation estimation = mkv_estimation_for(training, emission);
        if (emission->family->widen)
            collapsed =
                mkv_smaller(collapsed, emission->family->widen(emission, candidate->at.occupancy, &estimation,
                                                               widened + emission->parameters_at,
                                                               climber->narrowest + emission->first_column));
    }
    return collapsed;
}

/* A spike on a few equal values has a likelihood as high as its floor allows, which says nothing. So such a
 * candidate is scored with its spikes as wide as its other states: it then wins only if those values really
 * stand apart. */
static mkv_status find_score(mkv_climber *climber, mkv_candidate *candidate) {
    const mkv_point *at = &candidate->at;
    candidate->score = at->objective;
    candidate->collapsed_state =
        at->objective > -INFINITY ? mkv_climber_widen(climber, candidate, climber->spare) : MKV_NOWHERE;
    if (candidate->collapsed_state == MKV_NOWHERE || !mkv_climber_load(climber, climber->spare))
        return MKV_OK;
    double widened;
    mkv_status status = mkv_climber_score(climber, at->margin, &widened);
    candidate->score += fmin(widened - at->log_likelihood, 0);
    return status;
}

mkv_status mkv_climb(mkv_climber *climber, mkv_candidate *candidate, size_t iterations) {
    const mkv_training *training = climber->training;
    if (mkv_has_stopped(training, candidate))
        return MKV_OK;
    mkv_status status = MKV_OK;
    if (candidate->has_begun) {
        /* Margins only grow within a sweep, and a model forgets faster as its states draw apart. */
        candidate->at.margin -= candidate->at.margin / 3;
    } else {
        candidate->has_begun = true;
        candidate->last_gain = INFINITY;
        candidate->longest_leap = 1;
        if (training->options.variational)
            mkv_variational_begin(climber, &candidate->at);
        if (!(status = mkv_evaluate(climber, &candidate->at)))
            record(training, candidate);
    }
    while (!status && candidate->iterations < iterations && !mkv_has_stopped(training, candidate))
        status = advance(climber, candidate);
    return status ? status : find_score(climber, candidate);
}
