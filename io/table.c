/* Building a table, and finding things in it. */
#include "table.h"

#include "reader.h"
#include "spelling.h"

#include <stdarg.h>

mkv_table *mkv_table_new(const char *source, const mkv_table_options *options) {
    mkv_table *table = malloc(sizeof *table);
    if (!table)
        return nullptr;
    *table = (mkv_table){strdup(source), MKV_TABLE, .decimal_mark = options->decimal_mark,
                         .date_order = options->date_order, .letter_case = options->letter_case};
    if (table->source)
        return table;
    free(table);
    return nullptr;
}

void mkv_table_free(mkv_table *table) {
    if (!table)
        return;
    free(table->source);
    mkv_reader_free(table->reader);
    mkv_cells_clear(&table->names);
    mkv_cells_clear(&table->cells);
    free(table->lines);
    free(table);
}

bool mkv_table_add_text(mkv_table *table, const char *text) {
    return mkv_cells_add(&table->cells, text, strlen(text));
}

bool mkv_table_end_row(mkv_table *table, size_t line) {
    if (!mkv_reserve(&table->lines, &table->line_capacity, table->n_rows + 2, sizeof(size_t)))
        return false;
    if (table->n_columns > 0) {
        table->n_rows++;
    } else if ((table->n_columns = table->cells.count) > 0) {
        table->names = table->cells;
        table->cells = (mkv_cells){};
    }
    table->lines[table->n_rows] = line;
    return true;
}

bool mkv_table_append(mkv_table **copy, const mkv_table *table) {
    bool is_new = !*copy,
         ok = !is_new ||
              (*copy = mkv_table_new(table->source, &(mkv_table_options){.decimal_mark = table->decimal_mark,
                                                                         .date_order = table->date_order}));
    for (size_t line = !is_new; ok && line <= table->n_rows; line++) {
        for (size_t c = 0; ok && c < table->n_columns; c++)
            ok = mkv_table_add_text(*copy, line ? mkv_cell_of(table, line - 1, c) : mkv_table_name(table, c));
        ok = ok && mkv_table_end_row(*copy, table->lines[line]);
    }
    if (ok) {
        (*copy)->format = table->format;
        (*copy)->separator = table->separator;
        (*copy)->proven_marks = table->proven_marks;
        (*copy)->is_pipe = table->is_pipe;
        (*copy)->has_more = table->has_more;
    }
    return ok;
}

size_t mkv_table_n_rows(const mkv_table *table) {
    return table->n_rows;
}

size_t mkv_table_n_columns(const mkv_table *table) {
    return table->n_columns;
}

const char *mkv_table_name(const mkv_table *table, size_t column) {
    return mkv_cells_at(&table->names, column);
}

const char *mkv_table_cell(const mkv_table *table, size_t row, size_t column) {
    return mkv_cell_of(table, row, column);
}

const char *mkv_table_sequence(const mkv_table *table) {
    return table->format == MKV_FASTA ? mkv_table_name(table, 0) : nullptr;
}

bool mkv_row_is_empty(const mkv_table *table, size_t row) {
    for (size_t column = 0; column < table->n_columns; column++)
        if (*mkv_cell_of(table, row, column))
            return false;
    return true;
}

void mkv_list_columns(const mkv_table *table, char list[MKV_LIST_SIZE]) {
    *list = '\0';
    for (size_t column = 0; column < table->n_columns; column++)
        mkv_list_name(list, mkv_table_name(table, column));
}

void mkv_table_place_line(const mkv_table *table, size_t line, mkv_error *error) {
    mkv_error_within(error, "%s%s%zu", table->source, table->is_typed ? ", step " : ":", line);
}

void mkv_table_place_error(const mkv_table *table, size_t row, mkv_error *error) {
    mkv_table_place_line(table, table->lines[row + 1], error);
}

mkv_status mkv_refuse_cell(const mkv_table *table, size_t row, size_t column, mkv_error *error,
                           const char *format, ...) {
    char cause[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *name = mkv_table_name(table, column), *cell = mkv_cell_of(table, row, column);
    mkv_fail(error, MKV_BAD_DATA, "column \"%.*s\": \"%.*s\" %s", mkv_length_that_fits(name, 100), name,
             mkv_length_that_fits(cell, 100), cell, cause);
    mkv_table_place_error(table, row, error);
    return MKV_BAD_DATA;
}

static size_t count_equals(const mkv_table *table, const char *name, size_t *column) {
    size_t count = 0;
    for (size_t c = 0; c < table->n_columns; c++)
        if (strcmp(mkv_table_name(table, c), name) == 0 && count++ == 0)
            *column = c;
    return count;
}

/* MKV_NOWHERE if out of memory. */
static size_t count_likenesses(const mkv_table *table, const char *name, size_t *column) {
    char *wanted = mkv_loose_form(name);
    size_t count = wanted ? 0 : MKV_NOWHERE;
    for (size_t c = 0; c < table->n_columns && count != MKV_NOWHERE; c++) {
        char *form = mkv_loose_form(mkv_table_name(table, c));
        if (!form)
            count = MKV_NOWHERE;
        else if (strcmp(form, wanted) == 0 && count++ == 0)
            *column = c;
        free(form);
    }
    free(wanted);
    return count;
}

mkv_status mkv_table_find(const mkv_table *table, const char *name, size_t *column, mkv_error *error) {
    size_t count = count_equals(table, name, column);
    if (count == 0)
        count = count_likenesses(table, name, column);
    if (count == 1 || count == MKV_NOWHERE)
        return count == 1 ? MKV_OK : mkv_io_no_memory(error);
    char names[MKV_LIST_SIZE];
    mkv_list_columns(table, names);
    if (table->lines[0] == 0)
        return mkv_fail(error, MKV_BAD_DATA,
                        "%s: there is no column \"%s\" (with no header, the columns are called %s)",
                        table->source, name, names);
    return mkv_fail(error, MKV_BAD_DATA, "%s:%zu: there is %s column \"%s\" (the header has %s)%s",
                    table->source, table->lines[0], count ? "more than one" : "no", name, names,
                    count               ? ": rename all but one"
                    : table->is_guessed ? ": if that is no header, see --header and --format"
                                        : ": if that is no header, see --header");
}
