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
    for (size_t d = 0; d < n_dimensions; d += 4) {
        UNROLLED
        for (size_t i = 0; i < 4; i++)
            if (d + i < n_dimensions) {
                octet z = OCTET_MUL_ADD(OCTET_OF(row[d + i]), terms[2 * (d + i)], terms[2 * (d + i) + 1]);
                sums[i] = OCTET_MUL_ADD(z, z, sums[i]);
            }
    }
    *log_densities = *block - 0.5F * ((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/* exp(x) to 3e-7 for x up to 0, and zero below -80. */
INLINE void exponentiate(octet *x) {
    static const float series[] = {1.5403530e-4F, 1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 0.24022651F, 0.69314718F, 1};
    octet_bits is_normal = *x > -80;
    octet twos = (octet)((octet_bits)*x & is_normal) * (float)M_LOG2E, rounded = twos + (0x1.8p23F + 127),
          rest = twos - (rounded - (0x1.8p23F + 127)), power = OCTET_OF(series[0]);
    UNROLLED
    for (size_t i = 1; i < sizeof series / sizeof *series; i++)
        power = OCTET_MUL_ADD(power, rest, OCTET_OF(series[i]));
    *x = power * (octet)(((octet_bits)rounded & is_normal & 255) << 23);
}

/* Leaves each Gaussian's density in `parts`, in units of the largest, whose log it returns. */
INLINE float score_mixture(const mkv_mixture_blocks *mixture, size_t n_dimensions, const float *row, octet *parts,
                           float *total) {
    size_t n_blocks = mkv_count_blocks(mixture->n_gaussians);
    float best = -INFINITY;
    for (size_t b = 0; b < n_blocks; b++) {
        score_block((const octet *)(mixture->blocks + b * mkv_block_size(n_dimensions)), n_dimensions, row, &parts[b]);
        float lanes[MKV_OCTET];
        *(octet *)lanes = parts[b];
        UNROLLED
        for (size_t span = MKV_OCTET / 2; span > 0; span /= 2)
            for (size_t i = 0; i < span; i++)
                lanes[i] = lanes[i] > lanes[i + span] ? lanes[i] : lanes[i + span];
        best = *lanes > best ? *lanes : best;
    }
    octet sum = {};
    for (size_t b = 0; b < n_blocks; b++) {
        parts[b] -= best;
        exponentiate(&parts[b]);
        sum += parts[b];
    }
    *total = ((sum[0] + sum[4]) + (sum[2] + sum[6])) + ((sum[1] + sum[5]) + (sum[3] + sum[7]));
    return best;
}

static void score(const mkv_mixture_blocks *all, size_t n_dimensions, const float *row, const uint32_t *which,
                  size_t count, float *log_densities) {
    for (size_t i = 0; i < count; i++) {
        octet parts[MOST_BLOCKS];
        float total = 0, best = score_mixture(&all[which[i]], n_dimensions, row, parts, &total);
        log_densities[i] = total == 1 ? best : best + logf(total);
    }
}

static void share_out(const mkv_mixture_blocks *mixture, size_t n_dimensions, const float *row, float weight,
                      float *parts) {
    float total = 0;
    score_mixture(mixture, n_dimensions, row, (octet *)parts, &total);
    for (size_t b = 0; b < mkv_count_blocks(mixture->n_gaussians); b++)
        ((octet *)parts)[b] *= total > 0 ? weight / total : 0;
}

static void add_moments(const mkv_mixture_blocks *mixture, size_t n_dimensions, const float *row, const float *parts,
                        float *sums) {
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
