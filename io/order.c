/* Rows that run backwards are reversed, ties and all. Rows that run both ways are sorted, but only if the
 * column is surely a time: repeats in disorder more likely mean several sequences, or clocks that
 * went back. */
#include "order.h"

#include "readings.h"
#include "trend.h"

/* The rows in the order that one way of reading their times gives. */
typedef struct {
    const mkv_table *table;
    const mkv_clock *clock;
    mkv_row_list list; /* a copy */
    mkv_trend trend;
    size_t n_turns; /* against the main direction of each sequence */

    /* Of the sequences that had to be sorted. */
    size_t tied_row, untimed_row; /* or MKV_NOWHERE */
    size_t n_breaks;              /* neighbours that were not so in the file */
    bool is_uneven;
} ordering;

static int by_time(const void *left, const void *right, void *context) {
    const double *times = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return times[a] != times[b] ? (times[a] > times[b]) - (times[a] < times[b]) : (a > b) - (a < b);
}

static void reverse(size_t *rows, size_t length) {
    for (size_t *low = rows, *high = rows + length - 1; low < high; low++, high--) {
        size_t row = *low;
        *low = *high;
        *high = row;
    }
}

static void sort(ordering *work, double *times, size_t *rows, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (isnan(times[rows[i]])) {
            work->untimed_row = rows[i];
            return;
        }
    qsort_r(rows, length, sizeof *rows, by_time, times);
    for (size_t i = 1; i < length; i++) {
        double gap = times[rows[i]] - times[rows[i - 1]], usual = times[rows[1]] - times[rows[0]];
        work->tied_row = gap == 0 && rows[i] < work->tied_row ? rows[i] : work->tied_row;
        work->n_breaks += rows[i] != rows[i - 1] + 1 && rows[i] + 1 != rows[i - 1];
        work->is_uneven |= !(fabs(gap - usual) < 1e-3 * usual);
    }
}

static void arrange(ordering *work, double *times, size_t *rows) {
    for (const size_t *length = work->list.lengths; length < work->list.lengths + work->list.n_sequences;
         rows += *length++) {
        mkv_time_span span = MKV_NEW_SPAN;
        mkv_trend_add(&work->trend, &span, times, rows, *length);
        work->n_turns += span.n_falls < span.n_rises ? span.n_falls : span.n_rises;
        if (span.n_falls > 0 && span.n_rises == 0)
            reverse(rows, *length);
        else if (span.n_falls > 0)
            sort(work, times, rows, *length);
    }
}

/* A doubtful column moves rows only if it is a countdown, or a shuffled count. */
static bool moves_rows(const ordering *work) {
    bool is_shuffled_count = work->n_turns > 0 && !work->is_uneven && work->untimed_row == MKV_NOWHERE;
    return mkv_goes_back(&work->trend, work->clock) &&
           (work->clock->trust > MKV_POSSIBLE_TIME || mkv_is_countdown(&work->trend) || is_shuffled_count);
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
            "gives this row no place among rows that are out of time order (give it a time, " MKV_OR_NO_TIME
            ")");
    bool has_tie = work->tied_row != MKV_NOWHERE;
    if ((has_tie || is_several_series(work)) && work->clock->trust < MKV_NAMED_TIME)
        return mkv_refuse_cell(
            work->table, has_tie ? work->tied_row : work->trend.fall_row, column, error,
            "%s (if there are several sequences, name "
            "their column with --sequence; otherwise sort with --time \"%s\", " MKV_OR_NO_TIME ")",
            has_tie ? "comes twice, and the times are out of order" : "goes back over times that have passed",
            name);
    if (work->clock->trust == MKV_LIKELY_TIME && work->is_uneven)
        return mkv_refuse_cell(work->table, work->trend.fall_row, column, error,
                               "is out of order (sort by this column with --time \"%s\", " MKV_OR_NO_TIME ")",
                               name);
    return MKV_OK;
}

static mkv_status adopt(const ordering *work, size_t *rows, const mkv_notes *notes, mkv_error *error) {
    const mkv_table *table = work->table;
    if (moves_rows(work)) {
        if (check_order(work, error))
            return MKV_BAD_DATA;
        memcpy(rows, work->list.rows, work->list.n_rows * sizeof *rows);
        mkv_io_note(
            notes,
            "%s:%zu: column \"%s\" %s, so the rows are taken in time order (--time none keeps the file's)",
            table->source, table->lines[work->trend.fall_row + 1],
            mkv_table_name(table, *work->clock->columns),
            work->n_turns == 0 ? "runs newest first" : "is out of order");
    }
    mkv_tell_of_ties(&work->trend, work->clock, table, work->list.n_sequences, notes);
    return MKV_OK;
}

/* Arranges the rows by each way that can be read, and takes the tidiest: one where no sequence needs sorting.
 * Rivals that give the same order need no choice. */
static mkv_status choose(ordering *orderings, double *times, size_t *rows, const mkv_notes *notes,
                         mkv_error *error) {
    const mkv_table *table = orderings->table;
    const mkv_clock *clock = orderings->clock;
    size_t size = orderings->list.n_rows * sizeof *rows;
    mkv_readings readings = mkv_readings_of(table);
    for (size_t way = 0; way < readings.count; way++) {
        ordering *work = &orderings[way];
        if (!mkv_read_way(&readings, way, clock, table, times))
            continue;
        size_t *copy = malloc(size);
        if (!copy)
            return mkv_io_no_memory(error);
        arrange(work, times, memcpy(copy, rows, size));
        work->list.rows = copy;
        readings.disorder[way] = work->n_turns > 0;
    }
    size_t best = mkv_tidiest_way(&readings), rival = mkv_rival_way(&readings);
    if (best == MKV_NOWHERE)
        return mkv_clock_must_be_read(clock) ? mkv_refuse_unread(&readings, table, error) : MKV_OK;
    if (rival != MKV_NOWHERE && memcmp(orderings[best].list.rows, orderings[rival].list.rows, size) != 0)
        return mkv_refuse_rivals(clock, table, *rows, "the order of the rows depends", error);
    return adopt(&orderings[best], rows, notes, error);
}

mkv_status mkv_put_in_time_order(const mkv_table *table, const mkv_clock *clock, mkv_row_list list,
                                 const mkv_notes *notes, mkv_error *error) {
    if (clock->trust == MKV_NO_TIME || list.n_rows == 0)
        return MKV_OK;
    ordering orderings[MKV_N_DATE_ORDERS];
    for (size_t way = 0; way < MKV_N_DATE_ORDERS; way++)
        orderings[way] = (ordering){table,
                                    clock,
                                    {nullptr, list.lengths, list.n_rows, list.n_sequences},
                                    MKV_NEW_TREND,
                                    .tied_row = MKV_NOWHERE,
                                    .untimed_row = MKV_NOWHERE};
    double *times = malloc(table->n_rows * sizeof *times);
    mkv_status status = times ? choose(orderings, times, list.rows, notes, error) : mkv_io_no_memory(error);
    for (size_t way = 0; way < MKV_N_DATE_ORDERS; way++)
        free(orderings[way].list.rows);
    free(times);
    return status;
}
