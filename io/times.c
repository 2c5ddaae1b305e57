#include "times.h"

#include "cell.h"
#include "order.h"

#include <time.h>

constexpr int DAY = 86400;
constexpr int MONTH = 31 * DAY;

mkv_time_reader mkv_time_reader_new(const mkv_column *about, const mkv_clock *clock, const mkv_table *table) {
    mkv_time_reader reader = {about, *clock, .firsts = {NAN, NAN, NAN}, .origin = NAN};
    for (size_t way = 0; way < MKV_N_DATE_ORDERS; way++) {
        reader.readings[way] = mkv_time_reading_in((mkv_date_order)(MKV_DAY_FIRST + way));
        reader.is_ruled_out[way] = table->date_order ? table->date_order != reader.readings[way].order
                                                     : !clock->holds_dates && way > 0;
    }
    return reader;
}

static bool has_part(const mkv_clock *clock, double unit) {
    for (size_t part = 0; part < clock->n_parts; part++)
        if (clock->units[part] == unit)
            return true;
    return false;
}

bool mkv_clock_counts_seconds(const mkv_clock *clock) {
    return clock->holds_dates || clock->turns_daily || (has_part(clock, MONTH) && has_part(clock, DAY));
}

/* A clock gives every month 31 days, which keeps the order of years, months and days in columns but not their
 * gaps.
 */
static double on_calendar(double seconds) {
    double days = floor(seconds / DAY), months = floor((days - 1) / 31);
    struct tm date = {.tm_year = -1900,
                      .tm_mon = (int)fmax(fmin(months - 1, 1e7), -1e7),
                      .tm_mday = (int)fmod(days - 1, 31) + 1};
    return isnan(seconds) ? NAN : (double)timegm(&date) + (seconds - days * DAY);
}

static double in_units(const mkv_time_reader *reader, double time) {
    const mkv_clock *clock = &reader->clock;
    if (!mkv_clock_counts_seconds(clock))
        return time / *clock->units;
    return (*clock->units > 1 ? on_calendar(time) : time) / reader->about->time_unit;
}

static size_t count_turns(const double *times, size_t count) {
    size_t n_rises = 0, n_falls = 0;
    for (size_t row = 1; row < count; row++) {
        n_rises += times[row] > times[row - 1];
        n_falls += times[row] < times[row - 1];
    }
    return n_rises < n_falls ? n_rises : n_falls;
}

static size_t first_difference(const double *a, const double *b, size_t count) {
    size_t row = 0;
    while (row < count && !(fabs(a[row] - b[row]) > 1e-3))
        row++;
    return row;
}

/* As in sorting, an order that is tidier wins, and a year that comes first is too rare to cause doubt. */
static mkv_status choose_way(mkv_time_reader *reader, const mkv_table *table, const double *times,
                             size_t *chosen, mkv_error *error) {
    size_t n = table->n_rows, fewest = SIZE_MAX, doubtful_row = n;
    for (size_t way = 0; way < MKV_N_DATE_ORDERS; way++) {
        size_t n_turns = reader->is_ruled_out[way] ? SIZE_MAX : count_turns(times + way * n, n);
        if (n_turns < fewest) {
            fewest = n_turns;
            doubtful_row = n;
            *chosen = way;
        } else if (n_turns == fewest && n_turns < SIZE_MAX && reader->readings[way].order != MKV_YEAR_FIRST) {
            doubtful_row = first_difference(times + *chosen * n, times + way * n, n);
        }
    }
    for (size_t way = 0; way < MKV_N_DATE_ORDERS; way++)
        reader->is_ruled_out[way] =
            reader->is_ruled_out[way] || first_difference(times + *chosen * n, times + way * n, n) < n;
    return doubtful_row == n
               ? MKV_OK
               : mkv_refuse_cell(table, doubtful_row, *reader->clock.columns, error,
                                 "could have its day or its month first, and the gaps between the rows "
                                 "depend on it (say which with --date-order dmy, mdy or ymd)");
}

static void count_from_first(mkv_time_reader *reader, size_t way, double *times, size_t count) {
    for (size_t row = 0; row < count; row++) {
        if (isnan(reader->firsts[way]) && !isnan(times[row]))
            reader->firsts[way] = reader->clock.holds_dates ? floor(times[row] / DAY) * DAY : 0;
        times[row] -= reader->firsts[way];
    }
}

mkv_status mkv_read_model_times(mkv_time_reader *reader, const mkv_table *table, double *values,
                                size_t stride, mkv_error *error) {
    if (mkv_clock_counts_seconds(&reader->clock) && !(reader->about->time_unit > 0))
        return mkv_refuse_cell(table, 0, *reader->clock.columns, error,
                               "is a date or a time of day, but the model's times are plain numbers (give it "
                               "a \"time_unit\", such as \"seconds\")");
    if (has_part(&reader->clock, 7.0 * DAY) ||
        (*reader->clock.units > 1 && !mkv_clock_counts_seconds(&reader->clock) &&
         has_part(&reader->clock, DAY)))
        return mkv_refuse_cell(
            table, 0, *reader->clock.columns, error,
            "goes with weeks or days of the year, whose gaps are unclear (write the times as dates "
            "or as numbers, or take even steps with --time none)");
    double *times = calloc(MKV_N_DATE_ORDERS * table->n_rows + 1, sizeof *times);
    if (!times)
        return mkv_io_no_memory(error);
    const mkv_time_reading *furthest = nullptr;
    bool is_read = false;
    for (size_t way = 0; way < MKV_N_DATE_ORDERS; way++) {
        mkv_time_reading *reading = &reader->readings[way];
        if (reader->is_ruled_out[way])
            continue;
        mkv_read_times(&reader->clock, table, reading, times + way * table->n_rows);
        count_from_first(reader, way, times + way * table->n_rows, table->n_rows);
        is_read |= !(reader->is_ruled_out[way] = reading->unread_row != MKV_NOWHERE);
        furthest = !furthest || reading->unread_row > furthest->unread_row ? reading : furthest;
    }
    size_t way = 0;
    mkv_status status = is_read || !furthest ? choose_way(reader, table, times, &way, error)
                                             : mkv_refuse_time(table, furthest, error);
    reader->origin = isnan(reader->origin) ? reader->firsts[way] : reader->origin;
    for (size_t row = 0; !status && row < table->n_rows; row++)
        values[row * stride] = in_units(reader, times[way * table->n_rows + row] + reader->origin);
    free(times);
    return status;
}
