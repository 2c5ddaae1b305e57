#include "split.h"

#include "cell.h"

static inline bool add_cell(mkv_cells *cells, const char *text, size_t length) {
    if (!mkv_reserve(&cells->text, &cells->capacity, cells->size + length + 1, 1) ||
        !mkv_reserve(&cells->offsets, &cells->most_cells, cells->count + 1, sizeof(size_t)))
        return false;
    char *cell = cells->text + cells->size;
    if (length > 0)
        memcpy(cell, text, length);
    cell[length] = '\0';
    cells->offsets[cells->count++] = cells->size + (*cell == '\'' && mkv_cell_is_guarded(cell));
    cells->size += length + 1;
    return true;
}

bool mkv_cells_add(mkv_cells *cells, const char *text, size_t length) {
    return add_cell(cells, text, length);
}

void mkv_cells_clear(mkv_cells *cells) {
    free(cells->text);
    free(cells->offsets);
    *cells = (mkv_cells){};
}

void mkv_splitter_begin(mkv_splitter *splitter, mkv_dialect dialect, mkv_cells *cells) {
    *splitter = (mkv_splitter){dialect, cells};
    csv_init(&splitter->parser, 0);
    csv_set_delim(&splitter->parser, (unsigned char)dialect.separator);
    csv_set_blk_size(&splitter->parser, 1 << 16);
}

void mkv_splitter_end(mkv_splitter *splitter) {
    csv_free(&splitter->parser);
    free(splitter->spans);
}

/* Exports write ="007" to keep a spreadsheet from reading the text in its own way. */
static bool is_text_formula(const char *text, size_t length) {
    return length > 2 && text[0] == '=' && text[1] == '"' &&
           memchr(text + 2, '"', length - 2) == text + length - 1;
}

static void take_cell(void *bytes, size_t length, void *context) {
    mkv_splitter *splitter = context;
    const char *text = bytes;
    if (is_text_formula(text, length)) {
        text += 2;
        length -= 3;
    }
    if (splitter->cells->count - splitter->first_cell == MKV_MOST_COLUMNS)
        splitter->status = MKV_BAD_DATA;
    else if (!splitter->status && !add_cell(splitter->cells, text, length))
        splitter->status = MKV_NO_MEMORY;
}

static void end_row(int, void *context) {
    ((mkv_splitter *)context)->is_in_row = false;
}

static void parse(mkv_splitter *splitter, const char *text, size_t length) {
    if (splitter->status ||
        csv_parse(&splitter->parser, text, length, take_cell, end_row, splitter) == length)
        return;
    splitter->has_stray_quote = csv_error(&splitter->parser) == CSV_EPARSE;
    splitter->status = splitter->has_stray_quote ? MKV_BAD_DATA : MKV_NO_MEMORY;
}

static bool is_space(char c) {
    return c == ' ' || c == '\t';
}

/* The next cell from `at` on; it is empty if there is none. */
static mkv_extent find_span(const mkv_line *line, size_t at, size_t gap) {
    const char *text = line->text;
    while (at < line->length && is_space(text[at]))
        at++;
    mkv_extent span = {at, at};
    const char *closing =
        at < line->length && text[at] == '"' ? memchr(text + at + 1, '"', line->length - at - 1) : nullptr;
    for (at = closing ? (size_t)(closing - text) : at; at < line->length; at++) {
        span.end = is_space(text[at]) ? span.end : at + 1;
        if (text[at] == '\t' || at + 1 - span.end >= gap)
            break;
    }
    return span;
}

static void take_span(mkv_splitter *splitter, const mkv_line *line, mkv_extent span) {
    bool is_quoted =
        span.end - span.start > 1 && line->text[span.start] == '"' && line->text[span.end - 1] == '"';
    take_cell((char *)line->text + span.start + is_quoted, span.end - span.start - 2 * (size_t)is_quoted,
              splitter);
}

static bool lines_up(mkv_extent cell, mkv_extent column) {
    return cell.start < cell.end && (cell.start == column.start || cell.end == column.end);
}

/* Leaves the row as it was unless every cell begins or ends where a column does. */
static void line_up(mkv_splitter *splitter, const mkv_line *line) {
    size_t n = splitter->n_columns;
    mkv_extent *placed = splitter->spans + n, next = find_span(line, 0, splitter->dialect.gap);
    for (size_t column = 0; column < n; column++) {
        placed[column] = lines_up(next, splitter->spans[column]) ? next : (mkv_extent){0, 0};
        next = placed[column].end ? find_span(line, next.end, splitter->dialect.gap) : next;
    }
    if (next.start < next.end)
        return;
    splitter->cells->count = splitter->first_cell;
    for (size_t column = 0; column < n; column++)
        take_span(splitter, line, placed[column]);
}

static void split_at_gaps(mkv_splitter *splitter, const mkv_line *line) {
    size_t n = splitter->n_columns, width = 0;
    if (!mkv_reserve(&splitter->spans, &splitter->span_capacity, 2 * n, sizeof(mkv_extent)))
        splitter->status = MKV_NO_MEMORY;
    for (mkv_extent span = find_span(line, 0, splitter->dialect.gap);
         span.start < span.end && !splitter->status;
         span = find_span(line, span.end, splitter->dialect.gap), width++) {
        take_span(splitter, line, span);
        if (width < n)
            splitter->spans[n + width] = span;
    }
    splitter->is_in_row = false;
    if (n > 0 && width == n) {
        memcpy(splitter->spans, splitter->spans + n, n * sizeof(mkv_extent));
        splitter->has_whole_row = true;
    } else if (width < n && splitter->has_whole_row && !splitter->status) {
        line_up(splitter, line);
    }
}

/* True for such as `"hello" she said`, where the quotes are part of the text. A quote after a space or a
 * backslash closes nothing, as in `"she said "hello" twice"`. */
static bool opens_with_quotation(mkv_span cell) {
    cell = mkv_span_trimmed(cell, " ");
    if (cell.length == 0 || *cell.text != '"')
        return false;
    for (size_t at = 1; at + 1 < cell.length; at++) {
        if (cell.text[at] != '"')
            continue;
        if (cell.text[at + 1] != '"')
            return cell.text[at - 1] != ' ' && cell.text[at - 1] != '\\';
        at++;
    }
    return false;
}

/* One that is at neither end of a cell, which few lines have. */
static bool has_inner_quote(const mkv_line *line, char separator) {
    const char *end = line->text + line->length;
    for (const char *at = line->text; (at = memchr(at, '"', (size_t)(end - at))); at++)
        if (at > line->text && at[-1] != separator && at + 1 < end && at[1] != separator)
            return true;
    return false;
}

/* Each cell is judged before libcsv sees it. */
static void parse_each_cell(mkv_splitter *splitter, const mkv_line *line, bool begins_cell) {
    const char *separator = &splitter->dialect.separator, *end = line->text + line->length;
    for (const char *at = line->text, *stop; at <= end; at = stop + 1) {
        stop = memchr(at, *separator, (size_t)(end - at));
        stop = stop ? stop : end;
        mkv_span piece = {at, (size_t)(stop - at)};
        size_t n_cells = splitter->cells->count;
        csv_set_quote(&splitter->parser, begins_cell && opens_with_quotation(piece) ? '\0' : CSV_QUOTE);
        parse(splitter, piece.text, piece.length);
        parse(splitter, stop < end ? separator : "\n", 1);
        begins_cell = splitter->cells->count > n_cells;
    }
    csv_set_quote(&splitter->parser, CSV_QUOTE);
}

/* `"24" monitor, black"` is one cell and `"5" nails,3` is two, which only the width of the row tells. So a
 * line that libcsv leaves open or short is read again. */
static void parse_line(mkv_splitter *splitter, const mkv_line *line, bool begins_row) {
    bool has_line_feed = line->text[line->length] == '\n';
    parse(splitter, line->text, line->length + has_line_feed);
    if (!has_line_feed)
        parse(splitter, "\n", 1);
    size_t width = splitter->cells->count - splitter->first_cell;
    bool is_whole =
        !splitter->is_in_row && width >= (splitter->n_columns ? splitter->n_columns : splitter->last_width);
    if (!is_whole && begins_row && !splitter->status && has_inner_quote(line, splitter->dialect.separator)) {
        csv_fini(&splitter->parser, nullptr, nullptr, nullptr);
        splitter->cells->count = splitter->first_cell;
        splitter->is_in_row = true;
        parse_each_cell(splitter, line, true);
        width = splitter->cells->count - splitter->first_cell;
    }
    splitter->last_width = width;
}

/* libcsv keeps no line numbers, so it is fed a line at a time. Quotes may be sloppy within a line, but a cell
 * that goes on must end properly, or a stray one would swallow rows. Those who write tabs or bars often quote
 * nothing. */
bool mkv_split(mkv_splitter *splitter, const mkv_line *line) {
    char separator = splitter->dialect.separator;
    bool begins_row = !splitter->is_in_row;
    splitter->parser.options = begins_row ? 0 : CSV_STRICT;
    if (begins_row) {
        splitter->first_cell = splitter->cells->count;
        splitter->first_line = line->number;
        splitter->n_bytes = 0;
        splitter->is_in_row = true;
    }
    if ((splitter->n_bytes += line->length + 1) > MKV_LONGEST_LINE + 1) {
        splitter->status = MKV_BAD_DATA;
    } else if (separator == ' ') {
        split_at_gaps(splitter, line);
    } else if ((separator == '\t' || separator == '|') && has_inner_quote(line, separator)) {
        parse_each_cell(splitter, line, begins_row);
    } else {
        parse_line(splitter, line, begins_row);
    }
    return !splitter->is_in_row && !splitter->status;
}

size_t mkv_splitter_filled(const mkv_splitter *splitter) {
    size_t end = splitter->cells->count;
    while (end > splitter->first_cell && !*mkv_cells_at(splitter->cells, end - 1))
        end--;
    return end - splitter->first_cell;
}

/* The fence of a Markdown block counts as blank. */
bool mkv_splitter_skips(const mkv_splitter *splitter, const mkv_line *line) {
    size_t at = 0;
    while (at < line->length && is_space(line->text[at]) &&
           (line->text[at] == ' ' || splitter->dialect.separator != '\t'))
        at++;
    return !splitter->is_in_row &&
           (at == line->length || (line->text[at] == '`' && strncmp(line->text + at, "```", 3) == 0));
}

mkv_line mkv_without_comment_sign(mkv_line line) {
    if (line.length > 2 && line.text[0] == '#' && line.text[1] == ' ' && mkv_is_letter(line.text[2]))
        return (mkv_line){line.text + 2, line.length - 2, line.number};
    return line;
}
