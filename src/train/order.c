#include "train/order.h"

#include <math.h>
#include <string.h>

/* Differences below this many sds could be down to where EM stopped. */
constexpr double INDISTINCT = 1e-3;

static bool comes_before(const mkv_model *model, size_t a, size_t b) {
    const mkv_emission *last = &model->emissions[model->n_emissions - 1];
    size_t n_observed = last->first_column + last->n_columns;
    for (size_t key = 0; key < 2 * n_observed; key++) {
        size_t column = key % n_observed;
        const mkv_emission *emission = mkv_model_emission_of(model, column);
        mkv_location first = emission->family->locate(emission, a, column - emission->first_column, nullptr);
        mkv_location second = emission->family->locate(emission, b, column - emission->first_column, nullptr);
        double gap = key < n_observed ? second.mean - first.mean : second.sd - first.sd;
        if (fabs(gap) > INDISTINCT * fmin(first.sd, second.sd))
            return gap > 0;
    }
    return mkv_model_transition(model, a, a) > mkv_model_transition(model, b, b);
}

static void permute(double *to, const double *from, const size_t *order, size_t n_states, size_t size) {
    for (size_t k = 0; k < n_states; k++)
        memcpy(to + k * size, from + order[k] * size, size * sizeof *to);
}

static void permute_moves(double *to, const double *from, const size_t *order, size_t n_states, size_t size) {
    for (size_t k = 0; k < n_states; k++)
        permute(to + k * n_states * size, from + order[k] * n_states * size, order, n_states, size);
}

static void swap_components(const mkv_emission *emission, size_t a, size_t b, double *parameters) {
    MKV_EACH_FIELD (field, emission) {
        size_t size = field->size / emission->n_components;
        for (double *values = parameters + field->offset, *end = values + size; values < end; values++) {
            double kept = values[a * size];
            values[a * size] = values[b * size];
            values[b * size] = kept;
        }
    }
}

/* By the first entry of the first field, which is a mean. */
static void order_components(const mkv_emission *emission, double *parameters) {
    size_t n = emission->n_components;
    for (size_t i = 0; i < emission->n_states * n; i++)
        for (size_t at = i, size = emission->fields->size / n;
             at % n && parameters[at * size] < parameters[(at - 1) * size]; at--)
            swap_components(emission, at - 1, at, parameters);
}

bool mkv_states_are_interchangeable(const mkv_model *model) {
    size_t n = model->n_states;
    for (size_t f = MKV_CHAIN_FIELDS; f < model->n_fields; f++)
        if (model->fields[f].is_given)
            return false;
    bool are_alike = model->transitions.is_dense && !model->fields[MKV_TRANSITIONS_FIELD].is_implied;
    bool is_stationary = model->fields[MKV_START_FIELD].is_implied;
    MKV_EACH_EMISSION (emission, model)
        are_alike &= emission->family->locate != nullptr;
    for (size_t from = 0; are_alike && from < n; from++)
        for (size_t to = 0; to < n; to++)
            are_alike &= (is_stationary || model->parameters[to] == model->parameters[0]) &&
                         mkv_model_transition(model, from, to) == mkv_model_transition(model, 0, from != to);
    return are_alike;
}

size_t *mkv_order_states(mkv_model *model, mkv_arena *arena) {
    size_t n = model->n_states, *order = mkv_arena_take(arena, n, sizeof *order);
    double *old = mkv_arena_doubles(arena, model->n_parameters), *parameters = model->parameters;
    if (arena->failed)
        return nullptr;
    for (size_t k = 0; k < n; k++) {
        size_t place = k;
        for (; place > 0 && comes_before(model, k, order[place - 1]); place--)
            order[place] = order[place - 1];
        order[place] = k;
    }

    MKV_EACH_EMISSION (emission, model)
        order_components(emission, parameters + emission->parameters_at);
    memcpy(old, parameters, model->n_parameters * sizeof *old);
    permute(parameters, old, order, n, 1);
    permute_moves(parameters + n, old + n, order, n, 1);
    MKV_EACH_PART (emission, model)
        MKV_EACH_FIELD (field, emission) {
            size_t offset = emission->parameters_at + field->offset;
            if (*field->axes == MKV_BY_STATE)
                permute_moves(parameters + offset, old + offset, order, n, field->size / n);
            else
                permute(parameters + offset, old + offset, order, n, field->size);
        }
    return order;
}
