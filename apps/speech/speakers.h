/* Taking the speaker and the microphone out of the features. */
#ifndef MKV_APPS_SPEECH_SPEAKERS_H
#define MKV_APPS_SPEECH_SPEAKERS_H

#include "workbench.h"

/* Of the loud frames. They lean toward `usual`, if not nullptr, the more the fewer they are. Returns how many
 * there are. */
double mkv_measure_voice(const mkv_speech_corpus *corpus, mkv_recordings said, const mkv_moments *usual,
                         mkv_moments *found);

/* True if a speaker has said enough. */
bool mkv_can_adapt(const mkv_workbench *bench, size_t speaker);

/* Fills the speaker's frames of the workbench afresh. */
void mkv_normalise(const mkv_workbench *bench, size_t speaker, const mkv_moments *usual, mkv_view view);

/* Moves those so that they suit their shares of the mixtures. */
mkv_status mkv_adapt_speaker(const mkv_workbench *bench, size_t speaker, const mkv_mixtures *mixtures,
                             mkv_error *error);

#endif
