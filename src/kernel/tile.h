/* The kernels that work on whole tiles, and belong to no one recursion or family. */
#ifndef MKV_KERNEL_TILE_H
#define MKV_KERNEL_TILE_H

#include "kernel/recursions.h"

/* The values that a column can hold, apart from NaN. */
typedef struct {
    double lowest, highest;
    bool whole, is_circular;
    const char *rule; /* for an error, if not that of a count or a real */
} mkv_domain;

/* The part of a tile of observations that one emission sees. */
typedef struct {
    const double *values; /* [row][stride][lane], from the first column. Lagged rows lie before it. */
    size_t n_rows, stride;
    bool has_missing;
    double *scratch;
} mkv_observed;

typedef struct {
    /* tile[i][lane] = runs[lane][i] for i below `count`, and the reverse. */
    void (*interleave)(const double *const *runs, size_t count, double *tile);
    void (*deinterleave)(const double *tile, size_t count, double *const *runs);
    /* tile[i][lane] = values[i] in every lane. True if any is NaN. */
    bool (*spread)(const double *values, size_t count, double *tile);
    /* densities[state] from the first lane of a row, with the lanes across the states. Logs are exponentiated
     * over their largest, which is returned. It writes whole lanes. */
    double (*take_one_step)(bool has_logs, const double *tile, size_t n_states, double *densities);
    /* From cells that hold the bits of 64-bit integers. */
    void (*convert_integers)(double *tile, size_t n_cells);
    /* Sets has_missing. False if a value is outside the domain of its column. */
    bool (*inspect)(mkv_observed *observed, const mkv_domain *domains);
    /* Copies n_columns to out[row][column][lane]. A step with any value missing has `filler` in them all. */
    void (*copy_whole_steps)(const mkv_observed *observed, size_t n_columns, double filler, double *out);
    /* Turns log densities into densities over each step's largest, whose log goes to log_scale[row][lane]. */
    void (*exponentiate)(double *tile, size_t n_rows, size_t n_states, double *log_scale);
    /* Splits values, or their logs, into exponents in their place and mantissas. It rounds `count` up to
     * whole lanes, and needs no alignment. */
    void (*split)(bool has_logs, double *values, size_t count, double *mantissas);
    /* For values that are not negative, and a count of any size. */
    void (*take_logs)(const double *values, size_t count, double *logs);
    void (*add)(double *tile, const double *terms, size_t n_cells);
    /* counts[link] += the sum over rows and lanes of departures[source] * weight * arrivals[target]. */
    void (*count_links)(const mkv_links *links, const double *departures, const double *arrivals,
                        size_t n_rows, double *scratch, double *counts);
} mkv_tile_kernels;

static inline size_t mkv_link_scratch_size(const mkv_links *links, size_t n_rows) {
    return links->forward_panels ? 2 * links->n_states * (n_rows + 1) * MKV_LANES : 0;
}

#endif
