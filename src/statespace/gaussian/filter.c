/* The way forward. A linear step is one stage. Any other is two, since the columns are linearised about the
 * moved belief. */
#include "base/error.h"
#include "statespace/gaussian/gaussian.h"
#include "statespace/points.h"

#include <string.h>

/* Without a record, stages take turns. A row must not write over the belief that it starts from. */
constexpr int TURNING_STAGES = 4;

static void begin(mkv_tracker *tracker) {
    mkv_gaussian *filter = (mkv_gaussian *)tracker;
    if (filter->n_pooled + tracker->use.n_recorded * filter->stages_per_row > filter->capacity) {
        mkv_gains_forget(filter);
        filter->back.n_rows_kept = 0;
    }
    filter->now = (mkv_stage){&filter->origin, filter->restored_means};
    memcpy(filter->now.means + filter->top, tracker->terms.start_mean, filter->n * sizeof(double));
    filter->n_stages = filter->n_repeated = 0;
}

static void save(const mkv_tracker *tracker, double *state) {
    const mkv_gaussian *filter = (const mkv_gaussian *)tracker;
    mkv_columns root = mkv_belief_root(filter, filter->now.gain);
    size_t n = filter->n, size = n * sizeof *state;
    memcpy(state, filter->now.means + filter->top, size);
    memcpy(state + n, root.weights, size);
    for (size_t j = 0; j < n; j++)
        memcpy(state + (2 + j) * n, mkv_column_at(&root, j), size);
}

static void restore(mkv_tracker *tracker, const double *state) {
    mkv_gaussian *filter = (mkv_gaussian *)tracker;
    size_t n = filter->n;
    mkv_gains_forget(filter);
    mkv_gain_set(filter, &filter->anchor, &(mkv_columns){(double *)state + 2 * n, (double *)state + n, n, n});
    filter->now.means = filter->restored_means;
    memcpy(filter->now.means + filter->top, state, n * sizeof *state);
    filter->n_stages = filter->n_repeated = filter->back.n_rows_kept = 0;
}

static void make_room(mkv_gaussian *filter) {
    if (filter->n_stages + filter->stages_per_row > filter->stage_capacity)
        filter->n_stages = 0;
    if (filter->n_pooled + filter->stages_per_row <= filter->capacity)
        return;
    mkv_columns root = mkv_belief_root(filter, filter->now.gain);
    if (filter->now.gain != &filter->origin)
        mkv_gain_set(filter, &filter->anchor, &root);
    mkv_gains_forget(filter);
}

/* The stage's means are those predicted. If the values can be met, it becomes the belief. */
static inline mkv_status condition(mkv_gaussian *filter, mkv_stage stage, const double *values,
                                   mkv_error *error) {
    const mkv_gain *gain = stage.gain;
    size_t first = filter->top + filter->n;
    if (filter->common.use.foresees)
        memcpy(filter->foreseen, stage.means + first, filter->m * sizeof(double));
    mkv_columns gains = {mkv_column_at(&gain->factor, filter->n), nullptr, filter->m, filter->stride};
    double log_score = gain->log_constant -
                       filter->kernels->condition(&gains, gain->precisions, first, values, stage.means) / 2;
    if (!isfinite(log_score))
        return mkv_fail(
            error, MKV_IMPOSSIBLE,
            "at step %zu, counting from 1, the values are too far from the state for a double to say",
            filter->common.n_steps + 1);
    filter->common.log_score = log_score;
    filter->common.diffuse_score = gain->diffuse_score;
    filter->now = stage;
    filter->n_stages += filter->stages_per_row;
    return MKV_OK;
}

static mkv_status take_linear(mkv_tracker *tracker, const double *row, mkv_error *error) {
    mkv_gaussian *filter = (mkv_gaussian *)tracker;
    make_room(filter);
    const mkv_linear_step *step = &filter->step;
    if (tracker->system->n_columns > filter->m || isnan(step->gap))
        mkv_linear_step_renew(filter);
    mkv_gain *gain;
    mkv_status status = mkv_gain_for_row(filter, row, &gain, error);
    if (status)
        return status;
    mkv_stage *stage = &filter->stages[filter->n_stages];
    filter->n_repeated += stage->gain == gain;
    stage->gain = gain;
    bool is_first = tracker->n_steps == 0;
    filter->kernels->apply(is_first ? &filter->joint : &step->map, filter->now.means + filter->top,
                           is_first ? step->joint_offset : step->offset, stage->means);
    return condition(filter, (mkv_stage){gain, stage->means}, row, error);
}

static bool is_complete(const double *row, size_t count) {
    for (size_t c = 0; c < count; c++)
        if (!(fabs(row[c]) <= MKV_LARGEST_VALUE))
            return false;
    return true;
}

/* Under a steady gain, a complete row changes only the means. */
static size_t coast(mkv_tracker *tracker, const double *rows, size_t count, mkv_sum *log_likelihood) {
    mkv_gaussian *filter = (mkv_gaussian *)tracker;
    mkv_gain *gain = filter->now.gain;
    if (!gain->is_steady || gain->key.missing[0] || gain->key.missing[1])
        return 0;
    size_t n_taken = 0;
    for (; n_taken < count && is_complete(rows, filter->m); n_taken++, rows += filter->m) {
        mkv_stage stage = {gain, filter->stages[filter->n_stages %= TURNING_STAGES].means};
        filter->kernels->apply(&filter->step.map, filter->now.means, filter->step.offset, stage.means);
        if (condition(filter, stage, rows, nullptr))
            break;
        mkv_sum_add(log_likelihood, tracker->log_score);
    }
    tracker->n_steps += n_taken;
    return n_taken;
}

static mkv_status move(mkv_gaussian *filter, mkv_stage *stage, mkv_error *error) {
    const mkv_linearised *line = &filter->line;
    mkv_status status = mkv_linearise_move(filter, filter->now, error);
    if (status)
        return status;
    mkv_columns *root = &(stage->gain = mkv_gain_new(filter))->root;
    mkv_root_add(filter->kernels, &filter->state_alone, &line->spread, root);
    mkv_root_add(filter->kernels, &filter->state_alone, &line->curvature, root);
    if (filter->common.n_steps > 0)
        mkv_root_add(filter->kernels, &filter->state_alone, &filter->common.terms.noise, root);
    filter->kernels->apply(&filter->state_alone, line->mean, nullptr, stage->means);
    return mkv_gain_finish(filter, stage->gain, nullptr, nullptr, error);
}

static mkv_status take_nonlinear(mkv_tracker *tracker, const double *row, mkv_error *error) {
    mkv_gaussian *filter = (mkv_gaussian *)tracker;
    const mkv_linearised *line = &filter->line;
    make_room(filter);
    mkv_stage *moved = &filter->stages[filter->n_stages], *stage = moved + 1;
    mkv_status status = move(filter, moved, error);
    if (status || (status = mkv_linearise_observation(filter, *moved, row, error)))
        return status;
    size_t first = filter->top + filter->n, size = filter->m * sizeof(double);
    mkv_columns before = mkv_belief_root(filter, moved->gain),
                *root = &(stage->gain = mkv_gain_new(filter))->root;
    mkv_root_add_triangle(filter->kernels, &filter->state_alone, &before, root);
    for (size_t j = 0; j < filter->n; j++)
        memcpy(mkv_column_at(root, j) + first, mkv_column_at(&line->spread, j), size);
    mkv_root_add(filter->kernels, &filter->columns_alone, &line->curvature, root);
    mkv_root_add(filter->kernels, &filter->columns_alone, &tracker->terms.errors, root);
    memcpy(stage->means, moved->means, filter->stride * sizeof(double));
    memcpy(stage->means + first, line->mean, size);
    for (size_t c = 0; c < filter->m; c++)
        filter->values[c] = mkv_unwrapped(row[c], line->mean[c], mkv_period_of(tracker->system, c));
    status = mkv_gain_finish(filter, stage->gain, row, nullptr, error);
    return status ? status : condition(filter, *stage, filter->values, error);
}

static void describe(mkv_tracker *tracker, double *mean, double *covariance) {
    const mkv_gaussian *filter = (mkv_gaussian *)tracker;
    mkv_gain *gain = filter->now.gain;
    memcpy(mean, filter->now.means + filter->top, filter->n * sizeof *mean);
    if (!covariance)
        return;
    if (!gain->has_covariance) {
        mkv_columns root = mkv_belief_root(filter, gain);
        mkv_root_covariance(filter->kernels, &root, 0, filter->n, gain->covariance);
        gain->has_covariance = true;
    }
    memcpy(covariance, gain->covariance, filter->n * filter->n * sizeof *covariance);
}

static mkv_foresight foresee(mkv_tracker *tracker, size_t column) {
    const mkv_gaussian *filter = (mkv_gaussian *)tracker;
    double sd = sqrt(filter->now.gain->variances[column]);
    return (mkv_foresight){isfinite(sd) ? 1 : 0, .means = filter->foreseen + column, .sd = sd};
}

static bool allocate(mkv_gaussian *filter) {
    mkv_arena *arena = &filter->common.arena;
    size_t n = filter->n, m = filter->m, stride = filter->stride;
    filter->joint = mkv_columns_new(arena, n, stride);
    filter->state_alone = mkv_columns_new(arena, n, stride);
    filter->columns_alone = mkv_columns_new(arena, m, stride);
    filter->moved = mkv_columns_new(arena, n, mkv_padded(filter->kernels, n));
    filter->stages = mkv_arena_take(arena, filter->stage_capacity, sizeof(mkv_stage));
    double *means = mkv_arena_doubles(arena, mkv_times(filter->stage_capacity, stride)),
           *rows = mkv_arena_zeros(arena, 4 * stride, sizeof(double));
    if (arena->failed)
        return false;
    double **vectors[] = {&filter->scratch, &filter->foreseen, &filter->values, &filter->restored_means};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = rows + i * stride;
    for (size_t i = 0; i < filter->stage_capacity; i++)
        filter->stages[i] = (mkv_stage){nullptr, means + i * stride};
    for (size_t j = 0; j < n; j++)
        mkv_column_at(&filter->joint, j)[filter->top + j] =
            mkv_column_at(&filter->state_alone, j)[filter->top + j] = 1;
    for (size_t c = 0; c < m; c++)
        mkv_column_at(&filter->columns_alone, c)[filter->top + n + c] = 1;
    return mkv_gains_begin(filter) &&
           (filter->is_linear ? mkv_linear_step_begin : mkv_linearised_begin)(filter) &&
           (!filter->top || mkv_hindsight_begin(filter));
}

mkv_tracker *mkv_gaussian_new(mkv_tracker *common) {
    static const mkv_tracker_kind kinds[] = {
        {begin, take_nonlinear, describe, foresee, save, restore, mkv_gaussian_turn, mkv_gaussian_retrace},
        {begin, take_linear, describe, foresee, save, restore, mkv_gaussian_turn, mkv_gaussian_retrace}};
    const mkv_system *system = common->system;
    const mkv_root_kernels *kernels = system->kernels->roots;
    mkv_gaussian *filter = mkv_arena_take(&common->arena, 1, sizeof *filter);
    if (!filter)
        return nullptr;
    size_t n = system->spec.n_states, m = system->spec.n_observed,
           top = common->use.n_recorded ? mkv_padded(kernels, n) : 0;
    bool is_linear = mkv_is_linear(system);
    *filter = (mkv_gaussian){*common,
                             kernels,
                             n,
                             m,
                             top,
                             top + mkv_padded(kernels, n + m),
                             is_linear ? 1 : 2,
                             is_linear,
                             is_linear && !common->terms.move_varies && !common->terms.error_varies &&
                                 !system->places[MKV_OBSERVATION_MATRIX].varies};
    filter->common.kind = &kinds[is_linear];
    filter->common.coast = is_linear && !top && system->n_columns == m ? coast : nullptr;
    filter->common.own_size = n * (n + 2);
    filter->stage_capacity = mkv_larger(TURNING_STAGES, common->use.n_recorded * filter->stages_per_row);
    bool ok = allocate(filter);
    common->arena = filter->common.arena;
    return ok ? &filter->common : nullptr;
}
