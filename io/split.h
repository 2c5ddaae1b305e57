/* Cutting lines into cells. */
#ifndef MKV_IO_SPLIT_H
#define MKV_IO_SPLIT_H

#include "source.h"

#include <csv.h>

/* Texts end to end, each with its NUL. Zero it to begin. */
typedef struct {
    char *text;
    size_t *offsets;
    size_t size, capacity, count, most_cells;
} mkv_cells;

/* Undoes the guard against formulas. False if out of memory. */
bool mkv_cells_add(mkv_cells *cells, const char *text, size_t length);
void mkv_cells_clear(mkv_cells *cells);

static inline const char *mkv_cells_at(const mkv_cells *cells, size_t cell) {
    return cells->text + cells->offsets[cell];
}

typedef struct {
    char separator; /* NUL for a table of one column */
    size_t gap;     /* for a space, how many it takes to part cells */
} mkv_dialect;

typedef struct {
    size_t start, end;
} mkv_extent;

typedef struct {
    mkv_dialect dialect;
    mkv_cells *cells;
    struct csv_parser parser;
    size_t first_cell, first_line, n_bytes; /* of the row at hand */
    size_t last_width;                      /* of the row before */
    bool is_in_row;                         /* a quoted cell goes on in the next line */
    /* Between spaces an empty cell shows only by its place. So once `n_columns` is set, a short row is lined
     * up with the last whole one. */
    size_t n_columns;
    mkv_extent *spans;
    size_t span_capacity;
    bool has_whole_row;
    mkv_status status; /* MKV_BAD_DATA for a row that passes a limit, or has a stray quote */
    bool has_stray_quote;
} mkv_splitter;

void mkv_splitter_begin(mkv_splitter *splitter, mkv_dialect dialect, mkv_cells *cells);
void mkv_splitter_end(mkv_splitter *splitter);

/* Adds the line's cells. True if that completes a row. */
bool mkv_split(mkv_splitter *splitter, const mkv_line *line);

/* The row's cells up to the last that is not empty. */
size_t mkv_splitter_filled(const mkv_splitter *splitter);

/* True for a line of spaces between rows. */
bool mkv_splitter_skips(const mkv_splitter *splitter, const mkv_line *line);

/* NumPy writes a header as a comment. */
mkv_line mkv_without_comment_sign(mkv_line line);

#endif
