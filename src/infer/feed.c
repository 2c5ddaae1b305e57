#include "infer/feed.h"

#include <math.h>
#include <string.h>

static size_t choose_tile_rows(const mkv_model *model, const mkv_data *data) {
    /* Small tiles stay in the first-level cache, but cross products need some rows to repay their sums. */
    size_t width = mkv_larger(model->n_states, model->n_columns);
    MKV_EACH_EMISSION (emission, model)
        width = mkv_larger(width, model->n_states * emission->n_components);
    width = model->effects ? mkv_larger(width, model->transitions.n_moves) : width;
    size_t fewest = model->transitions.is_dense && !model->effects ? 32 : 8;
    size_t rows = mkv_larger(fewest, mkv_smaller(128, 256 / width));
    rows = mkv_smaller(rows, mkv_divide_up(65536, width));
    return mkv_smaller(rows, mkv_larger(data->n_rows, 1));
}

mkv_feed mkv_feed_new(const mkv_model *model, const mkv_data *data, mkv_arena *arena) {
    size_t tile_rows = choose_tile_rows(model, data), n_cells = tile_rows * MKV_LANES,
           n_scratch = mkv_link_scratch_size(&model->transitions.links, tile_rows);
    size_t history = mkv_larger(model->n_lags, model->effects != nullptr),
           n_loaded = (history + tile_rows) * MKV_LANES * model->n_columns;
    MKV_EACH_PART (emission, model)
        if (emission->family->scratch_size)
            n_scratch = mkv_larger(n_scratch, emission->family->scratch_size(emission, tile_rows));
    mkv_feed feed = {.model = model,
                     .data = data,
                     .tile_rows = tile_rows,
                     .history = history,
                     .values = mkv_arena_doubles(arena, n_loaded),
                     .padded = mkv_arena_doubles(arena, n_loaded),
                     .log_scale = mkv_arena_doubles(arena, n_cells),
                     .step_log_scale = mkv_arena_doubles(arena, n_cells),
                     .tile = mkv_arena_doubles(arena, n_cells * model->n_states),
                     .other_tile = mkv_arena_doubles(arena, n_cells * model->n_states)};
    if (model->effects) {
        feed.move_tile = mkv_arena_doubles(arena, n_cells * model->transitions.n_moves);
        feed.moves = mkv_arena_doubles(arena, n_cells * model->transitions.n_moves);
        feed.move_mantissas = mkv_arena_doubles(arena, n_cells * model->transitions.n_moves);
    }
    feed.observed =
        (mkv_observed){.stride = model->n_columns, .scratch = mkv_arena_doubles(arena, n_scratch)};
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

/* Integers move into a tile as the doubles with their bits, and are converted there. nullptr if the rows are
 * not in memory. */
static const double *cells_of(const mkv_data *data) {
    return data->values ? data->values : (const double *)data->integers;
}

static void copy_rows(const mkv_data *data, size_t first_row, size_t n_rows, double *out) {
    if (cells_of(data))
        memcpy(out, cells_of(data) + first_row * data->n_columns, n_rows * data->n_columns * sizeof *out);
    else
        mkv_data_copy_rows(data, first_row, n_rows, out);
}

/* Rows from `first` on, with their history. Beyond the data, its nearest row stands in: that keeps a tile
 * valid. */
static const double *run_from(const mkv_feed *feed, size_t lane, size_t first) {
    const mkv_data *data = feed->data;
    size_t count = feed->history + feed->observed.n_rows, width = data->n_columns;
    bool is_inside = first >= feed->history && first + feed->observed.n_rows <= data->n_rows;
    if (is_inside && cells_of(data))
        return cells_of(data) + (first - feed->history) * width;
    double *run = feed->padded + lane * count * width;
    if (is_inside)
        copy_rows(data, first - feed->history, count, run);
    for (size_t i = 0; !is_inside && i < count; i++)
        copy_rows(data, mkv_smaller(mkv_larger(first + i, feed->history) - feed->history, data->n_rows - 1),
                  1, run + i * width);
    return run;
}

/* An idle lane borrows the observations of a live one. */
bool mkv_feed_load(mkv_feed *feed, const mkv_batch *batch, mkv_steps span) {
    const mkv_tile_kernels *kernels = feed->model->kernels->tile;
    size_t n_steps = span.end - span.begin,
           n_rows = batch->width == 1 ? mkv_divide_up(n_steps, MKV_LANES) : n_steps;
    feed->span = span;
    feed->observed.n_rows = n_rows;
    const mkv_chain *any_live = batch->chains;
    while (!mkv_chain_is_live(any_live, span))
        any_live++;
    const double *runs[MKV_LANES];
    for (size_t lane = 0; lane < MKV_LANES; lane++) {
        const mkv_chain *chain =
            mkv_chain_is_live(&batch->chains[lane], span) ? &batch->chains[lane] : any_live;
        runs[lane] =
            run_from(feed, lane, chain->origin + span.begin + (batch->width == 1 ? lane * n_rows : 0));
    }
    mkv_observed whole = {feed->values, feed->history + n_rows, feed->observed.stride};
    kernels->interleave(runs, whole.n_rows * whole.stride, feed->values);
    if (!feed->data->values && feed->data->integers)
        kernels->convert_integers(feed->values, whole.n_rows * whole.stride);
    bool is_valid = kernels->inspect(&whole, feed->model->domains);
    feed->observed.values = feed->values + feed->history * whole.stride * MKV_LANES;
    feed->observed.has_missing = whole.has_missing;
    return is_valid;
}

/* A single step fills every lane. */
void mkv_feed_load_valid(mkv_feed *feed, const mkv_batch *batch, mkv_steps span) {
    size_t width = feed->observed.stride;
    if (span.end - span.begin > 1 || span.begin < feed->history) {
        mkv_feed_load(feed, batch, span);
        return;
    }
    const double *cells = feed->data->values + (span.begin - feed->history) * width;
    feed->span = span;
    feed->observed.n_rows = 1;
    feed->observed.values = feed->values + feed->history * width * MKV_LANES;
    feed->observed.has_missing =
        feed->model->kernels->tile->spread(cells, (feed->history + 1) * width, feed->values);
}

static void apply_labels(const mkv_feed *feed, const size_t *labels, size_t stride, double nothing,
                         double *cell) {
    size_t n_states = feed->model->n_states;
    for (size_t t = feed->span.begin; t < feed->span.end; t++, cell += n_states * stride)
        for (size_t k = 0; labels[t] != MKV_NOWHERE && k < n_states; k++)
            cell[k * stride] = k == labels[t] ? cell[k * stride] : nothing;
}

static void apply_end(const mkv_feed *feed, size_t stride, bool in_logs, double *cell) {
    const double *end = feed->model->ends->parameters;
    cell += (feed->span.end - feed->span.begin - 1) * feed->model->n_states * stride;
    for (size_t k = 0; k < feed->model->n_states; k++, cell += stride)
        *cell = in_logs ? *cell + log(end[k]) : *cell * end[k];
}

/* Adds to densities [step][state][chain] what is known of the states besides the values. */
static void constrain(const mkv_feed *feed, const mkv_batch *batch, bool in_logs, double *densities) {
    for (size_t c = 0; (feed->data->labels || feed->sees_ends) && c < batch->n_chains; c++) {
        const mkv_chain *chain = &batch->chains[c];
        if (feed->data->labels && mkv_chain_is_live(chain, feed->span))
            apply_labels(feed, feed->data->labels + chain->origin, batch->width, in_logs ? -INFINITY : 0,
                         densities + c);
        if (feed->sees_ends && mkv_chain_ends_sequence(chain, feed->span))
            apply_end(feed, batch->width, in_logs, densities + c);
    }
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
    constrain(feed, batch, true, out);
}

/* True if densities cost less than their logs. They then need no scale. */
static bool has_direct_densities(const mkv_model *model) {
    return model->n_emissions == 1 && model->emissions->family->density;
}

const double *mkv_feed_scaled_densities(mkv_feed *feed, const mkv_batch *batch, double *out) {
    const mkv_model *model = feed->model;
    double *tile = batch->width == 1 ? feed->tile : out;
    bool is_direct = has_direct_densities(model);
    if (is_direct)
        model->emissions->family->density(model->emissions, &feed->observed, tile);
    else
        sum_log_densities(feed, tile);
    if (batch->width == 1 && feed->span.end - feed->span.begin == 1) {
        *feed->step_log_scale = model->kernels->tile->take_one_step(!is_direct, tile, model->n_states, out);
        constrain(feed, batch, false, out);
        return feed->step_log_scale;
    }
    if (!is_direct)
        model->kernels->tile->exponentiate(tile, feed->observed.n_rows, model->n_states, feed->log_scale);
    if (batch->width == 1)
        tile_to_steps(feed, tile, model->n_states, out);
    constrain(feed, batch, false, out);
    if (is_direct || batch->width > 1)
        return is_direct ? nullptr : feed->log_scale;
    tile_to_steps(feed, feed->log_scale, 1, feed->step_log_scale);
    return feed->step_log_scale;
}

void mkv_feed_wide_densities(mkv_feed *feed, const mkv_batch *batch, const mkv_stretch *out) {
    const mkv_model *model = feed->model;
    bool has_logs = !has_direct_densities(model) || feed->sees_ends;
    if (has_logs)
        mkv_feed_log_densities(feed, batch, out->density);
    else
        mkv_feed_scaled_densities(feed, batch, out->density);
    model->kernels->tile->split(has_logs, out->density, out->n_steps * model->n_states * batch->width,
                                out->belief);
}

/* The rows that drive the moves into the loaded steps lie one earlier. */
static mkv_observed driving_rows(const mkv_feed *feed, mkv_link_form form) {
    mkv_observed observed = feed->observed;
    observed.values -= form == MKV_MASSES_INTO ? observed.stride * MKV_LANES : 0;
    return observed;
}

mkv_links mkv_feed_links(mkv_feed *feed, const mkv_batch *batch, mkv_link_form form) {
    const mkv_model *model = feed->model;
    const mkv_links *fixed = &model->transitions.links;
    if (!model->effects)
        return *fixed;
    size_t n_links = model->transitions.n_moves;
    mkv_logits logits = mkv_effects_compiled(model->effects, fixed);
    mkv_observed observed = driving_rows(feed, form);
    model->kernels->logit->log_weights(&logits, &observed, batch->width == 1 ? feed->move_tile : feed->moves);
    if (batch->width == 1)
        tile_to_steps(feed, feed->move_tile, n_links, feed->moves);
    if (form != MKV_LOGS_ONWARD)
        model->kernels->tile->split(true, feed->moves,
                                    (feed->span.end - feed->span.begin) * n_links * batch->width,
                                    feed->move_mantissas);
    return (mkv_links){fixed->n_states,
                       fixed->first,
                       fixed->source,
                       .log_weight = feed->moves,
                       .mantissa = feed->move_mantissas,
                       .exponent = feed->moves,
                       .varies = true};
}

const double *mkv_feed_as_tile(const mkv_feed *feed, const mkv_batch *batch, size_t width, double *cells,
                               double *room) {
    if (batch->width > 1)
        return cells;
    size_t n_steps = feed->span.end - feed->span.begin;
    memset(cells + n_steps * width, 0, (mkv_whole_lanes(n_steps) - n_steps) * width * sizeof *cells);
    steps_to_tile(feed, cells, width, room);
    return room;
}

void mkv_feed_accumulate_moves(const mkv_feed *feed, const mkv_batch *batch, double *statistics) {
    const mkv_model *model = feed->model;
    mkv_logits logits = mkv_effects_compiled(model->effects, &model->transitions.links);
    mkv_observed observed = driving_rows(feed, MKV_MASSES_INTO);
    const double *uses =
        mkv_feed_as_tile(feed, batch, model->transitions.n_moves, feed->move_mantissas, feed->move_tile);
    model->kernels->logit->add_sums(&logits, &observed, uses, statistics + model->effects->statistics_at);
}

void mkv_feed_accumulate(const mkv_feed *feed, const double *weights, double *statistics) {
    const mkv_model *model = feed->model;
    MKV_EACH_EMISSION (emission, model) {
        mkv_observed observed = seen_by(feed, emission);
        if (emission->family->accumulate)
            emission->family->accumulate(emission, &observed, weights, statistics + emission->statistics_at);
    }
}

void mkv_feed_store(const mkv_feed *feed, const mkv_batch *batch, mkv_steps span, const double *cells,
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
