/* Reading a table from delimited text. */
#include "cell.h"
#include "table.h"

#include <csv.h>

enum { SNIFFED_BYTES = 1 << 16, SNIFFED_ROWS = 64 };

/* How many cells each of the first rows has, up to its last that is not empty, with one separator. */
typedef struct {
    size_t widths[SNIFFED_ROWS], filled[SNIFFED_ROWS];
    size_t n_rows, n_cells, n_filled;
} sniffer;

static void sniff_cell(void *text, size_t length, void *context) {
    (void)text;
    sniffer *rows = context;
    rows->n_cells++;
    rows->n_filled = length > 0 ? rows->n_cells : rows->n_filled;
}

static void sniff_row(int terminator, void *context) {
    (void)terminator;
    sniffer *rows = context;
    if (rows->n_rows < SNIFFED_ROWS && rows->n_filled > 0) {
        rows->widths[rows->n_rows] = rows->n_cells;
        rows->filled[rows->n_rows++] = rows->n_filled;
    }
    rows->n_cells = rows->n_filled = 0;
}

typedef struct {
    unsigned char separator;
    size_t width;      /* that most rows have */
    size_t filled;     /* the most cells that any of them fills */
    size_t n_agreeing; /* rows of that width */
} dialect;

static dialect sniff(mkv_text text, unsigned char separator) {
    sniffer rows = {0};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, separator);
    csv_parse(&parser, text.text, text.length < SNIFFED_BYTES ? text.length : SNIFFED_BYTES, sniff_cell,
              sniff_row, &rows);
    if (text.length <= SNIFFED_BYTES || rows.n_rows == 0)
        csv_fini(&parser, sniff_cell, sniff_row, &rows);
    csv_free(&parser);

    dialect best = {separator, 1, 1, 0};
    for (size_t i = 0; i < rows.n_rows; i++) {
        dialect candidate = {separator, rows.widths[i], 0, 0};
        for (size_t j = 0; j < rows.n_rows; j++)
            if (rows.widths[j] == candidate.width) {
                candidate.n_agreeing++;
                candidate.filled = rows.filled[j] > candidate.filled ? rows.filled[j] : candidate.filled;
            }
        best = candidate.n_agreeing > best.n_agreeing ? candidate : best;
    }
    return best;
}

/* The separator on which most rows agree. Commas come last, because they also occur within numbers. */
static dialect choose_dialect(mkv_text text) {
    dialect best = {',', 1, 1, 0};
    for (const char *separator = "\t;,"; *separator; separator++) {
        dialect candidate = sniff(text, (unsigned char)*separator);
        if (candidate.width > 1 && candidate.n_agreeing > best.n_agreeing)
            best = candidate;
    }
    return best;
}

typedef struct {
    mkv_table *table;
    dialect form;
    mkv_empty_lines empty_lines;
    size_t line, first_cell;          /* of the row being read */
    size_t title_line;                /* of the last row passed over before the header */
    size_t n_empty, first_empty_line; /* since the last row */
    bool is_in_row;
    mkv_status status;
    mkv_error *error;
} reader;

static void check_memory(reader *in, bool ok) {
    if (!ok && !in->status)
        in->status = mkv_io_no_memory(in->error);
}

static void take_cell(void *text, size_t length, void *context) {
    reader *in = context;
    if (!in->status)
        check_memory(in, mkv_table_add_cell(in->table, text, length));
}

static const char *cell_at(const reader *in, size_t cell) {
    return in->table->text + in->table->offsets[cell];
}

/* A title is narrower than the table, or fills only its first cell. Empty cells that end a header name
 * nothing. */
static void take_header(reader *in, size_t width, size_t filled) {
    mkv_table *table = in->table;
    bool is_title =
        filled == 0 ||
        (in->form.filled > 1 && (filled == 1 || (width < in->form.filled && filled * 2 <= in->form.filled)));
    table->n_cells = is_title ? 0 : filled;
    if (is_title) {
        in->title_line = filled > 0 ? in->line : in->title_line;
        return;
    }
    if (in->title_line && mkv_cell_looks_numeric(cell_at(in, 0)) &&
        mkv_cell_looks_numeric(cell_at(in, filled - 1)))
        in->status = mkv_fail(in->error, MKV_BAD_DATA,
                              "%s:%zu: this line has %zu cells, but the header on line %zu has fewer "
                              "(in a file of one column, quote numbers that have a decimal comma)",
                              table->source, in->line, filled, in->title_line);
    check_memory(in, mkv_table_end_row(table, in->line));
}

static void take_row(int terminator, void *context) {
    (void)terminator;
    reader *in = context;
    mkv_table *table = in->table;
    size_t width = table->n_cells - in->first_cell, filled = width;
    in->is_in_row = false;
    if (in->status)
        return;
    while (filled > 0 && !*cell_at(in, in->first_cell + filled - 1))
        filled--;
    if (table->n_columns == 0) {
        take_header(in, width, filled);
    } else if (filled == 0 && width < table->n_columns) {
        table->n_cells = in->first_cell;
    } else if (width < table->n_columns || filled > table->n_columns) {
        in->status =
            mkv_fail(in->error, MKV_BAD_DATA, "%s:%zu: this line has %zu cell%s, but the header has %zu",
                     table->source, in->line, width, width == 1 ? "" : "s", table->n_columns);
    } else {
        table->n_cells = in->first_cell + table->n_columns;
        check_memory(in, mkv_table_end_row(table, in->line));
    }
    in->first_cell = table->n_cells;
}

/* Empty lines matter only between the rows of a table of one column. */
static void settle_empty_lines(reader *in) {
    bool matter = in->n_empty > 0 && in->table->n_columns == 1;
    if (matter && in->empty_lines == MKV_EMPTY_LINES_REFUSED && in->table->n_rows > 0)
        in->status =
            mkv_fail(in->error, MKV_BAD_DATA,
                     "%s:%zu: in a file of one column, an empty line could be a missing value or just "
                     "spacing (write NA, or say which with --empty-lines missing or --empty-lines skip)",
                     in->table->source, in->first_empty_line);
    for (size_t i = 0; matter && in->empty_lines == MKV_EMPTY_LINES_MISSING && i < in->n_empty; i++)
        check_memory(in, mkv_table_add_cell(in->table, "", 0) &&
                             mkv_table_end_row(in->table, in->first_empty_line + i));
    in->first_cell = in->table->n_cells;
    in->n_empty = 0;
}

/* libcsv keeps no line numbers, so it is fed a line at a time. */
static void parse_lines(reader *in, struct csv_parser *parser, mkv_text text) {
    char ending = memchr(text.text, '\n', text.length) ? '\n' : '\r';
    const char *end = text.text + text.length, *next;
    size_t line = 1;
    for (const char *start = text.text; start < end && !in->status; start = next, line++) {
        next = memchr(start, ending, (size_t)(end - start));
        next = next ? next + 1 : end;
        const char *ink = start;
        while (ink < next && (*ink == ' ' || *ink == '\r' || *ink == '\n'))
            ink++;
        if (!in->is_in_row && ink == next) {
            in->first_empty_line = in->n_empty++ ? in->first_empty_line : line;
            continue;
        }
        if (!in->is_in_row) {
            settle_empty_lines(in);
            in->line = line;
            in->is_in_row = true;
        }
        check_memory(in, csv_parse(parser, start, (size_t)(next - start), take_cell, take_row, in) ==
                             (size_t)(next - start));
    }
}

static mkv_status parse(reader *in, mkv_text text) {
    const mkv_table *table = in->table;
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, in->form.separator);
    in->table->separator = (char)in->form.separator;
    parse_lines(in, &parser, text);
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (!in->status && csv_fini(&parser, take_cell, take_row, in) != 0)
        in->status = mkv_fail(in->error, MKV_BAD_DATA, "%s:%zu: a quotation mark is never closed",
                              table->source, in->line);
    csv_free(&parser);
    if (!in->status && in->empty_lines == MKV_EMPTY_LINES_MISSING)
        settle_empty_lines(in);
    if (!in->status && table->n_rows == 0)
        return mkv_fail(in->error, MKV_BAD_DATA, "%s: the file %s", table->source,
                        table->n_columns ? "is empty apart from its header" : "is empty");
    return in->status;
}

mkv_status mkv_table_read(const char *path, mkv_empty_lines empty_lines, mkv_table **table,
                          mkv_error *error) {
    mkv_text text;
    *table = NULL;
    mkv_status status = mkv_text_read(path, &text, error);
    if (status)
        return status;
    reader in = {.table = mkv_table_new(mkv_path_name(path)),
                 .form = choose_dialect(text),
                 .empty_lines = empty_lines,
                 .error = error};
    status = in.table ? parse(&in, text) : mkv_io_no_memory(error);
    free(text.bytes);
    if (status)
        mkv_table_free(in.table);
    else
        *table = in.table;
    return status;
}
