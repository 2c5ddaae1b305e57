/* The leap is Varadhan and Roland's squared extrapolation (SQUAREM). Its length is measured in each
 * parameter's own unit, so that it does not depend on those of the data. */
#include "train/leap.h"

#include "base/distribution.h"

#include <string.h>

/* A leap shrinks a probability, or any distance to a limit, to no less than this share of itself. */
constexpr double STEEPEST_FALL = 0.03;

constexpr double SMALL = 1e-3;
constexpr double REVIVED = 1e-5;

void mkv_find_units(const mkv_model *model, double *units) {
    MKV_EACH_PART (emission, model)
        if (emission->family->units)
            emission->family->units(emission, units + emission->parameters_at);
    MKV_EACH_DISTRIBUTION (row, model)
        for (size_t i = row->offset; i < row->offset + row->count; i++)
            /* The start rests on one step of each sequence, so it must not steer the rest. */
            units[i] = row->field == MKV_START_FIELD ? INFINITY : sqrt(model->parameters[i]);
}

double mkv_leap_length(const mkv_model *model, mkv_iterates iterates, double *units) {
    mkv_find_units(model, units);
    double speed = 0, acceleration = 0;
    for (size_t i = 0; i < model->n_parameters; i++) {
        if (!(units[i] > 0))
            continue;
        double step = (iterates.second[i] - iterates.first[i]) / units[i];
        double change = (iterates.third[i] - iterates.second[i]) / units[i] - step;
        speed += step * step;
        acceleration += change * change;
    }
    return acceleration > 0 ? sqrt(speed / acceleration) : 1;
}

static double within_limits(const mkv_field_layout *field, double current, double wanted) {
    if (field->range != MKV_ANY_NUMBER)
        wanted = fmax(wanted, field->lowest + STEEPEST_FALL * (current - field->lowest));
    if (field->range == MKV_BETWEEN_LIMITS)
        wanted = fmin(wanted, fmax(current, field->highest - fmax(STEEPEST_FALL * (field->highest - current),
                                                                  0x1p-52 * fabs(field->highest))));
    return field->lowest < field->highest ? mkv_clamp(wanted, field->lowest, field->highest) : wanted;
}

void mkv_leap(const mkv_model *model, mkv_iterates iterates, double length, double *parameters) {
    for (size_t i = 0; i < model->n_parameters; i++) {
        double step = iterates.second[i] - iterates.first[i];
        double change = iterates.third[i] - iterates.second[i] - step;
        parameters[i] = iterates.first[i] + length * (2 * step + length * change);
    }
    MKV_EACH_PART (part, model)
        MKV_EACH_FIELD (field, part)
            for (size_t i = part->parameters_at + field->offset, end = i + part->n_states * field->size;
                 i < end; i++)
                parameters[i] = within_limits(field, iterates.third[i], parameters[i]);
    MKV_EACH_DISTRIBUTION (row, model) {
        bool has_moved = false;
        for (size_t i = row->offset; i < row->offset + row->count; i++) {
            parameters[i] = fmax(parameters[i], STEEPEST_FALL * iterates.third[i]);
            has_moved |= parameters[i] != iterates.first[i];
        }
        /* A frozen row keeps its bits. */
        if (has_moved)
            mkv_normalise(parameters + row->offset, row->count);
    }
}

static bool lift(const double *current, const double *next, size_t offset, size_t count, double *parameters) {
    bool any = false;
    for (size_t i = offset; i < offset + count; i++)
        if (next[i] < SMALL && next[i] > 1.0001 * current[i]) {
            parameters[i] = fmax(10 * next[i], REVIVED);
            any = true;
        }
    return any;
}

bool mkv_revive(const mkv_model *model, const double *current, const double *next, double *parameters) {
    bool any = false;
    memcpy(parameters, next, model->n_parameters * sizeof *parameters);
    MKV_EACH_DISTRIBUTION (row, model)
        if (lift(current, next, row->offset, row->count, parameters)) {
            mkv_normalise(parameters + row->offset, row->count);
            any = true;
        }
    MKV_EACH_PART (emission, model)
        MKV_EACH_FIELD (field, emission)
            if (field->can_vanish)
                any |= lift(current, next, emission->parameters_at + field->offset,
                            model->n_states * field->size, parameters);
    return any;
}

double mkv_step_size(const mkv_model *model, const double *from, const double *to, double *units) {
    mkv_find_units(model, units);
    double largest = 0;
    for (size_t i = 0; i < model->n_parameters; i++)
        largest = units[i] > 0 ? fmax(largest, fabs(to[i] - from[i]) / units[i]) : largest;
    return largest;
}
