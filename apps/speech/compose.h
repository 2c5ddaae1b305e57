/* Graphs of what may be said, from the graphs of words and of silence. */
#ifndef MKV_APPS_SPEECH_COMPOSE_H
#define MKV_APPS_SPEECH_COMPOSE_H

#include "model.h"

/* A word's label comes first, and then that of each of its units. */
typedef enum { MKV_PAUSE_LABEL = 1, MKV_WORD_LABEL, MKV_UNIT_LABEL, MKV_N_LABEL_KINDS } mkv_label_kind;

static inline uint32_t mkv_label_of(mkv_label_kind kind, uint32_t number) {
    return number * MKV_N_LABEL_KINDS + kind;
}

/* The emission of a state that is not silence. */
typedef uint32_t mkv_emission_rule(const void *context, const mkv_pronunciation *pronunciation,
                                   uint32_t sound, uint32_t state);

typedef struct {
    const mkv_speech_model *model;
    mkv_emission_rule *rule; /* or nullptr for the model's trees */
    const void *context;
} mkv_composer;

void mkv_add_word_to(const mkv_composer *composer, uint32_t word, uint32_t from, uint32_t to,
                     double log_weight, mkv_graph *graph);

/* Any number of pauses may come at this state. */
void mkv_allow_pauses(const mkv_composer *composer, uint32_t state, mkv_graph *graph);

/* The words of a text, by their numbers. Zero it to begin. */
typedef struct {
    uint32_t *words;
    size_t count, capacity;
} mkv_transcript;

/* Gives the recording a fault if the lexicon lacks a word. */
mkv_status mkv_spell_transcript(const mkv_pronouncer *lexicon, mkv_recording *recording,
                                mkv_transcript *transcript, mkv_error *error);

/* The words in turn, with pauses allowed around each. The caller frees `*graph`, even if this fails. */
mkv_status mkv_compose_transcript(const mkv_composer *composer, const mkv_transcript *transcript,
                                  mkv_graph **graph, mkv_error *error);

/* Gives the recording a fault if it has fewer frames than its words need. */
mkv_status mkv_check_length(const mkv_speech_model *model, const mkv_transcript *transcript,
                            mkv_recording *recording, mkv_error *error);

typedef struct {
    bool is_one_word;
    const char *language_model; /* an ARPA file, or nullptr for any words in any order */
    double weight; /* of the logs of the words' probabilities, against those of the frames' densities */
    double word_penalty;
    const mkv_notes *notes;
} mkv_grammar;

/* `*dearest_word` gets the most that a path must pay at once, to begin a word. */
mkv_status mkv_compose_grammar(const mkv_speech_model *model, const mkv_grammar *grammar, mkv_graph **graph,
                               double *dearest_word, mkv_error *error);

double mkv_word_penalty(const mkv_speech_model *model, const mkv_grammar *grammar);

/* The part of that which reads a language model. */
mkv_status mkv_add_language(const mkv_composer *composer, const mkv_grammar *grammar, mkv_graph *graph,
                            double *dearest_word, mkv_error *error);

#endif
