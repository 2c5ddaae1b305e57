#include "statespace/fit/surface.h"

#include "base/error.h"
#include "base/sum.h"
#include "statespace/sequences.h"
#include "statespace/tracker.h"

#include <markovia/parallel.h>

#include <string.h>

constexpr int MOST_FREE = 500;
constexpr int MOST_TRIES = 12;

/* A climb may brush the edge of the widest grid on its way to a maximum inside. */
constexpr size_t MOST_STEPS_AT_EDGE = 8;

/* Of an sd's or an angle's coordinate. */
constexpr double LONGEST_STEP = 0.02;

static mkv_status check_fittable(const mkv_system *system, const mkv_fit_options *options, mkv_error *error) {
    const mkv_system_spec *spec = &system->spec;
    if (options->n_rules || options->variational || options->by_viterbi || options->ties_start ||
        options->frozen || options->pseudocount != 0 || options->stickiness != 0 || !(options->tolerance > 0))
        return mkv_fail(error, MKV_BAD_ARGUMENT,
                        "a fit of continuous states takes a tolerance above 0, and no priors or options of "
                        "discrete ones");
    bool has_grid = spec->kind == MKV_STOCHASTIC_VOLATILITY && spec->n_states == 1 &&
                    spec->has_stationary_start && !spec->is_continuous &&
                    system->n_columns == spec->n_observed;
    if (mkv_needs_particles(system) && !has_grid)
        return mkv_fail(
            error, MKV_BAD_MODEL,
            "a particle filter's likelihood is too rough to climb, so this model cannot be fitted "
            "(stochastic volatility can, with one state, a stationary start and even steps)");
    return MKV_OK;
}

mkv_status mkv_surface_begin(mkv_surface *surface, const mkv_system *system, const mkv_data *data,
                             const mkv_fit_options *options, mkv_error *error) {
    *surface = (mkv_surface){.data = *data, .options = options ? *options : mkv_default_fit_options()};
    mkv_arena *arena = &surface->arena;
    mkv_status status = check_fittable(system, &surface->options, error);
    if (status || (status = mkv_system_check_data(system, data, error)) ||
        (status = mkv_freedom_begin(&surface->freedom, system, data, &surface->options, arena, error)))
        return status;
    size_t count = surface->freedom.count;
    if (count > MOST_FREE)
        return mkv_fail(error, MKV_BAD_MODEL,
                        "a fit of continuous states is limited to %d free entries, not %zu", MOST_FREE,
                        count);
    double row = mkv_needs_particles(system) ? 500 : mkv_row_nanoseconds(system, &(mkv_track_options){});
    surface->n_workers = system->calls_back ? 1
                                            : mkv_workers_for(surface->options.run.threads,
                                                              2 * row * (double)(count * data->n_rows));
    surface->slopes = mkv_arena_doubles(arena, count);
    surface->bends = mkv_arena_doubles(arena, count);
    surface->steps = mkv_arena_doubles(arena, count);
    surface->probes = mkv_arena_take(arena, surface->n_workers, sizeof(mkv_probe));
    for (size_t i = 0; !arena->failed && i < surface->n_workers; i++)
        surface->probes[i] = (mkv_probe){mkv_arena_doubles(arena, system->n_numbers),
                                         mkv_arena_doubles(arena, mkv_freedom_scratch_size(system)),
                                         mkv_arena_doubles(arena, count)};
    return arena->failed ? mkv_no_memory(error) : MKV_OK;
}

mkv_status mkv_height_with(const mkv_surface *surface, const double *numbers, const mkv_options *run,
                           bool is_whole, double *height, mkv_error *error) {
    mkv_system trial = *surface->freedom.system;
    trial.numbers = (double *)numbers;
    trial.recipe = nullptr;
    if (mkv_needs_particles(&trial))
        return mkv_score_on_grid(&trial, &surface->data, run, height, error);
    mkv_track_options options = {*run};
    return is_whole ? mkv_system_score(&trial, &surface->data, &options, height, nullptr, error)
                    : mkv_system_score_given_start(&trial, &surface->data, &options, height, error);
}

static bool report_progress(void *context, double) {
    const mkv_surface *surface = context;
    const mkv_options *run = &surface->options.run;
    return !run->progress || run->progress(run->context, surface->done);
}

double mkv_height_at(mkv_surface *surface, const double *point, size_t worker) {
    const mkv_probe *probe = &surface->probes[worker];
    double height = NAN;
    if (surface->status || !mkv_freedom_numbers(&surface->freedom, point, probe->numbers, probe->scratch))
        return -INFINITY;
    surface->n_passes++;
    mkv_status status = mkv_height_with(surface, probe->numbers,
                                        &(mkv_options){1, worker == 0 ? report_progress : nullptr, surface},
                                        false, &height, nullptr);
    if (status == MKV_NO_MEMORY || status == MKV_CANCELLED)
        surface->status = status;
    return status || !isfinite(height) ? -INFINITY : height;
}

mkv_status mkv_surface_status(const mkv_surface *surface, mkv_error *error) {
    if (surface->status == MKV_BAD_DATA || (!surface->status && surface->n_at_edge > 0))
        return mkv_fail(
            error, MKV_BAD_DATA,
            "the variance runs away towards zero, so the likelihood has no maximum. That happens when many "
            "values are exactly equal, as returns of 0 are where a price was carried forward (remove such "
            "rows, or leave them empty)");
    return surface->status == MKV_NO_MEMORY ? mkv_no_memory(error)
           : surface->status                ? mkv_cancelled(error)
                                            : MKV_OK;
}

void mkv_surface_reset_steps(mkv_surface *surface, const double *point) {
    for (size_t c = 0; c < surface->freedom.count; c++)
        surface->steps[c] =
            surface->freedom.coordinates[c].kind == MKV_PLAIN && point[c] != 0 ? 1e-3 * fabs(point[c]) : 1e-3;
}

typedef struct {
    mkv_surface *surface;
    const double *point;
    double height;
} measuring;

/* The step finds its own size, so a coordinate needs no unit. Beside a wall, one side alone gives
 * the slope. */
static bool measure_along(void *context, size_t c, size_t worker) {
    const measuring *work = context;
    mkv_surface *surface = work->surface;
    double *point =
        memcpy(surface->probes[worker].point, work->point, surface->freedom.count * sizeof *point);
    double centre = point[c], wanted = fmax(1e-4, 1e-10 * fabs(work->height)), step = surface->steps[c];
    double longest = surface->freedom.coordinates[c].kind == MKV_PLAIN ? 1e100 : LONGEST_STEP;
    for (int attempt = 0; attempt < MOST_TRIES; attempt++) {
        step = fmax((centre + step) - centre, 1e-15 * fabs(centre));
        point[c] = centre + step;
        double above = mkv_height_at(surface, point, worker) - work->height;
        point[c] = centre - step;
        double below = mkv_height_at(surface, point, worker) - work->height, bend = fabs(above + below);
        surface->slopes[c] = isfinite(bend)    ? (above - below) / (2 * step)
                             : isfinite(above) ? fmax(above, 0) / step
                             : isfinite(below) ? -fmax(below, 0) / step
                                               : 0;
        surface->bends[c] = isfinite(bend) ? -(above + below) / step / step : 0;
        double next = fmin(step * mkv_clamp(sqrt(wanted / bend), isfinite(bend) ? 1e-3 : 0.1, 100), longest);
        bool is_fair = next > step / 8 && next < step * 30;
        step = isfinite(bend) || attempt + 1 < MOST_TRIES ? next : surface->steps[c];
        if (is_fair)
            break;
    }
    surface->steps[c] = step;
    return !surface->status;
}

void mkv_surface_measure(mkv_surface *surface, const double *point, double height) {
    mkv_system here = *surface->freedom.system;
    mkv_freedom_numbers(&surface->freedom, point, here.numbers = surface->probes->numbers,
                        surface->probes->scratch);
    surface->n_at_edge =
        mkv_needs_particles(&here) && mkv_volatility_runs_away(&here) ? surface->n_at_edge + 1 : 0;
    if (!surface->status && surface->n_at_edge > MOST_STEPS_AT_EDGE)
        surface->status = MKV_BAD_DATA;
    mkv_parallel_for(surface->freedom.count, surface->n_workers, measure_along,
                     &(measuring){surface, point, height});
}
