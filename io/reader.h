/* A file on its way into a table, a line at a time. */
#ifndef MKV_IO_READER_H
#define MKV_IO_READER_H

#include "dictionary.h"
#include "layout.h"
#include "table.h"

typedef struct {
    mkv_table *table;
    mkv_table_options options;
    mkv_layout layout;
    mkv_error *error;

    mkv_splitter splitter;
    size_t n_empty, first_empty_line; /* since the last row */

    size_t footer_line, footer_width; /* if no row follows it */

    mkv_dictionary records; /* the ids of FASTA */
    size_t position;        /* in the last record */
    size_t last_line;       /* that had symbols, or named a record */
    bool is_in_title;       /* of a record */
} mkv_reader;

/* Each format takes every line in turn, and is then told that there are no more. */
mkv_status mkv_take_table_line(mkv_reader *in, const mkv_line *line);
mkv_status mkv_end_table(mkv_reader *in);
mkv_status mkv_take_symbol_line(mkv_reader *in, const mkv_line *line);
mkv_status mkv_end_symbols(mkv_reader *in);

#endif
