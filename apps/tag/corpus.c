#include "corpus.h"

constexpr size_t TELLING_BYTES = 400; /* of each line */

/* Only what is to be tagged need be answered before all those lines have come. */
static void read_opening(const mkv_corpus *corpus, char (*room)[TELLING_BYTES], mkv_first_lines *opening) {
    mkv_line line;
    while (opening->n_lines < MKV_TELLING_LINES &&
           (opening->n_lines == 0 || corpus->options.needs_tags || !mkv_source_is_idle(corpus->source)) &&
           mkv_source_next(corpus->source, &line)) {
        mkv_span text = {line.text, line.length < TELLING_BYTES ? line.length : TELLING_BYTES};
        if (mkv_span_trimmed(text, " \t,;").length == 0 ||
            (text.length > 1 && memcmp(text.text, "# ", 2) == 0))
            continue;
        opening->numbers[opening->n_lines] = line.number;
        opening->lines[opening->n_lines++] = (mkv_span){memcpy(*room++, text.text, text.length), text.length};
    }
}

static bool is_conllu(const mkv_first_lines *opening) {
    size_t n_rows = 0, n_comments = 0;
    for (const mkv_span *line = opening->lines; line < opening->lines + opening->n_lines; line++) {
        size_t n_cells = 0, n_empty = 0;
        for (mkv_span rest = *line, cell; (cell = mkv_take_token(&rest)).length > 0; n_cells++)
            n_empty += mkv_span_is(cell, "_");
        n_comments += *line->text == '#';
        n_rows += mkv_is_digit(*line->text) && n_cells >= 5 &&
                  (n_empty > 0 || (mkv_span_has(*line, "\t") && n_cells == MKV_N_FIELDS));
    }
    return n_rows > 0 ? 2 * n_rows + n_comments >= opening->n_lines : opening->n_lines == 0;
}

/* The place of the mark before a token's tag, or 0. */
static size_t mark_in(mkv_span token, char mark) {
    const char *place = token.length > 1 ? memrchr(token.text, mark, token.length - 1) : nullptr;
    return place ? (size_t)(place - token.text) : 0;
}

/* How many more tokens have a tag after this mark than have none. */
static ptrdiff_t lead_of(const mkv_corpus *corpus, const mkv_first_lines *opening, char mark) {
    ptrdiff_t lead = 0;
    for (size_t i = 0; i < opening->n_lines; i++)
        for (mkv_span rest = opening->lines[i], token; (token = mkv_take_token(&rest)).length > 0;) {
            size_t place = mark_in(token, mark);
            lead += place > 0 && (corpus->options.needs_tags ||
                                  mkv_opening_has_tag(opening, mkv_span_from(token, place + 1)))
                        ? 1
                        : -1;
        }
    return lead;
}

static void settle_format(mkv_corpus *corpus) {
    mkv_corpus_options *options = &corpus->options;
    char room[MKV_TELLING_LINES][TELLING_BYTES];
    mkv_first_lines opening = {.tags = options->tags, .n_tags = options->n_tags};
    read_opening(corpus, room, &opening);
    ptrdiff_t slashes = lead_of(corpus, &opening, '/'), underscores = lead_of(corpus, &opening, '_');
    corpus->mark = underscores > slashes ? '_' : '/';
    corpus->columns = mkv_columns_of(&opening, options->tag_column);
    if (options->format)
        return;
    if (is_conllu(&opening))
        options->format = MKV_CONLLU;
    else if (slashes > 0 || underscores > 0)
        options->format = MKV_SLASHES;
    else
        options->format = options->needs_tags || corpus->columns.is_evident ? MKV_COLUMNS : MKV_PROSE;
}

mkv_status mkv_corpus_open(mkv_corpus *corpus, const mkv_corpus_options *options, mkv_error *error) {
    *corpus = (mkv_corpus){*options, .prose = {options->lexicon}};
    if (options->needs_tags && options->format > MKV_SLASHES)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "this needs text with tags: conllu, columns or slashes");
    mkv_status status = mkv_source_open(options->path, options->encoding, &corpus->source, error);
    if (status)
        return status;
    mkv_source_split_lines(corpus->source, true);
    settle_format(corpus);
    mkv_source_split_lines(corpus->source, corpus->options.format == MKV_PROSE);
    mkv_source_rewind(corpus->source, true);
    return mkv_source_status(corpus->source);
}

void mkv_corpus_close(mkv_corpus *corpus) {
    mkv_source_close(corpus->source);
    mkv_prose_clear(&corpus->prose);
    free(corpus->columns.unquoted);
}

/* With a `mark` of NUL they have no tags. */
static mkv_status add_tokens(char mark, mkv_span line, mkv_sentences *out, mkv_error *error) {
    for (mkv_span token; (token = mkv_take_token(&line)).length > 0;) {
        size_t length = mark ? mark_in(token, mark) : token.length;
        if (length == 0)
            return mkv_fail(error, MKV_BAD_DATA, "\"%.*s\" is not of the form word%cTAG", (int)token.length,
                            token.text, mark);
        if (out->n_open == MKV_LONGEST_SENTENCE)
            mkv_sentences_end(out, true);
        mkv_sentences_add_word(out, (mkv_span){token.text, length},
                               mkv_span_from(token, length + (mark != '\0')), true);
    }
    mkv_sentences_end(out, true);
    return MKV_OK;
}

static mkv_status add_line(mkv_corpus *corpus, const mkv_line *line, mkv_sentences *out, mkv_error *error) {
    mkv_span text = {line->text, line->length};
    switch (corpus->options.format) {
    case MKV_CONLLU:
        return mkv_sentences_add_line(out, text, error);
    case MKV_COLUMNS:
        return mkv_columns_add(&corpus->columns, line, corpus->options.needs_tags, out, error);
    case MKV_SLASHES:
        return text.length > 1 && memcmp(text.text, "# ", 2) == 0
                   ? MKV_OK
                   : add_tokens(corpus->mark, text, out, error);
    case MKV_TOKENS:
        return add_tokens('\0', text, out, error);
    default:
        mkv_prose_add(&corpus->prose, line, out);
        return MKV_OK;
    }
}

static bool should_pause(const mkv_corpus *corpus, size_t most_bytes, mkv_sentences *out) {
    if (most_bytes == SIZE_MAX || out->size == 0)
        return false;
    if (out->size >= most_bytes && out->n_open == MKV_LONGEST_SENTENCE &&
        corpus->options.format == MKV_COLUMNS)
        mkv_sentences_end(out, true);
    return out->n_open == 0 && (out->size >= most_bytes ||
                                (mkv_source_is_pipe(corpus->source) && mkv_source_is_idle(corpus->source)));
}

mkv_status mkv_corpus_read(mkv_corpus *corpus, size_t most_bytes, mkv_sentences *out, mkv_error *error) {
    mkv_status status = MKV_OK;
    for (mkv_line line;
         !status && !out->has_failed && !(corpus->has_ended = !mkv_source_next(corpus->source, &line));) {
        if ((status = add_line(corpus, &line, out, error)))
            mkv_error_within(error, "%s:%zu", mkv_path_name(corpus->options.path), line.number);
        else if (should_pause(corpus, most_bytes, out))
            break;
    }
    if (corpus->has_ended) {
        mkv_prose_end(&corpus->prose, out);
        mkv_sentences_end(out, corpus->options.format != MKV_CONLLU);
    }
    return status ? status : out->has_failed ? mkv_io_no_memory(error) : mkv_source_status(corpus->source);
}
