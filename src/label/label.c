/* Labelling. Threads take runs of sequences that are small enough to stay in the cache. */
#include "base/error.h"
#include "base/sum.h"
#include "label/labeller.h"

#include <markovia/parallel.h>

constexpr int RUN_ROWS = 2048;
constexpr int FEWEST_IN_A_RUN = 8; /* to fill the recursions' lanes, unless that takes very many rows */

typedef struct {
    mkv_label_pass pass;
    mkv_status status;
    mkv_error error;
} worker;

typedef struct {
    const mkv_labeller *labeller;
    const mkv_features *features;
    mkv_options options;
    size_t *labels;
    double *probabilities;
    size_t *first_rows, *sequences;
    size_t *runs, n_runs; /* each run's first sequence, and then their end */
    worker *workers;
} job;

static mkv_status label_run(const job *work, size_t run, worker *self) {
    const mkv_labeller *labeller = work->labeller;
    const mkv_label_pass *pass = &self->pass;
    const mkv_options alone = {.threads = 1};
    size_t first = work->runs[run], row = work->first_rows[first], n = labeller->spec.n_states,
           n_labels = labeller->spec.n_labels;
    mkv_status status =
        mkv_label_pass_load(&self->pass, labeller, work->features, work->sequences + first,
                            work->runs[run + 1] - first, work->first_rows, false, &self->error);
    if (status)
        return status;
    mkv_label_pass_score(pass, labeller, work->features, 1);
    mkv_data data = mkv_label_pass_data(pass, labeller);
    if ((work->labels &&
         (status = mkv_decode(labeller->chain, &data, &alone, pass->path, nullptr, &self->error))) ||
        (work->probabilities && (status = mkv_smooth(labeller->chain, &data, &alone,
                                                     pass->posteriors[MKV_ALL_PATHS], &self->error))))
        return status;
    for (size_t t = 0; work->labels && t < pass->n_rows; t++)
        work->labels[row + t] = labeller->spec.label_of[pass->path[t]];
    for (size_t t = 0; work->probabilities && t < pass->n_rows; t++) {
        double *out = work->probabilities + (row + t) * n_labels;
        mkv_fill(out, n_labels, 0);
        for (size_t k = 0; k < n; k++)
            out[labeller->spec.label_of[k]] += pass->posteriors[MKV_ALL_PATHS][t * n + k];
    }
    return MKV_OK;
}

static bool take_run(void *context, size_t run, size_t index) {
    const job *work = context;
    worker *self = &work->workers[index];
    self->status = label_run(work, run, self);
    if (!self->status && index == 0 && work->options.progress &&
        !work->options.progress(work->options.context, (double)(run + 1) / (double)work->n_runs))
        self->status = mkv_cancelled(&self->error);
    return !self->status;
}

static void cut_runs(job *work) {
    size_t n_sequences = work->features->n_sequences;
    for (size_t s = 0, first = 0; s < n_sequences; s++) {
        size_t n_rows = work->first_rows[s] - work->first_rows[first] + (s - first) * work->labeller->margin;
        work->sequences[s] = s;
        if (s == 0 || n_rows >= (s - first < FEWEST_IN_A_RUN ? 8 * RUN_ROWS : RUN_ROWS))
            work->runs[work->n_runs++] = first = s;
    }
    work->runs[work->n_runs] = n_sequences;
}

static mkv_status share_out(job *work, mkv_arena *arena, mkv_error *error) {
    const mkv_labeller *labeller = work->labeller;
    size_t n_dense = labeller->n_weights - labeller->stages->n_inputs * labeller->stages->width,
           n_workers =
               mkv_workers_for(work->options.threads, (double)work->first_rows[work->features->n_sequences] *
                                                          (100 + (double)n_dense / 20));
    if (!(work->workers = mkv_arena_zeros(arena, n_workers, sizeof(worker))))
        return mkv_no_memory(error);
    cut_runs(work);
    mkv_parallel_for(work->n_runs, n_workers, take_run, work);
    mkv_status status = MKV_OK;
    for (worker *each = work->workers; each < work->workers + n_workers; each++) {
        mkv_scratch_free(&each->pass.memory);
        if (each->status && error)
            *error = each->error;
        status = each->status ? each->status : status;
    }
    return status;
}

mkv_status mkv_label(const mkv_labeller *labeller, const mkv_features *features, const mkv_options *options,
                     size_t *labels, double *probabilities, mkv_error *error) {
    mkv_arena arena = {};
    job work = {labeller, features,      options ? *options : mkv_default_options(),
                labels,   probabilities, mkv_first_rows_of(features, &arena)};
    work.sequences = mkv_arena_take(&arena, features->n_sequences, sizeof(size_t));
    work.runs = mkv_arena_take(&arena, features->n_sequences + 1, sizeof(size_t));
    mkv_status status = arena.failed ? mkv_no_memory(error) : share_out(&work, &arena, error);
    mkv_arena_free(&arena);
    return status;
}
