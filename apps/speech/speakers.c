#include "speakers.h"
#include "tune.h"

#include <math.h>

bool mkv_call_roster(const mkv_corpus *corpus, mkv_roster *roster) {
    *roster = (mkv_roster){calloc(corpus->count + 1, sizeof(size_t)), calloc(corpus->n_speakers + 1, sizeof(size_t))};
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

double mkv_measure_voice(const mkv_corpus *corpus, const size_t *recordings, size_t count, const mkv_moments *usual,
                         mkv_moments *found) {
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
    double lean = usual ? tune("LEAN", 50) : 1e-9, spread_lean = usual ? tune("VLEAN", 300) : 1e-9;
    for (size_t d = 0; d < MKV_N_FEATURES; d++) {
        double mean = (sums[d] + lean * (usual ? usual->means[d] : 0)) / (n_loud + lean),
               scatter = squares[d] - 2 * mean * sums[d] + n_loud * mean * mean;
        found->means[d] = (float)mean;
        found->variances[d] = (float)fmax((scatter + spread_lean * (usual ? usual->variances[d] : 0)) / (n_loud + spread_lean), 1e-6);
    }
    return n_loud;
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
                             const mkv_mixtures *mixtures, const mkv_shares *by_recording, const mkv_frame *from, mkv_frame *to,
                             mkv_error *error) {
    size_t n_shares = 0;
    for (size_t i = 0; i < count; i++)
        n_shares += by_recording[recordings[i]].count;
    mkv_share *shares = calloc(n_shares + 1, sizeof *shares), *end = shares;
    if (!shares)
        return mkv_io_no_memory(error);
    float silence = (float)tune("SILW", 0);
    for (size_t i = 0; i < count; i++) {
        const mkv_shares *own = &by_recording[recordings[i]];
        for (size_t each = 0; each < own->count; each++)
            if (own->items[each].emission >= MKV_SILENCE_STATES || silence > 0) {
                *end++ = own->items[each];
                if (own->items[each].emission < MKV_SILENCE_STATES) end[-1].weight *= silence;
            }
    }
    float map[MKV_N_FEATURES * (MKV_N_FEATURES + 1)];
    mkv_status status = mkv_mixtures_adapt(mixtures, &(mkv_shared_rows){*from, shares, (size_t)(end - shares)}, tune("CAUTION", 200), map, error);
    for (size_t i = 0; !status && i < count; i++) {
        const mkv_recording *own = &corpus->recordings[recordings[i]];
        mkv_map_rows(map, MKV_N_FEATURES, memmove(to + own->first_frame, from + own->first_frame, own->n_frames * sizeof *to), own->n_frames);
    }
    free(shares);
    return status;
}
