/* What a column of a table holds. */
#include "cell.h"
#include "clock.h"
#include "number.h"

#include <math.h>

/* Enough rows to tell what kind of column it is. */
constexpr int TELLING_ROWS = 2000;
constexpr int COMPARED_ROWS = 200;

bool mkv_table_is_numeric(const mkv_table *table, size_t column) {
    size_t n_numbers = 0, n_words = 0;
    for (size_t row = 0; row < table->n_rows && n_numbers + n_words < TELLING_ROWS; row++) {
        const char *cell = mkv_cell_of(table, row, column);
        if (!mkv_is_missing_number(cell))
            ++*(mkv_looks_numeric(cell) ? &n_numbers : &n_words);
    }
    return n_numbers >= n_words && (n_numbers > 0 || *mkv_cell_of(table, 0, column) == '\0') &&
           table->format < MKV_LETTERS;
}

/* Such as "id", "subject_id", "SubjectID" or "Unnamed: 0". */
static bool is_called_an_id(const char *name) {
    size_t length = strlen(name);
    bool ends_in_id =
        length > 2 && mkv_is_one_of(name + length - 2, 2, "id") &&
        (!mkv_is_letter(name[length - 3]) || (name[length - 2] == 'I' && name[length - 3] >= 'a'));
    return ends_in_id ||
           mkv_is_one_of(name, strcspn(name, ":"), "|#|id|index|idx|row|no|no.|nr|key|unnamed|rownames");
}

/* Numbers in equal steps, or whole numbers that only rise or only fall. */
static bool counts_rows(const mkv_table *table, size_t column) {
    size_t count = 0, n_equal_steps = 0, n_rises = 0, n_falls = 0, n_whole = 0;
    double previous = NAN, step = NAN;
    for (size_t row = 0; row < table->n_rows && count < TELLING_ROWS; row++) {
        const char *cell = mkv_cell_of(table, row, column);
        double number;
        if (!mkv_read_number(cell, '.', &number) && !mkv_read_number(cell, ',', &number))
            continue;
        count++;
        n_whole += number == floor(number);
        n_rises += number > previous;
        n_falls += number < previous;
        n_equal_steps += fabs(number - previous - step) < 1e-6 * fabs(step);
        step = number - previous;
        previous = number;
    }
    return count > 2 && (n_equal_steps * 10 >= (count - 2) * 9 ||
                         (n_whole == count && count >= 10 && (n_rises == 0 || n_falls == 0)));
}

static bool never_repeats(const mkv_table *table, size_t column) {
    for (size_t row = 0; row < table->n_rows && row < COMPARED_ROWS; row++)
        for (size_t earlier = 0; earlier < row; earlier++)
            if (*mkv_cell_of(table, row, column) &&
                strcmp(mkv_cell_of(table, row, column), mkv_cell_of(table, earlier, column)) == 0)
                return false;
    return true;
}

static bool never_changes(const mkv_table *table, size_t column) {
    const char *first = "";
    for (size_t row = 0; row < table->n_rows; row++) {
        const char *cell = mkv_cell_of(table, row, column);
        first = *first ? first : cell;
        if (*cell && strcmp(cell, first) != 0)
            return false;
    }
    return true;
}

bool mkv_table_is_index(const mkv_table *table, size_t column) {
    if (table->format != MKV_TABLE)
        return column + 1 < table->n_columns;
    mkv_time_trust trust = mkv_time_trust_of(table, column);
    if (is_called_an_id(mkv_table_name(table, column)) || trust >= MKV_SURE_TIME)
        return true;
    if (table->n_columns == 1)
        return false;
    return trust != MKV_NO_TIME || never_changes(table, column) ||
           (mkv_table_is_numeric(table, column) ? counts_rows(table, column) : never_repeats(table, column));
}
