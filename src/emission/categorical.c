/* One of a list of symbols. `derived` holds the probabilities, then their logs, as tables [symbol][state]
 * with a last row for a missing value. The statistics are expected counts in the same layout. */
#include "base/sum.h"
#include "emission/emission.h"

static size_t table_size(const mkv_emission *emission) {
    return (emission->n_symbols + 1) * emission->n_states;
}

static const double *row_of(const mkv_emission *emission, size_t state) {
    return emission->parameters + state * emission->n_symbols;
}

static mkv_status shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *) {
    mkv_emission_add_field(emission, (mkv_field_layout){.name = "probabilities",
                                                        .rank = 1,
                                                        .extents = {spec->n_symbols},
                                                        .axes = {MKV_BY_SYMBOL},
                                                        .is_distribution = true});
    emission->domain = (mkv_domain){0, (double)spec->n_symbols - 1, true};
    emission->n_derived = 2 * table_size(emission);
    emission->n_statistics = table_size(emission);
    emission->cost = 0.3;
    return MKV_OK;
}

static const char *prepare(mkv_emission *emission, size_t *state) {
    size_t n_states = emission->n_states, n_symbols = emission->n_symbols;
    double *table = emission->derived;
    for (*state = 0; *state < n_states; ++*state)
        for (size_t symbol = 0; symbol <= n_symbols; symbol++)
            table[symbol * n_states + *state] = symbol < n_symbols ? row_of(emission, *state)[symbol] : 1;
    emission->kernels->tile->take_logs(table, table_size(emission), table + table_size(emission));
    return nullptr;
}

static void density(const mkv_emission *emission, const mkv_observed *observed, double *out) {
    emission->kernels->categorical->look_up(emission->derived, emission->n_symbols, emission->n_states,
                                            observed, out);
}

static void log_density(const mkv_emission *emission, const mkv_observed *observed, double *out) {
    emission->kernels->categorical->look_up(emission->derived + table_size(emission), emission->n_symbols,
                                            emission->n_states, observed, out);
}

static void accumulate(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                       double *statistics) {
    emission->kernels->categorical->tally(emission->n_symbols, emission->n_states, observed, weights,
                                          statistics);
}

static void count(const mkv_emission *emission, const double *table, double *counts) {
    for (size_t k = 0; k < emission->n_states; k++)
        for (size_t symbol = 0; symbol < emission->n_symbols; symbol++)
            *counts++ = table[symbol * emission->n_states + k];
}

static void guess(const mkv_emission *emission, const mkv_column_summary *, double *parameters) {
    mkv_fill(parameters, emission->n_parameters, 1 / (double)emission->n_symbols);
}

static void sample(const mkv_emission *emission, size_t state, mkv_random *random, double *values) {
    *values = (double)mkv_random_choice(random, row_of(emission, state), emission->n_symbols, 1);
}

/* Of the symbol's index, which is enough to put states in a stable order. */
static mkv_location locate(const mkv_emission *emission, size_t state, size_t, const double *) {
    double mean = 0;
    for (size_t symbol = 0; symbol < emission->n_symbols; symbol++)
        mean += (double)symbol * row_of(emission, state)[symbol];
    return (mkv_location){mean, 0};
}

static mkv_tails tails(const mkv_emission *emission, size_t state, size_t, const double *, double symbol) {
    return (mkv_tails){row_of(emission, state)[(size_t)symbol]};
}

const mkv_family mkv_categorical = {
    .name = "categorical",
    .observes = MKV_SYMBOLS,
    .shape = shape,
    .prepare = prepare,
    .log_density = log_density,
    .density = density,
    .accumulate = accumulate,
    .count = count,
    .conjugacy = &(const mkv_conjugacy){},
    .guess = guess,
    .sample = sample,
    .locate = locate,
    .tails = tails,
};
