/* Gaussians whose means are linear in covariates and in the emission's own earlier values.
 *
 * It is a Gaussian emission, with intercepts for means, that has "coefficients" as well. The statistics are
 * joint moments of the inputs and the errors. After the Gaussian's derived values come the centres of those,
 * then a covariance for them, from which the kernel fills in errors that are missing. */
#include "base/algebra.h"
#include "base/distribution.h"
#include "emission/gaussian.h"

#include <string.h>

constexpr int COEFFICIENTS = 2;

/* An input that the earlier ones determine this closely keeps its coefficient. */
constexpr double COLLINEAR = 1e-11;

static size_t n_joint(const mkv_emission *emission) {
    return emission->inputs.count + emission->n_columns;
}

static double *centres_of(const mkv_emission *emission, size_t state) {
    size_t n = n_joint(emission);
    return emission->derived + emission->n_derived - emission->n_states * n * (n + 1) + state * n;
}

static size_t coefficients_at(const mkv_emission *emission, size_t state, size_t column) {
    return emission->fields[COEFFICIENTS].offset +
           (state * emission->n_columns + column) * emission->inputs.count;
}

static mkv_status shape(mkv_emission *emission, const mkv_emission_spec *spec, mkv_error *error) {
    size_t n_inputs = emission->inputs.count, n = n_joint(emission);
    if (n_inputs == 0 || n_inputs > MKV_MAX_INPUTS)
        return mkv_fail(error, MKV_BAD_MODEL,
                        "a regression needs \"covariates\" or \"lags\", giving from 1 to %d inputs",
                        MKV_MAX_INPUTS);
    mkv_status status = mkv_gaussian.shape(emission, spec, error);
    emission->fields->name = "intercepts";
    emission->fields->takes_prior = false;
    mkv_emission_add_field(emission, (mkv_field_layout){"coefficients",
                                                        2,
                                                        {emission->n_columns, n_inputs},
                                                        {MKV_BY_COLUMN, MKV_BY_INPUT},
                                                        .lowest = -1e150,
                                                        .highest = 1e150});
    emission->n_derived += emission->n_states * n * (n + 1);
    emission->n_statistics = emission->n_states * mkv_joint_moments_size(n);
    emission->cost += 0.1 * (double)(n * n);
    return status;
}

static const char *prepare(mkv_emission *emission, size_t *state) {
    size_t n_inputs = emission->inputs.count, n_columns = emission->n_columns, n = n_joint(emission);
    double *covariance = centres_of(emission, emission->n_states);
    mkv_fill(covariance, emission->n_states * n * n, 0);
    for (size_t k = 0; k < emission->n_states; k++, covariance += n * n) {
        for (size_t i = 0; i < n_inputs; i++) {
            centres_of(emission, k)[i] = emission->scales[emission->input_columns[i]].mean;
            covariance[i * (n + 1)] = 1;
        }
        for (size_t d = 0; d < n_columns; d++) {
            const double *variance = emission->parameters + mkv_gaussian_variance_at(emission, k, d);
            size_t n_earlier = mkv_gaussian_is_correlated(emission) ? d : 0;
            centres_of(emission, k)[n_inputs + d] = emission->parameters[k * n_columns + d];
            memcpy(covariance + (n_inputs + d) * (n + 1) - n_earlier, variance - n_earlier,
                   (n_earlier + 1) * sizeof *variance);
        }
    }
    return mkv_gaussian.prepare(emission, state);
}

static size_t scratch_size(const mkv_emission *emission, size_t n_rows) {
    return mkv_regression_scratch_size(n_joint(emission), n_rows);
}

static mkv_regressions compiled(const mkv_emission *emission) {
    return (mkv_regressions){emission->inputs,
                             emission->parameters + coefficients_at(emission, 0, 0),
                             mkv_gaussian_compiled(emission),
                             {emission->n_states, n_joint(emission), centres_of(emission, 0),
                              centres_of(emission, emission->n_states)},
                             mkv_gaussian_is_correlated(emission)};
}

static void log_density(const mkv_emission *emission, const mkv_observed *observed, double *out) {
    mkv_regressions lines = compiled(emission);
    emission->kernels->regression->log_density(&lines, observed, out);
}

static void accumulate(const mkv_emission *emission, const mkv_observed *observed, const double *weights,
                       double *statistics) {
    mkv_regressions lines = compiled(emission);
    emission->kernels->regression->add_moments(&lines, observed, weights, statistics);
}

static void recentre(const mkv_emission *emission, const double *shifts, double *statistics) {
    size_t n = n_joint(emission), n_inputs = emission->inputs.count;
    for (size_t k = 0; k < emission->n_states; k++, statistics += mkv_joint_moments_size(n)) {
        double weight = *statistics, *first = statistics + 1, *second = first + n;
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j <= i && j < n_inputs; j++)
                second[i * n + j] +=
                    first[i] * shifts[j] + (i < n_inputs ? shifts[i] * (first[j] + weight * shifts[j]) : 0);
        for (size_t i = 0; i < n_inputs; i++)
            first[i] += weight * shifts[i];
    }
}

/* Least squares for one state, over the terms 1 and each input, then the errors. */
typedef struct {
    const mkv_emission *emission;
    size_t n_terms, size; /* and with the errors */
    double *products;     /* [size][size] */
    double *changes;      /* [column][term] */
    double *matrix, *lower;
    bool *is_left_out;
    double *errors; /* the statistics of a Gaussian, for all states */
    mkv_arena arena;
} squares;

static squares squares_new(const mkv_emission *emission) {
    size_t n_terms = 1 + emission->inputs.count, size = 1 + n_joint(emission), n = emission->n_columns;
    squares work = {emission, n_terms, size};
    work.products = mkv_arena_doubles(&work.arena, size * size);
    work.changes = mkv_arena_zeros(&work.arena, n * n_terms, sizeof(double));
    work.matrix = mkv_arena_doubles(&work.arena, n_terms * n_terms);
    work.lower = mkv_arena_doubles(&work.arena, n_terms * n_terms);
    work.is_left_out = mkv_arena_take(&work.arena, n_terms, sizeof(bool));
    work.errors =
        mkv_arena_zeros(&work.arena, emission->n_states * mkv_joint_moments_size(n), sizeof(double));
    return work;
}

/* Unless `is_centred`, the inputs get their centres back. */
static void read_products(const squares *work, const double *statistics, size_t state, bool is_centred) {
    size_t size = work->size, n = size - 1;
    const double *own = statistics + state * mkv_joint_moments_size(n),
                 *centres = centres_of(work->emission, state);
    double *products = work->products;
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++)
            products[i * size + j] = products[j * size + i] =
                j == 0 ? own[i] : own[size + (i - 1) * n + j - 1];
    for (size_t i = 1; !is_centred && i < work->n_terms; i++) {
        for (size_t j = 0; j < size; j++)
            products[i * size + j] += centres[i - 1] * products[j];
        for (size_t j = 0; j < size; j++)
            products[j * size + i] += centres[i - 1] * products[j * size];
    }
}

/* The sum of a column's changed error, times term or error j as it was. */
static double left_with(const squares *work, size_t column, size_t j) {
    double sum = work->products[(work->n_terms + column) * work->size + j];
    for (size_t i = 0; i < work->n_terms; i++)
        sum -= work->changes[column * work->n_terms + i] * work->products[i * work->size + j];
    return sum;
}

/* The moments of the errors after the changes, as the Gaussian family keeps them. */
static void write_errors(const squares *work, size_t state) {
    size_t n = work->emission->n_columns;
    bool is_correlated = mkv_gaussian_is_correlated(work->emission);
    double *joint = work->errors + state * mkv_joint_moments_size(n);
    for (size_t d = 0; d < n; d++)
        for (size_t e = is_correlated ? 0 : d; e <= d; e++) {
            mkv_moments sums = {*work->products, left_with(work, d, 0),
                                left_with(work, d, work->n_terms + e)};
            for (size_t i = 0; i < work->n_terms; i++)
                sums.second -= work->changes[e * work->n_terms + i] * left_with(work, d, i);
            if (e == d)
                sums.second =
                    fmax(sums.second, 1e-14 * work->products[(work->n_terms + d) * (work->size + 1)]);
            if (is_correlated) {
                joint[0] = sums.weight;
                joint[1 + d] = sums.first;
                joint[1 + n + d * n + e] = sums.second;
            } else {
                ((mkv_moments *)work->errors)[state * n + d] = sums;
            }
        }
}

static size_t parameter_of(const mkv_emission *emission, size_t state, size_t column, size_t term) {
    return term == 0 ? state * emission->n_columns + column
                     : coefficients_at(emission, state, column) + term - 1;
}

/* Correlated columns have the same terms free, so each can be solved by itself. An intercept that is held
 * lies at inputs of zero, and they cannot then be centred. */
static void update_state(const squares *work, const double *statistics, const bool *is_held, size_t k,
                         double *parameters) {
    const mkv_emission *emission = work->emission;
    size_t n_terms = work->n_terms;
    bool is_centred = true;
    for (size_t d = 0; d < emission->n_columns; d++)
        is_centred &= !is_held[parameter_of(emission, k, d, 0)];
    read_products(work, statistics, k, is_centred);
    for (size_t d = 0; d < emission->n_columns; d++) {
        double *changes = work->changes + d * n_terms;
        for (size_t i = 0; i < n_terms; i++) {
            memcpy(work->matrix + i * n_terms, work->products + i * work->size, n_terms * sizeof(double));
            work->is_left_out[i] =
                is_held[parameter_of(emission, k, d, i)] || *work->products < MKV_NO_WEIGHT;
            changes[i] = work->products[i * work->size + n_terms + d];
        }
        mkv_cholesky_of_some(work->matrix, n_terms, COLLINEAR, work->is_left_out, work->lower);
        mkv_solve_factored(work->lower, n_terms, changes);
        for (size_t i = 0; i < n_terms; i++) {
            parameters[parameter_of(emission, k, d, i)] += changes[i];
            parameters[parameter_of(emission, k, d, 0)] -=
                is_centred && i > 0 ? changes[i] * centres_of(emission, k)[i - 1] : 0;
        }
    }
    write_errors(work, k);
}

static bool update(const mkv_emission *emission, const double *statistics, const mkv_estimation *estimation,
                   double *parameters) {
    squares work = squares_new(emission);
    for (size_t k = 0; !work.arena.failed && k < emission->n_states; k++)
        update_state(&work, statistics, estimation->is_held, k, parameters);
    mkv_emission moved = *emission;
    mkv_estimation spreads_alone = *estimation;
    moved.parameters = parameters;
    spreads_alone.is_frozen = (bool[]){true, estimation->is_frozen[1]};
    bool ok = !work.arena.failed && mkv_gaussian_update(&moved, work.errors, &spreads_alone, parameters);
    mkv_arena_free(&work.arena);
    return ok;
}

static const char *check_rules(const mkv_emission *emission, const mkv_estimation *estimation,
                               bool *is_bounded) {
    for (size_t k = 0; mkv_gaussian_is_correlated(emission) && k < emission->n_states; k++)
        for (size_t d = 1; d < emission->n_columns; d++)
            for (size_t i = 0; i <= emission->inputs.count; i++)
                if (estimation->is_held[parameter_of(emission, k, d, i)] !=
                    estimation->is_held[parameter_of(emission, k, 0, i)])
                    return "correlated columns must have the same coefficients frozen";
    return mkv_gaussian_check_prior(emission, estimation, is_bounded);
}

static bool gradient(const mkv_emission *emission, const double *statistics, double *gradient) {
    squares work = squares_new(emission);
    for (size_t k = 0; !work.arena.failed && k < emission->n_states; k++) {
        read_products(&work, statistics, k, false);
        write_errors(&work, k);
        mkv_fill(gradient + coefficients_at(emission, k, 0), emission->fields[COEFFICIENTS].size, 0);
        for (size_t pair = 0, n = emission->n_columns; pair < n * n; pair++) {
            double precision = mkv_gaussian_precision(emission, k, pair / n, pair % n);
            for (size_t i = 1; i < work.n_terms; i++)
                gradient[parameter_of(emission, k, pair / n, i)] += precision * left_with(&work, pair % n, i);
        }
    }
    bool ok = !work.arena.failed && mkv_gaussian_gradient(emission, work.errors, gradient);
    mkv_arena_free(&work.arena);
    return ok;
}

/* The Gaussian's guess leaves the coefficients at zero. */
static void guess(const mkv_emission *emission, const mkv_column_summary *summaries, double *parameters) {
    mkv_gaussian.guess(emission, summaries, parameters);
}

static void units(const mkv_emission *emission, double *units) {
    mkv_gaussian.units(emission, units);
    for (size_t cell = 0; cell < emission->n_states * emission->n_columns; cell++)
        for (size_t i = 0; i < emission->inputs.count; i++) {
            mkv_location scale = emission->scales[emission->input_columns[i]];
            units[coefficients_at(emission, 0, cell) + i] = units[cell] / hypot(scale.mean, scale.sd);
        }
}

static size_t intercept_of(const mkv_emission *emission, size_t parameter, mkv_location *input) {
    if (parameter < coefficients_at(emission, 0, 0))
        return MKV_NOWHERE;
    size_t place = parameter - coefficients_at(emission, 0, 0);
    *input = emission->scales[emission->input_columns[place % emission->inputs.count]];
    return place / emission->inputs.count;
}

static double inputs_part(const mkv_emission *emission, size_t state, size_t column, const double *row) {
    double sum = 0;
    for (size_t i = 0; i < emission->inputs.count; i++)
        sum += emission->parameters[coefficients_at(emission, state, column) + i] *
               (row ? row[emission->inputs.at[i]] : emission->scales[emission->input_columns[i]].mean);
    return sum;
}

static void sample(const mkv_emission *emission, size_t state, mkv_random *random, double *row) {
    mkv_gaussian.sample(emission, state, random, row);
    for (size_t d = 0; d < emission->n_columns; d++)
        row[d] += inputs_part(emission, state, d, row);
}

static mkv_location locate(const mkv_emission *emission, size_t state, size_t column, const double *row) {
    mkv_location location = mkv_gaussian.locate(emission, state, column, row);
    location.mean += inputs_part(emission, state, column, row);
    return location;
}

static mkv_tails tails(const mkv_emission *emission, size_t state, size_t column, const double *row,
                       double x) {
    return mkv_gaussian.tails(emission, state, column, row, x - inputs_part(emission, state, column, row));
}

const mkv_family mkv_regression = {
    .name = "regression",
    .observes = MKV_REALS,
    .traits = MKV_TAKES_COLUMNS | MKV_TAKES_COVARIANCE | MKV_TAKES_INPUTS,
    .shape = shape,
    .prepare = prepare,
    .scratch_size = scratch_size,
    .log_density = log_density,
    .accumulate = accumulate,
    .recentre = recentre,
    .update = update,
    .check_prior = check_rules,
    .log_prior = mkv_gaussian_log_prior,
    .gradient = gradient,
    .original_of = mkv_gaussian_original_of,
    .guess = guess,
    .units = units,
    .intercept_of = intercept_of,
    .widen = mkv_gaussian_widen,
    .sample = sample,
    .locate = locate,
    .tails = tails,
};
