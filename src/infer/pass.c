#include "infer/pass.h"

mkv_pass *mkv_pass_new(const mkv_model *model, const mkv_data *data) {
    mkv_arena arena = {};
    mkv_pass *pass = mkv_arena_take(&arena, 1, sizeof *pass);
    mkv_feed feed = mkv_feed_new(model, data, &arena);
    size_t vector = model->n_states * MKV_LANES, tile = vector * feed.tile_rows;
    double *vectors = mkv_arena_zeros(&arena, 7 * vector + 4 * model->n_states, sizeof(double));
    double *spare_links = mkv_arena_doubles(&arena, mkv_spare_links_size(&model->transitions.links));
    double *density = mkv_arena_doubles(&arena, tile), *belief = mkv_arena_doubles(&arena, tile);
    double *posterior = mkv_arena_doubles(&arena, tile);
    double *aside = mkv_arena_doubles(&arena, mkv_front_size(model, model->durations ? 1 : MKV_LANES));
    if (arena.failed) {
        mkv_arena_free(&arena);
        return nullptr;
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
                       .aside = aside,
                       .memory = SIZE_MAX,
                       .arena = arena};
    return pass;
}

void mkv_pass_free(mkv_pass *pass) {
    if (!pass)
        return;
    mkv_scratch_free(&pass->trellis);
    mkv_scratch_free(&pass->windows.memory);
    mkv_arena_free(&pass->arena);
}

mkv_status mkv_pass_run(mkv_pass *pass) {
    mkv_goal goal = pass->job->goal;
    pass->windows.fronts = nullptr;
    if ((goal == MKV_GOAL_SMOOTH || goal == MKV_GOAL_DECODE) && !mkv_kept_reserve(pass))
        return MKV_NO_MEMORY;

    const mkv_model *model = pass->feed.model;
    const mkv_pass *from = pass->job->from;
    bool is_wide = mkv_needs_wide(model, pass->batch.width) || (from && from->arithmetic == MKV_WIDE);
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
