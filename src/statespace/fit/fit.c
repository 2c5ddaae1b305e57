/* The search. Starts that differ in their variances climb on the first rows, and the best goes on with all of
 * them. Far below its best value a variance has no slope to follow, so each is then tried at other sizes,
 * zero among them. */
#include "base/error.h"
#include "base/random.h"
#include "model/data.h"
#include "statespace/fit/surface.h"

#include <math.h>
#include <string.h>

constexpr int RACED_ROWS = 4000;
constexpr int RACED_ITERATIONS = 200;
constexpr int MOST_ROUNDS = 8;

constexpr double RACED_TOLERANCE = 1e-3;

typedef struct {
    mkv_surface surface;
    size_t n, n_sds, n_starts;
    double *centre, *point, *best;
    mkv_ascent top;
} search;

static bool is_sd(const search *work, size_t c) {
    return work->surface.freedom.coordinates[c].kind == MKV_SD;
}

static double scaled(double coordinate, double factor) {
    return asinh(sinh(coordinate) * factor);
}

/* A model that was typed in may know nothing of the data's unit. */
static void match_scale(search *work) {
    mkv_surface *surface = &work->surface;
    const mkv_probe *probe = surface->probes;
    mkv_freedom_centre(&surface->freedom, work->centre, probe->scratch);
    double height = mkv_height_at(surface, work->centre, 0);
    for (int side = 0; work->n_sds > 0 && !mkv_needs_particles(surface->freedom.system) && side < 2; side++)
        for (int tries = 0; tries < 100; tries++) {
            for (size_t c = 0; c < work->n; c++)
                work->point[c] = is_sd(work, c) ? scaled(work->centre[c], side ? 0.1 : 10) : work->centre[c];
            double other = mkv_height_at(surface, work->point, 0);
            if (!(other > height + 1))
                break;
            height = other;
            memcpy(surface->freedom.numbers, probe->numbers,
                   surface->freedom.system->n_numbers * sizeof(double));
            mkv_freedom_centre(&surface->freedom, work->centre, probe->scratch);
        }
}

static mkv_data first_rows_of(const mkv_data *data, size_t most) {
    mkv_data some = *data;
    if (data->n_rows <= 2 * most)
        return some;
    for (some.n_rows = some.n_sequences = 0;
         some.n_rows < most && some.n_rows + mkv_data_length(data, some.n_sequences) <= 2 * most;)
        some.n_rows += mkv_data_length(data, some.n_sequences++);
    return some.n_rows < most ? mkv_data_slice(data, some.n_rows, most) : some;
}

static void race(search *work) {
    mkv_surface *surface = &work->surface;
    mkv_data all = surface->data;
    double best = -INFINITY;
    surface->data = first_rows_of(&all, RACED_ROWS);
    for (size_t start = 0; start < work->n_starts && !surface->status; start++) {
        mkv_random random = mkv_random_stream(surface->options.seed, start);
        surface->done = 0.7 * (double)start / (double)work->n_starts;
        for (size_t c = 0; c < work->n; c++)
            work->point[c] = start > 0 && is_sd(work, c)
                                 ? scaled(MKV_USUAL_SD, pow(10, 1 - 3 * mkv_random_uniform(&random)))
                                 : work->centre[c];
        mkv_ascent own = mkv_ascend(surface, work->point, RACED_TOLERANCE,
                                    mkv_smaller(RACED_ITERATIONS, surface->options.max_iterations));
        if (own.height > best + RACED_TOLERANCE) {
            best = own.height;
            work->top.iterations = own.iterations;
            memcpy(work->best, work->point, work->n * sizeof(double));
        }
    }
    surface->data = all;
    if (mkv_height_at(surface, work->centre, 0) > mkv_height_at(surface, work->best, 0) && !surface->status)
        memcpy(work->best, work->centre, work->n * sizeof(double));
}

/* True if some sd does better at another size. One that does no worse at zero goes there. */
static bool try_other_sizes(search *work, double tolerance) {
    static const double factors[] = {3, 0.3, 0.03, 3e-3, 3e-4, 3e-5, 0};
    double before = work->top.height;
    for (size_t c = 0; c < work->n; c++)
        for (size_t i = 0; is_sd(work, c) && i < sizeof factors / sizeof *factors; i++) {
            memcpy(work->point, work->best, work->n * sizeof(double));
            work->point[c] = scaled(MKV_USUAL_SD, factors[i]);
            if (factors[i] > 0 && fabs(work->point[c]) < fabs(work->best[c]))
                continue;
            double height = mkv_height_at(&work->surface, work->point, 0);
            if (height > work->top.height + (factors[i] > 0 ? tolerance : -tolerance / 10)) {
                work->best[c] = work->point[c];
                work->top.height = height;
            }
        }
    return work->top.height > before + tolerance;
}

static void finish(search *work) {
    mkv_surface *surface = &work->surface;
    size_t most = surface->options.max_iterations;
    for (size_t round = 0; round < MOST_ROUNDS; round++) {
        size_t n_before = work->top.iterations;
        surface->done = 1 - 0.3 / (double)(round + 1);
        work->top =
            mkv_ascend(surface, work->best, surface->options.tolerance, most - mkv_smaller(most, n_before));
        work->top.iterations += n_before;
        if (!work->top.has_converged ||
            !try_other_sizes(work, fmax(surface->options.tolerance, 1e-12 * fabs(work->top.height))))
            return;
    }
    work->top.has_converged = false;
}

static size_t count_starts(const search *work) {
    const mkv_surface *surface = &work->surface;
    if (surface->options.starts || work->n_sds < 2)
        return mkv_larger(surface->options.starts, 1);
    return work->n > 30 || surface->freedom.system->calls_back ? 3 : mkv_smaller(2 + 2 * work->n_sds, 10);
}

static double count_observed_rows(const mkv_system *system, const mkv_data *data) {
    double total = 0;
    for (size_t s = 0, row = 0; s < mkv_data_n_sequences(data); s++)
        for (size_t end = row + mkv_data_length(data, s); row < end; row++) {
            size_t c = 0;
            while (c < system->spec.n_observed && isnan(mkv_data_value(data, row, c)))
                c++;
            total += c < system->spec.n_observed ? mkv_data_weight(data, s) : 0;
        }
    return total;
}

/* Where the data can be met exactly, the variances fall until rounding stops them. */
static mkv_status check_bounded(search *work, mkv_error *error) {
    double largest = 0;
    for (size_t c = 0; c < work->n; c++)
        largest = is_sd(work, c) ? fmax(largest, fabs(sinh(work->best[c]) / sinh(MKV_USUAL_SD))) : largest;
    for (size_t c = 0; c < work->n; c++)
        work->point[c] = is_sd(work, c) ? 0 : work->best[c];
    if (work->n_sds == 0 || largest > 1e-9 || isfinite(mkv_height_at(&work->surface, work->point, 0)))
        return MKV_OK;
    return mkv_fail(error, MKV_BAD_DATA,
                    "the model can meet this data exactly, so its likelihood has no maximum");
}

static mkv_status conclude(search *work, mkv_system **fitted, mkv_fit_report *report, mkv_error *error) {
    mkv_surface *surface = &work->surface;
    const mkv_system *system = surface->freedom.system;
    double *numbers = surface->probes->numbers, log_likelihood;
    bool was_cut_short = surface->status == MKV_CANCELLED && surface->options.keeps_best;
    mkv_status status = was_cut_short ? MKV_OK : check_bounded(work, error);
    if (!status && !was_cut_short)
        status = mkv_surface_status(surface, error);
    mkv_freedom_numbers(&surface->freedom, work->best, numbers, surface->probes->scratch);
    if (status || (status = mkv_height_with(surface, numbers, &(mkv_options){surface->options.run.threads},
                                            true, &log_likelihood, error)))
        return status;
    mkv_criteria criteria =
        mkv_information_criteria(log_likelihood, work->n, count_observed_rows(system, &surface->data));
    if (report)
        *report =
            (mkv_fit_report){log_likelihood, criteria.aic,         criteria.bic,
                             work->n,        work->top.iterations, work->top.has_converged && !was_cut_short,
                             was_cut_short,  work->n_starts,       surface->n_passes,
                             MKV_NOWHERE,    MKV_NOWHERE,          MKV_NOWHERE,
                             MKV_NOWHERE,    MKV_NOWHERE};
    return mkv_system_with(system, numbers, fitted, error);
}

static mkv_status prepare(search *work, mkv_error *error) {
    mkv_surface *surface = &work->surface;
    const mkv_system *system = surface->freedom.system;
    work->n = surface->freedom.count;
    for (size_t c = 0; c < work->n; c++)
        work->n_sds += is_sd(work, c);
    work->n_starts = count_starts(work);
    work->centre = mkv_arena_doubles(&surface->arena, work->n);
    work->point = mkv_arena_doubles(&surface->arena, work->n);
    work->best = mkv_arena_doubles(&surface->arena, work->n);
    if (surface->arena.failed)
        return mkv_no_memory(error);
    if (count_observed_rows(system, &surface->data) == 0)
        return mkv_fail(error, MKV_BAD_DATA, "there are no values to fit");
    mkv_status status =
        system->recipe ? mkv_system_guess(system, &surface->data, surface->freedom.numbers, error) : MKV_OK;
    return status ? status
                  : mkv_height_with(surface, surface->freedom.numbers, &surface->options.run, false,
                                    &(double){}, error);
}

mkv_status mkv_system_fit(const mkv_system *initial, const mkv_data *data, const mkv_fit_options *options,
                          mkv_system **fitted, mkv_fit_report *report, mkv_error *error) {
    search work = {};
    *fitted = nullptr;
    mkv_status status = mkv_surface_begin(&work.surface, initial, data, options, error);
    if (!status && !(status = prepare(&work, error))) {
        match_scale(&work);
        memcpy(work.best, work.centre, work.n * sizeof(double));
        if (work.n_starts > 1 || data->n_rows > 2 * (size_t)RACED_ROWS)
            race(&work);
        finish(&work);
        status = conclude(&work, fitted, report, error);
    }
    mkv_arena_free(&work.surface.arena);
    return status;
}

void mkv_system_fit_warnings(const mkv_fit_report *report, const mkv_notes *notes) {
    if (!report->converged)
        mkv_note(
            notes,
            "the fit stopped after %zu iterations, before it had converged (allow more, or freeze entries "
            "that the data cannot tell apart)",
            report->iterations);
}
