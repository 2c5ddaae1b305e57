#include "model/data.h"

#include <math.h>
#include <strings.h>

static const char *const NAMES[] = {"none", "log", "difference", "log-return"};

const char *mkv_transform_name(mkv_transform transform) {
    return (unsigned)transform <= MKV_LOG_RETURN ? NAMES[transform] : nullptr;
}

mkv_status mkv_transform_named(const char *name, mkv_transform *transform, mkv_error *error) {
    for (int known = MKV_AS_IS; known <= MKV_LOG_RETURN; known++)
        if (strcasecmp(name, NAMES[known]) == 0) {
            *transform = (mkv_transform)known;
            return MKV_OK;
        }
    return mkv_fail(error, MKV_BAD_ARGUMENT,
                    "\"%s\" is not a transform (there are: log-return, difference, log)", name);
}

size_t mkv_transform_lag(mkv_transform transform) {
    return transform == MKV_DIFFERENCE || transform == MKV_LOG_RETURN;
}

static bool takes_logs(mkv_transform transform) {
    return transform == MKV_LOG || transform == MKV_LOG_RETURN;
}

static mkv_transform transform_of(const mkv_column *column, mkv_transform transform) {
    return column->kind == MKV_REALS || column->kind == MKV_COUNTS ? transform : MKV_AS_IS;
}

static double step_to(mkv_transform transform, double previous, double value) {
    if (transform != MKV_LOG_RETURN)
        return transform == MKV_DIFFERENCE ? value - previous : transform == MKV_LOG ? log(value) : value;
    /* log1p keeps the digits of a small return; a ratio could overflow on a huge one. */
    double change = (value - previous) / previous;
    return fabs(change) < 0.5 ? log1p(change) : log(value) - log(previous);
}

static mkv_status check_values(mkv_transform transform, const mkv_column *columns, const mkv_data *raw,
                               mkv_error *error) {
    for (size_t row = 0; transform != MKV_AS_IS && row < raw->n_rows; row++)
        for (size_t c = 0; c < raw->n_columns; c++) {
            double value = mkv_data_value(raw, row, c);
            mkv_transform own = transform_of(&columns[c], transform);
            if (own == MKV_AS_IS || !(isinf(value) || (takes_logs(own) && value <= 0)))
                continue;
            mkv_fail(error, MKV_BAD_DATA,
                     "column \"%s\": %.15g is not %s, so the %s transform cannot take it", columns[c].name,
                     value, isinf(value) ? "finite" : "positive", NAMES[transform]);
            mkv_data_place_error(raw, row, error);
            return MKV_BAD_DATA;
        }
    return MKV_OK;
}

mkv_status mkv_transform_data(mkv_transform transform, const mkv_column *columns, const mkv_data *raw,
                              double *values, size_t *lengths, mkv_data *steps, mkv_error *error) {
    mkv_status status = mkv_data_check_lengths(raw, error);
    if (status || (status = check_values(transform, columns, raw, error)))
        return status;
    size_t lag = mkv_transform_lag(transform), width = raw->n_columns;
    *steps = (mkv_data){values, 0, width, lengths, mkv_data_n_sequences(raw), .weights = raw->weights};
    for (size_t sequence = 0, row = 0; sequence < steps->n_sequences; sequence++) {
        size_t length = mkv_data_length(raw, sequence);
        for (size_t t = 0; t < length; t++, row++)
            for (size_t c = 0; t >= lag && c < width; c++)
                *values++ = step_to(transform_of(&columns[c], transform), mkv_data_value(raw, row - lag, c),
                                    mkv_data_value(raw, row, c));
        steps->n_rows += lengths[sequence] = length - mkv_smaller(length, lag);
    }
    return MKV_OK;
}

mkv_status mkv_transform_rows(mkv_transform transform, const mkv_column *columns, const mkv_data *raw,
                              const double *before, double *values, mkv_error *error) {
    size_t width = raw->n_columns;
    mkv_data_copy_rows(raw, 0, raw->n_rows, values);
    for (size_t row = transform ? raw->n_rows : 0; row-- > 0;)
        for (size_t c = 0; c < width; c++) {
            double previous = row > 0 ? values[(row - 1) * width + c] : before ? before[c] : NAN;
            values[row * width + c] =
                step_to(transform_of(&columns[c], transform), previous, values[row * width + c]);
        }
    return check_values(transform, columns, raw, error);
}

/* A time that was not given is that of the first step. */
static double first_level(mkv_transform transform, const mkv_column *column, const double *values,
                          size_t next) {
    if (column->kind == MKV_TIMES)
        return fmin(*values, values[next]);
    return transform == MKV_AS_IS ? NAN : transform == MKV_LOG_RETURN ? 100 : 0;
}

mkv_status mkv_untransform(mkv_transform transform, const mkv_column *columns, size_t n_columns,
                           double *values, size_t n_rows, mkv_error *error) {
    size_t width = n_columns, lag = mkv_transform_lag(transform);
    for (size_t c = 0; c < width && n_rows > 0; c++) {
        mkv_transform own = transform_of(&columns[c], transform);
        double level = first_level(own, &columns[c], values + c, n_rows > 1 ? width : 0);
        if (lag)
            values[c] = level;
        for (size_t row = lag; own != MKV_AS_IS && row < n_rows; row++) {
            double *value = &values[row * width + c];
            *value = level = own == MKV_DIFFERENCE ? level + *value : exp(*value) * (lag ? level : 1);
            if (takes_logs(own) && !isnormal(level))
                return mkv_fail(
                    error, MKV_BAD_MODEL,
                    "column \"%s\" leaves the range of a double at step %zu (draw a shorter sample)",
                    columns[c].name, row + 1 - lag);
        }
    }
    return MKV_OK;
}
