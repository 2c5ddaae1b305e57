/* EM on data that lies in parts, such as on several machines. Each part holds whole sequences.
 *
 * Statistics are an array of mkv_statistics_size doubles, whatever the amount of data, so they are sent or
 * stored as they are. The first is the log-likelihood. They belong to the very model that they were collected
 * under, and to this version of the library, and every call checks that. */
#ifndef MARKOVIA_STATISTICS_H
#define MARKOVIA_STATISTICS_H

#include <markovia/fit.h>

MKV_API size_t mkv_statistics_size(const mkv_model *model);

/* The E-step. Fails with MKV_IMPOSSIBLE as mkv_smooth does. */
MKV_API mkv_status mkv_collect(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                               double *statistics, mkv_error *error);

/* Adds a part to a total, which starts as all zeros. The same order gives the same bits. */
MKV_API mkv_status mkv_merge(const mkv_model *model, double *total, const double *part, mkv_error *error);

/* The M-step. Where a family has no closed form, it is one step that is not checked. The caller frees
 * `*updated`. */
MKV_API mkv_status mkv_update(const mkv_model *model, const double *statistics,
                              const mkv_fit_options *options, mkv_model **updated, mkv_error *error);

/* Fills `statistics`, which starts as zeros, for all the data under `model`, which lasts only for the call.
 * It gets options->run.context, on the calling thread. */
typedef mkv_status (*mkv_gather)(void *context, const mkv_model *model, double *statistics, mkv_error *error);

/* mkv_refit from a whole model, with one call of `gather` for each pass. Not for variational or Viterbi
 * training. */
MKV_API mkv_status mkv_fit_in_parts(const mkv_model *initial, mkv_gather gather,
                                    const mkv_fit_options *options, mkv_model **fitted,
                                    mkv_fit_report *report, mkv_error *error);

#endif
