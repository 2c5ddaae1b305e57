#ifndef MKV_TRAIN_SUMMARY_H
#define MKV_TRAIN_SUMMARY_H

#include "model/model.h"

/* Summarises adjacent columns. */
mkv_column_summary mkv_summarise(const mkv_data *data, size_t column);

bool mkv_has_values(const mkv_data *data, size_t column);

#endif
