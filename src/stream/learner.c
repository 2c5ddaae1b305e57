/* Block online EM, after Le Corff and Fort. Statistics gather over a block under one model, and the model
 * then moves part of the way to the M-step from them: each state by that block's share of the evidence behind
 * it. So no family needs more than it has for a batch fit. */
#include "base/error.h"
#include "stream/stream.h"
#include "train/summary.h"

#include <string.h>

/* The evidence that the model starts with, and never falls below, so that a few values cannot collapse a
 * state. */
static const double LEAST_STEPS = 10, LEAST_SEQUENCES = 2;

static const double BLOCKS_IN_MEMORY = 4;

mkv_status mkv_learner_begin(mkv_learner *learner, const mkv_model *model, const mkv_fit_options *options,
                             mkv_error *error) {
    mkv_training *training = &learner->training;
    mkv_data none = {.n_columns = model->n_columns};
    mkv_status status = mkv_training_check_plain(options, "a stream", error);
    if (status || (status = mkv_training_begin(training, model, &none, options, error)))
        return status;
    learner->climber = mkv_climber_new(training, &none);
    learner->weights = mkv_arena_zeros(&training->arena, model->n_states + 1, sizeof(double));
    return learner->climber && learner->weights ? MKV_OK : mkv_no_memory(error);
}

void mkv_learner_free(mkv_learner *learner) {
    mkv_pass_free(learner->cursor.pass);
    mkv_climber_free(learner->climber);
    mkv_arena_free(&learner->training.arena);
}

/* Early blocks were judged by a poor model, so even data that does not drift is forgotten, ever more slowly.
 */
static double memory_of(const mkv_stream *stream) {
    return stream->options.memory > 0 ? stream->options.memory : 4 * pow(stream->learner.n_learnt, 0.7);
}

/* The block's share of the evidence, which it then joins. */
static double share_of(double *weight, double kept, double least, double added) {
    *weight = fmax(*weight * kept, least) + added;
    return added / *weight;
}

static void find_shares(mkv_learner *learner, double kept, double *shares) {
    const mkv_links *links = &learner->climber->model->transitions.links;
    const double *statistics = learner->climber->statistics;
    size_t n = links->n_states;
    for (size_t k = 0; k < n; k++) {
        double visits = statistics[k] +
                        mkv_total(statistics + n + links->first[k], links->first[k + 1] - links->first[k]);
        shares[k] = share_of(&learner->weights[k], kept, LEAST_STEPS, visits);
    }
    shares[n] = share_of(&learner->weights[n], kept, LEAST_SEQUENCES, mkv_total(statistics, n));
}

static void blend(const double *from, double *to, size_t first, size_t end, double share) {
    for (size_t i = first; i < end; i++)
        to[i] = from[i] + share * (to[i] - from[i]);
}

/* Numbers that are tied stay so, and an angle goes the short way round. */
static void blend_part(const mkv_model *model, const mkv_emission *part, const double *shares,
                       double *target) {
    const double *old = model->parameters;
    MKV_EACH_FIELD (field, part) {
        size_t first = part->parameters_at + field->offset;
        bool is_angle = part->domain.is_circular && field == part->fields;
        for (size_t i = first; i < first + model->n_states * field->size; i++) {
            double share = shares[(i - first) / field->size];
            size_t original =
                mkv_model_original_of(model, part->fields_at + (size_t)(field - part->fields), i);
            if (is_angle)
                target[i] = remainder(old[i] + share * remainder(target[i] - old[i], 2 * M_PI), 2 * M_PI);
            else if (field->can_diverge)
                target[i] = old[i] + share * old[i] * (target[i] - old[i]) /
                                         (share * old[i] + (1 - share) * target[i]);
            else
                target[i] = old[i] + share * (target[i] - old[i]);
            target[i] = original < i ? target[original] : target[i];
        }
    }
}

/* Floors come from the rows at hand. While a column is stuck they cannot, so its spread is not learnt. */
static unsigned survey_window(mkv_stream *stream, const mkv_data *recent) {
    const mkv_model *model = stream->model;
    mkv_training *training = &stream->learner.training;
    unsigned parts = MKV_START | MKV_TRANSITIONS | MKV_EMISSIONS;
    mkv_survey_columns(model, recent, training->summaries);
    for (size_t column = 0; column < model->n_columns; column++)
        if (model->columns[column].kind == MKV_REALS && training->summaries[column].is_constant)
            parts = MKV_START | MKV_TRANSITIONS;
    return mkv_training_take_scales(training, NULL) ? 0 : parts;
}

/* A step that fails, for want of memory or by leaving the range of a model, is not taken. */
static void learn_from_block(mkv_stream *stream, unsigned parts) {
    mkv_learner *learner = &stream->learner;
    mkv_climber *climber = learner->climber;
    mkv_model *model = climber->model;
    size_t n = model->n_states;
    double *target = climber->trial.parameters, *shares = climber->trial.next;
    learner->n_learnt += learner->n_in_block;
    if (model->ends)
        mkv_ends_complete(&model->transitions.links, climber->statistics + n,
                          climber->statistics + model->ends->statistics_at);
    if (mkv_climber_maximise(climber, parts, target)) {
        find_shares(learner, fmax(1 - learner->n_in_block / memory_of(stream), 0), shares);
        blend(model->parameters, target, 0, n, shares[n]);
        for (size_t k = 0; k < n; k++)
            blend(model->parameters, target, n + model->transitions.row_start[k],
                  n + model->transitions.row_start[k + 1], shares[k]);
        MKV_EACH_PART (part, model)
            blend_part(model, part, shares, target);
        memcpy(climber->previous, model->parameters, model->n_parameters * sizeof(double));
        if (!mkv_climber_load(climber, target))
            mkv_climber_load(climber, climber->previous);
    }
    mkv_fill(climber->statistics, model->n_statistics, 0);
    learner->n_in_block = 0;
}

size_t mkv_learner_patience(const mkv_stream *stream) {
    return stream->learner.n_counted + MKV_LEARNING_ROWS - 1 - stream->filter.done.n_steps;
}

/* Smoothing starts a step early, so that the move into the first step counts. */
void mkv_learner_catch_up(mkv_stream *stream) {
    mkv_learner *learner = &stream->learner;
    if (!stream->course.has_ended && mkv_learner_patience(stream) > 0)
        return;
    size_t begin = learner->n_counted,
           end = stream->course.has_ended ? stream->filter.done.n_steps : begin + MKV_LEARNING_STRIDE;
    size_t first_row = mkv_stream_row_of(stream, begin);
    mkv_data recent = mkv_data_slice(&stream->window, first_row, stream->window.n_rows - first_row);
    if (learner->n_in_block == 0) {
        survey_window(stream, &recent);
        memcpy(learner->climber->model->scales, learner->training.scales,
               stream->model->n_columns * sizeof(mkv_location));
        mkv_model_prepare(learner->climber->model, NULL);
    }
    mkv_stream_catch_up(stream, &learner->cursor, begin - (begin > 0));
    mkv_stream_look_back(stream, &learner->cursor, begin, end, learner->climber->statistics);
    mkv_stream_catch_up(stream, &learner->cursor, end - 1);
    learner->n_in_block += (double)(end - begin);
    learner->n_counted = end;
    if (learner->n_in_block >= fmax(MKV_LEARNING_STRIDE, memory_of(stream) / BLOCKS_IN_MEMORY))
        learn_from_block(stream, survey_window(stream, &recent));
}
