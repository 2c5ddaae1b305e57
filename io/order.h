/* Putting the rows of each sequence in time order. */
#ifndef MKV_IO_ORDER_H
#define MKV_IO_ORDER_H

#include "clock.h"

/* The rows of a table, sequence by sequence. */
typedef struct {
    size_t *rows;
    const size_t *lengths;
    size_t n_rows, n_sequences;
} mkv_row_list;

/* Reorders list.rows, and says so if they move. It fails where the order is in doubt. */
mkv_status mkv_put_in_time_order(const mkv_table *table, const mkv_clock *clock, mkv_row_list list,
                                 const mkv_notes *notes, mkv_error *error);

#endif
