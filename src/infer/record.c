/* Reading the front after every step, for work that needs more than a sweep's own results. */
#include "infer/pass.h"

#include <math.h>

static void write_logs(const mkv_pass *pass, mkv_span span, const double *values, const double *exponents,
                       double *rows) {
    size_t n_states = pass->feed.model->n_states;
    for (size_t c = 0; rows && c < pass->batch.n_chains; c++) {
        const mkv_chain *chain = &pass->batch.chains[c];
        for (size_t k = 0; mkv_chain_counts(chain, span) && k < n_states; k++)
            rows[(chain->origin + span.begin) * n_states + k] =
                mkv_pass_log_of(pass, values, exponents, k * pass->batch.width + c);
    }
}

void mkv_record_before(const mkv_pass *pass, mkv_span span) {
    write_logs(pass, span, pass->front.prior, pass->front.prior_exponent, pass->job->record->priors);
    write_logs(pass, span, pass->front.entering, pass->front.entering_exponent, pass->job->record->entering);
}

void mkv_record_after(mkv_pass *pass, mkv_span span) {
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
