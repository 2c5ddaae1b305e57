/* The way forward: resample if the weights have grown uneven, move, and weigh. */
#include "base/error.h"
#include "base/hash.h"
#include "base/sum.h"
#include "statespace/particle/particles.h"

#include <string.h>

static void begin(mkv_tracker *tracker) {
    mkv_particles *filter = (mkv_particles *)tracker;
    filter->now = filter->clouds;
    filter->now->key = tracker->options.seed;
}

static void save(const mkv_tracker *tracker, double *state) {
    const mkv_particles *filter = (const mkv_particles *)tracker;
    memcpy(state, &filter->now->key, sizeof *state);
    memcpy(state + 1, filter->now->points, (filter->n + 1) * filter->stride * sizeof *state);
}

static void restore(mkv_tracker *tracker, const double *state) {
    mkv_particles *filter = (mkv_particles *)tracker;
    mkv_cloud *cloud = filter->now = filter->clouds;
    memcpy(&cloud->key, state, sizeof *state);
    memcpy(cloud->points, state + 1, (filter->n + 1) * filter->stride * sizeof *state);
    cloud->sums = filter->kernels->weigh(cloud->log_weights, filter->stride, cloud->weights);
}

void mkv_gather_points(const mkv_particles *filter, const double *points, const uint32_t *places,
                       double *out) {
    for (size_t i = 0, count = filter->count; i < filter->n;
         i++, points += filter->stride, out += filter->stride)
        for (size_t p = 0; p < count; p++)
            out[p] = points[places[p]];
}

static double effective_size(const mkv_cloud *cloud) {
    return cloud->sums.total * cloud->sums.total / cloud->sums.squares;
}

static void scatter(mkv_particles *filter, const mkv_columns *root, const double *base, const double *offset,
                    uint64_t seed, double *out) {
    filter->kernels->draw_normals(seed, root->count * filter->stride, filter->normals);
    mkv_add_noise(filter->common.system, root, filter->n, filter->normals, base, offset, filter->stride,
                  &filter->matrix, out);
}

static mkv_status move(mkv_particles *filter, mkv_cloud *next, mkv_random *random, mkv_error *error) {
    const mkv_tracker *common = &filter->common;
    const mkv_functions *functions = &common->system->functions;
    mkv_points from = {filter->now->points, filter->count,  filter->stride,
                       common->last_row,    next->step - 1, next->gap};
    if (next->was_resampled) {
        mkv_draw_ancestors(common->options.resampling, mkv_weights_of(filter, filter->now), random,
                           filter->line, next->ancestors);
        mkv_gather_points(filter, from.states, next->ancestors, filter->sources);
        from.states = filter->sources;
    }
    uint64_t seed = mkv_random_bits(random);
    if (functions->draw)
        return mkv_check_answer(functions->draw(functions->context, &from, seed, next->points), "draw", &from,
                                next->points, filter->n, error);
    mkv_status status = mkv_move_points(&common->terms, &from, next->points, error);
    if (!status)
        scatter(filter, &common->terms.noise, next->points, nullptr, seed, next->points);
    return status;
}

/* Returns the log of their sum. Subtracting the peak keeps them small, however long they go without
 * resampling. */
static double carry_weights(const mkv_particles *filter, mkv_cloud *next) {
    const mkv_cloud *last = filter->now;
    size_t count = filter->count;
    bool is_even = next->step == 0 || next->was_resampled;
    double peak = is_even ? 0 : last->sums.peak, *carried = next->log_weights;
    if (is_even)
        memset(carried, 0, count * sizeof *carried);
    for (size_t p = 0; !is_even && p < count; p++)
        carried[p] = last->log_weights[p] - peak;
    mkv_fill(carried + count, filter->stride - count, -INFINITY);
    return log(is_even ? (double)count : last->sums.total);
}

static mkv_cloud *begin_next(const mkv_particles *filter, const double *row) {
    const mkv_tracker *common = &filter->common;
    mkv_cloud *next = filter->now + 1 < filter->clouds + filter->n_clouds ? filter->now + 1 : filter->clouds;
    next->step = common->n_steps;
    next->gap = common->gap;
    next->key = mkv_hash_word(filter->now->key, next->step);
    for (size_t c = 0; c < filter->m; c++)
        if (!isnan(row[c]))
            next->key = mkv_hash_bytes(next->key, &row[c], sizeof *row);
    memcpy(next->row_left, common->last_row, common->system->n_columns * sizeof *row);
    next->was_resampled = next->step > 0 && effective_size(filter->now) <
                                                common->options.resample_below * (double)filter->count;
    return next;
}

static mkv_status take(mkv_tracker *tracker, const double *row, mkv_error *error) {
    mkv_particles *filter = (mkv_particles *)tracker;
    mkv_cloud *next = begin_next(filter, row);
    mkv_random random = mkv_random_stream(next->key, 0);
    mkv_status status = next->step > 0 ? move(filter, next, &random, error) : MKV_OK;
    if (next->step == 0)
        scatter(filter, &tracker->terms.start, nullptr, tracker->terms.start_mean, mkv_random_bits(&random),
                next->points);
    double log_before = carry_weights(filter, next), log_constant = 0;
    if (status || (status = mkv_weigh_row(filter, next, row, &log_constant, error)))
        return status;
    next->sums = filter->kernels->weigh(next->log_weights, filter->stride, next->weights);
    if (!isfinite(next->sums.peak))
        return mkv_fail(
            error, MKV_IMPOSSIBLE,
            "every particle's weight vanished at step %zu, counting from 1: none of the %zu can have "
            "produced its values (look at that row, or use more particles or a wider noise)",
            next->step + 1, filter->count);
    tracker->log_score = log_constant + next->sums.peak + (log(next->sums.total) - log_before);
    if (effective_size(next) < tracker->thinnest.effective)
        tracker->thinnest = (mkv_thinnest){effective_size(next), next->step};
    filter->before = filter->now;
    filter->now = next;
    return MKV_OK;
}

static void describe(mkv_tracker *tracker, double *mean, double *covariance) {
    const mkv_particles *filter = (mkv_particles *)tracker;
    const mkv_cloud *cloud = filter->now;
    filter->kernels->find_moments(cloud->points, filter->n, filter->stride, cloud->weights, cloud->sums.total,
                                  mean, covariance);
}

static bool allocate(mkv_particles *filter) {
    mkv_arena *arena = &filter->common.arena;
    size_t n = filter->n, stride = filter->stride, widest = mkv_larger(n, filter->m),
           width = filter->common.system->n_columns;
    filter->sources = mkv_arena_zeros(arena, n * stride, sizeof(double));
    filter->normals = mkv_arena_zeros(arena, widest * stride + MKV_LANES, sizeof(double));
    filter->images = mkv_arena_zeros(arena, widest * stride, sizeof(double));
    filter->line = mkv_arena_zeros(arena, 2 * stride, sizeof(double));
    filter->matrix = mkv_columns_new(arena, widest, widest);
    filter->small = mkv_arena_doubles(arena, 3 * widest * widest);
    filter->chosen = mkv_arena_take(arena, filter->common.use.n_recorded ? stride + 1 : 0, sizeof(uint32_t));
    filter->proposed =
        mkv_arena_take(arena, filter->common.use.n_recorded ? stride + 1 : 0, sizeof(uint32_t));
    filter->clouds = mkv_arena_take(arena, filter->n_clouds, sizeof(mkv_cloud));
    for (size_t i = 0; !arena->failed && i < filter->n_clouds; i++) {
        double *block = mkv_arena_zeros(arena, (n + 2) * stride + width, sizeof *block);
        if (block)
            filter->clouds[i] = (mkv_cloud){block, block + n * stride, block + (n + 1) * stride,
                                            .ancestors = mkv_arena_take(arena, stride + 1, sizeof(uint32_t)),
                                            .row_left = block + (n + 2) * stride};
    }
    return !arena->failed;
}

mkv_tracker *mkv_particles_new(mkv_tracker *common) {
    static const mkv_tracker_kind kind = {begin, take,    describe,           mkv_particles_foresee,
                                          save,  restore, mkv_particles_turn, mkv_particles_retrace};
    const mkv_system *system = common->system;
    mkv_particles *filter = mkv_arena_take(&common->arena, 1, sizeof *filter);
    if (!filter)
        return nullptr;
    size_t count = common->options.n_particles;
    *filter = (mkv_particles){*common,
                              system->kernels->clouds,
                              system->spec.n_states,
                              system->spec.n_observed,
                              count,
                              mkv_whole_lanes(count),
                              .n_clouds = 1 + mkv_larger(common->use.n_recorded, 1)};
    filter->common.kind = &kind;
    filter->common.own_size = 1 + (filter->n + 1) * filter->stride;
    bool ok = allocate(filter);
    common->arena = filter->common.arena;
    return ok ? &filter->common : nullptr;
}
