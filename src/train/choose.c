/* Choosing among fits with different counts of states. */
#include "model/model.h"

#include <string.h>

mkv_criteria mkv_information_criteria(double log_likelihood, size_t n_parameters, double n_observations) {
    return (mkv_criteria){2 * ((double)n_parameters - log_likelihood),
                          (double)n_parameters * log(n_observations) - 2 * log_likelihood};
}

static bool is_better(const mkv_fit_report *a, const mkv_fit_report *b) {
    return a->bic + 2 * a->spike_gain < b->bic + 2 * b->spike_gain;
}

mkv_status mkv_choose_states(const mkv_model *sketch, const mkv_data *data, const mkv_fit_options *options,
                             const size_t *counts, size_t n_counts, mkv_model **best, mkv_fit_report *reports,
                             mkv_error *error) {
    *best = nullptr;
    if (n_counts == 0 || data->labels)
        return mkv_fail(error, MKV_BAD_ARGUMENT,
                        "choosing the states needs some counts to try, and no labels");
    mkv_status status = MKV_OK;
    size_t winner = 0;
    memset(reports, 0, n_counts * sizeof *reports);
    for (size_t i = 0; !status && i < n_counts; i++) {
        mkv_model *sized, *fitted = nullptr;
        if (!(status = mkv_model_with_states(sketch, counts[i], &sized, error)))
            status = mkv_refit(sized, data, options, &fitted, &reports[i], error);
        if (!status && (i == 0 || is_better(&reports[i], &reports[winner]))) {
            mkv_model *beaten = *best;
            *best = fitted;
            fitted = beaten;
            winner = i;
        }
        mkv_model_free(fitted);
        mkv_model_free(sized);
        status = !status && reports[i].was_cut_short ? MKV_CANCELLED : status;
    }
    if (status == MKV_CANCELLED && *best && options && options->keeps_best) {
        reports[winner].was_cut_short = true;
        status = MKV_OK;
    }
    return mkv_model_free_if_failed(status, best);
}
