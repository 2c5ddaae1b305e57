/* A file on its way into a table, a line at a time. */
#ifndef MKV_IO_READER_H
#define MKV_IO_READER_H

#include "dictionary.h"
#include "layout.h"
#include "table.h"

typedef struct mkv_reader {
    mkv_table *table;
    mkv_table_options options;
    char *path;
    mkv_source *source;
    size_t block_bytes;
    mkv_layout layout;
    mkv_error *error, failure; /* the first points to the second, since the source outlasts a call */

    mkv_splitter splitter;
    size_t n_empty, first_empty_line; /* since the last row */

    bool follows_gap; /* an empty line, or a row of empty cells */

    /* What may be a footer, if no step follows it. */
    struct mkv_footer {
        size_t line, n_rows_above;
        size_t misfit_line, misfit_width; /* of its first line that cannot be a row */
    } footer;
    size_t date_column;        /* by the first row, or MKV_NOWHERE */
    bool last_block_has_prose; /* in the first cell of its last row */

    mkv_dictionary records; /* the ids of FASTA */
    size_t position;        /* in the last record */
    mkv_line rest;          /* of a long line of symbols */
    size_t last_line;       /* that had symbols, or named a record */
    bool is_in_title;       /* of a record */
} mkv_reader;

void mkv_reader_free(mkv_reader *in);

/* Each format takes every line in turn, and is then told that there are no more. */
mkv_status mkv_take_table_line(mkv_reader *in, const mkv_line *line);
mkv_status mkv_end_table(mkv_reader *in);
mkv_status mkv_take_symbol_line(mkv_reader *in, const mkv_line *line);
mkv_status mkv_end_symbols(mkv_reader *in);

/* How much of a line of symbols to take at once, so that a block may end within it. */
size_t mkv_symbol_piece(const mkv_reader *in, const mkv_line *line);

/* False while the last row is unfinished, or would be left out if the table ended with it. */
bool mkv_last_row_is_sure(const mkv_reader *in);

/* For table->unknown_letters, by its first rows. */
constexpr int MKV_TELLING_LETTERS = 100000;
const char *mkv_unknown_letters(const mkv_table *table);

#endif
