/* Each row as it looked from the rows before it: predicted states, log scores and pseudo-residuals. */
#include "base/error.h"
#include "base/sum.h"
#include "infer/infer.h"
#include "infer/outlook.h"

constexpr int ROWS_AT_ONCE = 1024;
constexpr double NANOSECONDS_PER_TAIL = 30;

typedef struct {
    const mkv_model *model;
    size_t n_rows;
    const double *values, *predicted;
    double *residuals;
} judging;

static double residual_of(mkv_outlook outlook) {
    mkv_domain domain = outlook.emission->domain;
    double x = outlook.row[outlook.column];
    /* Counts that are joint depend on their total. */
    if (isnan(domain.whole ? mkv_total(outlook.row, outlook.emission->n_columns) : x) ||
        isnan(*outlook.weights))
        return NAN;
    mkv_tails tails = mkv_outlook_tails(outlook, domain.is_circular ? remainder(x, 2 * M_PI) : x);
    if (domain.whole || (x == 0 && domain.lowest == 0)) {
        mkv_tails before = mkv_outlook_tails(outlook, x - 1);
        tails = (mkv_tails){(tails.below + before.below) / 2, (tails.above + before.above) / 2};
    }
    /* An exponential's zero is a value rounded down, by an amount that is not known. */
    bool is_at_edge = x == domain.lowest && !domain.whole && tails.below == 0;
    return isnan(tails.below) || is_at_edge ? NAN : mkv_normal_quantile(tails);
}

static mkv_status judge_block(void *context, size_t block, size_t, mkv_error *) {
    const judging *work = context;
    const mkv_model *model = work->model;
    size_t first = block * ROWS_AT_ONCE, end = mkv_smaller(first + ROWS_AT_ONCE, work->n_rows);
    for (size_t column = 0; column < model->n_columns; column++) {
        bool has_residuals = mkv_has_outlook(model, column);
        for (size_t row = first; row < end; row++)
            work->residuals[row * model->n_columns + column] =
                has_residuals
                    ? residual_of(mkv_outlook_of(model, column, work->predicted + row * model->n_states,
                                                 work->values + row * model->n_columns))
                    : NAN;
    }
    return MKV_OK;
}

mkv_status mkv_predict_each(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                            const mkv_surprises *surprises, mkv_error *error) {
    mkv_arena arena = {};
    mkv_record record = {surprises->log_scores, surprises->predicted};
    if (surprises->residuals && !record.predicted)
        record.predicted = mkv_arena_doubles(&arena, mkv_times(data->n_rows, model->n_states));
    double *copy = surprises->residuals && !data->values
                       ? mkv_arena_doubles(&arena, mkv_times(data->n_rows, data->n_columns))
                       : nullptr;
    mkv_job job = {.goal = MKV_GOAL_SCORE, .record = &record};
    mkv_status status = arena.failed ? mkv_no_memory(error) : mkv_run_job(model, data, options, &job, error);
    if (!status) {
        mkv_blank_heads(model, data, 1, record.scores, nullptr);
        mkv_blank_heads(model, data, model->n_states, record.predicted, nullptr);
    }
    if (!status && copy)
        mkv_data_copy_rows(data, 0, data->n_rows, copy);
    judging work = {model, data->n_rows, copy ? copy : data->values, record.predicted, surprises->residuals};
    if (!status && work.residuals)
        status =
            mkv_run_tasks(mkv_divide_up(data->n_rows, ROWS_AT_ONCE),
                          NANOSECONDS_PER_TAIL * ROWS_AT_ONCE * (double)(model->n_states * model->n_columns),
                          options, judge_block, &work, error);
    mkv_arena_free(&arena);
    return status;
}
