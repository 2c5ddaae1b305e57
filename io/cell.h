/* What the text of a cell means. */
#ifndef MKV_IO_CELL_H
#define MKV_IO_CELL_H

#include <stdbool.h>

bool mkv_cell_is_missing(const char *text);

/* Reads a decimal number whose fraction follows `mark`, in any locale. */
bool mkv_cell_number(const char *text, char mark, double *number);

/* Digits with nothing but signs, separators and symbols around them, as in "1,234", "$5" or "12%". */
bool mkv_cell_looks_numeric(const char *text);

/* True for a number with a `mark` that cannot be a thousands separator. */
bool mkv_cell_has_decimal_mark(const char *text, char mark);

/* True if it begins YYYY-MM-DD, so that its order as text is its order in time. */
bool mkv_cell_is_iso_date(const char *text);

/* True if the cell begins with the apostrophe that mkv_csv_write_cell adds. */
bool mkv_cell_is_guarded(const char *text);

#endif
