/* Text with a word to a line, and any tags beside it. */
#ifndef MKV_APPS_TAG_COLUMNS_H
#define MKV_APPS_TAG_COLUMNS_H

#include "io/source.h"
#include "sentences.h"

/* The beginnings of a text's first lines that are not empty, and the tags that it might have. */
constexpr int MKV_TELLING_LINES = 20;
typedef struct {
    mkv_span lines[MKV_TELLING_LINES];
    size_t numbers[MKV_TELLING_LINES], n_lines;
    const mkv_span *tags;
    size_t n_tags;
} mkv_first_lines;

bool mkv_opening_has_tag(const mkv_first_lines *opening, mkv_span tag);

typedef struct {
    char separator;
    size_t count, word, tag; /* the last two are from 0 */
    size_t first_line;       /* after any title and header */
    bool is_evident;         /* it is not prose */
    bool numbers_sentences;  /* in its first column */
    uint64_t last_number;    /* the key of that cell in the line before */
    char *unquoted;
    size_t capacity;
} mkv_columns;

/* `tag` counts from 1. With 0, it is the column with most of the opening's tags, or the one after the words.
 * The caller frees `unquoted`. */
mkv_columns mkv_columns_of(const mkv_first_lines *opening, size_t tag);

/* If the line is malformed, the error does not yet say where it is. */
mkv_status mkv_columns_add(mkv_columns *columns, const mkv_line *line, bool needs_tag, mkv_sentences *out,
                           mkv_error *error);

/* Takes the next run of what is not blank off a line; it is empty at the end. */
mkv_span mkv_take_token(mkv_span *rest);

#endif
