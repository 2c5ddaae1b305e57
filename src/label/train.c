/* Stochastic gradient ascent on shuffled batches of sequences. A step touches only the features that it has
 * seen. */
#include "base/error.h"
#include "base/random.h"
#include "label/slopes.h"

#include <math.h>

typedef struct {
    mkv_labeller *labeller;
    const mkv_features *features;
    const size_t *labels;
    mkv_labeller_options options;
    mkv_random random;
    mkv_label_slopes found;
    float *squares;
    size_t *first_rows, *order;
    double n_rows_done, n_steps;
} training;

/* Each layer begins by passing on about as much as it gets. The scores begin at zero, and the features near
 * it, so that one which is seldom seen stays weak. */
static void scatter_weights(training *work) {
    mkv_labeller *labeller = work->labeller;
    for (size_t s = 0; s + 1 < labeller->n_stages; s++) {
        const mkv_stage_shape *stage = &labeller->stages[s];
        double n_inputs = (double)(s ? stage->n_inputs : work->features->n_slots),
               bound = sqrt(3 / n_inputs) * (s == 0                               ? 0.05
                                             : mkv_stage_is_residual(labeller, s) ? 0.5
                                                                                  : 1.4);
        float *weights = labeller->weights + stage->offset + (s ? 0 : stage->width);
        for (size_t i = 0; i < (stage->n_inputs - 1) * stage->width; i++)
            weights[i] = (float)(bound * (2 * mkv_random_uniform(&work->random) - 1));
    }
}

/* Returns the gain that makes up for them. */
static float hide_features(training *work) {
    const mkv_label_pass *pass = &work->found.pass;
    unsigned hidden = (unsigned)(256 * work->options.dropout);
    uint64_t bits = 0;
    for (size_t i = 0, count = pass->n_rows * work->features->n_slots; hidden > 0 && i < count;
         i++, bits >>= 8) {
        bits = i % 8 ? bits : mkv_random_bits(&work->random);
        pass->features[i] &= -(uint32_t)((bits & 255) >= hidden);
    }
    return 256.0F / (float)(256 - hidden);
}

/* A mean over few steps so far is divided by their number. */
static void climb(training *work, double done) {
    mkv_labeller *labeller = work->labeller;
    mkv_label_slopes *found = &work->found;
    size_t width = labeller->stages->width, first_dense = labeller->stages->n_inputs * width;
    double memory = fmin(work->options.memory, ++work->n_steps), gained = memory > 0 ? 1 / memory : 1;
    mkv_pace pace = {(float)(work->options.rate * (1 - done)), memory > 0 ? (float)(1 - gained) : 1,
                     (float)gained};
    for (; found->n_listed > 0; found->n_listed--) {
        size_t feature = found->listed[found->n_listed - 1], at = feature * width;
        found->is_listed[feature] = false;
        labeller->kernels->climb(pace, width, labeller->weights + at, found->slopes + at, work->squares + at);
    }
    labeller->kernels->climb(pace, labeller->n_weights - first_dense, labeller->weights + first_dense,
                             found->slopes + first_dense, work->squares + first_dense);
}

static mkv_status take_step(training *work, const size_t *sequences, size_t count, mkv_error *error) {
    const mkv_options *run = &work->options.run;
    mkv_label_pass *pass = &work->found.pass;
    double done = work->n_rows_done / (double)work->options.passes /
                  (double)work->first_rows[work->features->n_sequences];
    mkv_status status = mkv_labeller_link(work->labeller, error);
    if (status || (status = mkv_label_pass_load(pass, work->labeller, work->features, sequences, count,
                                                work->first_rows, true, error)))
        return status;
    for (size_t i = 0, row = 0; i < count; i++)
        for (size_t t = 0; t < pass->lengths[i]; t++)
            pass->labels[row++] = work->labels[work->first_rows[sequences[i]] + t];
    float gain = hide_features(work);
    if ((status = mkv_label_slopes_add(&work->found, work->labeller, work->features, gain, error)) ==
        MKV_IMPOSSIBLE)
        return mkv_fail(error, status, "no path of allowed moves gives the labels of some sequence");
    if (status)
        return status;
    climb(work, done);
    work->n_rows_done += (double)pass->n_rows;
    return !run->progress || run->progress(run->context, done) ? MKV_OK : mkv_cancelled(error);
}

static mkv_status take_pass(training *work, mkv_error *error) {
    size_t n_sequences = work->features->n_sequences, *order = work->order;
    for (size_t s = 0; s < n_sequences; s++) {
        size_t other = mkv_random_below(&work->random, s + 1);
        order[s] = order[other];
        order[other] = s;
    }
    mkv_status status = MKV_OK;
    for (size_t first = 0, end = 0; !status && first < n_sequences; first = end) {
        for (size_t n_rows = 0;
             end < n_sequences && mkv_larger(n_rows, end - first) < work->options.batch_rows;)
            n_rows += work->features->lengths[order[end++]];
        status = take_step(work, order + first, end - first, error);
    }
    return status;
}

static mkv_status check_request(const training *work, mkv_error *error) {
    const mkv_labeller_options *options = &work->options;
    size_t n_rows = work->first_rows[work->features->n_sequences], n_known = 0;
    if (options->batch_rows == 0 || !(options->rate > 0 && options->rate < 1e3) ||
        !(options->memory == 0 || options->memory >= 1) || !(options->dropout >= 0 && options->dropout < 1) ||
        work->features->n_slots == 0)
        return mkv_fail(
            error, MKV_BAD_ARGUMENT,
            "training needs slots, a batch, a rate, a memory of 0 or from 1, and a dropout below 1");
    for (size_t row = 0; row < n_rows; row++) {
        if (work->labels[row] != MKV_NOWHERE && work->labels[row] >= work->labeller->spec.n_labels)
            return mkv_fail(error, MKV_BAD_DATA, "row %zu (counting from 0): there is no label %zu", row,
                            work->labels[row]);
        n_known += work->labels[row] != MKV_NOWHERE;
    }
    return n_known > 0 ? MKV_OK : mkv_fail(error, MKV_BAD_DATA, "no row has a label to learn from");
}

static mkv_status train(training *work, mkv_arena *arena, mkv_error *error) {
    work->found = mkv_label_slopes_new(work->labeller, arena);
    work->squares = mkv_arena_zeros(arena, work->labeller->n_weights, sizeof(float));
    work->first_rows = mkv_first_rows_of(work->features, arena);
    work->order = mkv_arena_zeros(arena, work->features->n_sequences, sizeof(size_t));
    mkv_status status = arena->failed ? mkv_no_memory(error) : check_request(work, error);
    if (status)
        return status;
    scatter_weights(work);
    uint64_t mode = mkv_flush_subnormals();
    for (size_t pass = 0; !status && pass < work->options.passes; pass++)
        status = take_pass(work, error);
    mkv_restore_subnormals(mode);
    return status ? status : mkv_labeller_link(work->labeller, error);
}

mkv_status mkv_labeller_train(const mkv_labeller_spec *spec, const mkv_features *features,
                              const size_t *labels, const mkv_labeller_options *options,
                              mkv_labeller **labeller, mkv_error *error) {
    mkv_arena arena = {};
    training work = {nullptr, features, labels, *options, mkv_random_stream(options->seed, 0)};
    mkv_status status = mkv_labeller_new(spec, &work.labeller, error);
    if (!status && (status = train(&work, &arena, error)))
        mkv_labeller_free(work.labeller);
    *labeller = status ? nullptr : work.labeller;
    mkv_scratch_free(&work.found.pass.memory);
    mkv_arena_free(&arena);
    return status;
}
