/* A header is told from data by its words over columns of numbers or, where there are none, of symbols that
 * repeat. It is told from a title by its width. */
#include "glance.h"

#include "cell.h"
#include "date.h"
#include "number.h"
#include "spelling.h"

/* Enough to tell. */
constexpr int JUDGED_COLUMNS = 64;
constexpr int JUDGED_CELLS = 20000;

/* A rule, as under the header of a table printed for people. */
static bool is_rule(const mkv_line *line) {
    return line->length >= 3 && strspn(line->text, "-=|:+ ") >= line->length &&
           (memmem(line->text, line->length, *line->text == '|' ? "--" : "---", *line->text == '|' ? 2 : 3) ||
            memmem(line->text, line->length, "===", 3));
}

static bool split_rows(mkv_source *source, size_t n_lines, size_t header_line, mkv_glance *glance) {
    mkv_splitter splitter;
    mkv_splitter_begin(&splitter, glance->dialect, &glance->cells);
    mkv_source_rewind(source, false);
    mkv_line line;
    for (size_t i = 0, paragraph = 0; i < n_lines && !splitter.status && mkv_source_next(source, &line);
         i++) {
        line = mkv_without_comment_sign(line);
        if (mkv_splitter_skips(&splitter, &line)) {
            paragraph++;
        } else if (line.number >= header_line && !is_rule(&line) &&
                   (mkv_split(&splitter, &line) || splitter.status == MKV_BAD_DATA)) {
            mkv_glanced_row row = {splitter.first_cell,
                                   glance->cells.count - splitter.first_cell,
                                   mkv_splitter_filled(&splitter),
                                   splitter.first_line,
                                   line.number,
                                   paragraph,
                                   line.length > 0 && *line.text == ' '};
            glance->rows[glance->n_rows] = row;
            glance->n_rows += row.filled > 0 && glance->n_rows + 1 < MKV_GLANCED_LINES;
            paragraph += row.filled == 0;
        }
    }
    mkv_splitter_end(&splitter);
    return splitter.status != MKV_NO_MEMORY;
}

/* Later rows count twice, since titles come first. */
static void find_width(mkv_glance *glance) {
    size_t n = glance->n_rows, most_votes = 0, n_later = 0;
    for (size_t i = 0; i < n; i++) {
        size_t votes = 0, width = glance->rows[i].width;
        for (size_t j = 0; j < n; j++)
            votes += glance->rows[j].width != width ? 0 : j < n / 2 ? 1 : 2;
        if (votes > most_votes || (votes == most_votes && width > glance->width)) {
            most_votes = votes;
            glance->width = width;
        }
    }
    for (size_t i = 0; i < n; i++)
        if (glance->rows[i].width == glance->width) {
            n_later += i >= n / 2;
            glance->n_columns =
                glance->rows[i].filled > glance->n_columns ? glance->rows[i].filled : glance->n_columns;
        }
    glance->is_regular = n > 0 && 2 * n_later >= n - n / 2;
}

static bool is_whole(const mkv_glance *glance, size_t row) {
    return glance->rows[row].width >= glance->n_columns && glance->rows[row].filled <= glance->width;
}

size_t mkv_glance_repeats(const mkv_glance *glance, const char *text) {
    size_t count = 0;
    for (size_t cell = 0; cell < glance->cells.count && cell < JUDGED_CELLS; cell++) {
        const char *other = mkv_cells_at(&glance->cells, cell);
        count += other != text && *other == *text && strcmp(other, text) == 0;
    }
    return count;
}

typedef struct {
    mkv_glance *glance;
    const mkv_table_options *options;
    bool by_repeats;
    bool is_telling[JUDGED_COLUMNS];
} judge;

static bool is_value(const judge *work, const char *cell) {
    if (!work->by_repeats)
        return mkv_is_value(cell);
    for (size_t c = 0; c < work->options->n_columns; c++)
        for (size_t i = 0; i < work->options->columns[c].n_symbols; i++)
            if (strcmp(cell, work->options->columns[c].symbols[i]) == 0)
                return true;
    return mkv_glance_repeats(work->glance, cell) > 0;
}

typedef struct {
    size_t values, words;
} tally;

static void count_cell(const judge *work, size_t row, size_t column, tally *count) {
    const char *cell = mkv_glanced_cell(work->glance, row, column);
    if (!mkv_is_missing_number(cell))
        ++*(is_value(work, cell) ? &count->values : &count->words);
}

static size_t find_telling_columns(judge *work) {
    const mkv_glance *glance = work->glance;
    size_t n_telling = 0;
    for (size_t column = 0; column < glance->n_columns && column < JUDGED_COLUMNS; column++) {
        tally count = {};
        for (size_t row = glance->n_rows; row-- > glance->n_rows / 2 && count.values + count.words < 16;)
            if (is_whole(glance, row))
                count_cell(work, row, column, &count);
        n_telling += work->is_telling[column] = count.values > 0 && count.values >= count.words;
    }
    return n_telling;
}

static tally judge_row(const judge *work, size_t row) {
    tally count = {};
    for (size_t column = 0; column < work->glance->n_columns && column < JUDGED_COLUMNS; column++)
        if (work->is_telling[column])
            count_cell(work, row, column, &count);
    return count;
}

static size_t count_distinct(const mkv_glance *glance, size_t row) {
    size_t count = 0;
    for (size_t column = 0; column < glance->n_columns && column < JUDGED_COLUMNS; column++) {
        const char *cell = mkv_glanced_cell(glance, row, column);
        size_t twin = 0;
        while (strcmp(mkv_glanced_cell(glance, row, twin), cell) != 0)
            twin++;
        count += *cell && twin == column;
    }
    return count;
}

static bool has_any_of(const mkv_glance *glance, size_t row, const char *characters) {
    for (size_t column = 0; column < glance->rows[row].filled; column++)
        if (strpbrk(mkv_glanced_cell(glance, row, column), characters))
            return true;
    return false;
}

/* Above a header there may be titles and names of groups, and below it units. */
static bool is_better_header(const judge *work, size_t row, size_t earlier) {
    const mkv_glance *glance = work->glance;
    size_t n_names = count_distinct(glance, row), n_earlier = count_distinct(glance, earlier);
    if (n_names != n_earlier)
        return n_names > n_earlier;
    if (glance->rows[row].paragraph != glance->rows[earlier].paragraph)
        return true;
    const char *first = mkv_glanced_cell(glance, earlier, 0);
    if (mkv_is_one_of(first, strlen(first), "date|time|timestamp|datetime|year|day"))
        return false;
    /* In a short file, a symbol that never repeats is no sign of a name. */
    bool may_be_symbol = work->by_repeats && glance->n_rows < 30;
    return !has_any_of(glance, row, "/%$([") &&
           (glance->n_numeric > 1 || has_any_of(glance, earlier, may_be_symbol ? ":=" : " :="));
}

/* pandas heads columns that have no names with 0, 1, 2 and so on. */
static bool is_numbering(const mkv_glance *glance, size_t row) {
    size_t first = !*mkv_glanced_cell(glance, row, 0);
    double number;
    for (size_t column = first; column < glance->n_columns; column++)
        if (!mkv_read_number(mkv_glanced_cell(glance, row, column), ',', &number) ||
            number != (double)(column - first))
            return false;
    return glance->n_columns > 1 && row + 1 < glance->n_rows && (first || has_any_of(glance, row + 1, "."));
}

static void judge_header(const judge *work) {
    mkv_glance *glance = work->glance;
    size_t row = 0;
    for (; row < glance->n_rows; row++) {
        if (!is_whole(glance, row)) {
            bool is_in_title = glance->rows[row].filled < glance->n_columns &&
                               !mkv_is_value(mkv_glanced_cell(glance, row, 0));
            glance->header = is_in_title && row < glance->n_rows / 2 ? MKV_NOWHERE : glance->header;
            continue;
        }
        tally count = judge_row(work, row);
        if (count.words == 0)
            break;
        if (glance->header == MKV_NOWHERE ||
            (count.values == 0 && is_better_header(work, row, glance->header)))
            glance->header = row;
    }
    glance->body = row;
    if (glance->header == MKV_NOWHERE && row < glance->n_rows && is_numbering(glance, row))
        glance->header = row;
}

/* With nothing to go by, it is the first row that is as full as any. */
static void assume_header(mkv_glance *glance) {
    for (size_t row = glance->n_rows; row-- > 0;)
        if (is_whole(glance, row) && glance->rows[row].filled + (glance->n_columns > 2) >= glance->n_columns)
            glance->header = row;
}

/* Several cells right above the data are its header, even if they are too few. R leaves out the first, and
 * pandas may put it on a line of its own. */
static void allow_short_header(mkv_glance *glance) {
    if (glance->body == 0 || glance->body == glance->n_rows || glance->n_numeric == 0)
        return;
    size_t row = glance->body - 1;
    char separator = glance->dialect.separator;
    row -= separator == ' ' && row > 0 && glance->rows[row].width == 1 && glance->rows[row - 1].is_indented &&
           !glance->rows[row].is_indented;
    const mkv_glanced_row *above = &glance->rows[row];
    if (above->paragraph != glance->rows[glance->body].paragraph ||
        mkv_is_value(mkv_glanced_cell(glance, row, 0)))
        return;
    glance->has_row_names = (separator == ' ' || separator == '\t') && above->width + 1 == glance->n_columns;
    if (glance->has_row_names || (separator != ' ' && above->filled > 1))
        glance->header = row;
}

static bool has_name(const mkv_glance *glance, size_t row, const char *name, bool *has_memory) {
    char *wanted = mkv_loose_form(name);
    bool is_found = false;
    *has_memory &= wanted != nullptr;
    for (size_t column = 0; column < glance->rows[row].filled && !is_found && *has_memory; column++) {
        const char *cell = mkv_glanced_cell(glance, row, column);
        char *form =
            strnlen(cell, 4 * strlen(name) + 64) < 4 * strlen(name) + 64 ? mkv_loose_form(cell) : strdup("");
        *has_memory = form != nullptr;
        is_found = form && strcmp(form, wanted) == 0;
        free(form);
    }
    free(wanted);
    return is_found;
}

/* The first and the last name stand for them all. */
static bool has_names(const judge *work, size_t row, bool *has_memory) {
    const mkv_table_options *options = work->options;
    return options->n_columns > 0 && has_name(work->glance, row, options->columns->name, has_memory) &&
           has_name(work->glance, row, options->columns[options->n_columns - 1].name, has_memory);
}

static bool look_for_names(const judge *work) {
    mkv_glance *glance = work->glance;
    bool has_memory = true;
    glance->is_named = glance->header != MKV_NOWHERE && has_names(work, glance->header, &has_memory);
    for (size_t row = 0; row < glance->n_rows && !glance->is_named && !work->options->header_line; row++) {
        /* A name that is a number could be any value further down. */
        bool may_be_header = row <= glance->body || work->by_repeats || judge_row(work, row).words > 0;
        if (may_be_header && is_whole(glance, row) && glance->rows[row].first_cell < JUDGED_CELLS &&
            (glance->is_named = has_names(work, row, &has_memory))) {
            glance->header = row;
            glance->has_row_names = false;
        }
    }
    return has_memory;
}

static bool is_subheading(const judge *work, size_t row) {
    const mkv_glance *glance = work->glance;
    tally count = judge_row(work, row);
    bool has_no_unit = !*mkv_glanced_cell(glance, row, 0) && has_any_of(glance, row, "-");
    for (size_t column = 0; column < glance->n_columns && column < JUDGED_COLUMNS; column++) {
        const char *cell = mkv_glanced_cell(glance, row, column);
        if (!work->is_telling[column] && mkv_is_letter(*cell) && mkv_glance_repeats(glance, cell) > 1)
            return false;
    }
    return count.values == 0 && (count.words > 0 || has_no_unit) && is_whole(glance, row);
}

/* Two rows of units or names may follow the header, though one column of numbers is too little to tell them
 * from bad data. In a table that begins with dates, so may any rows that begin with words. */
static void find_body(const judge *work) {
    mkv_glance *glance = work->glance;
    size_t first = glance->header + 1, row = first;
    if (glance->has_row_names)
        return;
    while (row < glance->n_rows && mkv_is_letter(*mkv_glanced_cell(glance, row, 0)) &&
           !mkv_is_value(mkv_glanced_cell(glance, row, 0)) &&
           !mkv_is_missing_number(mkv_glanced_cell(glance, row, 0)))
        row++;
    if (row > first && row < glance->n_rows && work->is_telling[0] && glance->n_columns > 1 &&
        mkv_read_date(mkv_glanced_cell(glance, row, 0), &(mkv_date){})) {
        glance->body = row;
        return;
    }
    for (row = first; glance->n_numeric > 1 && row < glance->n_rows && is_subheading(work, row);)
        row++;
    glance->body = row <= first + 2 ? row : first;
}

bool mkv_glance_at(mkv_source *source, size_t n_lines, mkv_dialect dialect, const mkv_table_options *options,
                   mkv_glance *glance) {
    *glance = (mkv_glance){.dialect = dialect, .header = MKV_NOWHERE};
    bool has_no_header = options->header_line == MKV_NO_HEADER;
    if (!split_rows(source, n_lines, has_no_header ? 0 : options->header_line, glance))
        return false;
    find_width(glance);
    judge work = {glance, options};
    glance->n_numeric = find_telling_columns(&work);
    work.by_repeats = glance->n_numeric == 0;
    if (has_no_header || glance->n_rows == 0)
        return true;
    if (work.by_repeats && find_telling_columns(&work) == 0)
        assume_header(glance);
    else
        judge_header(&work);
    if (glance->header == MKV_NOWHERE)
        allow_short_header(glance);
    if (options->header_line)
        glance->header = 0;
    bool has_memory = look_for_names(&work);
    if (glance->header != MKV_NOWHERE)
        find_body(&work);
    return has_memory;
}
