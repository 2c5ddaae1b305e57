#ifndef MKV_STATESPACE_SEQUENCES_H
#define MKV_STATESPACE_SEQUENCES_H

#include "statespace/model/system.h"

#include <markovia/track.h>

mkv_status mkv_refuse_labels(mkv_error *error);

/* The shape of the data, with its weights. Values are checked as they are taken. */
mkv_status mkv_system_check_data(const mkv_system *system, const mkv_data *data, mkv_error *error);

/* The log-likelihood given the values that pin down a diffuse start. Unlike the diffuse one, it does not
 * depend on the units of the state, so a fit cannot gain by changing them. */
mkv_status mkv_system_score_given_start(const mkv_system *system, const mkv_data *data,
                                        const mkv_track_options *options, double *log_likelihood,
                                        mkv_error *error);

#endif
