/* Steps kept in temporary files, for data that is larger than memory. */
#ifndef MKV_IO_SPOOL_H
#define MKV_IO_SPOOL_H

#include "common.h"

typedef struct mkv_spool mkv_spool;

mkv_status mkv_spool_new(size_t n_columns, mkv_spool **spool, mkv_error *error);
void mkv_spool_free(mkv_spool *spool);

/* Stores the values and any labels of `steps`, and lines[n_rows], from `first_row` on. */
mkv_status mkv_spool_write(mkv_spool *spool, size_t first_row, const mkv_data *steps, const size_t *lines,
                           mkv_error *error);

/* Makes `data`, which has its sizes, read from the spool, whether or not this fails. */
mkv_status mkv_spool_attach(mkv_spool *spool, mkv_data *data, bool has_labels, mkv_error *error);

size_t mkv_spool_line(const mkv_spool *spool, size_t row);

/* If a read has failed, this puts the reason in `error`. */
bool mkv_spool_has_failed(const mkv_spool *spool, mkv_error *error);

#endif
