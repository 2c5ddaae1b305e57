/* The inside of a table: every cell as text, so that results can be written beside the input as it was. */
#ifndef MKV_IO_TABLE_H
#define MKV_IO_TABLE_H

#include "split.h"

#include <markovia/blocks.h>

struct mkv_table {
    char *source; /* its name in messages */
    mkv_format format;
    char separator;
    bool is_typed;   /* so its rows are steps, not lines */
    bool is_guessed; /* its format, so an error may suggest another */

    /* As in the options. */
    char decimal_mark;
    mkv_date_order date_order;
    mkv_letter_case letter_case;
    const char *unknown_letters; /* in FASTA, those that stand for more than one base or residue */

    unsigned proven_marks; /* the decimal marks that its columns of numbers are seen to use */

    struct mkv_reader *reader; /* nullptr once a table has been read whole */
    bool is_pipe, has_more;
    size_t n_passed; /* rows of earlier blocks */

    size_t n_rows, n_columns;
    mkv_cells names, cells;
    size_t *lines; /* of the header, then of each row */
    size_t line_capacity;
};

mkv_table *mkv_table_new(const char *source, const mkv_table_options *options);

/* As mkv_table_open. It takes over the source of that path, which has at most been peeked at. */
mkv_status mkv_table_from_source(mkv_source *source, const char *path, const mkv_table_options *options,
                                 size_t most_bytes, mkv_table **table, mkv_error *error);

/* Both return false if memory runs out. The first row to end is the header. */
bool mkv_table_add_text(mkv_table *table, const char *text);
bool mkv_table_end_row(mkv_table *table, size_t line);

/* Adds a table's rows to a copy of earlier ones, which begins as nullptr. False if out of memory. */
bool mkv_table_append(mkv_table **copy, const mkv_table *table);

/* Replaces the rows by the next block, which has none at the end. */
mkv_status mkv_table_read_on(mkv_table *table, mkv_error *error);

/* Opens the file of a table that has more rows again, at its first block. */
mkv_status mkv_table_reopen(const mkv_table *table, const mkv_notes *notes, mkv_table **again,
                            mkv_error *error);

/* mkv_table_cell, for loops. */
static inline const char *mkv_cell_of(const mkv_table *table, size_t row, size_t column) {
    return mkv_cells_at(&table->cells, row * table->n_columns + column);
}

bool mkv_row_is_empty(const mkv_table *table, size_t row);

/* Their names, for a message. */
void mkv_list_columns(const mkv_table *table, char list[MKV_LIST_SIZE]);

/* Puts the file and line of a row before an error. */
void mkv_table_place_error(const mkv_table *table, size_t row, mkv_error *error);

/* Fails with MKV_BAD_DATA, naming the line, the column and the cell before the printf-style cause. */
mkv_status mkv_refuse_cell(const mkv_table *table, size_t row, size_t column, mkv_error *error,
                           const char *format, ...) __attribute__((format(printf, 5, 6)));

#endif
