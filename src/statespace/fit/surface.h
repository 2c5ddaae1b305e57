/* The log-likelihood over a fit's coordinates. A pass costs tens of nanoseconds a row, so derivatives are
 * taken by differences. That serves every entry and method alike, singular covariances included. */
#ifndef MKV_STATESPACE_SURFACE_H
#define MKV_STATESPACE_SURFACE_H

#include "statespace/fit/freedom.h"

#include <markovia/track.h>

#include <stdatomic.h>

typedef struct {
    double *numbers, *scratch, *point;
} mkv_probe;

typedef struct {
    mkv_arena arena;
    mkv_freedom freedom;
    mkv_data data;
    mkv_fit_options options;
    size_t n_workers;
    mkv_probe *probes; /* [worker] */

    /* At the point last measured. A step changes the height by about a hundredth of a standard
     * error squared. */
    double *slopes, *bends, *steps;
    size_t n_at_edge; /* how many points in a row, up to that one, press against the widest grid */

    double done; /* for the progress that the caller hears */
    atomic_size_t n_passes;
    /* Out of memory, cancelled or run away, after which every height is minus infinity. */
    _Atomic(mkv_status) status;
} mkv_surface;

/* Checks the options and the data. Free its arena afterwards, even if this fails. */
mkv_status mkv_surface_begin(mkv_surface *surface, const mkv_system *system, const mkv_data *data,
                             const mkv_fit_options *options, mkv_error *error);

/* The log-likelihood that a fit raises. With `is_whole`, the one that it reports, which adds the terms of a
 * diffuse start. */
mkv_status mkv_height_with(const mkv_surface *surface, const double *numbers, const mkv_options *run,
                           bool is_whole, double *height, mkv_error *error);

/* Minus infinity where there is no valid system. */
double mkv_height_at(mkv_surface *surface, const double *point, size_t worker);

void mkv_surface_reset_steps(mkv_surface *surface, const double *point);
void mkv_surface_measure(mkv_surface *surface, const double *point, double height);

/* Makes an error of surface->status. */
mkv_status mkv_surface_status(const mkv_surface *surface, mkv_error *error);

/* Stochastic volatility of one state, summed over a grid by the engine for discrete states. */
mkv_status mkv_score_on_grid(const mkv_system *system, const mkv_data *data, const mkv_options *options,
                             double *log_likelihood, mkv_error *error);

/* True if it presses against the widest grid. */
bool mkv_volatility_runs_away(const mkv_system *system);

typedef struct {
    double height;
    size_t iterations;
    bool has_converged;
} mkv_ascent;

/* Climbs from `point`, and leaves it at the best place found. */
mkv_ascent mkv_ascend(mkv_surface *surface, double *point, double tolerance, size_t most_iterations);

#endif
