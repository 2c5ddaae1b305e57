#include "kernel/vector.h"

#include <math.h>

constexpr int STRIP = 4; /* octets that stay in registers */
constexpr int BLOCK = 4; /* rows of a product */

/* It keeps a weight that has had almost no slope from leaping. */
constexpr float LEAST_SQUARE = 1e-6F;

INLINE const float *row_of(mkv_row_table table, size_t number) {
    bool is_more = number >= table.count;
    return (is_more ? table.more : table.rows) + (number - is_more * table.count) * table.width;
}

INLINE void sum_strip(size_t size, size_t at, mkv_row_table table, const uint32_t *numbers, size_t n_slots,
                      float *out) {
    octet sums[STRIP] = {};
    for (size_t slot = 0; slot < n_slots; slot++) {
        size_t number = numbers[slot];
        const float *row = row_of(table, number) + at;
        UNROLLED
        for (size_t v = 0; v < size; v++)
            sums[v] += ((const octet *)row)[v];
    }
    UNROLLED
    for (size_t v = 0; v < size; v++)
        ((octet *)(out + at))[v] = sums[v];
}

static void sum_rows(const mkv_row_table *given, const uint32_t *numbers, size_t n_slots, size_t n_rows,
                     float *out) {
    mkv_row_table table = *given;
    for (size_t row = 0; row < n_rows; row++, numbers += n_slots, out += table.width)
        EACH_STRIP(table.width / MKV_OCTET, MKV_OCTET, STRIP, sum_strip, table, numbers, n_slots, out);
}

static void spread_row(const float *values, size_t width, const uint32_t *numbers, size_t count,
                       float *rows) {
    for (size_t i = 0; i < count; i++) {
        octet *row = (octet *)(rows + numbers[i] * width);
        for (size_t v = 0; v < width / MKV_OCTET; v++)
            row[v] += ((const octet *)values)[v];
    }
}

INLINE void add_block(size_t size, size_t at, size_t height, mkv_float_product work, size_t first) {
    octet sums[BLOCK][STRIP] = {};
    const float *left = work.left + first * work.row_step, *right = work.right + at;
    NOT_UNROLLED
    for (size_t k = 0; k < work.depth; k++, left += work.step, right += work.width) {
        UNROLLED
        for (size_t i = 0; i < height; i++) {
            octet factor = left[i * work.row_step] - (octet){};
            UNROLLED
            for (size_t v = 0; v < size; v++)
                sums[i][v] = OCTET_MUL_ADD(factor, ((const octet *)right)[v], sums[i][v]);
        }
    }
    UNROLLED
    for (size_t i = 0; i < height; i++) {
        UNROLLED
        for (size_t v = 0; v < size; v++)
            ((octet *)(work.out + (first + i) * work.width + at))[v] += sums[i][v];
    }
}

static void add_product(const mkv_float_product *product) {
    mkv_float_product work = *product;
    size_t row = 0;
    for (; row + BLOCK <= work.n_rows; row += BLOCK)
        EACH_STRIP(work.width / MKV_OCTET, MKV_OCTET, 3, add_block, BLOCK, work, row);
    for (; row < work.n_rows; row++)
        EACH_STRIP(work.width / MKV_OCTET, MKV_OCTET, 3, add_block, 1, work, row);
}

static void climb(mkv_pace pace, size_t count, float *restrict weights, float *restrict slopes,
                  float *restrict squares) {
    for (size_t at = 0; at < count; at += MKV_OCTET)
        for (size_t i = at; i < at + MKV_OCTET; i++) {
            squares[i] = pace.kept * squares[i] + pace.gained * slopes[i] * slopes[i];
            weights[i] += pace.rate * slopes[i] / sqrtf(squares[i] + LEAST_SQUARE);
            slopes[i] = 0;
        }
}

const mkv_layer_kernels TARGETED(mkv_layers) = {sum_rows, spread_row, add_product, climb};
