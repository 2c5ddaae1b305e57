/* A sweep runs a job over all the data, on all lanes and threads.
 *
 * A filter forgets its start, so a long sequence is cut into pieces that each begin a margin early from a
 * guess. Every seam is then checked: the piece after it must have reached the very vector that the piece
 * before it ended on. Where one has not, the margin grows and the work is redone, until at worst nothing is
 * cut. A model that never forgets is slower, never wrong. */
#ifndef MKV_INFER_SWEEP_H
#define MKV_INFER_SWEEP_H

#include "infer/pass.h"

#include <markovia/parallel.h>

/* Zero it and set the first three. It keeps its memory between jobs, and the parameters may change. */
typedef struct {
    const mkv_model *model;
    const mkv_data *data;
    mkv_options options;

    mkv_plan plan;
    mkv_pass *passes[MKV_MAX_THREADS];
    mkv_scratch seams, statistics, chunks;
} mkv_sweep;

/* The data must have passed mkv_data_check_shape. An impossible sequence is not an error here. */
mkv_status mkv_sweep_run(mkv_sweep *sweep, mkv_job *job, mkv_error *error);
void mkv_sweep_free(mkv_sweep *sweep);

/* Marks the rows that only supply lags, in numbers[row][width] and in a path. Either may be nullptr. */
void mkv_blank_heads(const mkv_model *model, const mkv_data *data, size_t width, double *numbers,
                     size_t *path);

#endif
