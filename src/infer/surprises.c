/* Each row as it looked from the rows before it: predicted states, log scores and pseudo-residuals. */
#include "base/error.h"
#include "base/sum.h"
#include "infer/infer.h"
#include "infer/outlook.h"

constexpr int ROWS_AT_ONCE = 1024;

typedef struct {
    const mkv_model *model;
    size_t n_rows;
    const double *values;
    double *predicted, *residuals;
    const mkv_options *options;
} finishing;

static void leave_logs(double *values, size_t count) {
    double top = -INFINITY;
    for (size_t k = 0; k < count; k++)
        top = fmax(top, values[k]);
    for (size_t k = 0; k < count; k++)
        values[k] = exp(values[k] - top);
    mkv_normalise(values, count);
}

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

static bool finish_rows(void *context, size_t block, size_t worker) {
    const finishing *work = context;
    const mkv_model *model = work->model;
    size_t first = block * ROWS_AT_ONCE;
    for (size_t row = first; row < mkv_smaller(first + ROWS_AT_ONCE, work->n_rows); row++) {
        double *predicted = work->predicted + row * model->n_states;
        leave_logs(predicted, model->n_states);
        for (size_t column = 0, cell = row * model->n_columns; work->residuals && column < model->n_columns;
             column++)
            work->residuals[cell + column] =
                mkv_has_outlook(model, column)
                    ? residual_of(mkv_outlook_of(model, column, predicted, work->values + cell))
                    : NAN;
    }
    return worker > 0 || !work->options->progress ||
           work->options->progress(work->options->context, (double)first / (double)work->n_rows);
}

mkv_status mkv_predict_each(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                            const mkv_surprises *surprises, mkv_error *error) {
    mkv_arena arena = {};
    mkv_options chosen = options ? *options : mkv_default_options();
    finishing work = {model, data->n_rows, data->values, surprises->predicted, surprises->residuals, &chosen};
    if (work.residuals && !work.predicted)
        work.predicted = mkv_arena_doubles(&arena, mkv_times(data->n_rows, model->n_states));
    double *copy = work.residuals && !data->values
                       ? mkv_arena_doubles(&arena, mkv_times(data->n_rows, data->n_columns))
                       : nullptr;
    mkv_job job = {.goal = MKV_GOAL_SCORE, .record = &(mkv_record){surprises->log_scores, work.predicted}};
    mkv_status status = arena.failed ? mkv_no_memory(error) : mkv_run_job(model, data, options, &job, error);
    if (!status && copy) {
        mkv_data_copy_rows(data, 0, data->n_rows, copy);
        work.values = copy;
    }
    if (!status) {
        mkv_blank_heads(model, data, 1, surprises->log_scores, nullptr);
        mkv_blank_heads(model, data, model->n_states, work.predicted, nullptr);
    }
    size_t n_workers = mkv_workers_for(chosen.threads, 40 * (double)data->n_rows * (double)model->n_states);
    if (!status && work.predicted &&
        !mkv_parallel_for(mkv_divide_up(data->n_rows, ROWS_AT_ONCE), n_workers, finish_rows, &work))
        status = mkv_cancelled(error);
    mkv_arena_free(&arena);
    return status;
}
