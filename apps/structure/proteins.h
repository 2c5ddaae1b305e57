/* Proteins, from FASTA or from a table with their structures. */
#ifndef MKV_APPS_STRUCTURE_PROTEINS_H
#define MKV_APPS_STRUCTURE_PROTEINS_H

#include "io/fasta.h"

/* The labels, in the order of these letters. */
#define MKV_STRUCTURES "HEC"
enum { MKV_HELIX, MKV_STRAND, MKV_COIL, MKV_N_STRUCTURES };

/* Zero it to begin. */
typedef struct {
    char *residues; /* in capitals, end to end */
    size_t *labels; /* from a table: [residue], with MKV_NOWHERE where it is masked */
    size_t *lengths;
    char *titles; /* from FASTA: each ends in a NUL */
    size_t n_proteins, n_residues, title_size;
    size_t residue_capacity, label_capacity, length_capacity, title_capacity;
} mkv_proteins;

void mkv_proteins_clear(mkv_proteins *proteins);

/* Rows of an id, the residues, their states and an optional mask. */
mkv_status mkv_read_structures(const char *path, const char *encoding, mkv_proteins *proteins,
                               mkv_error *error);

/* Replaces the proteins by the next whole records, of about this many residues. */
mkv_status mkv_read_proteins(mkv_fasta *fasta, size_t most_residues, mkv_proteins *proteins,
                             mkv_error *error);

#endif
