#include "speakers.h"

#include <math.h>

/* All count loud frames. The first two are the weight of the training voices in a speaker's mean and spread,
 * and the third is that of the identity in a speaker's map. */
constexpr double MEAN_LEAN = 150;
constexpr double SPREAD_LEAN = 300;
constexpr double CAUTION = 200;
constexpr double ENOUGH_TO_ADAPT = 300;

/* More than this teach a map little, so only some are taken. */
constexpr size_t PLENTY_OF_FRAMES = 8000;

double mkv_measure_voice(const mkv_speech_corpus *corpus, mkv_recordings said, const mkv_moments *usual,
                         mkv_moments *found) {
    double n_loud = 0, sums[MKV_N_FEATURES] = {}, squares[MKV_N_FEATURES] = {};
    for (size_t i = 0; i < said.count; i++) {
        const mkv_recording *own = &corpus->recordings[said.numbers[i]];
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

bool mkv_can_adapt(const mkv_workbench *bench, size_t speaker) {
    return mkv_measure_voice(bench->corpus, mkv_said_by(bench, speaker), nullptr, &(mkv_moments){}) >=
           ENOUGH_TO_ADAPT;
}

void mkv_normalise(const mkv_workbench *bench, size_t speaker, const mkv_moments *usual, mkv_view view) {
    const mkv_speech_corpus *corpus = bench->corpus;
    mkv_recordings said = mkv_said_by(bench, speaker);
    mkv_moments own;
    mkv_frame scales;
    for (size_t i = 0; i < said.count; i++) {
        if (i == 0 || view == MKV_ALONE)
            mkv_measure_voice(corpus, view == MKV_ALONE ? (mkv_recordings){said.numbers + i, 1} : said, usual,
                              &own);
        for (size_t d = 0; d < MKV_N_FEATURES; d++) {
            scales[d] = 1 / sqrtf(own.variances[d]);
            own.means[d] = d < MKV_N_CEPSTRA ? own.means[d] : 0;
        }
        const mkv_recording *recording = &corpus->recordings[said.numbers[i]];
        for (size_t t = recording->first_frame; t < recording->first_frame + recording->n_frames; t++)
            for (size_t d = 0; d < MKV_N_FEATURES; d++)
                bench->frames[t][d] = (corpus->frames[t][d] - own.means[d]) * scales[d];
    }
}

/* Silence says nothing of a speaker, and a digital one would make any map seem exact. */
mkv_status mkv_adapt_speaker(const mkv_workbench *bench, size_t speaker, const mkv_mixtures *mixtures,
                             mkv_error *error) {
    const mkv_recording *recordings = bench->corpus->recordings;
    mkv_recordings said = mkv_said_by(bench, speaker);
    size_t n_shares = 0, n_frames = 0;
    for (size_t i = 0; i < said.count; i++) {
        n_shares += bench->shares[said.numbers[i]].count;
        n_frames += recordings[said.numbers[i]].n_frames;
    }
    mkv_share *shares = calloc(n_shares + 1, sizeof *shares), *end = shares;
    if (!shares)
        return mkv_io_no_memory(error);
    for (size_t i = 0, stride = n_frames / PLENTY_OF_FRAMES + 1; i < said.count; i++) {
        const mkv_shares *own = &bench->shares[said.numbers[i]];
        for (size_t each = 0; each < own->count && end < shares + n_shares; each++)
            if (own->items[each].emission >= MKV_SILENCE_STATES &&
                (own->items[each].step - recordings[said.numbers[i]].first_frame + i) % stride == 0)
                *end++ = own->items[each];
    }
    float map[MKV_N_FEATURES * (MKV_N_FEATURES + 1)];
    mkv_status status = mkv_mixtures_adapt(
        mixtures, &(mkv_shared_rows){*bench->frames, shares, (size_t)(end - shares)}, CAUTION, map, error);
    for (size_t i = 0; !status && i < said.count; i++)
        mkv_map_rows(mixtures, map, bench->frames[recordings[said.numbers[i]].first_frame],
                     recordings[said.numbers[i]].n_frames);
    free(shares);
    return status;
}
