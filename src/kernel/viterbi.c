/* The Viterbi recursion, in logs. Each step subtracts its best score, so that comparisons keep all their
 * digits however long the sequence or wild the outlier. */
#include "kernel/product.h"

/* score = prior + log_density - result, where the best score is about 0. The densities lose it before they
 * meet the priors, which a wild outlier would otherwise round away. */
INLINE lanes condition(size_t n, const lanes *prior, const lanes *log_density, lanes *score) {
    lanes best = add(prior[0], log_density[0]);
    UNROLLED_FOR_FEW
    for (size_t k = 1; k < n; k++)
        best = max(add(prior[k], log_density[k]), best);
    lanes finite_best = max(best, all(-DBL_MAX));
    UNROLLED_FOR_FEW
    for (size_t k = 0; k < n; k++)
        score[k] = add(prior[k], sub(log_density[k], finite_best));
    return best;
}

INLINE void finish_tile(mkv_front *front, lanes log_scale) {
    *as_lanes(front->log_scale) = log_scale;
    *as_lanes(front->doublings) = all(0);
}

/* A pointer has 2^pointer_shift bits. */
INLINE unsigned pointer_shift(size_t n_states) {
    return n_states <= 16 ? 2 : n_states <= 256 ? 3 : n_states <= 65536 ? 4 : 5;
}

static size_t pointer_words(size_t n_states) {
    return ((n_states << pointer_shift(n_states)) + 63) / 64;
}

/* prior = the best score into each state, whose sources go to `packed`. */
INLINE void predict(size_t few, const mkv_links *links, const lanes *score, lanes *prior, words *packed) {
    size_t n = few ? few : links->n_states, per_word = 64 >> pointer_shift(n);
    for (size_t first = 0; first < n; first += per_word) {
        size_t count = first + per_word < n ? per_word : n - first;
        words word = all_words(0), from;
        UNROLLED_FOR_FEW
        for (size_t i = 1; i <= count; i++) {
            prior[first + count - i] = best_into(few, links, first + count - i, score, &from);
            word = words_or(shift_left(word, 1U << pointer_shift(n)), from);
        }
        *packed++ = word;
    }
}

INLINE void run_with_pointers(size_t few, mkv_links links, mkv_front *front, mkv_stretch stretch,
                              words *pointers) {
    size_t n = few ? few : links.n_states, n_words = pointer_words(n);
    lanes few_priors[FEW_STATES], few_scores[FEW_STATES], log_scale = all(0);
    lanes *prior = few ? few_priors : as_lanes(front->prior);
    lanes *score = few ? few_scores : as_lanes(front->belief);
    copy_lanes(prior, read_lanes(front->prior), few);
    copy_lanes(score, read_lanes(front->belief), few);

    for (size_t t = 0; t < stretch.n_steps; t++) {
        log_scale = add(log_scale, condition(n, prior, read_lanes(stretch.density) + t * n, score));
        mkv_links now = links_at(few, links, t);
        predict(few, &now, score, prior, pointers + (t + 1) * n_words);
    }

    copy_lanes(as_lanes(front->prior), prior, few);
    copy_lanes(as_lanes(front->belief), score, few);
    finish_tile(front, log_scale);
}

static void forward_with_pointers(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch,
                                  uint64_t *trail) {
    WITH_FEW_STATES(links, run_with_pointers, *links, front, *stretch, (words *)trail);
}

INLINE void follow(size_t n_words, unsigned shift, const uint64_t *pointers, size_t n_steps, size_t *state,
                   size_t *const *path) {
    uint64_t mask = (UINT64_C(1) << (1U << shift)) - 1, now[CHAINS];
    for (size_t chain = 0; chain < CHAINS; chain++)
        now[chain] = state[chain];
    for (size_t t = n_steps; t-- > 0;) {
        UNROLLED
        for (size_t chain = 0; chain < CHAINS; chain++) {
            uint64_t bit = now[chain] << shift, word = n_words == 1 ? 0 : bit / 64;
            path[chain][t] = now[chain];
            now[chain] = pointers[(t * n_words + word) * CHAINS + chain] >> (bit % 64) & mask;
        }
    }
    for (size_t chain = 0; chain < CHAINS; chain++)
        state[chain] = now[chain];
}

static void follow_pointers(const mkv_links *links, mkv_front *, const uint64_t *pointers, size_t n_steps,
                            size_t *state, size_t *const *path) {
    /* With one word a step, no load waits for the state. */
    if (pointer_words(links->n_states) == 1)
        follow(1, pointer_shift(1), pointers, n_steps, state, path);
    else
        follow(pointer_words(links->n_states), pointer_shift(links->n_states), pointers, n_steps, state,
               path);
}

const mkv_viterbi_kernels RECURSION(mkv_pointers) = {pointer_words, forward_with_pointers, follow_pointers};

static size_t score_words(size_t n_states) {
    return n_states;
}

static void forward_with_scores(const mkv_links *links, mkv_front *front, const mkv_stretch *stretch,
                                uint64_t *trail) {
    size_t n = links->n_states;
    lanes *prior = as_lanes(front->prior), *score = (lanes *)trail, log_scale = all(0);
    for (size_t t = 0; t < stretch->n_steps; t++) {
        score += n;
        log_scale = add(log_scale, condition(n, prior, read_lanes(stretch->density) + t * n, score));
        multiply_dense(MAXIMA, links->log_panels, n, stretch->n_live, score, prior);
    }
    copy_lanes(as_lanes(front->belief), score, n);
    finish_tile(front, log_scale);
}

/* The log weights of the moves into each chain's state. */
INLINE const lanes *weights_into(const mkv_links *links, const size_t *state, double *room) {
    const double *runs[MKV_LANES];
    for (size_t chain = 0; chain < CHAINS; chain++)
        runs[chain] = links->log_weight + state[chain] * links->n_states;
    if (CHAINS > 1)
        interleave(runs, links->n_states, room);
    return read_lanes(CHAINS > 1 ? room : runs[0]);
}

/* Repeats the forward pass's own additions, so it finds the pointer that that would have. */
static void follow_scores(const mkv_links *links, mkv_front *front, const uint64_t *trail, size_t n_steps,
                          size_t *state, size_t *const *path) {
    size_t n = links->n_states;
    for (size_t t = n_steps; t-- > 0;) {
        const lanes *score = (const lanes *)trail + t * n, *weight = weights_into(links, state, front->spare);
        lanes best = add(score[0], weight[0]);
        words from = all_words(0);
        for (size_t i = 1; i < n; i++) {
            lanes candidate = add(score[i], weight[i]);
            from = words_if_greater(candidate, best, all_words(i), from);
            best = max(candidate, best);
        }
        uint64_t sources[CHAINS];
        memcpy(sources, &from, sizeof sources);
        for (size_t chain = 0; chain < CHAINS; chain++) {
            path[chain][t] = state[chain];
            state[chain] = sources[chain];
        }
    }
}

const mkv_viterbi_kernels RECURSION(mkv_scores) = {score_words, forward_with_scores, follow_scores};
