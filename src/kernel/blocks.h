/* Mixtures of diagonal Gaussians in single precision, with a Gaussian in each of eight lanes. */
#ifndef MKV_KERNEL_BLOCKS_H
#define MKV_KERNEL_BLOCKS_H

#include "kernel/layers.h"

#include <markovia/mixtures.h>

/* A block is eight Gaussians: the logs of their peaks, and then for each dimension the scales and the offsets
 * that turn a value into a standard score. A lane that is not used has a peak of minus infinity. */
typedef struct {
    float *blocks;
    size_t n_gaussians;
} mkv_mixture_blocks;

static inline size_t mkv_block_size(size_t n_dimensions) {
    return (1 + 2 * n_dimensions) * MKV_OCTET;
}

static inline size_t mkv_count_blocks(size_t n_gaussians) {
    return (n_gaussians + MKV_OCTET - 1) / MKV_OCTET;
}

typedef struct mkv_block_kernels {
    void (*score)(const mkv_mixture_blocks *all, size_t n_dimensions, const float *row, const uint32_t *which,
                  size_t count, float *log_densities);
    /* Fills `parts`, to a whole block, with each Gaussian's part of `weight`. */
    void (*share_out)(const mkv_mixture_blocks *mixture, size_t n_dimensions, const float *row, float weight,
                      float *parts);
    /* `sums` is laid out as blocks are: the parts, and their products with the standard scores and their
     * squares. */
    void (*add_moments)(const mkv_mixture_blocks *mixture, size_t n_dimensions, const float *row,
                        const float *parts, float *sums);
} mkv_block_kernels;

#endif
