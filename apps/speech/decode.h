/* Recognising recordings, and aligning them to their transcripts. */
#ifndef MKV_APPS_SPEECH_DECODE_H
#define MKV_APPS_SPEECH_DECODE_H

#include "compose.h"

/* The labels on a recording's best path, each with the frame that it begins at. */
typedef struct {
    mkv_mark *marks;
    size_t count, capacity;
} mkv_hearing;

typedef struct {
    const mkv_graph *grammar; /* or nullptr, for each recording's transcript */
    double width;             /* of the beam, beyond what the dearest word costs to begin */
    double dearest_word;
} mkv_decoding_options;

/* Fills hearings[corpus->count], which begin as zeros, and whose marks the caller frees. Recordings that
 * cannot be used get a fault. */
mkv_status mkv_decode_speech(const mkv_speech_model *model, mkv_speech_corpus *corpus,
                             const mkv_decoding_options *options, const mkv_options *running,
                             mkv_hearing *hearings, mkv_error *error);

#endif
