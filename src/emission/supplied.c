/* Log-likelihoods that the caller has worked out, a column for each state: from a family of their own, or
 * from a classifier. A step with any of them missing is missing as a whole. */
#include "emission/emission.h"

#include <math.h>

static mkv_status shape(mkv_emission *emission, const mkv_emission_spec *, mkv_error *error) {
    if (emission->n_columns != emission->n_states)
        return mkv_fail(error, MKV_BAD_MODEL,
                        "log-likelihoods need a column for each of the %zu states, not %zu",
                        emission->n_states, emission->n_columns);
    emission->domain = (mkv_domain){-INFINITY, 1e100, false};
    emission->cost = 1;
    return MKV_OK;
}

static void log_density(const mkv_emission *emission, const mkv_observed *observed, double *out) {
    emission->kernels->tile->copy_whole_steps(observed, emission->n_states, 0, out);
}

const mkv_family mkv_supplied = {
    .name = "log-likelihood",
    .observes = MKV_LOG_LIKELIHOODS,
    .traits = MKV_TAKES_COLUMNS,
    .shape = shape,
    .log_density = log_density,
    .conjugacy = &(const mkv_conjugacy){},
};
