/* The gradient of a labeller's conditional log-likelihood. */
#ifndef MKV_LABEL_SLOPES_H
#define MKV_LABEL_SLOPES_H

#include "label/labeller.h"

/* Slopes lie as the weights do. Only the features that are listed have any. */
typedef struct {
    mkv_label_pass pass;
    float *slopes, *turned;
    double *moves[2];
    uint32_t *listed;
    bool *is_listed;
    size_t n_listed;
} mkv_label_slopes;

/* The caller frees the pass's memory. */
mkv_label_slopes mkv_label_slopes_new(const mkv_labeller *labeller, mkv_arena *arena);

/* Adds the slopes of the sequences in the pass, given its labels. */
mkv_status mkv_label_slopes_add(mkv_label_slopes *work, const mkv_labeller *labeller,
                                const mkv_features *features, float gain, mkv_error *error);

#endif
