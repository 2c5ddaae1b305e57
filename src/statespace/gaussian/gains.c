/* A gain is a function of the covariance before it and its key alone. Remembering gains therefore changes no
 * bit. */
#include "base/error.h"
#include "base/special.h"
#include "statespace/gaussian/gaussian.h"

#include <math.h>
#include <string.h>

constexpr int FEWEST_POOLED = 16;
constexpr int SHARED_BYTES = 1 << 20;

/* Of a column's variance, with no noise of its own to hold it up: what is left below this share
 * is rounding. */
constexpr double DETERMINED = 1e-26;

static size_t most_columns(const mkv_gaussian *filter) {
    return 2 * filter->n + filter->m + (filter->is_linear ? 0 : filter->n + 1);
}

/* Only a gain that will be retraced needs a root of its own. */
static void lay_out(const mkv_gaussian *filter, mkv_gain *gain, double *numbers) {
    size_t n_rows = filter->n + filter->m, n_columns = filter->top ? most_columns(filter) : 0;
    double *rest = numbers + (n_rows + n_columns) * filter->stride;
    gain->factor = (mkv_columns){numbers, rest, n_rows, filter->stride};
    gain->root = filter->top
                     ? (mkv_columns){numbers + n_rows * filter->stride, rest + n_rows, 0, filter->stride}
                     : filter->origin.root;
    gain->precisions = rest + n_rows + n_columns;
    gain->variances = gain->precisions + filter->m;
    gain->covariance = gain->variances + filter->m;
}

bool mkv_gains_begin(mkv_gaussian *filter) {
    mkv_arena *arena = &filter->common.arena;
    size_t n = filter->n, m = filter->m;
    filter->gain_size = mkv_whole_lanes(
        (n + m + (filter->top ? most_columns(filter) : 0)) * (filter->stride + 1) + 2 * m + n * n);
    size_t n_shared = mkv_smaller(filter->remembers ? filter->common.use.n_shared : 0,
                                  SHARED_BYTES / sizeof(double) / filter->gain_size);
    filter->capacity = FEWEST_POOLED + filter->common.use.n_recorded * filter->stages_per_row + n_shared;
    filter->pool = mkv_arena_take(arena, filter->capacity, sizeof(mkv_gain));
    filter->pool_numbers = mkv_arena_doubles(arena, mkv_times(filter->capacity, filter->gain_size));
    filter->pivots = mkv_arena_take(arena, n + m, sizeof(size_t));
    filter->origin.root = mkv_columns_new(arena, filter->top ? 0 : most_columns(filter), filter->stride);
    filter->origin.root.count = 0;
    double *fixed = mkv_arena_zeros(arena, 2 * filter->gain_size, sizeof(double));
    if (arena->failed)
        return false;
    lay_out(filter, &filter->origin, fixed);
    lay_out(filter, &filter->anchor, fixed + filter->gain_size);
    mkv_gain_set(filter, &filter->origin, &filter->common.terms.start);
    return true;
}

void mkv_gains_forget(mkv_gaussian *filter) {
    filter->n_pooled = 0;
    memset(filter->origin.children, 0, sizeof filter->origin.children);
    memset(filter->anchor.children, 0, sizeof filter->anchor.children);
}

static void copy_root(const mkv_gaussian *filter, const mkv_columns *from, const mkv_gain *to) {
    for (size_t j = 0; j < filter->n; j++) {
        memmove(mkv_column_at(&to->factor, j) + filter->top, mkv_column_at(from, j),
                filter->n * sizeof(double));
        to->factor.weights[j] = from->weights[j];
    }
}

void mkv_gain_set(mkv_gaussian *filter, mkv_gain *gain, const mkv_columns *root) {
    copy_root(filter, root, gain);
    gain->has_covariance = false;
    filter->now.gain = gain;
}

mkv_gain *mkv_gain_new(mkv_gaussian *filter) {
    mkv_gain *gain = &filter->pool[filter->n_pooled];
    lay_out(filter, gain, filter->pool_numbers + filter->n_pooled++ * filter->gain_size);
    gain->is_steady = gain->has_covariance = false;
    memset(gain->children, 0, sizeof gain->children);
    return gain;
}

static mkv_status refuse_determined(const mkv_gaussian *filter, size_t column, mkv_error *error) {
    mkv_fail(
        error, MKV_IMPOSSIBLE,
        "column \"%s\": the model leaves this value no variance at step %zu, counting from 1, so it has no "
        "density (give it some in \"observation_covariance\")",
        filter->common.system->columns[column].name, filter->common.n_steps + 1);
    return MKV_IMPOSSIBLE;
}

/* One logarithm serves for as many variances as their product can hold. */
static mkv_status score_gain(const mkv_gaussian *filter, mkv_gain *gain, const double *values,
                             bool has_variances, mkv_error *error) {
    double product = 1, sum = 0, size = 0;
    gain->diffuse_score = 0;
    for (size_t c = 0; values && c < filter->m; c++) {
        if (isnan(values[c]))
            continue;
        double variance = gain->factor.weights[filter->n + c],
               before = has_variances ? gain->variances[c] : 0;
        if (variance == 0 || (variance > 0 && variance < DETERMINED * before && isfinite(before) &&
                              filter->common.terms.errors.count < filter->m))
            return refuse_determined(filter, c, error);
        gain->precisions[c] = variance < 0 ? 0 : 1 / variance;
        sum += MKV_LOG_ROOT_TWO_PI;
        if (variance < 0)
            gain->diffuse_score -= log(-variance) / 2;
        else if (product > 1e-20 && product < 1e20)
            product *= variance;
        else
            sum += log(variance) / 2;
    }
    gain->log_constant = gain->diffuse_score - sum - log(product) / 2;
    for (size_t i = 0; i < filter->n; i++)
        size += fabs(gain->factor.weights[i]);
    return isfinite(size + gain->log_constant)
               ? MKV_OK
               : mkv_fail(error, MKV_BAD_DATA, "the state's variance has left the range of a double");
}

mkv_status mkv_gain_finish(mkv_gaussian *filter, mkv_gain *gain, const double *values,
                           const size_t *n_columns, mkv_error *error) {
    size_t n = filter->n, top = filter->top, count = 0;
    bool has_variances = filter->common.use.foresees || filter->common.terms.errors.count < filter->m;
    for (size_t i = 0; top && i < n; i++)
        mkv_column_at(&gain->root, i)[i] = 1;
    for (size_t c = filter->m; values && c-- > 0;) {
        filter->pivots[count] = top + n + c;
        count += isnan(values[c]) ? 0 : 1;
        if (has_variances)
            gain->variances[c] = mkv_root_variance(&gain->root, top + n + c);
    }
    for (size_t i = n; i-- > 0;)
        filter->pivots[count++] = top + i;
    mkv_root_triangulate(filter->kernels, &gain->root, &(mkv_pivots){filter->pivots, count, top, n_columns},
                         &gain->factor);
    return score_gain(filter, gain, values, has_variances, error);
}

static bool keys_match(const mkv_gain_key *a, const mkv_gain_key *b) {
    return a->missing[0] == b->missing[0] && a->missing[1] == b->missing[1] && a->gap == b->gap;
}

/* Diffuse columns take the move and the observation in turn, so that what cancels in either is seen to. */
static void add_belief(mkv_gaussian *filter, const mkv_columns *before, mkv_columns *root) {
    if (!mkv_root_is_diffuse(before)) {
        mkv_root_add_triangle(filter->kernels, &filter->step.map, before, root);
        return;
    }
    filter->moved.count = 0;
    mkv_root_add(filter->kernels, &filter->common.terms.flow.transition, before, &filter->moved);
    mkv_root_add(filter->kernels, &filter->joint, &filter->moved, root);
}

static mkv_status work_out(mkv_gaussian *filter, const double *row, mkv_gain *gain, mkv_error *error) {
    mkv_columns before = mkv_belief_root(filter, filter->now.gain), after = mkv_belief_root(filter, gain);
    bool is_first = filter->common.n_steps == 0;
    if (is_first) {
        mkv_root_add(filter->kernels, &filter->joint, &before, &gain->root);
        mkv_root_add(filter->kernels, &filter->columns_alone, &filter->common.terms.errors, &gain->root);
    } else {
        add_belief(filter, &before, &gain->root);
        mkv_root_append(&filter->step.noise, &gain->root);
    }
    mkv_status status =
        mkv_gain_finish(filter, gain, row, is_first ? nullptr : filter->step.n_columns, error);
    if (!status && filter->remembers && !is_first && (gain->is_steady = mkv_roots_agree(&after, &before)))
        copy_root(filter, &before, gain);
    return status;
}

mkv_status mkv_gain_for_row(mkv_gaussian *filter, const double *row, mkv_gain **gain, mkv_error *error) {
    mkv_gain *before = *gain = filter->now.gain;
    mkv_gain_key key = {.gap = filter->common.gap};
    for (size_t c = 0; c < filter->m; c++)
        if (isnan(row[c]))
            key.missing[c / 64] |= 1ULL << c % 64;
    if (before->is_steady && keys_match(&before->key, &key))
        return MKV_OK;
    size_t child = 0;
    for (; child < MKV_GAIN_CHILDREN && (*gain = before->children[child]); child++)
        if (keys_match(&(*gain)->key, &key))
            return MKV_OK;
    (*gain = mkv_gain_new(filter))->key = key;
    mkv_status status = work_out(filter, row, *gain, error);
    if (!status && filter->remembers && child < MKV_GAIN_CHILDREN)
        before->children[child] = *gain;
    return status;
}
