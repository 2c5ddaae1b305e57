/* Making a labeller, and its chain. */
#include "label/labeller.h"

#include "base/error.h"
#include "base/sum.h"

#include <string.h>

constexpr int LONGEST_REACH = 1000;

mkv_status mkv_labeller_check(const mkv_labeller_spec *spec, mkv_error *error) {
    size_t n = spec->n_states;
    if (n == 0 || n > MKV_MAX_LABELLER_STATES || spec->n_labels > n ||
        (!spec->label_of && spec->n_labels != n))
        return mkv_fail(error, MKV_BAD_MODEL,
                        "a labeller has from 1 to %d states, and a label for each, not %zu and %zu",
                        MKV_MAX_LABELLER_STATES, n, spec->n_labels);
    bool fits = spec->n_features < UINT32_MAX / 2 && spec->n_layers <= MKV_MAX_LAYERS;
    for (size_t l = 0; fits && l < spec->n_layers; l++)
        fits = spec->layers[l].width > 0 && spec->layers[l].width <= MKV_MAX_LAYER_WIDTH &&
               spec->layers[l].reach <= (l > 0 ? LONGEST_REACH : 0);
    for (size_t k = 0; fits && k < n; k++)
        fits = (!spec->label_of || spec->label_of[k] < spec->n_labels) &&
               (!spec->is_allowed || memchr(spec->is_allowed + k * n, true, n));
    return fits
               ? MKV_OK
               : mkv_fail(error, MKV_BAD_MODEL,
                          "a labeller's features, layers or labels are out of range, or a state has no move");
}

static void lay_out(mkv_labeller *labeller) {
    const mkv_labeller_spec *spec = &labeller->spec;
    labeller->n_stages = spec->n_layers + 1;
    for (size_t s = 0; s < labeller->n_stages; s++) {
        mkv_layer layer = s < spec->n_layers ? spec->layers[s] : (mkv_layer){spec->n_states};
        size_t n_taps = layer.reach ? 3 : 1, width = mkv_divide_up(layer.width, MKV_OCTET) * MKV_OCTET,
               n_inputs = 1 + (s ? n_taps * labeller->stages[s - 1].width : spec->n_features);
        labeller->stages[s] = (mkv_stage_shape){width, n_inputs, n_taps, layer.reach, labeller->n_weights};
        labeller->n_weights += n_inputs * width;
        labeller->margin = mkv_larger(labeller->margin, layer.reach);
    }
    labeller->moves_at = labeller->n_weights;
    labeller->n_weights += spec->n_states * labeller->stages[spec->n_layers].width;
}

static bool copy_arrays(mkv_labeller *labeller) {
    mkv_labeller_spec *spec = &labeller->spec;
    mkv_arena *arena = &labeller->arena;
    size_t n = spec->n_states, *label_of = mkv_arena_take(arena, n, sizeof *label_of);
    bool *is_allowed = mkv_arena_take(arena, n * n, sizeof *is_allowed);
    mkv_layer *layers = mkv_arena_take(arena, spec->n_layers, sizeof *layers);
    labeller->weights = mkv_arena_zeros(arena, labeller->n_weights, sizeof(float));
    labeller->transitions = mkv_arena_doubles(arena, n * (n + 1));
    labeller->log_totals = mkv_arena_doubles(arena, n);
    if (arena->failed)
        return false;
    for (size_t k = 0; k < n; k++)
        label_of[k] = spec->label_of ? spec->label_of[k] : k;
    for (size_t i = 0; i < n * n; i++)
        is_allowed[i] = !spec->is_allowed || spec->is_allowed[i];
    for (size_t l = 0; l < spec->n_layers; l++)
        layers[l] = spec->layers[l];
    *spec = (mkv_labeller_spec){spec->n_features, n,      spec->n_labels, label_of,
                                is_allowed,       layers, spec->n_layers};
    return true;
}

mkv_status mkv_labeller_new(const mkv_labeller_spec *spec, mkv_labeller **labeller, mkv_error *error) {
    const mkv_kernels *kernels = mkv_require_kernels(error);
    *labeller = nullptr;
    if (!kernels)
        return MKV_BAD_ARGUMENT;
    if (mkv_labeller_check(spec, error))
        return MKV_BAD_MODEL;
    mkv_arena arena = {};
    mkv_labeller *made = mkv_arena_take(&arena, 1, sizeof *made);
    if (!made)
        return mkv_no_memory(error);
    *made = (mkv_labeller){arena, kernels->layers, *spec};
    lay_out(made);
    if (!copy_arrays(made)) {
        mkv_labeller_free(made);
        return mkv_no_memory(error);
    }
    *labeller = made;
    return MKV_OK;
}

void mkv_labeller_free(mkv_labeller *labeller) {
    if (!labeller)
        return;
    mkv_model_free(labeller->chain);
    mkv_arena_free(&labeller->arena);
}

mkv_status mkv_labeller_link(mkv_labeller *labeller, mkv_error *error) {
    size_t n = labeller->spec.n_states, width = labeller->stages[labeller->n_stages - 1].width;
    for (size_t from = 0; from < n; from++) {
        const float *scores = labeller->weights + labeller->moves_at + from * width;
        double *row = labeller->transitions + from * n;
        for (size_t to = 0; to < n; to++)
            row[to] = labeller->spec.is_allowed[from * n + to] ? exp(mkv_clamp(scores[to], -100, 100)) : 0;
        labeller->log_totals[from] = log(mkv_total(row, n));
        mkv_normalise(row, n);
    }
    double *start = labeller->transitions + n * n;
    mkv_fill(start, n, 1 / (double)n);
    mkv_model_free(labeller->chain);
    return mkv_model_new(&(mkv_model_spec){n, nullptr, start, labeller->transitions,
                                           .emissions = &(mkv_emission_spec){"log-likelihood", n},
                                           .n_emissions = 1},
                         nullptr, &labeller->chain, error);
}

size_t mkv_labeller_n_features(const mkv_labeller *labeller) {
    return labeller->spec.n_features;
}

size_t mkv_labeller_n_labels(const mkv_labeller *labeller) {
    return labeller->spec.n_labels;
}

size_t mkv_labeller_width(const mkv_labeller *labeller) {
    return labeller->stages->width;
}

void mkv_labeller_bundle(const mkv_labeller *labeller, const uint32_t *features, size_t count,
                         float *bundle) {
    mkv_row_table table = {labeller->weights, nullptr, labeller->stages->n_inputs, labeller->stages->width};
    labeller->kernels->sum_rows(&table, features, count, 1, bundle);
}

double mkv_labeller_strength(const mkv_labeller *labeller, uint32_t feature) {
    float largest = 0;
    for (size_t i = 0, width = labeller->stages->width; i < width; i++)
        largest = fmaxf(largest, fabsf(labeller->weights[feature * width + i]));
    return largest;
}
