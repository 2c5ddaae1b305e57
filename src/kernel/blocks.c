#include "kernel/blocks.h"

#include "kernel/vector.h"

#include <math.h>

typedef int32_t octet_bits __attribute__((vector_size(32), aligned(4), may_alias));

constexpr size_t MOST_BLOCKS = MKV_MOST_GAUSSIANS / MKV_OCTET;

#define OCTET_OF(value) ((value) - (octet){})

/* Four sums hide the latency. */
INLINE void score_block(const octet *block, size_t n_dimensions, const float *row, octet *log_densities) {
    octet sums[4] = {};
    const octet *terms = block + 1;
    const float *end = row + n_dimensions;
    for (; end - row >= 4; row += 4, terms += 8) {
        UNROLLED
        for (size_t i = 0; i < 4; i++) {
            octet z = OCTET_MUL_ADD(OCTET_OF(row[i]), terms[2 * i], terms[2 * i + 1]);
            sums[i] = OCTET_MUL_ADD(z, z, sums[i]);
        }
    }
    NOT_UNROLLED
    for (; row < end; row++, terms += 2) {
        octet z = OCTET_MUL_ADD(OCTET_OF(*row), terms[0], terms[1]);
        sums[0] = OCTET_MUL_ADD(z, z, sums[0]);
    }
    *log_densities = *block - 0.5F * ((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/* exp(x) to 3e-7 for x up to 0, and zero below -80. */
INLINE void exponentiate(octet *x) {
    static const float series[] = {
        1.5403530e-4F, 1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 0.24022651F, 0.69314718F, 1};
    octet_bits is_normal = *x > -80;
    octet twos = (octet)((octet_bits)*x & is_normal) * (float)M_LOG2E, rounded = twos + (0x1.8p23F + 127),
          rest = twos - (rounded - (0x1.8p23F + 127)), power = OCTET_OF(series[0]);
    UNROLLED
    for (size_t i = 1; i < sizeof series / sizeof *series; i++)
        power = OCTET_MUL_ADD(power, rest, OCTET_OF(series[i]));
    *x = power * (octet)(((octet_bits)rounded & is_normal & 255) << 23);
}

/* Fills `parts` with each Gaussian's log density, and returns the largest. */
INLINE float score_blocks(const mkv_mixture_blocks *mixture, size_t n_dimensions, const float *row,
                          octet *parts) {
    octet best = OCTET_OF(-INFINITY);
    for (size_t b = 0; b < mkv_count_blocks(mixture->n_gaussians); b++) {
        score_block((const octet *)(mixture->blocks + b * mkv_block_size(n_dimensions)), n_dimensions, row,
                    &parts[b]);
        best = LARGER(best, parts[b]);
    }
    best = LARGER(best, __builtin_shufflevector(best, best, 4, 5, 6, 7, 0, 1, 2, 3));
    best = LARGER(best, __builtin_shufflevector(best, best, 2, 3, 0, 1, 6, 7, 4, 5));
    return best[0] > best[1] ? best[0] : best[1];
}

/* Turns those into densities, in units of the largest, and returns their sum. */
INLINE float add_parts(const mkv_mixture_blocks *mixture, float best, octet *parts) {
    octet sum = {};
    for (size_t b = 0; b < mkv_count_blocks(mixture->n_gaussians); b++) {
        parts[b] -= best;
        exponentiate(&parts[b]);
        sum += parts[b];
    }
    sum += __builtin_shufflevector(sum, sum, 4, 5, 6, 7, 0, 1, 2, 3);
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* Each stage waits long on the last, so it is done for several mixtures at a time. */
static void score(const mkv_mixture_blocks *all, size_t n_dimensions, const float *row, const uint32_t *which,
                  size_t count, float *log_densities) {
    constexpr size_t GROUP = 16;
    octet parts[GROUP][MOST_BLOCKS + 1];
    float totals[GROUP];
    for (size_t first = 0; first < count; first += GROUP) {
        size_t size = count - first < GROUP ? count - first : GROUP;
        for (size_t i = 0; i < size; i++)
            log_densities[first + i] = score_blocks(&all[which[first + i]], n_dimensions, row, parts[i]);
        for (size_t i = 0; i < size; i++)
            totals[i] = add_parts(&all[which[first + i]], log_densities[first + i], parts[i]);
        for (size_t i = 0; i < size; i++)
            log_densities[first + i] += logf(totals[i]);
    }
}

static void share_out(const mkv_mixture_blocks *mixture, size_t n_dimensions, const float *row, float weight,
                      float *parts) {
    float total =
        add_parts(mixture, score_blocks(mixture, n_dimensions, row, (octet *)parts), (octet *)parts);
    for (size_t b = 0; b < mkv_count_blocks(mixture->n_gaussians); b++)
        ((octet *)parts)[b] *= total > 0 ? weight / total : 0;
}

static void add_moments(const mkv_mixture_blocks *mixture, size_t n_dimensions, const float *row,
                        const float *parts, float *sums) {
    const octet *terms = (const octet *)mixture->blocks;
    octet *moments = (octet *)sums;
    for (size_t b = 0; b < mkv_count_blocks(mixture->n_gaussians); b++) {
        octet part = ((const octet *)parts)[b];
        *moments++ += part;
        terms++;
        for (size_t d = 0; d < n_dimensions; d++, terms += 2, moments += 2) {
            octet z = OCTET_MUL_ADD(OCTET_OF(row[d]), terms[0], terms[1]), weighted = part * z;
            moments[0] += weighted;
            moments[1] = OCTET_MUL_ADD(weighted, z, moments[1]);
        }
    }
}

const mkv_block_kernels TARGETED(mkv_blocks) = {score, share_out, add_moments};
