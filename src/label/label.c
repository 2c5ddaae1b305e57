/* Labelling. Threads take runs of sequences that are small enough to stay in the cache. */
#include "base/error.h"
#include "base/sum.h"
#include "label/labeller.h"

#include <markovia/parallel.h>

constexpr int RUN_ROWS = 2048;
constexpr int FEWEST_IN_A_RUN = 8; /* to fill the recursions' lanes, unless that takes very many rows */

typedef struct {
    const mkv_labeller *labeller;
    const mkv_features *features;
    size_t *labels;
    double *probabilities;
    size_t *first_rows, *sequences;
    size_t *runs, n_runs; /* each run's first sequence, and then their end */
    mkv_label_pass passes[MKV_MAX_THREADS];
} job;

static mkv_status label_run(void *context, size_t run, size_t worker, mkv_error *error) {
    job *work = context;
    const mkv_labeller *labeller = work->labeller;
    mkv_label_pass *pass = &work->passes[worker];
    const mkv_options alone = {.threads = 1};
    size_t first = work->runs[run], row = work->first_rows[first], n = labeller->spec.n_states,
           n_labels = labeller->spec.n_labels;
    mkv_status status = mkv_label_pass_load(pass, labeller, work->features, work->sequences + first,
                                            work->runs[run + 1] - first, work->first_rows, false, error);
    if (status)
        return status;
    mkv_label_pass_score(pass, labeller, work->features, 1);
    mkv_data data = mkv_label_pass_data(pass, labeller);
    if ((work->labels && (status = mkv_decode(labeller->chain, &data, &alone, pass->path, nullptr, error))) ||
        (work->probabilities &&
         (status = mkv_smooth(labeller->chain, &data, &alone, pass->posteriors[MKV_ALL_PATHS], error))))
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

static mkv_status label_runs(job *work, const mkv_options *options, mkv_error *error) {
    const mkv_labeller *labeller = work->labeller;
    size_t n_dense = labeller->n_weights - labeller->stages->n_inputs * labeller->stages->width;
    double nanoseconds = (double)work->first_rows[work->features->n_sequences] * (100 + (double)n_dense / 20);
    cut_runs(work);
    mkv_status status = mkv_run_tasks(work->n_runs, nanoseconds / (double)mkv_larger(work->n_runs, 1),
                                      options, label_run, work, error);
    for (size_t i = 0; i < MKV_MAX_THREADS; i++)
        mkv_scratch_free(&work->passes[i].memory);
    return status;
}

mkv_status mkv_label(const mkv_labeller *labeller, const mkv_features *features, const mkv_options *options,
                     size_t *labels, double *probabilities, mkv_error *error) {
    mkv_arena arena = {};
    job work = {labeller, features, labels, probabilities, mkv_first_rows_of(features, &arena)};
    work.sequences = mkv_arena_take(&arena, features->n_sequences, sizeof(size_t));
    work.runs = mkv_arena_take(&arena, features->n_sequences + 1, sizeof(size_t));
    mkv_status status = arena.failed ? mkv_no_memory(error) : label_runs(&work, options, error);
    mkv_arena_free(&arena);
    return status;
}
