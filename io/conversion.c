#include "conversion.h"

#include "cell.h"
#include "date.h"
#include "order.h"
#include "spelling.h"

#include <math.h>

/* After the readers of the selection's columns. */
enum { LABELS, WEIGHTS, N_EXTRAS };

static mkv_status find_columns(mkv_conversion *work, mkv_error *error) {
    const mkv_selection *selection = work->selection;
    size_t n = selection->n_columns;
    for (size_t c = 0; c < n + N_EXTRAS; c++) {
        const mkv_column *about = c < n             ? &selection->columns[c]
                                  : c == n + LABELS ? &selection->labels
                                                    : &work->weights;
        size_t *column = &work->table_column[c];
        mkv_status status = about->name ? mkv_table_find(work->table, about->name, column, error) : MKV_OK;
        if (status)
            return status;
        work->readers[c] =
            (mkv_column_reader){about, {*column}, {*column, about, c < n ? "symbol" : "state"}};
    }
    const char *sequence = selection->sequence ? selection->sequence : mkv_table_sequence(work->table);
    return sequence ? mkv_table_find(work->table, sequence, &work->sequence_column, error) : MKV_OK;
}

static const mkv_column *model_time_of(const mkv_selection *selection) {
    const mkv_column *last = selection->n_columns ? &selection->columns[selection->n_columns - 1] : nullptr;
    return last && last->kind == MKV_TIMES ? last : nullptr;
}

static mkv_status begin_times(mkv_conversion *work, mkv_error *error) {
    const mkv_column *about = model_time_of(work->selection);
    mkv_clock clock;
    mkv_status status = about ? mkv_conversion_find_clock(work, &clock, error) : MKV_OK;
    if (about && !status)
        work->times = mkv_time_reader_new(about, &clock, work->table);
    return status;
}

mkv_status mkv_conversion_begin(mkv_conversion *work, const mkv_table *table, const mkv_selection *selection,
                                const mkv_notes *notes, mkv_error *error) {
    size_t n_readers = selection->n_columns + N_EXTRAS;
    *work = (mkv_conversion){table,
                             selection,
                             notes,
                             {selection->weights, MKV_REALS},
                             calloc(n_readers, sizeof(mkv_column_reader)),
                             calloc(n_readers, sizeof(size_t)),
                             MKV_NOWHERE};
    mkv_status status =
        work->readers && work->table_column ? find_columns(work, error) : mkv_io_no_memory(error);
    return status ? status : begin_times(work, error);
}

void mkv_conversion_preview(mkv_conversion *work, const mkv_table *first_rows) {
    for (mkv_column_reader *reader = work->readers;
         reader < work->readers + work->selection->n_columns + N_EXTRAS; reader++)
        if (reader->about->name && reader->about->kind != MKV_SYMBOLS)
            mkv_find_mark(&reader->numbers, first_rows, nullptr);
}

static void free_block(mkv_conversion *work) {
    free(work->list);
    free(work->places);
    free(work->cells);
    free(work->values);
    free(work->labels);
}

void mkv_conversion_clear(mkv_conversion *work) {
    for (size_t c = 0; work->readers && c < work->selection->n_columns + N_EXTRAS; c++)
        mkv_symbol_reader_clear(&work->readers[c].symbols);
    free(work->readers);
    free(work->table_column);
    mkv_dictionary_clear(&work->ids);
    free(work->tallies);
    free(work->runs);
    free(work->lengths);
    free_block(work);
}

static bool reserve_block(mkv_conversion *work) {
    size_t n_rows = work->table->n_rows, row_size = work->selection->n_columns * sizeof(double);
    if (n_rows <= work->capacity)
        return true;
    free_block(work);
    work->capacity = n_rows;
    work->list = calloc(n_rows, sizeof(size_t));
    work->places = calloc(n_rows, sizeof(size_t));
    work->cells = calloc(n_rows, row_size);
    work->values = calloc(n_rows, row_size);
    work->labels = work->selection->labels.name ? calloc(n_rows, sizeof(size_t)) : nullptr;
    return work->list && work->places && work->cells && work->values &&
           (work->labels || !work->selection->labels.name);
}

static mkv_status read_column(mkv_conversion *work, size_t c, double *values, size_t stride,
                              mkv_error *error) {
    mkv_column_reader *reader = &work->readers[c];
    if (reader->about->kind == MKV_TIMES)
        return mkv_read_model_times(&work->times, work->table, values, stride, error);
    return reader->about->kind == MKV_SYMBOLS
               ? mkv_read_symbols(&reader->symbols, work->table, values, stride, error)
               : mkv_read_numbers(&reader->numbers, work->table, work->notes, values, stride, error);
}

mkv_status mkv_read_cells(mkv_conversion *work, mkv_error *error) {
    mkv_status status = reserve_block(work) ? MKV_OK : mkv_io_no_memory(error);
    for (size_t c = 0, n = work->selection->n_columns; c < n && !status; c++)
        status = read_column(work, c, work->cells + c, n, error);
    return status;
}

/* A row of nothing but separators is spacing if even its date or id is absent. Otherwise it is a step at
 * which every value is missing. */
static bool is_spacing(mkv_conversion *work, size_t row) {
    const mkv_table *table = work->table;
    if (table->n_columns == 1 || !mkv_row_is_empty(table, row))
        return false;
    bool has_other_columns = table->n_columns > work->selection->n_columns;
    if (!has_other_columns && !work->has_told_of_empty_row)
        mkv_io_note(work->notes, "%s:%zu: a row of empty cells counts as a step whose values are missing",
                    table->source, table->lines[row + 1]);
    work->has_told_of_empty_row = true;
    return has_other_columns;
}

static bool is_numbered(const mkv_conversion *work, size_t n_rows) {
    const mkv_table *table = work->table;
    for (size_t c = 0; c < work->selection->n_columns; c++)
        if (work->table_column[c] == 0)
            return false;
    for (size_t row = 0; row < n_rows; row++)
        if (!mkv_is_value(mkv_cell_of(table, row, 0)) && !mkv_row_is_empty(table, row))
            return false;
    return n_rows > 1 && !work->selection->keeps_order && mkv_table_is_index(table, 0);
}

/* A last row with no date or number of its own, where the others have one, is most likely a sum or a mean.
 * The first block speaks for the others. */
static mkv_status refuse_summary(mkv_conversion *work, mkv_error *error) {
    const mkv_table *table = work->table;
    size_t last = table->n_rows - 1;
    if (table->n_passed == 0 && table->has_more)
        work->was_numbered = is_numbered(work, table->n_rows);
    if (table->has_more || mkv_is_value(mkv_cell_of(table, last, 0)) ||
        !(table->n_passed ? work->was_numbered : is_numbered(work, last)))
        return MKV_OK;
    if (mkv_has_foreign_month(mkv_cell_of(table, last, 0)) && mkv_time_trust_of(table, 0) == MKV_SURE_TIME &&
        !work->selection->time)
        return MKV_OK; /* the clock will name the cause */
    return mkv_refuse_cell(
        table, last, 0, error,
        "is unlike those above it, so this last row may be a summary (remove it or, if it is a step "
        "and the rows run oldest first, say --time none)");
}

/* Lines of plain text may be wrapped, or may each be a sequence. */
static void tell_of_lines(const mkv_conversion *work) {
    const mkv_table *table = work->table;
    if ((table->format != MKV_WORDS && table->format != MKV_LETTERS) ||
        work->sequence_column != MKV_NOWHERE || table->n_passed > 0)
        return;
    size_t first = table->lines[1], last = table->lines[table->n_rows];
    if (last > first && table->n_rows > last - first + 1)
        mkv_io_note(work->notes,
                    "%s: the lines are read as one sequence (--sequence line makes each its own)",
                    table->source);
}

/* An id stands for the first with the same strict form. MKV_NOWHERE if out of memory. */
static size_t number_id(mkv_dictionary *ids, const char *id) {
    size_t number = mkv_dictionary_find(ids, id);
    const char *plain = id;
    while (number == MKV_NOWHERE && *plain && !(*plain & 0x80))
        plain++;
    if (number != MKV_NOWHERE || !*plain)
        return number != MKV_NOWHERE ? number : mkv_dictionary_add(ids, id);
    char *form = mkv_strict_form(id);
    number = form ? mkv_dictionary_add(ids, form) : MKV_NOWHERE;
    free(form);
    return number;
}

/* The sequence's run in this block, which may be new. MKV_NOWHERE if out of memory. */
static size_t run_of(mkv_conversion *work, size_t sequence) {
    if (sequence == MKV_NOWHERE ||
        !mkv_reserve(&work->tallies, &work->tally_capacity, sequence + 1, sizeof(mkv_tally)) ||
        !mkv_reserve(&work->runs, &work->run_capacity, work->n_runs + 1, sizeof(size_t)) ||
        !mkv_reserve(&work->lengths, &work->length_capacity, work->n_runs + 1, sizeof(size_t)))
        return MKV_NOWHERE;
    mkv_tally *tally = &work->tallies[sequence];
    if (sequence == work->n_sequences)
        work->tallies[work->n_sequences++] =
            (mkv_tally){.weight = work->selection->weights ? NAN : 1, .run = MKV_NOWHERE};
    if (tally->run >= work->n_runs || work->runs[tally->run] != sequence) {
        tally->run = work->n_runs++;
        work->runs[tally->run] = sequence;
        work->lengths[tally->run] = 0;
    }
    return tally->run;
}

/* Leaves each row's run in `places`. */
static mkv_status find_runs(mkv_conversion *work, mkv_error *error) {
    size_t column = work->sequence_column, run = MKV_NOWHERE;
    const char *last = "";
    work->n_runs = 0;
    for (size_t row = 0; row < work->table->n_rows; row++) {
        work->places[row] = MKV_EMPTY_ROW;
        if (is_spacing(work, row))
            continue;
        const char *id = column == MKV_NOWHERE ? "1" : mkv_cell_of(work->table, row, column);
        if (!*id)
            return mkv_refuse_cell(work->table, row, column, error,
                                   "is empty, so the row belongs to no sequence");
        if (id != last && strcmp(id, last) != 0 &&
            (run = run_of(work, number_id(&work->ids, id))) == MKV_NOWHERE)
            return mkv_io_no_memory(error);
        work->lengths[work->places[row] = run]++;
        last = id;
    }
    return MKV_OK;
}

/* A counting sort, during which `lengths` holds where each run goes on. */
static void sort_by_run(mkv_conversion *work) {
    size_t *next = work->lengths;
    work->n_listed = 0;
    for (size_t run = 0; run < work->n_runs; run++) {
        size_t length = next[run];
        next[run] = work->n_listed;
        work->n_listed += length;
    }
    for (size_t row = 0; row < work->table->n_rows; row++)
        if (work->places[row] != MKV_EMPTY_ROW)
            work->list[next[work->places[row]]++] = row;
    for (size_t run = work->n_runs; run-- > 0;) {
        mkv_tally *tally = &work->tallies[work->runs[run]];
        tally->last_line = work->table->lines[work->list[next[run] - 1] + 1];
        tally->n_rows += work->lengths[run] -= run > 0 ? next[run - 1] : 0;
    }
}

mkv_status mkv_list_rows(mkv_conversion *work, mkv_error *error) {
    mkv_status status = reserve_block(work) ? refuse_summary(work, error) : mkv_io_no_memory(error);
    if (status || (status = find_runs(work, error)))
        return status;
    sort_by_run(work);
    tell_of_lines(work);
    return MKV_OK;
}

/* What is modelled is not the time, but a covariate may be. A model's own time is sure, though it does not
 * say that rows out of order are one sequence, as naming it does. */
mkv_status mkv_conversion_find_clock(const mkv_conversion *work, mkv_clock *clock, mkv_error *error) {
    const mkv_column *own = model_time_of(work->selection);
    *clock = (mkv_clock){MKV_NO_TIME};
    if (work->selection->keeps_order && !own)
        return MKV_OK;
    bool *is_taken = calloc(work->table->n_columns, sizeof *is_taken);
    if (!is_taken)
        return mkv_io_no_memory(error);
    for (size_t c = 0; c < work->selection->n_columns + N_EXTRAS; c++)
        is_taken[work->table_column[c]] |=
            work->readers[c].about->name && work->readers[c].about->kind < MKV_COVARIATES;
    if (work->sequence_column != MKV_NOWHERE)
        is_taken[work->sequence_column] = true;
    mkv_status status =
        mkv_find_clock(work->table, own ? own->name : work->selection->time, is_taken, clock, error);
    clock->trust = own && !work->selection->time ? MKV_SURE_TIME : clock->trust;
    if (!status && own && own->time_unit > 0)
        mkv_expect_dates(work->table, is_taken, clock);
    free(is_taken);
    return status;
}

mkv_status mkv_sort_rows(mkv_conversion *work, mkv_observations *rows, mkv_error *error) {
    mkv_clock clock;
    mkv_status status = mkv_conversion_find_clock(work, &clock, error);
    rows->time_column = clock.n_parts > 0 ? *clock.columns : MKV_NOWHERE;
    rows->has_dates = mkv_clock_counts_seconds(&clock);
    rows->has_unix_times = work->times.ticks_per_second > 0;
    mkv_row_list list = {work->list, work->lengths, work->n_listed, work->n_runs};
    return status ? status : mkv_put_in_time_order(work->table, &clock, list, work->notes, error);
}

/* This and the next use `cells` as room for a column. */
static mkv_status read_labels(mkv_conversion *work, mkv_error *error) {
    mkv_status status = read_column(work, work->selection->n_columns + LABELS, work->cells, 1, error);
    for (size_t i = 0; !status && i < work->n_listed; i++)
        work->labels[i] =
            isnan(work->cells[work->list[i]]) ? MKV_NOWHERE : (size_t)work->cells[work->list[i]];
    return status;
}

static mkv_status refuse_weight(const mkv_conversion *work, size_t line, const char *fault,
                                mkv_error *error) {
    mkv_fail(error, MKV_BAD_DATA,
             "column \"%s\": a sequence needs one weight, of 0 or more, but this one has %s",
             work->selection->weights, fault);
    mkv_table_place_line(work->table, line, error);
    return MKV_BAD_DATA;
}

/* A sequence's weight may stand in any of its rows. */
static mkv_status read_weights(mkv_conversion *work, mkv_error *error) {
    mkv_status status = read_column(work, work->selection->n_columns + WEIGHTS, work->cells, 1, error);
    const size_t *row = work->list;
    for (size_t run = 0; !status && run < work->n_runs; run++) {
        double *weight = &work->tallies[work->runs[run]].weight;
        for (size_t left = work->lengths[run]; left > 0; left--, row++) {
            double own = work->cells[*row];
            *weight = isnan(*weight) ? own : *weight;
            if (own < 0 || (!isnan(own) && own != *weight))
                return refuse_weight(work, work->table->lines[*row + 1],
                                     own < 0 ? "a negative one" : "several (is --sequence missing?)", error);
        }
    }
    return status;
}

mkv_status mkv_conversion_end(const mkv_conversion *work, mkv_error *error) {
    bool has_steps = false;
    for (const mkv_tally *tally = work->tallies; tally && tally < work->tallies + work->n_sequences;
         tally++) {
        if (isnan(tally->weight))
            return refuse_weight(work, tally->last_line, "none", error);
        has_steps |= tally->n_rows > mkv_transform_lag(work->selection->transform);
    }
    return has_steps ? MKV_OK
                     : mkv_fail(error, MKV_BAD_DATA, "%s: there are no steps%s", work->table->source,
                                work->n_sequences ? ", because the transform needs two rows for one" : "");
}

mkv_status mkv_gather_rows(mkv_conversion *work, mkv_observations *rows, mkv_error *error) {
    size_t width = work->selection->n_columns;
    for (size_t i = 0; i < work->n_listed; i++) {
        work->places[work->list[i]] = i;
        for (size_t column = 0; column < width; column++)
            work->values[i * width + column] = work->cells[work->list[i] * width + column];
    }
    *rows = (mkv_observations){
        {work->values, work->n_listed, width, work->lengths, work->n_runs, .labels = work->labels},
        work->table,
        .time_column = MKV_NOWHERE,
        .table_column = work->table_column,
        .table_row = work->list,
        .data_row = work->places};
    mkv_status status = work->labels ? read_labels(work, error) : MKV_OK;
    return status || !work->selection->weights ? status : read_weights(work, error);
}
