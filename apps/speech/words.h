/* Words, and the units that they are made of: phones, or else a unit for each whole word. */
#ifndef MKV_APPS_SPEECH_WORDS_H
#define MKV_APPS_SPEECH_WORDS_H

#include "io/dictionary.h"
#include "io/span.h"

constexpr uint32_t MKV_NONE = UINT32_MAX;

typedef struct {
    uint32_t first, length; /* among the sounds */
    uint32_t word, next;    /* the second is the word's next pronunciation, or MKV_NONE */
} mkv_pronunciation;

typedef struct {
    char *spelling;
    uint32_t pronunciation; /* the first, or MKV_NONE */
    size_t n_examples;      /* in training */
    bool is_expected;       /* where there is no language model */
} mkv_entry_word;

/* Zero it to begin. */
typedef struct {
    mkv_dictionary keys, units;
    mkv_entry_word *words; /* [keys.count] */
    mkv_pronunciation *pronunciations;
    uint32_t *sounds; /* the units of every pronunciation in turn */
    size_t n_pronunciations, n_sounds, word_capacity, pronunciation_capacity, sound_capacity;
    size_t n_left_out; /* pronunciations, for a unit that is not known */
} mkv_pronouncer;

void mkv_pronouncer_clear(mkv_pronouncer *lexicon);

/* Words match whatever their case, and the punctuation around them. Marks such as <s> have an empty key. The
 * caller frees it; nullptr if out of memory. */
char *mkv_word_key(mkv_span word);

/* Takes the next of the words between spaces. It is empty at the end. */
mkv_span mkv_take_word(const char **text);

/* Gives a word's number, or MKV_NONE. False if out of memory. */
bool mkv_find_word(const mkv_pronouncer *lexicon, mkv_span word, uint32_t *number, bool *is_mark);

/* `units` are between spaces. With `only_known`, a pronunciation that has a new unit is left out. False if
 * out of memory. */
bool mkv_add_pronunciation(mkv_pronouncer *lexicon, mkv_span word, const char *units, bool only_known);

/* Expects every word of a small lexicon, or of any if `is_meant`. */
void mkv_expect_words(mkv_pronouncer *lexicon, bool is_meant);

/* CMU's format: a word, which may end in (2) or the like, and its phones. Stress is dropped. */
mkv_status mkv_pronouncer_read(mkv_pronouncer *lexicon, const char *path, bool only_known, mkv_error *error);

#endif
