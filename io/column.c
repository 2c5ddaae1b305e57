/* What a column of a table holds. */
#include "cell.h"
#include "table.h"

#include <math.h>
#include <strings.h>

/* Enough rows to tell what kind of column it is. */
enum { TELLING_ROWS = 2000 };

bool mkv_table_is_numeric(const mkv_table *table, size_t column) {
    size_t n_numbers = 0, n_words = 0;
    for (size_t row = 0; row < table->n_rows && n_numbers + n_words < TELLING_ROWS; row++) {
        const char *cell = mkv_table_cell(table, row, column);
        if (!mkv_cell_is_missing(cell))
            ++*(mkv_cell_looks_numeric(cell) ? &n_numbers : &n_words);
    }
    return n_numbers >= n_words;
}

/* Numbers that rise or fall in equal steps, or other text that never repeats. */
bool mkv_table_is_index(const mkv_table *table, size_t column) {
    mkv_dictionary seen = {0};
    size_t count = 0, n_numbers = 0, n_equal_steps = 0;
    double number, previous = NAN, step = NAN;
    for (size_t row = 0; row < table->n_rows && count < TELLING_ROWS; row++) {
        const char *cell = mkv_table_cell(table, row, column);
        if (!*cell)
            continue;
        count++;
        mkv_dictionary_add(&seen, cell);
        if (!mkv_cell_number(cell, '.', &number) && !mkv_cell_number(cell, ',', &number))
            continue;
        n_numbers++;
        n_equal_steps += fabs(number - previous - step) < 1e-6 * fabs(step);
        step = number - previous;
        previous = number;
    }
    bool is_distinct = seen.count == count;
    mkv_dictionary_clear(&seen);
    return count == 0 || (n_numbers > 2 && n_equal_steps * 10 >= (count - 2) * 9) ||
           (n_numbers == 0 && is_distinct);
}

static int by_number_then_text(const void *left, const void *right) {
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    double x = INFINITY, y = INFINITY;
    mkv_cell_number(a, '.', &x);
    mkv_cell_number(b, '.', &y);
    return x != y ? (x > y) - (x < y) : strcmp(a, b);
}

mkv_status mkv_table_symbols(const mkv_table *table, size_t column, const char ***symbols, size_t *n_symbols,
                             mkv_error *error) {
    mkv_dictionary seen = {0};
    bool ok = true;
    for (size_t row = 0; ok && row < table->n_rows; row++) {
        const char *cell = mkv_table_cell(table, row, column);
        ok = mkv_cell_is_missing(cell) || mkv_dictionary_add(&seen, cell) != MKV_NOWHERE;
    }
    *n_symbols = ok ? seen.count : 0;
    *symbols = NULL;
    if (*n_symbols > 0) {
        qsort(seen.texts, seen.count, sizeof *seen.texts, by_number_then_text);
        *symbols = seen.texts;
        seen.texts = NULL;
    }
    mkv_dictionary_clear(&seen);
    if (ok && *n_symbols == 0)
        return mkv_fail(error, MKV_BAD_DATA, "%s: column \"%s\" has no values", table->source,
                        mkv_table_name(table, column));
    return ok ? MKV_OK : mkv_io_no_memory(error);
}

/* Semicolons come from places where a point may group thousands, so there a point must prove itself. */
static char decimal_mark(const mkv_table *table, size_t column) {
    for (size_t row = 0; row < table->n_rows; row++) {
        const char *cell = mkv_table_cell(table, row, column);
        if (table->separator == ';' ? mkv_cell_has_decimal_mark(cell, '.') : strchr(cell, '.') != NULL)
            return '.';
        if (mkv_cell_has_decimal_mark(cell, ','))
            return ',';
    }
    return table->separator == ';' ? ',' : '.';
}

static const char *why_not_a_number(const char *cell) {
    double number;
    if (mkv_cell_number(cell, '.', &number))
        return isinf(number) ? "is too large to hold"
                             : "could have a decimal point or a thousands separator (write the column with "
                               "decimal commas, or with neither)";
    if (strncasecmp(cell + strspn(cell, "+-"), "inf", 3) == 0)
        return "is infinite, and a model needs finite numbers (leave the cell empty or write NA if it is "
               "missing)";
    if (mkv_cell_looks_numeric(cell))
        return "is not a plain number (write it without thousands separators, units or other signs)";
    return "is not a number (leave the cell empty or write NA if it is missing)";
}

mkv_status mkv_table_numbers(const mkv_table *table, size_t column, double *values, size_t stride,
                             mkv_error *error) {
    char mark = decimal_mark(table, column);
    for (size_t row = 0; row < table->n_rows; row++, values += stride) {
        const char *cell = mkv_table_cell(table, row, column);
        *values = NAN;
        if ((mkv_cell_number(cell, mark, values) && isfinite(*values)) || mkv_cell_is_missing(cell))
            continue;
        mkv_fail(error, MKV_BAD_DATA, "column \"%s\": \"%.100s\" %s", mkv_table_name(table, column), cell,
                 why_not_a_number(cell));
        mkv_table_place_error(table, row, error);
        return MKV_BAD_DATA;
    }
    return MKV_OK;
}
