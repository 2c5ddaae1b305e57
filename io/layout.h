/* How a file is laid out, worked out from its first lines. */
#ifndef MKV_IO_LAYOUT_H
#define MKV_IO_LAYOUT_H

#include "split.h"

typedef struct {
    mkv_format format;
    mkv_dialect dialect;
    size_t n_columns;
    size_t header_line; /* 0 for none */
    size_t first_line;  /* of the data */
    bool has_row_names; /* so the header lacks its first cell */
} mkv_layout;

/* Leaves the source rewound for the last time. If `is_impatient`, it judges by the lines that have come, once
 * they have reached the data. */
mkv_status mkv_find_layout(mkv_source *source, const char *name, const mkv_table_options *options,
                           bool is_impatient, mkv_layout *layout, mkv_error *error);

#endif
