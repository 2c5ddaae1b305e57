#ifndef MKV_TRAIN_STATISTICS_H
#define MKV_TRAIN_STATISTICS_H

#include "train/training.h"

/* The start of the public array. The columns' summaries follow, then the sums of a sweep. */
typedef struct {
    double log_likelihood, fingerprint;
    double n_rows, weighted_rows, n_labels, n_observations;
} mkv_statistics_head;

/* Fails unless they are of some data under this very model. */
mkv_status mkv_statistics_check(const mkv_model *model, const double *statistics, mkv_error *error);

/* Gives a training that began with no data the survey of the data behind these statistics. */
mkv_status mkv_statistics_inform(const double *statistics, mkv_training *training, mkv_error *error);

/* Their sums, about the model's own scales. */
void mkv_statistics_sums(const mkv_model *model, const double *statistics, double *sums);

#endif
