/* A sentence ends after a full stop or the like, unless a small letter comes next. It also ends with its
 * line, unless the line seems only to have been wrapped. */
#include "prose.h"

#include <utf8proc.h>

/* Titles and the lines of a list are narrower than the first, and wrapped lines wider. So is a wrapped line
 * than the second, if it ends in a small word. */
constexpr size_t WRAPPED_WIDTH = 55;
constexpr size_t NARROW_WIDTH = 30;

/* The source may have cut a line that is longer than this, and within a word. */
constexpr size_t LONG_LINE = 4096;

/* Georgian has no capitals. */
static bool is_small(mkv_span token) {
    mkv_character first = mkv_first_character(token);
    return first.category == UTF8PROC_CATEGORY_LL && (first.code < 0x10d0 || first.code > 0x10ff);
}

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

static void end_sentence(mkv_prose *prose, mkv_sentences *out) {
    add_space(prose, out);
    write_sentence(prose, out);
}

static mkv_span last_token(const mkv_prose *prose) {
    mkv_place last = prose->tokens[prose->n_tokens - 1];
    return (mkv_span){prose->text + last.at, last.length};
}

static bool ends_in_abbreviation(const mkv_prose *prose) {
    return prose->n_tokens > 0 && !prose->has_stopped && mkv_last_character(last_token(prose)).code == '.';
}

static void add_token(mkv_prose *prose, mkv_span token, mkv_sentences *out) {
    mkv_character first = mkv_first_character(token);
    bool is_closing = prose->has_stopped && closes(first, prose->text[prose->size - 1] == ' '),
         is_stop = ends_sentence(token);
    if ((prose->has_stopped && !is_closing && !is_stop && !is_small(token) && first.code != ',') ||
        (ends_in_abbreviation(prose) && first.category == UTF8PROC_CATEGORY_LU && token.length > first.size &&
         mkv_lexicon_has_habit(prose->lexicon, token, MKV_OPENS_SENTENCES)) ||
        prose->n_tokens == MKV_LONGEST_SENTENCE)
        write_sentence(prose, out);
    out->has_failed |=
        !mkv_reserve(&prose->tokens, &prose->token_capacity, prose->n_tokens + 1, sizeof(mkv_place));
    append(prose, token, out);
    if (out->has_failed)
        return;
    prose->tokens[prose->n_tokens++] = (mkv_place){prose->size - token.length, token.length};
    prose->has_stopped = is_stop || is_closing;
}

static void add_text(mkv_prose *prose, mkv_span rest, mkv_sentences *out) {
    while (rest.length > 0) {
        size_t length = mkv_space_length(rest);
        if (length > 0)
            add_space(prose, out);
        else
            add_token(prose, (mkv_span){rest.text, length = mkv_token_length(prose->lexicon, rest)}, out);
        rest = mkv_span_from(rest, length);
    }
}

/* It counts no further than it must. */
static size_t width_of(mkv_span line) {
    size_t width = 0;
    for (mkv_character c; line.length > 0 && width < WRAPPED_WIDTH; line = mkv_span_from(line, c.size))
        width += (size_t)utf8proc_charwidth((c = mkv_first_character(line)).code);
    return width;
}

static bool was_wrapped(const mkv_prose *prose, mkv_span next_line) {
    if (next_line.length == 0 || prose->n_tokens == 0 || prose->has_stopped)
        return false;
    mkv_span last = last_token(prose);
    return prose->width >= WRAPPED_WIDTH || is_small(next_line) || mkv_span_is(last, ",") ||
           ends_in_abbreviation(prose) || (prose->width >= NARROW_WIDTH && is_small(last));
}

static void add_held_text(mkv_prose *prose, mkv_sentences *out) {
    if (prose->n_held > 0)
        add_text(prose, (mkv_span){prose->held, prose->n_held}, out);
    prose->n_held = 0;
}

void mkv_prose_end(mkv_prose *prose, mkv_sentences *out) {
    add_held_text(prose, out);
    end_sentence(prose, out);
}

/* What follows the last space of a long line is held until the next piece shows whether it is whole. */
static void add_piece(mkv_prose *prose, mkv_span piece, mkv_sentences *out) {
    size_t size = prose->n_held + piece.length;
    if ((out->has_failed |= !mkv_reserve(&prose->held, &prose->held_capacity, size + 1, 1)))
        return;
    memcpy(prose->held + prose->n_held, piece.text, piece.length);
    const char *space = size > LONG_LINE ? memrchr(prose->held + size - LONG_LINE, ' ', LONG_LINE) : nullptr;
    size_t n_whole = space ? (size_t)(space - prose->held) : size;
    add_text(prose, (mkv_span){prose->held, n_whole}, out);
    memmove(prose->held, prose->held + n_whole, prose->n_held = size - n_whole);
}

void mkv_prose_add(mkv_prose *prose, const mkv_line *line, mkv_sentences *out) {
    mkv_span text = {line->text, line->length};
    if (line->number != prose->line_number) {
        add_held_text(prose, out);
        (was_wrapped(prose, mkv_span_from(text, mkv_space_length(text))) ? add_space : end_sentence)(prose,
                                                                                                     out);
        prose->line_number = line->number;
        prose->width = width_of(text);
    }
    add_piece(prose, text, out);
    if (prose->has_stopped && line->length < LONG_LINE && prose->n_held == 0)
        end_sentence(prose, out);
}

void mkv_prose_clear(mkv_prose *prose) {
    free(prose->text);
    free(prose->tokens);
    free(prose->held);
}
