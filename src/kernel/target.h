/* Every kernel source is compiled once for each MKV_TARGET, and the recursions again with MKV_ALONE.
 * These macros keep the copies' names apart. */
#ifndef MKV_KERNEL_TARGET_H
#define MKV_KERNEL_TARGET_H

#include "kernel/kernel.h"

#define JOIN_WORDS(a, b) a##_##b
#define JOIN(a, b) JOIN_WORDS(a, b)
#define TARGETED(name) JOIN(name, MKV_TARGET)

#ifdef MKV_ALONE
#define RECURSION(name) TARGETED(name##_alone)
#else
#define RECURSION(name) TARGETED(name##_together)
#endif

extern const mkv_tile_kernels TARGETED(mkv_tile);
extern const mkv_categorical_kernels TARGETED(mkv_categorical);
extern const mkv_count_kernels TARGETED(mkv_counts);
extern const mkv_law_kernels TARGETED(mkv_student), TARGETED(mkv_gamma), TARGETED(mkv_log_normal),
    TARGETED(mkv_exponential), TARGETED(mkv_beta), TARGETED(mkv_von_mises), TARGETED(mkv_bernoulli),
    TARGETED(mkv_binomial), TARGETED(mkv_negative_binomial);
extern const mkv_root_kernels TARGETED(mkv_roots);
extern const mkv_cloud_kernels TARGETED(mkv_clouds);
extern const mkv_layer_kernels TARGETED(mkv_layers);
extern const struct mkv_block_kernels TARGETED(mkv_blocks);
extern const struct mkv_filter_kernels TARGETED(mkv_segments), TARGETED(mkv_profile_path);
extern const struct mkv_profile_sum_kernels TARGETED(mkv_profile_sums);
extern const mkv_zero_kernels TARGETED(mkv_zeros);
extern const mkv_regression_kernels TARGETED(mkv_regression);
extern const mkv_logit_kernels TARGETED(mkv_logit);
extern const mkv_mixture_kernels TARGETED(mkv_mixture);
extern const mkv_gaussian_kernels TARGETED(mkv_independent), TARGETED(mkv_correlated);
extern const mkv_sum_kernels TARGETED(mkv_scaled_together), TARGETED(mkv_scaled_alone);
extern const mkv_sum_kernels TARGETED(mkv_wide_together), TARGETED(mkv_wide_alone);
extern const mkv_sum_kernels TARGETED(mkv_banded), TARGETED(mkv_stay_sums);
extern const mkv_viterbi_kernels TARGETED(mkv_stay_path);
extern const mkv_viterbi_kernels TARGETED(mkv_pointers_together), TARGETED(mkv_pointers_alone);
extern const mkv_viterbi_kernels TARGETED(mkv_scores_together), TARGETED(mkv_scores_alone);

#endif
