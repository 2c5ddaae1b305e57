/* Sequences that are not tables: words, letters, FASTA and typed observations. Each step becomes a row. */
#include "reader.h"

#include <utf8proc.h>

static bool is_space(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* Takes the next word off `rest`. In a list, commas part words too, or stand at their ends. */
static mkv_span take_word(mkv_span *rest, bool is_list, bool has_spaces) {
    const char *at = rest->text, *end = at + rest->length;
    while (at < end && is_space(*at))
        at++;
    mkv_span found = {at, 0};
    while (at < end && !is_space(*at) && (*at != ',' || has_spaces || !is_list))
        at++;
    found.length = (size_t)(at - found.text);
    found.length -= is_list && found.length > 1 && at[-1] == ',';
    at += at < end;
    while (at < end && is_space(*at))
        at++;
    *rest = (mkv_span){at, (size_t)(end - at)};
    return found;
}

static mkv_span trimmed(const char *text, size_t length, bool *has_spaces) {
    for (; length > 0 && is_space(*text); length--)
        text++;
    while (length > 0 && is_space(text[length - 1]))
        length--;
    *has_spaces = false;
    for (size_t i = 0; i < length; i++)
        *has_spaces |= is_space(text[i]);
    return (mkv_span){text, length};
}

static bool add_count(mkv_table *table, size_t count) {
    char digits[24], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + count % 10);
    while (count /= 10);
    return mkv_cells_add(&table->cells, first, (size_t)(digits + sizeof digits - first));
}

static bool add_header(const mkv_reader *in) {
    mkv_table *table = in->table;
    bool is_fasta = table->format == MKV_FASTA;
    return mkv_table_add_text(table, is_fasta ? "id" : "line") &&
           (!is_fasta || mkv_table_add_text(table, "position")) &&
           mkv_table_add_text(table, in->options.n_columns == 1 ? in->options.columns->name : "symbol") &&
           mkv_table_end_row(table, 0);
}

/* The rows of one line share the text of their first cell. */
static bool add_step(mkv_reader *in, size_t line, mkv_span symbol) {
    mkv_table *table = in->table;
    mkv_cells *cells = &table->cells;
    bool is_fasta = table->format == MKV_FASTA, ok;
    if (table->n_rows > 0 && table->lines[table->n_rows] == line) {
        if ((ok = mkv_reserve(&cells->offsets, &cells->most_cells, cells->count + 1, sizeof(size_t))))
            cells->offsets[cells->count] = cells->offsets[cells->count - table->n_columns];
        cells->count += ok;
    } else {
        ok = is_fasta ? mkv_table_add_text(table, in->records.texts[in->records.count - 1])
                      : add_count(table, line);
    }
    return ok && (!is_fasta || add_count(table, ++in->position)) &&
           mkv_cells_add(cells, symbol.text, symbol.length) && mkv_table_end_row(table, line);
}

static bool add_words(mkv_reader *in, const mkv_line *line) {
    bool has_spaces, ok = true;
    for (mkv_span rest = trimmed(line->text, line->length, &has_spaces); ok && rest.length > 0;)
        ok = add_step(in, line->number, take_word(&rest, true, has_spaces));
    return ok;
}

/* A letter keeps the accents that follow it. */
static size_t letter_length(const char *text, size_t most) {
    size_t length = 0;
    for (int32_t code; length < most;) {
        if (length > 0 && !(text[length] & 0x80))
            break;
        size_t size = (size_t)utf8proc_iterate((const uint8_t *)text + length,
                                               (utf8proc_ssize_t)(most - length), &code);
        if (length > 0 && utf8proc_get_property(code)->combining_class == 0)
            break;
        length += size;
    }
    return length;
}

static mkv_status add_letters(mkv_reader *in, const mkv_line *line) {
    for (size_t at = 0, length; at < line->length; at += length) {
        char first = line->text[at];
        length = letter_length(line->text + at, line->length - at);
        if (in->table->format == MKV_FASTA && !mkv_is_letter(first) && !strchr("*-. \t", first))
            return mkv_fail(in->error, MKV_BAD_DATA, "%s:%zu: \"%.*s\" is not a base or a residue",
                            in->table->source, line->number, (int)(length < 8 ? length : 0), line->text + at);
        if (!is_space(first) && !add_step(in, line->number, (mkv_span){line->text + at, length}))
            return mkv_io_no_memory(in->error);
    }
    return MKV_OK;
}

static void end_record(const mkv_reader *in) {
    if (in->records.count > 0 && in->position == 0)
        mkv_io_note(in->options.notes, "%s:%zu: record \"%s\" is empty, so it is left out", in->table->source,
                    in->last_line, in->records.texts[in->records.count - 1]);
}

static mkv_status begin_record(mkv_reader *in, const mkv_line *line) {
    end_record(in);
    mkv_span rest = {line->text + 1, line->length - 1}, name = take_word(&rest, false, true);
    size_t n_before = in->records.count;
    char *id = name.length > 0 ? strndup(name.text, name.length) : strdup("unnamed");
    size_t number = id ? mkv_dictionary_add(&in->records, id) : MKV_NOWHERE;
    free(id);
    in->position = 0;
    in->last_line = line->number;
    if (number == MKV_NOWHERE)
        return mkv_io_no_memory(in->error);
    if (number < n_before)
        return mkv_fail(in->error, MKV_BAD_DATA, "%s:%zu: an earlier record is also called \"%s\"",
                        in->table->source, line->number, in->records.texts[number]);
    return MKV_OK;
}

static mkv_status take_fasta_line(mkv_reader *in, const mkv_line *line) {
    bool goes_on = line->number == in->last_line;
    if (!goes_on)
        in->is_in_title = line->length > 0 && (*line->text == '>' || *line->text == ';');
    if (!goes_on && in->is_in_title && *line->text == '>')
        return begin_record(in, line);
    if (line->length == 0)
        return MKV_OK;
    in->last_line = line->number;
    if (in->is_in_title)
        return MKV_OK;
    if (in->records.count == 0)
        return mkv_fail(in->error, MKV_BAD_DATA, "%s:%zu: FASTA begins with a line such as \">name\"",
                        in->table->source, line->number);
    return add_letters(in, line);
}

/* Words are cut at a space if they have any, since commas may then lie within them. */
size_t mkv_symbol_piece(const mkv_reader *in, const mkv_line *line) {
    constexpr int USUAL = 4096;
    if (line->length < 2 * (size_t)USUAL || in->table->format == MKV_FASTA)
        return line->length;
    bool is_letters = in->table->format == MKV_LETTERS,
         has_spaces = !is_letters && (memchr(line->text, ' ', USUAL) || memchr(line->text, '\t', USUAL));
    for (size_t at = USUAL; at + USUAL < line->length; at++)
        if (is_letters   ? !(line->text[at] & 0x80)
            : has_spaces ? is_space(line->text[at])
                         : line->text[at - 1] == ',')
            return at;
    return line->length;
}

mkv_status mkv_take_symbol_line(mkv_reader *in, const mkv_line *line) {
    if (in->table->n_columns == 0 && !add_header(in))
        return mkv_io_no_memory(in->error);
    if (in->table->format == MKV_FASTA)
        return take_fasta_line(in, line);
    if (in->table->format == MKV_LETTERS)
        return add_letters(in, line);
    return add_words(in, line) ? MKV_OK : mkv_io_no_memory(in->error);
}

mkv_status mkv_end_symbols(mkv_reader *in) {
    if (in->table->format == MKV_FASTA)
        end_record(in);
    return MKV_OK;
}

/* In a protein N is asparagine, but among bases it is any of them. */
const char *mkv_unknown_letters(const mkv_table *table) {
    size_t n_judged = table->n_rows < MKV_TELLING_LETTERS ? table->n_rows : MKV_TELLING_LETTERS, n_bases = 0;
    for (size_t row = 0; row < n_judged; row++)
        n_bases += strchr("ACGTUNacgtun-", *mkv_cell_of(table, row, 2)) != nullptr;
    return 4 * n_bases >= 3 * n_judged ? "NRYSWKMBDHVX-." : "XBZJ*-.";
}

static mkv_status add_typed_step(mkv_table *table, mkv_span step, mkv_error *error) {
    size_t first = table->cells.count, number = table->n_rows + 1;
    bool ok = true;
    for (const char *at = step.text, *end = at + step.length; ok && at <= end; at++) {
        const char *comma = memchr(at, ',', (size_t)(end - at));
        ok = mkv_cells_add(&table->cells, at, (size_t)((comma ? comma : end) - at));
        at = comma ? comma : end;
    }
    if (ok && table->cells.count - first != table->n_columns)
        return mkv_fail(error, MKV_BAD_DATA,
                        "%s, step %zu: its values number %zu, but the columns %zu (commas join the values of "
                        "a step, and spaces part the steps)",
                        table->source, number, table->cells.count - first, table->n_columns);
    return ok && mkv_table_end_row(table, number) ? MKV_OK : mkv_io_no_memory(error);
}

static mkv_status add_typed_steps(mkv_table *table, const char *words, mkv_error *error) {
    bool has_spaces;
    mkv_status status = MKV_OK;
    for (mkv_span rest = trimmed(words, strlen(words), &has_spaces); !status && rest.length > 0;)
        status = add_typed_step(table, take_word(&rest, table->n_columns == 1, has_spaces), error);
    table->is_typed = true;
    return status || table->n_rows > 0 ? status
                                       : mkv_fail(error, MKV_BAD_DATA, "%s: there are none", table->source);
}

mkv_status mkv_table_from_words(const char *words, const mkv_table_options *options, mkv_table **table,
                                mkv_error *error) {
    bool ok = (*table = mkv_table_new("observations", options)) != nullptr;
    for (size_t c = 0; ok && c < options->n_columns; c++)
        ok = mkv_table_add_text(*table, options->columns[c].name);
    mkv_status status =
        ok && mkv_table_end_row(*table, 0) ? add_typed_steps(*table, words, error) : mkv_io_no_memory(error);
    if (status) {
        mkv_table_free(*table);
        *table = nullptr;
    }
    return status;
}
