/* Sentences, as the lines of CoNLL-U. Input in any other form is written as that first. */
#ifndef MKV_APPS_TAG_SENTENCES_H
#define MKV_APPS_TAG_SENTENCES_H

#include "io/keys.h"

/* CoNLL-U's, from 0. */
enum {
    MKV_ID,
    MKV_FORM,
    MKV_LEMMA,
    MKV_UPOS,
    MKV_XPOS,
    MKV_FEATS,
    MKV_HEAD,
    MKV_DEPREL,
    MKV_DEPS,
    MKV_MISC,
    MKV_N_FIELDS
};

/* Text that marks no end of a sentence is cut after so many words, to keep memory and training's batches
 * small. */
constexpr size_t MKV_LONGEST_SENTENCE = 1000;

/* Places in the text of the sentences. */
typedef struct {
    size_t at, length;
} mkv_place;

typedef struct {
    mkv_place form, tag, misc;
} mkv_word;

/* One token that stands for several words. */
typedef struct {
    mkv_place form;
    size_t first_word, n_words;
} mkv_contraction;

/* Set the field, and zero the rest. A lack of memory sticks, so a run of additions needs one check. */
typedef struct {
    size_t tag_field;
    char *text;
    mkv_word *words;
    size_t *lengths;
    mkv_contraction *contractions;
    size_t size, n_words, n_sentences, n_contractions;
    size_t n_open;     /* words since the last sentence ended */
    size_t n_promised; /* by its multiword lines */
    size_t text_capacity, word_capacity, length_capacity, contraction_capacity;
    bool has_failed;
} mkv_sentences;

static inline mkv_span mkv_text_at(const mkv_sentences *sentences, mkv_place place) {
    return (mkv_span){sentences->text + place.at, place.length};
}

void mkv_sentences_add_text(mkv_sentences *sentences, mkv_span text);

/* Takes a line of CoNLL-U. If it is malformed, the error does not yet say where it is. */
mkv_status mkv_sentences_add_line(mkv_sentences *sentences, mkv_span line, mkv_error *error);

/* These write their own lines. An empty tag is unknown. */
void mkv_sentences_add_word(mkv_sentences *sentences, mkv_span form, mkv_span tag, bool has_space_after);
void mkv_sentences_add_contraction(mkv_sentences *sentences, mkv_span form, size_t n_words,
                                   bool has_space_after);

/* Ends any sentence that is open, with or without writing the empty line. */
void mkv_sentences_end(mkv_sentences *sentences, bool writes_line);

/* Empties them, and keeps the memory. */
void mkv_sentences_restart(mkv_sentences *sentences);
void mkv_sentences_clear(mkv_sentences *sentences);

#endif
