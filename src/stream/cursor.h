/* A forward pass that can stop after any step and go on later. */
#ifndef MKV_STREAM_CURSOR_H
#define MKV_STREAM_CURSOR_H

#include "base/sum.h"
#include "infer/pass.h"

/* All that it knows besides its front. */
typedef struct {
    size_t n_steps;
    mkv_sum log_scale; /* what has been divided out, */
    double doublings;
    double last_log_scale, last_doublings; /* and of that, by the last run */
    double mass_before;                    /* that run */
} mkv_progress;

typedef struct {
    mkv_pass *pass; /* nullptr for a cursor that is not in use */
    mkv_job job;
    mkv_piece piece;
    mkv_progress done;
} mkv_cursor;

/* It reads `rows`, which may change between runs. False if out of memory. */
bool mkv_cursor_begin(mkv_cursor *cursor, const mkv_model *model, const mkv_data *rows, bool seeks_best);
void mkv_cursor_restart(mkv_cursor *cursor);

/* Runs over valid rows, and returns how many it took: fewer than `count` only if the next is impossible.
 * beliefs[count][n_states] may be nullptr. */
size_t mkv_cursor_run(mkv_cursor *cursor, size_t first_row, size_t count, double *beliefs);

#endif
