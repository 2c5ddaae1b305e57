#include "stream/cursor.h"

#include <string.h>

bool mkv_cursor_begin(mkv_cursor *cursor, const mkv_model *model, const mkv_data *rows, bool seeks_best) {
    *cursor = (mkv_cursor){mkv_pass_new(model, rows),
                           {seeks_best ? MKV_GOAL_DECODE : MKV_GOAL_SCORE},
                           {.end = SIZE_MAX, .latest = SIZE_MAX}};
    mkv_pass *pass = cursor->pass;
    if (!pass)
        return false;
    pass->job = &cursor->job;
    pass->batch = mkv_batch_new(model, 1, pass->feed.tile_rows);
    mkv_batch_add(&pass->batch, &cursor->piece, 0, 0);
    pass->viterbi = pass->batch.recursions->by_pointers;
    mkv_cursor_restart(cursor);
    return true;
}

void mkv_cursor_restart(mkv_cursor *cursor) {
    mkv_pass *pass = cursor->pass;
    if (!pass)
        return;
    pass->arithmetic = cursor->job.goal == MKV_GOAL_DECODE   ? MKV_BEST_PATH
                       : mkv_needs_wide(pass->feed.model, 1) ? MKV_WIDE
                                                             : MKV_SCALED;
    cursor->done = (mkv_progress){};
    mkv_front_start(pass);
}

/* A tile that leaves the range of plain doubles is redone in wide arithmetic, which lasts as long as it is
 * needed. False, with nothing changed, if no path is left. */
static bool run_tile(mkv_cursor *cursor, mkv_steps span) {
    mkv_pass *pass = cursor->pass;
    const mkv_front *front = &pass->front;
    mkv_arithmetic before = pass->arithmetic;
    double mass = cursor->done.n_steps > 0 && before != MKV_BEST_PATH ? mkv_pass_mass(pass, 0) : 1;
    mkv_front_save(pass, pass->aside);
    mkv_feed_load_valid(&pass->feed, &pass->batch, span);
    mkv_pass_advance(pass, span);
    if (before == MKV_SCALED && *front->lowest < MKV_SAFE_MASS) {
        mkv_front_restore(pass, pass->aside);
        mkv_front_widen(pass);
        mkv_pass_advance(pass, span);
    }
    if (*front->log_scale + *front->doublings == -INFINITY) {
        mkv_front_restore(pass, pass->aside);
        pass->arithmetic = before;
        return false;
    }
    mkv_progress *done = &cursor->done;
    done->n_steps += span.end - span.begin;
    mkv_sum_add(&done->log_scale, done->last_log_scale = *front->log_scale);
    done->doublings += done->last_doublings = *front->doublings;
    done->mass_before = mass;
    if (pass->arithmetic == MKV_WIDE && !mkv_needs_wide(pass->feed.model, 1))
        mkv_front_narrow(pass);
    return true;
}

size_t mkv_cursor_run(mkv_cursor *cursor, size_t first_row, size_t count, double *beliefs) {
    mkv_pass *pass = cursor->pass;
    size_t n_states = pass->feed.model->n_states, n_taken = 0;
    if (cursor->job.goal != MKV_GOAL_DECODE)
        cursor->job.goal = beliefs ? MKV_GOAL_FILTER : MKV_GOAL_SCORE;
    for (size_t length = pass->batch.tile_steps; n_taken < count && length > 0;) {
        length = mkv_smaller(length, count - n_taken);
        if (!run_tile(cursor, (mkv_steps){first_row + n_taken, first_row + n_taken + length})) {
            length /= 2;
            continue;
        }
        if (beliefs)
            memcpy(beliefs + n_taken * n_states, pass->posterior, length * n_states * sizeof *beliefs);
        n_taken += length;
    }
    return n_taken;
}
