/* From the rows of a table to the steps of sequences. */
#include "cell.h"
#include "numbers.h"
#include "order.h"
#include "spelling.h"
#include "symbols.h"

#include <math.h>

typedef struct {
    const mkv_table *table;
    const mkv_selection *selection;
    const mkv_notes *notes;
    mkv_observations *out;
    mkv_error *error;
    const char *sequence;
    double *cells;       /* [row of the table][column] at first; it becomes out->data's values */
    double *gathered;    /* as large */
    size_t *raw_lengths; /* [sequence], before the transform */
} reading;

static mkv_status read_column(const reading *in, const mkv_column *about, size_t *column, double *values,
                              size_t stride) {
    mkv_status status = mkv_table_find(in->table, about->name, column, in->error);
    if (status)
        return status;
    if (about->kind != MKV_SYMBOLS)
        return mkv_read_numbers(&(mkv_number_reader){*column}, in->table, in->notes, values, stride,
                                in->error);
    mkv_symbol_reader reader = {*column, about, about == &in->selection->labels ? "state" : "symbol"};
    status = mkv_read_symbols(&reader, in->table, values, stride, in->error);
    mkv_symbol_reader_clear(&reader);
    return status;
}

static mkv_status read_columns(const reading *in) {
    mkv_status status = MKV_OK;
    size_t n = in->selection->n_columns;
    for (size_t c = 0; c < n && !status; c++)
        status = read_column(in, &in->selection->columns[c], &in->out->table_column[c], in->cells + c, n);
    return status;
}

/* A row of nothing but separators is spacing if even its date or id is absent. Otherwise it is a step at
 * which every value is missing. */
static void mark_empty_rows(const reading *in) {
    const mkv_table *table = in->table;
    bool has_other_columns = table->n_columns > in->selection->n_columns, has_told = false;
    for (size_t row = 0; table->n_columns > 1 && row < table->n_rows; row++) {
        if (!mkv_row_is_empty(table, row))
            continue;
        in->out->data_row[row] = has_other_columns ? MKV_EMPTY_ROW : 0;
        if (!has_other_columns && !has_told)
            mkv_io_note(in->notes, "%s:%zu: a row of empty cells counts as a step whose values are missing",
                        table->source, table->lines[row + 1]);
        has_told = true;
    }
}

/* A last row with no date or number of its own, where every other has one, is most likely a sum or a mean. */
static mkv_status refuse_summary(const reading *in) {
    const mkv_table *table = in->table;
    size_t last = table->n_rows - 1;
    if (last < 2 || mkv_is_value(mkv_cell_of(table, last, 0)))
        return MKV_OK;
    for (size_t c = 0; c < in->selection->n_columns; c++)
        if (in->out->table_column[c] == 0)
            return MKV_OK;
    for (size_t row = 0; row < last; row++)
        if (in->out->data_row[row] != MKV_EMPTY_ROW && !mkv_is_value(mkv_cell_of(table, row, 0)))
            return MKV_OK;
    if (in->selection->keeps_order || !mkv_table_is_index(table, 0))
        return MKV_OK;
    return mkv_refuse_cell(
        table, last, 0, in->error,
        "is unlike those above it, so this last row may be a summary (remove it or, if it is a step, "
        "say --time none)");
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

/* Leaves each row's sequence in data_row. */
static mkv_status number_sequences(const reading *in) {
    mkv_observations *out = in->out;
    out->data.n_sequences = 1;
    if (!in->sequence)
        return MKV_OK;
    size_t column = 0, number = 0;
    mkv_dictionary ids = {0};
    mkv_status status = mkv_table_find(in->table, in->sequence, &column, in->error);
    const char *last = "";
    for (size_t row = 0; row < in->table->n_rows && !status; row++) {
        const char *id = mkv_cell_of(in->table, row, column);
        if (out->data_row[row] == MKV_EMPTY_ROW)
            continue;
        if (!*id)
            status = mkv_refuse_cell(in->table, row, column, in->error,
                                     "is empty, so the row belongs to no sequence");
        else if (strcmp(id, last) != 0 && (number = number_id(&ids, id)) == MKV_NOWHERE)
            status = mkv_io_no_memory(in->error);
        out->data_row[row] = number;
        last = id;
    }
    out->data.n_sequences = ids.count;
    if (!status && !(out->ids = mkv_dictionary_pack(&ids)))
        status = mkv_io_no_memory(in->error);
    mkv_dictionary_clear(&ids);
    return status;
}

/* Lists the rows in table_row, sequence by sequence. A counting sort, in which `raw_lengths` first holds
 * where each sequence goes on. */
static void gather_sequences(const reading *in) {
    mkv_observations *out = in->out;
    size_t *next = in->raw_lengths, n_sequences = out->data.n_sequences;
    for (size_t row = 0; row < in->table->n_rows; row++)
        if (out->data_row[row] != MKV_EMPTY_ROW)
            next[out->data_row[row] + 1]++;
    for (size_t sequence = 1; sequence < n_sequences; sequence++)
        next[sequence] += next[sequence - 1];
    for (size_t row = 0; row < in->table->n_rows; row++)
        if (out->data_row[row] != MKV_EMPTY_ROW)
            out->table_row[next[out->data_row[row]]++] = row;
    for (size_t sequence = n_sequences; sequence-- > 1;)
        in->raw_lengths[sequence] -= in->raw_lengths[sequence - 1];
}

/* What is modelled is not the time, but a covariate may be. */
static mkv_status find_clock(const reading *in, mkv_clock *clock) {
    const mkv_selection *selection = in->selection;
    *clock = (mkv_clock){MKV_NO_TIME};
    if (selection->keeps_order)
        return MKV_OK;
    bool *is_taken = calloc(in->table->n_columns, sizeof *is_taken);
    if (!is_taken)
        return mkv_io_no_memory(in->error);
    for (size_t c = 0; c < selection->n_columns; c++)
        is_taken[in->out->table_column[c]] |= selection->columns[c].kind != MKV_COVARIATES;
    const char *others[] = {in->sequence, selection->labels.name, selection->weights};
    mkv_status status = MKV_OK;
    for (size_t i = 0, column; i < MKV_COUNT_OF(others) && !status; i++)
        if (others[i] && !(status = mkv_table_find(in->table, others[i], &column, in->error)))
            is_taken[column] = true;
    if (!status)
        status = mkv_find_clock(in->table, selection->time, is_taken, clock, in->error);
    free(is_taken);
    return status;
}

static mkv_status order_rows(const reading *in) {
    mkv_row_list list = {in->out->table_row, in->raw_lengths, .n_sequences = in->out->data.n_sequences};
    for (size_t sequence = 0; sequence < list.n_sequences; sequence++)
        list.n_rows += list.lengths[sequence];
    mkv_clock clock;
    mkv_status status = find_clock(in, &clock);
    in->out->time_column = clock.n_parts > 0 ? *clock.columns : MKV_NOWHERE;
    return status ? status : mkv_put_in_time_order(in->table, &clock, list, in->notes, in->error);
}

/* Lines of plain text may be wrapped, or may each be a sequence. */
static void tell_of_lines(const reading *in) {
    const mkv_table *table = in->table;
    size_t first = table->lines[1], last = table->lines[table->n_rows];
    if ((table->format == MKV_WORDS || table->format == MKV_LETTERS) && !in->sequence && last > first &&
        table->n_rows > last - first + 1)
        mkv_io_note(in->notes, "%s: the lines are read as one sequence (--sequence line makes each its own)",
                    table->source);
}

/* table_row closes up in place, as rows without a predecessor drop out. */
static void number_steps(const reading *in) {
    mkv_observations *out = in->out;
    size_t lag = mkv_transform_lag(in->selection->transform), listed = 0, step = 0;
    for (size_t sequence = 0; sequence < out->data.n_sequences; sequence++)
        for (size_t i = 0; i < in->raw_lengths[sequence]; i++) {
            size_t row = out->table_row[listed++];
            out->data_row[row] = i < lag + in->selection->n_lags ? MKV_NO_PREDECESSOR : step;
            if (i >= lag)
                out->table_row[step++] = row;
        }
}

/* The rows go to `gathered` in the order of their sequences, and come back to `cells` as steps. */
static mkv_status make_steps(reading *in, size_t *lengths) {
    mkv_observations *out = in->out;
    size_t width = out->data.n_columns;
    mkv_data raw = {in->gathered, 0, width, in->raw_lengths, out->data.n_sequences};
    for (size_t sequence = 0; sequence < raw.n_sequences; sequence++)
        raw.n_rows += raw.lengths[sequence];
    for (size_t i = 0; i < raw.n_rows; i++)
        for (size_t column = 0; column < width; column++)
            in->gathered[i * width + column] = in->cells[out->table_row[i] * width + column];
    if (mkv_transform_data(in->selection->transform, in->selection->columns, &raw, in->cells, lengths,
                           &out->data, in->error)) {
        mkv_observations_place_error(out, in->error);
        return MKV_BAD_DATA;
    }
    number_steps(in);
    if (out->data.n_rows == 0)
        return mkv_fail(in->error, MKV_BAD_DATA, "%s: there are no steps%s", in->table->source,
                        raw.n_rows ? ", because the transform needs two rows for one" : "");
    return MKV_OK;
}

/* This and the next use `gathered` as room for a column. */
static mkv_status read_labels(const reading *in) {
    mkv_observations *out = in->out;
    size_t column, *labels = calloc(out->data.n_rows, sizeof *labels);
    out->data.labels = labels;
    mkv_status status = labels ? read_column(in, &in->selection->labels, &column, in->gathered, 1)
                               : mkv_io_no_memory(in->error);
    if (status)
        return status;
    for (size_t step = 0; step < out->data.n_rows; step++)
        labels[step] = isnan(in->gathered[out->table_row[step]]) ? MKV_NOWHERE
                                                                 : (size_t)in->gathered[out->table_row[step]];
    return MKV_OK;
}

/* A sequence's weight may stand in any of its steps. */
static mkv_status read_weights(const reading *in) {
    mkv_observations *out = in->out;
    size_t column;
    double *weights = calloc(out->data.n_sequences, sizeof *weights);
    out->data.weights = weights;
    mkv_status status =
        weights ? read_column(in, &(mkv_column){in->selection->weights, MKV_REALS}, &column, in->gathered, 1)
                : mkv_io_no_memory(in->error);
    if (status)
        return status;
    const size_t *row = out->table_row;
    for (size_t s = 0; s < out->data.n_sequences; s++) {
        double weight = NAN;
        for (size_t left = out->data.lengths[s]; left > 0; left--, row++) {
            double own = in->gathered[*row];
            weight = isnan(weight) ? own : weight;
            if (!(own < 0) && (isnan(own) || own == weight) && (left > 1 || !isnan(weight))) {
                weights[s] = weight;
                continue;
            }
            mkv_fail(in->error, MKV_BAD_DATA,
                     "column \"%s\": a sequence needs one weight, of 0 or more, but this one has %s",
                     in->selection->weights,
                     own < 0         ? "a negative one"
                     : isnan(weight) ? "none"
                                     : "several (is --sequence missing?)");
            mkv_table_place_error(in->table, *row, in->error);
            return MKV_BAD_DATA;
        }
    }
    return MKV_OK;
}

static mkv_status read_steps(reading *in) {
    mkv_status status = read_columns(in);
    if (status)
        return status;
    mark_empty_rows(in);
    if ((status = refuse_summary(in)) || (status = number_sequences(in)))
        return status;
    size_t *lengths = calloc(in->out->data.n_sequences + 1, sizeof *lengths);
    in->out->data.lengths = lengths;
    in->raw_lengths = calloc(in->out->data.n_sequences + 1, sizeof *lengths);
    if (!lengths || !in->raw_lengths)
        return mkv_io_no_memory(in->error);
    gather_sequences(in);
    tell_of_lines(in);
    if (!(status = order_rows(in)))
        status = make_steps(in, lengths);
    if (!status && in->selection->labels.name)
        status = read_labels(in);
    return status || !in->selection->weights ? status : read_weights(in);
}

mkv_status mkv_observations_read(const mkv_table *table, const mkv_selection *selection,
                                 const mkv_notes *notes, mkv_observations *observations, mkv_error *error) {
    size_t n_rows = table->n_rows, row_size = selection->n_columns * sizeof(double);
    reading in = {table,
                  selection,
                  notes,
                  observations,
                  error,
                  selection->sequence ? selection->sequence : mkv_table_sequence(table),
                  .cells = calloc(n_rows, row_size),
                  .gathered = calloc(n_rows, row_size)};
    *observations = (mkv_observations){.data = {.values = in.cells, .n_columns = selection->n_columns},
                                       .table = table,
                                       .table_column = calloc(selection->n_columns, sizeof(size_t)),
                                       .table_row = calloc(n_rows, sizeof(size_t)),
                                       .data_row = calloc(n_rows, sizeof(size_t))};
    bool ok = in.cells && in.gathered && observations->table_column && observations->table_row &&
              observations->data_row;
    mkv_status status = ok ? read_steps(&in) : mkv_io_no_memory(error);
    free(in.gathered);
    free(in.raw_lengths);
    if (status)
        mkv_observations_clear(observations);
    return status;
}

void mkv_observations_clear(mkv_observations *observations) {
    free((void *)observations->data.values);
    free((void *)observations->data.lengths);
    free((void *)observations->data.labels);
    free((void *)observations->data.weights);
    free(observations->ids);
    free(observations->table_column);
    free(observations->table_row);
    free(observations->data_row);
    *observations = (mkv_observations){0};
}

void mkv_observations_place_error(const mkv_observations *observations, mkv_error *error) {
    if (!error || (error->status != MKV_BAD_DATA && error->status != MKV_IMPOSSIBLE))
        return;
    memmove(error->message, error->message + error->cause_at, sizeof error->message - error->cause_at);
    error->cause_at = 0;
    if (error->row == MKV_NOWHERE)
        mkv_error_within(error, "%s", observations->table->source);
    else
        mkv_table_place_error(observations->table, observations->table_row[error->row], error);
}
