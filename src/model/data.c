#include "model/data.h"

#include "emission/emission.h"

#include <string.h>

void mkv_data_copy_cells(const mkv_data *data, size_t first_cell, size_t n_cells, double *values) {
    if (n_cells == 0)
        return;
    if (data->values)
        memcpy(values, data->values + first_cell, n_cells * sizeof *values);
    else if (!data->integers)
        data->read(data->context, data->first_cell + first_cell, n_cells, values);
    for (size_t i = 0; !data->values && data->integers && i < n_cells; i++)
        values[i] = (double)data->integers[first_cell + i];
}

mkv_data mkv_data_slice(const mkv_data *data, size_t first_row, size_t n_rows) {
    size_t cell = first_row * data->n_columns;
    return (mkv_data){.values = data->values ? data->values + cell : nullptr,
                      .n_rows = n_rows,
                      .n_columns = data->n_columns,
                      .integers = data->integers ? data->integers + cell : nullptr,
                      .labels = data->labels ? data->labels + first_row : nullptr,
                      .read = data->read,
                      .context = data->context,
                      .first_cell = data->first_cell + cell};
}

mkv_status mkv_data_check_weights(const mkv_data *data, mkv_error *error) {
    for (size_t s = 0; data->weights && s < mkv_data_n_sequences(data); s++)
        if (!(data->weights[s] >= 0 && data->weights[s] <= MKV_LARGEST_COUNT))
            return mkv_fail(error, MKV_BAD_DATA,
                            "the weight of sequence %zu (counting from 0) must be from 0 to 1e15, not %g", s,
                            data->weights[s]);
    return MKV_OK;
}

mkv_status mkv_data_check_lengths(const mkv_data *data, mkv_error *error) {
    if (data->n_rows > 0 && !data->values && !data->integers && !data->read)
        return mkv_fail(error, MKV_BAD_DATA, "the data has rows but no values");
    if (!data->lengths && data->n_sequences > 1)
        return mkv_fail(error, MKV_BAD_DATA, "the data has %zu sequences but no lengths", data->n_sequences);
    size_t total = 0;
    bool overflowed = false;
    for (size_t sequence = 0; sequence < mkv_data_n_sequences(data); sequence++)
        overflowed |= ckd_add(&total, total, mkv_data_length(data, sequence));
    if (overflowed || total != data->n_rows)
        return mkv_fail(error, MKV_BAD_DATA,
                        "the lengths of the sequences do not sum to the %zu rows of the data", data->n_rows);
    return MKV_OK;
}

void mkv_data_place_error(const mkv_data *data, size_t row, mkv_error *error) {
    size_t sequence = 0, step = row;
    for (; step >= mkv_data_length(data, sequence); sequence++)
        step -= mkv_data_length(data, sequence);
    if (mkv_data_n_sequences(data) > 1)
        mkv_error_within(error, "row %zu (sequence %zu, step %zu, counting from 0)", row, sequence, step);
    else
        mkv_error_within(error, "row %zu (counting from 0)", row);
    if (error)
        error->row = row;
}
