/* Secondary structure from a protein's sequence alone: a labeller over a window of residues. */
#ifndef MKV_APPS_STRUCTURE_STRUCTURE_H
#define MKV_APPS_STRUCTURE_STRUCTURE_H

#include "proteins.h"

#include <markovia/labeller.h>

/* Learns the proteins' labels, and writes the model's file. With no `passes`, their number suits the data. */
mkv_status mkv_structure_train(const mkv_proteins *proteins, const mkv_options *options, uint64_t seed,
                               size_t passes, FILE *file, mkv_error *error);

/* The built-in model, if there is no path. The caller frees `*model`. */
mkv_status mkv_structure_load(const char *path, mkv_labeller **model, mkv_error *error);

/* probabilities[residue][MKV_N_STRUCTURES]. */
mkv_status mkv_structure_predict(const mkv_labeller *model, const mkv_proteins *proteins,
                                 const mkv_options *options, double *probabilities, mkv_error *error);

/* Each residue's likeliest structure gets more of them right than the likeliest path does. */
static inline size_t mkv_likeliest_structure(const double *probabilities) {
    size_t best = MKV_COIL;
    for (size_t label = 0; label < MKV_N_STRUCTURES; label++)
        best = probabilities[label] > probabilities[best] ? label : best;
    return best;
}

#endif
