#include "train/start.h"

#include "base/sum.h"
#include "train/labelling.h"

#include <string.h>

constexpr int STEPS_TO_SETTLE = 3;

static double between(mkv_random *random, double low, double high) {
    return low * pow(high / low, mkv_random_uniform(random));
}

static void blend(double *values, const double *towards, size_t count, double share) {
    for (size_t i = 0; i < count; i++)
        values[i] += share * (towards[i] - values[i]);
}

static bool estimate_known(mkv_climber *climber, const mkv_view *view, const int32_t *labels,
                           double *parameters) {
    mkv_climber_load(climber, parameters);
    return mkv_accumulate_known(climber->model, &view->sample, (mkv_known_weights){.states = labels},
                                climber->statistics) &&
           mkv_climber_maximise(climber, MKV_EMISSIONS | MKV_THAWED, parameters);
}

/* Draws emissions a little towards the data as a whole, so that no symbol is ruled out and no state starts
 * collapsed. Some starts are barely drawn, which keeps narrow neighbours apart. Variational Bayes commits to
 * its first assignments, so its spreads start as wide as the data. */
static void soften(const mkv_training *training, mkv_random *random, double *parameters) {
    const mkv_model *model = training->model;
    MKV_EACH_EMISSION (emission, model) {
        bool counts_outcomes = emission->fields->is_distribution || emission->fields->is_chance,
             is_sharp = mkv_random_below(random, 4) == 0;
        double share = counts_outcomes ? between(random, 0.03, 0.6)
                       : is_sharp      ? between(random, 1e-12, 1e-3)
                                       : between(random, 1e-3, 0.1);
        for (size_t f = 0; f < emission->n_fields; f++) {
            const mkv_parameter_field *field = &model->fields[emission->fields_at + f];
            blend(parameters + field->offset, model->parameters + field->offset, field->count,
                  f > 0 && training->options.variational ? 1 : share);
        }
    }
}

static void reset_state(const mkv_model *guesses, size_t state, double *parameters) {
    MKV_EACH_EMISSION (emission, guesses)
        MKV_EACH_FIELD (field, emission) {
            size_t offset = emission->parameters_at + field->offset + state * field->size;
            if (emission->family->scatter)
                memcpy(parameters + offset, guesses->parameters + offset, field->size * sizeof *parameters);
        }
}

/* Estimates the emissions of `states`, which are those that `labels` names; nullptr is all of them. */
static bool estimate_emissions(mkv_climber *climber, const mkv_view *view, const int32_t *labels,
                               const size_t *states, size_t n_states, mkv_random *random,
                               double *parameters) {
    for (size_t i = 0; states && i < n_states; i++)
        reset_state(climber->training->model, states[i], parameters);
    bool ok = estimate_known(climber, view, labels, parameters), needs_steps = false;
    mkv_climber_load(climber, parameters);
    MKV_EACH_PART (part, climber->model) {
        for (size_t i = 0; part->family->scatter && i < n_states; i++)
            part->family->scatter(part, states ? states[i] : i, random, parameters + part->parameters_at);
        needs_steps |=
            part->n_columns > 0 && (part->family->scatter || part->family->is_inexact || part->family->inner);
    }
    for (int step = 0; ok && needs_steps && step < STEPS_TO_SETTLE; step++)
        ok = estimate_known(climber, view, labels, parameters);
    soften(climber->training, random, parameters);
    return ok;
}

/* States that start alike would stay alike for ever. */
static void jitter(const mkv_model *model, mkv_random *random, double *parameters) {
    double strength = between(random, 0.1, 1);
    MKV_EACH_DISTRIBUTION (row, model) {
        for (size_t i = 0; row->field != MKV_START_FIELD && i < row->count; i++)
            parameters[row->offset + i] *= exp(strength * (2 * mkv_random_uniform(random) - 1));
        mkv_normalise(parameters + row->offset, row->count);
    }
}

static void restore_given(const mkv_model *shape, double *parameters) {
    for (const mkv_parameter_field *field = shape->fields; field < shape->fields + shape->n_fields; field++)
        if (field->is_given)
            memcpy(parameters + field->offset, shape->parameters + field->offset,
                   field->count * sizeof *parameters);
    MKV_EACH_EMISSION (emission, shape)
        if (!mkv_needs_starts(shape, emission))
            memcpy(parameters + emission->parameters_at, emission->parameters,
                   emission->n_parameters * sizeof *parameters);
}

bool mkv_start_afresh(mkv_climber *climber, mkv_random *random, double *parameters) {
    const mkv_model *shape = climber->training->model;
    const mkv_data *data = climber->sweep.data;
    size_t n = shape->n_states;
    bool has_given_moves = shape->fields[MKV_TRANSITIONS_FIELD].is_given;
    mkv_arena arena = {};
    mkv_view view = mkv_view_new(shape, data, climber->training->summaries, random, &arena);
    int32_t *labels = mkv_arena_zeros(&arena, view.points.n_points, sizeof *labels);
    memcpy(parameters, shape->parameters, shape->n_parameters * sizeof *parameters);
    bool ok = !arena.failed && mkv_label_view(shape, data, &view, random, labels) &&
              estimate_emissions(climber, &view, labels, nullptr, n, random, parameters);
    mkv_arena_free(&arena);

    double leaving = view.reach == 0 && mkv_random_below(random, 2) ? 1 : between(random, 0.05, 0.5);
    for (size_t from = 0; !has_given_moves && !shape->durations && from < n; from++)
        for (size_t to = 0; to < n; to++)
            parameters[n + from * n + to] = leaving / (double)n + (from == to ? 1 - leaving : 0);
    jitter(shape, random, parameters);
    restore_given(shape, parameters);
    return ok;
}

void mkv_start_from_pilot(const mkv_training *training, mkv_random *random, double *parameters) {
    const mkv_model *shape = training->model, *pilot = training->pilot;
    const mkv_transitions *moves = &shape->transitions;
    memcpy(parameters, shape->parameters, shape->n_parameters * sizeof *parameters);
    for (size_t e = 0; e < shape->n_emissions; e++)
        memcpy(parameters + shape->emissions[e].parameters_at, pilot->emissions[e].parameters,
               shape->emissions[e].n_parameters * sizeof *parameters);
    for (size_t k = 0; k < shape->n_states; k++) {
        double *row = parameters + shape->n_states + moves->row_start[k];
        double leaving =
            fmax(1 - mkv_model_transition(pilot, k, k), 1 / (double)shape->durations->longest_stay);
        size_t count = moves->row_start[k + 1] - moves->row_start[k];
        for (size_t i = 0; i < count; i++)
            row[i] *= mkv_model_transition(pilot, k, moves->target[moves->row_start[k] + i]) / leaving + 0.01;
        mkv_normalise(row, count);
        double stay = (random ? between(random, 0.6, 2) : 1) / leaving;
        mkv_durations_set_mean(shape->durations, k, fmax(stay, 1.1),
                               parameters + shape->durations->parameters_at);
    }
}

typedef struct {
    size_t given_up, split;
} exchange;

static size_t draw_state(mkv_random *random, const double *weights, size_t n) {
    double total = mkv_total(weights, n);
    bool at_random = mkv_random_below(random, 3) == 0 || !(total > 0 && isfinite(total));
    return at_random ? mkv_random_below(random, n) : mkv_random_choice(random, weights, n, total);
}

static exchange choose_exchange(mkv_parent parent, size_t n, double *scatter, double *merge_cost,
                                mkv_random *random) {
    double *redundancy = merge_cost;
    /* With many states, only a sharp preference finds the one bad pair. */
    double sharpness = between(random, 1, 6);
    for (size_t k = 0; k < n; k++) {
        redundancy[k] = pow(merge_cost[k] + 1e-9, -fmin(sharpness, 2));
        double size = parent.candidate->at.occupancy[k].steps + 1;
        scatter[k] = size * pow(scatter[k] / size, sharpness);
    }
    size_t collapsed = parent.candidate->collapsed_state;
    exchange chosen = {.given_up = collapsed != MKV_NOWHERE && mkv_random_below(random, 2)
                                       ? collapsed
                                       : draw_state(random, redundancy, n)};
    scatter[chosen.given_up] = 0;
    do
        chosen.split = draw_state(random, scatter, n);
    while (chosen.split == chosen.given_up);
    return chosen;
}

/* Shares the rows of the split state between the two, and unlabels all others. */
static bool relabel(mkv_points points, exchange chosen, mkv_random *random, int32_t *labels,
                    int32_t *halves) {
    bool takes_both = mkv_random_below(random, 4) == 0;
    size_t n_points = points.n_points, width = points.n_dimensions;
    points.n_points = 0;
    for (size_t i = 0; i < n_points; i++) {
        if (labels[i] == (int32_t)chosen.split || (takes_both && labels[i] == (int32_t)chosen.given_up))
            memmove(points.coordinates + points.n_points++ * width, points.coordinates + i * width,
                    width * sizeof(double));
        else
            labels[i] = -1;
    }
    if (!mkv_cluster(points, 2, random, halves))
        return false;
    for (size_t i = 0; i < n_points; i++)
        if (labels[i] >= 0)
            labels[i] = (int32_t)(*halves++ ? chosen.given_up : chosen.split);
    return true;
}

/* Both halves come and go as the split state did. */
static void split_transitions(double *transitions, size_t n, exchange chosen, mkv_random *random) {
    size_t a = chosen.given_up, b = chosen.split;
    double staying = transitions[b * n + b], crossing = mkv_random_below(random, 2) ? 0.5 : 0.1;
    memcpy(transitions + a * n, transitions + b * n, n * sizeof *transitions);
    for (size_t from = 0; from < n; from++)
        transitions[from * n + a] = transitions[from * n + b] /= 2;
    transitions[a * n + a] = transitions[b * n + b] = staying * (1 - crossing);
    transitions[a * n + b] = transitions[b * n + a] = staying * crossing;
}

static void stretch_stays(mkv_climber *climber, mkv_parent parent, mkv_random *random, double *parameters) {
    const mkv_emission *durations = climber->model->durations;
    double shared = between(random, 0.4, 2.5);
    memcpy(parameters, parent.candidate->at.parameters, climber->model->n_parameters * sizeof *parameters);
    mkv_climber_load(climber, parameters);
    for (size_t k = 0; k < durations->n_states; k++)
        mkv_durations_set_mean(
            durations, k, fmax(mkv_durations_mean(durations, k) * shared * between(random, 0.7, 1.4), 1.1),
            parameters + durations->parameters_at);
}

bool mkv_start_from(mkv_climber *climber, mkv_parent parent, mkv_random *random, double *parameters) {
    const mkv_model *shape = climber->training->model;
    size_t n = shape->n_states;
    if (shape->durations && mkv_random_below(random, 2)) {
        stretch_stays(climber, parent, random, parameters);
        return true;
    }
    mkv_arena arena = {};
    mkv_view view = mkv_view_new(shape, climber->sweep.data, climber->training->summaries, random, &arena);
    int32_t *labels = mkv_arena_zeros(&arena, view.points.n_points, sizeof *labels);
    int32_t *halves = mkv_arena_zeros(&arena, view.points.n_points, sizeof *halves);
    double *scatter = mkv_arena_doubles(&arena, n), *merge_cost = mkv_arena_doubles(&arena, n);
    for (size_t i = 0; !arena.failed && i < view.points.n_points; i++)
        if (parent.path[view.rows[i]] != MKV_NOWHERE) /* a row that only supplies lags has no state */
            labels[i] = (int32_t)parent.path[view.rows[i]];
    memcpy(parameters, parent.candidate->at.parameters, shape->n_parameters * sizeof *parameters);

    bool ok = !arena.failed && mkv_assess_clusters(view.points, n, labels, scatter, merge_cost);
    if (ok) {
        exchange chosen = choose_exchange(parent, n, scatter, merge_cost, random);
        ok = relabel(view.points, chosen, random, labels, halves) &&
             estimate_emissions(climber, &view, labels, (size_t[]){chosen.given_up, chosen.split}, 2, random,
                                parameters);
        split_transitions(parameters + n, n, chosen, random);
        /* Whatever the parent had ruled out becomes possible again. */
        memcpy(parameters, shape->parameters, n * sizeof *parameters);
        blend(parameters + n, shape->parameters + n, n * n, between(random, 0.01, 0.3));
        jitter(shape, random, parameters);
        if (shape->effects)
            mkv_fill(parameters + shape->effects->parameters_at, shape->effects->n_parameters, 0);
    }
    mkv_arena_free(&arena);
    return ok;
}
