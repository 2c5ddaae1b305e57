#include "kernel/target.h"

#define QUOTE_WORD(word) #word
#define QUOTE(word) QUOTE_WORD(word)

const mkv_kernels TARGETED(mkv_kernels) = {
    .name = QUOTE(MKV_TARGET),
    .tile = &TARGETED(mkv_tile),
    .categorical = &TARGETED(mkv_categorical),
    .counts = &TARGETED(mkv_counts),
    .mixture = &TARGETED(mkv_mixture),
    .independent = &TARGETED(mkv_independent),
    .correlated = &TARGETED(mkv_correlated),
    .laws = {[MKV_STUDENT] = &TARGETED(mkv_student),
             [MKV_GAMMA] = &TARGETED(mkv_gamma),
             [MKV_LOG_NORMAL] = &TARGETED(mkv_log_normal),
             [MKV_EXPONENTIAL] = &TARGETED(mkv_exponential),
             [MKV_BETA] = &TARGETED(mkv_beta),
             [MKV_VON_MISES] = &TARGETED(mkv_von_mises),
             [MKV_BERNOULLI] = &TARGETED(mkv_bernoulli),
             [MKV_BINOMIAL] = &TARGETED(mkv_binomial),
             [MKV_NEGATIVE_BINOMIAL] = &TARGETED(mkv_negative_binomial)},
    .zeros = &TARGETED(mkv_zeros),
    .regression = &TARGETED(mkv_regression),
    .logit = &TARGETED(mkv_logit),
    .stays = {.wide = &TARGETED(mkv_stay_sums), .by_pointers = &TARGETED(mkv_stay_path)},
    .together = {&TARGETED(mkv_scaled_together), &TARGETED(mkv_wide_together),
                 &TARGETED(mkv_pointers_together), &TARGETED(mkv_scores_together)},
    .alone = {&TARGETED(mkv_scaled_alone), &TARGETED(mkv_wide_alone), &TARGETED(mkv_pointers_alone),
              &TARGETED(mkv_scores_alone)},
    .banded = &TARGETED(mkv_banded),
    .roots = &TARGETED(mkv_roots),
    .clouds = &TARGETED(mkv_clouds),
    .layers = &TARGETED(mkv_layers),
    .blocks = &TARGETED(mkv_blocks),
    .segments = &TARGETED(mkv_segments),
    .profile_path = &TARGETED(mkv_profile_path),
    .profile_sums = &TARGETED(mkv_profile_sums),
};
