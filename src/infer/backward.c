/* The backward pass: posteriors, and the expected statistics that EM needs. */
#include "base/sum.h"
#include "infer/pass.h"

static void record_posterior(const mkv_pass *pass, size_t c, size_t seam, mkv_seam_record record) {
    size_t n_states = pass->feed.model->n_states;
    double *posterior = mkv_seam_vector(pass->seams, n_states, seam, record);
    for (size_t k = 0; k < n_states; k++)
        posterior[k] = pass->last_posterior[k * pass->batch.width + c];
}

static void count_first_states(const mkv_pass *pass) {
    for (size_t c = 0; c < pass->batch.n_chains; c++)
        for (size_t k = 0; k < pass->feed.model->n_states; k++)
            pass->statistics[k] += pass->posterior[k * pass->batch.width + c];
}

static void count_end(const mkv_pass *pass, size_t c, double weight) {
    const mkv_emission *ends = pass->feed.model->ends;
    for (size_t k = 0; k < ends->n_states; k++)
        pass->statistics[ends->statistics_at + k] += weight * pass->last_posterior[k * pass->batch.width + c];
}

/* Making a tile of a chain alone overwrites a few later steps of the trellis, which this pass has left
 * behind. */
static void accumulate(mkv_pass *pass, mkv_steps span, const mkv_stretch *stretch) {
    mkv_feed *feed = &pass->feed;
    const mkv_model *model = feed->model;
    const mkv_batch *batch = &pass->batch;
    /* Step 0 counts only for a chain that starts its sequence. */
    if (span.begin == 0)
        count_first_states(pass);
    if (!model->effects)
        mkv_feed_load(feed, batch, span);
    else if (model->effects->n_statistics)
        mkv_feed_accumulate_moves(feed, batch, pass->statistics);
    mkv_feed_accumulate(feed, mkv_feed_as_tile(feed, batch, model->n_states, pass->posterior, feed->tile),
                        pass->statistics);
    if (pass->arithmetic == MKV_SCALED) {
        double *earlier_beliefs = stretch->belief - model->n_states * batch->width;
        const double *departures =
            mkv_feed_as_tile(feed, batch, model->n_states, earlier_beliefs, feed->tile);
        const double *arrivals =
            mkv_feed_as_tile(feed, batch, model->n_states, stretch->density, feed->other_tile);
        model->kernels->tile->count_links(&model->transitions.links, departures, arrivals,
                                          feed->observed.n_rows, feed->observed.scratch,
                                          pass->statistics + model->n_states);
    }
}

static void retreat(mkv_pass *pass, mkv_steps span) {
    const mkv_model *model = pass->feed.model;
    const mkv_batch *batch = &pass->batch;
    mkv_stretch stretch = mkv_pass_kept(pass, span);
    mkv_hindsight hindsight = {.posterior = pass->posterior,
                               .last_posterior = pass->last_posterior,
                               .link_counts =
                                   pass->statistics ? pass->statistics + model->n_states : nullptr};
    for (size_t c = 0; c < batch->n_chains; c++) {
        hindsight.ends[c] = span.end == batch->chains[c].length;
        double weight =
            pass->statistics ? mkv_data_weight(pass->feed.data, batch->chains[c].piece->sequence) : 1;
        hindsight.counted[c] = mkv_chain_counts(&batch->chains[c], span) ? weight : 0;
    }
    if (pass->statistics && model->durations)
        hindsight.stay_counts = pass->statistics + model->durations->statistics_at;
    if (model->effects)
        mkv_feed_load(&pass->feed, batch, span);
    mkv_links links = mkv_feed_links(&pass->feed, batch, MKV_MASSES_INTO);
    mkv_pass_kernels(pass)->backward(&links, &pass->front, &stretch, &hindsight);

    for (size_t c = 0; c < batch->n_chains; c++) {
        const mkv_chain *chain = &batch->chains[c];
        if (span.end == chain->to && chain->to < chain->length)
            record_posterior(pass, c, chain->piece->seam, MKV_POSTERIOR_ASSUMED);
        if (span.end == chain->from)
            record_posterior(pass, c, chain->piece->seam - 1, MKV_POSTERIOR_GIVEN);
        if (pass->statistics && model->ends && mkv_chain_ends_sequence(chain, span))
            count_end(pass, c, hindsight.counted[c]);
    }
    if (pass->job->probabilities)
        mkv_feed_store(&pass->feed, batch, span, pass->posterior, pass->job->probabilities);
    if (pass->statistics && mkv_total(hindsight.counted, batch->n_chains) > 0)
        accumulate(pass, span, &stretch);
}

bool mkv_backward(mkv_pass *pass) {
    mkv_fill(pass->front.evidence, pass->feed.model->n_states * pass->batch.width, 0);
    for (mkv_steps span = {.begin = pass->batch.n_steps};
         mkv_batch_needs_earlier(&pass->batch, span.begin);) {
        span = mkv_steps_before(&pass->batch, span.begin);
        mkv_kept_recall(pass, span, MKV_NOWHERE);
        retreat(pass, span);
        if (!mkv_pass_may_go_on(pass, span))
            return false;
    }
    return true;
}
