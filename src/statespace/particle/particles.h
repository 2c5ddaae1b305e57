/* The bootstrap particle filter, and its smoother. Weights are kept as logarithms.
 *
 * A step's random numbers come from the seed, the step and the values so far. So a sequence gets the same
 * answer alone, among others, or in a stream, and different sequences share no errors. */
#ifndef MKV_STATESPACE_PARTICLES_H
#define MKV_STATESPACE_PARTICLES_H

#include "statespace/particle/resample.h"
#include "statespace/points.h"
#include "statespace/tracker.h"

/* The particles after a row. Lanes past the last have no weight. */
typedef struct {
    double *points; /* [state][stride] */
    double *log_weights, *weights;
    mkv_weighing sums;
    uint64_t key;

    /* How it came from the cloud before. */
    bool was_resampled;
    uint32_t *ancestors;
    double *row_left, gap;
    size_t step;
} mkv_cloud;

typedef struct {
    mkv_tracker common;
    const mkv_cloud_kernels *kernels;
    size_t n, m, count, stride;

    mkv_cloud *clouds, *now; /* they take turns, unless the tracker records */
    const mkv_cloud *before;
    size_t n_clouds;

    /* Scratch, each [row][stride] with a row for each state or column. */
    double *sources, *normals, *images, *line;
    mkv_columns matrix;
    double *small;

    /* The way back: for each path, its particle in the present cloud. */
    uint32_t *chosen, *proposed;
    bool is_at_end;
} mkv_particles;

static inline mkv_weights mkv_weights_of(const mkv_particles *filter, const mkv_cloud *cloud) {
    return (mkv_weights){cloud->weights, filter->count, cloud->sums.total};
}

/* out[n][stride] = the points at `places`. */
void mkv_gather_points(const mkv_particles *filter, const double *points, const uint32_t *places,
                       double *out);

/* Makes filter->matrix turn deviations of this covariance into standard normals, and gives the log of their
 * density's constant. It leaves out the coordinates at which `values`, if not nullptr, is NaN. False if it is
 * singular. */
bool mkv_find_whitener(mkv_particles *filter, const double *covariance, size_t n, size_t stride,
                       const double *values, double *log_constant);

/* Adds a row's log density to the cloud's log weights, but for a constant that it gives. */
mkv_status mkv_weigh_row(mkv_particles *filter, mkv_cloud *cloud, const double *row, double *log_constant,
                         mkv_error *error);
mkv_foresight mkv_particles_foresee(mkv_tracker *tracker, size_t column);

void mkv_particles_turn(mkv_tracker *tracker);
mkv_status mkv_particles_retrace(mkv_tracker *tracker, double *mean, double *covariance, mkv_error *error);

#endif
