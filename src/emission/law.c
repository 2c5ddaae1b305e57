/* `derived` holds each state's terms, then room in which the states pose as Gaussians to be tested for
 * collapse. */
#include "emission/law.h"

#include "emission/gaussian.h"

#include <string.h>

/* For each state: a mean and a variance, the same widened, a prior of zero on both, and whether both are
 * held. */
constexpr int ROOM_TO_WIDEN = 7;

static const mkv_law *law_of(const mkv_emission *emission) {
    return emission->family->law;
}

static char *terms_of(const mkv_emission *emission, size_t state) {
    return (char *)emission->derived + state * law_of(emission)->terms_size;
}

/* A Bernoulli has one. */
static double fixed_trials(const mkv_emission *emission) {
    return fmax((double)emission->n_trials, 1);
}

static void values_of(const mkv_emission *emission, size_t state, const double *row, double *values) {
    memset(values, 0, MKV_LAW_VALUES * sizeof *values);
    mkv_gather_state(emission, state, emission->parameters, sizeof *values, values);
    values[MKV_TRIALS] = emission->inputs.count == 0 ? fixed_trials(emission)
                         : row ? row[*emission->inputs.at]
                               : fmax(emission->scales[*emission->input_columns].mean, 1);
}

static void store_within_limits(const mkv_emission *emission, size_t state, double *values,
                                double *parameters) {
    for (size_t f = 0; f < emission->n_fields; f++)
        values[f] = mkv_clamp(values[f], emission->fields[f].lowest, emission->fields[f].highest);
    mkv_scatter_state(emission, state, values, parameters);
}

mkv_status mkv_law_shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error) {
    const mkv_law *law = law_of(emission);
    for (size_t f = 0; f < MKV_TRIALS && law->fields[f].name; f++)
        mkv_emission_add_field(emission, law->fields[f]);
    emission->domain = law->domain;
    emission->n_derived = emission->n_states * (law->terms_size / sizeof(double) + ROOM_TO_WIDEN);
    emission->n_statistics = emission->n_states * sizeof(mkv_law_sums) / sizeof(double);
    emission->cost = law->cost;
    emission->n_trials = spec->n_trials;
    if ((emission->family->traits & MKV_TAKES_TRIALS) && (spec->n_trials > 0) + spec->n_covariates != 1)
        return mkv_fail(error, MKV_BAD_MODEL,
                        "a %s emission needs \"trials\": a number, or the name of a column",
                        emission->family->name);
    if (spec->n_trials > 0)
        emission->domain.highest = (double)spec->n_trials;
    return MKV_OK;
}

const char *mkv_law_prepare(mkv_emission *emission, size_t *state) {
    for (*state = 0; *state < emission->n_states; ++*state) {
        double values[MKV_LAW_VALUES];
        values_of(emission, *state, nullptr, values);
        law_of(emission)->derive(values, terms_of(emission, *state));
    }
    return nullptr;
}

size_t mkv_law_scratch(const mkv_emission *, size_t n_rows) {
    return mkv_law_scratch_size(n_rows);
}

static mkv_laws compiled(const mkv_emission *emission) {
    return (mkv_laws){emission->n_states, law_of(emission)->terms_size, terms_of(emission, 0),
                      fixed_trials(emission), emission->inputs};
}

void mkv_law_log_density(const mkv_emission *emission, const mkv_observed *observed, double *out) {
    mkv_laws laws = compiled(emission);
    emission->kernels->laws[law_of(emission)->kernels]->log_density(&laws, observed, out);
}

void mkv_law_accumulate(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                        double *statistics) {
    mkv_laws laws = compiled(emission);
    emission->kernels->laws[law_of(emission)->kernels]->add_sums(&laws, observed, weights,
                                                                 (mkv_law_sums *)statistics);
}

static void set_least_sd(const mkv_law *law, double least, double *values) {
    mkv_location now = law->locate(values);
    if (!(now.sd >= least))
        law->match((mkv_location){now.mean, least}, values);
}

/* A constant column has no resolution to go by, but a positive one has a size. */
static double least_sd_of(const mkv_law *law, const mkv_column_summary *summary) {
    if (summary->is_constant && law->domain.lowest >= 0 && summary->mean > 0)
        return 1e-3 * fmin(summary->mean, law->domain.highest - summary->mean);
    return sqrt(fmax(summary->least_variance, summary->held_variance));
}

bool mkv_law_update(const mkv_emission *emission, const double *statistics, const mkv_estimation *estimation,
                    double *parameters) {
    const mkv_law *law = law_of(emission);
    double least_sd = least_sd_of(law, estimation->summaries);
    for (size_t k = 0; k < emission->n_states; k++) {
        mkv_law_sums sums = ((const mkv_law_sums *)statistics)[k];
        double values[MKV_LAW_VALUES];
        bool is_held[MKV_LAW_VALUES] = {};
        if (law->fields->is_chance) {
            sums.of[0] += estimation->prior_sum[k];
            sums.of[1] += estimation->prior_weight[k];
        }
        /* A trace of weight would only shrink a state onto the nearest value. */
        if (sums.weight + estimation->prior_weight[k] < 1e-10)
            continue;
        values_of(emission, k, nullptr, values);
        mkv_gather_state(emission, k, estimation->is_held, sizeof *is_held, is_held);
        law->update(&sums, is_held, values);
        store_within_limits(emission, k, values, parameters);
        if (!law->domain.whole && !is_held[law->spread_field])
            set_least_sd(law, least_sd, values);
        store_within_limits(emission, k, values, parameters);
    }
    return true;
}

bool mkv_law_gradient(const mkv_emission *emission, const double *statistics, double *gradient) {
    for (size_t k = 0; k < emission->n_states; k++) {
        double values[MKV_LAW_VALUES], own[MKV_LAW_VALUES];
        values_of(emission, k, nullptr, values);
        law_of(emission)->gradient(values, (const mkv_law_sums *)statistics + k, own);
        mkv_scatter_state(emission, k, own, gradient);
    }
    return true;
}

void mkv_law_guess(const mkv_emission *emission, const mkv_column_summary *summaries, double *parameters) {
    double values[MKV_LAW_VALUES];
    values_of(emission, 0, nullptr, values);
    memset(values, 0, MKV_TRIALS * sizeof *values);
    law_of(emission)->match((mkv_location){summaries->mean, sqrt(summaries->variance)}, values);
    for (size_t k = 0; k < emission->n_states; k++)
        store_within_limits(emission, k, values, parameters);
}

void mkv_law_units(const mkv_emission *emission, double *units) {
    const mkv_law *law = law_of(emission);
    for (size_t k = 0; k < emission->n_states; k++) {
        double values[MKV_LAW_VALUES], own[MKV_LAW_VALUES];
        values_of(emission, k, nullptr, values);
        memcpy(own, values, sizeof own);
        *own = law->locate(values).sd;
        if (law->units)
            law->units(values, own);
        mkv_scatter_state(emission, k, own, units);
    }
}

size_t mkv_law_widen(const mkv_emission *emission, const mkv_occupancy *occupancy,
                     const mkv_estimation *estimation, double *parameters, double *narrowest) {
    const mkv_law *law = law_of(emission);
    size_t n = emission->n_states;
    if (law->domain.whole)
        return MKV_NOWHERE;
    double *moments = memset(terms_of(emission, n), 0, ROOM_TO_WIDEN * n * sizeof(double)),
           *widened = moments + 2 * n;
    bool *is_held = (bool *)(moments + 6 * n);
    for (size_t k = 0; k < n; k++) {
        double sd = mkv_clamp(mkv_law_locate(emission, k, 0, nullptr).sd, 1e-125, 1e125);
        moments[n + k] = widened[n + k] = sd * sd;
        is_held[n + k] = estimation->is_held[law->spread_field * n + k];
    }
    mkv_emission gaussians = {.n_states = n,
                              .n_columns = 1,
                              .form = MKV_DIAGONAL,
                              .fields = {{.size = 1}, {.offset = n, .size = 1}},
                              .parameters = moments};
    mkv_estimation as_gaussians = {estimation->summaries, moments + 4 * n, nullptr, (bool[2]){}, is_held};
    size_t collapsed = mkv_gaussian_widen(&gaussians, occupancy, &as_gaussians, widened, narrowest);
    for (size_t k = 0; k < n; k++)
        if (widened[n + k] > moments[n + k]) {
            double values[MKV_LAW_VALUES];
            values_of(emission, k, nullptr, values);
            set_least_sd(law, sqrt(widened[n + k]), values);
            store_within_limits(emission, k, values, parameters);
        }
    return collapsed;
}

void mkv_law_sample(const mkv_emission *emission, size_t state, mkv_random *random, double *row) {
    double values[MKV_LAW_VALUES];
    const mkv_law *law = law_of(emission);
    values_of(emission, state, row, values);
    *row = mkv_clamp(law->sample(values, random), law->domain.lowest, law->domain.highest);
}

mkv_location mkv_law_locate(const mkv_emission *emission, size_t state, size_t, const double *row) {
    double values[MKV_LAW_VALUES];
    values_of(emission, state, row, values);
    return law_of(emission)->locate(values);
}

mkv_tails mkv_law_tails(const mkv_emission *emission, size_t state, size_t, const double *row, double x) {
    double values[MKV_LAW_VALUES];
    values_of(emission, state, row, values);
    return law_of(emission)->tails(values, x);
}
