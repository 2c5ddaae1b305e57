/* The first lines of a file as one dialect would read them, and where a header would then be. */
#ifndef MKV_IO_GLANCE_H
#define MKV_IO_GLANCE_H

#include "split.h"

constexpr int MKV_GLANCED_LINES = 200;

typedef struct {
    size_t first_cell, width, filled;
    size_t line, last_line;
    size_t paragraph; /* blank lines and empty rows part paragraphs */
    bool is_indented;
} mkv_glanced_row;

typedef struct {
    mkv_dialect dialect;
    mkv_cells cells;
    mkv_glanced_row rows[MKV_GLANCED_LINES];
    size_t n_rows;

    size_t width, n_columns; /* of most rows: in all, and up to the last cell that any fills */
    bool is_regular;         /* most later rows have that width */
    size_t n_numeric;        /* columns of numbers or dates */

    size_t header;      /* a row, or MKV_NOWHERE */
    size_t body;        /* the first row of data */
    bool is_named;      /* the header has the columns that the caller expects */
    bool has_row_names; /* so the header lacks its first cell, as from R */
} mkv_glance;

/* Reads the first `n_lines` again. Clear glance->cells afterwards. False if out of memory. */
bool mkv_glance_at(mkv_source *source, size_t n_lines, mkv_dialect dialect, const mkv_table_options *options,
                   mkv_glance *glance);

/* Empty beyond the row's end. */
static inline const char *mkv_glanced_cell(const mkv_glance *glance, size_t row, size_t column) {
    return column < glance->rows[row].width
               ? mkv_cells_at(&glance->cells, glance->rows[row].first_cell + column)
               : "";
}

/* How many other cells of the glance have the same text. */
size_t mkv_glance_repeats(const mkv_glance *glance, const char *text);

#endif
