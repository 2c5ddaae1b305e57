/* The leap is Varadhan and Roland's squared extrapolation (SQUAREM). Its length is measured in each
 * parameter's own unit, so that it does not depend on those of the data. */
#include "train/leap.h"

#include "base/distribution.h"

#include <string.h>

/* A leap shrinks a probability to no less than this share of itself. */
static const double STEEPEST_FALL = 0.03;

static const double REVIVED = 1e-5;

static void find_units(const mkv_model *model, double *units) {
    for (const mkv_emission *emission = model->emissions; emission < model->emissions + model->n_emissions;
         emission++)
        if (emission->family->units)
            emission->family->units(emission, units + emission->parameters_at);
    for (const mkv_distribution *row = model->distributions;
         row < model->distributions + model->n_distributions; row++)
        for (size_t i = row->offset; i < row->offset + row->count; i++)
            /* The start rests on one step of each sequence, so it must not steer the rest. */
            units[i] = row->part == MKV_START ? INFINITY : sqrt(model->parameters[i]);
}

double mkv_leap_length(const mkv_model *model, mkv_iterates iterates, double *units) {
    find_units(model, units);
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

void mkv_leap(const mkv_model *model, mkv_iterates iterates, double length, double *parameters) {
    for (size_t i = 0; i < model->n_parameters; i++) {
        double step = iterates.second[i] - iterates.first[i];
        double change = iterates.third[i] - iterates.second[i] - step;
        parameters[i] = iterates.first[i] + length * (2 * step + length * change);
    }
    for (const mkv_distribution *row = model->distributions;
         row < model->distributions + model->n_distributions; row++) {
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

bool mkv_revive(const mkv_model *model, const double *current, const double *next, double *parameters) {
    bool any = false;
    memcpy(parameters, next, model->n_parameters * sizeof *parameters);
    for (const mkv_distribution *row = model->distributions;
         row < model->distributions + model->n_distributions; row++) {
        bool lifted = false;
        for (size_t i = row->offset; i < row->offset + row->count; i++)
            if (next[i] < REVIVED / 10 && next[i] > 1.001 * current[i]) {
                parameters[i] = REVIVED;
                lifted = any = true;
            }
        if (lifted)
            mkv_normalise(parameters + row->offset, row->count);
    }
    return any;
}
