#include "audio.h"

#include <markovia/random.h>

#include <endian.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sndfile.h>
#include <soxr.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int SLOWEST_RATE = 4000;
constexpr size_t BLOCK = 1 << 14;
constexpr size_t MOST_CHANNELS = 1024; /* libsndfile's own limit */

/* A program that writes to a pipe cannot know the size, and puts at least this in the header. */
constexpr uint32_t UNKNOWN_SIZE = 0x7f000000;

/* Some programs count the bytes of the header wrongly, by up to this many. */
constexpr uint32_t HEADER_SLACK = 44;

typedef struct {
    int descriptor; /* which closes with the file */
    SNDFILE *file;
    SF_INFO about;
} sound;

static mkv_status open_sound(const char *path, sound *opened, mkv_error *error) {
    /* libsndfile keeps the cause of a failure to open in a global. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (strcmp(path, "-") == 0)
        return mkv_fail(error, MKV_BAD_DATA, "audio cannot come from standard input (save it in a file)");
    if ((opened->descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0) {
        mkv_fail(error, MKV_FILE_ERROR, "cannot open it: %s", strerror(errno));
        return MKV_FILE_ERROR;
    }
    pthread_mutex_lock(&lock);
    errno = 0;
    opened->file = sf_open_fd(opened->descriptor, SFM_READ, &opened->about, true);
    mkv_status status = opened->file      ? MKV_OK
                        : errno == ENOMEM ? mkv_io_no_memory(error)
                                          : mkv_fail(error, MKV_BAD_DATA, "it cannot be read as audio: %s",
                                                     sf_strerror(nullptr));
    pthread_mutex_unlock(&lock);
    return status;
}

int mkv_audio_rate(const char *path) {
    sound input = {};
    if (open_sound(path, &input, nullptr))
        return 0;
    sf_close(input.file);
    return input.about.samplerate;
}

/* WAV and AIFF begin with the size of the rest, but libsndfile reads what there is and reports nothing. */
static bool is_cut_off(const sound *input) {
    struct {
        char kind[4];
        uint32_t size;
    } head;
    struct stat file;
    if (fstat(input->descriptor, &file) != 0 ||
        pread(input->descriptor, &head, sizeof head, 0) != sizeof head)
        return false;
    uint32_t stated = memcmp(head.kind, "RIFF", 4) == 0   ? le32toh(head.size)
                      : memcmp(head.kind, "FORM", 4) == 0 ? be32toh(head.size)
                                                          : 0;
    return stated < UNKNOWN_SIZE && (size_t)file.st_size + HEADER_SLACK < sizeof head + stated;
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

/* A channel against the mix of those before it, over the recording so far. */
typedef struct {
    double apart, together; /* the sum of their powers, and the power of their sum */
} agreement;

/* A channel that would cancel most of the sound has the opposite polarity, and is turned over. */
static void add_channel(float *block, size_t count, size_t n_channels, size_t channel, agreement *so_far) {
    for (size_t i = 0; i < count; i++) {
        double mix = block[i * n_channels], own = block[i * n_channels + channel];
        so_far->apart += mix * mix + own * own;
        so_far->together += (mix + own) * (mix + own);
    }
    float sign = so_far->together < so_far->apart / 2 ? -1 : 1;
    for (size_t i = 0; i < count; i++)
        block[i * n_channels] += sign * block[i * n_channels + channel];
}

/* Leaves the means at the front. False if one is not a sound's. */
static bool mix_channels(float *block, size_t count, size_t n_channels, agreement *agreements) {
    for (size_t channel = 1; channel < n_channels; channel++)
        add_channel(block, count, n_channels, channel, &agreements[channel]);
    bool is_sound = true;
    for (size_t i = 0; i < count; i++) {
        is_sound &= fabsf(block[i * n_channels]) < 1e10F;
        block[i] = block[i * n_channels] / (float)n_channels;
    }
    return is_sound;
}

/* A header's length may be a guess, as from a pipe, so it reads until there is no more. */
static mkv_status read_mixed(SNDFILE *file, const SF_INFO *about, soxr_t resampler, mkv_audio *audio,
                             mkv_error *error) {
    float block[BLOCK];
    agreement agreements[MOST_CHANNELS] = {};
    size_t n_channels = (size_t)about->channels, capacity = 0, n_read = 0;
    if (n_channels > MOST_CHANNELS)
        return mkv_fail(error, MKV_BAD_DATA, "it passes the limit of %zu channels", MOST_CHANNELS);
    for (size_t count; (count = (size_t)sf_readf_float(file, block, (sf_count_t)(BLOCK / n_channels))) > 0;) {
        if ((n_read += count) > MKV_LONGEST_HOURS * 3600 * (size_t)about->samplerate)
            return mkv_fail(error, MKV_BAD_DATA, "it passes the limit of %zu hours", MKV_LONGEST_HOURS);
        if (!mix_channels(block, count, n_channels, agreements))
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
    sound input = {};
    soxr_t resampler = nullptr;
    *audio = (mkv_audio){};
    mkv_status status = open_sound(path, &input, error);
    if (status)
        return status;
    audio->own_rate = input.about.samplerate;
    audio->is_cut_off = is_cut_off(&input);
    if (audio->own_rate < SLOWEST_RATE)
        status = mkv_fail(error, MKV_BAD_DATA, "%d samples a second are too few for speech", audio->own_rate);
    else if (audio->own_rate != rate &&
             !(resampler = soxr_create(audio->own_rate, rate, 1, nullptr, nullptr, nullptr, nullptr)))
        status = mkv_io_no_memory(error);
    else
        status = read_mixed(input.file, &input.about, resampler, audio, error);
    soxr_delete(resampler);
    sf_close(input.file);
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
