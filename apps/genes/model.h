/* What is learnt of a genome. Every score is a log of odds against non-coding DNA. It is saved as it lies in
 * memory, so a change here needs a new version of the file. */
#ifndef MKV_APPS_GENES_MODEL_H
#define MKV_APPS_GENES_MODEL_H

#include "genome.h"

#include <math.h>

/* Kinds of gene, which differ in their codons, and then kinds of non-coding DNA. They are scored side by
 * side. */
constexpr size_t MKV_N_CLASSES = 4;
constexpr size_t MKV_N_KINDS = 2 * MKV_N_CLASSES;

/* Ribosome binding sites, and the promoters of genes with no leader. Each is six bases that end some way
 * before the start. */
constexpr size_t MKV_N_MOTIFS = 8;
constexpr size_t MKV_MOTIF_LENGTH = 6;
constexpr size_t MKV_N_SPACERS = 34;

/* The codons before a start, and after it, whose bases have habits of their own. */
constexpr size_t MKV_CODONS_BEFORE = 7;
constexpr size_t MKV_CODONS_AFTER = 16;

/* Gaps between genes, in bases. An overlap is a negative one, and all from the last up are alike. */
constexpr ptrdiff_t MKV_LONGEST_OVERLAP = 100;
constexpr ptrdiff_t MKV_FAR = 60;
constexpr size_t MKV_N_GAPS = MKV_LONGEST_OVERLAP + MKV_FAR + 1;

/* With its stop. */
constexpr size_t MKV_SHORTEST_GENE = 75;
constexpr size_t MKV_SHORTEST_PART = 60;
constexpr size_t MKV_LONGEST_FRAME = 300'000;

typedef struct {
    uint32_t code;
    float pairs[MKV_N_PAIRS][MKV_N_KINDS]; /* of a codon, given the one before */
    float kinds[MKV_N_KINDS];              /* the log of each one's share */
    float ends[MKV_N_CODONS];              /* of each as a start or a stop */
    float context[MKV_CODONS_BEFORE + 1 + MKV_CODONS_AFTER][MKV_N_CODONS];
    float sites[MKV_N_PAIRS][MKV_N_MOTIFS]; /* these three are odds and shares, not their logs */
    float spacers[MKV_N_SPACERS][MKV_N_MOTIFS];
    float no_site;
    float log_length, spread;     /* the mean and sd of the log of a gene's codons */
    float gaps[2][2][MKV_N_GAPS]; /* [strand before][strand after][gap + MKV_LONGEST_OVERLAP] */
} mkv_gene_model;

/* Errors in writing show when the file is closed. */
void mkv_gene_model_write(const mkv_gene_model *model, FILE *file);
mkv_status mkv_gene_model_load(const char *path, mkv_gene_model *model, mkv_error *error);

/* The share of G and C in the genome that a model was learnt from. */
double mkv_strong_share_of(const mkv_gene_model *model);

/* Summed over the motifs and their spacers. */
float mkv_site_odds(const mkv_gene_model *model, const uint8_t *start);

static inline const uint8_t *mkv_context_of(const uint8_t *start) {
    return start - 3 * MKV_CODONS_BEFORE;
}

/* A place on a strand has its motif with this spacer so far before it. */
static inline const uint8_t *mkv_site_before(const uint8_t *start, size_t spacer) {
    return start - spacer - MKV_MOTIF_LENGTH;
}

#endif
