/* What training and decoding both keep beside a corpus. */
#ifndef MKV_APPS_SPEECH_WORKBENCH_H
#define MKV_APPS_SPEECH_WORKBENCH_H

#include "compose.h"

#include <markovia/parallel.h>

/* Zero it to begin. Steps are frames of the corpus. */
typedef struct {
    mkv_share *items;
    size_t count, capacity;
} mkv_shares;

typedef struct {
    mkv_speech_corpus *corpus;
    mkv_transcript *transcripts; /* by recording, as are the shares */
    mkv_shares *shares;
    size_t *roster;    /* the recordings without a fault, by speaker */
    size_t *firsts;    /* [n_speakers + 1] places in that */
    mkv_frame *frames; /* the corpus's, as some view takes them */
    mkv_beam *beams[MKV_MAX_THREADS];
} mkv_workbench;

/* The corpus has been analysed. Clear it afterwards, even if this fails. */
mkv_status mkv_workbench_open(mkv_workbench *bench, mkv_speech_corpus *corpus, mkv_error *error);
void mkv_workbench_clear(mkv_workbench *bench);

/* Lists the recordings that have no fault by now. */
void mkv_list_usable(mkv_workbench *bench);

/* Some recordings, by their numbers. */
typedef struct {
    const size_t *numbers;
    size_t count;
} mkv_recordings;

static inline mkv_recordings mkv_said_by(const mkv_workbench *bench, size_t speaker) {
    return (mkv_recordings){bench->roster + bench->firsts[speaker],
                            bench->firsts[speaker + 1] - bench->firsts[speaker]};
}

static inline mkv_recordings mkv_all_usable(const mkv_workbench *bench) {
    return (mkv_recordings){bench->roster, bench->firsts[bench->corpus->n_speakers]};
}

#endif
