/* What the training text showed of its words, and of how it parts them. */
#ifndef MKV_APPS_TAG_LEXICON_H
#define MKV_APPS_TAG_LEXICON_H

#include "io/archive.h"
#include "sentences.h"

/* Zero it to begin. */
typedef struct {
    mkv_bytes keys;         /* in order: of each word as it was spelt, as it is folded, and with its habits */
    mkv_bytes contractions; /* a line for each: the token and its words, with tabs between */
    bool splits_hyphens;

    mkv_keys tokens; /* of the contractions */
    mkv_span *expansions;
    void *memory[2];
} mkv_lexicon;

/* Both are false if out of memory. The second is for one whose first three members have been filled in. */
bool mkv_lexicon_learn(mkv_lexicon *lexicon, const mkv_sentences *sentences);
bool mkv_lexicon_index(mkv_lexicon *lexicon);
void mkv_lexicon_clear(mkv_lexicon *lexicon);

bool mkv_lexicon_has(const mkv_lexicon *lexicon, mkv_span word);
bool mkv_lexicon_has_folded(const mkv_lexicon *lexicon, mkv_span word);

typedef enum {
    MKV_KEEPS_STOP = 1, /* it ends in a full stop, and is commoner than the word without */
    MKV_OPENS_SENTENCES /* it is common, and seldom comes later in one */
} mkv_habit;

bool mkv_lexicon_has_habit(const mkv_lexicon *lexicon, mkv_span word, mkv_habit habit);

/* The words that a token stands for, each after a tab; or nothing. */
mkv_span mkv_lexicon_expand(const mkv_lexicon *lexicon, mkv_span token);

#endif
