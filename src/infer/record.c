/* Reading the front after every step, for work that needs more than a sweep's own results. */
#include "base/sum.h"
#include "infer/pass.h"

static void write_logs(const mkv_pass *pass, mkv_steps span, const double *values, const double *exponents,
                       double *rows) {
    size_t n_cells = pass->feed.model->n_states * pass->batch.width;
    if (!rows)
        return;
    if (pass->arithmetic != MKV_BEST_PATH) {
        pass->feed.model->kernels->tile->take_logs(values, n_cells, pass->posterior);
        values = pass->posterior;
    }
    for (size_t cell = 0; pass->arithmetic == MKV_WIDE && cell < n_cells; cell++)
        pass->posterior[cell] += exponents[cell] * M_LN2;
    mkv_feed_store(&pass->feed, &pass->batch, span, values, rows);
}

static void predict_chain(const mkv_pass *pass, size_t c, double *predicted) {
    size_t n_states = pass->feed.model->n_states, width = pass->batch.width;
    const double *prior = pass->front.prior + c, *exponent = pass->front.prior_exponent + c;
    double top = -INFINITY;
    for (size_t k = 0; pass->arithmetic == MKV_WIDE && k < n_states; k++)
        top = fmax(top, exponent[k * width]);
    for (size_t k = 0; k < n_states; k++)
        predicted[k] =
            prior[k * width] * (pass->arithmetic == MKV_WIDE ? exp2(exponent[k * width] - top) : 1);
    mkv_normalise(predicted, n_states);
}

void mkv_record_before(const mkv_pass *pass, mkv_steps span) {
    const mkv_record *record = pass->job->record;
    write_logs(pass, span, pass->front.prior, pass->front.prior_exponent, record->priors);
    write_logs(pass, span, pass->front.entering, pass->front.entering_exponent, record->entering);
    for (size_t c = 0; record->predicted && c < pass->batch.n_chains; c++) {
        const mkv_chain *chain = &pass->batch.chains[c];
        if (mkv_chain_counts(chain, span))
            predict_chain(pass, c,
                          record->predicted + (chain->origin + span.begin) * pass->feed.model->n_states);
    }
}

void mkv_record_after(mkv_pass *pass, mkv_steps span) {
    const mkv_record *record = pass->job->record;
    write_logs(pass, span, pass->front.belief, pass->front.belief_exponent, record->beliefs);
    write_logs(pass, span, pass->front.leaving, pass->front.leaving_exponent, record->leaving);
    for (size_t c = 0; record->scores && c < pass->batch.n_chains; c++) {
        const mkv_chain *chain = &pass->batch.chains[c];
        double before = pass->log_mass[c], after = pass->log_mass[c] = mkv_pass_log_mass(pass, c);
        if (mkv_chain_counts(chain, span))
            record->scores[chain->origin + span.begin] =
                pass->front.log_scale[c] + pass->front.doublings[c] * M_LN2 + (after - before);
    }
}
