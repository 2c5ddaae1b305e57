/* Training a recogniser from recordings and their transcripts. */
#ifndef MKV_APPS_SPEECH_TRAIN_H
#define MKV_APPS_SPEECH_TRAIN_H

#include "compose.h"
#include "speakers.h"

typedef struct {
    const char *lexicon;          /* or nullptr, for whole words */
    size_t n_states, n_gaussians; /* of a unit, and at most of a state; 0 for the usual */
    bool ignores_context;
} mkv_training_options;

/* Recordings that cannot be used get a fault. Clear the model afterwards, even if this fails. */
mkv_status mkv_train_speech(mkv_speech_corpus *corpus, const mkv_training_options *options,
                            const mkv_options *running, mkv_speech_model *model, mkv_error *error);

/* Its first step, which makes the model's lexicon and fills transcripts[corpus->count]. */
mkv_status mkv_prepare_words(mkv_speech_corpus *corpus, const char *lexicon_path, mkv_pronouncer *lexicon,
                             mkv_transcript *transcripts, mkv_error *error);

#endif
