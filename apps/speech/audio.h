/* Recordings, and their features. */
#ifndef MKV_APPS_SPEECH_AUDIO_H
#define MKV_APPS_SPEECH_AUDIO_H

#include "io/span.h"

constexpr size_t MKV_FRAMES_PER_SECOND = 100;
constexpr size_t MKV_N_CEPSTRA = 13;
constexpr size_t MKV_N_FEATURES = 3 * MKV_N_CEPSTRA; /* with their slopes, and the slopes of those */
constexpr int MKV_NARROW_RATE = 8000;
constexpr int MKV_WIDE_RATE = 16000;
constexpr size_t MKV_LONGEST_HOURS = 10;

/* One channel. The caller frees the samples. */
typedef struct {
    float *samples;
    size_t length;
    int own_rate;    /* of the file */
    bool is_cut_off; /* the file is shorter than its header says */
} mkv_audio;

/* The rate of a file that libsndfile can open, or 0. */
int mkv_audio_rate(const char *path);

/* Mixes the channels, and resamples to `rate`. Errors leave the file's name to the caller. */
mkv_status mkv_audio_read(const char *path, int rate, mkv_audio *audio, mkv_error *error);

typedef float mkv_frame[MKV_N_FEATURES];

/* Tables and scratch memory, for one thread and one of the two rates. nullptr if out of memory. */
typedef struct mkv_analyser mkv_analyser;
mkv_analyser *mkv_analyser_new(int rate);
void mkv_analyser_free(mkv_analyser *analyser);

static inline size_t mkv_count_frames(size_t n_samples, int rate) {
    return n_samples * MKV_FRAMES_PER_SECOND / (size_t)rate;
}

/* Mel cepstra, whose frame t is centred on the t-th hundredth of a second. The first is the loudness below
 * the recording's peak, so the gain does not matter. */
void mkv_analyse(mkv_analyser *analyser, const mkv_audio *audio, mkv_frame *frames);

/* From 0 for silence to 1, for a frame that has not been normalised. */
float mkv_voice_in(const mkv_frame frame);

/* Puts a short pause before and after it: of digital silence, or of a noise that depends on the seed. False
 * if out of memory. */
bool mkv_add_pauses(mkv_audio *audio, int rate, uint64_t seed);
constexpr size_t MKV_PAUSE_FRAMES = 12;

#endif
