/* The lines of a table: its header, its rows, and what lies between them. */
#include "cell.h"
#include "date.h"
#include "number.h"
#include "reader.h"

constexpr int MOST_FOOTER_ROWS = 50;
constexpr int JUDGED_COLUMNS = 64;

static mkv_status refuse_quote(const mkv_reader *in) {
    return mkv_fail(in->error, MKV_BAD_DATA, "%s:%zu: a quotation mark is never closed", in->table->source,
                    in->splitter.first_line);
}

static mkv_status check_split(const mkv_reader *in) {
    const mkv_splitter *splitter = &in->splitter;
    if (splitter->status == MKV_NO_MEMORY)
        return mkv_io_no_memory(in->error);
    if (splitter->has_stray_quote)
        return refuse_quote(in);
    if (splitter->status && splitter->n_bytes > MKV_LONGEST_LINE)
        return mkv_fail(
            in->error, MKV_BAD_DATA,
            "%s:%zu: the row is longer than the limit of %d MiB (is a quotation mark never closed?)",
            in->table->source, splitter->first_line, MKV_LONGEST_LINE >> 20);
    if (splitter->status)
        return mkv_fail(in->error, MKV_BAD_DATA, "%s:%zu: the line has more than the limit of %d columns",
                        in->table->source, splitter->first_line, MKV_MOST_COLUMNS);
    return MKV_OK;
}

/* A file with no header has the columns that the caller expects, if it has as many. */
static mkv_status make_up_header(mkv_reader *in) {
    size_t n = in->layout.n_columns;
    bool is_expected = in->options.n_columns == n, ok = true;
    for (size_t column = 0; ok && column < n; column++) {
        char name[32] = "x";
        if (n > 1)
            snprintf(name, sizeof name, "x%zu", column + 1);
        ok = mkv_table_add_text(in->table, is_expected ? in->options.columns[column].name : name);
    }
    if (!ok || !mkv_table_end_row(in->table, 0))
        return mkv_io_no_memory(in->error);
    char names[MKV_LIST_SIZE];
    mkv_list_columns(in->table, names);
    if (!in->options.header_line)
        mkv_io_note(in->options.notes,
                    "%s has no header, so its column%s taken to be %s (if it has, say --header 1)",
                    in->table->source, n > 1 ? "s are" : " is", names);
    in->splitter.n_columns = n;
    return MKV_OK;
}

/* Empty cells that end a header name nothing, unless the rows fill them. */
static mkv_status take_header(mkv_reader *in, const mkv_line *line) {
    mkv_table *table = in->table;
    mkv_line bare = mkv_without_comment_sign(*line);
    if (in->layout.has_row_names && table->cells.count == 0 && !mkv_table_add_text(table, ""))
        return mkv_io_no_memory(in->error);
    in->splitter.n_columns = in->layout.has_row_names ? 0 : in->layout.n_columns;
    if (!mkv_split(&in->splitter, &bare))
        return check_split(in);
    size_t filled = in->splitter.first_cell + mkv_splitter_filled(&in->splitter);
    size_t needed = filled > in->layout.n_columns ? filled : in->layout.n_columns;
    table->cells.count = needed < table->cells.count ? needed : table->cells.count;
    in->splitter.has_whole_row &= table->cells.count == in->splitter.n_columns;
    in->splitter.n_columns = table->cells.count;
    return mkv_table_end_row(table, in->layout.header_line) ? MKV_OK : mkv_io_no_memory(in->error);
}

/* Empty lines matter only between the rows of a table of one column. */
static mkv_status settle_empty_lines(mkv_reader *in) {
    mkv_table *table = in->table;
    size_t n_empty = table->n_columns == 1 ? in->n_empty : 0;
    in->n_empty = 0;
    if (n_empty > 0 && in->options.empty_lines == MKV_EMPTY_LINES_REFUSED &&
        table->n_passed + table->n_rows > 0)
        return mkv_fail(in->error, MKV_BAD_DATA,
                        "%s:%zu: in a file of one column, an empty line could be a missing value or just "
                        "spacing (write NA, or say which with --empty-lines missing or --empty-lines skip)",
                        table->source, in->first_empty_line);
    for (size_t i = 0; in->options.empty_lines == MKV_EMPTY_LINES_MISSING && i < n_empty; i++)
        if (!mkv_table_add_text(table, "") || !mkv_table_end_row(table, in->first_empty_line + i))
            return mkv_io_no_memory(in->error);
    return MKV_OK;
}

/* In a table of one column, bare separators are as good as an empty line. */
static bool is_empty(const mkv_reader *in, const mkv_line *line) {
    size_t length = 0;
    while (in->table->n_columns == 1 && length < line->length && line->text[length] == in->table->separator)
        length++;
    return mkv_splitter_skips(&in->splitter, line) || (length == line->length && !in->splitter.is_in_row);
}

static mkv_status refuse_width(const mkv_reader *in, size_t line, size_t width) {
    const mkv_table *table = in->table;
    if (table->n_columns == 0)
        return mkv_fail(in->error, MKV_BAD_DATA, "%s:%zu: no header was found (give its line to --header)",
                        table->source, line);
    const char *advice = "";
    if (table->separator == ',' && width > table->n_columns)
        advice = " (quote any cell that has a comma)";
    if (table->separator == ' ')
        advice = table->is_guessed
                     ? " (write NA for a missing value, or say --format words if this is not a table)"
                     : " (write NA for a missing value, or see --separator)";
    return mkv_fail(in->error, MKV_BAD_DATA, "%s:%zu: this line has %zu cell%s, but %s %zu%s", table->source,
                    line, width, width == 1 ? "" : "s", *table->lines ? "the header has" : "the others have",
                    table->n_columns, advice);
}

/* Of the row that has just been split; empty beyond its end. */
static const char *new_cell(const mkv_reader *in, size_t column) {
    const mkv_cells *cells = &in->table->cells;
    size_t first = in->splitter.first_cell;
    return column < cells->count - first ? mkv_cells_at(cells, first + column) : "";
}

/* Returns how many line ends a quoted cell has if, without its quotes, its lines would be rows; otherwise 0.
 * `has_number` tells whether they would have one where the row itself does. */
static size_t count_rows_within(const mkv_reader *in, size_t column, bool *has_number) {
    size_t last = in->table->n_columns - 1, place = column, n_ends = 0;
    for (const char *at = new_cell(in, column);; at++) {
        char piece[64] = "";
        size_t length = strcspn(at, (char[]){'\n', in->table->separator, '\0'});
        *has_number |= length < sizeof piece && mkv_is_value(memcpy(piece, at, length)) && place != column &&
                       mkv_is_value(new_cell(in, place));
        if (!*(at += length))
            return place == column || place == last ? n_ends : 0;
        if (*at == '\n' && (place > 0 || length > 0) && place != last)
            return 0;
        n_ends += *at == '\n';
        /* The first line may have a separator within a real quotation. */
        place = *at == '\n' ? 0 : place + (n_ends > 0 || place < last);
    }
}

/* Two stray quotes make valid CSV of the rows between them. Without numbers, two lines are too few to tell.
 */
static mkv_status check_long_cells(const mkv_reader *in, size_t last_line) {
    size_t width = in->table->cells.count - in->splitter.first_cell, line = in->splitter.first_line;
    bool is_all_text = true;
    for (size_t column = 0; column < width; column++)
        is_all_text &= strchr(new_cell(in, column), '\n') || !mkv_is_value(new_cell(in, column));
    for (size_t column = 0; column < width; column++) {
        bool has_number = false;
        size_t n_ends = count_rows_within(in, column, &has_number);
        if (n_ends > 0 && (has_number || (is_all_text && n_ends > 1)))
            return mkv_fail(
                in->error, MKV_BAD_DATA,
                "%s:%zu: a quotation mark is not closed until line %zu, and the lines between look "
                "like rows (if it is part of the text, double it and quote its cell)",
                in->table->source, line, last_line);
        if (n_ends > 0 && is_all_text)
            mkv_io_note(in->options.notes, "%s:%zu: a quotation mark makes one row of this line and the next",
                        in->table->source, line);
    }
    return MKV_OK;
}

/* Such as "Source: Eurostat". A row that was cut off begins as the rows do. */
static bool is_prose(const mkv_reader *in, const char *text) {
    const mkv_table *table = in->table;
    bool follows_plain_row = table->n_rows > 0 ? !strchr(mkv_cell_of(table, table->n_rows - 1, 0), ' ')
                                               : table->n_passed > 0 && !in->last_block_has_prose;
    return (follows_plain_row || (in->date_column == 0 && !mkv_is_digit(*text))) && strchr(text, ' ') &&
           !mkv_is_value(text);
}

static size_t find_date_column(const mkv_table *table) {
    for (size_t column = 0; table->n_columns > 1 && column < table->n_columns && column < JUDGED_COLUMNS;
         column++)
        if (mkv_is_value(mkv_cell_of(table, 0, column)) && mkv_table_is_sure_time(table, column))
            return column;
    return MKV_NOWHERE;
}

/* A date that cannot be read still counts, so that it is refused and not left out. */
static bool lacks_date(const mkv_reader *in) {
    const char *cell = new_cell(in, in->date_column);
    return in->date_column != MKV_NOWHERE && !mkv_is_digit(*cell) && !mkv_is_value(cell) &&
           !mkv_has_foreign_month(cell);
}

/* Under dated rows, prose may be padded with separators, and a gap may set off rows such as "Highest". */
static bool opens_footer(const mkv_reader *in, bool is_short) {
    const char *label = new_cell(in, 0);
    if (!is_short && mkv_is_digit(*label))
        return false;
    if ((is_short || (mkv_splitter_filled(&in->splitter) == 1 && lacks_date(in))) && is_prose(in, label))
        return true;
    return in->follows_gap && lacks_date(in) &&
           (!mkv_is_missing_number(new_cell(in, in->date_column)) ||
            mkv_is_one_of(label, strcspn(label, ":"),
                          "total|sum|count|average|mean|median|min|max|minimum|maximum|highest|lowest"));
}

static size_t count_footer_rows(const mkv_reader *in) {
    return in->footer.line ? in->table->n_passed + in->table->n_rows - in->footer.n_rows_above : 0;
}

/* The rows of a footer stay in the table until it ends, since a later step would show them to be steps too.
 */
static mkv_status sift_row(mkv_reader *in) {
    mkv_table *table = in->table;
    struct mkv_footer *footer = &in->footer;
    size_t first = in->splitter.first_cell, width = table->cells.count - first,
           line = in->splitter.first_line, filled = mkv_splitter_filled(&in->splitter);
    bool is_short = width<table->n_columns, is_misfit = filled> table->n_columns || (is_short && filled > 0);
    if (filled > 0 && !footer->line && opens_footer(in, is_short)) {
        *footer = (struct mkv_footer){line, table->n_passed + table->n_rows};
    } else if (footer->line && filled > 0 && !is_short &&
               (!lacks_date(in) || count_footer_rows(in) >= MOST_FOOTER_ROWS)) {
        if (footer->misfit_line)
            return refuse_width(in, footer->misfit_line, footer->misfit_width);
        footer->line = 0;
    }
    if (is_misfit && !footer->line)
        return refuse_width(in, line, width);
    if (is_misfit && !footer->misfit_line) {
        footer->misfit_line = line;
        footer->misfit_width = width;
    }
    in->follows_gap = filled == 0;
    table->cells.count = first + (is_short || is_misfit ? 0 : table->n_columns);
    return MKV_OK;
}

/* Most rows are full and follow another, and so need no sifting. */
static mkv_status take_row(mkv_reader *in, size_t last_line) {
    mkv_table *table = in->table;
    size_t first = in->splitter.first_cell, line = in->splitter.first_line;
    if (last_line > line && check_long_cells(in, last_line))
        return MKV_BAD_DATA;
    bool is_full = table->cells.count - first == table->n_columns && table->n_columns > 0 &&
                   *mkv_cells_at(&table->cells, table->cells.count - 1);
    if ((!is_full || in->follows_gap || in->footer.line) && sift_row(in))
        return MKV_BAD_DATA;
    if (table->cells.count > first && !mkv_table_end_row(table, line))
        return mkv_io_no_memory(in->error);
    if (table->n_rows == 1 && table->n_passed == 0)
        in->date_column = find_date_column(table);
    return MKV_OK;
}

mkv_status mkv_take_table_line(mkv_reader *in, const mkv_line *line) {
    mkv_status status = MKV_OK;
    if (in->table->n_columns == 0 && in->layout.header_line)
        return line->number < in->layout.header_line ? MKV_OK : take_header(in, line);
    if (line->number < in->layout.first_line)
        return MKV_OK;
    if (is_empty(in, line)) {
        in->first_empty_line = in->n_empty++ ? in->first_empty_line : line->number;
        in->follows_gap = true;
        return MKV_OK;
    }
    if (in->table->n_columns == 0 && in->layout.n_columns > 0)
        status = make_up_header(in);
    if (status || (in->n_empty > 0 && (status = settle_empty_lines(in))))
        return status;
    if (mkv_split(&in->splitter, line))
        return take_row(in, line->number);
    if (line->number == in->splitter.first_line + 2 && mkv_source_is_live(in->source))
        mkv_io_note(in->options.notes,
                    "%s:%zu: a quotation mark is still open, so later lines are part of this row",
                    in->table->source, in->splitter.first_line);
    return check_split(in);
}

/* A row of numbers labelled "Total" or the like, where no earlier row has that label. */
static bool is_total(const mkv_table *table, size_t row) {
    const char *label = "";
    size_t column = 0;
    while (column < table->n_columns && !*label)
        label = mkv_cell_of(table, row, column++);
    bool has_number = false;
    for (size_t later = column; later < table->n_columns; later++)
        has_number |= mkv_looks_numeric(mkv_cell_of(table, row, later));
    if (!has_number || !mkv_is_one_of(label, strcspn(label, ":"), "total|totals|grand total|sum"))
        return false;
    for (size_t earlier = 0; earlier < row; earlier++)
        if (strcmp(mkv_cell_of(table, earlier, column - 1), label) == 0)
            return false;
    return table->n_passed + row > 0;
}

/* A live pipe cannot wait to see whether a total is its last row, so there it is a step. */
bool mkv_last_row_is_sure(const mkv_reader *in) {
    const mkv_table *table = in->table;
    return !in->splitter.is_in_row && count_footer_rows(in) == 0 &&
           (table->n_columns == 1 || !mkv_row_is_empty(table, table->n_rows - 1)) &&
           (mkv_source_is_live(in->source) || !is_total(table, table->n_rows - 1));
}

static void drop_last_empty_rows(mkv_table *table) {
    while (table->n_columns > 1 && table->n_rows > 0 && mkv_row_is_empty(table, table->n_rows - 1))
        table->n_rows--;
}

mkv_status mkv_end_table(mkv_reader *in) {
    mkv_table *table = in->table;
    if (in->splitter.is_in_row)
        return refuse_quote(in);
    table->n_rows -= count_footer_rows(in);
    if (in->footer.line)
        mkv_io_note(in->options.notes, "%s:%zu: this is taken as a footer, and left out", table->source,
                    in->footer.line);
    drop_last_empty_rows(table);
    if (table->n_rows > 0 && !mkv_source_is_live(in->source) && is_total(table, table->n_rows - 1)) {
        mkv_io_note(in->options.notes, "%s:%zu: this row is a total, so it is left out", table->source,
                    table->lines[table->n_rows--]);
        drop_last_empty_rows(table);
    }
    return in->options.empty_lines == MKV_EMPTY_LINES_MISSING ? settle_empty_lines(in) : MKV_OK;
}
