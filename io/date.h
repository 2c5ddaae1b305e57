/* Dates and times of day, in the spellings of exports and spreadsheets. Month names are English. */
#ifndef MKV_IO_DATE_H
#define MKV_IO_DATE_H

#include "common.h"

constexpr int MKV_DAY = 86400; /* in seconds */

/* A cell's parts, before it is known which number is the day. */
typedef struct {
    int numbers[3], digits[3];
    int n_numbers;
    int month;     /* from a name or a quarter, or 0 */
    int week;      /* or 0 */
    bool has_dash; /* between its numbers */
    bool has_month_first, has_clock;
    double seconds; /* of the day, less any offset from UTC */
} mkv_date;

/* True for a date, a date with a time, or a time of day alone, which has no numbers. */
bool mkv_read_date(const char *text, mkv_date *date);

/* True for a date in digits alone: 202401, 20240131 with any hours, minutes and seconds, or 31012024. Only
 * its column can tell that from a number. */
bool mkv_read_compact_date(const char *text, mkv_date *date);

/* True if it is no date, but would be if a word of it named a month. */
bool mkv_has_foreign_month(const char *text);

/* Seconds from 1970, or NaN if there is no such date in this order. A two-digit year goes in the
 * century nearest to *year, which then follows it. */
double mkv_date_seconds(const mkv_date *date, mkv_date_order order, int *year);

/* True if the order makes no difference to what it means. */
bool mkv_date_is_clear(const mkv_date *date);

/* The place within a year that a month's name, Q3, M07 or W28 gives; otherwise 0. */
double mkv_period_in(const char *text);

#endif
