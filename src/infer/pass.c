#include "infer/pass.h"

#include <string.h>

mkv_pass *mkv_pass_new(const mkv_model *model, const mkv_data *data) {
    mkv_arena arena = {0};
    mkv_pass *pass = mkv_arena_take(&arena, 1, sizeof *pass);
    mkv_feed feed = mkv_feed_new(model, data, &arena);
    size_t vector = model->n_states * MKV_LANES, tile = vector * feed.tile_rows;
    double *vectors = mkv_arena_zeros(&arena, 7 * vector + 4 * model->n_states, sizeof(double));
    double *spare_links = mkv_arena_doubles(&arena, mkv_spare_links_size(&model->transitions.links));
    double *density = mkv_arena_doubles(&arena, tile), *belief = mkv_arena_doubles(&arena, tile);
    double *posterior = mkv_arena_doubles(&arena, tile);
    if (arena.failed) {
        mkv_arena_free(&arena);
        return NULL;
    }
    double *for_stays = vectors + 7 * vector;
    *pass = (mkv_pass){.front = {.prior = vectors,
                                 .prior_exponent = vectors + vector,
                                 .belief = vectors + 2 * vector,
                                 .belief_exponent = vectors + 3 * vector,
                                 .evidence = vectors + 4 * vector,
                                 .spare = vectors + 5 * vector,
                                 .spare_links = spare_links,
                                 .entering = for_stays,
                                 .entering_exponent = for_stays + model->n_states,
                                 .leaving = for_stays + 2 * model->n_states,
                                 .leaving_exponent = for_stays + 3 * model->n_states},
                       .feed = feed,
                       .density = density,
                       .belief = belief,
                       .posterior = posterior,
                       .last_posterior = vectors + 6 * vector,
                       .arena = arena};
    return pass;
}

void mkv_pass_free(mkv_pass *pass) {
    if (!pass)
        return;
    mkv_scratch_free(&pass->trellis);
    mkv_arena_free(&pass->arena);
}

/* The step before the first holds no mass, and the last tile may overhang. */
static bool reserve_trellis(mkv_pass *pass) {
    size_t step = pass->feed.model->n_states * pass->batch.width,
           n_steps = 1 + pass->batch.n_steps + MKV_LANES;
    size_t n_notes = pass->feed.model->durations ? MKV_STAY_NOTES : 0;
    double *memory =
        mkv_scratch_reserve(&pass->trellis, mkv_times(n_steps, step), (2 + n_notes) * sizeof(double));
    if (!memory)
        return false;
    pass->kept_beliefs = (double *)memset(memory, 0, step * sizeof(double)) + step;
    pass->kept_densities = (double *)memset(memory + n_steps * step, 0, step * sizeof(double)) + step;
    if (n_notes)
        pass->kept_notes = (double *)memset(memory + 2 * n_steps * step, 0, n_notes * step * sizeof(double)) +
                           n_notes * step;
    return true;
}

bool mkv_pass_reserve_trail(mkv_pass *pass) {
    enum { MOST_SCORES = 1 << 24 };
    const mkv_transitions *transitions = &pass->feed.model->transitions;
    const mkv_batch *batch = &pass->batch;
    size_t n = transitions->n_states, fewest_states = batch->width == 1 ? 5 : 7;
    bool keeps_scores = transitions->is_dense && !pass->feed.model->effects && batch->recursions->by_scores &&
                        n >= fewest_states && batch->n_steps <= MOST_SCORES / (n * batch->width);
    pass->viterbi = keeps_scores ? batch->recursions->by_scores : batch->recursions->by_pointers;
    size_t step_size = pass->viterbi->words_per_step(n) * batch->width * sizeof(uint64_t);
    pass->trail = mkv_scratch_reserve(&pass->trellis, batch->n_steps + 1, step_size);
    return pass->trail && memset(pass->trail, 0, step_size);
}

mkv_status mkv_pass_run(mkv_pass *pass) {
    mkv_goal goal = pass->job->goal;
    if ((goal == MKV_GOAL_SMOOTH && !reserve_trellis(pass)) ||
        (goal == MKV_GOAL_DECODE && !mkv_pass_reserve_trail(pass)))
        return MKV_NO_MEMORY;

    const mkv_model *model = pass->feed.model;
    bool is_wide = model->effects || model->durations ||
                   (pass->batch.width == 1 && model->transitions.links.band.is_narrow);
    pass->arithmetic = goal == MKV_GOAL_DECODE ? MKV_BEST_PATH : is_wide ? MKV_WIDE : MKV_SCALED;
    pass->feed.sees_ends = model->ends && goal != MKV_GOAL_FILTER && !pass->job->is_open;
    mkv_forward_end end = mkv_forward(pass);
    if (end == MKV_FORWARD_OUT_OF_RANGE) {
        pass->arithmetic = MKV_WIDE;
        end = mkv_forward(pass);
    }
    if (end != MKV_FORWARD_DONE)
        return end == MKV_FORWARD_BAD_DATA ? MKV_BAD_DATA : MKV_CANCELLED;

    if (goal == MKV_GOAL_DECODE)
        mkv_backtrack(pass);
    return goal != MKV_GOAL_SMOOTH || mkv_backward(pass) ? MKV_OK : MKV_CANCELLED;
}
