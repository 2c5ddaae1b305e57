/* How background sequences score against a profile (Eddy 2008, doi:10.1371/journal.pcbi.1000069). The slope
 * of each law is close to log 2 and follows from the profile, so only a location has to be fitted. */
#include "hmm.h"

#include <markovia/random.h>

#include <math.h>

constexpr size_t N_TRIALS = 500;
constexpr size_t LONGEST_TRIAL = 200;
constexpr double TAIL = 0.04;

double mkv_p_value(const mkv_hmm *hmm, double score) {
    const mkv_score_law *law = &hmm->laws[MKV_SUM_SCORES];
    return score < law->location ? 1 : exp(-law->slope * (score - law->location));
}

double mkv_least_score(const mkv_hmm *hmm, int kind, double p_value) {
    const mkv_score_law *law = &hmm->laws[kind];
    if (p_value >= 1)
        return -INFINITY;
    return law->location - log(kind == MKV_SUM_SCORES ? p_value : -log1p(-p_value)) / law->slope;
}

/* The likeliest, for this slope. */
static double gumbel_location(const double *scores, double slope) {
    double sum = 0;
    for (size_t i = 0; i < N_TRIALS; i++)
        sum += exp(-slope * scores[i]);
    return -log(sum / N_TRIALS) / slope;
}

/* The likeliest scale is the mean score less a mean weighted toward the low ones. Halved steps converge. */
static double gumbel_slope(const double *scores) {
    double scale = 1, change = 1;
    while (fabs(change) > 1e-4 && scale > 0.05) {
        double mean = 0, weighted = 0, weights = 0;
        for (size_t i = 0; i < N_TRIALS; i++) {
            double weight = exp((scores[0] - scores[i]) / scale);
            mean += scores[i] / N_TRIALS;
            weighted += weight * scores[i];
            weights += weight;
        }
        change = mean - weighted / weights - scale;
        scale += change / 2;
    }
    return 1 / scale;
}

/* A few trials say little of a tail, so it is hung from a quantile of a law fitted to all of them. */
static double tail_location(const double *scores, double slope) {
    double own_slope = gumbel_slope(scores);
    return gumbel_location(scores, own_slope) - log(-log1p(-TAIL)) / own_slope + log(TAIL) / slope;
}

static mkv_status run_trial(mkv_aligner *aligner, mkv_random *random, double scores[][N_TRIALS], size_t trial,
                            mkv_error *error) {
    uint8_t symbols[LONGEST_TRIAL];
    for (size_t i = 0; i < LONGEST_TRIAL; i++)
        symbols[i] = (uint8_t)mkv_random_choice(random, MKV_BACKGROUND, MKV_N_AMINO, 1);
    mkv_target whole = {symbols, LONGEST_TRIAL}, half = {symbols, LONGEST_TRIAL / 2};
    mkv_domain_ends sum = {};
    mkv_status status =
        mkv_score_segments(aligner, &whole, INFINITY, &scores[MKV_SEGMENT_SCORES][trial], error);
    if (!status &&
        !(status = mkv_score_best_path(aligner, &whole, INFINITY, &scores[MKV_PATH_SCORES][trial], error)))
        status = mkv_sum_alignments(aligner, &half, INFINITY, &sum, error);
    scores[MKV_SUM_SCORES][trial] = fmax(sum.score, -40);
    return status;
}

mkv_status mkv_calibrate(mkv_hmm *hmm, uint64_t seed, mkv_error *error) {
    double scores[MKV_N_SCORES][N_TRIALS];
    mkv_random random = mkv_random_stream(seed, 0);
    mkv_aligner *aligner = nullptr;
    mkv_status status = mkv_hmm_aligner(hmm, &aligner, error);
    for (size_t trial = 0; !status && trial < N_TRIALS; trial++)
        status = run_trial(aligner, &random, scores, trial, error);
    mkv_aligner_free(aligner);
    double slope = M_LN2 + 1.44 / fmax((double)hmm->n_nodes * mkv_bits_per_node(hmm), 1);
    for (int kind = 0; !status && kind < MKV_N_SCORES; kind++)
        hmm->laws[kind] = (mkv_score_law){
            (kind == MKV_SUM_SCORES ? tail_location : gumbel_location)(scores[kind], slope), slope};
    return status;
}
