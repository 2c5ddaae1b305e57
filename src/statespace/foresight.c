#include "statespace/foresight.h"

#include "base/error.h"
#include "base/tails.h"
#include "statespace/points.h"

#include <string.h>

static double weight_of(const mkv_foresight *seen, size_t p) {
    return seen->weights ? seen->weights[p] : 1;
}

static double sd_of(const mkv_foresight *seen, size_t p) {
    return seen->sds ? seen->sds[p] : seen->sd;
}

static void locate(const mkv_foresight *seen, double *mean, double *sd) {
    double total = 0, sum = 0, squares = 0;
    for (size_t p = 0; p < seen->count; p++) {
        double deviation = seen->means[p] - *seen->means;
        total += weight_of(seen, p);
        sum += weight_of(seen, p) * deviation;
        squares += weight_of(seen, p) * (deviation * deviation + sd_of(seen, p) * sd_of(seen, p));
    }
    *mean = seen->count ? *seen->means + sum / total : NAN;
    *sd = sqrt(fmax(squares / total - sum / total * (sum / total), 0));
}

static double quantile_of(const mkv_foresight *seen, double value) {
    if (seen->count <= 1 || isnan(value))
        return seen->count == 1 ? (value - *seen->means) / seen->sd : NAN;
    mkv_tails sum = {};
    for (size_t p = 0; p < seen->count; p++)
        mkv_tails_add(&sum, weight_of(seen, p), mkv_normal_tails((value - seen->means[p]) / sd_of(seen, p)));
    double total = sum.below + sum.above;
    return mkv_normal_quantile((mkv_tails){sum.below / total, sum.above / total});
}

void mkv_judge_value(mkv_tracker *tracker, size_t column, double value, double *mean, double *residual) {
    mkv_foresight seen =
        tracker->terms.is_blind && isnan(value) ? (mkv_foresight){} : tracker->kind->foresee(tracker, column);
    double centre, sd;
    locate(&seen, &centre, &sd);
    if (mean)
        *mean = centre;
    if (residual)
        *residual = quantile_of(&seen, mkv_unwrapped(value, centre, mkv_period_of(tracker->system, column)));
}

/* The quantile is nearly straight in the value, so false position soon finds it. Halving the end that stays
 * keeps it quick where it is not. By Chebyshev's inequality, the first bracket holds it. */
static double value_with_quantile(const mkv_foresight *seen, double mean, double sd, double z) {
    if (seen->count <= 1 || sd == 0)
        return mean + z * sd;
    double reach = sd / sqrt(mkv_normal_tails(fabs(z)).above), ends[] = {mean - reach, mean + reach},
           value = mean + z * sd;
    double misses[] = {quantile_of(seen, ends[0]) - z, quantile_of(seen, ends[1]) - z};
    for (int round = 0, last_side = -1; round < 100; round++) {
        double miss = quantile_of(seen, value) - z;
        if (!(fabs(miss) > 1e-6))
            break;
        int side = miss > 0 ? 1 : 0;
        misses[1 - side] /= side == last_side ? 2 : 1;
        ends[side] = value;
        last_side = side;
        misses[side] = miss;
        value = ends[0] + (ends[1] - ends[0]) * misses[0] / (misses[0] - misses[1]);
    }
    return value;
}

static void find_intervals(mkv_tracker *tracker, const double *row, double level, mkv_interval *intervals) {
    const mkv_system *system = tracker->system;
    double z = mkv_normal_reach(level);
    for (size_t c = 0; c < system->spec.n_observed; c++) {
        mkv_foresight seen = tracker->kind->foresee(tracker, c);
        double mean, sd;
        locate(&seen, &mean, &sd);
        intervals[c] = (mkv_interval){mean, value_with_quantile(&seen, mean, sd, -z),
                                      value_with_quantile(&seen, mean, sd, z)};
    }
    for (size_t c = system->spec.n_observed; c < system->n_columns; c++) {
        double value = c == system->time_column ? row[c] : NAN;
        intervals[c] = (mkv_interval){value, value, value};
    }
}

static mkv_status take_unseen(mkv_tracker *tracker, const double *row, size_t step, mkv_error *error) {
    mkv_status status = mkv_tracker_take(tracker, row, error);
    if (!status && tracker->terms.is_blind)
        status = mkv_fail(error, MKV_BAD_DATA, "a column that the observation's entries name is missing");
    if (status == MKV_BAD_DATA && error) {
        mkv_error fault = *error;
        mkv_fail(error, status,
                 "at step %zu of the forecast, %s (give the future: the covariates of the steps ahead)",
                 step + 1, fault.message);
    }
    return status;
}

static void fill_row_ahead(const mkv_tracker *tracker, const double *given, double gap, double *row) {
    const mkv_system *system = tracker->system;
    size_t time = system->time_column;
    for (size_t c = 0; c < system->n_columns; c++)
        row[c] = given && c >= system->spec.n_observed ? given[c] : NAN;
    if (time != MKV_NOWHERE && isnan(row[time]))
        row[time] = tracker->n_steps > 0 ? tracker->last_row[time] + gap : 0;
}

/* A forecast is a filter on rows whose values are all missing. */
mkv_status mkv_look_ahead(mkv_tracker *tracker, const mkv_horizon *horizon, mkv_belief_rows beliefs,
                          mkv_interval *intervals, mkv_error *error) {
    const mkv_system *system = tracker->system;
    const mkv_options *run = &tracker->options.run;
    size_t width = system->n_columns, time = system->time_column;
    if (intervals && mkv_check_level(horizon->level, error))
        return MKV_BAD_ARGUMENT;
    mkv_arena arena = {};
    double *row = mkv_arena_doubles(&arena, width), gap = 1;
    if (time != MKV_NOWHERE && tracker->n_steps > 1 && tracker->last_row[time] > tracker->first_time)
        gap = (tracker->last_row[time] - tracker->first_time) / (double)(tracker->n_steps - 1);
    mkv_status status = row ? MKV_OK : mkv_no_memory(error);
    for (size_t step = 0; !status && step < horizon->n_steps; step++) {
        fill_row_ahead(tracker, horizon->future ? horizon->future + step * width : nullptr, gap, row);
        if ((status = take_unseen(tracker, row, step, error)))
            break;
        mkv_belief_rows own = mkv_beliefs_from(beliefs, step);
        if (own.means)
            mkv_describe_into(tracker, own);
        if (intervals)
            find_intervals(tracker, row, horizon->level, intervals + step * width);
        if (run->progress && !run->progress(run->context, 1))
            status = mkv_cancelled(error);
    }
    mkv_arena_free(&arena);
    return status;
}
