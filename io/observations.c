/* From the rows of a table to the steps of sequences. */
#include "cell.h"
#include "table.h"

#include <math.h>
#include <strings.h>

typedef struct {
    const mkv_table *table;
    const mkv_selection *selection;
    const mkv_notes *notes;
    mkv_observations *out;
    mkv_error *error;
    double *cells;       /* [row of the table][column] at first; it becomes out->data's values */
    double *gathered;    /* as large */
    size_t *raw_lengths; /* [sequence], before the transform */
} reading;

/* Fills codes[row * stride]. */
static mkv_status read_symbols(const reading *in, const mkv_column *about, size_t column, double *codes,
                               size_t stride) {
    mkv_dictionary symbols = {0};
    mkv_status status = MKV_OK;
    for (size_t i = 0; i < about->n_symbols && !status; i++)
        status = mkv_dictionary_add(&symbols, about->symbols[i]) == MKV_NOWHERE ? mkv_io_no_memory(in->error)
                                                                                : MKV_OK;
    for (size_t row = 0; row < in->table->n_rows && !status; row++) {
        const char *cell = mkv_table_cell(in->table, row, column);
        size_t symbol = mkv_dictionary_find(&symbols, cell);
        codes[row * stride] = symbol == MKV_NOWHERE ? NAN : (double)symbol;
        if (symbol != MKV_NOWHERE || mkv_cell_is_missing(cell))
            continue;
        char known[MKV_LIST_SIZE] = "";
        for (size_t i = 0; i < about->n_symbols; i++)
            mkv_list_name(known, about->symbols[i]);
        status = mkv_fail(in->error, MKV_BAD_DATA, "column \"%s\": unknown %s \"%.100s\" (the model has %s)",
                          about->name, about == &in->selection->labels ? "state" : "symbol", cell, known);
        mkv_table_place_error(in->table, row, in->error);
    }
    mkv_dictionary_clear(&symbols);
    return status;
}

static mkv_status read_columns(const reading *in) {
    mkv_status status = MKV_OK;
    for (size_t column = 0; column < in->selection->n_columns && !status; column++) {
        const mkv_column *about = &in->selection->columns[column];
        size_t *found = &in->out->table_column[column];
        status = mkv_table_find(in->table, about->name, found, in->error);
        if (!status)
            status = about->kind == MKV_SYMBOLS
                         ? read_symbols(in, about, *found, in->cells + column, in->selection->n_columns)
                         : mkv_table_numbers(in->table, *found, in->cells + column, in->selection->n_columns,
                                             in->error);
    }
    return status;
}

static void note_at(const reading *in, size_t row, const char *text) {
    mkv_error note;
    mkv_fail(&note, MKV_OK, "%s", text);
    mkv_table_place_error(in->table, row, &note);
    if (in->notes && in->notes->say)
        in->notes->say(in->notes->context, note.message);
}

static bool is_empty(const mkv_table *table, size_t row) {
    for (size_t column = 0; column < table->n_columns; column++)
        if (*mkv_table_cell(table, row, column))
            return false;
    return true;
}

/* A row of nothing but separators is spacing if even its date or id is absent, or if it ends the table.
 * Otherwise it is a step at which every value is missing. */
static void mark_empty_rows(const reading *in) {
    const mkv_table *table = in->table;
    bool has_other_columns = table->n_columns > in->selection->n_columns, is_at_end = table->n_columns > 1;
    size_t kept = MKV_NOWHERE;
    for (size_t row = table->n_rows; row-- > 0;) {
        bool empty = table->n_columns > 1 && is_empty(table, row);
        is_at_end &= empty;
        in->out->data_row[row] = empty && (has_other_columns || is_at_end) ? MKV_EMPTY_ROW : 0;
        kept = empty && in->out->data_row[row] == 0 ? row : kept;
    }
    if (kept != MKV_NOWHERE)
        note_at(in, kept, "a row of empty cells counts as a step whose values are missing");
}

static mkv_status refuse_total(const reading *in) {
    size_t row = in->table->n_rows - 1;
    while (row > 0 && in->out->data_row[row] == MKV_EMPTY_ROW)
        row--;
    const char *label = mkv_table_cell(in->table, row, 0);
    bool is_label = strcasecmp(label, "total") == 0 || strcasecmp(label, "grand total") == 0 ||
                    strcasecmp(label, "sum") == 0;
    if (!is_label || !mkv_table_is_numeric(in->table, 0))
        return MKV_OK;
    mkv_fail(in->error, MKV_BAD_DATA, "this row is a total, not a step (remove it)");
    mkv_table_place_error(in->table, row, in->error);
    return MKV_BAD_DATA;
}

/* Leaves each row's sequence in data_row. */
static mkv_status number_sequences(const reading *in) {
    mkv_observations *out = in->out;
    out->data.n_sequences = 1;
    if (!in->selection->sequence)
        return MKV_OK;
    size_t column = 0;
    mkv_dictionary ids = {0};
    mkv_status status = mkv_table_find(in->table, in->selection->sequence, &column, in->error);
    for (size_t row = 0; row < in->table->n_rows && !status; row++) {
        const char *id = mkv_table_cell(in->table, row, column);
        if (out->data_row[row] == MKV_EMPTY_ROW)
            continue;
        if (!*id) {
            status =
                mkv_fail(in->error, MKV_BAD_DATA, "column \"%s\" is empty, so the row belongs to no sequence",
                         mkv_table_name(in->table, column));
            mkv_table_place_error(in->table, row, in->error);
        } else if ((out->data_row[row] = mkv_dictionary_add(&ids, id)) == MKV_NOWHERE) {
            status = mkv_io_no_memory(in->error);
        }
    }
    out->data.n_sequences = ids.count;
    out->ids = ids.texts;
    ids.texts = NULL;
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

static bool runs_backwards(const mkv_table *table, size_t column, const size_t *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *date = mkv_table_cell(table, rows[i], column);
        if (!mkv_cell_is_iso_date(date) ||
            (i > 0 && strcmp(mkv_table_cell(table, rows[i - 1], column), date) < 0))
            return false;
    }
    return count > 1 &&
           strcmp(mkv_table_cell(table, rows[0], column), mkv_table_cell(table, rows[count - 1], column)) > 0;
}

/* Price downloads often come newest first. The first column of ISO dates tells. */
static void put_oldest_first(const reading *in) {
    size_t column = 0, *rows = in->out->table_row, first_turned = MKV_NOWHERE;
    while (column < in->table->n_columns && !mkv_cell_is_iso_date(mkv_table_cell(in->table, *rows, column)))
        column++;
    for (size_t s = 0; column < in->table->n_columns && s < in->out->data.n_sequences;
         rows += in->raw_lengths[s++]) {
        if (!runs_backwards(in->table, column, rows, in->raw_lengths[s]))
            continue;
        first_turned = first_turned == MKV_NOWHERE ? *rows : first_turned;
        for (size_t *low = rows, *high = rows + in->raw_lengths[s] - 1; low < high; low++, high--) {
            size_t row = *low;
            *low = *high;
            *high = row;
        }
    }
    if (first_turned != MKV_NOWHERE)
        note_at(in, first_turned, "the dates run newest first, so the rows are taken in reverse");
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
    mkv_status status = labels ? mkv_table_find(in->table, in->selection->labels.name, &column, in->error)
                               : mkv_io_no_memory(in->error);
    if (status || (status = read_symbols(in, &in->selection->labels, column, in->gathered, 1)))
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
    mkv_status status = weights ? mkv_table_find(in->table, in->selection->weights, &column, in->error)
                                : mkv_io_no_memory(in->error);
    if (status || (status = mkv_table_numbers(in->table, column, in->gathered, 1, in->error)))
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
    if ((status = refuse_total(in)) || (status = number_sequences(in)))
        return status;
    size_t *lengths = calloc(in->out->data.n_sequences + 1, sizeof *lengths);
    in->out->data.lengths = lengths;
    in->raw_lengths = calloc(in->out->data.n_sequences + 1, sizeof *lengths);
    if (!lengths || !in->raw_lengths)
        return mkv_io_no_memory(in->error);
    gather_sequences(in);
    put_oldest_first(in);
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
