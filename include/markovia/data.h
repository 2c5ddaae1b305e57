/* Observations. */
#ifndef MARKOVIA_DATA_H
#define MARKOVIA_DATA_H

#include <markovia/common.h>

/* A borrowed table with a row per step and the model's columns, in the model's order. NaN is a missing
 * value. A symbol is its index in the column's list of symbols. Sequences lie end to end. */
typedef struct {
    const double *values; /* [n_rows][n_columns] */
    size_t n_rows, n_columns;
    const size_t *lengths; /* [n_sequences], summing to n_rows; nullptr for one sequence */
    size_t n_sequences;
    const int64_t *integers; /* read instead if `values` is nullptr, which spares whole numbers a copy */
    /* Optional, [n_rows]: states that are known, and MKV_NOWHERE for the others. Only paths through them
     * count, so a likelihood is that of the values and the labels together. */
    const size_t *labels;
    /* Optional, [n_sequences]: how many times each counts in a total, an expected count or a fit. */
    const double *weights;
    /* For data that is not in memory, with neither array: fills `values` with some cells of
     * [n_rows][n_columns]. Several threads may call it at once. If it cannot, it fills in infinities, which
     * every call refuses. */
    void (*read)(void *context, size_t first_cell, size_t n_cells, double *values);
    void *context;
    size_t first_cell; /* is added to what `read` is asked for */
} mkv_data;

/* What a model's numeric columns are made from. Inference and fitting take transformed values. */
typedef enum { MKV_AS_IS, MKV_LOG, MKV_DIFFERENCE, MKV_LOG_RETURN } mkv_transform;

/* "none", "log", "difference" or "log-return". */
MKV_API const char *mkv_transform_name(mkv_transform transform);
MKV_API mkv_status mkv_transform_named(const char *name, mkv_transform *transform, mkv_error *error);

/* How many rows at the head of a sequence have no predecessor, and so give no step. */
MKV_API size_t mkv_transform_lag(mkv_transform transform);

#endif
