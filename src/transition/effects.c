/* Covariates on the moves, by multinomial logit. `derived` holds the centres, then the log of each state's
 * chance of going on. The statistics are a gradient and a curvature for each state moved from. */
#include "base/algebra.h"
#include "base/distribution.h"
#include "transition/parts.h"

/* A step changes no log odds by more than this, for covariates one sd from their centres. */
constexpr double LONGEST_STEP = 2;

/* A move that is expected less often than this tells nothing of its slopes. */
constexpr double UNUSED = 1e-9;

static size_t sums_size(const mkv_emission *effects) {
    return mkv_logit_sums_size(effects->n_states, effects->inputs.count);
}

static mkv_status shape_given(mkv_emission *effects, const mkv_emission_spec *spec, mkv_error *error) {
    size_t n = effects->n_states;
    if (n > MKV_MAX_VARYING_STATES)
        return mkv_fail(error, MKV_BAD_MODEL, "transitions that vary are limited to %d states",
                        MKV_MAX_VARYING_STATES);
    if (effects->family == &mkv_given_moves && spec->n_covariates != n * n)
        return mkv_fail(error, MKV_BAD_MODEL, "%zu states need %zu columns of transitions, not %zu", n, n * n,
                        spec->n_covariates);
    effects->n_derived = spec->n_covariates + n;
    effects->cost = (double)n * 4;
    return MKV_OK;
}

static mkv_status shape(mkv_emission *effects, const mkv_emission_spec *spec, mkv_error *error) {
    if (spec->n_covariates > MKV_MAX_EFFECTS)
        return mkv_fail(error, MKV_BAD_MODEL, "the transitions take at most %d covariates", MKV_MAX_EFFECTS);
    mkv_emission_add_field(effects, (mkv_field_layout){"slopes",
                                                       2,
                                                       {effects->n_states, spec->n_covariates},
                                                       {MKV_BY_STATE, MKV_BY_INPUT},
                                                       .lowest = -1e150,
                                                       .highest = 1e150});
    effects->n_statistics = effects->n_states * sums_size(effects);
    return shape_given(effects, spec, error);
}

static size_t scratch_size(const mkv_emission *effects, size_t n_rows) {
    return mkv_logit_scratch_size(effects->n_states, effects->inputs.count, n_rows);
}

void mkv_effects_take_end(const mkv_emission *effects, const double *end) {
    for (size_t k = 0; k < effects->n_states; k++)
        effects->derived[effects->inputs.count + k] = end ? log1p(-end[k]) : 0;
}

mkv_logits mkv_effects_compiled(const mkv_emission *effects, const mkv_links *links) {
    return (mkv_logits){effects->n_states,
                        effects->inputs,
                        mkv_effects_centres(effects),
                        effects->n_fields ? effects->parameters : nullptr,
                        links->log_weight,
                        effects->derived + effects->inputs.count};
}

/* The move that the others are measured against: staying, or else the first that is possible. */
static bool has_own_odds(const mkv_emission *effects, size_t from, size_t to) {
    const double *row = effects->moves + from * effects->n_states;
    size_t reference = row[from] > 0 ? from : 0;
    while (row[reference] == 0)
        reference++;
    return row[to] > 0 && to != reference;
}

static size_t original_of(const mkv_emission *effects, size_t parameter) {
    size_t move = parameter / effects->inputs.count;
    return has_own_odds(effects, move / effects->n_states, move % effects->n_states) ? parameter
                                                                                     : MKV_NOWHERE;
}

static const double *gradient_of(const mkv_emission *effects, const double *statistics, size_t move) {
    return statistics + move / effects->n_states * sums_size(effects) +
           move % effects->n_states * (1 + effects->inputs.count);
}

void mkv_effects_pull(const mkv_emission *effects, const double *statistics, const double *counts,
                      double *pull) {
    for (size_t move = 0; move < effects->n_states * effects->n_states; move++)
        pull[move] += fmin(*gradient_of(effects, statistics, move) - counts[move], 0);
}

static bool gradient(const mkv_emission *effects, const double *statistics, double *gradient) {
    for (size_t i = 0, n_inputs = effects->inputs.count; i < effects->n_parameters; i++)
        gradient[i] = gradient_of(effects, statistics, i / n_inputs)[1 + i % n_inputs];
    return true;
}

/* The step for the moves out of one state, as [to][term]. */
typedef struct {
    const mkv_emission *effects;
    size_t from, n_terms, size;
    const double *gradient, *curvature;
    double *step, *lower;
    bool *is_left_out;
} newton;

/* What remains of the gradient in term i, once the row of the transitions has moved. */
static double remaining(const newton *work, size_t i, double gradient, const double *new_row) {
    const double *old_row = work->effects->moves + work->from * work->effects->n_states;
    for (size_t to = 0, j = 0; to < work->effects->n_states; to++, j += work->n_terms)
        if (old_row[to] > 0)
            gradient -= work->curvature[mkv_larger(i, j) * work->size + mkv_smaller(i, j)] *
                        log(new_row[to] / old_row[to]);
    return gradient;
}

/* The row's own steps see to the odds at the means of the covariates. What they have yet to do must not pass
 * for a gradient in the slopes, as it would where a centre lies far from its mean. */
static void find_remaining_gradient(const newton *work, mkv_moves_step row) {
    const mkv_emission *effects = work->effects;
    for (size_t to = 0, first = 0; to < effects->n_states; to++, first += work->n_terms) {
        double undone =
            work->is_left_out[first] ? 0 : remaining(work, first, row.gradient[to], row.probabilities);
        work->step[first] = 0;
        for (size_t input = 0, i = first + 1; input < effects->inputs.count; input++, i++) {
            double offset =
                effects->scales[effects->input_columns[input]].mean - mkv_effects_centres(effects)[input];
            work->step[i] = remaining(work, i, work->gradient[i], row.probabilities) - offset * undone;
        }
    }
}

static void take_step(const newton *work, bool row_is_held, double *row, double *slopes) {
    const mkv_emission *effects = work->effects;
    size_t n = effects->n_states, n_inputs = effects->inputs.count;
    double longest = LONGEST_STEP;
    for (size_t to = 0; to < n; to++) {
        double length = 0;
        for (size_t i = 0; i < n_inputs; i++)
            length +=
                fabs(work->step[to * work->n_terms + 1 + i]) * effects->scales[effects->input_columns[i]].sd;
        longest = fmax(longest, fmax(length, fabs(work->step[to * work->n_terms]) / 2));
    }
    for (size_t to = 0; to < n; to++) {
        const double *step = work->step + to * work->n_terms;
        if (row[to] > 0 && !row_is_held)
            row[to] = fmax(row[to] * exp(*step * LONGEST_STEP / longest), MKV_LEAST_PROBABILITY);
        for (size_t i = 0; i < n_inputs; i++)
            slopes[to * n_inputs + i] += step[1 + i] * LONGEST_STEP / longest;
    }
    if (!row_is_held)
        mkv_normalise(row, n);
}

static void update_row(const newton *work, mkv_moves_step row, const bool *slope_is_held, double *slopes) {
    bool row_is_held = false;
    for (size_t to = 0; to < work->effects->n_states; to++)
        row_is_held |= row.is_held[to];
    for (size_t i = 0; i < work->size; i++) {
        size_t to = i / work->n_terms, term = i % work->n_terms;
        work->is_left_out[i] = !has_own_odds(work->effects, work->from, to) ||
                               work->curvature[(i - term) * (work->size + 1)] < UNUSED ||
                               (term == 0 ? row_is_held : slope_is_held[i - to - 1]);
    }
    find_remaining_gradient(work, row);
    mkv_cholesky_of_some(work->curvature, work->size, 1e-10, work->is_left_out, work->lower);
    mkv_solve_factored(work->lower, work->size, work->step);
    take_step(work, row_is_held, row.probabilities, slopes);
}

bool mkv_effects_update(const mkv_emission *effects, const double *statistics, mkv_moves_step moves,
                        const bool *slope_is_held, double *slopes) {
    size_t n = effects->n_states, n_terms = 1 + effects->inputs.count, size = n * n_terms,
           n_slopes = size - n;
    mkv_arena arena = {};
    newton work = {effects,
                   .n_terms = n_terms,
                   .size = size,
                   .step = mkv_arena_doubles(&arena, size),
                   .lower = mkv_arena_doubles(&arena, size * size),
                   .is_left_out = mkv_arena_take(&arena, size, sizeof(bool))};
    bool ok = !arena.failed;
    for (; ok && work.from < n; work.from++) {
        work.gradient = statistics + work.from * sums_size(effects);
        work.curvature = work.gradient + size;
        size_t first = work.from * n;
        mkv_moves_step row = {moves.probabilities + first, moves.gradient + first, moves.is_held + first};
        update_row(&work, row, slope_is_held + work.from * n_slopes, slopes + work.from * n_slopes);
    }
    mkv_arena_free(&arena);
    return ok;
}

static void guess(const mkv_emission *effects, const mkv_column_summary *, double *slopes) {
    mkv_fill(slopes, effects->n_parameters, 0);
}

static void units(const mkv_emission *effects, double *units) {
    for (size_t i = 0; i < effects->n_parameters; i++)
        units[i] = 1 / effects->scales[effects->input_columns[i % effects->inputs.count]].sd;
}

const mkv_family mkv_effects = {
    .name = "effects",
    .traits = MKV_TAKES_INPUTS,
    .is_inexact = true,
    .shape = shape,
    .scratch_size = scratch_size,
    .gradient = gradient,
    .original_of = original_of,
    .guess = guess,
    .units = units,
};

const mkv_family mkv_given_moves = {
    .name = "transition_columns", .traits = MKV_TAKES_INPUTS, .shape = shape_given};
