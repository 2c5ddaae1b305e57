/* What the speech commands share. */
#ifndef MKV_CLI_SPEECH_H
#define MKV_CLI_SPEECH_H

#include "apps.h"
#include "apps/speech/decode.h"

typedef struct {
    job *run;
    mkv_speech_model model;
    mkv_speech_corpus corpus;
    mkv_graph *grammar;
    mkv_hearing *hearings;
} speech_job;

typedef enum { TO_RECOGNISE, TO_EVALUATE, TO_ALIGN } speech_task;

/* Reads the model and the recordings, decodes those, and tells of each that could not be used. */
mkv_status hear_recordings(job *run, speech_task task, speech_job *work);

/* Frees it. If all went well but for some recordings, it commits the results and then fails. */
mkv_status end_speech_job(speech_job *work, mkv_status status);

#endif
