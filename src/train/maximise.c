/* The M-step. */
#include "base/distribution.h"
#include "train/step.h"

#include <string.h>

static bool has_pull(const mkv_model *model) {
    return model->fields[MKV_START_FIELD].is_implied || (model->effects && model->effects->n_fields);
}

bool mkv_climber_count(mkv_climber *climber) {
    const mkv_model *model = climber->model;
    size_t n = model->n_states;
    memcpy(climber->counts, climber->statistics, n * sizeof(double));
    mkv_transitions_count(&model->transitions, climber->statistics + n, climber->counts + n);
    MKV_EACH_PART (part, model)
        if (part->family->count)
            part->family->count(part, climber->statistics + part->statistics_at,
                                climber->counts + part->parameters_at);
    if (!has_pull(model))
        return true;
    mkv_fill(climber->pull, model->transitions.n_moves, 0);
    if (model->effects)
        mkv_effects_pull(model->effects, climber->statistics + model->effects->statistics_at,
                         climber->counts + n, climber->pull);
    return !model->fields[MKV_START_FIELD].is_implied ||
           mkv_stationary_pull(&model->transitions, mkv_model_start(model), climber->counts, climber->pull);
}

/* One distribution. A count is below zero for an entry that is not estimated. */
typedef struct {
    size_t size;
    double *values, *counts;
    double share; /* that the held entries leave */
} estimate;

static double total_count(estimate row) {
    double total = 0;
    for (size_t i = 0; i < row.size; i++)
        total += row.counts[i] > 0 ? row.counts[i] : 0;
    return total;
}

/* A pull upwards adds to a count, and one downwards divides it, so that none turns negative. Counts in
 * proportion to the row damp the step where the pulls outweigh the moves. At the maximum, none of this
 * changes the row. Leaves in `pull` the gradient in each move's log odds. */
static void apply_pull(estimate row, double *pull) {
    double mean_pull = 0, damping = 0, steps = total_count(row);
    for (size_t i = 0; i < row.size; i++)
        mean_pull += row.counts[i] >= 0 ? pull[i] / row.share : 0;
    for (size_t i = 0; i < row.size; i++)
        damping += row.counts[i] >= 0 ? fabs(pull[i] - row.values[i] * mean_pull) : 0;
    double total = steps + damping;
    for (size_t i = 0; total > 0 && i < row.size; i++) {
        double own = pull[i] - row.values[i] * mean_pull, part = row.values[i] / row.share;
        pull[i] = row.counts[i] >= 0 ? row.counts[i] - part * steps + own : 0;
        if (row.counts[i] >= 0)
            row.counts[i] =
                (row.counts[i] + damping * part + fmax(own, 0)) / (1 + fmax(-own, 0) / total / part);
    }
}

/* A zero stays zero, except in an emission that has a prior for it. A row with no data stays as it is. */
static void estimate_distribution(const mkv_climber *climber, const mkv_distribution *place,
                                  const bool *is_held, double *parameters) {
    const double *prior = climber->training->prior_sum + place->offset;
    estimate row = {place->count, parameters + place->offset, climber->counts + place->offset, 0};
    bool any_held = false;
    for (size_t i = 0; i < row.size; i++) {
        bool is_possible = row.values[i] > 0 || (place->field >= MKV_CHAIN_FIELDS && prior[i] > 0);
        row.counts[i] = is_possible && !is_held[place->offset + i] ? fmax(row.counts[i] + prior[i], 0) : -1;
        row.share += is_held[place->offset + i] ? row.values[i] : 0;
        any_held |= is_held[place->offset + i];
    }
    row.share = any_held ? fmax(1 - row.share, MKV_LEAST_PROBABILITY) : 1;
    if (place->field == MKV_TRANSITIONS_FIELD && has_pull(climber->model))
        apply_pull(row, climber->pull + place->offset - climber->model->n_states);
    double total = total_count(row);
    for (size_t i = 0; total >= MKV_NO_WEIGHT && i < row.size; i++)
        if (row.counts[i] >= 0)
            row.values[i] = row.counts[i] > total * MKV_LEAST_PROBABILITY ? row.counts[i] / total * row.share
                                                                          : MKV_LEAST_PROBABILITY;
}

/* A leap may have moved a given entry, with the rest of its row. */
static void restore_held(const mkv_climber *climber, const bool *is_held, double *parameters) {
    const mkv_model *shape = climber->training->model;
    for (const mkv_parameter_field *field = shape->fields; field < shape->fields + shape->n_fields; field++) {
        const double *kept =
            field->is_given && !field->is_implied ? shape->parameters : climber->model->parameters;
        size_t end = memchr(is_held + field->offset, true, field->count) ? field->offset + field->count : 0;
        for (size_t i = field->offset; i < end; i++)
            parameters[i] = is_held[i] ? kept[i] : parameters[i];
    }
}

bool mkv_climber_maximise(mkv_climber *climber, unsigned parts, double *parameters) {
    const mkv_model *model = climber->model;
    const mkv_training *training = climber->training;
    const bool *is_frozen = parts & MKV_THAWED ? training->none_frozen : training->is_frozen;
    const bool *is_held = parts & MKV_THAWED ? training->none_frozen : training->is_held;
    memcpy(parameters, model->parameters, model->n_parameters * sizeof *parameters);
    bool ok = mkv_climber_count(climber);
    MKV_EACH_PART (part, model) {
        mkv_estimation estimation = mkv_estimation_for(training, part);
        estimation.is_frozen = is_frozen + part->fields_at;
        estimation.is_held = is_held + part->parameters_at;
        if (part->family->update && part->n_fields && (parts & model->fields[part->fields_at].part))
            ok = ok && part->family->update(part, climber->statistics + part->statistics_at, &estimation,
                                            parameters + part->parameters_at);
    }
    restore_held(climber, is_held, parameters);
    MKV_EACH_DISTRIBUTION (row, model)
        if (!is_frozen[row->field] && (parts & model->fields[row->field].part))
            estimate_distribution(climber, row, is_held, parameters);
    const mkv_emission *effects = model->effects;
    if (ok && effects && effects->n_fields && (parts & MKV_TRANSITIONS))
        ok = mkv_effects_update(
            effects, climber->statistics + effects->statistics_at,
            (mkv_moves_step){parameters + model->n_states, climber->pull, is_held + model->n_states},
            is_held + effects->parameters_at, parameters + effects->parameters_at);
    return ok;
}
