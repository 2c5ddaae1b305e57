/* Reading data, whatever its model. */
#ifndef MKV_MODEL_DATA_H
#define MKV_MODEL_DATA_H

#include "base/memory.h"

#include <markovia/model.h>

void mkv_data_copy_cells(const mkv_data *data, size_t first_cell, size_t n_cells, double *values);

static inline void mkv_data_copy_rows(const mkv_data *data, size_t first_row, size_t n_rows, double *values) {
    mkv_data_copy_cells(data, first_row * data->n_columns, n_rows * data->n_columns, values);
}

static inline double mkv_data_value(const mkv_data *data, size_t row, size_t column) {
    size_t cell = row * data->n_columns + column;
    if (data->values || data->integers)
        return data->values ? data->values[cell] : (double)data->integers[cell];
    double value;
    mkv_data_copy_cells(data, cell, 1, &value);
    return value;
}

/* Some rows as one sequence, with their labels. */
mkv_data mkv_data_slice(const mkv_data *data, size_t first_row, size_t n_rows);

static inline size_t mkv_data_n_sequences(const mkv_data *data) {
    return data->lengths ? data->n_sequences : 1;
}

static inline double mkv_data_weight(const mkv_data *data, size_t sequence) {
    return data->weights ? data->weights[sequence] : 1;
}

static inline size_t mkv_data_length(const mkv_data *data, size_t sequence) {
    return data->lengths ? data->lengths[sequence] : data->n_rows;
}

mkv_status mkv_data_check_lengths(const mkv_data *data, mkv_error *error);
mkv_status mkv_data_check_weights(const mkv_data *data, mkv_error *error);

/* Adds a row's sequence and step to an error. */
void mkv_data_place_error(const mkv_data *data, size_t row, mkv_error *error);

/* Transforms rows of one sequence that follow the row `before`. If that is nullptr and they need it, the
 * first is NaN. */
mkv_status mkv_transform_rows(mkv_transform transform, const mkv_column *columns, const mkv_data *raw,
                              const double *before, double *values, mkv_error *error);

#endif
