/* "1,234" is a thousand or about one. A column's other cells usually tell, or else the rest of the table
 * does. */
#include "numbers.h"

#include "cell.h"

#include <math.h>
#include <strings.h>

constexpr int POINT = 1;
constexpr int COMMA = 2;
constexpr int TELLING_ROWS = 200;
constexpr int TELLING_COLUMNS = 64;

typedef struct {
    unsigned proven;      /* POINT or COMMA, for marks that some cell can only have before a fraction */
    size_t doubtful_row;  /* the first that reads differently with each */
    bool has_small_whole; /* such as 963 */
    bool has_last_zero;   /* a doubtful cell such as 1,120 */
    bool has_money, has_words;
} evidence;

static void weigh_cell(const char *cell, size_t row, evidence *found) {
    mkv_amount by_point, by_comma;
    bool fits_point = mkv_read_amount(cell, '.', &by_point),
         fits_comma = mkv_read_amount(cell, ',', &by_comma);
    if (fits_point != fits_comma) {
        found->proven |= fits_point ? POINT : COMMA;
    } else if (!fits_point) {
        found->has_words |= !mkv_is_missing_number(cell);
    } else if (by_point.value == by_comma.value) {
        found->has_small_whole |= by_point.value != 0 && fabs(by_point.value) < 1000;
    } else {
        found->doubtful_row = found->doubtful_row == MKV_NOWHERE ? row : found->doubtful_row;
        found->has_last_zero |= fmod(fmax(fabs(by_point.value), fabs(by_comma.value)), 10) == 0;
        found->has_money |= by_point.is_currency;
    }
}

/* A column of plain whole numbers is not worth weighing. */
static evidence weigh_column(const mkv_table *table, size_t column, size_t n_rows) {
    evidence found = {.doubtful_row = MKV_NOWHERE};
    size_t first = 0;
    for (const char *c; first < n_rows; first++) {
        for (c = mkv_cell_of(table, first, column); *c && *c != '.' && *c != ',';)
            c++;
        if (*c)
            break;
    }
    for (size_t row = 0; first < n_rows && row < n_rows && !found.proven; row++)
        weigh_cell(mkv_cell_of(table, row, column), row, &found);
    return found;
}

unsigned mkv_proven_marks(const mkv_table *table) {
    unsigned proven = 0;
    for (size_t column = 0; column < table->n_columns && column < TELLING_COLUMNS; column++) {
        evidence found =
            weigh_column(table, column, table->n_rows < TELLING_ROWS ? table->n_rows : TELLING_ROWS);
        proven |= found.has_words ? 0 : found.proven;
    }
    return proven;
}

/* Semicolons come from places that write decimal commas. Whoever wrote 1,120 for a fraction would have
 * written 963,000 beside it, and prices seldom have three decimals. Returns NUL if it stays in doubt. */
static char settle_doubt(const mkv_table *table, size_t column, evidence found) {
    unsigned usual = table->separator == ';' ? COMMA : POINT, elsewhere = table->proven_marks;
    unsigned seen = strchr(mkv_cell_of(table, found.doubtful_row, column), ',') ? COMMA : POINT, mark = 0;
    if (seen == usual)
        mark = elsewhere & ~usual ? 0 : usual;
    else if (elsewhere == POINT || elsewhere == COMMA)
        mark = elsewhere;
    else if ((found.has_small_whole && found.has_last_zero) || found.has_money)
        mark = usual;
    return "\0.,"[mark];
}

mkv_status mkv_find_mark(mkv_number_reader *reader, const mkv_table *table, mkv_error *error) {
    if (reader->mark || (reader->mark = table->decimal_mark))
        return MKV_OK;
    evidence found = weigh_column(table, reader->column, table->n_rows);
    if (found.proven)
        reader->mark = found.proven == POINT ? '.' : ',';
    else if (found.doubtful_row != MKV_NOWHERE &&
             !(reader->mark = settle_doubt(table, reader->column, found)))
        return mkv_refuse_cell(
            table, found.doubtful_row, reader->column, error,
            "could have a decimal mark or a thousands separator (say which mark is decimal with "
            "--decimal point or --decimal comma)");
    return MKV_OK;
}

static const char *why_not_a_number(const char *cell, char mark, bool is_first) {
    mkv_amount amount;
    if (mkv_read_amount(cell, mark, &amount))
        return "is too large to hold";
    if (mkv_read_amount(cell, mark == '.' ? ',' : '.', &amount))
        return mark == '.' ? "does not have a decimal point, as the column does"
                           : "does not have a decimal comma, as the column does";
    if (strncasecmp(cell + strspn(cell, "+-"), "inf", 3) == 0)
        return "is infinite, and a model needs finite numbers (leave the cell empty or write NA if it is "
               "missing)";
    return is_first ? "is not a number (write NA if it is missing or, if this line is the header, give its "
                      "number to --header)"
                    : "is not a number (leave the cell empty or write NA if it is missing)";
}

/* A column has one unit, so 12% beside 0.12 is refused. Only a currency sign may be left off some cells. */
static bool has_same_unit(mkv_number_reader *reader, const mkv_amount *amount) {
    if (!*reader->sample.unit && *amount->unit)
        reader->sample = *amount;
    reader->has_bare |= !*amount->unit && amount->value != 0;
    return !*reader->sample.unit || ((!*amount->unit || strcmp(amount->unit, reader->sample.unit) == 0) &&
                                     (!reader->has_bare || reader->sample.is_currency));
}

static mkv_status read_dressed_number(mkv_number_reader *reader, const mkv_table *table, size_t row,
                                      char mark, double *value, mkv_error *error) {
    const char *cell = mkv_cell_of(table, row, reader->column);
    mkv_amount amount;
    *value = NAN;
    if (mkv_is_missing_number(cell))
        return MKV_OK;
    if (!mkv_read_amount(cell, mark, &amount) || !isfinite(amount.value))
        return mkv_refuse_cell(table, row, reader->column, error, "%s",
                               why_not_a_number(cell, mark, table->n_passed + row == 0 && *table->lines > 0));
    *value = amount.value;
    return has_same_unit(reader, &amount)
               ? MKV_OK
               : mkv_refuse_cell(
                     table, row, reader->column, error,
                     "is not a number in the same unit as those before it (put \"%s\" in every cell, or "
                     "in none)",
                     reader->sample.unit);
}

mkv_status mkv_read_numbers(mkv_number_reader *reader, const mkv_table *table, const mkv_notes *notes,
                            double *values, size_t stride, mkv_error *error) {
    bool had_unit = *reader->sample.unit;
    mkv_status status = mkv_find_mark(reader, table, error);
    char mark = reader->mark == ',' ? ',' : '.';
    for (size_t row = 0; row < table->n_rows && !status; row++, values += stride) {
        if (!*reader->sample.unit && mkv_read_number(mkv_cell_of(table, row, reader->column), mark, values) &&
            isfinite(*values))
            reader->has_bare |= *values != 0;
        else
            status = read_dressed_number(reader, table, row, mark, values, error);
    }
    if (!status && !had_unit && *reader->sample.unit && !reader->sample.is_currency)
        mkv_io_note(notes, "column \"%s\" is read without its unit, \"%s\", so the first with it is %g",
                    mkv_table_name(table, reader->column), reader->sample.unit, reader->sample.value);
    return status;
}
