#ifndef MKV_INFER_INFER_H
#define MKV_INFER_INFER_H

#include "infer/sweep.h"

#include <markovia/infer.h>

/* Checks the data and runs one job on it. An impossible sequence is an error unless only scores are wanted.
 */
mkv_status mkv_run_job(const mkv_model *model, const mkv_data *data, const mkv_options *options, mkv_job *job,
                       mkv_error *error);

/* The emissions' statistics for valid rows whose states are known; a state of -1 leaves its row out.
 * False if out of memory. */
bool mkv_accumulate_known(const mkv_model *model, const mkv_data *data, const int32_t *states,
                          double *statistics);

#endif
