#include "layout.h"

#include "cell.h"
#include "date.h"
#include "glance.h"
#include "number.h"

#include <strings.h>

constexpr int GLANCED_BYTES = 1 << 18;
constexpr int LONG_RUN_OF_LETTERS = 20;
constexpr int SHORTEST_RUN_OF_LETTERS = 5;

/* In order of preference. Commas and spaces also occur within numbers. */
enum { TABS, SEMICOLONS, COMMAS, BARS, WHOLE_LINES, WIDE_GAPS, GAPS, N_DIALECTS };

static const mkv_dialect DIALECTS[N_DIALECTS] = {{'\t'}, {';'}, {','}, {'|'}, {'\0'}, {' ', 2}, {' ', 1}};

typedef struct {
    const char *name;
    const mkv_table_options *options;
    bool is_impatient;
    mkv_glance *glances; /* [dialect] */
    mkv_error *error;
} survey;

static bool is_one_value(const char *cell) {
    return mkv_is_amount(cell) || mkv_read_date(cell, &(mkv_date){}) || mkv_is_missing_number(cell);
}

/* One line in twenty may be bad data. */
static bool has_one_value_a_line(const mkv_glance *lines) {
    size_t n_others = 0;
    for (size_t row = lines->body; row < lines->n_rows; row++)
        n_others += !is_one_value(mkv_glanced_cell(lines, row, 0));
    return lines->n_numeric > 0 && 20 * n_others <= lines->n_rows;
}

/* Wide gaps are needed only where a name, a symbol or a time has a space of its own. */
static bool needs_wide_gaps(const mkv_glance *glance) {
    bool has_space = false;
    for (size_t row = glance->header == MKV_NOWHERE ? 0 : glance->header; row < glance->n_rows; row++)
        for (size_t column = 0; column < glance->rows[row].filled; column++) {
            const char *cell = mkv_glanced_cell(glance, row, column);
            if (strchr(cell, ' ') && mkv_looks_numeric(cell) && !mkv_read_date(cell, &(mkv_date){}))
                return false;
            has_space |= strchr(cell, ' ') != nullptr;
        }
    return has_space;
}

static bool is_table(const survey *file, size_t dialect) {
    const mkv_glance *glance = &file->glances[dialect];
    if (dialect == WHOLE_LINES)
        return glance->header != MKV_NOWHERE && has_one_value_a_line(glance);
    if (glance->width < 2 || !glance->is_regular)
        return false;
    /* Without numbers, spaces may as well lie within the symbols of one column. */
    return dialect < WHOLE_LINES ||
           ((glance->n_numeric > 0 || glance->header == 0) && (dialect == GAPS || needs_wide_gaps(glance)));
}

static int merit_of(const survey *file, size_t dialect) {
    const mkv_glance *glance = &file->glances[dialect];
    if (is_table(file, dialect))
        return 1 + (glance->header != MKV_NOWHERE) + glance->is_named;
    return dialect == WHOLE_LINES && glance->is_named ? 2 : 0;
}

static size_t choose_dialect(const survey *file) {
    size_t best = WHOLE_LINES;
    int best_merit = 0;
    for (size_t dialect = 0; dialect < N_DIALECTS; dialect++) {
        const mkv_glance *glance = &file->glances[dialect];
        char wanted = file->options->separator;
        if (wanted && glance->dialect.separator != wanted)
            continue;
        int merit = (wanted != '\0') + merit_of(file, dialect);
        if (merit > best_merit ||
            (wanted && merit == best_merit && dialect == GAPS && !is_table(file, WIDE_GAPS))) {
            best = dialect;
            best_merit = merit;
        }
    }
    return best;
}

/* With no header, "1,5" may be one number or two. */
static mkv_status settle_commas(const survey *file, size_t *dialect) {
    const mkv_table_options *options = file->options;
    const mkv_glance *commas = &file->glances[COMMAS], *lines = &file->glances[WHOLE_LINES];
    if (*dialect != COMMAS || options->separator || commas->header != MKV_NOWHERE ||
        !has_one_value_a_line(lines) || options->n_columns > 1)
        return MKV_OK;
    bool is_ragged = false;
    for (size_t row = lines->body; row < commas->n_rows; row++)
        is_ragged |= commas->rows[row].width == 1;
    if (!is_ragged && !options->decimal_mark)
        return mkv_fail(file->error, MKV_BAD_DATA,
                        "%s:%zu: with no header, \"%.40s\" could be one number or two (add a header, or say "
                        "--decimal comma or --separator comma)",
                        file->name, lines->rows[lines->n_rows / 2].line,
                        mkv_glanced_cell(lines, lines->n_rows / 2, 0));
    *dialect = WHOLE_LINES;
    return MKV_OK;
}

static const mkv_column *wanted_symbols(const mkv_table_options *options) {
    return options->n_columns == 1 && options->columns->n_symbols > 0 ? options->columns : nullptr;
}

static bool is_symbol(const mkv_column *column, const char *text, size_t length) {
    for (size_t i = 0; i < column->n_symbols; i++)
        if (strncasecmp(column->symbols[i], text, length) == 0 && !column->symbols[i][length])
            return true;
    return false;
}

static bool opens_with_words(const survey *file, const mkv_glance *glance) {
    const mkv_column *column = wanted_symbols(file->options);
    size_t width = glance->rows->filled, n_telling = 0, n_judged = width < 32 ? width : 32;
    for (size_t i = 0; i < n_judged; i++) {
        const char *word = mkv_glanced_cell(glance, 0, i);
        n_telling += column ? is_symbol(column, word, strlen(word))
                     : glance->n_rows == 1 && mkv_looks_numeric(word)
                         ? 1
                         : *word && mkv_glance_repeats(glance, word) > 0;
    }
    bool is_table_of_numbers = !column && glance->n_rows > 1 && glance->is_regular && glance->n_numeric > 0;
    return width > 1 && 2 * n_telling > n_judged && !is_table_of_numbers;
}

static size_t count_letters_and_digits(const char *text) {
    size_t count = 0;
    while (mkv_is_letter(text[count]) || mkv_is_digit(text[count]))
        count++;
    return count;
}

static bool opens_with_letters(const survey *file) {
    static const char CAPITALS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const mkv_glance *lines = &file->glances[WHOLE_LINES];
    const mkv_column *column = wanted_symbols(file->options);
    const char *line = mkv_glanced_cell(lines, 0, 0);
    size_t length = strnlen(line, 256), n_known = 0, n_distinct = 0;
    for (size_t i = 0; i < length; i++) {
        n_known += column && is_symbol(column, line + i, 1);
        n_distinct += memchr(line, line[i], i) == nullptr;
    }
    if (column)
        return length > 1 && !is_symbol(column, line, length) && 4 * n_known >= 3 * length;
    const char *second = lines->n_rows > 1 ? mkv_glanced_cell(lines, 1, 0) : line;
    if (line[count_letters_and_digits(line)] || second[count_letters_and_digits(second)])
        return false;
    bool is_capitals = !line[strspn(line, CAPITALS)] && !second[strspn(second, CAPITALS)];
    if (lines->n_rows == 1 || length >= LONG_RUN_OF_LETTERS)
        return length >= SHORTEST_RUN_OF_LETTERS &&
               (2 * n_distinct <= length || (is_capitals && lines->n_rows > 1));
    return is_capitals && 2 * length >= LONG_RUN_OF_LETTERS && n_distinct <= 5;
}

static mkv_format choose_format(const survey *file, size_t dialect) {
    const mkv_table_options *options = file->options;
    const mkv_glance *glances = file->glances;
    if (options->format)
        return options->format;
    if (glances[dialect].is_named || glances[GAPS].n_rows == 0 || options->n_columns > 1 ||
        options->separator || options->header_line)
        return MKV_TABLE;
    if (dialect < WHOLE_LINES)
        return dialect == COMMAS &&
                       (wanted_symbols(options) ||
                        (glances[COMMAS].n_rows == 1 && glances[COMMAS].width > 2)) &&
                       opens_with_words(file, &glances[COMMAS])
                   ? MKV_WORDS
                   : MKV_TABLE;
    return opens_with_words(file, &glances[GAPS]) ? MKV_WORDS
           : opens_with_letters(file)             ? MKV_LETTERS
                                                  : MKV_TABLE;
}

/* What would be lost or misread if the header were where it seems to be; or nullptr. */
static const char *doubt_about_header(const mkv_glance *glance, size_t *row) {
    bool has_header = glance->header != MKV_NOWHERE;
    size_t n_above = has_header ? glance->header : glance->body, n_values = 0, n_fractions = 0;
    for (size_t above = n_above; above-- > 0;)
        if (mkv_is_value(mkv_glanced_cell(glance, above, 0)) && ++n_values > has_header)
            *row = above;
    if (n_values > has_header)
        return "this looks like data, but the table further down has other columns (make them alike, or give "
               "its header's line to --header)";
    *row = has_header ? glance->header : 0;
    const char *first = mkv_glanced_cell(glance, *row, 0),
               *second = glance->n_rows > 2 ? mkv_glanced_cell(glance, 2, 0) : "";
    if (*first == '@' && *second == '+')
        return "this looks like FASTQ (convert it to FASTA)";
    if (mkv_is_digit(*first) && glance->rows[*row].filled > 0 &&
        strchr(mkv_glanced_cell(glance, *row, glance->rows[*row].filled - 1), '*'))
        return "this looks like a factor for the numbers below (save them in full)";
    for (size_t later = 1; later < glance->n_rows; later++)
        n_fractions += strchr(mkv_glanced_cell(glance, later, 0), '.') != nullptr;
    if (glance->n_columns == 1 && strcmp(first, "0") == 0 && n_fractions > 3 &&
        n_fractions + 1 == glance->n_rows && !glance->is_named)
        return "\"0\" could be a value, or the header that pandas writes (say which with --header none or "
               "--header 1)";
    return nullptr;
}

static void describe_table(const survey *file, const mkv_glance *glance, mkv_layout *layout) {
    const mkv_glanced_row *rows = glance->rows;
    layout->dialect = glance->dialect;
    layout->n_columns = glance->n_columns;
    layout->has_row_names = glance->has_row_names;
    layout->first_line = glance->body > 0 ? rows[glance->body - 1].last_line + 1 : 1;
    if (glance->header == MKV_NOWHERE)
        return;
    const mkv_glanced_row *header = &rows[glance->header];
    layout->header_line = header->line;
    /* A rule lies between two rows of one paragraph that are not adjacent. */
    if (glance->body < glance->n_rows && rows[glance->body].paragraph == rows[glance->body - 1].paragraph)
        layout->first_line = rows[glance->body].line;
    if (glance->body > glance->header + 1)
        mkv_io_note(file->options->notes, "%s: lines %zu to %zu are taken as the header", file->name,
                    header->line, rows[glance->body - 1].last_line);
    bool may_be_symbol = glance->n_columns == 1 && glance->n_numeric == 0 && !glance->is_named;
    if (!file->options->header_line &&
        (may_be_symbol || (glance->header > 0 && header[-1].filled >= glance->n_columns)))
        mkv_io_note(file->options->notes,
                    "%s:%zu: this line is taken as the header (--header names another, or none)", file->name,
                    header->line);
}

static bool is_expected_value(const mkv_table_options *options, const char *text, size_t length) {
    char word[64] = "";
    bool is_value = length < sizeof word && mkv_is_value(memcpy(word, text, length));
    for (const mkv_column *column = options->columns; column < options->columns + options->n_columns;
         column++) {
        size_t n_letters = 0;
        while (n_letters < length && is_symbol(column, text + n_letters, 1))
            n_letters++;
        is_value |= n_letters == length || is_symbol(column, text, length);
    }
    return is_value;
}

/* A first line could be a title with a number in it, so it must have nothing else. */
static bool looks_like_data(const mkv_table_options *options, const mkv_line *line, bool is_first) {
    size_t n_words = 0, n_values = 0;
    for (size_t at = 0, length; at < line->length; at += length + 1) {
        length = strcspn(line->text + at, ",;|\t \"\r\n");
        n_words += length > 0;
        n_values += length > 0 && is_expected_value(options, line->text + at, length);
    }
    return n_values > 0 && (!is_first || n_values == n_words);
}

/* Returns how many lines there are to glance at, or 0 for FASTA, whose lines may be of any length. */
static size_t read_first_lines(const survey *file, mkv_source *source, mkv_layout *layout) {
    const mkv_table_options *options = file->options;
    bool has_data = false;
    size_t n_lines = 0, n_bytes = 0,
           n_skipped = options->header_line == MKV_NO_HEADER ? 0 : options->header_line;
    bool may_be_fasta = !options->format && !options->separator && !options->header_line;
    for (mkv_line line; (n_lines < n_skipped + 3 || n_bytes < GLANCED_BYTES) &&
                        n_lines < n_skipped + MKV_GLANCED_LINES && mkv_source_next(source, &line);) {
        may_be_fasta &= line.length == 0 || *line.text == '>' || *line.text == ';';
        if (may_be_fasta && line.length > 0 && *line.text == '>') {
            layout->format = MKV_FASTA;
            return 0;
        }
        n_bytes += line.length;
        has_data = has_data || (file->is_impatient && n_lines >= n_skipped &&
                                looks_like_data(options, &line, n_lines == 0));
        n_lines++;
        if (has_data && mkv_source_is_idle(source))
            break;
    }
    return n_lines;
}

static mkv_status look(survey *file, mkv_source *source, mkv_layout *layout) {
    size_t n_lines = read_first_lines(file, source, layout);
    if (mkv_source_status(source) || layout->format == MKV_FASTA)
        return mkv_source_status(source);
    bool ok = (file->glances = calloc(N_DIALECTS, sizeof(mkv_glance))) != nullptr;
    for (size_t dialect = 0; ok && dialect < N_DIALECTS; dialect++)
        ok = mkv_glance_at(source, n_lines, DIALECTS[dialect], file->options, &file->glances[dialect]);
    if (!ok)
        return mkv_io_no_memory(file->error);
    size_t dialect = choose_dialect(file);
    layout->format = choose_format(file, dialect);
    mkv_status status = layout->format == MKV_TABLE ? settle_commas(file, &dialect) : MKV_OK;
    if (status || layout->format != MKV_TABLE)
        return status;
    const mkv_glance *glance = &file->glances[dialect];
    size_t row = 0;
    const char *doubt =
        file->options->header_line || glance->n_rows == 0 ? nullptr : doubt_about_header(glance, &row);
    if (doubt)
        return mkv_fail(file->error, MKV_BAD_DATA, "%s:%zu: %s", file->name, glance->rows[row].line, doubt);
    describe_table(file, glance, layout);
    return MKV_OK;
}

mkv_status mkv_find_layout(mkv_source *source, const char *name, const mkv_table_options *options,
                           bool is_impatient, mkv_layout *layout, mkv_error *error) {
    survey file = {name, options, is_impatient, .error = error};
    *layout = (mkv_layout){options->format};
    mkv_status status = options->format > MKV_TABLE ? MKV_OK : look(&file, source, layout);
    for (size_t dialect = 0; file.glances && dialect < N_DIALECTS; dialect++)
        mkv_cells_clear(&file.glances[dialect].cells);
    free(file.glances);
    mkv_source_rewind(source, true);
    return status;
}
