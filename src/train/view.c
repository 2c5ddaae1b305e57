#include "train/view.h"

#include <math.h>

enum { SAMPLE_ROWS = 1000, SAMPLE_ROWS_PER_STATE = 100, MOST_SYMBOL_DIMENSIONS = 6, TAPS_EACH_SIDE = 5 };

/* One coordinate of the points. */
typedef struct {
    enum { LEVEL, SPREAD, SYMBOL } kind;
    size_t column;
    double centre;
    uint64_t seed; /* gives each symbol a random position */
} axis;

static double position_on(axis along, double value) {
    if (along.kind == SYMBOL)
        return mkv_random_uniform(&(mkv_random){along.seed + (uint64_t)value * 0x632be59bd9b4e019U});
    return along.kind == LEVEL ? value - along.centre : sqrt(fabs(value - along.centre));
}

/* NaN if nothing near the row was observed. */
static double average_around(const mkv_data *data, axis along, size_t row, size_t reach) {
    size_t stride = mkv_larger(reach / TAPS_EACH_SIDE, 1), last = mkv_smaller(row + reach, data->n_rows - 1);
    double sum = 0, count = 0;
    for (size_t near = row - mkv_smaller(row, reach) / stride * stride; near <= last; near += stride) {
        double value = mkv_data_value(data, near, along.column);
        if (!isnan(value)) {
            sum += position_on(along, value);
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

static size_t choose_axes(const mkv_model *model, const mkv_column_summary *summaries, mkv_random *random,
                          axis *axes) {
    double style = mkv_random_uniform(random);
    size_t count = 0;
    for (size_t column = 0; column < model->n_columns; column++) {
        const mkv_column *about = &model->columns[column];
        for (size_t i = 0; i < mkv_smaller(about->n_symbols, MOST_SYMBOL_DIMENSIONS); i++)
            axes[count++] = (axis){SYMBOL, column, 0, mkv_random_bits(random)};
        if (about->kind == MKV_COUNTS || (about->kind == MKV_REALS && style < 0.85))
            axes[count++] = (axis){LEVEL, column, summaries[column].mean, 0};
        if (about->kind == MKV_REALS && style > 0.65)
            axes[count++] = (axis){SPREAD, column, summaries[column].mean, 0};
    }
    return count;
}

/* One row from each of `count` equal stretches. */
static void draw_rows(mkv_view *view, const mkv_data *data, mkv_random *random, double *values) {
    size_t count = view->sample.n_rows, width = data->n_columns;
    for (size_t i = 0; i < count; i++) {
        size_t first = i * data->n_rows / count, end = (i + 1) * data->n_rows / count;
        view->rows[i] = first + mkv_random_below(random, end - first);
        mkv_data_copy_rows(data, view->rows[i], 1, values + i * width);
    }
}

mkv_view mkv_view_new(const mkv_model *model, const mkv_data *data, const mkv_column_summary *summaries,
                      mkv_random *random, mkv_arena *arena) {
    static const size_t reaches[] = {0, 0, 0, 0, 1, 2, 5, 15};
    size_t count =
        mkv_smaller(data->n_rows, mkv_larger(SAMPLE_ROWS, SAMPLE_ROWS_PER_STATE * model->n_states));
    double *values = mkv_arena_doubles(arena, count * data->n_columns);
    axis *axes = mkv_arena_take(arena, model->n_columns, MOST_SYMBOL_DIMENSIONS * sizeof *axes);
    size_t n_axes = axes ? choose_axes(model, summaries, random, axes) : 0;
    mkv_view view = {.sample = {.values = values, .n_rows = count, .n_columns = data->n_columns},
                     .rows = mkv_arena_take(arena, count, sizeof(size_t)),
                     .points = {mkv_arena_doubles(arena, count * n_axes), count, n_axes},
                     .reach = reaches[mkv_random_below(random, sizeof reaches / sizeof *reaches)]};
    if (arena->failed)
        return view;
    draw_rows(&view, data, random, values);
    double unevenness = mkv_random_below(random, 2) ? 0.7 : 0;
    for (size_t d = 0; d < n_axes; d++)
        project(&view, data, axes[d], exp(unevenness * mkv_random_normal(random)), d);
    return view;
}
