/* Finding the genes of a bacterium or an archaeon, with a model that is learnt from the genome itself. */
#ifndef MKV_APPS_GENES_GENES_H
#define MKV_APPS_GENES_GENES_H

#include "decode.h"

constexpr size_t MKV_FEWEST_TO_LEARN = 20'000; /* bases */

/* `code` is NCBI's number, or 0 to choose between 11 and 4. */
mkv_status mkv_learn_genes(const mkv_genome *genome, size_t code, const mkv_options *options,
                           mkv_gene_model *model, mkv_error *error);

/* A gene, in the places of the file. */
typedef struct {
    mkv_gene gene;
    size_t record;
    size_t first; /* from 0; in a circle it may run on past the record's end */
} mkv_call;

/* In the order of their records and their left ends. The caller frees `*calls`, even if this fails. */
mkv_status mkv_call_genes(const mkv_genome *genome, const mkv_gene_model *model, const mkv_options *options,
                          mkv_call **calls, size_t *count, mkv_error *error);

#endif
