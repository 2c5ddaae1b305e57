/* What a tracker expected of a column, as numbers. All are NaN if it cannot say. */
#ifndef MKV_STATESPACE_FORESIGHT_H
#define MKV_STATESPACE_FORESIGHT_H

#include "statespace/beliefs.h"

/* The mean, and the normal quantile of the value. Either may be nullptr. */
void mkv_judge_value(mkv_tracker *tracker, size_t column, double value, double *mean, double *residual);

/* The steps after a tracker's rows, as in mkv_system_forecast for one sequence. */
mkv_status mkv_look_ahead(mkv_tracker *tracker, const mkv_horizon *horizon, mkv_belief_rows beliefs,
                          mkv_interval *intervals, mkv_error *error);

#endif
