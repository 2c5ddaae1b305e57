/* The tagger: a labeller over features of words. */
#ifndef MKV_APPS_TAG_TAGGER_H
#define MKV_APPS_TAG_TAGGER_H

#include "features.h"
#include "lexicon.h"

#include <markovia/labeller.h>

/* The distinct words of a text, numbered from 1. Number 0 is the edge of a sentence. Zero it to begin. */
typedef struct {
    mkv_keys spellings;
    mkv_traits *traits;
    uint32_t *of_word; /* the number of each word of the sentences */
    size_t trait_capacity, word_capacity;
} mkv_vocabulary;

/* Hears of each new word's features. False if out of memory. */
typedef bool mkv_word_listener(void *context, uint32_t number, const uint64_t *keys);

bool mkv_vocabulary_add(mkv_vocabulary *vocabulary, const mkv_sentences *sentences, mkv_word_listener *listen,
                        void *context);
void mkv_vocabulary_clear(mkv_vocabulary *vocabulary);

/* The number of the word in a role for word t of a sentence, whose words begin at `first`. */
static inline uint32_t mkv_word_in_role(const mkv_vocabulary *vocabulary, size_t first, size_t length,
                                        size_t t, size_t role) {
    size_t place = t + (size_t)MKV_ROLE_PLACES[role];
    return place < length ? vocabulary->of_word[first + place] : 0;
}

void mkv_joint_keys(const mkv_vocabulary *vocabulary, size_t first, size_t length, size_t t, uint64_t *keys);

/* The parts of its file. The first is text: the field that it fills, 1 if hyphens part words, and a line for
 * each tag. */
enum {
    MKV_TAGGER_TAGS,
    MKV_TAGGER_FEATURES,
    MKV_TAGGER_WEIGHTS,
    MKV_TAGGER_WORDS,
    MKV_TAGGER_CONTRACTIONS,
    MKV_TAGGER_N_PARTS
};

extern const mkv_archive_kind MKV_TAGGER_FILE;

typedef struct {
    mkv_options run;
    uint64_t seed;
    size_t passes; /* 0 to choose from the size of the text */
} mkv_tagger_options;

typedef struct {
    size_t n_tags, n_features, n_untagged;
} mkv_tagger_summary;

/* Learns the sentences' tags, and writes the model's file. A tag of _ is unknown, except among morphological
 * features. */
mkv_status mkv_tagger_train(const mkv_sentences *sentences, const mkv_tagger_options *options, FILE *file,
                            mkv_tagger_summary *summary, mkv_error *error);

static inline bool mkv_tag_is_unknown(const mkv_sentences *sentences, const mkv_word *word) {
    return word->tag.length == 0 ||
           (sentences->tag_field != MKV_FEATS && mkv_span_is(mkv_text_at(sentences, word->tag), "_"));
}

/* It remembers the words that it has seen, so it serves one thread. */
typedef struct {
    size_t field, n_tags;
    mkv_span *tags;
    mkv_lexicon lexicon;
    mkv_keys features;
    mkv_labeller *labeller;
    mkv_vocabulary vocabulary;
    float *bundles; /* [word][role][width] */
    size_t bundle_capacity;
    void *memory;
} mkv_tagger;

/* Clear it afterwards, even if these fail. The parts must outlive it. */
mkv_status mkv_tagger_load(mkv_tagger *tagger, const char *path, mkv_error *error);
mkv_status mkv_tagger_from_parts(mkv_tagger *tagger, const mkv_bytes *parts, mkv_error *error);
void mkv_tagger_clear(mkv_tagger *tagger);

/* Fills tags[word] and, if not nullptr, probabilities[word][tag]. */
mkv_status mkv_tag(mkv_tagger *tagger, const mkv_sentences *sentences, const mkv_options *options,
                   size_t *tags, double *probabilities, mkv_error *error);

#endif
