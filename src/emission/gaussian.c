/* Real values, jointly normal: the distribution. The other gaussian_*.c files have its
 * estimates, the test for collapse, its conjugate prior and its derivatives. */
#include "emission/gaussian.h"

#include "base/algebra.h"
#include "base/special.h"
#include "base/sum.h"

#include <string.h>
#include <strings.h>

const char MKV_FULL[] = "full", MKV_DIAGONAL[] = "diag", MKV_SPHERICAL[] = "spherical", MKV_TIED[] = "tied";

/* The arrays within `derived`. The last two are for correlated columns. */
typedef struct {
    size_t log_peaks, log_shares, whiteners, factors, spare, end;
} derived_layout;

static derived_layout layout_of(const mkv_emission *emission) {
    size_t n_states = emission->n_states, n = emission->n_columns;
    size_t square = mkv_gaussian_is_correlated(emission) ? n * n : 0;
    derived_layout at = {.log_shares = n_states, .whiteners = n_states + n_states * n};
    at.factors = at.whiteners + n_states * n * (square ? mkv_whole_lanes(n) : 1);
    at.spare = at.factors + n_states * square;
    at.end = at.spare + square;
    return at;
}

static double *factor_of(const mkv_emission *emission, size_t state) {
    return emission->derived + layout_of(emission).factors +
           state * emission->n_columns * emission->n_columns;
}

static const char *form_named(const mkv_emission_spec *spec) {
    if (!spec->covariance)
        return mkv_spec_field(spec, "variances") ? MKV_DIAGONAL : MKV_FULL;
    const char *const forms[] = {MKV_FULL, MKV_DIAGONAL, MKV_SPHERICAL, MKV_TIED};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        if (strcasecmp(spec->covariance, forms[i]) == 0)
            return forms[i];
    return nullptr;
}

static mkv_status shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error) {
    const char *form = emission->form = form_named(spec);
    if (!form)
        return mkv_fail(error, MKV_BAD_MODEL,
                        "\"%s\" is not a covariance (there are: full, diag, spherical, tied)",
                        spec->covariance);
    size_t n_states = emission->n_states, n = emission->n_columns;
    bool has_matrix = form == MKV_FULL || form == MKV_TIED;
    emission->tie_group = form != MKV_TIED ? 1 : emission->n_components ? emission->n_components : n_states;
    mkv_emission_add_field(emission, (mkv_field_layout){"means", 1, {n}, .takes_prior = true});
    mkv_emission_add_field(
        emission, (mkv_field_layout){has_matrix ? "covariances" : "variances",
                                     has_matrix ? 2 : 1,
                                     {n, n},
                                     .takes_prior = true,
                                     .range = has_matrix && n > 1 ? MKV_ANY_NUMBER : MKV_ABOVE_LOWEST});
    bool correlated = mkv_gaussian_is_correlated(emission);
    emission->domain = (mkv_domain){-MKV_LARGEST_REAL, MKV_LARGEST_REAL, false};
    emission->n_derived = layout_of(emission).end;
    emission->n_statistics =
        n_states * (correlated ? mkv_joint_moments_size(n) : n * sizeof(mkv_moments) / sizeof(double));
    emission->cost = 1 + 0.1 * (double)(correlated ? n * (n + 8) / 4 : n);
    return MKV_OK;
}

static const char *check_state(const mkv_emission *emission, size_t state) {
    size_t n = emission->n_columns, size = emission->fields[1].size;
    const double *spread = emission->parameters + mkv_gaussian_spread_at(emission, state);
    for (size_t d = 0; d < n; d++) {
        double variance = emission->parameters[mkv_gaussian_variance_at(emission, state, d)];
        if (!(fabs(emission->parameters[state * n + d]) <= MKV_LARGEST_REAL))
            return "a mean is not a number between -1e100 and 1e100";
        if (variance <= 0)
            return "a variance is zero or negative, so the covariance is not positive definite";
        if (!(variance >= MKV_SMALLEST_VARIANCE && variance <= 1 / MKV_SMALLEST_VARIANCE))
            return "a variance is not a number between 1e-250 and 1e250";
        if (emission->form == MKV_SPHERICAL && variance != spread[0])
            return "the variances of a spherical state must be equal";
    }
    for (size_t i = 0; state % emission->tie_group && i < size; i++)
        if (spread[i] != (spread - size)[i])
            return "a tied covariance must be the same as the one before it";
    return nullptr;
}

static const char *factorise(mkv_emission *emission, size_t state) {
    size_t n = emission->n_columns;
    const double *covariance = emission->parameters + mkv_gaussian_spread_at(emission, state);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++) {
            double scale = sqrt(covariance[i * n + i]) * sqrt(covariance[j * n + j]);
            if (!(fabs(covariance[i * n + j] - covariance[j * n + i]) <= 1e-9 * scale))
                return "the covariance is not symmetric";
        }
    if (!mkv_cholesky(covariance, n, factor_of(emission, state)))
        return "the covariance is not positive definite";

    derived_layout at = layout_of(emission);
    double *inverse = emission->derived + at.spare;
    double *panels = emission->derived + at.whiteners + state * n * mkv_whole_lanes(n);
    mkv_invert_lower(factor_of(emission, state), n, inverse);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            panels[mkv_panel_slot(n, j, i)] = inverse[i * n + j];
    return nullptr;
}

static double own_sd(const mkv_emission *emission, size_t state, size_t column) {
    if (mkv_gaussian_is_correlated(emission))
        return factor_of(emission, state)[column * (emission->n_columns + 1)];
    return sqrt(emission->parameters[mkv_gaussian_variance_at(emission, state, column)]);
}

double mkv_gaussian_own_variance(const mkv_emission *emission, size_t state, size_t column) {
    double sd = own_sd(emission, state, column);
    return sd * sd;
}

double mkv_gaussian_whitener(const mkv_emission *emission, size_t state, size_t row, size_t column) {
    size_t n = emission->n_columns;
    const double *whiteners = emission->derived + layout_of(emission).whiteners;
    if (mkv_gaussian_is_correlated(emission))
        return whiteners[state * n * mkv_whole_lanes(n) + mkv_panel_slot(n, column, row)];
    return row == column ? whiteners[state * n + row] : 0;
}

double mkv_gaussian_precision(const mkv_emission *emission, size_t state, size_t row, size_t column) {
    double sum = 0;
    size_t end = mkv_gaussian_is_correlated(emission) ? emission->n_columns : row + 1;
    for (size_t i = mkv_larger(row, column); i < end; i++)
        sum += mkv_gaussian_whitener(emission, state, i, row) *
               mkv_gaussian_whitener(emission, state, i, column);
    return sum;
}

mkv_moments mkv_gaussian_moments(const mkv_emission *emission, const double *statistics, size_t state,
                                 size_t i, size_t j) {
    size_t n = emission->n_columns;
    if (!mkv_gaussian_is_correlated(emission))
        return ((const mkv_moments *)statistics)[state * n + i];
    const double *own = statistics + state * mkv_joint_moments_size(n);
    return (mkv_moments){own[0], own[1 + i], own[1 + n + i * n + j]};
}

static const char *prepare(mkv_emission *emission, size_t *state) {
    size_t n = emission->n_columns;
    bool correlated = mkv_gaussian_is_correlated(emission);
    derived_layout at = layout_of(emission);
    for (size_t k = 0; k < emission->n_states; k++) {
        const char *fault = check_state(emission, k);
        if (!fault && correlated)
            fault = factorise(emission, k);
        if (fault) {
            *state = k;
            return fault;
        }
        double *log_shares = emission->derived + at.log_shares + k * n;
        for (size_t d = 0; d < n; d++) {
            double sd = own_sd(emission, k, d);
            log_shares[d] = -log(sd) - MKV_LOG_ROOT_TWO_PI;
            if (!correlated)
                emission->derived[at.whiteners + k * n + d] = 1 / sd;
        }
        emission->derived[at.log_peaks + k] = mkv_total(log_shares, n);
    }
    return nullptr;
}

static size_t scratch_size(const mkv_emission *emission, size_t n_rows) {
    return mkv_gaussian_is_correlated(emission) ? mkv_joint_scratch_size(emission->n_columns, n_rows) : 0;
}

mkv_gaussians mkv_gaussian_compiled(const mkv_emission *emission) {
    derived_layout at = layout_of(emission);
    return (mkv_gaussians){.n_states = emission->n_states,
                           .n_columns = emission->n_columns,
                           .means = emission->parameters,
                           .covariances = emission->parameters + mkv_gaussian_spread_at(emission, 0),
                           .whiteners = emission->derived + at.whiteners,
                           .log_peaks = emission->derived + at.log_peaks,
                           .log_shares = emission->derived + at.log_shares};
}

static const mkv_gaussian_kernels *kernels_for(const mkv_emission *emission) {
    return mkv_gaussian_is_correlated(emission) ? emission->kernels->correlated
                                                : emission->kernels->independent;
}

static void log_density(const mkv_emission *emission, const mkv_observed *observed, double *out) {
    mkv_gaussians gaussians = mkv_gaussian_compiled(emission);
    kernels_for(emission)->log_density(&gaussians, observed, out);
}

static void accumulate(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                       double *statistics) {
    mkv_gaussians gaussians = mkv_gaussian_compiled(emission);
    kernels_for(emission)->add_moments(&gaussians, observed, weights, statistics);
}

static void guess(const mkv_emission *emission, const mkv_column_summary *summaries, double *parameters) {
    size_t n = emission->n_columns;
    double mean_variance = 0;
    for (size_t d = 0; d < n; d++)
        mean_variance += summaries[d].variance / (double)n;
    mkv_fill(parameters, emission->n_parameters, 0);
    for (size_t k = 0; k < emission->n_states; k++)
        for (size_t d = 0; d < n; d++) {
            parameters[k * n + d] = summaries[d].mean;
            parameters[mkv_gaussian_variance_at(emission, k, d)] =
                emission->form == MKV_SPHERICAL ? mean_variance : summaries[d].variance;
        }
}

static void units(const mkv_emission *emission, double *units) {
    size_t n = emission->n_columns, size = emission->fields[1].size;
    for (size_t k = 0; k < emission->n_states; k++) {
        double *sd = units + k * n, *spread = units + mkv_gaussian_spread_at(emission, k);
        for (size_t d = 0; d < n; d++)
            sd[d] = sqrt(emission->parameters[mkv_gaussian_variance_at(emission, k, d)]);
        for (size_t i = 0; i < n; i++)
            for (size_t j = size == n ? i : 0; j < (size == n ? i + 1 : n); j++)
                *spread++ = M_SQRT2 * sd[i] * sd[j];
    }
}

static void sample(const mkv_emission *emission, size_t state, mkv_random *random, double *values) {
    size_t n = emission->n_columns;
    for (size_t d = 0; d < n; d++)
        values[d] = mkv_random_normal(random);
    /* From the last column down, so that the normals of earlier columns are still there. */
    for (size_t d = n; d-- > 0;) {
        double deviation = own_sd(emission, state, d) * values[d];
        for (size_t j = 0; mkv_gaussian_is_correlated(emission) && j < d; j++)
            deviation += factor_of(emission, state)[d * n + j] * values[j];
        values[d] = emission->parameters[state * n + d] + deviation;
    }
}

static mkv_location locate(const mkv_emission *emission, size_t state, size_t column, const double *) {
    return (mkv_location){emission->parameters[state * emission->n_columns + column],
                          sqrt(emission->parameters[mkv_gaussian_variance_at(emission, state, column)])};
}

static mkv_tails tails(const mkv_emission *emission, size_t state, size_t column, const double *row,
                       double x) {
    mkv_location location = locate(emission, state, column, row);
    return mkv_normal_tails((x - location.mean) / location.sd);
}

const mkv_family mkv_gaussian = {
    .name = "gaussian",
    .observes = MKV_REALS,
    .traits = MKV_TAKES_COLUMNS | MKV_TAKES_COVARIANCE,
    .shape = shape,
    .prepare = prepare,
    .scratch_size = scratch_size,
    .log_density = log_density,
    .accumulate = accumulate,
    .update = mkv_gaussian_update,
    .check_prior = mkv_gaussian_check_prior,
    .log_prior = mkv_gaussian_log_prior,
    .conjugacy = &mkv_gaussian_conjugacy,
    .gradient = mkv_gaussian_gradient,
    .original_of = mkv_gaussian_original_of,
    .guess = guess,
    .units = units,
    .widen = mkv_gaussian_widen,
    .sample = sample,
    .locate = locate,
    .tails = tails,
};
