/* Arrays of doubles. Sums are compensated for long runs of logarithms, and plain for short vectors. */
#ifndef MKV_BASE_SUM_H
#define MKV_BASE_SUM_H

#include <math.h>
#include <stdlib.h>

typedef struct {
    double rounded, lost;
} mkv_sum;

/* Knuth's two-sum: `lost` collects what each addition rounds away. */
static inline void mkv_sum_add(mkv_sum *sum, double term) {
    double total = sum->rounded + term, taken = total - sum->rounded;
    sum->lost += (sum->rounded - (total - taken)) + (term - taken);
    sum->rounded = total;
}

static inline double mkv_sum_value(mkv_sum sum) {
    return isfinite(sum.rounded) ? sum.rounded + sum.lost : sum.rounded;
}

static inline double mkv_total(const double *values, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    return total;
}

static inline void mkv_normalise(double *values, size_t count) {
    double total = mkv_total(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] /= total;
}

static inline double mkv_clamp(double value, double lowest, double highest) {
    return fmin(fmax(value, lowest), highest);
}

static inline void mkv_fill(double *values, size_t count, double value) {
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}

static inline int mkv_compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline void mkv_sort(double *values, size_t count) {
    qsort(values, count, sizeof *values, mkv_compare_doubles);
}

#endif
