/* A back-off language model, from ARPA text. */
#ifndef MKV_APPS_SPEECH_ARPA_H
#define MKV_APPS_SPEECH_ARPA_H

#include "io/keys.h"
#include "words.h"

/* These follow the lexicon's words. */
enum { MKV_SENTENCE_START, MKV_SENTENCE_END, MKV_UNKNOWN_WORD, MKV_N_SPECIAL_WORDS };

typedef struct {
    uint32_t history, word;
    uint32_t shorter;           /* the longest n-gram that it ends in */
    float log_chance, back_off; /* natural logs */
    bool is_history;
} mkv_ngram;

/* Zero it to begin. The first n-gram is empty. Those with words that the lexicon lacks are left out. */
typedef struct {
    mkv_ngram *ngrams;
    size_t capacity, n_missing;
    mkv_keys keys;
    char missing[MKV_LIST_SIZE];
} mkv_language;

mkv_status mkv_language_read(mkv_language *language, const char *path, const mkv_pronouncer *lexicon,
                             mkv_error *error);
void mkv_language_clear(mkv_language *language);

/* 0 if there is none. */
static inline uint32_t mkv_find_ngram(const mkv_language *language, uint32_t history, uint32_t word) {
    return mkv_keys_find(&language->keys, mkv_key_with((uint64_t)history << 32, word));
}

/* The n-gram that gives a word's chance after a history, or 0. It adds any back-off to `*weight`. */
uint32_t mkv_back_off_to(const mkv_language *language, uint32_t history, uint32_t word, double *weight);

#endif
