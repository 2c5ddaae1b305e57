/* Mel-frequency cepstra, and their slopes. */
#include "audio.h"

#include <kissfft/kiss_fftr.h>
#include <math.h>

constexpr size_t N_BANDS = 24;
constexpr size_t LARGEST_SIZE = 512;
constexpr float EMPHASIS = 0.97F;
constexpr double WINDOW_SECONDS = 0.025;

/* What lies outside tells more of the microphone, the pitch and the resampler than of the words. */
constexpr double LOWEST_HERTZ = 150;
constexpr double HIGHEST_SHARE = 0.46; /* of the rate */

constexpr float QUIETEST = 1.5e-5F;  /* of the peak's power */
constexpr float HALF_VOICED = -6.5F; /* the mean log of that share */

/* The peak is the loudest frame after this many, so that a click does not drown the rest. */
constexpr size_t KNOCK_FRAMES = 6;
constexpr float LOUDEST = 4; /* times that, to which a click is turned down */

/* No peak counts as fainter than this, so that silence alone is not turned up into speech. */
constexpr float FAINTEST_PEAK = 1e-7F;

struct mkv_analyser {
    kiss_fftr_cfg plan;
    size_t size, width, shift; /* of the transform and the window, and from one frame to the next */
    float window[LARGEST_SIZE], cosines[N_BANDS][MKV_N_CEPSTRA];
    /* A bin lies between two bands' peaks, and is shared between them. There are dummy bands at both ends. */
    uint8_t lower_bands[LARGEST_SIZE / 2];
    float upper_shares[LARGEST_SIZE / 2];
    size_t first_bin, end_bin;
};

static double mel(double hertz) {
    return log1p(hertz / 700);
}

mkv_analyser *mkv_analyser_new(int rate) {
    mkv_analyser *made = calloc(1, sizeof *made);
    size_t size = LARGEST_SIZE * (size_t)rate / MKV_WIDE_RATE;
    if (!made || !(made->plan = kiss_fftr_alloc((int)size, false, nullptr, nullptr))) {
        free(made);
        return nullptr;
    }
    *made = (mkv_analyser){made->plan, size, (size_t)(WINDOW_SECONDS * rate),
                           (size_t)rate / MKV_FRAMES_PER_SECOND};
    for (size_t i = 0; i < made->width; i++)
        made->window[i] = (float)(0.54 - 0.46 * cos(2 * M_PI * (double)i / (double)(made->width - 1)));
    for (size_t band = 0; band < N_BANDS; band++)
        for (size_t c = 0; c < MKV_N_CEPSTRA; c++)
            made->cosines[band][c] =
                (float)(cos(M_PI * (double)c * ((double)band + 0.5) / N_BANDS) / N_BANDS);
    double low = mel(LOWEST_HERTZ), high = mel(HIGHEST_SHARE * rate);
    for (size_t bin = 1; bin < size / 2; bin++) {
        double place = (mel((double)bin * rate / (double)size) - low) / (high - low) * (N_BANDS + 1);
        made->first_bin = place < 0 ? bin + 1 : made->first_bin;
        if (place >= 0 && place < N_BANDS + 1) {
            made->lower_bands[bin] = (uint8_t)place;
            made->upper_shares[bin] = (float)(place - floor(place));
            made->end_bin = bin + 1;
        }
    }
    return made;
}

void mkv_analyser_free(mkv_analyser *analyser) {
    if (analyser)
        kiss_fftr_free(analyser->plan);
    free(analyser);
}

/* Past either end, the recording is mirrored. */
static void take_window(const mkv_analyser *analyser, const mkv_audio *audio, size_t t, float *wave) {
    ptrdiff_t first =
                  (ptrdiff_t)(t * analyser->shift) - (ptrdiff_t)(analyser->width - analyser->shift) / 2 - 1,
              length = (ptrdiff_t)audio->length, width = (ptrdiff_t)analyser->width;
    float mirrored[LARGEST_SIZE];
    bool is_inside = first >= 0 && first + width < length;
    for (ptrdiff_t i = 0; !is_inside && i <= width; i++) {
        ptrdiff_t at = labs(first + i) % (2 * length);
        mirrored[i] = audio->samples[at < length ? at : 2 * length - 1 - at];
    }
    const float *samples = is_inside ? audio->samples + first : mirrored;
    for (ptrdiff_t i = 0; i < width; i++)
        wave[i] = (samples[i + 1] - EMPHASIS * samples[i]) * analyser->window[i];
}

/* Leaves the bands' powers in the frame, and returns their mean. */
static float measure_bands(const mkv_analyser *analyser, const mkv_audio *audio, size_t t, mkv_frame frame) {
    float wave[LARGEST_SIZE] = {}, bands[N_BANDS + 2] = {}, total = 0;
    kiss_fft_cpx spectrum[LARGEST_SIZE / 2 + 1];
    take_window(analyser, audio, t, wave);
    kiss_fftr(analyser->plan, wave, spectrum);
    for (size_t bin = analyser->first_bin; bin < analyser->end_bin; bin++) {
        float power = spectrum[bin].r * spectrum[bin].r + spectrum[bin].i * spectrum[bin].i;
        bands[analyser->lower_bands[bin]] += power * (1 - analyser->upper_shares[bin]);
        bands[analyser->lower_bands[bin] + 1] += power * analyser->upper_shares[bin];
    }
    for (size_t band = 0; band < N_BANDS; band++)
        total += frame[band] = bands[band + 1];
    return total / N_BANDS;
}

/* By regression over two frames on either side. */
static void add_slopes(mkv_frame *frames, size_t n_frames, size_t from) {
    for (size_t t = 0; t < n_frames; t++) {
        float slopes[MKV_N_CEPSTRA] = {};
        for (size_t reach = 1; reach <= 2; reach++) {
            const float *before = frames[t < reach ? 0 : t - reach] + from,
                        *after = frames[t + reach < n_frames ? t + reach : n_frames - 1] + from;
            for (size_t c = 0; c < MKV_N_CEPSTRA; c++)
                slopes[c] += (float)reach / 10 * (after[c] - before[c]);
        }
        memcpy(frames[t] + from + MKV_N_CEPSTRA, slopes, sizeof slopes);
    }
}

/* Keeps the highest powers, in falling order. */
static void rank_power(float highest[KNOCK_FRAMES + 1], float power) {
    for (size_t i = 0; i <= KNOCK_FRAMES; i++) {
        float lower = fminf(power, highest[i]);
        highest[i] = fmaxf(power, highest[i]);
        power = lower;
    }
}

/* Every band gets a floor far below the peak, so digital silence is like any other deep quiet. */
void mkv_analyse(mkv_analyser *analyser, const mkv_audio *audio, mkv_frame *frames) {
    size_t n_frames = audio->length / analyser->shift;
    float highest[KNOCK_FRAMES + 1] = {};
    for (size_t t = 0; t < n_frames; t++)
        rank_power(highest, frames[t][N_BANDS] = measure_bands(analyser, audio, t, frames[t]));
    float peak = fmaxf(highest[n_frames / 4 < KNOCK_FRAMES ? n_frames / 4 : KNOCK_FRAMES], FAINTEST_PEAK);
    for (size_t t = 0; t < n_frames; t++) {
        float cepstra[MKV_N_CEPSTRA] = {}, unit = fmaxf(peak, frames[t][N_BANDS] / LOUDEST);
        for (size_t band = 0; band < N_BANDS; band++) {
            float level = logf(frames[t][band] / unit + QUIETEST);
            for (size_t c = 0; c < MKV_N_CEPSTRA; c++)
                cepstra[c] += level * analyser->cosines[band][c];
        }
        memcpy(frames[t], cepstra, sizeof cepstra);
    }
    add_slopes(frames, n_frames, 0);
    add_slopes(frames, n_frames, MKV_N_CEPSTRA);
}

float mkv_voice_in(const mkv_frame frame) {
    return fminf(fmaxf((*frame - HALF_VOICED) / 2 + 0.5F, 0), 1);
}
