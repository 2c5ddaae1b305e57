#include "train/order.h"

#include <math.h>
#include <string.h>

/* Differences below this many sds could be down to where EM stopped. */
static const double INDISTINCT = 1e-3;

static bool comes_before(const mkv_model *model, size_t a, size_t b) {
    for (size_t key = 0; key < 2 * model->n_columns; key++) {
        size_t column = key % model->n_columns;
        const mkv_emission *emission = mkv_model_emission_of(model, column);
        mkv_location first = emission->family->locate(emission, a, column - emission->first_column);
        mkv_location second = emission->family->locate(emission, b, column - emission->first_column);
        double gap = key < model->n_columns ? second.mean - first.mean : second.sd - first.sd;
        if (fabs(gap) > INDISTINCT * fmin(first.sd, second.sd))
            return gap > 0;
    }
    return mkv_model_transition(model, a, a) > mkv_model_transition(model, b, b);
}

static void permute(double *to, const double *from, const size_t *order, size_t n_states, size_t size) {
    for (size_t k = 0; k < n_states; k++)
        memcpy(to + k * size, from + order[k] * size, size * sizeof *to);
}

bool mkv_order_states(mkv_model *model, size_t *order) {
    size_t n = model->n_states;
    for (size_t k = 0; k < n; k++) {
        size_t place = k;
        for (; place > 0 && comes_before(model, k, order[place - 1]); place--)
            order[place] = order[place - 1];
        order[place] = k;
    }

    mkv_arena arena = {0};
    double *old = mkv_arena_doubles(&arena, model->n_parameters), *parameters = model->parameters;
    if (!old)
        return false;
    memcpy(old, parameters, model->n_parameters * sizeof *old);
    permute(parameters, old, order, n, 1);
    for (size_t from = 0; from < n; from++)
        permute(parameters + n + from * n, old + n + order[from] * n, order, n, 1);
    for (const mkv_emission *emission = model->emissions; emission < model->emissions + model->n_emissions;
         emission++)
        for (const mkv_field_layout *field = emission->fields; field < emission->fields + emission->n_fields;
             field++) {
            size_t offset = emission->parameters_at + field->offset;
            permute(parameters + offset, old + offset, order, n, field->size);
        }
    mkv_arena_free(&arena);
    return true;
}
