/* The forward pass, in any of the three arithmetics. */
#include "base/sum.h"
#include "infer/pass.h"

/* What has been divided out of a chain over the steps that count. */
typedef struct {
    mkv_sum log_scale;
    double doublings;
    bool is_dead;
} tally;

void mkv_pass_advance(mkv_pass *pass, mkv_steps span) {
    const mkv_job *job = pass->job;
    mkv_links links = mkv_feed_links(&pass->feed, &pass->batch,
                                     pass->arithmetic == MKV_BEST_PATH ? MKV_LOGS_ONWARD : MKV_MASSES_ONWARD);
    mkv_stretch stretch = {.n_steps = span.end - span.begin,
                           .n_live = mkv_batch_n_live(&pass->batch, span),
                           .density = pass->density,
                           .belief = pass->belief,
                           .keeps_beliefs = job->goal == MKV_GOAL_FILTER};
    if (job->goal == MKV_GOAL_SMOOTH)
        stretch = mkv_pass_kept(pass, span);

    if (pass->arithmetic == MKV_SCALED)
        stretch.log_scale = mkv_feed_scaled_densities(&pass->feed, &pass->batch, stretch.density);
    else if (pass->arithmetic == MKV_WIDE)
        mkv_feed_wide_densities(&pass->feed, &pass->batch, &stretch);
    else
        mkv_feed_log_densities(&pass->feed, &pass->batch, stretch.density);

    if (pass->arithmetic == MKV_BEST_PATH)
        pass->viterbi->forward(&links, &pass->front, &stretch, mkv_pass_trail(pass, span));
    else
        mkv_pass_kernels(pass)->forward(&links, &pass->front, &stretch);

    if (job->goal == MKV_GOAL_FILTER)
        mkv_pass_kernels(pass)->filtered(links.n_states, &stretch, pass->posterior);
}

static size_t best_state(const mkv_pass *pass, size_t c) {
    size_t best = 0;
    for (size_t k = 1; k < pass->feed.model->n_states; k++)
        if (mkv_pass_belief(pass, c, k) > mkv_pass_belief(pass, c, best))
            best = k;
    return best;
}

double mkv_pass_log_mass(const mkv_pass *pass, size_t c) {
    if (pass->arithmetic == MKV_BEST_PATH)
        return mkv_pass_belief(pass, c, best_state(pass, c));
    return log(mkv_pass_mass(pass, c));
}

double mkv_pass_log_of(const mkv_pass *pass, const double *values, const double *exponents, size_t cell) {
    if (pass->arithmetic == MKV_BEST_PATH)
        return values[cell];
    return log(values[cell]) + (pass->arithmetic == MKV_WIDE ? exponents[cell] * M_LN2 : 0);
}

static void record_prior(const mkv_pass *pass, size_t c, double log_mass, size_t seam,
                         mkv_seam_record record) {
    size_t n_states = pass->feed.model->n_states;
    double *log_prior = mkv_seam_vector(pass->seams, n_states, seam, record);
    for (size_t k = 0; k < n_states; k++)
        log_prior[k] =
            mkv_pass_log_of(pass, pass->front.prior, pass->front.prior_exponent, k * pass->batch.width + c) -
            log_mass;
}

static void close_piece(const mkv_pass *pass, size_t c, tally *counted) {
    mkv_piece *piece = pass->batch.chains[c].piece;
    size_t n_states = pass->feed.model->n_states;
    double log_mass = mkv_pass_log_mass(pass, c);
    mkv_sum_add(&counted->log_scale, log_mass);
    mkv_sum_add(&counted->log_scale, counted->doublings * M_LN2);
    piece->log_weight = mkv_sum_value(counted->log_scale);
    if (piece->end < piece->latest)
        record_prior(pass, c, log_mass, piece->seam, MKV_PRIOR_GIVEN);
    else if (pass->job->last_beliefs)
        for (size_t k = 0; k < n_states; k++)
            pass->job->last_beliefs[piece->sequence * n_states + k] = mkv_pass_belief(pass, c, k);
}

/* Books a tile to a live chain, and acts on whatever happens to the chain at the tile's end. */
static void account(mkv_pass *pass, size_t c, mkv_steps span, tally *counted) {
    const mkv_chain *chain = &pass->batch.chains[c];
    /* No path even from a guess that allows every state means no path from the true start. */
    counted->is_dead |= pass->front.log_scale[c] + pass->front.doublings[c] == -INFINITY;
    if (mkv_chain_counts(chain, span)) {
        mkv_sum_add(&counted->log_scale, pass->front.log_scale[c]);
        counted->doublings += pass->front.doublings[c];
    }
    if (span.end == chain->from) {
        double log_mass = mkv_pass_log_mass(pass, c);
        mkv_sum_add(&counted->log_scale, -log_mass);
        record_prior(pass, c, log_mass, chain->piece->seam - 1, MKV_PRIOR_ASSUMED);
    }
    if (span.end == chain->to)
        close_piece(pass, c, counted);
    if (span.end == chain->length && counted->is_dead)
        chain->piece->log_weight = -INFINITY;
    if (span.end == chain->length && pass->arithmetic == MKV_BEST_PATH)
        pass->best_last[c] = best_state(pass, c);
}

mkv_forward_end mkv_forward(mkv_pass *pass) {
    const mkv_batch *batch = &pass->batch;
    tally tallies[MKV_LANES] = {};
    mkv_front_start(pass);
    for (mkv_steps span = {}; span.end < batch->n_steps;) {
        span = mkv_steps_after(batch, span.end);
        if (!mkv_feed_load(&pass->feed, batch, span))
            return MKV_FORWARD_BAD_DATA;
        if (pass->job->record)
            mkv_record_before(pass, span);
        mkv_kept_make_room(pass, span);
        mkv_pass_advance(pass, span);
        if (pass->job->goal == MKV_GOAL_FILTER)
            mkv_feed_store(&pass->feed, batch, span, pass->posterior, pass->job->probabilities);
        if (pass->job->record)
            mkv_record_after(pass, span);
        if (!mkv_pass_may_go_on(pass, span))
            return MKV_FORWARD_CANCELLED;
        for (size_t c = 0; c < batch->n_chains; c++) {
            if (!mkv_chain_is_live(&batch->chains[c], span))
                continue;
            if (pass->arithmetic == MKV_SCALED && pass->front.lowest[c] < MKV_SAFE_MASS)
                return MKV_FORWARD_OUT_OF_RANGE;
            account(pass, c, span, &tallies[c]);
        }
    }
    return MKV_FORWARD_DONE;
}
