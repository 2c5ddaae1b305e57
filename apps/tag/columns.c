/* The table reader would not do: a quote, a comma or an empty line is data here. */
#include "columns.h"

#include "features.h"
#include "tokens.h"

constexpr size_t MOST_COLUMNS = 32;

/* Fewer lines could be prose by chance. */
constexpr size_t FEWEST_EVIDENT = 5;

typedef struct {
    mkv_span cells[MOST_COLUMNS];
    size_t count; /* up to the last that is not empty */
} row;

mkv_span mkv_take_token(mkv_span *rest) {
    while (rest->length > 0 && (*rest->text == ' ' || *rest->text == '\t'))
        *rest = mkv_span_from(*rest, 1);
    mkv_span token = {rest->text, 0};
    while (token.length < rest->length && token.text[token.length] != ' ' && token.text[token.length] != '\t')
        token.length++;
    *rest = mkv_span_from(*rest, token.length);
    return token;
}

/* The length of a cell in a spreadsheet's quotes that begins the text, or 0. */
static size_t quoted_length(mkv_span text, char separator) {
    for (size_t at = 1; separator != ' ' && at < text.length && *text.text == '"' && text.text[at] != '\t';
         at++) {
        if (text.text[at] != '"')
            continue;
        at++;
        if (at == text.length || text.text[at] == separator)
            return at > 2 ? at : 0;
        if (text.text[at] != '"')
            break;
    }
    return 0;
}

static mkv_span take_cell(mkv_span *rest, char separator) {
    if (separator == ' ')
        return mkv_take_token(rest);
    size_t quoted = quoted_length(*rest, separator);
    const char *end = memchr(rest->text + quoted, separator, rest->length - quoted);
    mkv_span cell = {rest->text, end ? (size_t)(end - rest->text) : rest->length};
    *rest = mkv_span_from(*rest, cell.length + (end != nullptr));
    return mkv_span_trimmed(cell, " \t");
}

static void split(mkv_span line, char separator, row *found) {
    found->count = 0;
    for (size_t i = 0; line.length > 0 && i < MOST_COLUMNS; i++)
        if ((found->cells[i] = take_cell(&line, separator)).length > 0)
            found->count = i + 1;
}

static mkv_span within_quotes(mkv_span cell, char separator) {
    return cell.length > 0 && quoted_length(cell, separator) ? (mkv_span){cell.text + 1, cell.length - 2}
                                                             : cell;
}

static mkv_span unquoted(mkv_span cell, char separator, char *room) {
    mkv_span inside = within_quotes(cell, separator);
    if (inside.length == cell.length)
        return cell;
    size_t length = 0;
    for (size_t at = 0; at < inside.length; at += inside.text[at] == '"' ? 2 : 1)
        room[length++] = inside.text[at];
    return (mkv_span){room, length};
}

static bool is_comment(mkv_span line, size_t count, size_t usual) {
    return *line.text == '#' && (count != usual || mkv_span_has(line, " = "));
}

/* The opening's rows that have its commonest number of cells, without their quotes. */
typedef struct {
    row rows[MKV_TELLING_LINES];
    size_t lines[MKV_TELLING_LINES], n_rows, width;
    char separator;
} block;

static void find_block(const mkv_first_lines *opening, char separator, block *found) {
    size_t n_with[MOST_COLUMNS + 1] = {};
    *found = (block){.separator = separator, .width = 1};
    for (size_t i = 0; i < opening->n_lines; i++) {
        split(opening->lines[i], separator, &found->rows[i]);
        size_t count = found->rows[i].count;
        if (count > 0 && ++n_with[count] > n_with[found->width])
            found->width = count;
    }
    for (size_t i = 0; i < opening->n_lines; i++) {
        if (found->rows[i].count != found->width || is_comment(opening->lines[i], found->width, found->width))
            continue;
        for (size_t c = 0; c < found->width; c++)
            found->rows[found->n_rows].cells[c] = within_quotes(found->rows[i].cells[c], separator);
        found->lines[found->n_rows++] = i;
    }
}

static bool is_named(mkv_span cell, const char *names) {
    return mkv_is_one_of(cell.text, cell.length, names);
}

/* The place of the words in a header, or MKV_NOWHERE if the row is none. */
static size_t word_in_header(const row *cells, size_t width) {
    size_t word = MKV_NOWHERE;
    bool names_tags = false;
    for (size_t c = width; c-- > 0;) {
        word = is_named(cells->cells[c], "word|words|token|tokens|form") ? c : word;
        names_tags |= is_named(cells->cells[c], "tag|tags|pos|upos|xpos|postag|pos_tag|label|labels|ner");
    }
    return names_tags ? word : MKV_NOWHERE;
}

bool mkv_opening_has_tag(const mkv_first_lines *opening, mkv_span tag) {
    for (size_t i = 0; i < opening->n_tags; i++)
        if (mkv_spans_match(opening->tags[i], tag))
            return true;
    return false;
}

static bool is_like_prose(mkv_span cell) {
    return mkv_span_has(cell, " ") ||
           (cell.length > 2 &&
            (mkv_unspaced_script(mkv_first_character(cell).code) ||
             (strchr(".!?", cell.text[cell.length - 1]) && !strchr(".!?", cell.text[cell.length - 2]))));
}

typedef struct {
    size_t n_numbers, n_tags, n_prose, n_repeats;
} census;

static census census_of(const mkv_first_lines *opening, const block *found, size_t first, size_t column) {
    census own = {};
    for (size_t i = first; i < found->n_rows; i++) {
        mkv_span cell = found->rows[i].cells[column];
        size_t same = first;
        while (!mkv_spans_match(found->rows[same].cells[column], cell))
            same++;
        own.n_numbers += mkv_span_trimmed(cell, "0123456789").length == 0;
        own.n_tags += cell.length > 0 && mkv_is_letter(*cell.text) && mkv_opening_has_tag(opening, cell);
        own.n_prose += is_like_prose(cell);
        own.n_repeats += same < i;
    }
    return own;
}

/* Returns the first row of data. Without a header, only a line of several words that are not parted is a
 * title. */
static size_t pass_heading(const mkv_first_lines *opening, const block *found, mkv_columns *columns) {
    for (size_t i = 0; i < found->n_rows && i < 3; i++)
        if ((columns->word = word_in_header(&found->rows[i], found->width)) != MKV_NOWHERE) {
            columns->first_line = opening->numbers[found->lines[i]] + 1;
            return i + 1;
        }
    for (size_t i = 0; found->separator != ' ' && found->n_rows > 0 && i < found->lines[0] &&
                       mkv_span_has(opening->lines[i], " ");
         i++)
        columns->first_line = opening->numbers[i] + 1;
    columns->word = 0;
    while (found->n_rows > 1 && columns->word + 2 < found->width &&
           census_of(opening, found, 0, columns->word).n_numbers == found->n_rows)
        columns->word++;
    return 0;
}

mkv_columns mkv_columns_of(const mkv_first_lines *opening, size_t tag) {
    block found;
    for (const char *separator = "\t;, "; *separator; separator++)
        if (find_block(opening, *separator, &found), found.width > 1 && 2 * found.n_rows >= opening->n_lines)
            break;
    mkv_columns columns = {found.separator, found.width};
    size_t first = pass_heading(opening, &found, &columns), n_rows = found.n_rows - first, n_tags = 0;
    columns.tag = columns.word + 1 < found.width || columns.word == 0 ? columns.word + 1 : columns.word - 1;
    for (size_t c = 0; c < found.width; c++) {
        size_t own = c == columns.word ? 0 : census_of(opening, &found, first, c).n_tags;
        columns.tag = own > n_tags ? c : columns.tag;
        n_tags = own > n_tags ? own : n_tags;
    }
    columns.tag = tag ? tag - 1 : columns.tag;
    columns.numbers_sentences = columns.word > 0 && n_rows > 1 &&
                                census_of(opening, &found, first, 0).n_numbers == n_rows &&
                                mkv_spans_match(*found.rows[first].cells, *found.rows[first + 1].cells);
    census last = census_of(opening, &found, first, found.width - 1);
    bool is_regular = n_rows >= FEWEST_EVIDENT && 5 * found.n_rows >= 4 * opening->n_lines &&
                      last.n_prose == 0 && found.width < MOST_COLUMNS;
    columns.is_evident =
        first > 0 ||
        (2 * n_tags > n_rows && 2 * n_rows >= opening->n_lines && (n_rows > 1 || found.separator == '\t')) ||
        (is_regular && (found.width == 1 ? n_rows == opening->n_lines : 3 * last.n_repeats >= n_rows));
    return columns;
}

mkv_status mkv_columns_add(mkv_columns *columns, const mkv_line *line, bool needs_tag, mkv_sentences *out,
                           mkv_error *error) {
    mkv_span text = {line->text, line->length};
    row found;
    split(text, columns->separator, &found);
    if (line->number < columns->first_line ||
        (found.count > 0 && is_comment(text, found.count, columns->count)))
        return MKV_OK;
    if (found.count == 0 || mkv_span_is(*found.cells, "-DOCSTART-")) {
        mkv_sentences_end(out, true);
        return MKV_OK;
    }
    if (needs_tag && (columns->tag >= found.count || found.cells[columns->tag].length == 0))
        return mkv_fail(error, MKV_BAD_DATA, "the word has no tag in column %zu", columns->tag + 1);
    if (found.count != columns->count)
        return mkv_fail(error, MKV_BAD_DATA, "this line has %zu columns, and the first lines have %zu (%s)",
                        found.count, columns->count,
                        needs_tag ? "tagged text is CoNLL-U, word/TAG, or a word and its tag to a line"
                                  : "for plain text, give --format text");
    if (mkv_span_has(found.cells[columns->word], "\t") ||
        (needs_tag && mkv_span_has(found.cells[columns->tag], "\t")))
        return mkv_fail(error, MKV_BAD_DATA, "a word or a tag cannot hold a tab");
    if (found.cells[columns->word].length == 0 || (needs_tag && columns->tag == columns->word))
        return mkv_fail(error, MKV_BAD_DATA, "column %zu should have the words", columns->word + 1);
    if (!mkv_reserve(&columns->unquoted, &columns->capacity, 2 * line->length, 1))
        return mkv_io_no_memory(error);
    uint64_t number = columns->numbers_sentences && found.cells->length > 0 ? mkv_key_of(*found.cells)
                                                                            : columns->last_number;
    if (number != columns->last_number || out->n_open == MKV_LONGEST_SENTENCE)
        mkv_sentences_end(out, true);
    columns->last_number = number;
    mkv_sentences_add_word(
        out, unquoted(found.cells[columns->word], columns->separator, columns->unquoted),
        needs_tag ? unquoted(found.cells[columns->tag], columns->separator, columns->unquoted + line->length)
                  : (mkv_span){},
        true);
    return MKV_OK;
}
