/* Coding and non-coding DNA. Each class of genes has its own use of codons, and they share how a codon
 * depends on the one before. */
#include "learn.h"

/* The classes begin apart in their log odds of G and C, as genes from elsewhere are. The third stands for
 * such genes at large, so it takes less from this genome's. */
static const struct {
    double lean, n_made_up, affinity_weight;
} CLASSES[MKV_N_CLASSES] = {{0.1, 3000, 1}, {-0.2, 3000, 1}, {-0.85, 30'000, 0.5}, {0.35, 3000, 1}};

/* The first kind of non-coding DNA is learnt, and the others have only a lean. Saved models depend on the
 * second and the last lean: see mkv_strong_share_of. */
static const struct {
    double lean, share;
} RIVALS[MKV_N_KINDS - MKV_N_CLASSES] = {{-0.1, 0.52}, {-1, 0.16}, {0.05, 0.16}, {0.4, 0.16}};

/* The percentage of each amino acid in proteins at large. */
static const char AMINO_ACIDS[] = "ACDEFGHIKLMNPQRSTVWY";
static const double PERCENTAGES[] = {8.8, 1.0, 5.4, 6.3, 4.0, 7.2, 2.1, 6.4, 5.2, 10.1,
                                     2.4, 3.9, 4.2, 3.8, 5.3, 6.0, 5.3, 7.0, 1.2, 3.1};

static double log_odds_of_strong(const mkv_genome *genome) {
    return log(((double)genome->n_strong + 100) / ((double)(genome->n_known - genome->n_strong) + 100));
}

static bool is_strong(size_t base) {
    return base == 1 || base == 2;
}

/* Usual proteins, in codons that lean to G and C by so much. The third base is the freest to lean. */
static void usual_codons(const mkv_code *code, double lean, double *shares) {
    static const double freedom[] = {0.6, 0.45, 2};
    for (size_t codon = 0; codon < MKV_ANY_CODON; codon++) {
        const char *acid = strchr(AMINO_ACIDS, code->amino_acids[codon]);
        double n_synonyms = 0, tilt = 0;
        for (size_t other = 0; other < MKV_ANY_CODON; other++)
            n_synonyms += code->amino_acids[other] == code->amino_acids[codon];
        for (size_t place = 0; place < 3; place++)
            tilt += is_strong(mkv_base_in(codon, place)) ? freedom[place] * lean : 0;
        shares[codon] = acid ? PERCENTAGES[acid - AMINO_ACIDS] / n_synonyms * exp(tilt) : 1e-6;
    }
    mkv_to_shares(shares, MKV_ANY_CODON);
}

double mkv_codon_chance(const mkv_background *background, size_t codon) {
    double second = 0;
    for (size_t earlier = 0; earlier < 4; earlier++)
        second += background->bases[earlier] * background->of[4 * earlier + codon / 16][codon / 4 % 4];
    return background->bases[codon / 16] * second * background->of[codon / 4][codon % 4];
}

double mkv_next_codon_chance(const mkv_background *background, size_t before, size_t codon) {
    size_t both = before << 6 | codon;
    return background->of[both >> 6 & 15][both >> 4 & 3] * background->of[both >> 4 & 15][both >> 2 & 3] *
           background->of[both >> 2 & 15][both & 3];
}

static void count_triples(const mkv_genome *genome, size_t first, size_t end, double *counts) {
    for (size_t place = first; place + 3 <= end; place++) {
        counts[genome->codons[0][place]]++;
        counts[genome->codons[1][genome->size - 3 - place]]++;
    }
}

/* From the counts of triples, and as many made-up ones. */
static void settle_background(const double *counts, double n_made_up, double lean,
                              mkv_background *background) {
    double usual[] = {1, exp(lean), exp(lean), 1};
    mkv_to_shares(usual, 4);
    *background = (mkv_background){};
    for (size_t triple = 0; triple < MKV_ANY_CODON; triple++)
        background->bases[triple % 4] += background->of[triple / 4][triple % 4] =
            counts[triple] + n_made_up * usual[triple / 16] * usual[triple / 4 % 4] * usual[triple % 4];
    for (size_t pair = 0; pair < 16; pair++)
        mkv_to_shares(background->of[pair], 4);
    mkv_to_shares(background->bases, 4);
}

void mkv_learn_background(const mkv_lesson *lesson, mkv_background *background) {
    double counts[MKV_N_CODONS] = {};
    for (size_t w = 0; w < lesson->n_results; w++) {
        const mkv_genes *calls = &lesson->results[w].calls;
        for (size_t i = 1; i < calls->count; i++)
            count_triples(lesson->genome, calls->items[i - 1].right, calls->items[i].left, counts);
    }
    settle_background(counts, 2000, log_odds_of_strong(lesson->genome) + RIVALS[0].lean, background);
}

typedef struct {
    double pairs[MKV_N_PAIRS], codons[MKV_N_CLASSES][MKV_N_CODONS], shares[MKV_N_CLASSES][MKV_N_CODONS];
    double n_genes[MKV_N_CLASSES], ends[MKV_N_CODONS];
} codon_counts;

static void count_gene(const mkv_genome *genome, const mkv_gene *gene, codon_counts *counts) {
    const uint8_t *codons = mkv_codons_of(genome, gene), *stop = codons + (gene->right - gene->left) - 3;
    for (; codons + 3 < stop; codons += 3) {
        counts->pairs[mkv_pair_at(codons)]++;
        counts->codons[gene->class][codons[3]]++;
    }
    counts->n_genes[gene->class]++;
    counts->ends[*stop] += !gene->lacks_stop;
}

/* How much commoner a pair is than its classes' use of codons would make it. */
static double affinity_of(const codon_counts *counts, size_t before, size_t codon) {
    constexpr double N_MADE_UP = 20;
    double expected = 0;
    for (size_t class = 0; class < MKV_N_CLASSES; class++)
        expected += counts->codons[class][before] * counts->shares[class][codon];
    return (counts->pairs[before * MKV_N_CODONS + codon] + N_MADE_UP) / (expected + N_MADE_UP);
}

static void score_pairs(const codon_counts *counts, const mkv_background *backgrounds,
                        mkv_gene_model *model) {
    memset(model->pairs, 0, sizeof model->pairs);
    for (size_t before = 0; before < MKV_ANY_CODON; before++) {
        double chances[MKV_N_KINDS][MKV_ANY_CODON];
        for (size_t codon = 0; codon < MKV_ANY_CODON; codon++) {
            double affinity = affinity_of(counts, before, codon);
            for (size_t class = 0; class < MKV_N_CLASSES; class++) {
                chances[class][codon] =
                    counts->shares[class][codon] * pow(affinity, CLASSES[class].affinity_weight);
                chances[MKV_N_CLASSES + class][codon] =
                    mkv_next_codon_chance(&backgrounds[class], before, codon);
            }
        }
        for (size_t kind = 0; kind < MKV_N_KINDS; kind++) {
            mkv_to_shares(chances[kind], MKV_ANY_CODON);
            for (size_t codon = 0; codon < MKV_ANY_CODON; codon++)
                model->pairs[before * MKV_N_CODONS + codon][kind] =
                    logf((float)(chances[kind][codon] / chances[MKV_N_CLASSES][codon]));
        }
    }
}

/* The file does not hold it, but two of the fixed rivals give it away. With x the genome's odds of G and C, a
 * rival of lean l gives an A the chance 1 / (2 + 2 x e^l), so their scores of AAA differ by a function
 * of x. */
double mkv_strong_share_of(const mkv_gene_model *model) {
    const float *scores = model->pairs[0] + MKV_N_CLASSES; /* of AAA after AAA */
    double ratio = exp((scores[1] - scores[3]) / 3.0),
           odds = (ratio - 1) / (exp(RIVALS[3].lean) - ratio * exp(RIVALS[1].lean));
    return odds / (1 + odds);
}

static void score_stops(const mkv_code *code, codon_counts *counts, const mkv_background *background,
                        mkv_gene_model *model) {
    for (size_t codon = 0; codon < MKV_N_CODONS; codon++)
        counts->ends[codon] =
            mkv_is_stop(code, codon) ? counts->ends[codon] + 1000 * mkv_codon_chance(background, codon) : 0;
    mkv_to_shares(counts->ends, MKV_N_CODONS);
    for (size_t codon = 0; codon < MKV_N_CODONS; codon++)
        model->ends[codon] = mkv_is_stop(code, codon)
                                 ? (float)log(counts->ends[codon] / mkv_codon_chance(background, codon))
                                 : 0;
    model->ends[MKV_ANY_CODON] = (float)log(64.0 / 3); /* a stop with an IUPAC code */
}

bool mkv_learn_codons(const mkv_lesson *lesson, const mkv_background *background, mkv_gene_model *model,
                      double *usage) {
    codon_counts *counts = calloc(1, sizeof *counts);
    if (!counts)
        return false;
    for (size_t w = 0; w < lesson->n_results; w++)
        for (size_t i = 0; i < lesson->results[w].calls.count; i++)
            count_gene(lesson->genome, &lesson->results[w].calls.items[i], counts);
    double lean = log_odds_of_strong(lesson->genome);
    mkv_background backgrounds[MKV_N_CLASSES] = {*background};
    memset(usage, 0, MKV_ANY_CODON * sizeof *usage);
    for (size_t class = 0; class < MKV_N_CLASSES; class++) {
        double *shares = counts->shares[class];
        usual_codons(&lesson->frames->code, lean + CLASSES[class].lean, shares);
        for (size_t codon = 0; codon < MKV_ANY_CODON; codon++) {
            usage[codon] += counts->codons[class][codon] + 1000 * shares[codon];
            shares[codon] = counts->codons[class][codon] + CLASSES[class].n_made_up * shares[codon];
        }
        mkv_to_shares(shares, MKV_ANY_CODON);
        counts->n_genes[class] += 10;
        if (class > 0)
            settle_background((double[MKV_ANY_CODON]){}, 1, lean + RIVALS[class].lean, &backgrounds[class]);
    }
    mkv_to_shares(usage, MKV_ANY_CODON);
    mkv_to_shares(counts->n_genes, MKV_N_CLASSES);
    for (size_t class = 0; class < MKV_N_CLASSES; class++) {
        model->kinds[class] = (float)log(counts->n_genes[class]);
        model->kinds[MKV_N_CLASSES + class] = (float)log(RIVALS[class].share);
    }
    score_pairs(counts, backgrounds, model);
    score_stops(&lesson->frames->code, counts, background, model);
    free(counts);
    return true;
}
