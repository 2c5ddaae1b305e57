#include "readings.h"

#include "date.h"

mkv_readings mkv_readings_of(const mkv_table *table) {
    return (mkv_readings){{mkv_time_reading_in(table->date_order ? table->date_order : MKV_DAY_FIRST)},
                          .count = 1};
}

bool mkv_read_way(mkv_readings *readings, size_t way, const mkv_clock *clock, const mkv_table *table,
                  double *times) {
    mkv_time_reading *reading = &readings->ways[way], before = *reading;
    reading->unread_row = MKV_NOWHERE;
    if (readings->is_ruled_out[way])
        return false;
    mkv_read_times(clock, table, reading, times);
    readings->is_ruled_out[way] = reading->unread_row != MKV_NOWHERE;
    while (reading->has_doubt && !table->date_order && readings->count < MKV_N_DATE_ORDERS) {
        before.order++;
        readings->ways[readings->count++] = before;
    }
    return !readings->is_ruled_out[way];
}

size_t mkv_tidiest_way(const mkv_readings *readings) {
    size_t best = MKV_NOWHERE;
    for (size_t way = 0; way < readings->count; way++)
        if (!readings->is_ruled_out[way] &&
            (best == MKV_NOWHERE || readings->disorder[way] < readings->disorder[best]))
            best = way;
    return best;
}

size_t mkv_rival_way(const mkv_readings *readings) {
    enum { DAY_FIRST, MONTH_FIRST };
    bool is_tie = readings->count > 1 && mkv_tidiest_way(readings) == DAY_FIRST &&
                  !readings->is_ruled_out[MONTH_FIRST] &&
                  readings->disorder[MONTH_FIRST] == readings->disorder[DAY_FIRST];
    return is_tie ? MONTH_FIRST : MKV_NOWHERE;
}

mkv_status mkv_refuse_unread(const mkv_readings *readings, const mkv_table *table, mkv_error *error) {
    const mkv_time_reading *furthest = nullptr;
    for (const mkv_time_reading *way = readings->ways; way < readings->ways + readings->count; way++)
        if (way->unread_row != MKV_NOWHERE && (!furthest || way->unread_row >= furthest->unread_row))
            furthest = way;
    if (!furthest)
        return MKV_OK;
    size_t row = furthest->unread_row, column = furthest->unread_column;
    const char *cell = mkv_cell_of(table, row, column);
    if (row + table->n_passed > 0 && !strpbrk(cell, "0123456789"))
        return mkv_refuse_cell(
            table, row, column, error,
            "is not a date or a time, so this row may be a summary (remove it or, if it is a "
            "step and the rows run oldest first, say --time none)");
    return mkv_refuse_cell(table, row, column, error,
                           "is not a date %s, so the order of the rows is unknown (write it as "
                           "2024-01-31, " MKV_OR_NO_TIME ")",
                           mkv_has_foreign_month(cell) ? "with an English name for its month"
                                                       : "or a time like the others");
}

mkv_status mkv_refuse_rivals(const mkv_clock *clock, const mkv_table *table, size_t row, const char *stake,
                             mkv_error *error) {
    return mkv_refuse_cell(table, row, *clock->columns, error,
                           "could have its day or its month first, and %s on it (say which with --date-order "
                           "dmy, mdy or ymd)",
                           stake);
}
