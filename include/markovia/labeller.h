/* Labellers: chains that learn to tell a sequence's labels from features of its rows, by conditional
 * likelihood.
 *
 * Each of a row's features has a vector. Their sum gives the states' scores, either as it stands, which makes
 * a conditional random field, or through hidden layers. Moves have scores too, and the recursions are those
 * of any model. Several states may share a label, and training then learns what tells them apart. A labeller
 * never changes, so threads may share it. */
#ifndef MARKOVIA_LABELLER_H
#define MARKOVIA_LABELLER_H

#include <markovia/common.h>

typedef struct mkv_labeller mkv_labeller;

constexpr int MKV_MAX_LABELLER_STATES = 2048;
constexpr int MKV_MAX_LAYERS = 8;
constexpr int MKV_MAX_LAYER_WIDTH = 1024;

/* The first layer is the sum of the features' vectors. Each later one sees the layer before at its own row
 * and, if it has a reach, at the rows that far on either side. Negative values are passed on as 0. Widths are
 * rounded up to a multiple of 8, and a layer as wide as the one before adds to that. */
typedef struct {
    size_t width, reach;
} mkv_layer;

typedef struct {
    size_t n_features; /* numbered from 1; 0 stands for none */
    size_t n_states, n_labels;
    const size_t *label_of; /* [n_states]; nullptr if the states are the labels */
    const bool *is_allowed; /* [from][to]; nullptr for all moves */
    const mkv_layer *layers;
    size_t n_layers;
} mkv_labeller_spec;

/* Sequences of rows that each have `n_slots` features. */
typedef struct {
    const size_t *lengths;
    size_t n_sequences, n_slots;
    /* Fills features[length][n_slots] for the sequence that begins at this row. Several threads may call at
     * once. */
    void (*fill)(const void *context, size_t sequence, size_t first_row, uint32_t *features);
    const void *context;
    /* Optional, and not for training: vectors from mkv_labeller_bundle, which count as the features after the
     * last. */
    const float *bundles;
    size_t n_bundles;
} mkv_features;

typedef struct {
    mkv_options run;
    uint64_t seed;
    size_t passes;     /* over the data */
    size_t batch_rows; /* about how many make one step */
    double rate;       /* of the first step; it falls in a straight line to 0 */
    /* Each weight's steps are divided by the root of its summed squared slopes. With a `memory` above 0 that
     * is their mean, over about so many steps. */
    double memory;
    double dropout; /* the share of features that each step hides */
} mkv_labeller_options;

/* labels[row] may be MKV_NOWHERE for one that is unknown. Labels that no path of allowed moves can give fail
 * with MKV_IMPOSSIBLE. The caller frees `*labeller`. */
MKV_API mkv_status mkv_labeller_train(const mkv_labeller_spec *spec, const mkv_features *features,
                                      const size_t *labels, const mkv_labeller_options *options,
                                      mkv_labeller **labeller, mkv_error *error);
MKV_API void mkv_labeller_free(mkv_labeller *labeller);

/* Fills those that are not nullptr: labels[n_rows] along the most likely path, and
 * probabilities[n_rows][n_labels] given the whole sequence. */
MKV_API mkv_status mkv_label(const mkv_labeller *labeller, const mkv_features *features,
                             const mkv_options *options, size_t *labels, double *probabilities,
                             mkv_error *error);

MKV_API size_t mkv_labeller_n_features(const mkv_labeller *labeller);
MKV_API size_t mkv_labeller_n_labels(const mkv_labeller *labeller);

/* Features that often come together can be summed once: bundle[mkv_labeller_width]. Here and in
 * mkv_labeller_strength, no feature may be above mkv_labeller_n_features. */
MKV_API size_t mkv_labeller_width(const mkv_labeller *labeller);
MKV_API void mkv_labeller_bundle(const mkv_labeller *labeller, const uint32_t *features, size_t count,
                                 float *bundle);

/* Returns the size of the saved form, and writes it if it fits in `room`. It has the features for which
 * `is_kept` [1 + n_features] holds, in their order, or all for nullptr. Weights keep 16 bits. */
MKV_API size_t mkv_labeller_save(const mkv_labeller *labeller, const bool *is_kept, void *bytes, size_t room);
MKV_API mkv_status mkv_labeller_load(const void *bytes, size_t size, mkv_labeller **labeller,
                                     mkv_error *error);

/* The largest weight in a feature's vector, by size. */
MKV_API double mkv_labeller_strength(const mkv_labeller *labeller, uint32_t feature);

#endif
