#include "clock.h"

#include "cell.h"
#include "date.h"
#include "numbers.h"
#include "stamps.h"

#include <math.h>

constexpr int TELLING_CELLS = 16;
constexpr int MOST_CANDIDATES = 16;

#define YEAR_NAMES "year|yr|yyyy|#yy|jahr|année|año|anno"
#define MONTH_NAMES "month|mm|mo|monat|mois|mes"

/* Only their order matters, so every month may have 31 days. */
static const struct {
    const char *names;
    double seconds;
} PARTS[] = {{YEAR_NAMES, 372.0 * MKV_DAY},
             {"quarter|qtr", 93.0 * MKV_DAY},
             {MONTH_NAMES, 31.0 * MKV_DAY},
             {"week", 7.0 * MKV_DAY},
             {"day|dd|dy|tag|jour", MKV_DAY},
             {"hour|hr|hh", 3600},
             {"minute|mn", 60},
             {"second", 1}};

/* A name may end in its unit, as in "time (s)" or "time_ms". */
static bool is_called(const mkv_table *table, size_t column, const char *names) {
    const char *name = mkv_table_name(table, column);
    name += strspn(name, " ");
    size_t length = strcspn(name, "([");
    while (length > 0 && name[length - 1] == ' ')
        length--;
    const char *unit = memrchr(name, '_', length);
    if (unit && mkv_is_one_of(unit + 1, (size_t)(name + length - unit - 1), "s|ms|us|ns|sec|utc"))
        length = (size_t)(unit - name);
    return mkv_is_one_of(name, length, names);
}

typedef enum { OTHER_CELLS, NUMBERS, TIMES_OF_DAY, DATES, NO_CELLS } content;

static content content_of(const mkv_table *table, size_t column) {
    size_t counts[NO_CELLS] = {}, total = 0;
    for (size_t row = 0; row < table->n_rows && total < TELLING_CELLS; row++) {
        const char *cell = mkv_cell_of(table, row, column);
        mkv_date date;
        if (mkv_is_missing_number(cell))
            continue;
        total++;
        if (mkv_read_date(cell, &date))
            counts[date.n_numbers > 0 ? DATES : TIMES_OF_DAY]++;
        else
            counts[mkv_is_amount(cell) ? NUMBERS : OTHER_CELLS]++;
    }
    content most = DATES;
    for (content kind = OTHER_CELLS; kind < DATES; kind++)
        most = counts[kind] > counts[most] ? kind : most;
    if (most == NUMBERS && mkv_holds_compact_dates(table, column, false))
        return DATES;
    return total > 0 ? most : NO_CELLS;
}

static const char SURE_NAMES[] =
    "date|datetime|date time|date_time|timestamp|time stamp|unix|unix_time|unixtime|datum|fecha|" YEAR_NAMES;
static const char POSSIBLE_NAMES[] =
    "t|ts|step|timestep|tick|frame|period|epoch|quarter|month|week|day|hour|minute|second|"
    "seconds|sec|elapsed|trial";

mkv_time_trust mkv_time_trust_of(const mkv_table *table, size_t column) {
    content kind = table->format == MKV_TABLE ? content_of(table, column) : NO_CELLS;
    if (kind == NO_CELLS)
        return MKV_NO_TIME;
    if (kind == DATES || is_called(table, column, SURE_NAMES))
        return MKV_SURE_TIME;
    if (kind != OTHER_CELLS && (is_called(table, column, "time") || mkv_holds_unix_times(table, column)))
        return MKV_LIKELY_TIME;
    bool is_possible = kind == NUMBERS && (is_called(table, column, POSSIBLE_NAMES) ||
                                           (column == 0 && mkv_opens_with_times(table)));
    return is_possible || kind == TIMES_OF_DAY ? MKV_POSSIBLE_TIME : MKV_NO_TIME;
}

bool mkv_table_is_sure_time(const mkv_table *table, size_t column) {
    return mkv_time_trust_of(table, column) >= MKV_LIKELY_TIME;
}

static void add_part(mkv_clock *clock, size_t column, double unit) {
    clock->columns[clock->n_parts] = column;
    clock->units[clock->n_parts] = unit;
    clock->n_parts += clock->n_parts + 1 < MKV_MOST_TIME_PARTS;
}

static bool has_own_clock(const mkv_table *table, size_t column) {
    mkv_date date;
    for (size_t row = 0; row < table->n_rows && row < TELLING_CELLS; row++) {
        const char *cell = mkv_cell_of(table, row, column);
        if ((mkv_read_compact_date(cell, &date) || mkv_read_date(cell, &date)) && date.has_clock)
            return true;
    }
    return false;
}

static size_t find_part(const mkv_table *table, const char *names, const bool *is_taken) {
    for (size_t column = 0; column < table->n_columns; column++)
        if (!is_taken[column] && is_called(table, column, names))
            return column;
    return MKV_NOWHERE;
}

/* A month makes a quarter or a week redundant. */
static void add_finer_parts(const mkv_table *table, size_t column, const bool *is_taken, mkv_clock *clock) {
    bool is_year = !clock->holds_dates && is_called(table, column, PARTS->names);
    add_part(clock, column, is_year ? PARTS->seconds : 1);
    if (!is_year && (!clock->holds_dates || has_own_clock(table, column)))
        return;
    bool has_month = find_part(table, MONTH_NAMES, is_taken) != MKV_NOWHERE;
    size_t next = column + 1 < table->n_columns && !is_taken[column + 1] ? column + 1 : MKV_NOWHERE;
    size_t time = next != MKV_NOWHERE && content_of(table, next) == TIMES_OF_DAY
                      ? next
                      : find_part(table, "time", is_taken);
    bool has_time = time != MKV_NOWHERE && content_of(table, time) == TIMES_OF_DAY;
    for (size_t i = 1; i < MKV_COUNT_OF(PARTS); i++) {
        double unit = PARTS[i].seconds;
        size_t part = find_part(table, PARTS[i].names, is_taken);
        bool is_needed = unit < MKV_DAY
                             ? !has_time
                             : is_year && (has_month ? unit == MKV_DAY || unit == 31.0 * MKV_DAY : true);
        if (part != MKV_NOWHERE && is_needed &&
            (content_of(table, part) == NUMBERS || content_of(table, part) == TIMES_OF_DAY ||
             unit > 7.0 * MKV_DAY))
            add_part(clock, part, unit);
    }
    if (is_year && clock->n_parts == 1 && next != MKV_NOWHERE &&
        mkv_period_in(mkv_cell_of(table, 0, next)) > 0)
        add_part(clock, next, 7.0 * MKV_DAY);
    if (has_time)
        add_part(clock, time, 1);
}

static bool is_constant(const mkv_table *table, size_t column) {
    for (size_t row = 1; row < table->n_rows; row++)
        if (strcmp(mkv_cell_of(table, row, column), mkv_cell_of(table, 0, column)) != 0)
            return false;
    return true;
}

/* Among several columns of dates, such as of birth and of a visit, none is sure unless its name says so.
 * One that has not moved in the rows so far is a last resort. */
static size_t choose_column(const mkv_table *table, const bool *is_taken, mkv_time_trust *trust) {
    size_t best = MKV_NOWHERE, n_dated = 0, n_candidates = 0;
    int best_merit = 0;
    for (size_t column = 0; column < table->n_columns && n_candidates < MOST_CANDIDATES; column++) {
        mkv_time_trust own = is_taken[column] ? MKV_NO_TIME : mkv_time_trust_of(table, column);
        if (own == MKV_NO_TIME)
            continue;
        bool has_dates = content_of(table, column) == DATES,
             is_named = is_called(table, column, SURE_NAMES) || is_called(table, column, "time");
        n_candidates++;
        mkv_clock parts = {.holds_dates = has_dates};
        add_finer_parts(table, column, is_taken, &parts);
        bool is_still = parts.n_parts == 1 && is_constant(table, column);
        if (is_still && !table->has_more)
            continue;
        int merit = 32 * !is_still + 4 * (int)own + 2 * has_dates + is_named;
        n_dated += has_dates && !is_named && !is_still;
        if (merit > best_merit) {
            best = column;
            best_merit = merit;
            *trust = own;
        }
    }
    *trust = n_dated > 1 && best_merit % 2 == 0 ? MKV_LIKELY_TIME : *trust;
    return best;
}

/* 0 if it has none. */
static long year_within(const char *text) {
    while (*(text += strcspn(text, "0123456789"))) {
        char *end;
        long number = strtol(text, &end, 10);
        if (end - text == 4 && number >= 1800 && number < 2100)
            return number;
        text = end;
    }
    return 0;
}

/* Dates in a spelling that is not known still show their years and, within one, the days that they begin
 * with. */
static bool seems_newest_first(const mkv_table *table, size_t column) {
    const char *above = mkv_cell_of(table, 0, column);
    long first = year_within(above), last = first, trend = 0;
    for (size_t row = 1; last > 0 && row < table->n_rows; row++) {
        const char *cell = mkv_cell_of(table, row, column);
        long year = year_within(cell), day = strtol(cell, nullptr, 10),
             day_above = strtol(above, nullptr, 10);
        last = year <= last ? year : 0;
        trend += (day > day_above) - (day < day_above);
        above = cell;
    }
    return last > 0 && (last < first || (trend < 0 && mkv_has_foreign_month(above)));
}

static mkv_status refuse_unread_dates(const mkv_table *table, const bool *is_taken, mkv_error *error) {
    for (size_t column = 0; table->format == MKV_TABLE && column < table->n_columns; column++) {
        bool is_foreign = mkv_has_foreign_month(mkv_cell_of(table, 0, column));
        if (!is_taken[column] && (column == 0 || is_foreign) && seems_newest_first(table, column))
            return mkv_refuse_cell(table, 0, column, error,
                                   "seems to be the newest of dates that cannot be read%s (write them as "
                                   "2024-01-31, " MKV_OR_NO_TIME ")",
                                   is_foreign ? ", since only English names of months are known" : "");
    }
    return MKV_OK;
}

mkv_status mkv_find_clock(const mkv_table *table, const char *name, const bool *is_taken, mkv_clock *clock,
                          mkv_error *error) {
    *clock = (mkv_clock){name ? MKV_NAMED_TIME : MKV_NO_TIME};
    size_t column = name ? MKV_NOWHERE : choose_column(table, is_taken, &clock->trust);
    mkv_status status = name ? mkv_table_find(table, name, &column, error) : MKV_OK;
    if (status || column == MKV_NOWHERE)
        return status ? status : refuse_unread_dates(table, is_taken, error);
    content kind = content_of(table, column);
    clock->holds_dates = kind == DATES;
    clock->turns_daily = kind == TIMES_OF_DAY;
    clock->is_stamped =
        kind == DATES ? mkv_holds_compact_dates(table, column, true) : mkv_holds_unix_times(table, column);
    add_finer_parts(table, column, is_taken, clock);
    mkv_number_reader numbers = {column};
    status = kind == NUMBERS ? mkv_find_mark(&numbers, table, error) : MKV_OK;
    clock->mark = numbers.mark == ',' ? ',' : '.';
    return clock->trust > MKV_POSSIBLE_TIME ? status : MKV_OK;
}

void mkv_expect_dates(const mkv_table *table, const bool *is_taken, mkv_clock *clock) {
    size_t column = *clock->columns;
    if (mkv_clock_counts_seconds(clock) || !mkv_holds_compact_dates(table, column, true))
        return;
    *clock = (mkv_clock){clock->trust, .holds_dates = true, .is_stamped = true, .mark = '.'};
    add_finer_parts(table, column, is_taken, clock);
}

bool mkv_clock_has_part(const mkv_clock *clock, double unit) {
    for (size_t part = 0; part < clock->n_parts; part++)
        if (clock->units[part] == unit)
            return true;
    return false;
}

bool mkv_clock_counts_seconds(const mkv_clock *clock) {
    return clock->holds_dates || clock->turns_daily ||
           (mkv_clock_has_part(clock, 31.0 * MKV_DAY) && mkv_clock_has_part(clock, MKV_DAY));
}

/* A jump of most of a day is midnight. */
static double across_midnight(mkv_time_reading *reading, double seconds) {
    double jump = seconds + reading->days_passed - reading->last_time;
    reading->days_passed += jump < -0.75 * MKV_DAY ? MKV_DAY : jump > 0.75 * MKV_DAY ? -MKV_DAY : 0;
    return reading->last_time = seconds + reading->days_passed;
}

static bool read_part(const mkv_clock *clock, size_t part, const char *cell, mkv_time_reading *reading,
                      double *seconds) {
    mkv_date date;
    mkv_amount amount;
    bool must_be_date = part == 0 && clock->holds_dates;
    if (!must_be_date && mkv_read_number(cell, clock->mark, seconds)) {
        *seconds *= clock->units[part];
    } else if ((must_be_date && clock->is_stamped && mkv_read_compact_date(cell, &date)) ||
               (mkv_read_date(cell, &date) && (date.n_numbers > 0) == must_be_date)) {
        *seconds = mkv_date_seconds(&date, reading->order, &reading->year);
        *seconds = clock->turns_daily ? across_midnight(reading, *seconds) : *seconds;
        reading->has_doubt |= !mkv_date_is_clear(&date);
    } else if (part > 0 && mkv_period_in(cell) > 0) {
        *seconds = mkv_period_in(cell) * clock->units[part];
    } else {
        *seconds = !must_be_date && mkv_read_amount(cell, clock->mark, &amount)
                       ? amount.value * clock->units[part]
                       : NAN;
    }
    return isfinite(*seconds);
}

void mkv_read_times(const mkv_clock *clock, const mkv_table *table, mkv_time_reading *reading,
                    double *times) {
    for (size_t row = 0; row < table->n_rows; row++) {
        times[row] = 0;
        for (size_t part = 0; part < clock->n_parts; part++) {
            const char *cell = mkv_cell_of(table, row, clock->columns[part]);
            double seconds = NAN;
            if (!mkv_is_missing_number(cell) && !read_part(clock, part, cell, reading, &seconds)) {
                reading->unread_row = row;
                reading->unread_column = clock->columns[part];
                return;
            }
            times[row] += seconds;
        }
    }
}
