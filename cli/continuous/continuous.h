/* The commands for a model of continuous states, where they differ from those for discrete ones. */
#ifndef MKV_CLI_CONTINUOUS_H
#define MKV_CLI_CONTINUOUS_H

#include "../cli.h"

mkv_status track_filter(job *run);
mkv_status track_smooth(job *run);
mkv_status track_decode(job *run);
mkv_status track_residuals(job *run);
mkv_status track_forecast(job *run);
mkv_status track_report(job *run);

/* Reads the table, and makes run->system the ready-made sketch that the options describe. */
mkv_status sketch_from_kind(job *run);

/* Once the data has been read, for a model with even steps. */
void tell_of_ignored_gaps(job *run);

mkv_status print_system(job *run);

/* The column of the time, or MKV_NOWHERE. */
static inline size_t time_column_of(const job *run) {
    return columns_of(run)[count_columns(run) - 1].kind == MKV_TIMES ? count_columns(run) - 1 : MKV_NOWHERE;
}

/* For every row of the data. Without variances, it finds only means. */
mkv_status smooth_beliefs(job *run, bool has_variances, mkv_beliefs *found);

#endif
