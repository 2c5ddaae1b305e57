#include "trend.h"

void mkv_trend_add(mkv_trend *trend, mkv_time_span *span, const double *times, const size_t *rows,
                   size_t count) {
    mkv_time_span before = *span;
    for (const size_t *row = rows; row < rows + count; row++) {
        double time = times[*row];
        if (time > span->last) {
            span->n_rises++;
        } else if (time < span->last) {
            span->n_falls++;
            trend->fall_row = *row < trend->fall_row ? *row : trend->fall_row;
        } else if (time == span->last) {
            trend->n_ties++;
            span->has_repeat = true;
        } else { /* this row has no time, or none before it had */
            span->first = isnan(span->first) ? time : span->first;
            span->last = isnan(time) ? span->last : time;
            continue;
        }
        span->has_repeat |= time == span->first;
        span->last = time;
    }
    trend->n_rows += count;
    trend->n_rises += span->n_rises - before.n_rises;
    trend->n_falls += span->n_falls - before.n_falls;
    trend->most_falls = span->n_falls > trend->most_falls ? span->n_falls : trend->most_falls;
    trend->has_repeat |= span->has_repeat && span->n_rises > 0 && span->n_falls > 0;
}

/* A doubtful column is no time if it comes back to a value, as the hours of a day do, or if it dips just
 * once, as months that begin in July do. */
bool mkv_goes_back(const mkv_trend *trend, const mkv_clock *clock) {
    if (clock->trust > MKV_POSSIBLE_TIME)
        return trend->n_falls > 0;
    return mkv_is_countdown(trend) ? trend->n_ties == 0 : !trend->has_repeat && trend->most_falls > 1;
}

void mkv_tell_of_ties(const mkv_trend *trend, const mkv_clock *clock, const mkv_table *table,
                      size_t n_sequences, const mkv_notes *notes) {
    if (clock->trust == MKV_SURE_TIME && n_sequences == 1 && trend->n_ties + 1 < trend->n_rows &&
        3 * trend->n_ties >= trend->n_rows)
        mkv_io_note(
            notes,
            "%s: column \"%s\" has each time more than once (if there are several sequences, name their "
            "column with --sequence)",
            table->source, mkv_table_name(table, *clock->columns));
}
