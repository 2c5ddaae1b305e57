/* The Viterbi recursion, in logs. Each step subtracts its best score, so that comparisons keep all their
 * digits however long the sequence or wild the outlier. */
#include "kernel/product.h"

/* score = prior + log_density - result, where the best score is about 0. The densities lose it before they
 * meet the priors, which a wild outlier would otherwise round away. */
INLINE lanes condition(size_t n, const lanes *prior, const lanes *log_density, lanes *score) {
    lanes best = add(prior[0], log_density[0]);
    for (size_t k = 1; k < n; k++)
        best = max(add(prior[k], log_density[k]), best);
    lanes finite_best = max(best, all(-DBL_MAX));
    for (size_t k = 0; k < n; k++)
        score[k] = add(prior[k], sub(log_density[k], finite_best));
    return best;
}

INLINE void pack_pointers(size_t n, const words *from, words *packed) {
    unsigned bits = 1U << mkv_pointer_shift(n);
    size_t per_word = 64 >> mkv_pointer_shift(n);
    for (size_t first = 0; first < n; first += per_word) {
        size_t k = (first + per_word < n ? first + per_word : n) - 1;
        words word = from[k];
        while (k-- > first)
            word = words_or(shift_left(word, bits), from[k]);
        *packed++ = word;
    }
}

INLINE void run_forward(size_t few, mkv_links links, mkv_front *front, mkv_stretch stretch, words *pointers) {
    size_t n = few ? few : links.n_states, n_words = mkv_pointer_words(n);
    lanes few_priors[FEW_STATES], few_scores[FEW_STATES], log_scale = all(0);
    words few_sources[FEW_STATES];
    lanes *prior = few ? few_priors : as_lanes(front->prior);
    lanes *score = few ? few_scores : as_lanes(front->belief);
    words *from = few ? few_sources : (words *)front->spare;
    copy_lanes(prior, read_lanes(front->prior), few);
    copy_lanes(score, read_lanes(front->belief), few);

    for (size_t t = 0; t < stretch.n_steps; t++) {
        log_scale = add(log_scale, condition(n, prior, read_lanes(stretch.density) + t * n, score));
        maxima_forward(few, &links, score, prior, from);
        pack_pointers(n, from, pointers + (t + 1) * n_words);
    }

    copy_lanes(as_lanes(front->prior), prior, few);
    copy_lanes(as_lanes(front->belief), score, few);
    *as_lanes(front->log_scale) = log_scale;
    *as_lanes(front->doublings) = all(0);
}

static void forward(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch,
                    uint64_t *pointers) {
    WITH_FEW_STATES(links, run_forward, *links, front, *stretch, (words *)pointers);
}

INLINE void follow(size_t n_words, unsigned shift, const uint64_t *pointers, size_t n_steps, int32_t *state,
                   int32_t *const *path) {
    uint64_t mask = (UINT64_C(1) << (1U << shift)) - 1, now[CHAINS];
    for (size_t chain = 0; chain < CHAINS; chain++)
        now[chain] = (uint64_t)state[chain];
    for (size_t t = n_steps; t-- > 0;) {
        UNROLLED
        for (size_t chain = 0; chain < CHAINS; chain++) {
            uint64_t bit = now[chain] << shift, word = n_words == 1 ? 0 : bit / 64;
            path[chain][t] = (int32_t)now[chain];
            now[chain] = pointers[(t * n_words + word) * CHAINS + chain] >> (bit % 64) & mask;
        }
    }
    for (size_t chain = 0; chain < CHAINS; chain++)
        state[chain] = (int32_t)now[chain];
}

static void trace(size_t n, const uint64_t *pointers, size_t n_steps, int32_t *state, int32_t *const *path) {
    /* With one word a step, no load waits for the state. */
    if (mkv_pointer_words(n) == 1)
        follow(1, mkv_pointer_shift(1), pointers, n_steps, state, path);
    else
        follow(mkv_pointer_words(n), mkv_pointer_shift(n), pointers, n_steps, state, path);
}

const mkv_viterbi_kernels RECURSION(mkv_viterbi) = {forward, trace};
