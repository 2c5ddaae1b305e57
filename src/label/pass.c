/* From features to the states' scores. */
#include "base/error.h"
#include "label/labeller.h"

#include <string.h>

size_t *mkv_first_rows_of(const mkv_features *features, mkv_arena *arena) {
    size_t *first_rows = mkv_arena_zeros(arena, features->n_sequences + 1, sizeof *first_rows);
    for (size_t s = 0; first_rows && s < features->n_sequences; s++)
        first_rows[s + 1] = first_rows[s] + features->lengths[s];
    return first_rows;
}

/* With no `base`, it only measures. */
static void *carve(char *base, size_t *used, size_t count, size_t size) {
    size_t at = *used;
    if (ckd_add(used, at, mkv_times(mkv_divide_up(count, 16), 16 * size)))
        *used = SIZE_MAX;
    return base ? base + at : nullptr;
}

static size_t lay_out(mkv_label_pass *pass, const mkv_labeller *labeller, size_t n_slots, bool trains,
                      char *base) {
    size_t used = 0, n_cells = mkv_times(pass->n_rows, labeller->spec.n_states), widest = 0;
    pass->lengths = carve(base, &used, pass->n_sequences, sizeof(size_t));
    pass->features = carve(base, &used, mkv_times(pass->n_rows, n_slots), sizeof(uint32_t));
    pass->path = pass->labels = carve(base, &used, pass->n_rows, sizeof(size_t));
    pass->scores = carve(base, &used, n_cells, sizeof(double));
    for (size_t s = 0; s < labeller->n_stages; s++) {
        pass->outputs[s] =
            carve(base, &used, mkv_times(pass->n_padded, labeller->stages[s].width), sizeof(float));
        widest = mkv_larger(widest, labeller->stages[s].width);
    }
    for (size_t i = 0; i < 2; i++) {
        pass->posteriors[i] = carve(base, &used, i == 0 || trains ? n_cells : 0, sizeof(double));
        pass->slopes[i] = carve(base, &used, trains ? mkv_times(pass->n_padded, widest) : 0, sizeof(float));
    }
    return used;
}

mkv_status mkv_label_pass_load(mkv_label_pass *pass, const mkv_labeller *labeller,
                               const mkv_features *features, const size_t *sequences, size_t count,
                               const size_t *first_rows, bool trains, mkv_error *error) {
    pass->n_sequences = count;
    pass->n_rows = 0;
    for (size_t i = 0; i < count; i++)
        pass->n_rows += features->lengths[sequences[i]];
    pass->n_padded = pass->n_rows + (count + 1) * labeller->margin;
    size_t size = lay_out(pass, labeller, features->n_slots, trains, nullptr);
    char *base = mkv_scratch_reserve(&pass->memory, size > pass->memory.capacity ? size + size / 4 : size, 1);
    if (!base)
        return mkv_no_memory(error);
    lay_out(pass, labeller, features->n_slots, trains, base);
    for (size_t i = 0, row = 0; i < count; row += pass->lengths[i++]) {
        pass->lengths[i] = features->lengths[sequences[i]];
        features->fill(features->context, sequences[i], first_rows[sequences[i]],
                       pass->features + row * features->n_slots);
    }
    uint32_t highest = 0;
    for (size_t i = 0; i < pass->n_rows * features->n_slots; i++)
        highest = pass->features[i] > highest ? pass->features[i] : highest;
    return highest <= labeller->spec.n_features + (trains ? 0 : features->n_bundles)
               ? MKV_OK
               : mkv_fail(error, MKV_BAD_DATA, "the labeller has no feature %u", highest);
}

static void clear_margins(const mkv_label_pass *pass, size_t margin, size_t width, float *values) {
    for (size_t i = 0; margin > 0 && i <= pass->n_sequences; i++) {
        memset(values, 0, margin * width * sizeof *values);
        values += i < pass->n_sequences ? (margin + pass->lengths[i]) * width : 0;
    }
}

static void sum_features(const mkv_label_pass *pass, const mkv_labeller *labeller,
                         const mkv_features *features, float gain) {
    mkv_row_table table = {labeller->weights, features->bundles, labeller->stages->n_inputs,
                           labeller->stages->width};
    const uint32_t *numbers = pass->features;
    float *out = pass->outputs[0];
    clear_margins(pass, labeller->margin, table.width, out);
    for (size_t i = 0; i < pass->n_sequences; numbers += pass->lengths[i++] * features->n_slots) {
        out += labeller->margin * table.width;
        labeller->kernels->sum_rows(&table, numbers, features->n_slots, pass->lengths[i], out);
        out += pass->lengths[i] * table.width;
    }
    for (size_t i = 0; gain != 1 && i < pass->n_padded * table.width; i++)
        pass->outputs[0][i] *= gain;
}

/* A layer as wide as the one before adds to that, so that depth does not slow learning. */
static void pass_layer(const mkv_label_pass *pass, const mkv_labeller *labeller, size_t s) {
    const mkv_stage_shape *stage = &labeller->stages[s];
    size_t depth = stage[-1].width, width = stage->width, margin = labeller->margin,
           n_rows = pass->n_padded - 2 * margin;
    const float *weights = labeller->weights + stage->offset,
                *biases = weights + (stage->n_inputs - 1) * width;
    float *in = pass->outputs[s - 1], *out = pass->outputs[s] + margin * width;
    for (size_t i = 0; i < pass->n_padded * depth; i++)
        in[i] = in[i] > 0 ? in[i] : 0;
    in += margin * depth;
    for (size_t row = 0; row < n_rows; row++)
        memcpy(out + row * width, biases, width * sizeof *out);
    for (size_t i = 0; mkv_stage_is_residual(labeller, s) && i < n_rows * width; i++)
        out[i] += in[i];
    for (size_t tap = 0; tap < stage->n_taps; tap++)
        labeller->kernels->add_product(
            &(mkv_float_product){in + mkv_tap_offset(stage, tap) * (ptrdiff_t)depth,
                                 weights + tap * depth * width, out, n_rows, depth, width, depth, 1});
    clear_margins(pass, margin, width, pass->outputs[s]);
}

void mkv_label_pass_score(const mkv_label_pass *pass, const mkv_labeller *labeller,
                          const mkv_features *features, float gain) {
    size_t n = labeller->spec.n_states, width = labeller->stages[labeller->n_stages - 1].width;
    sum_features(pass, labeller, features, gain);
    for (size_t s = 1; s < labeller->n_stages && pass->n_sequences > 0; s++)
        pass_layer(pass, labeller, s);
    const float *in = pass->outputs[labeller->n_stages - 1];
    double *out = pass->scores;
    for (size_t i = 0; i < pass->n_sequences; i++) {
        in += labeller->margin * width;
        for (size_t left = pass->lengths[i]; left > 0; left--, in += width, out += n)
            for (size_t k = 0; k < n; k++)
                out[k] = in[k] + (left > 1 ? labeller->log_totals[k] : 0);
    }
}
