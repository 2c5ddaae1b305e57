/* A column as the times of a model in continuous time, where the gaps matter and not just the order. */
#ifndef MKV_IO_TIMES_H
#define MKV_IO_TIMES_H

#include "readings.h"

typedef struct {
    const mkv_column *about;
    mkv_clock clock;
    mkv_readings readings;
    /* Ways that give the same gaps need no choice, so each counts from its own first day. */
    double firsts[MKV_N_DATE_ORDERS];
    double origin;           /* the first day as it was given out. Both are NaN until there is one. */
    double ticks_per_second; /* of Unix time; 0 for any other */
} mkv_time_reader;

/* `clock` is that of the column, which `about` describes. */
mkv_time_reader mkv_time_reader_new(const mkv_column *about, const mkv_clock *clock, const mkv_table *table);

/* Fills values[row * stride]. Plain numbers stay as they are. Dates and Unix time count in the column's unit.
 */
mkv_status mkv_read_model_times(mkv_time_reader *reader, const mkv_table *table, double *values,
                                size_t stride, mkv_error *error);

#endif
