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
    .together = {&TARGETED(mkv_scaled_together), &TARGETED(mkv_wide_together),
                 &TARGETED(mkv_pointers_together), &TARGETED(mkv_scores_together)},
    .alone = {&TARGETED(mkv_scaled_alone), &TARGETED(mkv_wide_alone), &TARGETED(mkv_pointers_alone),
              &TARGETED(mkv_scores_alone)},
    .banded = &TARGETED(mkv_banded),
};
