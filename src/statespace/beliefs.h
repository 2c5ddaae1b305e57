/* Where a caller wants its beliefs written. */
#ifndef MKV_STATESPACE_BELIEFS_H
#define MKV_STATESPACE_BELIEFS_H

#include "statespace/tracker.h"

/* An mkv_beliefs whose rows lie these strides apart, so that a stream can interleave them. */
typedef struct {
    double *means, *covariances;
    size_t mean_stride, covariance_stride;
    double *variances; /* as the means lie */
} mkv_belief_rows;

static inline mkv_belief_rows mkv_beliefs_from(mkv_belief_rows rows, size_t first) {
    rows.means = rows.means ? rows.means + first * rows.mean_stride : nullptr;
    rows.covariances = rows.covariances ? rows.covariances + first * rows.covariance_stride : nullptr;
    rows.variances = rows.variances ? rows.variances + first * rows.mean_stride : nullptr;
    return rows;
}

/* Where a tracker should put the covariance of one belief. mkv_keep_variances must follow. */
static inline double *mkv_covariance_room(const mkv_tracker *tracker, mkv_belief_rows one) {
    return one.covariances || !one.variances ? one.covariances : tracker->spare_covariance;
}

static inline void mkv_keep_variances(const mkv_tracker *tracker, mkv_belief_rows one) {
    for (size_t i = 0, n = tracker->system->spec.n_states; one.variances && i < n; i++)
        one.variances[i] = mkv_covariance_room(tracker, one)[i * (n + 1)];
}

static inline void mkv_describe_into(mkv_tracker *tracker, mkv_belief_rows one) {
    tracker->kind->describe(tracker, one.means, mkv_covariance_room(tracker, one));
    mkv_keep_variances(tracker, one);
}

#endif
