/* What the text of a cell means. */
#ifndef MKV_IO_CELL_H
#define MKV_IO_CELL_H

/* Among symbols fewer spellings mean missing, since "none" or "-" may well be a symbol. */
bool mkv_is_missing_symbol(const char *text);
bool mkv_is_missing_number(const char *text);

/* True for a date, or something that is meant as a number. */
bool mkv_is_value(const char *text);

/* True if the cell begins with the apostrophe that mkv_csv_write_cell adds. */
bool mkv_cell_is_guarded(const char *text);

#endif
