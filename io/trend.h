/* Which way a column of times runs, and what that says of the order of the rows. The same rules serve a table
 * in memory, which order.c sorts, and rows that pass in blocks, which timeline.c can only check. */
#ifndef MKV_IO_TREND_H
#define MKV_IO_TREND_H

#include "clock.h"

/* The times of one sequence so far. */
typedef struct {
    double first, last;
    size_t n_rises, n_falls;
    bool has_repeat; /* a tie, or a return to the first time */
} mkv_time_span;

/* Each time is compared with the one before it in its sequence. */
typedef struct {
    size_t n_rows, n_rises, n_falls, n_ties;
    size_t most_falls; /* in one sequence */
    size_t fall_row;   /* of the table: the first that falls, or MKV_NOWHERE */
    bool has_repeat;   /* in a sequence that runs both ways */
} mkv_trend;

constexpr mkv_time_span MKV_NEW_SPAN = {NAN, NAN};
constexpr mkv_trend MKV_NEW_TREND = {.fall_row = MKV_NOWHERE};

/* Takes the next rows of a sequence. Those whose times[row] is NaN are passed over. */
void mkv_trend_add(mkv_trend *trend, mkv_time_span *span, const double *times, const size_t *rows,
                   size_t count);

static inline bool mkv_is_countdown(const mkv_trend *trend) {
    return trend->n_falls > 0 && trend->n_rises == 0;
}

/* True if the rows seem to be out of time order. With a doubtful clock, later rows may turn it
 * false again. */
bool mkv_goes_back(const mkv_trend *trend, const mkv_clock *clock);

/* Says so if many rows have the time of the row before, as several series in one sequence would. */
void mkv_tell_of_ties(const mkv_trend *trend, const mkv_clock *clock, const mkv_table *table,
                      size_t n_sequences, const mkv_notes *notes);

#endif
