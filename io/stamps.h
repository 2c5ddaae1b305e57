/* Columns of bare numbers that stand for dates: 20240131, 202401 and Unix time. An id, a volume or a duration
 * may look the same in one cell, so the column's name and its other cells must agree. */
#ifndef MKV_IO_STAMPS_H
#define MKV_IO_STAMPS_H

#include "table.h"

/* As mkv_read_compact_date reads them. If dates are expected, it is enough that every cell is one. */
bool mkv_holds_compact_dates(const mkv_table *table, size_t column, bool is_expected);

/* In seconds or a finer unit, and under the name of a time. */
bool mkv_holds_unix_times(const mkv_table *table, size_t column);

/* Whatever a first column is called, years or such numbers that run one way are probably times. */
bool mkv_opens_with_times(const mkv_table *table);

#endif
