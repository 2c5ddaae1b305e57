#include "infer/feed.h"

#include <string.h>

size_t mkv_tile_rows(const mkv_model *model, const mkv_data *data) {
    /* Small tiles stay in the first-level cache, but cross products need some rows to repay their sums. */
    size_t width = mkv_larger(model->n_states, model->n_columns);
    MKV_EACH_EMISSION (emission, model)
        width = mkv_larger(width, model->n_states * emission->n_components);
    size_t fewest = model->transitions.is_dense ? 32 : 8;
    size_t rows = mkv_larger(fewest, mkv_smaller(128, 256 / width));
    rows = mkv_smaller(rows, mkv_divide_up(65536, width));
    return mkv_smaller(rows, mkv_larger(data->n_rows, 1));
}

mkv_feed mkv_feed_new(const mkv_model *model, const mkv_data *data, mkv_arena *arena) {
    size_t tile_rows = mkv_tile_rows(model, data), n_cells = tile_rows * MKV_LANES,
           n_scratch = mkv_link_scratch_size(&model->transitions.links, tile_rows);
    MKV_EACH_EMISSION (emission, model)
        if (emission->family->scratch_size)
            n_scratch = mkv_larger(n_scratch, emission->family->scratch_size(emission, tile_rows));
    mkv_feed feed = {.model = model,
                     .data = data,
                     .tile_rows = tile_rows,
                     .values = mkv_arena_doubles(arena, n_cells * model->n_columns),
                     .padded = mkv_arena_doubles(arena, n_cells * model->n_columns),
                     .log_scale = mkv_arena_doubles(arena, n_cells),
                     .step_log_scale = mkv_arena_doubles(arena, n_cells),
                     .tile = mkv_arena_doubles(arena, n_cells * model->n_states),
                     .other_tile = mkv_arena_doubles(arena, n_cells * model->n_states)};
    feed.observed = (mkv_observed){
        .values = feed.values, .stride = model->n_columns, .scratch = mkv_arena_doubles(arena, n_scratch)};
    return feed;
}

static void steps_to_tile(const mkv_feed *feed, const double *steps, size_t width, double *tile) {
    const double *runs[MKV_LANES];
    for (size_t lane = 0; lane < MKV_LANES; lane++)
        runs[lane] = steps + lane * feed->observed.n_rows * width;
    feed->model->kernels->tile->interleave(runs, feed->observed.n_rows * width, tile);
}

static void tile_to_steps(const mkv_feed *feed, const double *tile, size_t width, double *steps) {
    double *runs[MKV_LANES];
    for (size_t lane = 0; lane < MKV_LANES; lane++)
        runs[lane] = steps + lane * feed->observed.n_rows * width;
    feed->model->kernels->tile->deinterleave(tile, feed->observed.n_rows * width, runs);
}

/* Integers move into a tile as the doubles with their bits, and are converted there. */
static const double *row_at(const mkv_data *data, size_t row) {
    return (data->values ? data->values : (const double *)data->integers) + row * data->n_columns;
}

static void load_alone(mkv_feed *feed, const mkv_chain *chain, mkv_span span) {
    size_t width = feed->data->n_columns, n_steps = span.end - span.begin, row_size = width * sizeof(double);
    const double *steps = row_at(feed->data, chain->origin + span.begin);
    feed->observed.n_rows = mkv_divide_up(n_steps, MKV_LANES);
    if (n_steps % MKV_LANES) {
        /* Repeating a real step keeps the padding valid, and off the path for missing values. */
        steps = memcpy(feed->padded, steps, n_steps * row_size);
        for (size_t t = n_steps; t < mkv_whole_lanes(n_steps); t++)
            memcpy(feed->padded + t * width, steps, row_size);
    }
    steps_to_tile(feed, steps, width, feed->values);
}

/* An idle lane borrows the observations of a live one. */
static void load_together(mkv_feed *feed, const mkv_batch *batch, mkv_span span) {
    const mkv_chain *any_live = batch->chains;
    while (!mkv_chain_is_live(any_live, span))
        any_live++;
    const double *runs[MKV_LANES];
    for (size_t lane = 0; lane < MKV_LANES; lane++) {
        const mkv_chain *chain =
            mkv_chain_is_live(&batch->chains[lane], span) ? &batch->chains[lane] : any_live;
        runs[lane] = row_at(feed->data, chain->origin + span.begin);
    }
    feed->observed.n_rows = span.end - span.begin;
    feed->model->kernels->tile->interleave(runs, feed->observed.n_rows * feed->data->n_columns, feed->values);
}

bool mkv_feed_load(mkv_feed *feed, const mkv_batch *batch, mkv_span span) {
    if (batch->width == 1)
        load_alone(feed, batch->chains, span);
    else
        load_together(feed, batch, span);
    if (!feed->data->values)
        feed->model->kernels->tile->convert_integers(feed->values,
                                                     feed->observed.n_rows * feed->data->n_columns);
    return feed->model->kernels->tile->inspect(&feed->observed, feed->model->domains);
}

static mkv_observed seen_by(const mkv_feed *feed, const mkv_emission *emission) {
    mkv_observed observed = feed->observed;
    observed.values += emission->first_column * MKV_LANES;
    return observed;
}

static void sum_log_densities(mkv_feed *feed, double *tile) {
    const mkv_model *model = feed->model;
    for (size_t e = 0; e < model->n_emissions; e++) {
        const mkv_emission *emission = &model->emissions[e];
        mkv_observed observed = seen_by(feed, emission);
        emission->family->log_density(emission, &observed, e == 0 ? tile : feed->other_tile);
        if (e > 0)
            model->kernels->tile->add(tile, feed->other_tile, observed.n_rows * model->n_states);
    }
}

void mkv_feed_log_densities(mkv_feed *feed, const mkv_batch *batch, double *out) {
    sum_log_densities(feed, batch->width == 1 ? feed->tile : out);
    if (batch->width == 1)
        tile_to_steps(feed, feed->tile, feed->model->n_states, out);
}

/* True if densities cost less than their logs. They then need no scale. */
static bool has_direct_densities(const mkv_model *model) {
    return model->n_emissions == 1 && model->emissions->family->density;
}

const double *mkv_feed_scaled_densities(mkv_feed *feed, const mkv_batch *batch, double *out) {
    const mkv_model *model = feed->model;
    double *tile = batch->width == 1 ? feed->tile : out;
    bool is_direct = has_direct_densities(model);
    if (is_direct) {
        model->emissions->family->density(model->emissions, &feed->observed, tile);
    } else {
        sum_log_densities(feed, tile);
        model->kernels->tile->exponentiate(tile, feed->observed.n_rows, model->n_states, feed->log_scale);
    }
    if (batch->width > 1)
        return is_direct ? NULL : feed->log_scale;
    tile_to_steps(feed, tile, model->n_states, out);
    if (is_direct)
        return NULL;
    tile_to_steps(feed, feed->log_scale, 1, feed->step_log_scale);
    return feed->step_log_scale;
}

void mkv_feed_wide_densities(mkv_feed *feed, const mkv_batch *batch, const mkv_stretch *out) {
    const mkv_model *model = feed->model;
    bool has_logs = !has_direct_densities(model);
    if (has_logs)
        mkv_feed_log_densities(feed, batch, out->density);
    else
        mkv_feed_scaled_densities(feed, batch, out->density);
    model->kernels->tile->split(has_logs, out->density, out->n_steps * model->n_states * batch->width,
                                out->belief);
}

const double *mkv_feed_as_tile(const mkv_feed *feed, const mkv_batch *batch, mkv_span span, double *cells,
                               double *room) {
    if (batch->width > 1)
        return cells;
    size_t n_steps = span.end - span.begin, n_states = feed->model->n_states;
    memset(cells + n_steps * n_states, 0, (mkv_whole_lanes(n_steps) - n_steps) * n_states * sizeof *cells);
    steps_to_tile(feed, cells, n_states, room);
    return room;
}

void mkv_feed_accumulate(const mkv_feed *feed, const double *weights, double *statistics) {
    const mkv_model *model = feed->model;
    MKV_EACH_EMISSION (emission, model) {
        mkv_observed observed = seen_by(feed, emission);
        if (emission->family->accumulate)
            emission->family->accumulate(emission, &observed, weights, statistics + emission->statistics_at);
    }
}

void mkv_feed_store(const mkv_feed *feed, const mkv_batch *batch, mkv_span span, const double *cells,
                    double *rows) {
    size_t n_states = feed->model->n_states, count = (span.end - span.begin) * n_states;
    double *runs[MKV_LANES];
    bool any_counts = false;
    for (size_t lane = 0; lane < batch->width; lane++) {
        const mkv_chain *chain = &batch->chains[lane];
        any_counts |= mkv_chain_counts(chain, span);
        runs[lane] =
            mkv_chain_counts(chain, span) ? rows + (chain->origin + span.begin) * n_states : feed->other_tile;
    }
    if (any_counts && batch->width == 1)
        memcpy(runs[0], cells, count * sizeof *cells);
    else if (any_counts)
        feed->model->kernels->tile->deinterleave(cells, count, runs);
}
