/* From the rows of a table to the steps of sequences. */
#include "cell.h"
#include "table.h"

#include <math.h>

typedef struct {
    const mkv_table *table;
    const mkv_selection *selection;
    const mkv_notes *notes;
    mkv_observations *out;
    mkv_error *error;
    double *cells;   /* [row of the table][column], untransformed */
    double *values;  /* out->data's, writable */
    size_t *lengths; /* likewise */
} reading;

static mkv_status read_symbols(const reading *in, size_t column) {
    const mkv_column *about = &in->selection->columns[column];
    mkv_dictionary symbols = {0};
    mkv_status status = MKV_OK;
    for (size_t i = 0; i < about->n_symbols && !status; i++)
        status = mkv_dictionary_add(&symbols, about->symbols[i]) == MKV_NOWHERE ? mkv_io_no_memory(in->error)
                                                                                : MKV_OK;
    for (size_t row = 0; row < in->table->n_rows && !status; row++) {
        const char *cell = mkv_table_cell(in->table, row, in->out->table_column[column]);
        size_t symbol = mkv_dictionary_find(&symbols, cell);
        in->cells[row * in->selection->n_columns + column] = symbol == MKV_NOWHERE ? NAN : (double)symbol;
        if (symbol != MKV_NOWHERE || mkv_cell_is_missing(cell))
            continue;
        char known[MKV_LIST_SIZE] = "";
        for (size_t i = 0; i < about->n_symbols; i++)
            mkv_list_name(known, about->symbols[i]);
        status =
            mkv_fail(in->error, MKV_BAD_DATA, "column \"%s\": unknown symbol \"%.100s\" (the model has %s)",
                     about->name, cell, known);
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
            status = about->kind == MKV_SYMBOLS ? read_symbols(in, column)
                                                : mkv_table_numbers(in->table, *found, in->cells + column,
                                                                    in->selection->n_columns, in->error);
    }
    return status;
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
    if (kept != MKV_NOWHERE && in->notes && in->notes->say) {
        mkv_error note;
        mkv_fail(&note, MKV_OK, "a row of empty cells counts as a step whose values are missing");
        mkv_table_place_error(table, kept, &note);
        in->notes->say(in->notes->context, note.message);
    }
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

/* Lists the rows in table_row, sequence by sequence. A counting sort, in which `lengths` first holds where
 * each sequence goes on. */
static void gather_sequences(const reading *in) {
    mkv_observations *out = in->out;
    size_t *next = in->lengths, n_sequences = out->data.n_sequences;
    for (size_t row = 0; row < in->table->n_rows; row++)
        if (out->data_row[row] != MKV_EMPTY_ROW)
            next[out->data_row[row] + 1]++;
    for (size_t sequence = 1; sequence < n_sequences; sequence++)
        next[sequence] += next[sequence - 1];
    for (size_t row = 0; row < in->table->n_rows; row++)
        if (out->data_row[row] != MKV_EMPTY_ROW)
            out->table_row[next[out->data_row[row]]++] = row;
    for (size_t sequence = n_sequences; sequence-- > 1;)
        in->lengths[sequence] -= in->lengths[sequence - 1];
}

static mkv_status transform_row(const reading *in, size_t previous_row, size_t row, double *step) {
    size_t width = in->selection->n_columns;
    for (size_t column = 0; column < width; column++) {
        const mkv_column *about = &in->selection->columns[column];
        mkv_transform transform = about->kind == MKV_SYMBOLS ? MKV_AS_IS : in->selection->transform;
        if (mkv_transform_apply(transform, in->cells[previous_row * width + column],
                                in->cells[row * width + column], &step[column], in->error)) {
            mkv_error_within(in->error, "column \"%s\"", about->name);
            mkv_table_place_error(in->table, row, in->error);
            return MKV_BAD_DATA;
        }
    }
    return MKV_OK;
}

/* table_row closes up in place, as rows without a predecessor drop out. */
static mkv_status make_steps(const reading *in) {
    mkv_observations *out = in->out;
    size_t lag = mkv_transform_lag(in->selection->transform), listed = 0, *n_steps = &out->data.n_rows;
    for (size_t sequence = 0; sequence < out->data.n_sequences; sequence++) {
        size_t length = in->lengths[sequence], first_step = *n_steps;
        for (size_t i = 0, previous = 0; i < length; i++) {
            size_t row = out->table_row[listed++];
            mkv_status status =
                transform_row(in, i > 0 ? previous : row, row, in->values + *n_steps * out->data.n_columns);
            if (status)
                return status;
            out->data_row[row] = i < lag ? MKV_NO_PREDECESSOR : *n_steps;
            if (i >= lag)
                out->table_row[(*n_steps)++] = row;
            previous = row;
        }
        in->lengths[sequence] = *n_steps - first_step;
    }
    if (*n_steps == 0)
        return mkv_fail(in->error, MKV_BAD_DATA, "%s: there are no steps%s", in->table->source,
                        lag ? ", because the transform needs two rows for one" : "");
    return MKV_OK;
}

static mkv_status read_steps(reading *in) {
    mkv_status status = read_columns(in);
    if (status)
        return status;
    mark_empty_rows(in);
    if ((status = number_sequences(in)))
        return status;
    in->out->data.lengths = in->lengths = calloc(in->out->data.n_sequences + 1, sizeof *in->lengths);
    if (!in->lengths)
        return mkv_io_no_memory(in->error);
    gather_sequences(in);
    return make_steps(in);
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
                  .values = calloc(n_rows, row_size)};
    *observations = (mkv_observations){.data = {.values = in.values, .n_columns = selection->n_columns},
                                       .table = table,
                                       .table_column = calloc(selection->n_columns, sizeof(size_t)),
                                       .table_row = calloc(n_rows, sizeof(size_t)),
                                       .data_row = calloc(n_rows, sizeof(size_t))};
    bool ok = in.cells && in.values && observations->table_column && observations->table_row &&
              observations->data_row;
    mkv_status status = ok ? read_steps(&in) : mkv_io_no_memory(error);
    free(in.cells);
    if (status)
        mkv_observations_clear(observations);
    return status;
}

void mkv_observations_clear(mkv_observations *observations) {
    free((void *)observations->data.values);
    free((void *)observations->data.lengths);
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
