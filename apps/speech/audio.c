#include "audio.h"

#include <markovia/random.h>

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sndfile.h>
#include <soxr.h>
#include <unistd.h>

constexpr int SLOWEST_RATE = 4000;
constexpr size_t BLOCK = 1 << 14;

static mkv_status open_sound(const char *path, SNDFILE **file, SF_INFO *about, mkv_error *error) {
    /* libsndfile keeps the cause of a failure to open in a global. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return mkv_fail(error, MKV_FILE_ERROR, "cannot open it: %s", strerror(errno));
    pthread_mutex_lock(&lock);
    errno = 0;
    mkv_status status = (*file = sf_open_fd(descriptor, SFM_READ, about, true)) ? MKV_OK
                        : errno == ENOMEM ? mkv_io_no_memory(error)
                                          : mkv_fail(error, MKV_BAD_DATA, "it cannot be read as audio: %s",
                                                     sf_strerror(nullptr));
    pthread_mutex_unlock(&lock);
    return status;
}

int mkv_audio_rate(const char *path) {
    SNDFILE *file = nullptr;
    SF_INFO about = {};
    if (open_sound(path, &file, &about, nullptr))
        return 0;
    sf_close(file);
    return about.samplerate;
}

/* Adds samples of the file's rate, or flushes the resampler for nullptr. */
static bool add_samples(mkv_audio *audio, size_t *capacity, soxr_t resampler, const float *samples,
                        size_t count) {
    size_t room = MKV_WIDE_RATE / SLOWEST_RATE * count + BLOCK, n_made = count;
    if (!mkv_reserve(&audio->samples, capacity, audio->length + room, sizeof(float)) || !audio->samples ||
        (resampler &&
         soxr_process(resampler, samples, count, nullptr, audio->samples + audio->length, room, &n_made)))
        return false;
    if (!resampler && samples)
        memcpy(audio->samples + audio->length, samples, count * sizeof *samples);
    audio->length += n_made;
    return true;
}

/* Leaves the means at the front. False if one is not a sound's. */
static bool mix_channels(float *block, size_t count, size_t n_channels) {
    bool is_sound = true;
    for (size_t i = 0; i < count; i++) {
        float sum = 0;
        for (size_t channel = 0; channel < n_channels; channel++)
            sum += block[i * n_channels + channel];
        is_sound &= fabsf(sum) < 1e10F;
        block[i] = sum / (float)n_channels;
    }
    return is_sound;
}

/* A header's length may be a guess, as from a pipe, so it reads until there is no more. */
static mkv_status read_mixed(SNDFILE *file, const SF_INFO *about, soxr_t resampler, mkv_audio *audio,
                             mkv_error *error) {
    float block[BLOCK];
    size_t n_channels = (size_t)about->channels, capacity = 0, n_read = 0;
    for (size_t count; (count = (size_t)sf_readf_float(file, block, (sf_count_t)(BLOCK / n_channels))) > 0;) {
        if ((n_read += count) > MKV_LONGEST_HOURS * 3600 * (size_t)about->samplerate)
            return mkv_fail(error, MKV_BAD_DATA, "it passes the limit of %zu hours", MKV_LONGEST_HOURS);
        if (!mix_channels(block, count, n_channels))
            return mkv_fail(error, MKV_BAD_DATA, "some of its samples are not numbers, or are far too large");
        if (!add_samples(audio, &capacity, resampler, block, count))
            return mkv_io_no_memory(error);
    }
    bool is_flac = (about->format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC;
    if (sf_error(file) || (is_flac && about->frames != SF_COUNT_MAX && n_read < (size_t)about->frames))
        return errno == ENOMEM ? mkv_io_no_memory(error)
                               : mkv_fail(error, MKV_BAD_DATA, "it is cut off or damaged");
    return !resampler || add_samples(audio, &capacity, resampler, nullptr, 0) ? MKV_OK
                                                                              : mkv_io_no_memory(error);
}

mkv_status mkv_audio_read(const char *path, int rate, mkv_audio *audio, mkv_error *error) {
    SNDFILE *file = nullptr;
    SF_INFO about = {};
    soxr_t resampler = nullptr;
    *audio = (mkv_audio){};
    mkv_status status = open_sound(path, &file, &about, error);
    if (status)
        return status;
    if ((audio->own_rate = about.samplerate) < SLOWEST_RATE)
        status =
            mkv_fail(error, MKV_BAD_DATA, "%d samples a second are too few for speech", about.samplerate);
    else if (about.samplerate != rate &&
             !(resampler = soxr_create(about.samplerate, rate, 1, nullptr, nullptr, nullptr, nullptr)))
        status = mkv_io_no_memory(error);
    else
        status = read_mixed(file, &about, resampler, audio, error);
    soxr_delete(resampler);
    sf_close(file);
    return status || mkv_count_frames(audio->length, rate) > 0
               ? status
               : mkv_fail(error, MKV_BAD_DATA, "it is empty, or lasts under 10 ms");
}

/* The noise lies 20 to 50 dB below the peak, and is white or more like a rumble. */
bool mkv_add_pauses(mkv_audio *audio, int rate, uint64_t seed) {
    size_t pause = MKV_PAUSE_FRAMES * (size_t)rate / MKV_FRAMES_PER_SECOND,
           length = audio->length + 2 * pause;
    float *samples = calloc(length, sizeof *samples), peak = 0;
    if (!samples)
        return false;
    for (size_t i = 0; i < audio->length; i++)
        peak = fmaxf(peak, fabsf(samples[pause + i] = audio->samples[i]));
    mkv_random random = mkv_random_stream(seed, 0);
    double level = peak * pow(10, -(20 + 30 * mkv_random_uniform(&random)) / 20),
           memory = 0.95 * mkv_random_uniform(&random), noise = 0;
    level *= sqrt(1 - memory * memory) * (mkv_random_uniform(&random) < 0.3 ? 0 : 1);
    for (size_t i = 0; level > 0 && i < length; i++)
        samples[i] += (float)(noise = memory * noise + level * (2 * mkv_random_uniform(&random) - 1));
    free(audio->samples);
    audio->samples = samples;
    audio->length = length;
    return true;
}
