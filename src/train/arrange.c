#include "train/arrange.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_COPIED_CELLS = 1 << 22;

typedef struct {
    const mkv_data *data;
    size_t number, first_row, length;
} sequence;

static int by_length_then_values(const void *left, const void *right) {
    const sequence *a = left, *b = right;
    size_t width = a->data->n_columns;
    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    for (size_t cell = 0; cell < a->length * width; cell++) {
        double x = mkv_data_value(a->data, a->first_row + cell / width, cell % width),
               y = mkv_data_value(b->data, b->first_row + cell / width, cell % width);
        if (x != y && !(isnan(x) && isnan(y)))
            return x < y || isnan(x) ? -1 : 1;
    }
    return a->number < b->number ? -1 : 1;
}

mkv_data mkv_arrange_sequences(const mkv_data *data, mkv_arena *arena) {
    size_t n = mkv_data_n_sequences(data), n_cells = mkv_times(data->n_rows, data->n_columns);
    if (n < 2 || data->read || n_cells > MOST_COPIED_CELLS)
        return *data;
    sequence *order = mkv_arena_take(arena, n, sizeof *order);
    double *values = mkv_arena_doubles(arena, n_cells),
           *weights = data->weights ? mkv_arena_doubles(arena, n) : nullptr;
    size_t *lengths = mkv_arena_take(arena, n, sizeof *lengths),
           *labels = data->labels ? mkv_arena_take(arena, data->n_rows, sizeof *labels) : nullptr;
    if (arena->failed)
        return *data;
    for (size_t s = 0, first = 0; s < n; first += data->lengths[s++])
        order[s] = (sequence){data, s, first, data->lengths[s]};
    qsort(order, n, sizeof *order, by_length_then_values);
    for (size_t s = 0, row = 0; s < n; row += lengths[s++]) {
        lengths[s] = order[s].length;
        mkv_data_copy_rows(data, order[s].first_row, lengths[s], values + row * data->n_columns);
        if (labels)
            memcpy(labels + row, data->labels + order[s].first_row, lengths[s] * sizeof *labels);
        if (weights)
            weights[s] = data->weights[order[s].number];
    }
    return (mkv_data){values, data->n_rows,     data->n_columns,   lengths,
                      n,      .labels = labels, .weights = weights};
}
