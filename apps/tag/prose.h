/* Parting plain text into sentences. */
#ifndef MKV_APPS_TAG_PROSE_H
#define MKV_APPS_TAG_PROSE_H

#include "io/source.h"
#include "tokens.h"

/* A sentence that has not ended, and may go on in the next line. Set the lexicon, and zero the rest. */
typedef struct {
    const mkv_lexicon *lexicon;
    char *text, *held; /* the second has yet to be parted */
    mkv_place *tokens;
    size_t size, n_held, n_tokens, text_capacity, held_capacity, token_capacity;
    size_t line_number, width; /* of the last line */
    bool has_stopped; /* its last token, but for closing quotes and brackets, was a full stop or the like */
} mkv_prose;

/* Takes a line or a piece of one, and writes the sentences that it ends. */
void mkv_prose_add(mkv_prose *prose, const mkv_line *line, mkv_sentences *out);
void mkv_prose_end(mkv_prose *prose, mkv_sentences *out);
void mkv_prose_clear(mkv_prose *prose);

#endif
