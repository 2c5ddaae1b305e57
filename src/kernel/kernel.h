/* The hot loops, as the rest of the engine sees them: one table for each instruction set. */
#ifndef MKV_KERNEL_KERNEL_H
#define MKV_KERNEL_KERNEL_H

#include "kernel/densities.h"
#include "kernel/layers.h"
#include "kernel/systems.h"

typedef struct {
    const char *name;
    const mkv_tile_kernels *tile;
    const mkv_categorical_kernels *categorical;
    const mkv_count_kernels *counts;
    const mkv_mixture_kernels *mixture;
    const mkv_gaussian_kernels *independent, *correlated;
    const mkv_law_kernels *laws[MKV_N_LAWS];
    const mkv_zero_kernels *zeros;
    const mkv_regression_kernels *regression;
    const mkv_logit_kernels *logit;
    mkv_recursions together, alone;
    mkv_recursions stays;          /* for a chain alone; it has only wide arithmetic and pointers */
    const mkv_sum_kernels *banded; /* wide, for a chain alone */
    const mkv_root_kernels *roots;
    const mkv_cloud_kernels *clouds;
    const mkv_layer_kernels *layers;
    const struct mkv_block_kernels *blocks;
    const struct mkv_filter_kernels *segments, *profile_path;
    const struct mkv_profile_sum_kernels *profile_sums;
} mkv_kernels;

/* The best that the processor runs and MARKOVIA_ISA allows. nullptr, with MKV_BAD_ARGUMENT, if that names no
 * instruction set. */
const mkv_kernels *mkv_require_kernels(mkv_error *error);

/* Subnormal results cost some processors a hundred cycles each, and the recursions never rely on them.
 * The first call returns the thread's mode, for the second. */
uint64_t mkv_flush_subnormals();
void mkv_restore_subnormals(uint64_t mode);

#endif
