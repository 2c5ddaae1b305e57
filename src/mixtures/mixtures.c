#include "mixtures/mixtures.h"

#include "base/special.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

mkv_status mkv_mixtures_new(size_t count, size_t n_dimensions, mkv_mixtures **mixtures, mkv_error *error) {
    const mkv_kernels *kernels = mkv_require_kernels(error);
    *mixtures = nullptr;
    if (!kernels)
        return MKV_BAD_ARGUMENT;
    if (count == 0 || count >= MKV_SILENT || n_dimensions == 0 || n_dimensions > MKV_MOST_DIMENSIONS)
        return mkv_fail(error, MKV_BAD_MODEL, "there must be some mixtures, of 1 to %zu dimensions",
                        MKV_MOST_DIMENSIONS);
    mkv_mixtures *made = malloc(sizeof *made);
    if (!made)
        return mkv_no_memory(error);
    *made = (mkv_mixtures){kernels,
                           count,
                           n_dimensions,
                           calloc(count, sizeof *made->items),
                           calloc(count, sizeof *made->numbers),
                           calloc(count, sizeof *made->memory)};
    float standard[1 + 2 * MKV_MOST_DIMENSIONS] = {1};
    for (size_t d = 0; d < n_dimensions; d++)
        standard[1 + n_dimensions + d] = 1;
    mkv_status status = made->items && made->numbers && made->memory ? MKV_OK : mkv_no_memory(error);
    for (size_t i = 0; !status && i < count; i++)
        status = mkv_mixtures_set(made, i, 1, standard, error);
    if (status)
        mkv_mixtures_free(made);
    *mixtures = status ? nullptr : made;
    return status;
}

void mkv_mixtures_free(mkv_mixtures *mixtures) {
    if (!mixtures)
        return;
    for (size_t i = 0; mixtures->memory && i < mixtures->count; i++)
        mkv_scratch_free(&mixtures->memory[i]);
    free(mixtures->items);
    free(mixtures->numbers);
    free(mixtures->memory);
    free(mixtures);
}

size_t mkv_mixtures_get(const mkv_mixtures *mixtures, size_t mixture, float *numbers) {
    size_t n_gaussians = mixture < mixtures->count ? mixtures->items[mixture].n_gaussians : 0;
    if (numbers && n_gaussians)
        memcpy(numbers, mixtures->numbers[mixture],
               n_gaussians * mkv_gaussian_size(mixtures) * sizeof *numbers);
    return n_gaussians;
}

static bool is_valid(const float *numbers, size_t n_dimensions) {
    bool holds = *numbers > 0 && *numbers <= 1;
    for (const float *mean = numbers + 1; mean <= numbers + n_dimensions; mean++)
        holds &= fabsf(*mean) <= 1e6F && mean[n_dimensions] >= 1e-12F && mean[n_dimensions] <= 1e12F;
    return holds;
}

static void lay_gaussian(const float *numbers, size_t n_dimensions, float *lane) {
    double peak = logf(*numbers) - (double)n_dimensions * MKV_LOG_ROOT_TWO_PI;
    for (size_t d = 0; d < n_dimensions; d++) {
        float scale = 1 / sqrtf(numbers[1 + n_dimensions + d]);
        lane[(1 + 2 * d) * MKV_OCTET] = scale;
        lane[(2 + 2 * d) * MKV_OCTET] = -numbers[1 + d] * scale;
        peak += logf(scale);
    }
    *lane = (float)peak;
}

mkv_status mkv_mixtures_set(mkv_mixtures *mixtures, size_t mixture, size_t n_gaussians, const float *numbers,
                            mkv_error *error) {
    size_t n_dimensions = mixtures->n_dimensions, size = mkv_gaussian_size(mixtures),
           n_lanes = mkv_count_blocks(n_gaussians) * MKV_OCTET;
    bool holds = mixture < mixtures->count && n_gaussians > 0 && n_gaussians <= MKV_MOST_GAUSSIANS;
    for (size_t g = 0; holds && g < n_gaussians; g++)
        holds = is_valid(numbers + g * size, n_dimensions);
    if (!holds)
        return mkv_fail(error, MKV_BAD_MODEL,
                        "mixture %zu needs 1 to %zu Gaussians, with sound weights, means and variances",
                        mixture + 1, MKV_MOST_GAUSSIANS);
    mkv_scratch larger = {}, *memory = &mixtures->memory[mixture];
    if (2 * n_lanes * size * sizeof(float) > memory->capacity) {
        if (!mkv_scratch_reserve(&larger, 2 * n_lanes * size, sizeof(float)))
            return mkv_no_memory(error);
        mkv_scratch_free(memory);
        *memory = larger;
    }
    float *blocks = memset(memory->bytes, 0, n_lanes * size * sizeof(float));
    mixtures->items[mixture] = (mkv_mixture_blocks){blocks, n_gaussians};
    mixtures->numbers[mixture] =
        memcpy(blocks + n_lanes * size, numbers, n_gaussians * size * sizeof *numbers);
    for (size_t g = 0; g < n_lanes; g++)
        if (g < n_gaussians)
            lay_gaussian(numbers + g * size, n_dimensions, blocks + mkv_lane_of(mixtures, g));
        else
            blocks[mkv_lane_of(mixtures, g)] = -INFINITY;
    return MKV_OK;
}

static void score_row(const void *context, size_t step, const uint32_t *emissions, size_t count,
                      float *log_densities) {
    const mkv_mixture_rows *given = context;
    const mkv_mixtures *mixtures = given->mixtures;
    mixtures->kernels->blocks->score(mixtures->items, mixtures->n_dimensions,
                                     given->rows + step * mixtures->n_dimensions, emissions, count,
                                     log_densities);
}

mkv_densities mkv_mixture_densities(const mkv_mixture_rows *rows) {
    return (mkv_densities){rows->n_rows, score_row, rows};
}
