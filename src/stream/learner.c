/* Block online EM, after Le Corff and Fort. Statistics gather over a block under one model, and the model
 * then moves part of the way to the M-step from them: each state by that block's share of the evidence behind
 * it. So no family needs more than it has for a batch fit. */
#include "base/error.h"
#include "stream/stream.h"
#include "train/summary.h"

#include <string.h>

/* The evidence that the model starts with, and never falls below, so that a few values cannot collapse a
 * state. */
constexpr double LEAST_STEPS = 10;
constexpr double LEAST_SEQUENCES = 2;

constexpr double BLOCKS_IN_MEMORY = 4;

constexpr int MOST_CUTS = 24;

mkv_status mkv_learner_begin(mkv_learner *learner, const mkv_model *model, const mkv_fit_options *options,
                             mkv_error *error) {
    mkv_training *training = &learner->training;
    mkv_data none = {.n_columns = model->n_columns};
    mkv_status status = mkv_training_check_plain(options, "a stream", error);
    if (status || (status = mkv_training_begin(training, model, &none, options, error)))
        return status;
    learner->climber = mkv_climber_new(training, &none);
    learner->weights = mkv_arena_zeros(&training->arena, model->n_states + 1, sizeof(double));
    learner->sample =
        mkv_arena_zeros(&training->arena, MKV_LEARNING_STRIDE * model->n_columns, sizeof(double));
    learner->locations =
        mkv_arena_take(&training->arena, model->n_states, model->n_columns * sizeof(mkv_location));
    return learner->climber && !training->arena.failed ? MKV_OK : mkv_no_memory(error);
}

void mkv_learner_free(mkv_learner *learner) {
    mkv_pass_free(learner->cursor.pass);
    mkv_climber_free(learner->climber);
    mkv_arena_free(&learner->training.arena);
}

/* Early blocks were judged by a poor model, so even data that does not drift is forgotten, ever
 * more slowly. */
static double memory_of(const mkv_chain_stream *stream) {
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

static void blend(const mkv_climber *climber, size_t first, size_t end, double share) {
    const double *old = climber->previous, *target = climber->trial.parameters;
    for (size_t i = first; i < end; i++)
        climber->model->parameters[i] = old[i] + share * (target[i] - old[i]);
}

/* Numbers that are tied stay so, and an angle goes the short way round. */
static void blend_part(const mkv_climber *climber, const mkv_emission *part, const double *shares) {
    const mkv_model *model = climber->model;
    double *blended = model->parameters;
    MKV_EACH_FIELD (field, part) {
        size_t first = part->parameters_at + field->offset;
        bool is_angle = part->domain.is_circular && field == part->fields;
        for (size_t i = first; i < first + model->n_states * field->size; i++) {
            double share = shares[(i - first) / field->size], old = climber->previous[i],
                   target = climber->trial.parameters[i];
            size_t original =
                mkv_model_original_of(model, part->fields_at + (size_t)(field - part->fields), i);
            if (original < i)
                blended[i] = blended[original];
            else if (is_angle)
                blended[i] = remainder(old + share * remainder(target - old, 2 * M_PI), 2 * M_PI);
            else if (field->can_diverge)
                blended[i] = old + share * old * (target - old) / (share * old + (1 - share) * target);
            else
                blended[i] = old + share * (target - old);
        }
    }
}

/* While a column is stuck, its emission would only collapse. */
static bool is_stuck(const mkv_learner *learner, const mkv_emission *part) {
    for (size_t column = part->first_column; column < part->first_column + part->n_columns; column++)
        if (learner->climber->model->columns[column].kind == MKV_REALS &&
            learner->training.summaries[column].is_constant)
            return true;
    return false;
}

static bool move_model(mkv_learner *learner, const double *shares) {
    mkv_climber *climber = learner->climber;
    const mkv_model *model = climber->model;
    const size_t *row_start = model->transitions.row_start;
    size_t n = model->n_states;
    blend(climber, 0, n, shares[n]);
    for (size_t k = 0; k < n; k++)
        blend(climber, n + row_start[k], n + row_start[k + 1], shares[k]);
    MKV_EACH_PART (part, model)
        if (!is_stuck(learner, part))
            blend_part(climber, part, shares);
    return mkv_model_prepare(climber->model, nullptr) == MKV_OK;
}

/* NaN for a column that has no scale. */
static mkv_location location_of(const mkv_model *model, size_t state, size_t column) {
    const mkv_emission *part =
        model->columns[column].kind <= MKV_COUNTS ? mkv_model_emission_of(model, column) : nullptr;
    return part && part->family->locate && !part->domain.is_circular &&
                   (!part->custom || part->custom->locate)
               ? part->family->locate(part, state, column - part->first_column, nullptr)
               : (mkv_location){NAN, NAN};
}

/* One wild reading could throw a state so far that it never saw data again. So in one block a state moves by
 * its sd at most, and at most doubles that. Cuts the shares of those that went further; true if there were
 * any. */
static bool rein_in(const mkv_learner *learner, double *shares) {
    const mkv_model *model = learner->climber->model;
    bool has_cut = false;
    for (size_t k = 0; k < model->n_states; k++) {
        double excess = 0;
        for (size_t column = 0; column < model->n_columns; column++) {
            mkv_location old = learner->locations[k * model->n_columns + column],
                         now = location_of(model, k, column);
            excess = old.sd > 0 ? fmax(excess, fmax(fabs(now.mean - old.mean), now.sd / 2) / old.sd) : excess;
        }
        shares[k] /= excess > 1 ? 1.5 * excess : 1;
        has_cut |= excess > 1;
    }
    return has_cut;
}

static bool move_safely(mkv_learner *learner, double *shares) {
    const mkv_model *model = learner->climber->model;
    for (size_t i = 0; i < model->n_states * model->n_columns; i++)
        learner->locations[i] = location_of(model, i / model->n_columns, i % model->n_columns);
    for (int cuts = 0; cuts < MOST_CUTS && move_model(learner, shares); cuts++)
        if (!rein_in(learner, shares))
            return true;
    return false;
}

/* Scales and floors come from the last rows that counted, whichever sequences they were in. */
static bool survey_sample(mkv_learner *learner) {
    const mkv_model *model = learner->climber->model;
    mkv_data sample = {learner->sample, mkv_smaller(learner->n_sampled, MKV_LEARNING_STRIDE),
                       model->n_columns};
    mkv_survey_columns(model, &sample, learner->training.summaries);
    return mkv_training_take_scales(&learner->training, nullptr) == MKV_OK;
}

/* A step that fails, for want of memory or by leaving the range of a model, is not taken. */
static void learn_from_block(mkv_chain_stream *stream) {
    mkv_learner *learner = &stream->learner;
    mkv_climber *climber = learner->climber;
    mkv_model *model = climber->model;
    double *shares = climber->trial.next;
    learner->n_learnt += learner->n_in_block;
    if (model->ends)
        mkv_ends_complete(&model->transitions.links, climber->statistics + model->n_states,
                          climber->statistics + model->ends->statistics_at);
    if (survey_sample(learner) && mkv_climber_maximise(climber, MKV_ALL_PARTS, climber->trial.parameters)) {
        find_shares(learner, fmax(1 - learner->n_in_block / memory_of(stream), 0), shares);
        memcpy(climber->previous, model->parameters, model->n_parameters * sizeof(double));
        if (!move_safely(learner, shares))
            mkv_climber_load(climber, climber->previous);
    }
    mkv_fill(climber->statistics, model->n_statistics, 0);
    learner->n_in_block = 0;
}

size_t mkv_learner_steps_to_go(const mkv_chain_stream *stream) {
    return stream->learner.n_counted + MKV_LEARNING_ROWS - 1 - stream->filter.done.n_steps;
}

/* Smoothing starts a step early, so that the move into the first step counts. */
void mkv_learner_catch_up(mkv_chain_stream *stream) {
    mkv_learner *learner = &stream->learner;
    if (!stream->course.has_ended && mkv_learner_steps_to_go(stream) > 0)
        return;
    size_t begin = learner->n_counted,
           end = stream->course.has_ended ? stream->filter.done.n_steps : begin + MKV_LEARNING_STRIDE;
    for (size_t step = begin; step < end; step++)
        mkv_data_copy_rows(&stream->window, mkv_stream_row_of(stream, step), 1,
                           learner->sample +
                               learner->n_sampled++ % MKV_LEARNING_STRIDE * stream->window.n_columns);
    if (learner->n_in_block == 0) {
        survey_sample(learner);
        memcpy(learner->climber->model->scales, learner->training.scales,
               stream->model->n_columns * sizeof(mkv_location));
        mkv_model_prepare(learner->climber->model, nullptr);
    }
    mkv_stream_catch_up(stream, &learner->cursor, begin - (begin > 0));
    mkv_stream_look_back(stream, &learner->cursor, begin, end, learner->climber->statistics);
    mkv_stream_catch_up(stream, &learner->cursor, end - 1);
    learner->n_in_block += (double)(end - begin);
    learner->n_counted = end;
    if (learner->n_in_block >= fmax(MKV_LEARNING_STRIDE, memory_of(stream) / BLOCKS_IN_MEMORY))
        learn_from_block(stream);
}
