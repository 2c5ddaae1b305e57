/* Finding the columns that tell each row's time, and reading them. */
#ifndef MKV_IO_CLOCK_H
#define MKV_IO_CLOCK_H

#include "table.h"

#include <math.h>

/* How sure it is that the column is the time of a row. */
typedef enum {
    MKV_NO_TIME,
    MKV_POSSIBLE_TIME, /* "day" or "step" may be anything */
    MKV_LIKELY_TIME,   /* "time" may be a duration, and a time of day may pass midnight */
    MKV_SURE_TIME,
    MKV_NAMED_TIME
} mkv_time_trust;

/* The last resort that a refusal offers. */
#define MKV_OR_NO_TIME "or say --time none if the rows run oldest first"

constexpr int MKV_MOST_TIME_PARTS = 6;

typedef struct {
    mkv_time_trust trust;
    bool holds_dates, turns_daily;
    bool is_stamped; /* with numbers that stand for dates, as stamps.h finds them */
    char mark;       /* decimal */
    size_t n_parts;  /* a year or a date may have finer parts in other columns */
    size_t columns[MKV_MOST_TIME_PARTS];
    double units[MKV_MOST_TIME_PARTS];
} mkv_clock;

/* By its name and its first cells. */
mkv_time_trust mkv_time_trust_of(const mkv_table *table, size_t column);

/* `name` is as in mkv_selection. Columns marked in `is_taken` are passed over in a search. */
mkv_status mkv_find_clock(const mkv_table *table, const char *name, const bool *is_taken, mkv_clock *clock,
                          mkv_error *error);

/* For a model that counts in a unit of time: takes a clock's numbers as dates if they can be. */
void mkv_expect_dates(const mkv_table *table, const bool *is_taken, mkv_clock *clock);

/* True if a cell that cannot be read is a fault, and not a sign that the column is no time. */
static inline bool mkv_clock_must_be_read(const mkv_clock *clock) {
    return clock->trust >= MKV_SURE_TIME || clock->is_stamped;
}

bool mkv_clock_has_part(const mkv_clock *clock, double unit);

/* False if its times are plain numbers, or years. */
bool mkv_clock_counts_seconds(const mkv_clock *clock);

/* One way to read a clock's cells. readings.h chooses among them. */
typedef struct {
    mkv_date_order order;
    int year;          /* that two-digit years lie near */
    bool has_doubt;    /* some date would mean another in another order */
    size_t unread_row; /* the first that is no time, or MKV_NOWHERE */
    size_t unread_column;
    double last_time, days_passed; /* in seconds, for times of day */
} mkv_time_reading;

static inline mkv_time_reading mkv_time_reading_in(mkv_date_order order) {
    return (mkv_time_reading){order, 2000, .unread_row = MKV_NOWHERE, .last_time = NAN};
}

/* Fills times[row], with NaN where a row has none, until a cell cannot be read. */
void mkv_read_times(const mkv_clock *clock, const mkv_table *table, mkv_time_reading *reading, double *times);

#endif
