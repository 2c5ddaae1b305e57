/* Rough clustering of a sample of rows, from which starts are made. */
#ifndef MKV_TRAIN_CLUSTER_H
#define MKV_TRAIN_CLUSTER_H

#include "base/random.h"

typedef struct {
    double *coordinates; /* [point][dimension] */
    size_t n_points, n_dimensions;
} mkv_points;

/* Labels each point from 0 to n_clusters - 1, by a method drawn at random. False if out of memory. */
bool mkv_cluster(mkv_points points, size_t n_clusters, mkv_random *random, int32_t *labels);

/* For each cluster, its sum of squares, and how much that would grow if it merged with its nearest
 * neighbour (Ward's cost). False if out of memory. */
bool mkv_assess_clusters(mkv_points points, size_t n_clusters, const int32_t *labels, double *scatter,
                         double *merge_cost);

#endif
