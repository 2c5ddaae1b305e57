#include "times.h"

#include "date.h"
#include "number.h"

#include <time.h>

/* No series lasts for 1e8 minutes, hours or days, or for 1e11 seconds, so such numbers are Unix time. A few
 * rows tell, with the first and the last among them. */
static double ticks_per_second(const mkv_column *about, const mkv_clock *clock, const mkv_table *table) {
    if (!(about->time_unit >= 1) || mkv_clock_counts_seconds(clock))
        return 0;
    double greatest = 0, ticks = 1;
    mkv_amount amount;
    for (size_t row = 0; row < table->n_rows; row += 1 + (table->n_rows - 1 - row) / 2)
        if (mkv_read_amount(mkv_cell_of(table, row, *clock->columns), clock->mark, &amount))
            greatest = fmax(greatest, fabs(amount.value));
    while (greatest >= 1e11 * ticks && ticks < 1e9)
        ticks *= 1000;
    return greatest >= 1e8 ? ticks : 0;
}

mkv_time_reader mkv_time_reader_new(const mkv_column *about, const mkv_clock *clock, const mkv_table *table) {
    return (mkv_time_reader){about, *clock, mkv_readings_of(table),
                             {NAN}, NAN,    ticks_per_second(about, clock, table)};
}

/* A clock gives every month 31 days, which keeps the order of years, months and days in columns but not their
 * gaps. */
static double on_calendar(double seconds) {
    double days = floor(seconds / MKV_DAY), months = floor((days - 1) / 31);
    struct tm date = {.tm_year = -1900,
                      .tm_mon = (int)fmax(fmin(months - 1, 1e7), -1e7),
                      .tm_mday = (int)fmod(days - 1, 31) + 1};
    return isnan(seconds) ? NAN : (double)timegm(&date) + (seconds - days * MKV_DAY);
}

static double in_units(const mkv_time_reader *reader, double time) {
    const mkv_clock *clock = &reader->clock;
    if (reader->ticks_per_second > 0)
        return time / reader->ticks_per_second / reader->about->time_unit;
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

/* Times that have been given out cannot be taken back, so ways that differ from the chosen one drop out. */
static mkv_status choose_way(mkv_time_reader *reader, const mkv_table *table, const double *times,
                             size_t *chosen, mkv_error *error) {
    mkv_readings *readings = &reader->readings;
    size_t n = table->n_rows, best = mkv_tidiest_way(readings), rival = mkv_rival_way(readings);
    if (best == MKV_NOWHERE)
        return mkv_refuse_unread(readings, table, error);
    for (size_t way = 0; way < readings->count; way++) {
        size_t row = way == best ? n : first_difference(times + best * n, times + way * n, n);
        if (row < n && way == rival)
            return mkv_refuse_rivals(&reader->clock, table, row, "the gaps between the rows depend", error);
        readings->is_ruled_out[way] |= row < n;
    }
    *chosen = best;
    return MKV_OK;
}

static void count_from_first(mkv_time_reader *reader, size_t way, double *times, size_t count) {
    for (size_t row = 0; row < count; row++) {
        if (isnan(reader->firsts[way]) && !isnan(times[row]))
            reader->firsts[way] = reader->clock.holds_dates ? floor(times[row] / MKV_DAY) * MKV_DAY : 0;
        times[row] -= reader->firsts[way];
    }
}

/* Fills times[way][row]. */
static void read_each_way(mkv_time_reader *reader, const mkv_table *table, double *times) {
    mkv_readings *readings = &reader->readings;
    for (size_t way = 0; way < readings->count; way++, times += table->n_rows) {
        size_t n_ways = readings->count;
        bool is_read = mkv_read_way(readings, way, &reader->clock, table, times);
        for (; n_ways < readings->count; n_ways++)
            reader->firsts[n_ways] = reader->firsts[0];
        if (is_read) {
            count_from_first(reader, way, times, table->n_rows);
            readings->disorder[way] = count_turns(times, table->n_rows);
        }
    }
}

mkv_status mkv_read_model_times(mkv_time_reader *reader, const mkv_table *table, double *values,
                                size_t stride, mkv_error *error) {
    if (mkv_clock_counts_seconds(&reader->clock) && !(reader->about->time_unit > 0))
        return mkv_refuse_cell(table, 0, *reader->clock.columns, error,
                               "is a date or a time of day, but the model's times are plain numbers (give it "
                               "a \"time_unit\", such as \"seconds\")");
    if (mkv_clock_has_part(&reader->clock, 7.0 * MKV_DAY) ||
        (*reader->clock.units > 1 && !mkv_clock_counts_seconds(&reader->clock) &&
         mkv_clock_has_part(&reader->clock, MKV_DAY)))
        return mkv_refuse_cell(
            table, 0, *reader->clock.columns, error,
            "goes with weeks or days of the year, whose gaps are unclear (write the times as dates "
            "or as numbers, or take even steps with --time none)");
    double *times = calloc(MKV_N_DATE_ORDERS * table->n_rows + 1, sizeof *times);
    if (!times)
        return mkv_io_no_memory(error);
    read_each_way(reader, table, times);
    size_t way = 0;
    mkv_status status = choose_way(reader, table, times, &way, error);
    reader->origin = isnan(reader->origin) ? reader->firsts[way] : reader->origin;
    for (size_t row = 0; !status && row < table->n_rows; row++)
        values[row * stride] = in_units(reader, times[way * table->n_rows + row] + reader->origin);
    free(times);
    return status;
}
