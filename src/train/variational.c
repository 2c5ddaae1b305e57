#include "train/variational.h"

#include "base/special.h"
#include "base/sum.h"

#include <string.h>

static void strengthen_emissions(const mkv_climber *climber, const mkv_occupancy *occupancy,
                                 const bool *is_frozen, double *strengths) {
    MKV_EACH_EMISSION (emission, climber->model) {
        mkv_estimation prior = mkv_estimation_for(climber->training, emission);
        prior.is_frozen = is_frozen ? is_frozen : prior.is_frozen;
        if (emission->family->conjugacy->strengthen)
            emission->family->conjugacy->strengthen(emission, &prior, occupancy,
                                                    strengths + emission->parameters_at);
    }
}

void mkv_variational_begin(const mkv_climber *climber, mkv_point *point) {
    const mkv_model *model = climber->model;
    const mkv_training *training = climber->training;
    const mkv_data *data = climber->sweep.data;
    double *strengths = point->parameters + model->n_parameters,
           share = (double)data->n_rows / (double)model->n_states;
    for (size_t k = 0; k < model->n_states; k++)
        point->occupancy[k].steps = share;
    strengthen_emissions(climber, point->occupancy, training->none_frozen, strengths);
    MKV_EACH_DISTRIBUTION (row, model)
        mkv_fill(strengths + row->offset, row->count,
                 mkv_total(training->prior_sum + row->offset, row->count) +
                     (row->field == MKV_START_FIELD ? (double)mkv_data_n_sequences(data) : share));
    for (size_t i = 0; i < model->n_parameters; i++)
        strengths[i] = training->first_strengths[i] > 0 ? training->first_strengths[i] : strengths[i];
}

/* Replaces the Dirichlet's means by exp(E log p). Returns its divergence from the prior. */
static double expect_dirichlet(double *means, size_t count, double strength, const double *prior) {
    double log_total = mkv_digamma(strength),
           divergence = mkv_log_gamma(strength) - mkv_log_gamma(mkv_total(prior, count));
    for (size_t i = 0; i < count; i++) {
        double concentration = means[i] * strength;
        if (concentration == 0)
            continue;
        double expected_log = mkv_digamma(concentration) - log_total;
        divergence += mkv_log_gamma(prior[i]) - mkv_log_gamma(concentration) +
                      (concentration - prior[i]) * expected_log;
        means[i] = exp(expected_log);
    }
    return divergence;
}

double mkv_variational_expect(mkv_climber *climber, const mkv_point *point) {
    mkv_model *model = climber->model;
    size_t n = model->n_states;
    const double *strengths = point->parameters + model->n_parameters;
    double *log_offsets = climber->counts, divergence = 0, largest = -INFINITY;
    mkv_fill(log_offsets, n, 0);
    MKV_EACH_EMISSION (emission, model) {
        mkv_estimation prior = mkv_estimation_for(climber->training, emission);
        if (emission->family->conjugacy->divergence)
            divergence += emission->family->conjugacy->divergence(
                emission, &prior, strengths + emission->parameters_at, log_offsets);
    }
    /* A frozen row is known, unless the caller has given it a posterior. */
    MKV_EACH_DISTRIBUTION (row, model)
        if (!climber->training->is_frozen[row->field] || climber->training->first_strengths[row->offset] > 0)
            divergence +=
                expect_dirichlet(model->parameters + row->offset, row->count, strengths[row->offset],
                                 climber->training->prior_sum + row->offset);

    /* A state's offset is the same at every step, so it can ride on the moves into that state. */
    for (size_t k = 0; k < n; k++)
        largest = fmax(largest, log_offsets[k]);
    for (size_t i = 0; i < n + model->transitions.n_moves; i++)
        model->parameters[i] *= exp(log_offsets[i < n ? i : model->transitions.target[i - n]] - largest);
    mkv_model_prepare(model, nullptr);
    return largest * mkv_weighted_rows(climber->sweep.data) - divergence;
}

bool mkv_variational_maximise(mkv_climber *climber, mkv_point *point) {
    mkv_model *model = climber->model;
    double *strengths = point->next + model->n_parameters;
    memcpy(model->parameters, point->parameters, model->n_parameters * sizeof(double));
    memcpy(strengths, point->parameters + model->n_parameters, model->n_parameters * sizeof(double));
    MKV_EACH_EMISSION (emission, model)
        if (emission->family->conjugacy->complete)
            emission->family->conjugacy->complete(emission, point->occupancy,
                                                  climber->statistics + emission->statistics_at);
    if (!mkv_climber_maximise(climber, MKV_ALL_PARTS, point->next))
        return false;
    strengthen_emissions(climber, point->occupancy, nullptr, strengths);
    MKV_EACH_DISTRIBUTION (row, model) {
        double total = 0;
        for (size_t i = row->offset; i < row->offset + row->count; i++)
            total += fmax(climber->counts[i], 0);
        if (!climber->training->is_frozen[row->field])
            mkv_fill(strengths + row->offset, row->count, total);
    }
    return true;
}
