/* Recordings, with their speakers, transcripts and features. */
#ifndef MKV_APPS_SPEECH_CORPUS_H
#define MKV_APPS_SPEECH_CORPUS_H

#include "audio.h"
#include "io/dictionary.h"

typedef struct {
    char *name, *path; /* as it was given, and as it is opened */
    char *text;        /* or nullptr */
    size_t line;       /* of the list, or 0 */
    size_t speaker;    /* one that is not named has a number to itself */
    size_t first_frame, n_frames;
    int rate;
    bool has_pauses;   /* that were added for training */
    bool is_cut_off;   /* and was read as far as it goes */
    mkv_frame *frames; /* until they are gathered */
    char *fault;       /* why it cannot be used, or nullptr */
} mkv_recording;

static inline size_t mkv_count_own_frames(const mkv_recording *recording) {
    return recording->n_frames - (recording->has_pauses ? 2 * MKV_PAUSE_FRAMES : 0);
}

/* Zero it to begin. */
typedef struct {
    mkv_recording *recordings;
    size_t count, capacity, n_speakers, n_frames;
    mkv_frame *frames;
} mkv_speech_corpus;

void mkv_corpus_clear(mkv_speech_corpus *corpus);

/* A table with the columns audio, text and speaker. A relative path starts from the list's folder or, if
 * there is no such file, from the working one. */
mkv_status mkv_corpus_read_list(mkv_speech_corpus *corpus, const char *path, const mkv_table_options *options,
                                bool needs_text, mkv_error *error);
mkv_status mkv_corpus_add_file(mkv_speech_corpus *corpus, const char *path, mkv_error *error);

/* Notes the first fault of a recording. Fails only for a lack of memory. */
mkv_status mkv_set_fault(mkv_recording *recording, mkv_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The wide one, unless a tenth of the recordings have less. */
int mkv_choose_rate(const mkv_speech_corpus *corpus);

/* Finds the features of those that have no fault. For training, some are given pauses. */
mkv_status mkv_corpus_analyse(mkv_speech_corpus *corpus, int rate, bool is_for_training,
                              const mkv_options *options, mkv_error *error);

#endif
