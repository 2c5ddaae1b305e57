#include "infer/sweep.h"

#include "base/error.h"
#include "base/sum.h"

#include <stdatomic.h>

/* Ordinary models forget within 35 to 520 steps. */
constexpr int FIRST_MARGIN = 96;
constexpr int LEAST_MARGIN = 16;

/* With this many chunks, the first is run alone to find the margin. */
constexpr int CHUNKS_WORTH_A_PILOT = 4;

constexpr double SEAM_TOLERANCE = 1e-13;

typedef struct {
    mkv_sweep *sweep;
    mkv_job *job;
    size_t margin;
    size_t n_open; /* chunks that may run so far */
    bool *is_done;
    double *seams, *statistics;
    size_t n_statistics, statistics_stride;
    atomic_size_t n_finished;
    atomic_int status;
} attempt;

static bool looks_back(const mkv_job *job) {
    return job->goal == MKV_GOAL_SMOOTH || job->goal == MKV_GOAL_DECODE;
}

static bool no_worker_has_failed(void *context) {
    return ((attempt *)context)->status == MKV_OK;
}

/* Only the calling thread reports progress. */
static bool caller_agrees(void *context) {
    attempt *run = context;
    const mkv_options *options = &run->sweep->options;
    size_t n_finished = run->n_finished;
    double done = fmin(1, (double)n_finished / (double)run->sweep->plan.n_chunks);
    return no_worker_has_failed(run) && (!options->progress || options->progress(options->context, done));
}

/* With many states a step is dear to recompute. */
static size_t memory_for(const mkv_sweep *sweep) {
    constexpr int USUAL = 64000000;
    constexpr int FOR_EACH_STATE = 2000000;
    constexpr int MOST_STATES = 512;
    size_t usual = mkv_larger(USUAL, FOR_EACH_STATE * mkv_smaller(sweep->model->n_states, MOST_STATES));
    return sweep->options.memory ? sweep->options.memory : usual;
}

static mkv_status run_batches(attempt *run, size_t chunk, size_t worker) {
    const mkv_plan *plan = &run->sweep->plan;
    mkv_pass *pass = run->sweep->passes[worker];
    pass->may_go_on = worker == 0 ? caller_agrees : no_worker_has_failed;
    pass->context = run;
    pass->memory = memory_for(run->sweep);
    pass->job = run->job;
    pass->seams = run->seams;
    pass->statistics = run->n_statistics ? run->statistics + chunk * run->statistics_stride : nullptr;
    mkv_fill(pass->statistics, run->n_statistics, 0);

    mkv_status status = MKV_OK;
    pass->float_mode = mkv_flush_subnormals();
    for (size_t b = plan->chunk_start[chunk]; b < plan->chunk_start[chunk + 1] && !status; b++) {
        size_t first = plan->batch_start[b], end = plan->batch_start[b + 1];
        pass->batch = mkv_batch_new(run->sweep->model, end - first, pass->feed.tile_rows);
        pass->batch.tile_steps = run->job->record ? 1 : pass->batch.tile_steps;
        for (size_t i = first; i < end; i++)
            mkv_batch_add(&pass->batch, &plan->pieces[plan->order[i]], run->margin,
                          looks_back(run->job) ? run->margin : 0);
        status = mkv_pass_run(pass);
    }
    mkv_restore_subnormals(pass->float_mode);
    return status;
}

static bool run_chunk(void *context, size_t chunk, size_t worker) {
    attempt *run = context;
    mkv_sweep *sweep = run->sweep;
    if (run->is_done[chunk])
        return true;
    if (!sweep->passes[worker])
        sweep->passes[worker] = mkv_pass_new(sweep->model, sweep->data);

    mkv_status status = sweep->passes[worker] ? run_batches(run, chunk, worker) : MKV_NO_MEMORY;
    run->is_done[chunk] = true;
    run->n_finished++;
    if (!status && worker == 0 && !caller_agrees(run))
        status = MKV_CANCELLED;
    if (status)
        atomic_compare_exchange_strong(&run->status, &(int){MKV_OK}, (int)status);
    return !status;
}

/* The largest difference between two vectors: absolute up to 1, and relative beyond. */
static double mismatch(const double *given, const double *assumed, size_t count) {
    double worst = 0;
    for (size_t k = 0; k < count; k++)
        if (given[k] != assumed[k]) {
            double gap = fabs(given[k] - assumed[k]) / fmax(1, fabs(given[k]));
            worst = gap < 1 ? fmax(worst, gap) : 1;
        }
    return worst;
}

static double mismatch_at(const attempt *run, size_t seam, mkv_seam_record given, mkv_seam_record assumed) {
    size_t n = run->sweep->model->n_states;
    return mismatch(mkv_seam_vector(run->seams, n, seam, given),
                    mkv_seam_vector(run->seams, n, seam, assumed), n);
}

/* Reopens each chunk that assumed wrongly at a seam of one sequence, and returns the worst mismatch. */
static double check_sequence(attempt *run, const mkv_piece *first, const mkv_piece *last) {
    for (const mkv_piece *piece = first; piece <= last; piece++)
        if (piece->chunk < run->n_open && piece->log_weight == -INFINITY)
            return 0;
    double worst = 0;
    for (const mkv_piece *before = first, *after = first + 1; before < last; before++, after++) {
        if (before->chunk >= run->n_open || after->chunk >= run->n_open)
            continue;
        double ahead = mismatch_at(run, before->seam, MKV_PRIOR_GIVEN, MKV_PRIOR_ASSUMED);
        double behind = looks_back(run->job)
                            ? mismatch_at(run, before->seam, MKV_POSTERIOR_GIVEN, MKV_POSTERIOR_ASSUMED)
                            : 0;
        if (ahead > SEAM_TOLERANCE)
            run->is_done[after->chunk] = false;
        if (behind > SEAM_TOLERANCE)
            run->is_done[before->chunk] = false;
        worst = fmax(worst, fmax(ahead, behind));
    }
    return worst;
}

static double check_seams(attempt *run) {
    const mkv_plan *plan = &run->sweep->plan;
    double worst = 0;
    for (size_t p = 0, first = 0; plan->n_seams > 0 && p < plan->n_pieces; p++)
        if (plan->pieces[p].end == plan->pieces[p].latest) {
            worst = fmax(worst, check_sequence(run, &plan->pieces[first], &plan->pieces[p]));
            first = p + 1;
        }
    return worst;
}

/* A mismatch shrinks geometrically with the margin, so its size tells how much more is needed. */
static size_t wider_margin(size_t margin, double mismatch) {
    double factor = mismatch < 0.01 ? 1.4 * log(SEAM_TOLERANCE) / log(mismatch) : 6;
    return LEAST_MARGIN + (size_t)((double)margin * fmin(factor, 6));
}

static bool replan(attempt *run) {
    mkv_sweep *sweep = run->sweep;
    mkv_plan *plan = &sweep->plan;
    mkv_plan_needs needs = {run->margin, run->n_statistics, run->job->goal == MKV_GOAL_DECODE};
    if (!mkv_plan_make(plan, sweep->model, sweep->data, needs))
        return false;
    run->seams = mkv_scratch_reserve(&sweep->seams, plan->n_seams * MKV_SEAM_RECORDS,
                                     sweep->model->n_states * sizeof(double));
    run->statistics =
        mkv_scratch_reserve(&sweep->statistics, plan->n_chunks, run->statistics_stride * sizeof(double));
    run->is_done = mkv_scratch_reserve(&sweep->chunks, plan->n_chunks, sizeof(bool));
    for (size_t chunk = 0; run->is_done && chunk < plan->n_chunks; chunk++)
        run->is_done[chunk] = false;
    bool has_pilot =
        plan->n_seams > 0 && plan->n_chunks >= CHUNKS_WORTH_A_PILOT && run->margin != run->job->margin;
    run->n_open = has_pilot ? 1 : plan->n_chunks;
    run->n_finished = 0;
    return run->seams && run->statistics && run->is_done;
}

static mkv_status run_until_seams_hold(attempt *run) {
    const mkv_sweep *sweep = run->sweep;
    double nanoseconds = sweep->model->cost * (double)sweep->data->n_rows * (looks_back(run->job) ? 2 : 1);
    size_t n_workers = mkv_workers_for(sweep->options.threads, nanoseconds);
    if (!replan(run))
        return MKV_NO_MEMORY;
    for (;;) {
        if (!mkv_parallel_for(run->n_open, n_workers, run_chunk, run))
            return (mkv_status)run->status;
        double worst = check_seams(run);
        bool was_pilot = run->n_open < sweep->plan.n_chunks;
        if (worst > SEAM_TOLERANCE) {
            run->margin = wider_margin(run->margin, worst);
            if ((was_pilot || run->margin > sweep->plan.piece_length / 2) && !replan(run))
                return MKV_NO_MEMORY;
        } else if (was_pilot) {
            /* The worst of all the seams will be worse than the pilot's. */
            run->margin += run->margin / 4;
            run->n_open = sweep->plan.n_chunks;
        } else {
            return MKV_OK;
        }
    }
}

static void add_up_scores(const mkv_sweep *sweep, mkv_job *job) {
    const mkv_plan *plan = &sweep->plan;
    mkv_sum total = {}, sequence = {};
    job->first_impossible = MKV_NOWHERE;
    if (job->each)
        mkv_fill(job->each, mkv_data_n_sequences(sweep->data), 0);
    for (const mkv_piece *piece = plan->pieces; piece < plan->pieces + plan->n_pieces; piece++) {
        mkv_sum_add(&total, piece->log_weight == -INFINITY
                                ? -INFINITY
                                : piece->log_weight * mkv_data_weight(sweep->data, piece->sequence));
        mkv_sum_add(&sequence, piece->log_weight);
        if (piece->log_weight == -INFINITY)
            job->first_impossible = mkv_smaller(job->first_impossible, piece->sequence);
        if (piece->end < piece->latest)
            continue;
        if (job->each)
            job->each[piece->sequence] = mkv_sum_value(sequence);
        sequence = (mkv_sum){};
    }
    job->total = mkv_sum_value(total);
}

static void add_up_statistics(const attempt *run, double *statistics) {
    mkv_fill(statistics, run->n_statistics, 0);
    for (size_t chunk = 0; chunk < run->sweep->plan.n_chunks; chunk++)
        for (size_t i = 0; i < run->n_statistics; i++)
            statistics[i] += run->statistics[chunk * run->statistics_stride + i];
    const mkv_model *model = run->sweep->model;
    if (statistics && model->ends)
        mkv_ends_complete(&model->transitions.links, statistics + model->n_states,
                          statistics + model->ends->statistics_at);
}

void mkv_blank_heads(const mkv_model *model, const mkv_data *data, size_t width, double *numbers,
                     size_t *path) {
    for (size_t s = 0, first = 0; model->n_lags > 0 && s < mkv_data_n_sequences(data);
         first += mkv_data_length(data, s++))
        for (size_t row = first; row < first + mkv_smaller(model->n_lags, mkv_data_length(data, s)); row++) {
            if (numbers)
                mkv_fill(numbers + row * width, width, NAN);
            if (path)
                path[row] = MKV_NOWHERE;
        }
}

mkv_status mkv_sweep_run(mkv_sweep *sweep, mkv_job *job, mkv_error *error) {
    size_t n_statistics = job->statistics ? sweep->model->n_statistics : 0;
    /* Whole cache lines, so that threads never write to the same one. */
    attempt run = {.sweep = sweep,
                   .job = job,
                   .margin = job->margin >= LEAST_MARGIN ? job->margin : FIRST_MARGIN,
                   .n_statistics = n_statistics,
                   .statistics_stride = mkv_whole_lanes(n_statistics)};
    switch (run_until_seams_hold(&run)) {
    case MKV_OK:
        add_up_scores(sweep, job);
        add_up_statistics(&run, job->statistics);
        mkv_blank_heads(sweep->model, sweep->data, sweep->model->n_states, job->probabilities, job->path);
        job->margin = run.margin;
        return MKV_OK;
    case MKV_BAD_DATA:
        mkv_data_check_values(sweep->model, sweep->data, error);
        return MKV_BAD_DATA;
    case MKV_CANCELLED:
        return mkv_cancelled(error);
    default:
        return mkv_no_memory(error);
    }
}

void mkv_sweep_free(mkv_sweep *sweep) {
    for (size_t worker = 0; worker < MKV_MAX_THREADS; worker++)
        mkv_pass_free(sweep->passes[worker]);
    mkv_plan_free(&sweep->plan);
    mkv_scratch_free(&sweep->seams);
    mkv_scratch_free(&sweep->statistics);
    mkv_scratch_free(&sweep->chunks);
}
