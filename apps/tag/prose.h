/* Parting plain text into sentences. */
#ifndef MKV_TAG_PROSE_H
#define MKV_TAG_PROSE_H

#include "tokens.h"

/* A sentence that has not ended, and may go on in the next line. Set the lexicon, and zero the rest. */
typedef struct {
    const mkv_lexicon *lexicon;
    char *text;
    mkv_place *tokens;
    size_t size, n_tokens, line_length, text_capacity, token_capacity;
    bool has_stopped; /* its last token, but for closing quotes and brackets, was a full stop or the like */
} mkv_prose;

/* Takes a line, and writes the sentences that it ends. */
void mkv_prose_add(mkv_prose *prose, mkv_span line, mkv_sentences *out);
void mkv_prose_end(mkv_prose *prose, mkv_sentences *out);
void mkv_prose_clear(mkv_prose *prose);

#endif
