#ifndef MKV_INFER_INFER_H
#define MKV_INFER_INFER_H

#include "infer/sweep.h"

#include <markovia/infer.h>

/* Checks the data and runs one job on it. An impossible sequence is an error unless only scores
 * are wanted. */
mkv_status mkv_run_job(const mkv_model *model, const mkv_data *data, const mkv_options *options, mkv_job *job,
                       mkv_error *error);

/* The error for an impossible sequence, which names the first step that no path reaches. */
mkv_status mkv_fail_impossible(const mkv_model *model, const mkv_data *data, size_t sequence,
                               mkv_error *error);

/* A pass whose batch is all the rows as one chain, described in `whole`. nullptr if out of memory. */
mkv_pass *mkv_pass_over_rows(const mkv_model *model, const mkv_data *data, mkv_piece *whole);

/* The weight of each state at each row: either a matrix, or the state itself, where -1 leaves a row out. With
 * lags, each of those states is that of the last row in a run that has its history. */
typedef struct {
    const double *matrix;
    const int32_t *states;
} mkv_known_weights;

/* The emissions' statistics for valid rows. False if out of memory. */
bool mkv_accumulate_known(const mkv_model *model, const mkv_data *data, mkv_known_weights weights,
                          double *statistics);

/* log_moves[row][link], out of each valid row, for transitions that vary. False if out of memory. */
bool mkv_log_moves(const mkv_model *model, const mkv_data *data, double *log_moves);

/* mkv_forecast for a chain alone that has taken a step. `recent` has the rows of its feed's history. */
mkv_status mkv_forecast_from(const mkv_pass *from, const mkv_data *recent, const mkv_horizon *horizon,
                             double *states, mkv_interval *intervals, mkv_error *error);

/* paths[count][n_last]: the last steps of paths through one sequence that may go on, drawn from the
 * posterior. `from` is as in a job. */
mkv_status mkv_draw_last_steps(const mkv_model *model, const mkv_data *data, const mkv_pass *from,
                               size_t count, size_t n_last, size_t *paths, mkv_error *error);

#endif
