/* What comes next: the states, and what they will show. */
#include "base/error.h"
#include "base/sum.h"
#include "infer/infer.h"

#include <string.h>

mkv_status mkv_forecast(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                        size_t n_steps, double *forecast, mkv_error *error) {
    size_t n = model->n_states, n_sequences = mkv_data_n_sequences(data);
    mkv_arena arena = {0};
    mkv_job job = {.goal = MKV_GOAL_SCORE,
                   .last_beliefs = mkv_arena_doubles(&arena, mkv_times(n_sequences, n))};
    mkv_status status = arena.failed ? mkv_no_memory(error) : mkv_run_job(model, data, options, &job, error);
    for (size_t sequence = 0; !status && sequence < n_sequences; sequence++) {
        const double *belief = job.last_beliefs + sequence * n;
        for (size_t step = 0; step < n_steps; step++, belief = forecast, forecast += n) {
            if (step == 0 && mkv_data_length(data, sequence) == 0)
                memcpy(forecast, mkv_model_start(model), n * sizeof *forecast);
            else
                mkv_transitions_advance(&model->transitions, belief, forecast);
            mkv_normalise(forecast, n);
        }
    }
    mkv_arena_free(&arena);
    return status;
}

/* One column's distribution, mixed over the states. */
typedef struct {
    const mkv_emission *emission;
    size_t column; /* within the emission */
    const double *weights;
} mixture;

static mkv_status mixture_of(const mkv_model *model, const double *weights, size_t column, bool wants_symbols,
                             mixture *mixed, mkv_error *error) {
    if (column >= model->n_columns || model->columns[column].kind == MKV_LOG_LIKELIHOODS ||
        (model->columns[column].kind == MKV_SYMBOLS) != wants_symbols) {
        mkv_fail(error, MKV_BAD_ARGUMENT, "the model's column %zu does not hold %s", column,
                 wants_symbols ? "symbols" : "numbers");
        return MKV_BAD_ARGUMENT;
    }
    const mkv_emission *emission = mkv_model_emission_of(model, column);
    *mixed = (mixture){emission, column - emission->first_column, weights};
    return mkv_emission_check_complete(emission, error);
}

static double probability_of(mixture mixed, double x) {
    double sum = 0;
    for (size_t k = 0; k < mixed.emission->n_states; k++)
        if (mixed.weights[k] > 0)
            sum += mixed.weights[k] * mixed.emission->family->probability(mixed.emission, k, mixed.column, x);
    return sum;
}

/* The least x with P(value <= x) >= share, by bisection. Chebyshev's inequality gives the bracket. */
static double quantile_of(mixture mixed, double share) {
    double reach = 1 / sqrt(fmin(share, 1 - share)), below = INFINITY, above = -INFINITY,
           narrowest = INFINITY;
    for (size_t k = 0; k < mixed.emission->n_states; k++) {
        mkv_location location = mixed.emission->family->locate(mixed.emission, k, mixed.column);
        below = fmin(below, location.mean - reach * location.sd);
        above = fmax(above, location.mean + reach * location.sd);
        narrowest = fmin(narrowest, location.sd);
    }
    bool whole = mixed.emission->domain.whole;
    if (whole) {
        below = floor(below) - 1;
        above = ceil(above);
    }
    for (;;) {
        double middle = whole ? floor((below + above) / 2) : (below + above) / 2;
        if (middle <= below || middle >= above || above - below < 1e-14 * narrowest)
            return above;
        *(probability_of(mixed, middle) >= share ? &above : &below) = middle;
    }
}

mkv_status mkv_expect_number(const mkv_model *model, const double *state_probabilities, size_t column,
                             double level, mkv_interval *interval, mkv_error *error) {
    mixture mixed;
    mkv_status status = mixture_of(model, state_probabilities, column, false, &mixed, error);
    if (status)
        return status;
    if (!(level > 0 && level <= 1 - 1e-12))
        return mkv_fail(error, MKV_BAD_ARGUMENT, "the level of an interval must be between 0 and 1, not %g",
                        level);
    *interval = (mkv_interval){0, quantile_of(mixed, (1 - level) / 2), quantile_of(mixed, (1 + level) / 2)};
    for (size_t k = 0; k < model->n_states; k++)
        interval->mean +=
            mixed.weights[k] * mixed.emission->family->locate(mixed.emission, k, mixed.column).mean;
    return MKV_OK;
}

mkv_status mkv_expect_symbols(const mkv_model *model, const double *state_probabilities, size_t column,
                              double *probabilities, mkv_error *error) {
    mixture mixed;
    mkv_status status = mixture_of(model, state_probabilities, column, true, &mixed, error);
    for (size_t symbol = 0; !status && symbol < mixed.emission->n_symbols; symbol++)
        probabilities[symbol] = probability_of(mixed, (double)symbol);
    return status;
}
