/* A column as the times of a model in continuous time, where the gaps matter and not just the order. */
#ifndef MKV_IO_TIMES_H
#define MKV_IO_TIMES_H

#include "clock.h"

constexpr int MKV_N_DATE_ORDERS = 3;

/* Dates are read in each order of day, month and year that the rows so far allow. Orders that give the same
 * gaps need no choice. */
typedef struct {
    const mkv_column *about;
    mkv_clock clock;
    mkv_time_reading readings[MKV_N_DATE_ORDERS];
    bool is_ruled_out[MKV_N_DATE_ORDERS];
    double firsts[MKV_N_DATE_ORDERS],
        origin; /* the first day in each order, and as it was given out; or NaN */
} mkv_time_reader;

/* False if its times are plain numbers, or years. */
bool mkv_clock_counts_seconds(const mkv_clock *clock);

/* `clock` is that of the column, which `about` describes. */
mkv_time_reader mkv_time_reader_new(const mkv_column *about, const mkv_clock *clock, const mkv_table *table);

/* Fills values[row * stride]. Numbers stay as they are, and dates count in the column's unit. */
mkv_status mkv_read_model_times(mkv_time_reader *reader, const mkv_table *table, double *values,
                                size_t stride, mkv_error *error);

#endif
