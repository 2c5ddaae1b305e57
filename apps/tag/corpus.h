/* Reading text for the tagger, in any of its forms. */
#ifndef MKV_APPS_TAG_CORPUS_H
#define MKV_APPS_TAG_CORPUS_H

#include "columns.h"
#include "prose.h"

typedef enum {
    MKV_ANY_TEXT,
    MKV_CONLLU,
    MKV_COLUMNS, /* a word to a line, with any tag after it, and an empty line after each sentence */
    MKV_SLASHES, /* a sentence to a line, as word/TAG word/TAG */
    MKV_TOKENS,  /* a sentence to a line, with spaces between its words */
    MKV_PROSE
} mkv_text_format;

typedef struct {
    const char *path, *encoding;
    mkv_text_format format;
    bool needs_tags;
    size_t tag_column; /* of columns, from 1; 0 to find it */
    /* Of the model, where there is one. */
    const mkv_lexicon *lexicon;
    const mkv_span *tags;
    size_t n_tags;
} mkv_corpus_options;

typedef struct {
    mkv_corpus_options options;
    mkv_source *source;
    mkv_prose prose;
    mkv_columns columns;
    char mark; /* between a word and its tag */
    bool has_ended;
} mkv_corpus;

/* Settles the format. Later failures go to the same `error`. Close it afterwards, even if this fails. */
mkv_status mkv_corpus_open(mkv_corpus *corpus, const mkv_corpus_options *options, mkv_error *error);
void mkv_corpus_close(mkv_corpus *corpus);

/* Adds whole sentences, until they take about `most_bytes` or a pipe has no more for now. */
mkv_status mkv_corpus_read(mkv_corpus *corpus, size_t most_bytes, mkv_sentences *out, mkv_error *error);

#endif
