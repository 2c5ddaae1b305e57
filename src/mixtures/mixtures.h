#ifndef MKV_MIXTURES_MIXTURES_H
#define MKV_MIXTURES_MIXTURES_H

#include "base/error.h"
#include "base/memory.h"
#include "kernel/blocks.h"
#include "kernel/kernel.h"

/* The numbers are kept as they were given too, so that they come back with every bit. */
struct mkv_mixtures {
    const mkv_kernels *kernels;
    size_t count, n_dimensions;
    mkv_mixture_blocks *items;
    float **numbers;
    mkv_scratch *memory; /* of each */
};

static inline size_t mkv_gaussian_size(const mkv_mixtures *mixtures) {
    return 1 + 2 * mixtures->n_dimensions;
}

/* The place of a Gaussian's first number within blocks. The others follow at every eighth. */
static inline size_t mkv_lane_of(const mkv_mixtures *mixtures, size_t gaussian) {
    return gaussian / MKV_OCTET * mkv_block_size(mixtures->n_dimensions) + gaussian % MKV_OCTET;
}

#endif
