/* The hot loops of labellers. They are in single precision, which is more than learnt weights have. */
#ifndef MKV_KERNEL_LAYERS_H
#define MKV_KERNEL_LAYERS_H

#include <stddef.h>
#include <stdint.h>

/* Every row of floats is padded to a multiple of this. */
constexpr int MKV_OCTET = 8;

/* Rows by number. Those from `count` on are in `more`. */
typedef struct {
    const float *rows, *more;
    size_t count, width;
} mkv_row_table;

/* out[i][j] += sum over k of left[i * row_step + k * step] * right[k][j] */
typedef struct {
    const float *left, *right;
    float *out;
    size_t n_rows, depth, width, row_step, step;
} mkv_float_product;

typedef struct {
    float rate, kept, gained; /* squares = kept * squares + gained * slope^2 */
} mkv_pace;

typedef struct {
    /* out[n_rows][width] = the sum of each row's numbers[n_slots]. */
    void (*sum_rows)(const mkv_row_table *table, const uint32_t *numbers, size_t n_slots, size_t n_rows,
                     float *out);
    /* Adds values[width] to each of those rows. */
    void (*spread_row)(const float *values, size_t width, const uint32_t *numbers, size_t count, float *rows);
    void (*add_product)(const mkv_float_product *product);
    /* Moves the weights up their slopes, and clears those. */
    void (*climb)(mkv_pace pace, size_t count, float *weights, float *slopes, float *squares);
} mkv_layer_kernels;

#endif
