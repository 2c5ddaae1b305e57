/* Following the Viterbi back-pointers. At a seam, a path is recorded as a posterior that is certain. */
#include "infer/pass.h"

static void record_state(const mkv_pass *pass, size_t state, size_t seam, mkv_seam_record record) {
    size_t n_states = pass->feed.model->n_states;
    double *posterior = mkv_seam_vector(pass->seams, n_states, seam, record);
    for (size_t k = 0; k < n_states; k++)
        posterior[k] = k == state;
}

void mkv_backtrack(mkv_pass *pass) {
    const mkv_batch *batch = &pass->batch;
    size_t state[MKV_LANES] = {}, *path[MKV_LANES], *discarded = (size_t *)pass->posterior;
    for (mkv_steps span = {.begin = batch->n_steps}; mkv_batch_needs_earlier(batch, span.begin);) {
        span = mkv_steps_before(batch, span.begin);
        mkv_kept_recall(pass, span, *state);
        for (size_t c = 0; c < batch->width; c++) {
            const mkv_chain *chain = &batch->chains[c];
            if (span.end == chain->length)
                state[c] = pass->best_last[c];
            if (span.end == chain->to && chain->to < chain->length)
                record_state(pass, state[c], chain->piece->seam, MKV_POSTERIOR_ASSUMED);
            if (span.end == chain->from)
                record_state(pass, state[c], chain->piece->seam - 1, MKV_POSTERIOR_GIVEN);
            path[c] =
                mkv_chain_counts(chain, span) ? pass->job->path + chain->origin + span.begin : discarded;
        }
        pass->viterbi->trace(&pass->feed.model->transitions.links, &pass->front, mkv_pass_trail(pass, span),
                             span.end - span.begin, state, path);
    }
}
