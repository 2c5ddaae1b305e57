/* The inside of a table: every cell as text, so that results can be written beside the input as it was. */
#ifndef MKV_IO_TABLE_H
#define MKV_IO_TABLE_H

#include "common.h"

struct mkv_table {
    char *source; /* its name in messages */
    char separator;
    bool is_typed; /* so its rows are steps, not lines */
    size_t n_rows, n_columns;
    char *text;      /* the cells, each ending in a NUL */
    size_t *offsets; /* into `text`: the header's cells, then each row's */
    size_t *lines;   /* of the header, then of each row */
    size_t text_size, text_capacity, n_cells, cell_capacity, line_capacity;
};

mkv_table *mkv_table_new(const char *source);

/* Both return false if memory runs out. */
bool mkv_table_add_cell(mkv_table *table, const char *text, size_t length);
bool mkv_table_end_row(mkv_table *table, size_t line);

/* Puts the file and line of a row before an error. */
void mkv_table_place_error(const mkv_table *table, size_t row, mkv_error *error);

/* Reads a column of numbers into values[row * stride]. */
mkv_status mkv_table_numbers(const mkv_table *table, size_t column, double *values, size_t stride,
                             mkv_error *error);

/* Numbers texts in the order of their first appearance. Zero it to begin. */
typedef struct {
    struct json_t *numbers;
    const char **texts; /* borrowed */
    size_t count, capacity;
} mkv_dictionary;

/* Both return MKV_NOWHERE on failure: out of memory, or not there. */
size_t mkv_dictionary_add(mkv_dictionary *dictionary, const char *text);
size_t mkv_dictionary_find(const mkv_dictionary *dictionary, const char *text);
void mkv_dictionary_clear(mkv_dictionary *dictionary);

#endif
