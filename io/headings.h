/* Finding a table's columns by the names that people give them. */
#ifndef MKV_IO_HEADINGS_H
#define MKV_IO_HEADINGS_H

#include "table.h"

/* The column with the earliest of the names, which bars part; or MKV_NOWHERE. Case, spaces, punctuation and
 * any unit in brackets do not count. */
size_t mkv_column_named(const mkv_table *table, const char *names);

/* True if one of `words` is a word of the heading. A capital after a small letter begins one. */
bool mkv_has_word(const char *heading, const char *words);

/* The only column that has one of these as a word of its name, as "gps_lat" has "lat"; or MKV_NOWHERE. */
size_t mkv_column_with_word(const mkv_table *table, const char *words);

/* Fails, and lists the columns that there are. */
mkv_status mkv_refuse_columns(const mkv_table *table, const char *wanted, mkv_error *error);

#endif
