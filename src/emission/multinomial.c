/* Counts of outcomes, a column for each, given their total. Without one of them the total is unknown, so a
 * step with any count missing is missing as a whole. `derived` holds the logs of the probabilities. */
#include "base/sum.h"
#include "emission/emission.h"

static mkv_status shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error) {
    if (emission->n_columns < 2)
        return mkv_fail(error, MKV_BAD_MODEL,
                        "a multinomial emission needs a column for each of two or more outcomes");
    mkv_emission_add_field(
        emission, (mkv_field_layout){"probabilities", 1, {emission->n_columns}, .is_distribution = true});
    emission->n_trials = spec->n_trials;
    emission->domain = (mkv_domain){0, MKV_LARGEST_COUNT, true};
    emission->n_derived = emission->n_parameters;
    emission->n_statistics = emission->n_parameters * sizeof(mkv_moments) / sizeof(double);
    emission->cost = 1 + (double)emission->n_columns;
    return MKV_OK;
}

static const char *prepare(mkv_emission *emission, size_t *) {
    for (size_t i = 0; i < emission->n_parameters; i++)
        emission->derived[i] = log(emission->parameters[i]);
    return nullptr;
}

static size_t scratch_size(const mkv_emission *emission, size_t n_rows) {
    return n_rows * emission->n_columns * MKV_LANES;
}

/* A missing step becomes one of no trials, which is certain and counts for nothing. */
static mkv_observed without_gaps(const mkv_emission *emission, const mkv_observed *observed) {
    if (!observed->has_missing)
        return *observed;
    emission->kernels->tile->copy_whole_steps(observed, emission->n_columns, 0, observed->scratch);
    return (mkv_observed){
        .values = observed->scratch, .n_rows = observed->n_rows, .stride = emission->n_columns};
}

static void log_density(const mkv_emission *emission, const mkv_observed *observed, double *out) {
    mkv_observed whole = without_gaps(emission, observed);
    emission->kernels->counts->multinomial(emission->parameters, emission->derived, emission->n_states,
                                           emission->n_columns, &whole, out);
}

static void accumulate(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                       double *statistics) {
    mkv_observed whole = without_gaps(emission, observed);
    mkv_gaussians origin = {.n_states = emission->n_states, .n_columns = emission->n_columns};
    emission->kernels->independent->add_moments(&origin, &whole, weights, statistics);
}

static void count(const mkv_emission *emission, const double *statistics, double *counts) {
    for (size_t i = 0; i < emission->n_parameters; i++)
        counts[i] = ((const mkv_moments *)statistics)[i].first;
}

static void guess(const mkv_emission *emission, const mkv_column_summary *, double *parameters) {
    mkv_fill(parameters, emission->n_parameters, 1 / (double)emission->n_columns);
}

static const char *lacks(const mkv_emission *emission) {
    return emission->n_trials ? nullptr : "a fixed number of \"trials\"";
}

/* Each outcome takes its share of the trials that the earlier ones left. */
static void sample(const mkv_emission *emission, size_t state, mkv_random *random, double *values) {
    const double *probabilities = emission->parameters + state * emission->n_columns;
    double trials = (double)emission->n_trials, rest = 0;
    for (size_t d = emission->n_columns; d-- > 0;)
        values[d] = rest += probabilities[d];
    for (size_t d = 0; d < emission->n_columns; d++) {
        values[d] = values[d] > 0 ? mkv_random_binomial(random, trials, probabilities[d] / values[d]) : 0;
        trials -= values[d];
    }
}

static mkv_location locate(const mkv_emission *emission, size_t state, size_t column, const double *) {
    double trials = fmax((double)emission->n_trials, 1),
           chance = emission->parameters[state * emission->n_columns + column];
    return (mkv_location){trials * chance, sqrt(trials * chance * fmax(1 - chance, 0))};
}

/* A row that is there tells its own trials. */
static mkv_tails tails(const mkv_emission *emission, size_t state, size_t column, const double *row,
                       double x) {
    double trials = mkv_total(row, emission->n_columns);
    return mkv_binomial_tails(isnan(trials) ? (double)emission->n_trials : trials,
                              emission->parameters[state * emission->n_columns + column], x);
}

const mkv_family mkv_multinomial = {
    .name = "multinomial",
    .observes = MKV_COUNTS,
    .traits = MKV_TAKES_COLUMNS | MKV_TAKES_TRIALS,
    .shape = shape,
    .prepare = prepare,
    .scratch_size = scratch_size,
    .log_density = log_density,
    .accumulate = accumulate,
    .count = count,
    .guess = guess,
    .lacks = lacks,
    .sample = sample,
    .locate = locate,
    .tails = tails,
};
