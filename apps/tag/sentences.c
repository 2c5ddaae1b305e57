#include "sentences.h"

static bool reserve(mkv_sentences *sentences, void *array_pointer, size_t *capacity, size_t count,
                    size_t size) {
    return !(sentences->has_failed |= !mkv_reserve(array_pointer, capacity, count, size));
}

/* It leaves room for eight bytes more. */
void mkv_sentences_add_text(mkv_sentences *sentences, mkv_span text) {
    if (!reserve(sentences, &sentences->text, &sentences->text_capacity,
                 sentences->size + text.length + sizeof(uint64_t), 1))
        return;
    memcpy(sentences->text + sentences->size, text.text, text.length);
    sentences->size += text.length;
}

static void add_string(mkv_sentences *sentences, const char *text) {
    mkv_sentences_add_text(sentences, (mkv_span){text, strlen(text)});
}

static void keep_word(mkv_sentences *sentences, const mkv_place *fields) {
    if (!reserve(sentences, &sentences->words, &sentences->word_capacity, sentences->n_words + 1,
                 sizeof(mkv_word)))
        return;
    sentences->words[sentences->n_words++] =
        (mkv_word){fields[MKV_FORM], fields[sentences->tag_field], fields[MKV_MISC]};
    sentences->n_open++;
}

static void keep_contraction(mkv_sentences *sentences, mkv_place form, size_t n_words) {
    if (reserve(sentences, &sentences->contractions, &sentences->contraction_capacity,
                sentences->n_contractions + 1, sizeof(mkv_contraction)))
        sentences->contractions[sentences->n_contractions++] =
            (mkv_contraction){form, sentences->n_words, n_words};
}

void mkv_sentences_end(mkv_sentences *sentences, bool writes_line) {
    if (sentences->n_open == 0 || !reserve(sentences, &sentences->lengths, &sentences->length_capacity,
                                           sentences->n_sentences + 1, sizeof(size_t)))
        return;
    sentences->lengths[sentences->n_sentences++] = sentences->n_open;
    sentences->n_open = sentences->n_promised = 0;
    if (writes_line)
        add_string(sentences, "\n");
}

/* Of the last line, which lies at `first`. Returns how many there are, which may be more than it fills. */
static size_t split_fields(const mkv_sentences *sentences, size_t first, mkv_place *fields) {
    size_t count = 0, begin = first, end = sentences->size;
    for (size_t at = first; at < end; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, sentences->text + at, sizeof word);
        for (uint64_t stops = mkv_bytes_equal(word, '\t') | mkv_bytes_equal(word, '\n'); stops;
             stops &= stops - 1) {
            size_t stop = at + (size_t)__builtin_ctzll(stops) / 8;
            if (count < MKV_N_FIELDS)
                fields[count] = (mkv_place){begin, stop - begin};
            /* Separators after the last field are a spreadsheet's. */
            count += count < MKV_N_FIELDS || stop > begin;
            begin = stop + 1;
        }
    }
    return count;
}

/* SIZE_MAX if there is none. */
static size_t take_number(mkv_span *rest) {
    size_t number = 0, count = 0;
    for (; count < rest->length && count < 9 && mkv_is_digit(rest->text[count]); count++)
        number = 10 * number + (size_t)(rest->text[count] - '0');
    *rest = mkv_span_from(*rest, count);
    return count ? number : SIZE_MAX;
}

static mkv_status take_row(mkv_sentences *sentences, mkv_span line, const mkv_place *fields,
                           mkv_error *error) {
    mkv_span rest = {line.text, fields[MKV_ID].length};
    size_t first = take_number(&rest), last = first;
    char mark = rest.length ? *rest.text : '\0';
    if (mark == '-' || mark == '.') {
        rest = mkv_span_from(rest, 1);
        last = take_number(&rest);
    }
    if (rest.length > 0 || first == SIZE_MAX || last == SIZE_MAX || (mark == '-' && last < first))
        return mkv_fail(error, MKV_BAD_DATA, "\"%.*s\" is not an ID such as 3, 3-4 or 3.1",
                        (int)(fields[MKV_ID].length < 40 ? fields[MKV_ID].length : 40), line.text);
    if (mark != '.' && first != sentences->n_open + 1)
        return mkv_fail(error, MKV_BAD_DATA, "word %zu comes where word %zu should%s", first,
                        sentences->n_open + 1, first == 1 ? " (an empty line must end each sentence)" : "");
    if (fields[MKV_FORM].length == 0)
        return mkv_fail(error, MKV_BAD_DATA, "the word is empty");
    if (mark == '-' && last > sentences->n_promised)
        sentences->n_promised = last;
    if (mark == '-')
        keep_contraction(sentences, fields[MKV_FORM], last - first + 1);
    else if (!mark)
        keep_word(sentences, fields);
    return MKV_OK;
}

mkv_status mkv_sentences_add_line(mkv_sentences *sentences, mkv_span line, mkv_error *error) {
    mkv_place fields[MKV_N_FIELDS];
    size_t n_blank = 0, first = sentences->size;
    while (n_blank < line.length && (line.text[n_blank] == ' ' || line.text[n_blank] == '\t'))
        n_blank++;
    mkv_sentences_add_text(sentences, line);
    if (sentences->has_failed)
        return mkv_io_no_memory(error);
    memcpy(sentences->text + sentences->size++, &(uint64_t){'\n'}, sizeof(uint64_t));
    if (n_blank == line.length && sentences->n_open < sentences->n_promised)
        return mkv_fail(error, MKV_BAD_DATA,
                        "the sentence ends before word %zu, which a multiword line names",
                        sentences->n_promised);
    if (n_blank == line.length)
        mkv_sentences_end(sentences, false);
    if (n_blank == line.length || *line.text == '#')
        return MKV_OK;
    size_t count = split_fields(sentences, first, fields);
    if (count != MKV_N_FIELDS)
        return mkv_fail(error, MKV_BAD_DATA,
                        "a line of CoNLL-U has 10 fields with tabs between them, and this has %zu", count);
    return take_row(sentences, line, fields, error);
}

static void write_fields(mkv_sentences *sentences, const mkv_span *values, mkv_place *fields) {
    for (size_t field = 0; field < MKV_N_FIELDS; field++) {
        mkv_span value = values[field].length ? values[field] : (mkv_span){"_", 1};
        fields[field] = (mkv_place){sentences->size, value.length};
        mkv_sentences_add_text(sentences, value);
        if (!sentences->has_failed)
            sentences->text[sentences->size++] = field + 1 < MKV_N_FIELDS ? '\t' : '\n';
    }
}

/* It ends at `end`. */
static char *spell_number(size_t number, char *end) {
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

static mkv_span misc_for(bool has_space_after) {
    return has_space_after ? (mkv_span){} : (mkv_span){"SpaceAfter=No", sizeof "SpaceAfter=No" - 1};
}

void mkv_sentences_add_word(mkv_sentences *sentences, mkv_span form, mkv_span tag, bool has_space_after) {
    char digits[24], *end = digits + sizeof digits, *id = spell_number(sentences->n_open + 1, end);
    mkv_span values[MKV_N_FIELDS] = {{id, (size_t)(end - id)}, form, [MKV_MISC] = misc_for(has_space_after)};
    mkv_place fields[MKV_N_FIELDS];
    values[sentences->tag_field] = tag;
    write_fields(sentences, values, fields);
    keep_word(sentences, fields);
}

void mkv_sentences_add_contraction(mkv_sentences *sentences, mkv_span form, size_t n_words,
                                   bool has_space_after) {
    char digits[48], *end = digits + sizeof digits, *id = spell_number(sentences->n_open + n_words, end);
    *--id = '-';
    id = spell_number(sentences->n_open + 1, id);
    write_fields(
        sentences,
        (mkv_span[MKV_N_FIELDS]){{id, (size_t)(end - id)}, form, [MKV_MISC] = misc_for(has_space_after)},
        (mkv_place[MKV_N_FIELDS]){});
}

void mkv_sentences_restart(mkv_sentences *sentences) {
    sentences->size = sentences->n_words = sentences->n_sentences = sentences->n_contractions =
        sentences->n_open = sentences->n_promised = 0;
}

void mkv_sentences_clear(mkv_sentences *sentences) {
    free(sentences->text);
    free(sentences->words);
    free(sentences->lengths);
    free(sentences->contractions);
    *sentences = (mkv_sentences){};
}
