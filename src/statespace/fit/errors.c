/* Standard errors: the curvature of the log-likelihood over the fit's coordinates, carried to the entries by
 * their derivatives. */
#include "base/algebra.h"
#include "base/error.h"
#include "base/tails.h"
#include "statespace/fit/surface.h"

#include <markovia/parallel.h>

#include <math.h>
#include <string.h>

/* A direction with less than this share of its own curvature, once the others have adjusted, is flat. Second
 * differences can see no finer. */
constexpr double FLAT = 1e-4;

/* The share of a sd that is left once a correlation is as good as 1. */
constexpr double SINGULAR = 2e-3;

typedef struct {
    mkv_surface surface;
    size_t n;
    double *point, height;
    double *information, *lower, *derivatives; /* the last is [entry][coordinate] */
    double *vector, *rises;                    /* the second is [coordinate]: its two steps' sum */
    bool *is_flat;
} assessing;

static double rise_both_ways(assessing *work, size_t i, size_t j, size_t worker) {
    mkv_surface *surface = &work->surface;
    double sum = 0;
    for (int side = -1; side <= 1; side += 2) {
        double *point = memcpy(surface->probes[worker].point, work->point, work->n * sizeof *point);
        point[i] = work->point[i] + side * surface->steps[i];
        point[j] = work->point[j] + side * surface->steps[j];
        sum += mkv_height_at(surface, point, worker) - work->height;
    }
    return sum;
}

static bool fill_row(void *context, size_t i, size_t worker) {
    assessing *work = context;
    const double *steps = work->surface.steps;
    if (worker == 0)
        work->surface.done = (double)(i * i) / (double)(work->n * work->n);
    for (size_t j = 0; j <= i; j++) {
        double mixed = i == j ? work->rises[i]
                              : (rise_both_ways(work, i, j, worker) - work->rises[i] - work->rises[j]) / 2;
        work->information[i * work->n + j] = work->information[j * work->n + i] =
            isfinite(mixed) ? -mixed / steps[i] / steps[j] : 0;
    }
    return !work->surface.status;
}

static void find_derivatives(assessing *work) {
    const mkv_freedom *freedom = &work->surface.freedom;
    const mkv_probe *probe = work->surface.probes;
    for (size_t c = 0; c < work->n; c++)
        for (int side = -1; side <= 1; side += 2) {
            double step = work->surface.steps[c],
                   *point = memcpy(probe->point, work->point, work->n * sizeof *point);
            point[c] += side * step;
            mkv_freedom_numbers(freedom, point, probe->numbers, probe->scratch);
            for (size_t entry = 0; entry < work->n; entry++) {
                size_t number = freedom->coordinates[entry].number;
                work->derivatives[entry * work->n + c] +=
                    side * (probe->numbers[number] - freedom->numbers[number]) / (2 * step);
            }
        }
}

static double solve_for(const assessing *work, const double *right) {
    double product = 0;
    mkv_solve_factored(work->lower, work->n, memcpy(work->vector, right, work->n * sizeof *right));
    for (size_t c = 0; c < work->n; c++)
        product += right[c] * work->vector[c];
    return product;
}

/* Along a flat direction, one coordinate rises by its own sd while the others make up for it. */
static bool moves_when_flat(const assessing *work, const double *derivatives, double variance) {
    size_t n = work->n;
    for (size_t c = 0; c < n; c++) {
        double moved = derivatives[c], curvature = work->information[c * (n + 1)];
        for (size_t j = 0; work->is_flat[c] && curvature > 0 && j < n; j++)
            moved -= work->information[c * n + j] * work->vector[j];
        if (work->is_flat[c] && moved * moved > 1e-4 * variance * fmax(curvature, 0))
            return true;
    }
    return false;
}

static void estimate(const assessing *work, size_t c, double z, mkv_parameter *item) {
    const double *derivatives = work->derivatives + c * work->n;
    double variance = solve_for(work, derivatives);
    item->standing = moves_when_flat(work, derivatives, variance) ? MKV_UNIDENTIFIED
                     : variance > 0                               ? MKV_ESTIMATED
                                                                  : MKV_ON_BOUNDARY;
    mkv_coordinate_kind kind = work->surface.freedom.coordinates[c].kind;
    double share_left = kind == MKV_ANGLE ? cos(work->point[c])
                        : kind == MKV_SD  ? sinh(work->point[c]) / sinh(MKV_USUAL_SD)
                                          : 1;
    if (fabs(share_left) < SINGULAR || !isfinite(work->rises[c]))
        item->standing = MKV_ON_BOUNDARY;
    if (item->standing != MKV_ESTIMATED)
        return;
    double reach = z * (item->standard_error = sqrt(variance)), value = item->value;
    bool is_variance = kind == MKV_SD;
    item->lower = is_variance ? value * exp(-reach / value) : value - reach;
    item->upper = is_variance ? value * exp(reach / value) : value + reach;
}

/* In the entries themselves, by the chain rule. It has no answer at a correlation of 1. */
static void find_gradient(const assessing *work) {
    size_t n = work->n;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            work->information[i * n + j] = work->derivatives[j * n + i];
    mkv_solve(work->information, n, memcpy(work->vector, work->surface.slopes, n * sizeof(double)));
}

static mkv_status list_entries(assessing *work, double level, mkv_parameters *found, mkv_error *error) {
    const mkv_freedom *freedom = &work->surface.freedom;
    const mkv_system *system = freedom->system;
    double z = mkv_normal_reach(level);
    mkv_arena arena = {};
    mkv_parameter *items = mkv_arena_take(&arena, system->n_numbers, sizeof *items),
                  **free_items = mkv_arena_take(&arena, work->n, sizeof(mkv_parameter *));
    for (mkv_matrix_role role = 0; !arena.failed && role < MKV_N_MATRICES; role++) {
        mkv_matrix_place place = system->places[role];
        for (size_t entry = 0; entry < place.n_rows * place.n_columns; entry++) {
            size_t number = place.offset + entry, c = freedom->coordinate_of[number];
            bool is_variance = MKV_ROLES[role].is_covariance && entry % (place.n_columns + 1) == 0;
            if (freedom->is_frozen[number] || (c == MKV_NOWHERE && !is_variance))
                continue;
            mkv_parameter *item = &items[found->count++];
            *item = (mkv_parameter){mkv_entry_name(system, role, entry, &arena),
                                    system->numbers[number],
                                    NAN,
                                    MKV_ON_BOUNDARY,
                                    NAN,
                                    NAN,
                                    NAN};
            if (c != MKV_NOWHERE)
                estimate(work, c, z, free_items[c] = item);
        }
    }
    found->items = items;
    found->memory = arena.newest;
    found->gain_left = solve_for(work, work->surface.slopes) / 2;
    find_gradient(work);
    for (size_t c = 0; !arena.failed && c < work->n; c++)
        free_items[c]->gradient = isfinite(work->vector[c]) ? work->vector[c] : NAN;
    return arena.failed ? mkv_no_memory(error) : MKV_OK;
}

static mkv_status assess(assessing *work, mkv_error *error) {
    mkv_surface *surface = &work->surface;
    mkv_arena *arena = &surface->arena;
    size_t n = work->n = surface->freedom.count;
    double **squares[] = {&work->information, &work->lower, &work->derivatives},
           **vectors[] = {&work->point, &work->vector, &work->rises};
    for (size_t i = 0; i < 3; i++) {
        *squares[i] = mkv_arena_zeros(arena, n * n, sizeof(double));
        *vectors[i] = mkv_arena_zeros(arena, n, sizeof(double));
    }
    work->is_flat = mkv_arena_zeros(arena, n, sizeof(bool));
    if (arena->failed)
        return mkv_no_memory(error);
    mkv_freedom_centre(&surface->freedom, work->point, surface->probes->scratch);
    work->height = mkv_height_at(surface, work->point, 0);
    mkv_surface_reset_steps(surface, work->point);
    mkv_surface_measure(surface, work->point, work->height);
    for (size_t c = 0; c < n; c++)
        work->rises[c] = rise_both_ways(work, c, c, 0);
    mkv_parallel_for(n, surface->n_workers, fill_row, work);
    find_derivatives(work);
    mkv_cholesky_of_some(work->information, n, FLAT, work->is_flat, work->lower);
    return mkv_surface_status(surface, error);
}

mkv_status mkv_system_standard_errors(const mkv_system *system, const mkv_data *data,
                                      const mkv_fit_options *options, double level, mkv_parameters *found,
                                      mkv_error *error) {
    assessing work = {};
    *found = (mkv_parameters){};
    if (mkv_check_level(level, error))
        return MKV_BAD_ARGUMENT;
    mkv_status status = mkv_system_check_whole(system, error);
    if (!status && !(status = mkv_surface_begin(&work.surface, system, data, options, error)) &&
        !(status = mkv_height_with(&work.surface, system->numbers, &work.surface.options.run, true,
                                   &found->log_likelihood, error)) &&
        !(status = assess(&work, error)))
        status = list_entries(&work, level, found, error);
    if (status)
        mkv_parameters_clear(found);
    mkv_arena_free(&work.surface.arena);
    return status;
}
