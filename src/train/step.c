#include "train/step.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/sum.h"
#include "train/statistics.h"
#include "train/variational.h"

#include <float.h>
#include <string.h>

/* A substantial state has many steps, and either a large share of them or long stays. */
constexpr double LARGE_SHARE = 1.0 / 3;
constexpr double MANY_STEPS = 50;
constexpr double LONG_STAY = 10;

/* A journal has a pass's statistics and then these: its total and its margin. */
constexpr int N_RESULTS = 2;

mkv_point mkv_point_new(const mkv_training *training, mkv_arena *arena) {
    return (mkv_point){.parameters = mkv_arena_doubles(arena, training->n_coordinates),
                       .next = mkv_arena_doubles(arena, training->n_coordinates),
                       .occupancy = mkv_arena_zeros(arena, training->model->n_states, sizeof(mkv_occupancy))};
}

/* A sweep's own share of the work says little of the fit's. */
static bool keep_going(void *context, double) {
    const mkv_climber *climber = context;
    mkv_training *training = climber->training;
    const mkv_options *run = &training->options.run;
    size_t steps = training->steps;
    if (climber->reports_progress && run->progress &&
        !run->progress(run->context, -expm1(-2 * (double)steps / training->expected_steps)))
        training->is_cancelled = true;
    return !training->is_cancelled;
}

mkv_climber *mkv_climber_new(mkv_training *training, const mkv_data *data) {
    const mkv_model *shape = training->model;
    mkv_arena arena = {};
    mkv_climber *climber = mkv_arena_take(&arena, 1, sizeof *climber);
    mkv_climber parts = {
        .training = training,
        .statistics = mkv_arena_zeros(&arena, shape->n_statistics + N_RESULTS, sizeof(double)),
        .counts = mkv_arena_doubles(&arena, shape->n_parameters),
        .data = *data,
        .path = mkv_arena_take(&arena, training->options.by_viterbi ? data->n_rows : 0, sizeof(size_t)),
        .pull = mkv_arena_doubles(&arena, shape->transitions.n_moves),
        .previous = mkv_arena_doubles(&arena, training->n_coordinates),
        .spare = mkv_arena_doubles(&arena, training->n_coordinates),
        .narrowest = mkv_arena_doubles(&arena, shape->n_columns),
        .trial = mkv_point_new(training, &arena)};
    if (arena.failed || mkv_model_copy(shape, &parts.model, nullptr)) {
        mkv_arena_free(&arena);
        return nullptr;
    }
    *climber = parts;
    memcpy(parts.model->scales, training->scales, shape->n_columns * sizeof *training->scales);
    climber->sweep = (mkv_sweep){
        parts.model, &climber->data,
        .options = {training->options.run.threads, keep_going, climber, training->options.run.memory}};
    climber->arena = arena;
    return climber;
}

void mkv_climber_free(mkv_climber *climber) {
    if (!climber)
        return;
    mkv_sweep_free(&climber->sweep);
    mkv_model_free(climber->model);
    mkv_arena_free(&climber->arena);
}

bool mkv_climber_load(mkv_climber *climber, const double *parameters) {
    memcpy(climber->model->parameters, parameters, climber->model->n_parameters * sizeof *parameters);
    return mkv_model_prepare(climber->model, nullptr) == MKV_OK;
}

/* The statistics of the first point are there already. */
static mkv_status gather(mkv_climber *climber, mkv_job *job) {
    const mkv_training *training = climber->training;
    const mkv_model *model = climber->model;
    mkv_status status = MKV_OK;
    if (mkv_statistics_check(model, training->gathered, nullptr)) {
        mkv_fill(training->gathered, mkv_statistics_size(model), 0);
        status = training->gather(training->options.run.context, model, training->gathered,
                                  training->gather_error);
    }
    job->total = -INFINITY;
    if (status || (status = mkv_statistics_check(model, training->gathered, training->gather_error)))
        return status == MKV_IMPOSSIBLE ? MKV_OK : status;
    job->total = *training->gathered;
    if (job->statistics)
        mkv_statistics_sums(model, training->gathered, job->statistics);
    return keep_going(climber, 1) ? MKV_OK : MKV_CANCELLED;
}

/* The rows tell the data from an excerpt of it. */
static mkv_status recall_or_run(mkv_climber *climber, mkv_job *job) {
    const mkv_journal *journal = climber->training->options.journal;
    size_t n_sums = job->statistics ? climber->model->n_statistics : 0;
    const uint64_t about[] = {mkv_model_hash(climber->model), climber->data.n_rows,
                              climber->data.labels == climber->path, job->margin, n_sums};
    uint64_t key = mkv_hash_bytes(climber->training->journal_key, about, sizeof about);
    double *results = climber->statistics + climber->model->n_statistics;
    if (journal->recall(journal->context, key, results - n_sums, n_sums + N_RESULTS)) {
        job->total = results[0];
        job->margin = (size_t)results[1];
        return MKV_OK;
    }
    mkv_status status = mkv_sweep_run(&climber->sweep, job, nullptr);
    results[0] = job->total;
    results[1] = (double)job->margin;
    if (!status)
        journal->record(journal->context, key, results - n_sums, n_sums + N_RESULTS);
    return status;
}

mkv_status mkv_climber_sweep(mkv_climber *climber, mkv_job *job) {
    mkv_training *training = climber->training;
    training->passes++;
    training->steps += climber->sweep.data->n_rows;
    if (training->is_cancelled)
        return MKV_CANCELLED;
    if (training->gather)
        return gather(climber, job);
    bool is_recorded = training->journal_key && job->goal != MKV_GOAL_DECODE && !job->probabilities &&
                       (job->statistics == climber->statistics || !job->statistics) && climber->statistics &&
                       mkv_is_worth_recording(climber->model, &climber->data);
    return is_recorded ? recall_or_run(climber, job) : mkv_sweep_run(&climber->sweep, job, nullptr);
}

mkv_status mkv_climber_score(mkv_climber *climber, size_t margin, double *score) {
    bool by_viterbi = climber->training->options.by_viterbi;
    mkv_job job = {by_viterbi ? MKV_GOAL_DECODE : MKV_GOAL_SCORE,
                   .path = by_viterbi ? climber->path : nullptr, .margin = margin};
    mkv_status status = mkv_climber_sweep(climber, &job);
    *score = job.total;
    return status;
}

/* Viterbi training counts along the best paths, by taking them for labels. */
static mkv_status expect(mkv_climber *climber, mkv_job *job) {
    if (!climber->training->options.by_viterbi)
        return mkv_climber_sweep(climber, job);
    mkv_status status = mkv_climber_score(climber, job->margin, &job->total);
    if (status || job->total == -INFINITY)
        return status;
    const size_t *labels = climber->data.labels;
    double best = job->total;
    climber->data.labels = climber->path;
    status = mkv_climber_sweep(climber, job);
    climber->data.labels = labels;
    job->total = best;
    return status;
}

static void find_occupancy(const mkv_climber *climber, mkv_occupancy *occupancy) {
    const mkv_links *links = &climber->model->transitions.links;
    const double *link_counts = climber->statistics + links->n_states;
    for (size_t k = 0; k < links->n_states; k++) {
        double steps = climber->statistics[k], stays = steps;
        for (size_t link = links->first[k]; link < links->first[k + 1]; link++) {
            steps += link_counts[link];
            stays += links->source[link] == k ? 0 : link_counts[link];
        }
        if (climber->model->durations)
            steps *= mkv_durations_mean(climber->model->durations, k);
        steps /= climber->training->mean_weight;
        stays /= climber->training->mean_weight;
        bool is_large = steps >= LARGE_SHARE * (double)climber->sweep.data->n_rows;
        occupancy[k] =
            (mkv_occupancy){steps, steps >= MANY_STEPS && (is_large || steps >= LONG_STAY * stays)};
    }
}

/* Negative pseudo-counts are left out, since theirs has no bound. */
static double log_prior(const mkv_climber *climber) {
    const mkv_model *model = climber->model;
    const double *pseudo_counts = climber->training->prior_sum;
    double sum = 0;
    MKV_EACH_DISTRIBUTION (row, model)
        for (size_t i = row->offset; i < row->offset + row->count; i++)
            sum += pseudo_counts[i] > 0 && model->parameters[i] > 0
                       ? pseudo_counts[i] * log(model->parameters[i])
                       : 0;
    MKV_EACH_PART (emission, model) {
        mkv_estimation estimation = mkv_estimation_for(climber->training, emission);
        MKV_EACH_FIELD (field, emission)
            for (size_t i = field->offset; field->is_chance && i < field->offset + model->n_states; i++) {
                double chance = emission->parameters[i], events = estimation.prior_sum[i];
                sum += chance > 0 && chance < 1
                           ? events * log(chance) + (estimation.prior_weight[i] - events) * log1p(-chance)
                           : 0;
            }
        sum += emission->family->log_prior ? emission->family->log_prior(emission, &estimation) : 0;
    }
    return sum;
}

mkv_status mkv_evaluate(mkv_climber *climber, mkv_point *point) {
    const mkv_training *training = climber->training;
    bool is_variational = training->options.variational;
    point->log_likelihood = point->objective = -INFINITY;
    if (!mkv_climber_load(climber, point->parameters))
        return MKV_OK;
    double correction = is_variational ? mkv_variational_expect(climber, point) : 0;
    if (isnan(correction))
        return MKV_BAD_ARGUMENT;
    mkv_job job = {.goal = MKV_GOAL_SMOOTH, .statistics = climber->statistics, .margin = point->margin};
    mkv_status status = expect(climber, &job);
    if (status || job.total == -INFINITY)
        return status;
    point->log_likelihood = job.total + correction;
    point->objective =
        point->log_likelihood + (training->has_priors && !is_variational ? log_prior(climber) : 0);
    point->margin = job.margin;
    find_occupancy(climber, point->occupancy);
    bool ok = is_variational ? mkv_variational_maximise(climber, point)
                             : mkv_climber_maximise(climber, MKV_ALL_PARTS, point->next);
    return ok ? MKV_OK : MKV_NO_MEMORY;
}

mkv_status mkv_take_step(mkv_climber *climber, mkv_point *point) {
    memcpy(point->parameters, point->next, climber->training->n_coordinates * sizeof(double));
    return mkv_evaluate(climber, point);
}

/* A fall that no halving cures is the work of a floor, and the whole step then stands. */
mkv_status mkv_step_up(mkv_climber *climber, mkv_point *point) {
    constexpr int MOST_HALVINGS = 12;
    const mkv_training *training = climber->training;
    size_t count = training->n_coordinates;
    if (!training->is_inexact || !training->is_bounded)
        return mkv_take_step(climber, point);
    double least =
        point->objective - 64 * DBL_EPSILON * (fabs(point->objective) + (double)climber->data.n_rows);
    memcpy(climber->previous, point->parameters, count * sizeof(double));
    mkv_status status = mkv_take_step(climber, point);
    for (int n = 0; !status && point->objective < least && n <= MOST_HALVINGS; n++) {
        for (size_t i = 0; i < count; i++)
            point->parameters[i] =
                n < MOST_HALVINGS ? (climber->previous[i] + point->parameters[i]) / 2 : climber->previous[i];
        status = mkv_evaluate(climber, point);
        if (!status && n == MOST_HALVINGS)
            status = mkv_take_step(climber, point);
    }
    return status;
}

mkv_status mkv_explain_failure(mkv_status status, const mkv_model *model, const mkv_data *data,
                               mkv_error *error) {
    if (status == MKV_CANCELLED || status == MKV_NO_MEMORY)
        return status == MKV_CANCELLED ? mkv_cancelled(error) : mkv_no_memory(error);
    if (status == MKV_BAD_ARGUMENT)
        return mkv_fail(error, status,
                        "a Gaussian's prior or posterior is improper: it needs a beta above 0, a positive "
                        "definite scale, and more degrees of freedom than it has columns less one");
    mkv_job job = {.goal = MKV_GOAL_SCORE};
    if ((status = mkv_run_job(model, data, nullptr, &job, error)))
        return status;
    if (job.first_impossible != MKV_NOWHERE)
        return mkv_fail_impossible(model, data, job.first_impossible, error);
    return mkv_fail(error, MKV_BAD_DATA, "the fit left the range of numbers that a model can hold");
}
