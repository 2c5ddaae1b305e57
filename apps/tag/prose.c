/* A sentence ends after a full stop or the like, unless a small letter comes next. It also ends with its
 * line, unless the line seems only to have been wrapped. */
#include "prose.h"

#include <utf8proc.h>

/* Text with no stops at all is cut here, so that it too takes constant memory. */
constexpr int LONGEST_SENTENCE = 1000;

/* Titles and the lines of a list are shorter than this, and wrapped lines longer. */
constexpr int WRAPPED_BYTES = 55;

static bool ends_sentence(mkv_span token) {
    static const int32_t stops[] = {'.',    '!',    '?',    0x589,  0x61f,  0x6d4,  0x964, 0x965,
                                    0x104b, 0x1362, 0x17d4, 0x2026, 0x3002, 0xff01, 0xff1f};
    int32_t code = mkv_first_character(token).code;
    for (size_t i = 0; i < MKV_COUNT_OF(stops); i++)
        if (code == stops[i])
            return !mkv_is_digit(token.text[token.length - 1]);
    return false;
}

static bool closes(mkv_character first, bool follows_space) {
    return first.category == UTF8PROC_CATEGORY_PE || first.category == UTF8PROC_CATEGORY_PF ||
           (!follows_space &&
            (first.code == '"' || first.code == '\'' || first.category == UTF8PROC_CATEGORY_PI));
}

static void write_token(const mkv_prose *prose, mkv_place place, mkv_sentences *out) {
    mkv_span token = {prose->text + place.at, place.length},
             words = mkv_lexicon_expand(prose->lexicon, token);
    bool has_space_after =
        place.at + place.length < prose->size && prose->text[place.at + place.length] == ' ';
    size_t n_words = 0;
    for (size_t i = 0; i < words.length; i++)
        n_words += words.text[i] == '\t';
    if (n_words == 0)
        mkv_sentences_add_word(out, token, (mkv_span){}, has_space_after);
    else
        mkv_sentences_add_contraction(out, token, n_words, has_space_after);
    for (; n_words > 0; n_words--) {
        words = mkv_span_from(words, 1);
        size_t length = n_words > 1
                            ? (size_t)((const char *)memchr(words.text, '\t', words.length) - words.text)
                            : words.length;
        mkv_sentences_add_word(out, (mkv_span){words.text, length}, (mkv_span){}, true);
        words = mkv_span_from(words, length);
    }
}

static void append(mkv_prose *prose, mkv_span text, mkv_sentences *out) {
    if ((out->has_failed |= !mkv_reserve(&prose->text, &prose->text_capacity, prose->size + text.length, 1)))
        return;
    memcpy(prose->text + prose->size, text.text, text.length);
    prose->size += text.length;
}

static void add_space(mkv_prose *prose, mkv_sentences *out) {
    if (prose->size > 0 && prose->text[prose->size - 1] != ' ')
        append(prose, (mkv_span){" ", 1}, out);
}

static void write_sentence(mkv_prose *prose, mkv_sentences *out) {
    if (prose->n_tokens > 0 && !out->has_failed) {
        mkv_place last = prose->tokens[prose->n_tokens - 1];
        mkv_sentences_add_text(out, (mkv_span){"# text = ", strlen("# text = ")});
        mkv_sentences_add_text(out, (mkv_span){prose->text, last.at + last.length});
        mkv_sentences_add_text(out, (mkv_span){"\n", 1});
        for (size_t i = 0; i < prose->n_tokens; i++)
            write_token(prose, prose->tokens[i], out);
        mkv_sentences_end(out, true);
    }
    prose->size = prose->n_tokens = 0;
    prose->has_stopped = false;
}

void mkv_prose_end(mkv_prose *prose, mkv_sentences *out) {
    add_space(prose, out);
    write_sentence(prose, out);
}

static void add_token(mkv_prose *prose, mkv_span token, mkv_sentences *out) {
    mkv_character first = mkv_first_character(token);
    bool is_closing = prose->has_stopped && closes(first, prose->text[prose->size - 1] == ' '),
         is_stop = ends_sentence(token);
    if ((prose->has_stopped && !is_closing && !is_stop && first.category != UTF8PROC_CATEGORY_LL &&
         first.code != ',') ||
        prose->n_tokens == LONGEST_SENTENCE)
        write_sentence(prose, out);
    out->has_failed |=
        !mkv_reserve(&prose->tokens, &prose->token_capacity, prose->n_tokens + 1, sizeof(mkv_place));
    append(prose, token, out);
    if (out->has_failed)
        return;
    prose->tokens[prose->n_tokens++] = (mkv_place){prose->size - token.length, token.length};
    prose->has_stopped = is_stop || is_closing;
}

void mkv_prose_add(mkv_prose *prose, mkv_span line, mkv_sentences *out) {
    mkv_span rest = mkv_span_from(line, mkv_space_length(line));
    bool goes_on =
        rest.length > 0 && !prose->has_stopped &&
        (prose->line_length >= WRAPPED_BYTES || mkv_first_character(rest).category == UTF8PROC_CATEGORY_LL);
    (goes_on ? add_space : mkv_prose_end)(prose, out);
    prose->line_length = line.length;
    while (rest.length > 0) {
        size_t length = mkv_space_length(rest);
        if (length > 0)
            add_space(prose, out);
        else
            add_token(prose, (mkv_span){rest.text, length = mkv_token_length(prose->lexicon, rest)}, out);
        rest = mkv_span_from(rest, length);
    }
}

void mkv_prose_clear(mkv_prose *prose) {
    free(prose->text);
    free(prose->tokens);
}
