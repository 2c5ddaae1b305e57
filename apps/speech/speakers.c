#include "speakers.h"

#include <math.h>

/* All are in loud frames. The first three say how many the usual voice counts as. */
constexpr double MEAN_LEAN = 150;
constexpr double SPREAD_LEAN = 300;
constexpr double CAUTION = 200;
constexpr double ENOUGH_TO_ADAPT = 300;

/* More than this teach a map little, so only some are taken. */
constexpr size_t PLENTY_OF_FRAMES = 8000;

bool mkv_call_roster(const mkv_corpus *corpus, mkv_roster *roster) {
    *roster = (mkv_roster){calloc(corpus->count + 1, sizeof(size_t)),
                           calloc(corpus->n_speakers + 1, sizeof(size_t))};
    if (!roster->recordings || !roster->firsts)
        return false;
    for (size_t i = 0; i < corpus->count; i++)
        roster->firsts[corpus->recordings[i].speaker] += !corpus->recordings[i].fault;
    for (size_t speaker = 0; speaker < corpus->n_speakers; speaker++)
        roster->firsts[speaker + 1] += roster->firsts[speaker];
    for (size_t i = corpus->count; i-- > 0;)
        if (!corpus->recordings[i].fault)
            roster->recordings[--roster->firsts[corpus->recordings[i].speaker]] = i;
    return true;
}

void mkv_roster_clear(mkv_roster *roster) {
    free(roster->recordings);
    free(roster->firsts);
    *roster = (mkv_roster){};
}

double mkv_measure_voice(const mkv_corpus *corpus, const size_t *recordings, size_t count,
                         const mkv_moments *usual, mkv_moments *found) {
    double n_loud = 0, sums[MKV_N_FEATURES] = {}, squares[MKV_N_FEATURES] = {};
    for (size_t i = 0; i < count; i++) {
        const mkv_recording *own = &corpus->recordings[recordings[i]];
        for (size_t t = own->first_frame; t < own->first_frame + own->n_frames; t++) {
            double weight = mkv_voice_in(corpus->frames[t]);
            n_loud += weight;
            for (size_t d = 0; d < MKV_N_FEATURES; d++) {
                sums[d] += weight * corpus->frames[t][d];
                squares[d] += weight * corpus->frames[t][d] * corpus->frames[t][d];
            }
        }
    }
    double lean = usual ? MEAN_LEAN : 1e-9, spread_lean = usual ? SPREAD_LEAN : 1e-9;
    for (size_t d = 0; d < MKV_N_FEATURES; d++) {
        double mean = (sums[d] + lean * (usual ? usual->means[d] : 0)) / (n_loud + lean),
               scatter = squares[d] - 2 * mean * sums[d] + n_loud * mean * mean;
        found->means[d] = (float)mean;
        found->variances[d] = (float)fmax(
            (scatter + spread_lean * (usual ? usual->variances[d] : 0)) / (n_loud + spread_lean), 1e-6);
    }
    return n_loud;
}

bool mkv_can_adapt(const mkv_corpus *corpus, const size_t *recordings, size_t count) {
    return mkv_measure_voice(corpus, recordings, count, nullptr, &(mkv_moments){}) >= ENOUGH_TO_ADAPT;
}

void mkv_normalise(const mkv_corpus *corpus, const size_t *recordings, size_t count, const mkv_moments *usual,
                   mkv_view view, mkv_frame *normalised) {
    mkv_moments own;
    mkv_frame scales;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || view == MKV_ALONE)
            mkv_measure_voice(corpus, recordings + i, view == MKV_ALONE ? 1 : count, usual, &own);
        for (size_t d = 0; d < MKV_N_FEATURES; d++) {
            scales[d] = 1 / sqrtf(own.variances[d]);
            own.means[d] = d < MKV_N_CEPSTRA ? own.means[d] : 0;
        }
        const mkv_recording *recording = &corpus->recordings[recordings[i]];
        for (size_t t = recording->first_frame; t < recording->first_frame + recording->n_frames; t++)
            for (size_t d = 0; d < MKV_N_FEATURES; d++)
                normalised[t][d] = (corpus->frames[t][d] - own.means[d]) * scales[d];
    }
}

/* Silence says nothing of a speaker, and a digital one would make any map seem exact. */
mkv_status mkv_adapt_speaker(const mkv_corpus *corpus, const size_t *recordings, size_t count,
                             const mkv_mixtures *mixtures, const mkv_shares *by_recording, mkv_frame *frames,
                             mkv_error *error) {
    size_t n_shares = 0, stride = 0;
    for (size_t i = 0; i < count; i++) {
        n_shares += by_recording[recordings[i]].count;
        stride += corpus->recordings[recordings[i]].n_frames;
    }
    stride = stride / PLENTY_OF_FRAMES + 1;
    mkv_share *shares = calloc(n_shares + 1, sizeof *shares), *end = shares;
    if (!shares)
        return mkv_io_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        const mkv_shares *own = &by_recording[recordings[i]];
        for (size_t each = 0; each < own->count; each++)
            if (own->items[each].emission >= MKV_SILENCE_STATES && own->items[each].step % stride == 0)
                *end++ = own->items[each];
    }
    float map[MKV_N_FEATURES * (MKV_N_FEATURES + 1)];
    mkv_status status = mkv_mixtures_adapt(
        mixtures, &(mkv_shared_rows){*frames, shares, (size_t)(end - shares)}, CAUTION, map, error);
    for (size_t i = 0; !status && i < count; i++) {
        const mkv_recording *own = &corpus->recordings[recordings[i]];
        mkv_map_rows(mixtures, map, frames[own->first_frame], own->n_frames);
    }
    free(shares);
    return status;
}
