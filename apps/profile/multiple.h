/* Many proteins, each aligned to one profile and so to each other. */
#ifndef MKV_APPS_PROFILE_MULTIPLE_H
#define MKV_APPS_PROFILE_MULTIPLE_H

#include "database.h"
#include "hit.h"

typedef struct {
    mkv_run *runs; /* and then one of no length */
    size_t n_runs;
} mkv_aligned_row;

/* Each node has a column. Before it, and after the last, is room for the longest insert there. */
typedef struct {
    const mkv_protein_block *proteins;
    size_t n_nodes, n_columns;
    bool is_trimmed;
    mkv_aligned_row *rows;
    float *confidence;   /* of each residue of the block */
    size_t *rooms;       /* [n_nodes + 1] */
    float (*tallies)[2]; /* [n_nodes]: the sum of the confidence of its residues, and their number */
} mkv_multiple_alignment;

/* Clear it afterwards, even if this fails. */
mkv_status mkv_align_proteins(const mkv_hmm *hmm, const mkv_protein_block *proteins, bool trims,
                              const mkv_options *options, mkv_multiple_alignment *aligned, mkv_error *error);
void mkv_multiple_alignment_clear(mkv_multiple_alignment *aligned);

/* Each fills two texts of n_columns. Matches are capitals, inserts are small letters, and deletes are dashes.
 * The second has an x for each node, and its mean confidence. */
void mkv_render_row(const mkv_multiple_alignment *aligned, size_t row, char *letters, char *confidence);
void mkv_render_nodes(const mkv_multiple_alignment *aligned, char *letters, char *confidence);

#endif
