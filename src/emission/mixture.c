/* A mixture of Gaussians for each state. The components of all states make one Gaussian emission, which does
 * most of the work. Its parameters, derived values and statistics come first, and the weights' follow.
 * A tied covariance is shared by the components of a state. */
#include "base/memory.h"
#include "base/sum.h"
#include "emission/gaussian.h"

#include <string.h>

constexpr int WEIGHTS = 2;
constexpr int MAX_COMPONENTS = 4096;

/* After the components' own derived values: each one's log weight, then room for its occupancy. */
constexpr int DERIVED_EACH = 1 + sizeof(mkv_occupancy) / sizeof(double);

static size_t n_gaussians(const mkv_emission *mixture) {
    return mixture->n_states * mixture->n_components;
}

static const double *weights_of(const mkv_emission *mixture, size_t state) {
    return mixture->parameters + mixture->fields[WEIGHTS].offset + state * mixture->n_components;
}

static double *log_weights_of(const mkv_emission *mixture) {
    return mixture->derived + mixture->n_derived - DERIVED_EACH * n_gaussians(mixture);
}

static mkv_emission components_of(const mkv_emission *mixture) {
    mkv_emission gaussians = *mixture;
    gaussians.n_states = n_gaussians(mixture);
    gaussians.n_parameters = mixture->fields[WEIGHTS].offset;
    for (size_t f = 0; f < WEIGHTS; f++) {
        gaussians.fields[f].rank--;
        gaussians.fields[f].size /= mixture->n_components;
    }
    return gaussians;
}

static mkv_status shape(mkv_emission *mixture, const mkv_emission_spec *spec, mkv_error *error) {
    size_t n_states = mixture->n_states, n = mixture->n_components = spec->n_components;
    if (n == 0 || n > MAX_COMPONENTS || n_states * n > MKV_MAX_STATES)
        return mkv_fail(error, MKV_BAD_MODEL,
                        "a mixture needs \"components\": from 1 to %d, and at most %d in all", MAX_COMPONENTS,
                        MKV_MAX_STATES);
    mixture->n_states *= n;
    mkv_status status = mkv_gaussian.shape(mixture, spec, error);
    mixture->n_states = n_states;
    for (mkv_field_layout *field = mixture->fields; field < mixture->fields + mixture->n_fields; field++) {
        memmove(field->extents + 1, field->extents, field->rank++ * sizeof *field->extents);
        field->extents[0] = n;
        field->axes[0] = MKV_BY_NUMBER;
        field->size *= n;
    }
    mkv_emission_add_field(mixture,
                           (mkv_field_layout){"weights", 1, {n}, {MKV_BY_NUMBER}, .is_distribution = true});
    mixture->n_derived += DERIVED_EACH * n_gaussians(mixture);
    mixture->n_statistics += n_gaussians(mixture);
    mixture->cost = (mixture->cost + 1) * (double)n;
    return status;
}

static const char *prepare(mkv_emission *mixture, size_t *state) {
    for (size_t i = 0; i < n_gaussians(mixture); i++)
        log_weights_of(mixture)[i] = log(weights_of(mixture, 0)[i]);
    mkv_emission gaussians = components_of(mixture);
    const char *fault = mkv_gaussian.prepare(&gaussians, state);
    if (fault)
        *state /= mixture->n_components;
    return fault;
}

static size_t scratch_size(const mkv_emission *mixture, size_t n_rows) {
    mkv_emission gaussians = components_of(mixture);
    return n_rows * gaussians.n_states * MKV_LANES + mkv_gaussian.scratch_size(&gaussians, n_rows);
}

/* Leaves the components' log densities at the start of the scratch, and returns a tile with the rest
 * of it. */
static mkv_observed score_components(const mkv_emission *gaussians, const mkv_observed *observed) {
    mkv_observed rest = *observed;
    rest.scratch += observed->n_rows * gaussians->n_states * MKV_LANES;
    mkv_gaussian.log_density(gaussians, &rest, observed->scratch);
    return rest;
}

static void log_density(const mkv_emission *mixture, const mkv_observed *observed, double *out) {
    mkv_emission gaussians = components_of(mixture);
    score_components(&gaussians, observed);
    mixture->kernels->mixture->combine(log_weights_of(mixture), mixture->n_states, mixture->n_components,
                                       observed->n_rows, observed->scratch, out);
}

static void accumulate(const mkv_emission *mixture, const mkv_observed *observed, const double *weights,
                       double *statistics) {
    mkv_emission gaussians = components_of(mixture);
    mkv_observed rest = score_components(&gaussians, observed);
    mixture->kernels->mixture->apportion(log_weights_of(mixture), mixture->n_states, mixture->n_components,
                                         observed->n_rows, observed->scratch, weights,
                                         statistics + mixture->n_statistics - gaussians.n_states);
    mkv_gaussian.accumulate(&gaussians, &rest, observed->scratch, statistics);
}

static void count(const mkv_emission *mixture, const double *statistics, double *counts) {
    memcpy(counts + mixture->fields[WEIGHTS].offset,
           statistics + mixture->n_statistics - n_gaussians(mixture), n_gaussians(mixture) * sizeof *counts);
}

static bool update(const mkv_emission *mixture, const double *statistics, const mkv_estimation *estimation,
                   double *parameters) {
    mkv_emission gaussians = components_of(mixture);
    return mkv_gaussian.update(&gaussians, statistics, estimation, parameters);
}

static const char *check_prior(const mkv_emission *mixture, const mkv_estimation *estimation,
                               bool *is_bounded) {
    mkv_emission gaussians = components_of(mixture);
    return mkv_gaussian.check_prior(&gaussians, estimation, is_bounded);
}

static double log_prior(const mkv_emission *mixture, const mkv_estimation *estimation) {
    mkv_emission gaussians = components_of(mixture);
    return mkv_gaussian.log_prior(&gaussians, estimation);
}

static bool gradient(const mkv_emission *mixture, const double *statistics, double *gradient) {
    mkv_emission gaussians = components_of(mixture);
    return mkv_gaussian.gradient(&gaussians, statistics, gradient);
}

static size_t original_of(const mkv_emission *mixture, size_t parameter) {
    mkv_emission gaussians = components_of(mixture);
    return mkv_gaussian.original_of(&gaussians, parameter);
}

/* Each component moves to a point drawn from itself. */
static void scatter(const mkv_emission *mixture, size_t state, mkv_random *random, double *parameters) {
    mkv_emission gaussians = components_of(mixture);
    for (size_t i = state * mixture->n_components; i < (state + 1) * mixture->n_components; i++)
        mkv_gaussian.sample(&gaussians, i, random, parameters + i * mixture->n_columns);
}

static void guess(const mkv_emission *mixture, const mkv_column_summary *summaries, double *parameters) {
    mkv_emission gaussians = components_of(mixture);
    mkv_gaussian.guess(&gaussians, summaries, parameters);
    mkv_fill(parameters + gaussians.n_parameters, gaussians.n_states, 1 / (double)mixture->n_components);
}

static void units(const mkv_emission *mixture, double *units) {
    mkv_emission gaussians = components_of(mixture);
    mkv_gaussian.units(&gaussians, units);
}

static size_t widen(const mkv_emission *mixture, const mkv_occupancy *occupancy,
                    const mkv_estimation *estimation, double *parameters, double *narrowest) {
    mkv_emission gaussians = components_of(mixture);
    mkv_occupancy *shares = (mkv_occupancy *)(log_weights_of(mixture) + gaussians.n_states);
    for (size_t i = 0; i < gaussians.n_states; i++) {
        mkv_occupancy whole = occupancy[i / mixture->n_components];
        double weight = weights_of(mixture, 0)[i];
        shares[i] = (mkv_occupancy){whole.steps * weight, whole.is_substantial && weight > 0.4};
    }
    size_t collapsed = mkv_gaussian.widen(&gaussians, shares, estimation, parameters, narrowest);
    return collapsed == MKV_NOWHERE ? collapsed : collapsed / mixture->n_components;
}

static void sample(const mkv_emission *mixture, size_t state, mkv_random *random, double *values) {
    mkv_emission gaussians = components_of(mixture);
    size_t component = mkv_random_choice(random, weights_of(mixture, state), mixture->n_components, 1);
    mkv_gaussian.sample(&gaussians, state * mixture->n_components + component, random, values);
}

static mkv_location locate(const mkv_emission *mixture, size_t state, size_t column, const double *row) {
    mkv_emission gaussians = components_of(mixture);
    size_t first = state * mixture->n_components;
    double mean = 0, variance = 0;
    for (size_t m = 0; m < mixture->n_components; m++)
        mean += weights_of(mixture, state)[m] * mkv_gaussian.locate(&gaussians, first + m, column, row).mean;
    for (size_t m = 0; m < mixture->n_components; m++) {
        mkv_location part = mkv_gaussian.locate(&gaussians, first + m, column, row);
        variance +=
            weights_of(mixture, state)[m] * (part.sd * part.sd + (part.mean - mean) * (part.mean - mean));
    }
    return (mkv_location){mean, sqrt(variance)};
}

static mkv_tails tails(const mkv_emission *mixture, size_t state, size_t column, const double *row,
                       double x) {
    mkv_emission gaussians = components_of(mixture);
    mkv_tails sum = {};
    for (size_t m = 0; m < mixture->n_components; m++)
        mkv_tails_add(&sum, weights_of(mixture, state)[m],
                      mkv_gaussian.tails(&gaussians, state * mixture->n_components + m, column, row, x));
    return sum;
}

const mkv_family mkv_gaussian_mixture = {
    .name = "gaussian-mixture",
    .observes = MKV_REALS,
    .traits = MKV_TAKES_COLUMNS | MKV_TAKES_COVARIANCE | MKV_TAKES_COMPONENTS,
    .shape = shape,
    .prepare = prepare,
    .scratch_size = scratch_size,
    .log_density = log_density,
    .accumulate = accumulate,
    .count = count,
    .update = update,
    .check_prior = check_prior,
    .log_prior = log_prior,
    .gradient = gradient,
    .original_of = original_of,
    .scatter = scatter,
    .guess = guess,
    .units = units,
    .widen = widen,
    .sample = sample,
    .locate = locate,
    .tails = tails,
};
