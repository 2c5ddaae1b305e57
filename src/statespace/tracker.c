#include "statespace/tracker.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

/* Moments from fewer particles than this are little more than guesses. */
constexpr double FEWEST_EFFECTIVE = 10;

enum { N_STEPS_AT, FIRST_TIME_AT, LAST_ROW_AT };

mkv_method mkv_system_method(const mkv_system *system, const mkv_track_options *options) {
    if (options && options->method)
        return options->method;
    return mkv_needs_particles(system) || (options && options->n_particles) ? MKV_PARTICLE
           : mkv_is_linear(system)                                          ? MKV_KALMAN
                                                                            : MKV_UNSCENTED;
}

mkv_status mkv_choose_method(const mkv_system *system, const mkv_track_options *given,
                             mkv_track_options *chosen, mkv_error *error) {
    *chosen = given ? *given : (mkv_track_options){};
    chosen->method = mkv_system_method(system, given);
    bool has_particles = chosen->method == MKV_PARTICLE;
    const struct {
        bool is_amiss;
        const char *message;
    } checks[] = {
        {(unsigned)chosen->method > MKV_PARTICLE || (unsigned)chosen->resampling > MKV_RESIDUAL,
         "the method or the resampling is unknown"},
        {mkv_needs_particles(system) && !has_particles,
         "this model's noise is not additive and Gaussian, so only the particle filter can follow it"},
        {chosen->method == MKV_KALMAN && !mkv_is_linear(system),
         "this model is not linear, so it needs the extended, unscented or particle filter"},
        {has_particles && mkv_has_diffuse_start(system),
         "particles cannot be drawn from a diffuse start (give the model a \"start_covariance\")"},
        {!has_particles && (chosen->n_particles || chosen->resampling || chosen->resample_below != 0),
         "only the particle filter has particles to count or resample"},
        {chosen->n_particles == 1 || chosen->n_particles > MKV_MAX_PARTICLES,
         "there must be from 2 to 100,000,000 particles"},
        {!(chosen->resample_below >= 0 && chosen->resample_below <= 1),
         "the share of the particles at which to resample must be from 0 to 1"},
    };
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++)
        if (checks[i].is_amiss)
            return mkv_fail(error, MKV_BAD_ARGUMENT, "%s", checks[i].message);
    if (has_particles && chosen->n_particles == 0)
        chosen->n_particles = MKV_USUAL_PARTICLES;
    if (has_particles && chosen->resample_below == 0)
        chosen->resample_below = 0.5;
    return mkv_system_check_whole(system, error);
}

mkv_status mkv_tracker_new(const mkv_system *system, const mkv_track_options *options, mkv_tracker_use use,
                           mkv_tracker **tracker, mkv_error *error) {
    mkv_tracker common = {.system = system, .options = *options, .use = use};
    common.last_row = mkv_arena_zeros(&common.arena, system->n_columns, sizeof(double));
    common.spare_covariance = mkv_arena_doubles(&common.arena, system->spec.n_states * system->spec.n_states);
    mkv_status status = mkv_terms_begin(&common.terms, system, &common.arena, error);
    *tracker =
        status ? nullptr : (options->method == MKV_PARTICLE ? mkv_particles_new : mkv_gaussian_new)(&common);
    if (!*tracker) {
        mkv_arena_free(&common.arena);
        return status ? status : mkv_no_memory(error);
    }
    mkv_tracker_begin(*tracker);
    return MKV_OK;
}

void mkv_tracker_free(mkv_tracker *tracker) {
    if (tracker)
        mkv_arena_free(&tracker->arena);
}

void mkv_tracker_begin(mkv_tracker *tracker) {
    tracker->n_steps = 0;
    tracker->thinnest = (mkv_thinnest){INFINITY};
    tracker->kind->begin(tracker);
}

mkv_status mkv_check_row(const mkv_system *system, const double *row, const double *before, double *gap,
                         mkv_error *error) {
    for (size_t c = 0; c < system->n_columns; c++)
        if (mkv_check_value(system, c, row[c], error))
            return MKV_BAD_DATA;
    size_t time = system->time_column;
    *gap = before && time != MKV_NOWHERE ? row[time] - before[time] : 1;
    if (time != MKV_NOWHERE && isnan(row[time]))
        return mkv_fail(error, MKV_BAD_DATA, "column \"%s\" is the model's time, so it cannot be missing",
                        system->columns[time].name);
    return *gap < 0 ? mkv_fail(error, MKV_BAD_DATA,
                               "column \"%s\": the time goes back by %g (put each sequence in time order)",
                               system->columns[time].name, -*gap)
                    : MKV_OK;
}

mkv_status mkv_tracker_take(mkv_tracker *tracker, const double *row, mkv_error *error) {
    const mkv_system *system = tracker->system;
    mkv_terms *terms = &tracker->terms;
    bool is_first = tracker->n_steps == 0, has_others = system->n_columns > system->spec.n_observed;
    mkv_status status =
        mkv_check_row(system, row, is_first ? nullptr : tracker->last_row, &tracker->gap, error);
    if (!status && !is_first)
        status = mkv_terms_move(terms, tracker->last_row, tracker->gap, error);
    if (!status)
        status = mkv_terms_observe(terms, row, error);
    if (status || (status = tracker->kind->take(tracker, row, error)))
        return status;
    if (is_first && system->time_column != MKV_NOWHERE)
        tracker->first_time = row[system->time_column];
    if (has_others || system->calls_back)
        memcpy(tracker->last_row, row, system->n_columns * sizeof *row);
    tracker->n_steps++;
    return MKV_OK;
}

size_t mkv_tracker_state_size(const mkv_tracker *tracker) {
    return LAST_ROW_AT + tracker->system->n_columns + tracker->own_size;
}

void mkv_tracker_save(const mkv_tracker *tracker, double *state) {
    size_t width = tracker->system->n_columns;
    state[N_STEPS_AT] = (double)tracker->n_steps;
    state[FIRST_TIME_AT] = tracker->first_time;
    memcpy(state + LAST_ROW_AT, tracker->last_row, width * sizeof *state);
    if (tracker->n_steps > 0)
        tracker->kind->save(tracker, state + LAST_ROW_AT + width);
    else
        memset(state + LAST_ROW_AT + width, 0, tracker->own_size * sizeof *state);
}

void mkv_tracker_restore(mkv_tracker *tracker, const double *state) {
    size_t width = tracker->system->n_columns;
    tracker->n_steps = (size_t)state[N_STEPS_AT];
    tracker->first_time = state[FIRST_TIME_AT];
    memcpy(tracker->last_row, state + LAST_ROW_AT, width * sizeof *state);
    if (tracker->n_steps > 0)
        tracker->kind->restore(tracker, state + LAST_ROW_AT + width);
    else
        tracker->kind->begin(tracker);
}

bool mkv_warn_if_thin(const mkv_track_options *options, mkv_thinnest thinnest, const char *place) {
    if (!(thinnest.effective < fmin(FEWEST_EFFECTIVE, (double)options->n_particles / 10)))
        return false;
    mkv_note(
        options->notes,
        "at step %zu%s, counting from 1, the %s rests on about %.0f of its %zu particles, so results from "
        "there are rough (use more particles, or look for a wild value)",
        thinnest.step + 1, place, thinnest.is_smoothed ? "smoother" : "filter", thinnest.effective,
        options->n_particles);
    return true;
}

size_t mkv_recorded_bytes(const mkv_system *system, const mkv_track_options *options) {
    size_t n = system->spec.n_states, m = system->spec.n_observed;
    if (options->method == MKV_PARTICLE)
        return (n + 3) * (options->n_particles + MKV_LANES) * sizeof(double);
    return (mkv_is_linear(system) ? 1 : 2) * (4 * n + 2 * m + 4) * (2 * n + m + 4) * sizeof(double);
}

double mkv_row_nanoseconds(const mkv_system *system, const mkv_track_options *options) {
    double size = (double)(system->spec.n_states + system->spec.n_observed);
    return options->method == MKV_PARTICLE ? 3 * size * (double)options->n_particles : 20 + size * size;
}
