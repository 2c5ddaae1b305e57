/* Learning a model from the genes that the last one found. Each part has made-up counts that stand for a
 * usual genome, so with no genes at all it gives the model to begin from. */
#ifndef MKV_APPS_GENES_LEARN_H
#define MKV_APPS_GENES_LEARN_H

#include "decode.h"

typedef struct {
    const mkv_genome *genome;
    const mkv_frames *frames;
    const mkv_window_result *results; /* [window] */
    size_t n_results;
} mkv_lesson;

/* The probability of each base, given the two before. */
typedef struct {
    double of[16][4], bases[4];
} mkv_background;

/* Of a codon with no unknown base, alone and after another. */
double mkv_codon_chance(const mkv_background *background, size_t codon);
double mkv_next_codon_chance(const mkv_background *background, size_t before, size_t codon);

/* The first two fill what the third needs: non-coding DNA, and the share of each codon in genes. */
void mkv_learn_background(const mkv_lesson *lesson, mkv_background *background);
bool mkv_learn_codons(const mkv_lesson *lesson, const mkv_background *background, mkv_gene_model *model,
                      double *usage);
bool mkv_learn_signals(const mkv_lesson *lesson, const mkv_background *background, const double *usage,
                       mkv_gene_model *model);
void mkv_learn_layout(const mkv_lesson *lesson, mkv_gene_model *model);

static inline size_t mkv_base_in(size_t codon, size_t place) {
    return codon >> (4 - 2 * place) & 3;
}

/* They then sum to 1. */
static inline void mkv_to_shares(double *values, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    for (size_t i = 0; i < count; i++)
        values[i] /= total;
}

#endif
