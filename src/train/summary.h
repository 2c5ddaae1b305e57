#ifndef MKV_TRAIN_SUMMARY_H
#define MKV_TRAIN_SUMMARY_H

#include "model/model.h"

/* Over every row that has a value, by its sequence's weight; 0 if there are none. */
double mkv_weighted_mean(const mkv_data *data, size_t column);

bool mkv_has_values(const mkv_data *data, size_t column);

/* Fills the summaries of the columns that need one, from a sample of the rows that have some weight. */
void mkv_survey_columns(const mkv_model *model, const mkv_data *data, mkv_column_summary *summaries);
bool mkv_needs_summary(const mkv_model *model, size_t column);

#endif
