#include "corpus.h"

constexpr int TELLING_LINES = 20;

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* Takes the next cell off a line. Tabs part the cells of a line that has any, so a word may hold spaces. */
static mkv_span take_cell(mkv_span *rest, bool has_tabs) {
    while (rest->length > 0 && is_blank(*rest->text))
        *rest = mkv_span_from(*rest, 1);
    mkv_span cell = {rest->text, 0};
    while (cell.length < rest->length &&
           (has_tabs ? cell.text[cell.length] != '\t' : !is_blank(cell.text[cell.length])))
        cell.length++;
    *rest = mkv_span_from(*rest, cell.length);
    while (cell.length > 0 && cell.text[cell.length - 1] == ' ')
        cell.length--;
    return cell;
}

/* The place of the mark before a token's tag, or 0. */
static size_t slash_in(mkv_span token) {
    const char *mark = memrchr(token.text, '/', token.length);
    mark = mark && mark > token.text ? mark : memrchr(token.text, '_', token.length);
    return mark && mark + 1 < token.text + token.length ? (size_t)(mark - token.text) : 0;
}

typedef struct {
    size_t n_lines, n_rows, n_tabbed, n_tokens, n_slashed;
} impression;

static void glance_at(mkv_span line, impression *seen) {
    mkv_span rest = line, id = take_cell(&rest, false);
    size_t n_cells = 1;
    if (id.length == 0 || (*line.text == '#' && !memchr(line.text, '\t', line.length) && !slash_in(id)))
        return;
    seen->n_lines++;
    seen->n_tokens++;
    seen->n_slashed += slash_in(id) > 0;
    size_t n_empty = 0;
    for (mkv_span cell; (cell = take_cell(&rest, false)).length > 0; n_cells++) {
        seen->n_tokens++;
        seen->n_slashed += slash_in(cell) > 0;
        n_empty += mkv_span_is(cell, "_");
    }
    bool has_tab = memchr(line.text, '\t', line.length);
    seen->n_rows +=
        mkv_is_digit(*id.text) && n_cells >= 5 && (n_empty > 0 || (has_tab && n_cells == MKV_N_FIELDS));
    seen->n_tabbed += has_tab && n_cells > 1 && n_cells < MKV_N_FIELDS;
}

static mkv_text_format guess_format(mkv_corpus *corpus) {
    impression seen = {};
    mkv_line line;
    while (seen.n_lines < TELLING_LINES && !(seen.n_lines > 0 && mkv_source_is_idle(corpus->source)) &&
           mkv_source_next(corpus->source, &line))
        glance_at((mkv_span){line.text, line.length}, &seen);
    if (2 * seen.n_rows >= seen.n_lines)
        return MKV_CONLLU;
    if (2 * seen.n_slashed > seen.n_tokens && corpus->options.needs_tags)
        return MKV_SLASHES;
    return corpus->options.needs_tags || (seen.n_tabbed == seen.n_lines && seen.n_tokens <= 5 * seen.n_lines)
               ? MKV_COLUMNS
               : MKV_PROSE;
}

mkv_status mkv_corpus_open(mkv_corpus *corpus, const mkv_corpus_options *options, mkv_error *error) {
    *corpus = (mkv_corpus){*options, .prose = {options->lexicon}};
    mkv_status status = mkv_source_open(options->path, options->encoding, &corpus->source, error);
    if (status)
        return status;
    if (!options->format)
        corpus->options.format = guess_format(corpus);
    mkv_source_rewind(corpus->source, true);
    if (options->needs_tags && corpus->options.format > MKV_SLASHES)
        return mkv_fail(error, MKV_BAD_ARGUMENT, "this needs text with tags: conllu, columns or slashes");
    return mkv_source_status(corpus->source);
}

void mkv_corpus_close(mkv_corpus *corpus) {
    mkv_source_close(corpus->source);
    mkv_prose_clear(&corpus->prose);
}

static mkv_status add_columns(mkv_corpus *corpus, mkv_span line, mkv_sentences *out, mkv_error *error) {
    bool has_tabs = memchr(line.text, '\t', line.length);
    size_t wanted = corpus->options.tag_column ? corpus->options.tag_column : 2, count = 1;
    mkv_span form = take_cell(&line, has_tabs), tag = {};
    for (mkv_span cell; (cell = take_cell(&line, has_tabs)).length > 0;)
        tag = ++count == wanted ? cell : tag;
    if (form.length == 0 || mkv_span_is(form, "-DOCSTART-") ||
        (*form.text == '#' && !has_tabs && count != corpus->n_columns && out->n_open == 0)) {
        mkv_sentences_end(out, true);
        return MKV_OK;
    }
    corpus->n_columns = corpus->n_columns ? corpus->n_columns : count;
    if (corpus->options.needs_tags && count < wanted)
        return mkv_fail(error, MKV_BAD_DATA, "the word has no tag in column %zu", wanted);
    if (corpus->options.needs_tags && count != corpus->n_columns)
        return mkv_fail(error, MKV_BAD_DATA,
                        "this line has %zu columns, and the first has %zu (text to learn from is CoNLL-U, "
                        "word/TAG, or a word and its tag to a line)",
                        count, corpus->n_columns);
    mkv_sentences_add_word(out, form, tag, true);
    return MKV_OK;
}

static mkv_status add_tokens(bool has_slashes, mkv_span line, mkv_sentences *out, mkv_error *error) {
    for (mkv_span token; (token = take_cell(&line, false)).length > 0;) {
        size_t length = has_slashes ? slash_in(token) : token.length;
        if (length == 0)
            return mkv_fail(error, MKV_BAD_DATA, "\"%.*s\" is not of the form word/TAG", (int)token.length,
                            token.text);
        mkv_sentences_add_word(out, (mkv_span){token.text, length},
                               mkv_span_from(token, length + has_slashes), true);
    }
    mkv_sentences_end(out, true);
    return MKV_OK;
}

static mkv_status add_line(mkv_corpus *corpus, mkv_span line, mkv_sentences *out, mkv_error *error) {
    switch (corpus->options.format) {
    case MKV_CONLLU:
        return mkv_sentences_add_line(out, line, error);
    case MKV_COLUMNS:
        return add_columns(corpus, line, out, error);
    case MKV_PROSE:
        mkv_prose_add(&corpus->prose, line, out);
        return MKV_OK;
    default:
        return add_tokens(corpus->options.format == MKV_SLASHES, line, out, error);
    }
}

/* Someone who types into a live pipe expects an answer to each line. */
static bool should_pause(mkv_corpus *corpus, size_t most_bytes, mkv_sentences *out) {
    if (out->n_open > 0)
        return false;
    bool is_idle = mkv_source_is_pipe(corpus->source) && mkv_source_is_idle(corpus->source);
    if (is_idle && corpus->options.format == MKV_PROSE)
        mkv_prose_end(&corpus->prose, out);
    return out->size >= most_bytes || (is_idle && out->size > 0 && most_bytes < SIZE_MAX);
}

mkv_status mkv_corpus_read(mkv_corpus *corpus, size_t most_bytes, mkv_sentences *out, mkv_error *error) {
    mkv_status status = MKV_OK;
    for (mkv_line line;
         !status && !out->has_failed && !(corpus->has_ended = !mkv_source_next(corpus->source, &line));) {
        if ((status = add_line(corpus, (mkv_span){line.text, line.length}, out, error)))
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
