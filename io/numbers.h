/* Reading a column of numbers. */
#ifndef MKV_IO_NUMBERS_H
#define MKV_IO_NUMBERS_H

#include "number.h"
#include "table.h"

/* What a column's cells have shown of its style. Set `column`, and zero the rest. */
typedef struct {
    size_t column;
    char mark;         /* before a fraction; NUL while no cell has told */
    mkv_amount sample; /* the first cell with a unit */
    bool has_bare;     /* some cell other than zero has none */
} mkv_number_reader;

/* Sets the mark if the table's cells tell it, and fails if they leave it in doubt. */
mkv_status mkv_find_mark(mkv_number_reader *reader, const mkv_table *table, mkv_error *error);

/* For table->proven_marks. */
unsigned mkv_proven_marks(const mkv_table *table);

/* Fills values[row * stride]. */
mkv_status mkv_read_numbers(mkv_number_reader *reader, const mkv_table *table, const mkv_notes *notes,
                            double *values, size_t stride, mkv_error *error);

#endif
