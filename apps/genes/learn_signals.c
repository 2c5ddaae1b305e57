/* What marks a start: its codon, the bases around it, and a motif before it. Which motif a gene has, and
 * where, is hidden, so each lesson is one step of EM. */
#include "learn.h"

/* Made-up starts, which hold each part to what is usual. */
constexpr double N_FOR_SPACERS = 60;
constexpr double N_FOR_MOTIFS = 15;
constexpr double N_FOR_CONTEXT = 100;

constexpr size_t N_CONTEXT = MKV_CODONS_BEFORE + 1 + MKV_CODONS_AFTER;

/* Where each motif begins its life: parts of Shine and Dalgarno's sequence, bacteria's -10 box, archaea's
 * TATA box, and the runs of A and T that some genomes have instead. */
static const struct {
    const char *bases;
    double spacer, spread, share;
} SEEDS[MKV_N_MOTIFS] = {{"AGGAGG", 7, 2.5, 0.2}, {"AAGGAG", 8, 2.5, 0.15}, {"GAGGTG", 5, 2.5, 0.1},
                         {"TAAGGA", 9, 2.5, 0.1}, {"TATAAT", 7, 2, 0.05},   {"TTTATA", 24, 3, 0.03},
                         {"TAAAAT", 8, 5, 0.02},  {"TACACT", 7, 2, 0.02}};

typedef struct {
    double motifs[MKV_N_MOTIFS][MKV_MOTIF_LENGTH][4], spacers[MKV_N_SPACERS][MKV_N_MOTIFS], no_site;
    double context[N_CONTEXT][MKV_N_CODONS];
} signal_counts;

static void count_start(const mkv_gene_model *model, const uint8_t *start, double weight,
                        signal_counts *counts) {
    for (size_t i = 0; i < N_CONTEXT; i++)
        counts->context[i][mkv_context_of(start)[3 * i]] += weight;
    weight /= mkv_site_odds(model, start);
    counts->no_site += weight * model->no_site;
    for (size_t spacer = 0; spacer < MKV_N_SPACERS; spacer++) {
        const uint8_t *site = mkv_site_before(start, spacer);
        for (size_t motif = 0; motif < MKV_N_MOTIFS; motif++) {
            double share = weight * model->sites[mkv_pair_at(site)][motif] * model->spacers[spacer][motif];
            counts->spacers[spacer][motif] += share;
            for (size_t place = 0; share > 2e-3 && site[0] != MKV_ANY_CODON && site[3] != MKV_ANY_CODON &&
                                   place < MKV_MOTIF_LENGTH;
                 place++)
                counts->motifs[motif][place][mkv_base_in(site[place / 3 * 3], place % 3)] += share;
        }
    }
}

static void score_spacers(signal_counts *counts, mkv_gene_model *model) {
    double total = counts->no_site += 0.33 * N_FOR_SPACERS;
    for (size_t spacer = 0; spacer < MKV_N_SPACERS; spacer++)
        for (size_t motif = 0; motif < MKV_N_MOTIFS; motif++) {
            double z = ((double)spacer - SEEDS[motif].spacer) / SEEDS[motif].spread;
            total += counts->spacers[spacer][motif] +=
                N_FOR_SPACERS * SEEDS[motif].share * exp(-z * z / 2) / (2.5 * SEEDS[motif].spread) + 1e-6;
        }
    for (size_t spacer = 0; spacer < MKV_N_SPACERS; spacer++)
        for (size_t motif = 0; motif < MKV_N_MOTIFS; motif++)
            model->spacers[spacer][motif] = (float)(counts->spacers[spacer][motif] / total);
    model->no_site = (float)(counts->no_site / total);
}

static void score_sites(signal_counts *counts, const mkv_background *background, mkv_gene_model *model) {
    double halves[2][MKV_ANY_CODON][MKV_N_MOTIFS];
    for (size_t motif = 0; motif < MKV_N_MOTIFS; motif++) {
        for (size_t place = 0; place < MKV_MOTIF_LENGTH; place++) {
            for (size_t base = 0; base < 4; base++)
                counts->motifs[motif][place][base] +=
                    N_FOR_MOTIFS * (0.3 * background->bases[base] +
                                    (base == mkv_base_of(SEEDS[motif].bases[place]) ? 0.7 : 0));
            mkv_to_shares(counts->motifs[motif][place], 4);
        }
        for (size_t half = 0; half < 2; half++)
            for (size_t codon = 0; codon < MKV_ANY_CODON; codon++) {
                double (*own)[4] = counts->motifs[motif] + 3 * half;
                halves[half][codon][motif] = own[0][codon / 16] * own[1][codon / 4 % 4] * own[2][codon % 4];
            }
    }
    for (size_t pair = 0; pair < MKV_N_PAIRS; pair++) {
        size_t first = pair / MKV_N_CODONS, second = pair % MKV_N_CODONS;
        bool is_known = first != MKV_ANY_CODON && second != MKV_ANY_CODON;
        double usual =
            is_known ? mkv_codon_chance(background, first) * mkv_next_codon_chance(background, first, second)
                     : 0;
        for (size_t motif = 0; motif < MKV_N_MOTIFS; motif++)
            model->sites[pair][motif] =
                is_known ? (float)fmin(halves[0][first][motif] * halves[1][second][motif] / usual, 1e6) : 1;
    }
}

/* These scores tell much the same as the motifs and each other. The start codon has its own. */
static double context_weight(size_t place) {
    if (place < MKV_CODONS_BEFORE)
        return place + 1 == MKV_CODONS_BEFORE ? 0.8 : 0.3;
    return place == MKV_CODONS_BEFORE ? 0 : 0.7;
}

/* Each base of a codon counts alone, against `usual`. */
static void score_context(const double *counts, const double *usual, double weight, float *scores) {
    double bases[2][3][4] = {};
    for (size_t codon = 0; codon < MKV_ANY_CODON; codon++)
        for (size_t place = 0; place < 3; place++) {
            bases[0][place][mkv_base_in(codon, place)] += counts[codon] + N_FOR_CONTEXT * usual[codon];
            bases[1][place][mkv_base_in(codon, place)] += usual[codon];
        }
    memset(scores, 0, MKV_N_CODONS * sizeof *scores);
    for (size_t place = 0; place < 3; place++) {
        mkv_to_shares(bases[0][place], 4);
        for (size_t codon = 0; codon < MKV_ANY_CODON; codon++)
            scores[codon] += (float)weight * logf((float)(bases[0][place][mkv_base_in(codon, place)] /
                                                          bases[1][place][mkv_base_in(codon, place)]));
    }
}

static void score_start_codons(const double *counts, const double *non_coding, mkv_gene_model *model) {
    static const size_t starts[] = {MKV_ATG, MKV_GTG, MKV_TTG};
    double shares[] = {40 + counts[MKV_ATG], 6 + counts[MKV_GTG], 4 + counts[MKV_TTG]};
    mkv_to_shares(shares, MKV_COUNT_OF(shares));
    /* The rarer two mark fewer true starts than the calls would have it. */
    for (size_t i = 0; i < MKV_COUNT_OF(starts); i++)
        model->ends[starts[i]] =
            (float)(1.2 * log(shares[i] / shares[0]) + log(shares[0] / non_coding[starts[i]]));
}

bool mkv_learn_signals(const mkv_lesson *lesson, const mkv_background *background, const double *usage,
                       mkv_gene_model *model) {
    signal_counts *counts = calloc(1, sizeof *counts);
    if (!counts)
        return false;
    for (const mkv_window_result *own = lesson->results; own && own < lesson->results + lesson->n_results;
         own++)
        for (size_t i = 0; i < own->starts.count; i++)
            count_start(model, mkv_codons_of(lesson->genome, &own->starts.items[i]),
                        own->starts.items[i].start_confidence, counts);
    double non_coding[MKV_ANY_CODON];
    for (size_t codon = 0; codon < MKV_ANY_CODON; codon++)
        non_coding[codon] = mkv_codon_chance(background, codon);
    for (size_t i = 0; i < N_CONTEXT; i++)
        score_context(counts->context[i], i < MKV_CODONS_BEFORE ? non_coding : usage, context_weight(i),
                      model->context[i]);
    score_start_codons(counts->context[MKV_CODONS_BEFORE], non_coding, model);
    score_spacers(counts, model);
    score_sites(counts, background, model);
    free(counts);
    return true;
}
