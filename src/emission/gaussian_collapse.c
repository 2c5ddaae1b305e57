/* Recognising Gaussians that have shrunk onto a few values, where the likelihood says nothing. */
#include "base/sum.h"
#include "emission/gaussian.h"

/* In least variances: an sd of five steps of the data's resolution. */
constexpr double FINELY_RESOLVED = 2500;

/* Narrower than a quarter of the data's resolution, so that nearly all its values are equal. */
static bool is_at_floor(const mkv_emission *emission, const mkv_column_summary *summaries, size_t state,
                        size_t column) {
    double variance = emission->parameters[mkv_gaussian_variance_at(emission, state, column)];
    return mkv_gaussian_own_variance(emission, state, column) <=
           fmax(6.25 * mkv_gaussian_least_variance(emission, summaries, column),
                2 * MKV_LEAST_UNEXPLAINED * variance);
}

/* So few values can lie close together by chance. Each input lets a line pass through one more, and gives it
 * many more subsets to choose from. */
static bool has_few_values(const mkv_emission *emission, double occupancy) {
    size_t n_joint = mkv_gaussian_is_correlated(emission) ? emission->n_columns : 1;
    return occupancy < (double)(8 + 2 * n_joint + 4 * emission->inputs.count);
}

/* The geometric mean, over the steps, of the variances that are not at the floor; 0 if all are. */
static double typical_variance(const mkv_emission *emission, const mkv_occupancy *occupancy,
                               const mkv_column_summary *summaries, size_t column) {
    double weight = 0, log_sum = 0;
    for (size_t k = 0; k < emission->n_states; k++)
        if (!is_at_floor(emission, summaries, k, column)) {
            weight += occupancy[k].steps;
            log_sum += occupancy[k].steps * log(mkv_gaussian_own_variance(emission, k, column));
        }
    return weight >= 1 ? exp(log_sum / weight) : 0;
}

static size_t widen_column(const mkv_emission *emission, const mkv_occupancy *occupancy,
                           const mkv_estimation *estimation, size_t column, double *parameters,
                           double *narrowest) {
    const mkv_column_summary *summaries = estimation->summaries;
    size_t collapsed = MKV_NOWHERE;
    double typical = typical_variance(emission, occupancy, summaries, column), least = typical;
    for (size_t k = 0; k < emission->n_states; k++) {
        double own = mkv_gaussian_own_variance(emission, k, column);
        bool is_narrow = is_at_floor(emission, summaries, k, column) ||
                         (has_few_values(emission, occupancy[k].steps) && own < typical / 25);
        size_t at = mkv_gaussian_variance_at(emission, k, column);
        if (is_narrow && occupancy[k].steps < MKV_UNUSED)
            continue;
        if (!is_narrow || estimation->prior_sum[at] > 0 || estimation->is_held[at]) {
            least = fmin(least, own);
            continue;
        }
        collapsed = mkv_smaller(collapsed, k);
        /* Dry days or a stuck sensor are real states, unless the data is so coarse that ties are ordinary. */
        if (occupancy[k].is_substantial && typical > FINELY_RESOLVED * summaries[column].least_variance)
            continue;
        if (emission->form == MKV_SPHERICAL)
            mkv_fill(parameters + mkv_gaussian_spread_at(emission, k), emission->n_columns,
                     fmax(typical, own));
        else
            parameters[at] += fmax(typical - own, 0);
    }
    if (collapsed != MKV_NOWHERE)
        narrowest[column] = least;
    return collapsed;
}

/* A spread that is frozen or has a prior cannot run away. */
size_t mkv_gaussian_widen(const mkv_emission *emission, const mkv_occupancy *occupancy,
                          const mkv_estimation *estimation, double *parameters, double *narrowest) {
    const mkv_column_summary *summaries = estimation->summaries;
    size_t collapsed = MKV_NOWHERE;
    for (size_t d = 0; d < emission->n_columns && !estimation->is_frozen[1]; d++)
        if (!summaries[d].is_constant)
            collapsed = mkv_smaller(collapsed,
                                    widen_column(emission, occupancy, estimation, d, parameters, narrowest));
    return collapsed;
}
