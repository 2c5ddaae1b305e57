/* Building a table, and finding things in it. */
#include "table.h"

#include "cell.h"

#include <strings.h>

mkv_table *mkv_table_new(const char *source) {
    mkv_table *table = calloc(1, sizeof *table);
    if (table && !(table->source = strdup(source))) {
        free(table);
        return NULL;
    }
    return table;
}

void mkv_table_free(mkv_table *table) {
    if (!table)
        return;
    free(table->source);
    free(table->text);
    free(table->offsets);
    free(table->lines);
    free(table);
}

bool mkv_table_add_cell(mkv_table *table, const char *text, size_t length) {
    if (!mkv_reserve(&table->text, &table->text_capacity, table->text_size + length + 1, 1) ||
        !mkv_reserve(&table->offsets, &table->cell_capacity, table->n_cells + 1, sizeof(size_t)))
        return false;
    char *cell = table->text + table->text_size;
    if (length > 0)
        memcpy(cell, text, length);
    cell[length] = '\0';
    table->offsets[table->n_cells++] = table->text_size + (*cell == '\'' && mkv_cell_is_guarded(cell));
    table->text_size += length + 1;
    return true;
}

/* The first row to end is the header. */
bool mkv_table_end_row(mkv_table *table, size_t line) {
    if (!mkv_reserve(&table->lines, &table->line_capacity, table->n_rows + 2, sizeof(size_t)))
        return false;
    if (table->n_columns == 0)
        table->n_columns = table->n_cells;
    else
        table->n_rows++;
    table->lines[table->n_rows] = line;
    return true;
}

size_t mkv_table_n_rows(const mkv_table *table) {
    return table->n_rows;
}

size_t mkv_table_n_columns(const mkv_table *table) {
    return table->n_columns;
}

const char *mkv_table_name(const mkv_table *table, size_t column) {
    return table->text + table->offsets[column];
}

const char *mkv_table_cell(const mkv_table *table, size_t row, size_t column) {
    return table->text + table->offsets[(row + 1) * table->n_columns + column];
}

void mkv_table_place_error(const mkv_table *table, size_t row, mkv_error *error) {
    mkv_error_within(error, "%s%s%zu", table->source, table->is_typed ? ", step " : ":",
                     table->lines[row + 1]);
}

static size_t count_matches(const mkv_table *table, const char *name,
                            int (*compare)(const char *, const char *), size_t *column) {
    size_t count = 0;
    for (size_t c = 0; c < table->n_columns; c++)
        if (compare(mkv_table_name(table, c), name) == 0 && count++ == 0)
            *column = c;
    return count;
}

mkv_status mkv_table_find(const mkv_table *table, const char *name, size_t *column, mkv_error *error) {
    size_t count = count_matches(table, name, strcmp, column);
    if (count == 0)
        count = count_matches(table, name, strcasecmp, column);
    if (count == 1)
        return MKV_OK;
    char names[MKV_LIST_SIZE] = "";
    for (size_t c = 0; c < table->n_columns; c++)
        mkv_list_name(names, mkv_table_name(table, c));
    return mkv_fail(error, MKV_BAD_DATA, "%s:%zu: there is %s column \"%s\" (the header has %s)",
                    table->source, table->lines[0], count ? "more than one" : "no", name, names);
}

static mkv_status add_step(mkv_table *table, const char *word, size_t length, mkv_error *error) {
    size_t first = table->n_cells, step = table->n_rows + 1;
    bool ok = true;
    for (const char *end = word + length; ok && word <= end; word++) {
        const char *comma = memchr(word, ',', (size_t)(end - word));
        ok = mkv_table_add_cell(table, word, (size_t)((comma ? comma : end) - word));
        word = comma ? comma : end;
    }
    if (ok && table->n_cells - first != table->n_columns)
        return mkv_fail(error, MKV_BAD_DATA,
                        "%s, step %zu: its values number %zu, but the columns %zu (commas join the values of "
                        "a step, and spaces part the steps)",
                        table->source, step, table->n_cells - first, table->n_columns);
    return ok && mkv_table_end_row(table, step) ? MKV_OK : mkv_io_no_memory(error);
}

/* With one column, "a,b,c" and "a, b, c" are lists too. */
static mkv_status add_words(mkv_table *table, const char *words, mkv_error *error) {
    static const char spaces[] = " \t\r\n";
    const char *separators = table->n_columns == 1 && !strpbrk(words, spaces) ? "," : spaces;
    mkv_status status = MKV_OK;
    for (words += strspn(words, spaces); *words && !status; words += strspn(words, spaces)) {
        size_t length = strcspn(words, separators);
        bool ends_in_comma = table->n_columns == 1 && length > 0 && words[length - 1] == ',';
        status = add_step(table, words, length - ends_in_comma, error);
        words += length + (words[length] != '\0');
    }
    if (!status && table->n_rows == 0)
        return mkv_fail(error, MKV_BAD_DATA, "%s: there are none", table->source);
    return status;
}

mkv_status mkv_table_from_words(const char *words, const char *const *columns, size_t n_columns,
                                mkv_table **table, mkv_error *error) {
    bool ok = (*table = mkv_table_new("observations")) != NULL;
    for (size_t c = 0; ok && c < n_columns; c++)
        ok = mkv_table_add_cell(*table, columns[c], strlen(columns[c]));
    mkv_status status =
        ok && mkv_table_end_row(*table, 0) ? add_words(*table, words, error) : mkv_io_no_memory(error);
    if (status) {
        mkv_table_free(*table);
        *table = NULL;
    } else {
        (*table)->is_typed = true;
    }
    return status;
}
