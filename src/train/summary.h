#ifndef MKV_TRAIN_SUMMARY_H
#define MKV_TRAIN_SUMMARY_H

#include "model/model.h"

/* Summarises adjacent columns. */
void mkv_summarise(const mkv_data *data, size_t first_column, size_t n_columns,
                   mkv_column_summary *summaries);

bool mkv_has_values(const mkv_data *data, size_t column);

/* The rows in which something was observed. */
size_t mkv_count_informative_rows(const mkv_data *data);

#endif
