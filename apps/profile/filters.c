/* The cascade. Each filter is slower and surer than the last, and lets through a set share of background. */
#include "hit.h"

#include <math.h>

/* Segments that score this much go straight to the last filter, whatever their composition. */
constexpr double SURE_BITS = 13;

void mkv_hit_clear(mkv_hit *hit) {
    for (size_t i = 0; i < hit->n_domains; i++)
        free(hit->domains[i].runs);
    free(hit->domains);
    free(hit->name);
    *hit = (mkv_hit){};
}

void mkv_comparer_clear(mkv_comparer *comparer) {
    mkv_aligner_free(comparer->aligner);
    free(comparer->odds_before);
    free(comparer->changes);
    free(comparer->bias);
    free(comparer->regions);
    free(comparer->envelopes);
    free(comparer->sightings);
    *comparer = (mkv_comparer){};
}

mkv_status mkv_comparer_use(mkv_comparer *comparer, const mkv_hmm *hmm, const mkv_comparison_options *options,
                            mkv_error *error) {
    if (comparer->hmm == hmm)
        return MKV_OK;
    mkv_aligner_free(comparer->aligner);
    comparer->aligner = nullptr;
    comparer->hmm = nullptr;
    comparer->options = options;
    if (!mkv_reserve(&comparer->odds_before, &comparer->odds_capacity, hmm->n_nodes + 1,
                     sizeof *comparer->odds_before))
        return mkv_io_no_memory(error);
    for (int kind = 0; kind < MKV_N_SCORES; kind++)
        comparer->least[kind] = mkv_least_score(hmm, kind, options->pass_rates[kind]);
    for (size_t amino = 0; amino < MKV_N_AMINO; amino++) {
        comparer->biased_odds[amino] = hmm->composition[amino] / MKV_BACKGROUND[amino];
        comparer->odds_before[0][amino] = 0;
    }
    for (size_t k = 0; k < hmm->n_nodes; k++)
        for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
            comparer->odds_before[k + 1][amino] =
                comparer->odds_before[k][amino] + hmm->matches[k].emissions[amino] / MKV_BACKGROUND[amino];
    mkv_average_over_codes(comparer->biased_odds, MKV_BACKGROUND);
    comparer->biased_odds[MKV_STOP] = 1;
    mkv_status status = mkv_hmm_aligner(hmm, &comparer->aligner, error);
    comparer->hmm = status ? nullptr : hmm;
    return status;
}

/* The bits that a target scores by composition alone: background, with stretches like the profile on average
 * that are about an eighth as long as it is. */
static double composition_bits(const mkv_comparer *comparer, const mkv_target *target) {
    double enter = 1 / ((double)target->length + 1), leave = 1 / ((double)comparer->hmm->n_nodes / 8 + 1);
    double plain = 0.999, biased = 0.001, bits = 0;
    for (size_t i = 0; i < target->length; i++) {
        double odds = comparer->biased_odds[target->symbols[i]], was_plain = plain;
        plain = plain * (1 - enter) + biased * (odds * leave);
        biased = was_plain * enter + biased * (odds * (1 - leave));
        if (plain > 0x1p500) {
            plain *= 0x1p-500;
            biased *= 0x1p-500;
            bits += 500;
        }
    }
    return bits + log2(plain + biased);
}

/* Sets the number of filters passed, short of the last. */
static mkv_status run_filters(const mkv_comparer *comparer, const mkv_target *target, int *n_passed,
                              double *bias, mkv_error *error) {
    const double *least = comparer->least;
    double score = INFINITY;
    mkv_status status = MKV_OK;
    if (isfinite(least[MKV_SEGMENT_SCORES]) || isfinite(least[MKV_PATH_SCORES]))
        status = mkv_score_segments(comparer->aligner, target, SURE_BITS, &score, error);
    if (status || score < least[MKV_SEGMENT_SCORES])
        return status;
    *n_passed = MKV_BIAS_FILTER;
    *bias = comparer->options->filters_bias ? composition_bits(comparer, target) : 0;
    if (score - *bias < least[MKV_SEGMENT_SCORES])
        return MKV_OK;
    *n_passed = MKV_PATH_FILTER;
    double needed = least[MKV_PATH_SCORES] + *bias;
    if (score - *bias >= mkv_least_score(comparer->hmm, MKV_SEGMENT_SCORES,
                                         comparer->options->pass_rates[MKV_PATH_SCORES]) ||
        (!(status = mkv_score_best_path(comparer->aligner, target, needed, &score, error)) &&
         score >= needed))
        *n_passed = MKV_SUM_FILTER;
    return status;
}

/* Domains can score more apart than the whole does, but only if one is likelier than nothing, with its odds
 * not yet set against the background's length. Those are at most 3 bits above the whole's. */
static double least_worth_parting(const mkv_target *target, double least) {
    return fmin(least, -3 - mkv_background_bits(target->length));
}

mkv_status mkv_compare(mkv_comparer *comparer, const mkv_target *target, double least,
                       size_t n_passed[MKV_N_FILTERS], mkv_hit *hit, mkv_error *error) {
    int reached = 0;
    double bias = 0;
    mkv_domain_ends ends = {};
    mkv_status status = target->length ? run_filters(comparer, target, &reached, &bias, error) : MKV_OK;
    if (!status && reached == MKV_SUM_FILTER) {
        double needed = comparer->least[MKV_SUM_SCORES] + bias;
        status = mkv_sum_alignments(comparer->aligner, target,
                                    fmax(needed, least_worth_parting(target, least)), &ends, error);
        reached += ends.score >= needed;
    }
    for (int filter = 0; filter < reached; filter++)
        n_passed[filter]++;
    return !status && ends.begins ? mkv_find_domains(comparer, target, &ends, hit, error) : status;
}
