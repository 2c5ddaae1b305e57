/* Working the matrices of a linear step into one map, once if they never change. */
#include "statespace/gaussian/gaussian.h"

#include <math.h>

static void join_observation(const mkv_gaussian *filter) {
    const mkv_terms *terms = &filter->common.terms;
    size_t first = filter->top + filter->n;
    for (size_t c = 0; c < filter->m; c++) {
        filter->step.joint_offset[first + c] = terms->observation_offset[c];
        for (size_t j = 0; j < filter->n; j++)
            mkv_column_at(&filter->joint, j)[first + c] = mkv_column_at(&terms->observation, j)[c];
    }
}

bool mkv_linear_step_begin(mkv_gaussian *filter) {
    mkv_arena *arena = &filter->common.arena;
    size_t n = filter->n, stride = filter->stride;
    const mkv_terms *terms = &filter->common.terms;
    bool is_fixed = filter->remembers && filter->common.system->time_column == MKV_NOWHERE;
    filter->step = (mkv_linear_step){
        mkv_columns_new(arena, n, stride),
        mkv_columns_new(arena, n + filter->m, stride),
        mkv_arena_zeros(arena, stride, sizeof(double)),
        mkv_arena_zeros(arena, stride, sizeof(double)),
        is_fixed && terms->noise.count == n ? mkv_arena_take(arena, n + filter->m, sizeof(size_t)) : nullptr,
        NAN};
    if (!arena->failed)
        join_observation(filter);
    return !arena->failed;
}

/* Each column of triangular noise joins a step only at its own pivot, which saves a third of the work. The
 * factor of the next gain in the pool serves as room. */
static void triangulate_noise(mkv_gaussian *filter) {
    mkv_linear_step *step = &filter->step;
    size_t n_rows = filter->n + filter->m;
    const mkv_columns *factor = &mkv_gain_new(filter)->factor;
    filter->n_pooled--;
    for (size_t i = 0; i < n_rows; i++)
        filter->pivots[i] = filter->top + n_rows - 1 - i;
    mkv_root_triangulate(filter->kernels, &step->noise, &(mkv_pivots){filter->pivots, n_rows, filter->top},
                         factor);
    step->noise.count = 0;
    for (size_t row = n_rows; row-- > 0;) {
        mkv_root_append(&(mkv_columns){mkv_column_at(factor, row), factor->weights + row, 1, factor->stride},
                        &step->noise);
        step->n_columns[row] = filter->n + step->noise.count;
    }
}

void mkv_linear_step_renew(mkv_gaussian *filter) {
    const mkv_terms *terms = &filter->common.terms;
    mkv_linear_step *step = &filter->step;
    if (terms->observation_varies)
        join_observation(filter);
    if (filter->common.n_steps == 0)
        return;
    if (!filter->remembers || step->gap != terms->gap) {
        filter->kernels->multiply(&filter->joint, &terms->flow.transition, step->map.entries);
        step->noise.count = 0;
        mkv_root_add(filter->kernels, &filter->joint, &terms->noise, &step->noise);
        mkv_root_add(filter->kernels, &filter->columns_alone, &terms->errors, &step->noise);
        if (step->n_columns)
            triangulate_noise(filter);
    }
    filter->kernels->apply(&filter->joint, terms->offset, step->joint_offset, step->offset);
    step->gap = terms->gap;
}
