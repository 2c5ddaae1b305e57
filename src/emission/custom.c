/* A family that calls back to its user, one state at a time and on plain rows. `derived` holds each state's
 * fields end to end. */
#include "base/sum.h"
#include "emission/emission.h"

#include <string.h>

static size_t state_size(const mkv_emission *emission) {
    return emission->n_parameters / emission->n_states;
}

static const double *own_of(const mkv_emission *emission, size_t state) {
    return emission->derived + state * state_size(emission);
}

static mkv_field_layout layout_of(mkv_custom_field field) {
    bool has_limits = field.lowest < field.highest;
    mkv_range range = !has_limits || isinf(field.lowest) ? MKV_ANY_NUMBER
                      : isinf(field.highest)             ? MKV_ABOVE_LOWEST
                                                         : MKV_BETWEEN_LIMITS;
    return (mkv_field_layout){field.name,
                              field.size > 0,
                              {field.size},
                              {MKV_BY_NUMBER},
                              .range = range,
                              .lowest = has_limits ? field.lowest : -INFINITY,
                              .highest = has_limits ? field.highest : INFINITY};
}

static mkv_status shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error) {
    const mkv_custom_family *custom = spec->custom;
    if (!custom->name || !custom->log_density)
        return mkv_fail(error, MKV_BAD_MODEL, "a custom family needs a name and a log_density");
    for (size_t f = 0; f < MKV_MAX_FIELDS && custom->fields[f].name; f++)
        mkv_emission_add_field(emission, layout_of(custom->fields[f]));
    emission->domain = custom->is_discrete ? (mkv_domain){0, MKV_LARGEST_COUNT, true}
                                           : (mkv_domain){-MKV_LARGEST_REAL, MKV_LARGEST_REAL};
    emission->n_derived = emission->n_parameters;
    emission->n_statistics = emission->n_states * custom->n_statistics;
    emission->cost = 10;
    return MKV_OK;
}

static const char *prepare(mkv_emission *emission, size_t *state) {
    for (*state = 0; *state < emission->n_states; ++*state)
        mkv_gather_state(emission, *state, emission->parameters, sizeof(double),
                         emission->derived + *state * state_size(emission));
    return nullptr;
}

static size_t scratch_size(const mkv_emission *emission, size_t n_rows) {
    return (emission->n_columns + 2) * n_rows * MKV_LANES;
}

/* A tile's whole rows, where each came from, and a number for each. */
typedef struct {
    mkv_custom_rows rows;
    size_t *cells; /* in a tile [row][state][lane], for state 0 */
    double *numbers;
} gathered;

static gathered gather_rows(const mkv_emission *emission, const mkv_observed *observed) {
    size_t n = emission->n_columns, capacity = observed->n_rows * MKV_LANES;
    double *values = observed->scratch;
    gathered found = {{values, 0, n}, (size_t *)(values + capacity * n), values + capacity * (n + 1)};
    for (size_t row = 0; row < observed->n_rows; row++)
        for (size_t lane = 0; lane < MKV_LANES; lane++) {
            for (size_t d = 0; d < n; d++)
                values[d] = observed->values[(row * observed->stride + d) * MKV_LANES + lane];
            if (isnan(mkv_total(values, n)))
                continue;
            found.cells[found.rows.n_rows++] = row * emission->n_states * MKV_LANES + lane;
            values += n;
        }
    return found;
}

/* A result that is NaN or infinite counts as impossible. */
static void log_density(const mkv_emission *emission, const mkv_observed *observed, double *out) {
    gathered found = gather_rows(emission, observed);
    mkv_fill(out, observed->n_rows * emission->n_states * MKV_LANES, 0);
    for (size_t k = 0; found.rows.n_rows > 0 && k < emission->n_states; k++) {
        emission->custom->log_density(emission->custom->context, own_of(emission, k), found.rows,
                                      found.numbers);
        for (size_t i = 0; i < found.rows.n_rows; i++)
            out[found.cells[i] + k * MKV_LANES] =
                found.numbers[i] <= MKV_LARGEST_REAL ? found.numbers[i] : -INFINITY;
    }
}

static void accumulate(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                       double *statistics) {
    const mkv_custom_family *custom = emission->custom;
    gathered found = gather_rows(emission, observed);
    for (size_t k = 0; found.rows.n_rows > 0 && k < emission->n_states; k++) {
        for (size_t i = 0; i < found.rows.n_rows; i++)
            found.numbers[i] = weights[found.cells[i] + k * MKV_LANES];
        custom->accumulate(custom->context, own_of(emission, k), found.rows, found.numbers,
                           statistics + k * custom->n_statistics);
    }
}

/* A result that is not a number, as from a state with no data, leaves the state as it was. */
static bool update(const mkv_emission *emission, const double *statistics, const mkv_estimation *estimation,
                   double *parameters) {
    const mkv_custom_family *custom = emission->custom;
    size_t size = state_size(emission);
    mkv_arena arena = {};
    double *own = mkv_arena_doubles(&arena, size);
    bool *is_held = mkv_arena_take(&arena, size, sizeof *is_held), ok = !arena.failed;
    for (size_t k = 0; ok && k < emission->n_states; k++) {
        mkv_gather_state(emission, k, estimation->is_held, sizeof *is_held, is_held);
        custom->update(custom->context, statistics + k * custom->n_statistics, is_held,
                       memcpy(own, own_of(emission, k), size * sizeof *own));
        if (isfinite(mkv_total(own, size)))
            mkv_scatter_state(emission, k, own, parameters);
    }
    MKV_EACH_FIELD (field, emission)
        for (size_t i = field->offset; i < field->offset + emission->n_states * field->size; i++)
            parameters[i] = mkv_clamp(parameters[i], field->lowest, field->highest);
    mkv_arena_free(&arena);
    return ok;
}

static bool gradient(const mkv_emission *emission, const double *statistics, double *gradient) {
    const mkv_custom_family *custom = emission->custom;
    mkv_arena arena = {};
    double *own = mkv_arena_doubles(&arena, state_size(emission));
    for (size_t k = 0; own && k < emission->n_states; k++) {
        custom->gradient(custom->context, own_of(emission, k), statistics + k * custom->n_statistics, own);
        mkv_scatter_state(emission, k, own, gradient);
    }
    mkv_arena_free(&arena);
    return own != nullptr;
}

/* Out of memory, it leaves numbers that the model will refuse. */
static void guess(const mkv_emission *emission, const mkv_column_summary *summaries, double *parameters) {
    size_t n = emission->n_columns;
    mkv_arena arena = {};
    double *moments = mkv_arena_doubles(&arena, 2 * n + state_size(emission));
    mkv_fill(parameters, emission->n_parameters, NAN);
    for (size_t d = 0; moments && d < n; d++) {
        moments[d] = summaries[d].mean;
        moments[n + d] = summaries[d].variance;
    }
    if (moments)
        emission->custom->guess(emission->custom->context, moments, moments + n, n, moments + 2 * n);
    for (size_t k = 0; moments && k < emission->n_states; k++)
        mkv_scatter_state(emission, k, moments + 2 * n, parameters);
    mkv_arena_free(&arena);
}

/* The distance to a limit or, with none, the spread of the data. */
static void units(const mkv_emission *emission, double *units) {
    MKV_EACH_FIELD (field, emission)
        for (size_t i = field->offset; i < field->offset + emission->n_states * field->size; i++) {
            double room =
                fmin(emission->parameters[i] - field->lowest, field->highest - emission->parameters[i]);
            units[i] = isinf(room) ? emission->scales[emission->first_column].sd : room;
        }
}

static double draw_uniform(void *random) {
    return mkv_random_uniform(random);
}

static void sample(const mkv_emission *emission, size_t state, mkv_random *random, double *row) {
    emission->custom->sample(emission->custom->context, own_of(emission, state), draw_uniform, random, row);
}

static mkv_location locate(const mkv_emission *emission, size_t state, size_t column, const double *) {
    mkv_location location;
    emission->custom->locate(emission->custom->context, own_of(emission, state), column, &location.mean,
                             &location.sd);
    return location;
}

static mkv_tails tails(const mkv_emission *emission, size_t state, size_t column, const double *, double x) {
    double below = emission->custom->cdf(emission->custom->context, own_of(emission, state), column, x);
    return (mkv_tails){below, 1 - below};
}

const mkv_family *mkv_family_of_custom(const mkv_custom_family *custom, mkv_arena *arena) {
    bool learns = custom->guess && custom->accumulate && custom->update;
    mkv_family *family = mkv_arena_take(arena, 1, sizeof *family);
    if (family)
        *family = (mkv_family){.name = custom->name,
                               .observes = custom->is_discrete ? MKV_COUNTS : MKV_REALS,
                               .traits = MKV_TAKES_COLUMNS,
                               .is_inexact = true,
                               .shape = shape,
                               .prepare = prepare,
                               .scratch_size = scratch_size,
                               .log_density = log_density,
                               .accumulate = custom->accumulate ? accumulate : nullptr,
                               .update = learns ? update : nullptr,
                               .gradient = custom->accumulate && custom->gradient ? gradient : nullptr,
                               .guess = learns ? guess : nullptr,
                               .units = units,
                               .sample = custom->sample ? sample : nullptr,
                               .locate = custom->locate ? locate : nullptr,
                               .tails = custom->locate && custom->cdf ? tails : nullptr};
    return family;
}
