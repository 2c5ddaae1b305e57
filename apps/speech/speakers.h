/* Taking the speaker and the microphone out of the features. */
#ifndef MKV_APPS_SPEECH_SPEAKERS_H
#define MKV_APPS_SPEECH_SPEAKERS_H

#include "model.h"

/* The recordings without a fault, by speaker. */
typedef struct {
    size_t *recordings, *firsts; /* the second is [n_speakers + 1] */
} mkv_roster;

/* False if out of memory. Clear it either way. */
bool mkv_call_roster(const mkv_corpus *corpus, mkv_roster *roster);
void mkv_roster_clear(mkv_roster *roster);

/* Of the loud frames of some recordings. They lean toward `usual`, if not nullptr, the more the fewer they
 * are. Returns how many there are. */
double mkv_measure_voice(const mkv_corpus *corpus, const size_t *recordings, size_t count,
                         const mkv_moments *usual, mkv_moments *found);

/* True if a speaker has said enough in these. */
bool mkv_can_adapt(const mkv_corpus *corpus, const size_t *recordings, size_t count);

/* Fills the same frames of `normalised`. */
void mkv_normalise(const mkv_corpus *corpus, const size_t *recordings, size_t count, const mkv_moments *usual,
                   mkv_view view, mkv_frame *normalised);

/* Zero it to begin. Steps are frames of the corpus. */
typedef struct {
    mkv_share *items;
    size_t count, capacity;
} mkv_shares;

/* Moves a speaker's frames so that they suit their shares of the mixtures. */
mkv_status mkv_adapt_speaker(const mkv_corpus *corpus, const size_t *recordings, size_t count,
                             const mkv_mixtures *mixtures, const mkv_shares *by_recording, mkv_frame *frames,
                             mkv_error *error);

#endif
