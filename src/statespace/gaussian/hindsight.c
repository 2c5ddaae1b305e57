/* The way back. It carries the belief about a stage's z given the whole sequence. One product with the
 * stage's factor gives both the state and, in the top rows, the z of the stage before. */
#include "statespace/gaussian/gaussian.h"

#include <string.h>

bool mkv_hindsight_begin(mkv_gaussian *filter) {
    mkv_arena *arena = &filter->common.arena;
    size_t n = filter->n, stride = filter->stride,
           n_kept = filter->common.use.n_shared ? filter->common.use.n_recorded : 0;
    filter->back = (mkv_way_back){mkv_arena_zeros(arena, stride, sizeof(double)),
                                  mkv_arena_zeros(arena, stride, sizeof(double)),
                                  mkv_columns_new(arena, n, stride),
                                  mkv_columns_new(arena, n, stride),
                                  mkv_columns_new(arena, 4 * n + filter->m + 1, stride),
                                  .covariances = n_kept ? mkv_arena_doubles(arena, n_kept * n * n) : nullptr,
                                  .latest = mkv_arena_doubles(arena, n * n)};
    return !arena->failed;
}

void mkv_gaussian_turn(mkv_tracker *tracker) {
    mkv_gaussian *filter = (mkv_gaussian *)tracker;
    mkv_way_back *back = &filter->back;
    size_t n = filter->n;
    bool is_whole = filter->is_linear && back->covariances && filter->n_stages == tracker->n_steps;
    back->is_repeat =
        is_whole && back->n_rows_kept == filter->n_stages && filter->n_repeated == filter->n_stages;
    back->n_rows_kept = is_whole ? filter->n_stages : 0;
    back->last_gain = nullptr;
    memset(back->z, 0, n * sizeof(double));
    memset(back->root.entries, 0, n * filter->stride * sizeof(double));
    for (size_t j = 0; j < n; j++) {
        mkv_column_at(&back->root, j)[j] = 1;
        back->root.weights[j] = filter->now.gain->factor.weights[j];
    }
}

static mkv_columns state_part(const mkv_gaussian *filter, const mkv_gain *gain) {
    return (mkv_columns){gain->factor.entries, nullptr, filter->n, filter->stride};
}

/* Leaves the state's covariance in `latest`. Under a steady gain, this settles too. */
static void retrace_covariance(mkv_gaussian *filter, const mkv_gain *gain, bool describes) {
    mkv_way_back *back = &filter->back;
    mkv_columns factor = state_part(filter, gain), *mapped = &back->mapped;
    size_t n = filter->n;
    if (gain == back->last_gain && back->is_steady)
        return;
    mapped->count = 0;
    mkv_root_add_triangle(filter->kernels, &factor, &back->root, mapped);
    if (describes)
        mkv_root_covariance(filter->kernels, mapped, filter->top, n, back->latest);
    mkv_root_append(&gain->root, mapped);
    for (size_t i = 0; i < n; i++)
        filter->pivots[i] = n - 1 - i;
    mkv_root_triangulate(filter->kernels, mapped, &(mkv_pivots){filter->pivots, n}, &back->next_root);
    back->is_steady =
        gain->is_steady && gain == back->last_gain && mkv_roots_agree(&back->next_root, &back->root);
    back->last_gain = gain;
    if (back->is_steady)
        return;
    mkv_columns later = back->root;
    back->root = back->next_root;
    back->next_root = later;
}

mkv_status mkv_gaussian_retrace(mkv_tracker *tracker, double *mean, double *covariance, mkv_error *) {
    mkv_gaussian *filter = (mkv_gaussian *)tracker;
    mkv_way_back *back = &filter->back;
    size_t n = filter->n, size = n * n * sizeof(double);
    for (size_t i = 0; i < filter->stages_per_row; i++) {
        const mkv_stage *stage = &filter->stages[--filter->n_stages];
        mkv_columns factor = state_part(filter, stage->gain);
        double *means = back->means;
        filter->kernels->apply(&factor, back->z, stage->means, means);
        back->means = back->z;
        back->z = means;
        if (i == 0)
            memcpy(mean, means + filter->top, n * sizeof *mean);
        if (covariance && !back->is_repeat)
            retrace_covariance(filter, stage->gain, i == 0);
    }
    double *kept = back->n_rows_kept ? back->covariances + filter->n_stages * n * n : nullptr;
    if (covariance)
        memcpy(covariance, kept && back->is_repeat ? kept : back->latest, size);
    if (covariance && kept && !back->is_repeat)
        memcpy(kept, back->latest, size);
    /* The gains of an earlier window take the places of these. */
    if (filter->n_stages == 0)
        back->last_gain = nullptr;
    return MKV_OK;
}
