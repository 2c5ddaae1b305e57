/* Rows that run backwards are reversed, ties and all. Rows that run both ways are sorted, but only if the
 * column is surely a time: repeats in disorder more likely mean several sequences, or clocks that went back.
 */
#include "order.h"

#include <math.h>

typedef enum { FORWARDS, BACKWARDS, BOTH_WAYS } direction;

typedef struct {
    const mkv_table *table;
    const mkv_clock *clock;
    mkv_row_list list;
    double *times;
    mkv_time_reading reading;

    direction worst;
    size_t first_fall, n_falls, n_turns, n_ties; /* the first is a row of the table */
    size_t tied_row, untimed_row;                /* in a sequence that had to be sorted, or MKV_NOWHERE */
    size_t n_breaks;                             /* in the order of the file, once it is sorted */
    bool has_rise, is_uneven;
} ordering;

static int by_time(const void *left, const void *right, void *context) {
    const double *times = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return times[a] != times[b] ? (times[a] > times[b]) - (times[a] < times[b]) : (a > b) - (a < b);
}

static direction find_direction(ordering *work, const size_t *rows, size_t length) {
    size_t n_rises = 0, n_falls = 0;
    double last = NAN;
    for (size_t i = 0; i < length; i++) {
        double time = work->times[rows[i]];
        n_rises += time > last;
        work->n_ties += time == last;
        if (time < last && n_falls++ == 0 && rows[i] < work->first_fall)
            work->first_fall = rows[i];
        last = isnan(time) ? last : time;
    }
    work->n_falls = n_falls > work->n_falls ? n_falls : work->n_falls;
    work->n_turns += n_falls < n_rises ? n_falls : n_rises;
    work->has_rise |= n_rises > 0;
    return n_falls == 0 ? FORWARDS : n_rises == 0 ? BACKWARDS : BOTH_WAYS;
}

static void reverse(size_t *rows, size_t length) {
    for (size_t *low = rows, *high = rows + length - 1; low < high; low++, high--) {
        size_t row = *low;
        *low = *high;
        *high = row;
    }
}

static void sort(ordering *work, size_t *rows, size_t length) {
    const double *times = work->times;
    for (size_t i = 0; i < length; i++)
        if (isnan(times[rows[i]])) {
            work->untimed_row = rows[i];
            return;
        }
    qsort_r(rows, length, sizeof *rows, by_time, work->times);
    for (size_t i = 1; i < length; i++) {
        double gap = times[rows[i]] - times[rows[i - 1]], usual = times[rows[1]] - times[rows[0]];
        work->tied_row = gap == 0 && rows[i] < work->tied_row ? rows[i] : work->tied_row;
        work->n_breaks += rows[i] != rows[i - 1] + 1 && rows[i] + 1 != rows[i - 1];
        work->is_uneven |= !(fabs(gap - usual) < 1e-3 * usual);
    }
}

/* Orders a copy of the rows by one reading of the dates. False if some cell cannot be read so. */
static bool try_order(ordering *work, mkv_date_order order, size_t *rows) {
    *work = (ordering){work->table,
                       work->clock,
                       work->list,
                       work->times,
                       mkv_time_reading_in(order),
                       .first_fall = MKV_NOWHERE,
                       .tied_row = MKV_NOWHERE,
                       .untimed_row = MKV_NOWHERE};
    mkv_read_times(work->clock, work->table, &work->reading, work->times);
    if (work->reading.unread_row != MKV_NOWHERE)
        return false;
    memcpy(rows, work->list.rows, work->list.n_rows * sizeof *rows);
    for (size_t s = 0; s < work->list.n_sequences; rows += work->list.lengths[s++]) {
        direction own = find_direction(work, rows, work->list.lengths[s]);
        work->worst = own > work->worst ? own : work->worst;
        if (own == BACKWARDS)
            reverse(rows, work->list.lengths[s]);
        if (own == BOTH_WAYS)
            sort(work, rows, work->list.lengths[s]);
    }
    return true;
}

mkv_status mkv_refuse_time(const mkv_table *table, const mkv_time_reading *reading, mkv_error *error) {
    return mkv_refuse_cell(
        table, reading->unread_row, reading->unread_column, error,
        "is not a date or a time like the others, so the order of the rows is unknown (write it as "
        "2024-01-31, or keep the file's order with --time none)");
}

static bool is_tidier(const ordering *a, const ordering *b) {
    return a->worst != BOTH_WAYS && b->worst == BOTH_WAYS;
}

/* 01/02/2024 is read in the way that all the dates allow or, if several do, in the way that has them in
 * order. Ways that give the same order need no choice, and a year that comes first is too rare to cause
 * doubt. Leaves the rows in `best`, and `worst` at FORWARDS if there are none to take. */
static mkv_status choose_reading(ordering *work, size_t *best, size_t *other, mkv_error *error) {
    mkv_date_order given = work->table->date_order, last = given ? given : MKV_YEAR_FIRST;
    size_t size = work->list.n_rows * sizeof *best;
    ordering chosen = *work, furthest = *work;
    bool is_read = false, is_in_doubt = false;
    for (mkv_date_order order = given ? given : MKV_DAY_FIRST; order <= last; order++) {
        if (!try_order(work, order, other)) {
            furthest = work->reading.unread_row >= furthest.reading.unread_row ? *work : furthest;
        } else if (!is_read || is_tidier(work, &chosen)) {
            memcpy(best, other, size);
            chosen = *work;
            is_read = true;
            is_in_doubt = false;
        } else if (!is_tidier(&chosen, work) && order != MKV_YEAR_FIRST) {
            is_in_doubt |= memcmp(best, other, size) != 0;
        }
        if (!work->reading.has_doubt)
            break;
    }
    *work = chosen;
    if (!is_read && work->clock->trust >= MKV_SURE_TIME)
        return mkv_refuse_time(work->table, &furthest.reading, error);
    if (is_in_doubt)
        return mkv_refuse_cell(
            work->table, *work->list.rows, *work->clock->columns, error,
            "could have its day or its month first, and the order of the rows depends on it (say "
            "which with --date-order dmy, mdy or ymd)");
    return MKV_OK;
}

/* A doubtful column counts only if it is a plain countdown, or a shuffled count. Months that begin in July
 * fall just once. */
static bool is_convincing(const ordering *work) {
    bool is_countdown = work->worst == BACKWARDS && !work->has_rise;
    if (work->clock->trust == MKV_POSSIBLE_TIME)
        return is_countdown ? work->n_ties == 0
                            : work->worst == BOTH_WAYS && !work->is_uneven && work->n_falls > 1;
    return work->clock->trust > MKV_LIKELY_TIME || is_countdown || !work->is_uneven;
}

/* A few long runs that sorting would shuffle together. */
static bool is_several_series(const ordering *work) {
    return work->list.n_sequences == 1 && work->is_uneven && 10 * work->n_turns < work->list.n_rows &&
           work->n_breaks > 4 * work->n_turns + 4;
}

static mkv_status check_order(const ordering *work, mkv_error *error) {
    size_t column = *work->clock->columns;
    const char *name = mkv_table_name(work->table, column);
    if (work->untimed_row != MKV_NOWHERE)
        return mkv_refuse_cell(
            work->table, work->untimed_row, column, error,
            "gives this row no place among rows that are out of time order (give it a time, or keep "
            "the file's order with --time none)");
    bool has_tie = work->tied_row != MKV_NOWHERE;
    if ((has_tie || is_several_series(work)) && work->clock->trust < MKV_NAMED_TIME)
        return mkv_refuse_cell(
            work->table, has_tie ? work->tied_row : work->first_fall, column, error,
            "%s (if there are several sequences, name "
            "their column with --sequence; otherwise sort with --time \"%s\", or keep the file's "
            "order with --time none)",
            has_tie ? "comes twice, and the times are out of order" : "goes back over times that have passed",
            name);
    if (!is_convincing(work))
        return mkv_refuse_cell(
            work->table, work->first_fall, column, error,
            "is out of order (sort by this column with --time \"%s\", or keep the file's order with "
            "--time none)",
            name);
    return MKV_OK;
}

void mkv_tell_of_ties(const mkv_table *table, const mkv_clock *clock, mkv_row_list list, size_t n_ties,
                      const mkv_notes *notes) {
    if (clock->trust == MKV_SURE_TIME && list.n_sequences == 1 && n_ties + 1 < list.n_rows &&
        3 * n_ties >= list.n_rows)
        mkv_io_note(
            notes,
            "%s: column \"%s\" has each time more than once (if there are several sequences, name their "
            "column with --sequence)",
            table->source, mkv_table_name(table, *clock->columns));
}

mkv_status mkv_put_in_time_order(const mkv_table *table, const mkv_clock *clock, mkv_row_list list,
                                 const mkv_notes *notes, mkv_error *error) {
    if (clock->trust == MKV_NO_TIME || list.n_rows == 0)
        return MKV_OK;
    double *times = malloc(table->n_rows * sizeof *times);
    size_t *rows = malloc(2 * list.n_rows * sizeof *rows);
    ordering work = {table, clock, list, times};
    mkv_status status =
        times && rows ? choose_reading(&work, rows, rows + list.n_rows, error) : mkv_io_no_memory(error);
    bool is_ignored = work.worst == FORWARDS || (clock->trust == MKV_POSSIBLE_TIME &&
                                                 (!is_convincing(&work) || work.untimed_row != MKV_NOWHERE));
    if (!status && !is_ignored && !(status = check_order(&work, error))) {
        memcpy(list.rows, rows, list.n_rows * sizeof *rows);
        mkv_io_note(
            notes,
            "%s:%zu: column \"%s\" %s, so the rows are taken in time order (--time none keeps the file's)",
            table->source, table->lines[work.first_fall + 1], mkv_table_name(table, *clock->columns),
            work.worst == BACKWARDS ? "runs newest first" : "is out of order");
    }
    if (!status)
        mkv_tell_of_ties(table, clock, list, work.n_ties, notes);
    free(times);
    free(rows);
    return status;
}
