/* Finding the genes of one window. */
#ifndef MKV_APPS_GENES_DECODE_H
#define MKV_APPS_GENES_DECODE_H

#include "frames.h"
#include "model.h"

#include <markovia/lattice.h>

/* A start in some frame. */
typedef struct {
    uint32_t left, right; /* in the genome's letters, with the stop */
    uint32_t frame;
    float score;
    float confidence, start_confidence; /* the posteriors of a gene in this frame, and of this very one */
    uint8_t class;
    bool is_reverse, lacks_start, lacks_stop;
} mkv_gene;

typedef struct {
    mkv_gene *items;
    size_t count, capacity;
} mkv_genes;

static inline bool mkv_genes_add(mkv_genes *genes, mkv_gene gene) {
    if (!mkv_reserve(&genes->items, &genes->capacity, genes->count + 1, sizeof gene))
        return false;
    genes->items[genes->count++] = gene;
    return true;
}

/* On its own strand. */
static inline size_t mkv_start_of(const mkv_genome *genome, const mkv_gene *gene) {
    return gene->is_reverse ? genome->size - gene->right : gene->left;
}

/* Its codons, from the start on. */
static inline const uint8_t *mkv_codons_of(const mkv_genome *genome, const mkv_gene *gene) {
    return genome->codons[gene->is_reverse] + mkv_start_of(genome, gene);
}

/* A place where a gene may begin, and each kind's score of the codons from there to the stop. */
typedef struct {
    float sums[MKV_N_KINDS];
    uint32_t place;
} mkv_opening;

/* One thread's memory. Zero it to begin, and give it a model to use. */
typedef struct {
    const mkv_genome *genome;
    const mkv_frames *frames;
    const mkv_gene_model *model;
    mkv_lattice *lattice;
    mkv_genes candidates;
    uint64_t *order;   /* of the candidates, by their right ends */
    size_t *likeliest; /* [frame of the window] */
    mkv_opening *openings;
    size_t order_capacity, likeliest_capacity, opening_capacity;
    float lengths[256]; /* the scores of whole genes of so many codons */
} mkv_gene_decoder;

void mkv_gene_decoder_use(mkv_gene_decoder *decoder, const mkv_genome *genome, const mkv_frames *frames,
                          const mkv_gene_model *model);

/* Adds those of a frame's starts that stand a chance to the candidates. False if out of memory. */
bool mkv_score_frame(mkv_gene_decoder *decoder, const mkv_reading_frame *frame);

typedef struct {
    mkv_genes calls;  /* from the left, each at its likeliest start */
    mkv_genes starts; /* all those with any likelihood to speak of, to learn from */
    double log_odds;
} mkv_window_result;

mkv_status mkv_decode_window(mkv_gene_decoder *decoder, const mkv_window *window, mkv_window_result *result,
                             mkv_error *error);
void mkv_gene_decoder_clear(mkv_gene_decoder *decoder);

#endif
