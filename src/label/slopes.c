/* The slope of each score is its expected count among the paths that give the labels, less that among all
 * paths. The layers then pass those slopes back. */
#include "label/slopes.h"

#include "base/sum.h"

#include <string.h>

/* Most rows are soon labelled with near certainty, and passing over them is most of the speed of training. */
constexpr float NEGLIGIBLE = 1e-3F;

constexpr int TILE_ROWS = 64;

mkv_label_slopes mkv_label_slopes_new(const mkv_labeller *labeller, mkv_arena *arena) {
    size_t n = labeller->spec.n_states, largest = 0, n_rows = labeller->stages->n_inputs;
    for (size_t s = 1; s < labeller->n_stages; s++)
        largest = mkv_larger(largest, labeller->stages[s].width * labeller->stages[s - 1].width);
    return (mkv_label_slopes){.slopes = mkv_arena_zeros(arena, labeller->n_weights, sizeof(float)),
                              .turned = mkv_arena_take(arena, largest, sizeof(float)),
                              .moves = {mkv_arena_doubles(arena, n * n), mkv_arena_doubles(arena, n * n)},
                              .listed = mkv_arena_take(arena, n_rows + 1, sizeof(uint32_t)),
                              .is_listed = mkv_arena_zeros(arena, n_rows, sizeof(bool))};
}

static bool has_one_path(const mkv_label_pass *pass, const mkv_labeller *labeller) {
    bool has_one = true;
    for (size_t k = 0; k < labeller->spec.n_states; k++)
        has_one &= labeller->spec.label_of[k] == k;
    for (size_t row = 0; row < pass->n_rows; row++)
        has_one &= pass->labels[row] != MKV_NOWHERE;
    return has_one;
}

/* False if a move of the path is not allowed. */
static bool count_path(const mkv_label_pass *pass, const mkv_labeller *labeller, double *posterior,
                       double *moves) {
    size_t n = labeller->spec.n_states;
    bool is_allowed = true;
    mkv_fill(posterior, pass->n_rows * n, 0);
    mkv_fill(moves, n * n, 0);
    for (size_t i = 0, row = 0; i < pass->n_sequences; i++)
        for (size_t t = 0; t < pass->lengths[i]; t++, row++) {
            posterior[row * n + pass->labels[row]] = 1;
            if (t == 0)
                continue;
            size_t move = pass->labels[row - 1] * n + pass->labels[row];
            moves[move]++;
            is_allowed &= labeller->spec.is_allowed[move];
        }
    return is_allowed;
}

static mkv_status count_paths(const mkv_label_slopes *work, const mkv_labeller *labeller, size_t which,
                              mkv_error *error) {
    mkv_data data = mkv_label_pass_data(&work->pass, labeller);
    return mkv_expect_counts(labeller->chain, &data, &(mkv_options){.threads = 1},
                             &(mkv_counts){work->pass.posteriors[which], .moves = work->moves[which]},
                             &(double){}, error);
}

static mkv_status count_both(const mkv_label_slopes *work, const mkv_labeller *labeller, mkv_error *error) {
    const mkv_label_pass *pass = &work->pass;
    size_t n = labeller->spec.n_states;
    mkv_status status = count_paths(work, labeller, MKV_ALL_PATHS, error);
    if (status ||
        (has_one_path(pass, labeller) &&
         count_path(pass, labeller, pass->posteriors[MKV_LABELLED_PATHS], work->moves[MKV_LABELLED_PATHS])))
        return status;
    for (size_t row = 0; row < pass->n_rows; row++)
        for (size_t k = 0; pass->labels[row] != MKV_NOWHERE && k < n; k++)
            pass->scores[row * n + k] += labeller->spec.label_of[k] == pass->labels[row] ? 0 : -INFINITY;
    return count_paths(work, labeller, MKV_LABELLED_PATHS, error);
}

static void find_score_slopes(const mkv_label_slopes *work, const mkv_labeller *labeller, float *out) {
    const mkv_label_pass *pass = &work->pass;
    size_t n = labeller->spec.n_states, width = labeller->stages[labeller->n_stages - 1].width;
    float *moves = work->slopes + labeller->moves_at;
    for (size_t from = 0; from < n; from++)
        for (size_t to = 0; to < n; to++)
            moves[from * width + to] += (float)(work->moves[MKV_LABELLED_PATHS][from * n + to] -
                                                work->moves[MKV_ALL_PATHS][from * n + to]);
    memset(out, 0, pass->n_padded * width * sizeof *out);
    for (size_t i = 0, cell = 0; i < pass->n_sequences; i++) {
        out += labeller->margin * width;
        for (size_t t = 0; t < pass->lengths[i]; t++, out += width, cell += n)
            for (size_t k = 0; k < n; k++)
                out[k] = (float)(pass->posteriors[MKV_LABELLED_PATHS][cell + k] -
                                 pass->posteriors[MKV_ALL_PATHS][cell + k]);
    }
}

/* Margins have outputs of zero, so they get slopes of zero. */
static void pass_back(const mkv_label_slopes *work, const mkv_labeller *labeller, size_t s,
                      const float *later, float *earlier) {
    const mkv_stage_shape *stage = &labeller->stages[s];
    size_t depth = stage[-1].width, width = stage->width, margin = labeller->margin,
           size = work->pass.n_padded * depth, n_rows = work->pass.n_padded - 2 * margin;
    const float *in = work->pass.outputs[s - 1];
    float *slopes = work->slopes + stage->offset;
    if (mkv_stage_is_residual(labeller, s))
        memcpy(earlier, later, size * sizeof *earlier);
    else
        memset(earlier, 0, size * sizeof *earlier);
    later += margin * width;
    for (size_t tap = 0; tap < stage->n_taps; tap++) {
        const float *weights = labeller->weights + stage->offset + tap * depth * width;
        ptrdiff_t at = ((ptrdiff_t)margin + mkv_tap_offset(stage, tap)) * (ptrdiff_t)depth;
        for (size_t i = 0; i < depth; i++)
            for (size_t j = 0; j < width; j++)
                work->turned[j * depth + i] = weights[i * width + j];
        labeller->kernels->add_product(
            &(mkv_float_product){later, work->turned, earlier + at, n_rows, width, depth, width, 1});
        for (size_t row = 0; row < n_rows; row += TILE_ROWS)
            labeller->kernels->add_product(
                &(mkv_float_product){in + at + row * depth, later + row * width, slopes + tap * depth * width,
                                     depth, mkv_smaller(TILE_ROWS, n_rows - row), width, 1, depth});
    }
    labeller->kernels->add_product(
        &(mkv_float_product){&(float){1}, later, slopes + (stage->n_inputs - 1) * width, 1, n_rows, width});
    for (size_t i = 0; i < size; i++)
        earlier[i] = in[i] > 0 ? earlier[i] : 0;
}

static void spread_to_features(mkv_label_slopes *work, const mkv_labeller *labeller, size_t n_slots,
                               float gain, float *sums) {
    const mkv_label_pass *pass = &work->pass;
    const uint32_t *numbers = pass->features;
    size_t width = labeller->stages->width;
    for (size_t i = 0; i < pass->n_sequences; i++) {
        sums += labeller->margin * width;
        for (size_t t = 0; t < pass->lengths[i]; t++, sums += width, numbers += n_slots) {
            unsigned n_large = 0;
            for (size_t j = 0; j < width; j++)
                n_large += fabsf(sums[j] *= gain) > NEGLIGIBLE;
            if (n_large == 0)
                continue;
            labeller->kernels->spread_row(sums, width, numbers, n_slots, work->slopes);
            for (size_t slot = 0; slot < n_slots; slot++) {
                work->listed[work->n_listed] = numbers[slot];
                work->n_listed += !work->is_listed[numbers[slot]];
                work->is_listed[numbers[slot]] = true;
            }
        }
    }
    memset(work->slopes, 0, width * sizeof(float));
}

mkv_status mkv_label_slopes_add(mkv_label_slopes *work, const mkv_labeller *labeller,
                                const mkv_features *features, float gain, mkv_error *error) {
    float *const *slopes = work->pass.slopes;
    mkv_label_pass_score(&work->pass, labeller, features, gain);
    mkv_status status = count_both(work, labeller, error);
    if (status)
        return status;
    find_score_slopes(work, labeller, slopes[(labeller->n_stages - 1) % 2]);
    for (size_t s = labeller->n_stages - 1; s > 0; s--)
        pass_back(work, labeller, s, slopes[s % 2], slopes[(s - 1) % 2]);
    spread_to_features(work, labeller, features->n_slots, gain, slopes[0]);
    return MKV_OK;
}
