/* From the cells of a table's rows to numbers, sequence by sequence. What it learns of the columns and the
 * sequences lasts from one block of rows to the next. */
#ifndef MKV_IO_CONVERSION_H
#define MKV_IO_CONVERSION_H

#include "numbers.h"
#include "symbols.h"
#include "times.h"

#include <markovia/blocks.h>

typedef struct {
    const mkv_column *about;
    mkv_number_reader numbers;
    mkv_symbol_reader symbols;
} mkv_column_reader;

typedef struct {
    size_t n_rows, last_line;
    double weight;
    size_t run; /* if runs[run] is this sequence, it has rows in the block */
} mkv_tally;

typedef struct {
    const mkv_table *table;
    const mkv_selection *selection;
    const mkv_notes *notes;
    mkv_column weights;
    mkv_column_reader *readers; /* for the selection's columns, its labels and its weights */
    size_t *table_column, sequence_column;
    mkv_time_reader times; /* for a last column of times */
    bool has_told_of_empty_row, was_numbered;

    mkv_dictionary ids;
    mkv_tally *tallies; /* [sequence] */
    size_t n_sequences, tally_capacity;

    /* The block. Its list has the rows that are not mere spacing, in one run for each sequence. */
    size_t capacity, n_listed, n_runs;
    size_t *list, *places; /* the second is [row of the table]: its place in the list, or MKV_EMPTY_ROW */
    size_t *runs, *lengths, run_capacity, length_capacity;
    double *cells, *values; /* in the order of the table, and of the list */
    size_t *labels;
} mkv_conversion;

/* Clear it afterwards, even if this fails. */
mkv_status mkv_conversion_begin(mkv_conversion *work, const mkv_table *table, const mkv_selection *selection,
                                const mkv_notes *notes, mkv_error *error);
void mkv_conversion_clear(mkv_conversion *work);

/* Settles the style of numbers from more of the same file than a block has. */
void mkv_conversion_preview(mkv_conversion *work, const mkv_table *first_rows);

/* The three stages of a block. The first may be left out with the last, and the list reordered before the
 * last. */
mkv_status mkv_read_cells(mkv_conversion *work, mkv_error *error);
mkv_status mkv_list_rows(mkv_conversion *work, mkv_error *error);
mkv_status mkv_gather_rows(mkv_conversion *work, mkv_observations *rows, mkv_error *error);

mkv_status mkv_conversion_find_clock(const mkv_conversion *work, mkv_clock *clock, mkv_error *error);

/* Puts the list of a whole table in time order, and tells `rows` of its clock. */
mkv_status mkv_sort_rows(mkv_conversion *work, mkv_observations *rows, mkv_error *error);

/* After the last block, every sequence must have had its weight, and some sequence a step. */
mkv_status mkv_conversion_end(const mkv_conversion *work, mkv_error *error);

#endif
