/* One log-variance on a fine grid is an ordinary hidden Markov model (Kitagawa, 1987). The trapezoid rule on
 * normal curves converges so fast that this likelihood is smooth, and far closer than any
 * particle filter's. */
#include "base/error.h"
#include "base/sum.h"
#include "statespace/fit/surface.h"

#include <markovia/infer.h>

constexpr int MOST_POINTS_A_SIDE = 300;

/* In stationary sds, in sds of a step, and in the log of a variance. */
constexpr double REACH = 6.5;
constexpr double SPACING = 0.9;
constexpr double WIDEST_SPACING = 0.5;

/* The stationary sd of a log-variance. Real markets have about 1. */
constexpr double WIDEST_SPREAD = 4;

/* A floor under every move keeps the recursion in its quickest arithmetic. */
constexpr double LEAST_WEIGHT = 1e-30;

static void weigh_points(size_t count, double centre, double sd, double *weights) {
    for (size_t k = 0; k < count; k++) {
        double z = ((double)k - centre) / sd;
        weights[k] = LEAST_WEIGHT + (fabs(z) < 12 ? exp(-z * z / 2) : 0);
    }
    mkv_normalise(weights, count);
}

static double spread_of(const mkv_system *system) {
    double persistence = *mkv_numbers_of(system, MKV_TRANSITION_MATRIX);
    return sqrt(fmax(*mkv_numbers_of(system, MKV_TRANSITION_COVARIANCE), 1e-200) /
                (1 - persistence * persistence));
}

static double loudest_spread(const mkv_system *system) {
    double loading = 0;
    for (size_t c = 0; c < system->spec.n_observed; c++)
        loading = fmax(loading, fabs(mkv_numbers_of(system, MKV_OBSERVATION_MATRIX)[c]));
    return loading * spread_of(system);
}

bool mkv_volatility_runs_away(const mkv_system *system) {
    return loudest_spread(system) > 0.9 * WIDEST_SPREAD;
}

mkv_status mkv_score_on_grid(const mkv_system *system, const mkv_data *data, const mkv_options *options,
                             double *log_likelihood, mkv_error *error) {
    size_t m = system->spec.n_observed;
    const double *loadings = mkv_numbers_of(system, MKV_OBSERVATION_MATRIX);
    double persistence = *mkv_numbers_of(system, MKV_TRANSITION_MATRIX),
           sd = fmax(sqrt(*mkv_numbers_of(system, MKV_TRANSITION_COVARIANCE)), 1e-100),
           spacing = SPACING * sd;
    for (size_t c = 0; c < m; c++)
        spacing = fmin(spacing, WIDEST_SPACING / fabs(loadings[c]));
    double mean = *mkv_numbers_of(system, MKV_TRANSITION_OFFSET) / (1 - persistence),
           spread = spread_of(system), middle = ceil(REACH * spread / spacing);
    if (!(middle <= MOST_POINTS_A_SIDE && loudest_spread(system) <= WIDEST_SPREAD))
        return mkv_fail(error, MKV_BAD_MODEL,
                        "the log-variance wanders too widely to be fitted from here (begin with a "
                        "smaller \"transition_matrix\" or \"transition_covariance\")");
    size_t count = 2 * (size_t)middle + 1;
    mkv_arena arena = {};
    double *start = mkv_arena_doubles(&arena, count * (1 + count + 2 * m));
    if (!start)
        return mkv_no_memory(error);
    double *moves = start + count, *means = moves + count * count, *variances = means + count * m;
    weigh_points(count, middle, spread / spacing, start);
    for (size_t k = 0; k < count; k++) {
        weigh_points(count, middle + persistence * ((double)k - middle), sd / spacing, moves + k * count);
        for (size_t c = 0; c < m; c++) {
            means[k * m + c] = mkv_numbers_of(system, MKV_OBSERVATION_OFFSET)[c];
            variances[k * m + c] = mkv_numbers_of(system, MKV_OBSERVATION_COVARIANCE)[c * (m + 1)] *
                                   exp(loadings[c] * (mean + spacing * ((double)k - middle)));
        }
    }
    mkv_emission_spec emission = {"gaussian", m, system->spec.observed,
                                  .fields = {{"means", means}, {"variances", variances}}};
    mkv_model *model;
    mkv_status status = mkv_model_new(
        &(mkv_model_spec){count, nullptr, start, moves, .emissions = &emission, .n_emissions = 1}, nullptr,
        &model, error);
    if (!status)
        status = mkv_score(model, data, options, log_likelihood, nullptr, error);
    mkv_model_free(model);
    mkv_arena_free(&arena);
    return status;
}
