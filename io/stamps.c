#include "stamps.h"

#include "date.h"
#include "headings.h"
#include "number.h"

#include <math.h>

constexpr int TELLING_CELLS = 16;
constexpr int TELLING_DATES = 500;

static const char DATE_WORDS[] = "dt|day|month|period|ym|ymd|timestamp|datum|fecha";
static const char INSTANT_WORDS[] = "date|datetime|timestamp|ts|unix|epoch|utc|at|datum|fecha";
static const char EVENT_WORDS[] = "open|close|start|end|event|trade";
static const char ID_WORDS[] = "id|no|nr|number|key|code|serial";
static const char DURATION_WORDS[] = "response|reaction|elapsed|duration|latency|delay|wait|run|cpu|total";

/* A spreadsheet may have parted its thousands. */
static bool read_stamp(const mkv_table *table, size_t row, size_t column, double *number) {
    const char *cell = mkv_cell_of(table, row, column);
    mkv_amount amount = {};
    bool is_read = mkv_read_amount(cell, '.', &amount) || mkv_read_amount(cell, ',', &amount);
    *number = amount.value;
    return is_read && !*amount.unit;
}

typedef struct {
    size_t n_cells, n_rises, n_falls;
    double last;
} course;

static void follow(course *seen, double number) {
    seen->n_rises += seen->n_cells > 0 && number > seen->last;
    seen->n_falls += seen->n_cells > 0 && number < seen->last;
    seen->n_cells++;
    seen->last = number;
}

/* It may turn back where another sequence begins. */
static bool runs_one_way(const course *seen) {
    return seen->n_rises + seen->n_falls > 1 &&
           (4 * seen->n_falls <= seen->n_rises || 4 * seen->n_rises <= seen->n_falls);
}

/* Under the name of a date, a few that are none are slips, to be refused when they are read. Six digits under
 * another name could be a count, until they pass a New Year. */
bool mkv_holds_compact_dates(const mkv_table *table, size_t column, bool is_expected) {
    const char *name = mkv_table_name(table, column);
    bool is_named = strcasestr(name, "date") || strcasestr(name, "yyyymm") || mkv_has_word(name, DATE_WORDS),
         may_be_count = true;
    course dates = {};
    size_t n_others = 0;
    for (size_t row = 0; row < table->n_rows && row < TELLING_DATES && (is_named || n_others == 0); row++) {
        mkv_date date;
        double number;
        if (!read_stamp(table, row, column, &number))
            continue;
        if (!mkv_read_compact_date(mkv_cell_of(table, row, column), &date)) {
            n_others++;
            continue;
        }
        may_be_count &= date.n_numbers == 2 && (dates.n_cells == 0 || fabs(number - dates.last) < 12);
        follow(&dates, number);
    }
    if (is_named)
        return dates.n_cells > 3 * n_others;
    return dates.n_cells > 0 && n_others == 0 &&
           (is_expected || (runs_one_way(&dates) && !may_be_count && !mkv_has_word(name, ID_WORDS)));
}

/* From 1989 to 2049. */
static bool is_unix_time(double number) {
    while (number >= 6e11 && number < 2.5e18)
        number /= 1000;
    return number >= 6e8 && number < 2.5e9;
}

/* A "time" may be a duration in nanoseconds, but that would not run one way. */
bool mkv_holds_unix_times(const mkv_table *table, size_t column) {
    const char *name = mkv_table_name(table, column);
    bool is_time = strcasestr(name, "time") || strcasestr(name, "date"),
         is_instant = mkv_has_word(name, INSTANT_WORDS) || (is_time && mkv_has_word(name, EVENT_WORDS));
    if ((!is_time && !is_instant) || mkv_has_word(name, ID_WORDS) || mkv_has_word(name, DURATION_WORDS))
        return false;
    course times = {};
    double number;
    for (size_t row = 0; row < table->n_rows && row < TELLING_CELLS; row++)
        if (read_stamp(table, row, column, &number)) {
            if (!is_unix_time(number))
                return false;
            follow(&times, number);
        }
    return is_instant ? times.n_cells > 0 : runs_one_way(&times);
}

/* A year, a year with two or four more digits, or Unix time. */
static bool looks_like_time(double number) {
    bool is_date = false;
    for (int scale = 1; scale <= 10000; scale *= 100)
        is_date |= number >= 1800 * scale && number < 2100 * scale;
    return is_unix_time(number) || (is_date && number == floor(number));
}

bool mkv_opens_with_times(const mkv_table *table) {
    course times = {};
    double number;
    for (size_t row = 0; row < table->n_rows && row < TELLING_CELLS; row++) {
        if (!read_stamp(table, row, 0, &number) || !looks_like_time(number))
            return false;
        follow(&times, number);
    }
    return table->n_columns > 1 && (times.n_rises == 0) != (times.n_falls == 0);
}
