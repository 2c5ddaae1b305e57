/* Statistics that travel: an E-step's sums, with what a fit would otherwise learn by surveying the data. */
#include "train/statistics.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/sum.h"
#include "train/summary.h"

#include <markovia/statistics.h>

#include <string.h>

typedef struct {
    double weight; /* 0 if the column has no values */
    double mean, variance, least_variance, is_constant;
} column_part;

constexpr int HEAD_SIZE = sizeof(mkv_statistics_head) / sizeof(double);
constexpr int COLUMN_SIZE = sizeof(column_part) / sizeof(double);

static size_t sums_at(const mkv_model *model) {
    return HEAD_SIZE + COLUMN_SIZE * model->n_columns;
}

size_t mkv_statistics_size(const mkv_model *model) {
    return sums_at(model) + model->n_statistics;
}

/* A whole number that a double holds, and never 0. */
static double fingerprint_of(const mkv_model *model) {
    return (double)(mkv_hash_text(mkv_model_hash(model), MKV_VERSION) >> 12 | 1);
}

mkv_status mkv_statistics_check(const mkv_model *model, const double *statistics, mkv_error *error) {
    if (mkv_model_check_whole(model, error))
        return MKV_BAD_MODEL;
    if (((const mkv_statistics_head *)statistics)->fingerprint != fingerprint_of(model))
        return mkv_fail(
            error, MKV_BAD_ARGUMENT,
            "these statistics were not collected under this very model, by this version of markovia");
    for (size_t i = 0; i < mkv_statistics_size(model); i++)
        if (isnan(statistics[i]))
            return mkv_fail(error, MKV_BAD_ARGUMENT, "these statistics are damaged");
    return MKV_OK;
}

static bool has_centres(const mkv_model *model) {
    MKV_EACH_PART (part, model)
        if (part->family->recentre)
            return true;
    return false;
}

static void survey(const mkv_model *model, const mkv_data *data, mkv_column_summary *summaries,
                   double *statistics) {
    column_part *columns = (column_part *)(statistics + HEAD_SIZE);
    *(mkv_statistics_head *)statistics = (mkv_statistics_head){0,
                                                               fingerprint_of(model),
                                                               (double)data->n_rows,
                                                               mkv_weighted_rows(data),
                                                               (double)mkv_count_labels(data),
                                                               mkv_count_observations(model, data)};
    mkv_survey_columns(model, data, summaries);
    for (size_t c = 0; c < model->n_columns; c++)
        columns[c] =
            (column_part){mkv_has_values(data, c) ? (double)data->n_rows : 0, summaries[c].mean,
                          summaries[c].variance, summaries[c].least_variance, summaries[c].is_constant};
}

/* Sums of inputs are taken about the means of the data that they come from. */
mkv_status mkv_collect(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                       double *statistics, mkv_error *error) {
    mkv_status status = mkv_model_check_whole(model, error);
    if (status || (status = mkv_data_check_shape(model, data, error)))
        return status;
    mkv_arena arena = {};
    mkv_model *centred = nullptr;
    mkv_column_summary *summaries = mkv_arena_zeros(&arena, model->n_columns, sizeof *summaries);
    status = !summaries           ? mkv_no_memory(error)
             : has_centres(model) ? mkv_model_copy(model, &centred, error)
                                  : MKV_OK;
    if (!status)
        survey(model, data, summaries, statistics);
    for (size_t c = 0; !status && centred && c < model->n_columns; c++)
        centred->scales[c].mean = summaries[c].mean;
    if (!status && centred)
        status = mkv_model_prepare(centred, error);
    mkv_job job = {.goal = MKV_GOAL_SMOOTH, .statistics = statistics + sums_at(model)};
    if (!status && !(status = mkv_run_job(centred ? centred : model, data, options, &job, error)))
        *statistics = job.total;
    mkv_model_free(centred);
    mkv_arena_free(&arena);
    return status;
}

static column_part merged_column(column_part a, column_part b) {
    if (a.weight == 0 || b.weight == 0)
        return a.weight == 0 ? b : a;
    double weight = a.weight + b.weight, share = b.weight / weight, gap = b.mean - a.mean;
    bool a_varies = a.is_constant == 0, b_varies = b.is_constant == 0;
    if (!a_varies && !b_varies && gap == 0)
        return (column_part){weight, a.mean, a.variance, a.least_variance, true};
    double variance = (1 - share) * (a_varies ? a.variance : 0) + share * (b_varies ? b.variance : 0) +
                      share * (1 - share) * gap * gap;
    double least = fmin(a_varies ? a.least_variance : INFINITY, b_varies ? b.least_variance : INFINITY);
    return (column_part){weight, a.mean + share * gap, variance, isinf(least) ? gap * gap / 100 : least};
}

/* Moves `sums` from the means of `from` to those of `to` or, if that is nullptr, to the model's scales. */
static void recentre(const mkv_model *model, const column_part *from, const column_part *to, double *sums) {
    double shifts[MKV_MAX_INPUTS];
    MKV_EACH_PART (part, model) {
        for (size_t i = 0; part->family->recentre && i < part->inputs.count; i++) {
            size_t column = part->input_columns[i];
            shifts[i] = from[column].mean - (to ? to[column].mean : model->scales[column].mean);
        }
        if (part->family->recentre)
            part->family->recentre(part, shifts, sums + part->statistics_at);
    }
}

mkv_status mkv_merge(const mkv_model *model, double *total, const double *part, mkv_error *error) {
    mkv_statistics_head *head = (mkv_statistics_head *)total;
    size_t size = mkv_statistics_size(model), first_sum = sums_at(model);
    mkv_status status = mkv_statistics_check(model, part, error);
    if (!status && head->fingerprint == 0) {
        memcpy(total, part, size * sizeof *total);
        return MKV_OK;
    }
    if (status || (status = mkv_statistics_check(model, total, error)))
        return status;
    mkv_arena arena = {};
    double *other = mkv_arena_doubles(&arena, size);
    column_part *joint = mkv_arena_take(&arena, model->n_columns, sizeof *joint),
                *columns = (column_part *)(head + 1);
    if (!arena.failed) {
        const column_part *others =
            (const column_part *)((double *)memcpy(other, part, size * sizeof *other) + HEAD_SIZE);
        for (size_t c = 0; c < model->n_columns; c++)
            joint[c] = merged_column(columns[c], others[c]);
        recentre(model, columns, joint, total + first_sum);
        recentre(model, others, joint, other + first_sum);
        for (size_t i = 0; i < size; i++)
            total[i] += other[i];
        head->fingerprint = fingerprint_of(model);
        memcpy(columns, joint, model->n_columns * sizeof *joint);
    }
    status = arena.failed ? mkv_no_memory(error) : MKV_OK;
    mkv_arena_free(&arena);
    return status;
}

mkv_status mkv_statistics_inform(const double *statistics, mkv_training *training, mkv_error *error) {
    const mkv_statistics_head *head = (const mkv_statistics_head *)statistics;
    const column_part *columns = (const column_part *)(head + 1);
    if (!(head->n_observations > 0))
        return mkv_fail(error, MKV_BAD_DATA, "there are no observations to fit");
    for (size_t c = 0; c < training->model->n_columns; c++)
        training->summaries[c] = (mkv_column_summary){columns[c].mean, columns[c].variance,
                                                      columns[c].least_variance, columns[c].is_constant != 0};
    training->tells_states_apart |= head->n_labels > 0;
    training->is_supervised = head->n_labels == head->n_rows;
    training->mean_weight = head->weighted_rows / head->n_rows;
    return mkv_training_take_scales(training, error);
}

void mkv_statistics_sums(const mkv_model *model, const double *statistics, double *sums) {
    memcpy(sums, statistics + sums_at(model), model->n_statistics * sizeof *sums);
    recentre(model, (const column_part *)(statistics + HEAD_SIZE), nullptr, sums);
}
