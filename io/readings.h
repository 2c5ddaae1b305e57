/* 01/02/24 may have its day, its month or its year first. It is read in each way that all the dates so far
 * allow, and the way that leaves the rows tidiest wins. */
#ifndef MKV_IO_READINGS_H
#define MKV_IO_READINGS_H

#include "clock.h"

constexpr int MKV_N_DATE_ORDERS = 3;

/* There is one way until a date is in doubt. They last from one block of rows to the next. */
typedef struct {
    mkv_time_reading ways[MKV_N_DATE_ORDERS];
    bool is_ruled_out[MKV_N_DATE_ORDERS];
    size_t disorder[MKV_N_DATE_ORDERS]; /* of the rows, by the caller's measure */
    size_t count;
} mkv_readings;

mkv_readings mkv_readings_of(const mkv_table *table);

/* As mkv_read_times; false if the way is ruled out. The first date in doubt adds the other ways, which share
 * the first one's earlier blocks and have yet to read this one. */
bool mkv_read_way(mkv_readings *readings, size_t way, const mkv_clock *clock, const mkv_table *table,
                  double *times);

/* MKV_NOWHERE if all are ruled out. */
size_t mkv_tidiest_way(const mkv_readings *readings);

/* A way that is just as tidy, or MKV_NOWHERE. A year that comes first is too rare to be a rival. */
size_t mkv_rival_way(const mkv_readings *readings);

/* For when all are ruled out: fails at the cell that stopped the last, if that is in this block. */
mkv_status mkv_refuse_unread(const mkv_readings *readings, const mkv_table *table, mkv_error *error);

/* For when the rival gives another result. `stake` is such as "the order of the rows depends". */
mkv_status mkv_refuse_rivals(const mkv_clock *clock, const mkv_table *table, size_t row, const char *stake,
                             mkv_error *error);

#endif
