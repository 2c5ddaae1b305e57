/* Reading data, and checking it against a model. */
#include "model/model.h"

#include <math.h>

void mkv_data_copy_rows(const mkv_data *data, size_t first_row, size_t n_rows, double *values) {
    for (size_t row = first_row; row < first_row + n_rows; row++)
        for (size_t column = 0; column < data->n_columns; column++)
            *values++ = mkv_data_value(data, row, column);
}

mkv_data mkv_data_slice(const mkv_data *data, size_t first_row, size_t n_rows) {
    size_t cell = first_row * data->n_columns;
    return (mkv_data){.values = data->values ? data->values + cell : NULL,
                      .n_rows = n_rows,
                      .n_columns = data->n_columns,
                      .integers = data->integers ? data->integers + cell : NULL};
}

mkv_status mkv_data_check_shape(const mkv_model *model, const mkv_data *data, mkv_error *error) {
    if (data->n_columns != model->n_columns)
        return mkv_fail(error, MKV_BAD_DATA, "the data has %zu column%s, but the model has %zu",
                        data->n_columns, data->n_columns == 1 ? "" : "s", model->n_columns);
    return mkv_data_check_lengths(data, error);
}

mkv_status mkv_data_check_lengths(const mkv_data *data, mkv_error *error) {
    if (data->n_rows > 0 && !data->values && !data->integers)
        return mkv_fail(error, MKV_BAD_DATA, "the data has rows but no values");
    if (!data->lengths && data->n_sequences > 1)
        return mkv_fail(error, MKV_BAD_DATA, "the data has %zu sequences but no lengths", data->n_sequences);
    size_t total = 0;
    bool overflowed = false;
    for (size_t sequence = 0; sequence < mkv_data_n_sequences(data); sequence++)
        overflowed |= __builtin_add_overflow(total, mkv_data_length(data, sequence), &total);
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

static void describe_fault(const mkv_column *column, mkv_domain domain, double value, mkv_error *error) {
    if (column->kind == MKV_SYMBOLS)
        mkv_fail(error, MKV_BAD_DATA, "column \"%s\": %.15g is not a symbol (they are 0 to %zu)",
                 column->name, value, column->n_symbols - 1);
    else if (isinf(value))
        mkv_fail(error, MKV_BAD_DATA, "column \"%s\": the value is infinite", column->name);
    else if (value < 0 && domain.lowest == 0)
        mkv_fail(error, MKV_BAD_DATA, "column \"%s\": %.15g is negative, and a count cannot be", column->name,
                 value);
    else if (value < domain.lowest || value > domain.highest)
        mkv_fail(error, MKV_BAD_DATA, "column \"%s\": %.15g is too large (the limit is %g)", column->name,
                 value, domain.highest);
    else
        mkv_fail(error, MKV_BAD_DATA,
                 "column \"%s\": %.15g is fractional, and a count must be a whole number", column->name,
                 value);
}

mkv_status mkv_data_check_values(const mkv_model *model, const mkv_data *data, mkv_error *error) {
    for (size_t row = 0; row < data->n_rows; row++)
        for (size_t column = 0; column < data->n_columns; column++) {
            double value = mkv_data_value(data, row, column);
            mkv_domain domain = model->domains[column];
            if (isnan(value) || (value >= domain.lowest && value <= domain.highest &&
                                 (!domain.whole || value == floor(value))))
                continue;
            describe_fault(&model->columns[column], domain, value, error);
            mkv_data_place_error(data, row, error);
            if (error)
                error->column = column;
            return MKV_BAD_DATA;
        }
    return MKV_OK;
}
