#include "train/view.h"

#include <math.h>

constexpr int SAMPLE_ROWS = 1000;
constexpr int SAMPLE_ROWS_PER_STATE = 100;
constexpr int MOST_SYMBOL_DIMENSIONS = 6;
constexpr int TAPS_EACH_SIDE = 5;

/* One coordinate of the points. */
typedef struct {
    enum { LEVEL, SPREAD, SYMBOL, LOG_LEVEL, ANGLE, SLOPE } kind;
    size_t column;
    double centre;
    uint64_t seed;     /* gives each symbol a random position */
    size_t input, lag; /* a slope is on this column, so many rows back */
    double input_centre;
} axis;

/* NaN if something that it needs is missing. */
static double position_on(axis along, const mkv_data *data, size_t row) {
    double value = mkv_data_value(data, row, along.column);
    if (isnan(value))
        return value;
    switch (along.kind) {
    case SYMBOL:
        return mkv_random_uniform(&(mkv_random){along.seed + (uint64_t)value * 0x632be59bd9b4e019U});
    case SPREAD:
        return sqrt(fabs(value - along.centre));
    case LOG_LEVEL:
        return log(value + along.centre);
    case ANGLE:
        return cos(value - along.centre);
    case SLOPE:
        return row < along.lag
                   ? NAN
                   : cbrt((value - along.centre) *
                          (mkv_data_value(data, row - along.lag, along.input) - along.input_centre));
    default:
        return value - along.centre;
    }
}

/* NaN if nothing near the row was observed. */
static double average_around(const mkv_data *data, axis along, size_t row, size_t reach) {
    size_t stride = mkv_larger(reach / TAPS_EACH_SIDE, 1), last = mkv_smaller(row + reach, data->n_rows - 1);
    double sum = 0, count = 0;
    for (size_t near = row - mkv_smaller(row, reach) / stride * stride; near <= last; near += stride) {
        double position = position_on(along, data, near);
        if (!isnan(position)) {
            sum += position;
            count++;
        }
    }
    return count > 0 ? sum / count : NAN;
}

/* Fills one coordinate of every point, standardised to an sd of `weight`. */
static void project(mkv_view *view, const mkv_data *data, axis along, double weight, size_t dimension) {
    size_t stride = view->points.n_dimensions;
    double *coordinates = view->points.coordinates + dimension, count = 0, mean = 0, scatter = 0;
    for (size_t i = 0; i < view->points.n_points; i++) {
        double position = coordinates[i * stride] = average_around(data, along, view->rows[i], view->reach);
        if (isnan(position))
            continue;
        double deviation = position - mean;
        mean += deviation / ++count;
        scatter += deviation * (position - mean);
    }
    double scale = scatter > 0 ? weight / sqrt(scatter / count) : 0;
    for (size_t i = 0; i < view->points.n_points; i++)
        coordinates[i * stride] =
            isnan(coordinates[i * stride]) ? 0 : (coordinates[i * stride] - mean) * scale;
}

/* One of a regression's inputs, drawn at random. */
static axis slope_axis(const mkv_emission *emission, size_t column, const mkv_column_summary *summaries,
                       mkv_random *random) {
    size_t i = mkv_random_below(random, emission->inputs.count), input = emission->input_columns[i];
    return (axis){SLOPE,
                  column,
                  summaries[column].mean,
                  0,
                  input,
                  mkv_emission_lag_of(emission, i),
                  summaries[input].mean};
}

static size_t add_real_axes(const mkv_emission *emission, size_t column, const mkv_column_summary *summaries,
                            double style, mkv_random *random, axis *axes) {
    double mean = summaries[column].mean;
    size_t count = 0;
    if (emission->domain.is_circular) {
        axes[0] = (axis){ANGLE, column, 0};
        axes[1] = (axis){ANGLE, column, M_PI_2};
        return 2;
    }
    if (emission->domain.lowest >= 0 && mean > 0 && style < 0.5)
        axes[count++] = (axis){LOG_LEVEL, column, mean * pow(1e-6, mkv_random_uniform(random))};
    else if (style < 0.85)
        axes[count++] = (axis){LEVEL, column, mean};
    if (style > 0.65)
        axes[count++] = (axis){SPREAD, column, mean};
    if (emission->inputs.count > 0 && mkv_random_below(random, 2))
        axes[count++] = slope_axis(emission, column, summaries, random);
    return count;
}

static size_t choose_axes(const mkv_model *model, const mkv_column_summary *summaries, mkv_random *random,
                          axis *axes) {
    double style = mkv_random_uniform(random);
    size_t count = 0;
    for (size_t column = 0; column < model->n_columns; column++) {
        const mkv_column *about = &model->columns[column];
        for (size_t i = 0; i < mkv_smaller(about->n_symbols, MOST_SYMBOL_DIMENSIONS); i++)
            axes[count++] = (axis){SYMBOL, column, 0, mkv_random_bits(random)};
        if (about->kind == MKV_COUNTS)
            axes[count++] = (axis){LEVEL, column, summaries[column].mean};
        if (about->kind == MKV_REALS)
            count += add_real_axes(mkv_model_emission_of(model, column), column, summaries, style, random,
                                   axes + count);
    }
    return count;
}

/* A row of a stretch. Labels may be few, so most draws look for one. */
static size_t draw_row(const mkv_data *data, size_t first, size_t count, mkv_random *random) {
    size_t drawn = mkv_random_below(random, count);
    bool wants_label = data->labels && mkv_random_below(random, 4) > 0;
    for (size_t i = 0; wants_label && i < count; i++)
        if (data->labels[first + (drawn + i) % count] != MKV_NOWHERE)
            return first + (drawn + i) % count;
    return first + drawn;
}

/* One row from each of `count` equal stretches, after its history. */
static void draw_rows(mkv_view *view, const mkv_data *data, size_t n_lags, mkv_random *random,
                      double *values) {
    for (size_t i = 0, count = view->points.n_points; i < count; i++) {
        size_t first = i * data->n_rows / count, end = (i + 1) * data->n_rows / count;
        size_t row = view->rows[i] = draw_row(data, first, end - first, random);
        for (size_t lag = n_lags + 1; lag-- > 0; values += data->n_columns)
            mkv_data_copy_rows(data, row - mkv_smaller(lag, row), 1, values);
    }
}

mkv_view mkv_view_new(const mkv_model *model, const mkv_data *data, const mkv_column_summary *summaries,
                      mkv_random *random, mkv_arena *arena) {
    static const size_t reaches[] = {0, 0, 0, 0, 1, 2, 5, 15};
    size_t count =
        mkv_smaller(data->n_rows, mkv_larger(SAMPLE_ROWS, SAMPLE_ROWS_PER_STATE * model->n_states));
    double *values = mkv_arena_doubles(arena, count * (1 + model->n_lags) * data->n_columns);
    axis *axes = mkv_arena_take(arena, model->n_columns, MOST_SYMBOL_DIMENSIONS * sizeof *axes);
    size_t n_axes = axes ? choose_axes(model, summaries, random, axes) : 0;
    mkv_view view = {
        .sample = {.values = values, .n_rows = count * (1 + model->n_lags), .n_columns = data->n_columns},
        .rows = mkv_arena_take(arena, count, sizeof(size_t)),
        .points = {mkv_arena_doubles(arena, count * n_axes), count, n_axes},
        .reach = reaches[mkv_random_below(random, sizeof reaches / sizeof *reaches)]};
    if (arena->failed)
        return view;
    draw_rows(&view, data, model->n_lags, random, values);
    double unevenness = mkv_random_below(random, 2) ? 0.7 : 0;
    for (size_t d = 0; d < n_axes; d++)
        project(&view, data, axes[d], exp(unevenness * mkv_random_normal(random)), d);
    return view;
}
