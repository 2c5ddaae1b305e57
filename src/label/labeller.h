/* The inside of a labeller, and a pass of some sequences through it. */
#ifndef MKV_LABEL_LABELLER_H
#define MKV_LABEL_LABELLER_H

#include "base/memory.h"
#include "kernel/kernel.h"

#include <markovia/infer.h>
#include <markovia/labeller.h>

/* A stage's weights are [input][width], with the biases last. The inputs of the first are the features, and
 * it has no biases. The last stage gives the states' scores. */
typedef struct {
    size_t width; /* padded */
    size_t n_inputs, n_taps, reach, offset;
} mkv_stage_shape;

struct mkv_labeller {
    mkv_arena arena;
    const mkv_layer_kernels *kernels;
    mkv_labeller_spec spec; /* its own copy, with no array left out */
    mkv_stage_shape stages[MKV_MAX_LAYERS + 1];
    size_t n_stages;
    size_t margin;              /* the longest reach */
    size_t moves_at, n_weights; /* the moves' scores are [from][the last stage's width] */
    float *weights;

    /* The moves as a model: each state's scores less the log of their total, which goes with its own score
     * instead. */
    mkv_model *chain;
    double *transitions, *log_totals;
};

/* With weights of zero, and no chain yet. */
mkv_status mkv_labeller_new(const mkv_labeller_spec *spec, mkv_labeller **labeller, mkv_error *error);
mkv_status mkv_labeller_check(const mkv_labeller_spec *spec, mkv_error *error);

/* Makes the chain from the weights. */
mkv_status mkv_labeller_link(mkv_labeller *labeller, mkv_error *error);

enum { MKV_ALL_PATHS, MKV_LABELLED_PATHS };

/* Some sequences on their way through. In `outputs`, a margin of zeros lies before, between and after them,
 * so a layer reaches no other sequence. */
typedef struct {
    mkv_scratch memory;
    size_t n_sequences, n_rows, n_padded;
    size_t *lengths;
    uint32_t *features;
    float *outputs[MKV_MAX_LAYERS + 1], *slopes[2]; /* [padded row][width]; slopes only in training */
    double *scores, *posteriors[2];                 /* [row][state] */
    size_t *path, *labels; /* one array: the states that are found, or the labels to learn */
} mkv_label_pass;

/* Makes room for these sequences, which begin at `first_rows`, and fills in their features. */
mkv_status mkv_label_pass_load(mkv_label_pass *pass, const mkv_labeller *labeller,
                               const mkv_features *features, const size_t *sequences, size_t count,
                               const size_t *first_rows, bool trains, mkv_error *error);

/* Fills the outputs and the scores. The features' sum is multiplied by `gain`. */
void mkv_label_pass_score(const mkv_label_pass *pass, const mkv_labeller *labeller,
                          const mkv_features *features, float gain);

static inline mkv_data mkv_label_pass_data(const mkv_label_pass *pass, const mkv_labeller *labeller) {
    return (mkv_data){pass->scores, pass->n_rows, labeller->spec.n_states, pass->lengths, pass->n_sequences};
}

static inline bool mkv_stage_is_residual(const mkv_labeller *labeller, size_t s) {
    return s > 0 && s + 1 < labeller->n_stages && labeller->stages[s].width == labeller->stages[s - 1].width;
}

/* The offset in rows of one of a stage's taps. */
static inline ptrdiff_t mkv_tap_offset(const mkv_stage_shape *stage, size_t tap) {
    return stage->n_taps == 1 ? 0 : ((ptrdiff_t)tap - 1) * (ptrdiff_t)stage->reach;
}

/* Where each sequence begins, and then their end; nullptr if out of memory. */
size_t *mkv_first_rows_of(const mkv_features *features, mkv_arena *arena);

#endif
