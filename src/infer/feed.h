/* Between the caller's rows, the emissions' tiles and the recursions' arrays.
 *
 * For a batch of several chains, a tile's lanes are the chains and its rows are steps. For a chain alone they
 * are eight successive runs of its steps, so emissions are vectorised either way. */
#ifndef MKV_INFER_FEED_H
#define MKV_INFER_FEED_H

#include "infer/batch.h"

typedef struct {
    const mkv_model *model;
    const mkv_data *data;
    size_t tile_rows;
    size_t history;        /* rows before a span that are loaded with it */
    bool sees_ends;        /* a sequence's last step then weighs each state by its chance of ending */
    mkv_steps span;        /* loaded last, */
    mkv_observed observed; /* and its tile */
    double *values, *padded, *log_scale, *step_log_scale;
    double *tile, *other_tile;                  /* [row][state][lane] */
    double *move_tile, *moves, *move_mantissas; /* as large for the links, if they vary */
} mkv_feed;

mkv_feed mkv_feed_new(const mkv_model *model, const mkv_data *data, mkv_arena *arena);

/* Loads the observations of a span. False if one is outside its column's domain. */
bool mkv_feed_load(mkv_feed *feed, const mkv_batch *batch, mkv_steps span);

/* The same for a chain alone from row 0, whose values are doubles in memory and known to be valid. */
void mkv_feed_load_valid(mkv_feed *feed, const mkv_batch *batch, mkv_steps span);

/* These write [step][state][chain] for the loaded span, and up to MKV_LANES steps beyond it. Labels rule
 * states out. Scaled densities were divided by the exponential of the result, [step][chain], unless that is
 * nullptr. */
void mkv_feed_log_densities(mkv_feed *feed, const mkv_batch *batch, double *out);
const double *mkv_feed_scaled_densities(mkv_feed *feed, const mkv_batch *batch, double *out);
void mkv_feed_wide_densities(mkv_feed *feed, const mkv_batch *batch, const mkv_stretch *out);

typedef enum { MKV_LOGS_ONWARD, MKV_MASSES_ONWARD, MKV_MASSES_INTO } mkv_link_form;

/* The model's links or, if they vary, those out of or into each step of the loaded span. */
mkv_links mkv_feed_links(mkv_feed *feed, const mkv_batch *batch, mkv_link_form form);

/* cells[step][width][chain] in the layout of the loaded tile. A chain alone is zeroed beyond the span, and
 * rearranged into `room`. */
const double *mkv_feed_as_tile(const mkv_feed *feed, const mkv_batch *batch, size_t width, double *cells,
                               double *room);

/* Adds the loaded span to the emissions' statistics, given a tile of weights. */
void mkv_feed_accumulate(const mkv_feed *feed, const double *weights, double *statistics);

/* Adds it to those of the effects, from the uses that the backward pass has left in the links into
 * its steps. */
void mkv_feed_accumulate_moves(const mkv_feed *feed, const mkv_batch *batch, double *statistics);

/* Copies cells[step][state][chain] to rows[row][state], for the chains that count. */
void mkv_feed_store(const mkv_feed *feed, const mkv_batch *batch, mkv_steps span, const double *cells,
                    double *rows);

#endif
