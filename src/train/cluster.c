#include "train/cluster.h"

#include "base/memory.h"
#include "base/sum.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    mkv_points points;
    size_t n_clusters;
    double *centres, *sizes;
} clustering;

static clustering clustering_new(mkv_points points, size_t n_clusters, mkv_arena *arena) {
    return (clustering){points, n_clusters,
                        mkv_arena_zeros(arena, n_clusters * points.n_dimensions, sizeof(double)),
                        mkv_arena_doubles(arena, n_clusters)};
}

static const double *point_at(mkv_points points, size_t i) {
    return points.coordinates + i * points.n_dimensions;
}

static double *centre_of(const clustering *clusters, size_t k) {
    return clusters->centres + k * clusters->points.n_dimensions;
}

static double squared_distance(const double *a, const double *b, size_t n) {
    double sum = 0;
    for (size_t d = 0; d < n; d++)
        sum += (a[d] - b[d]) * (a[d] - b[d]);
    return sum;
}

/* An empty cluster keeps its centre. */
static void move_centres(clustering *clusters, const int32_t *labels) {
    size_t n = clusters->points.n_dimensions;
    mkv_fill(clusters->sizes, clusters->n_clusters, 0);
    for (size_t i = 0; i < clusters->points.n_points; i++) {
        double *centre = centre_of(clusters, (size_t)labels[i]), share = 1 / ++clusters->sizes[labels[i]];
        for (size_t d = 0; d < n; d++)
            centre[d] += share * (point_at(clusters->points, i)[d] - centre[d]);
    }
}

/* Gives cluster k the points that are nearer to `centre` than `nearest` says, and returns the new total of
 * squared distances. With no `labels` it changes nothing. */
static double claim(mkv_points points, const double *centre, size_t k, double *nearest, int32_t *labels) {
    double total = 0;
    for (size_t i = 0; i < points.n_points; i++) {
        double distance = squared_distance(point_at(points, i), centre, points.n_dimensions);
        total += distance < nearest[i] ? distance : nearest[i];
        if (labels && distance < nearest[i]) {
            nearest[i] = distance;
            labels[i] = (int32_t)k;
        }
    }
    return total;
}

/* k-means++: each seed is the best of a few, drawn in proportion to squared distance. With no draws, seeds
 * are uniform, which favours dense regions over outliers. */
static void seed(const clustering *clusters, size_t n_draws, mkv_random *random, double *nearest,
                 int32_t *labels) {
    mkv_points points = clusters->points;
    double total = 0;
    mkv_fill(nearest, points.n_points, INFINITY);
    for (size_t k = 0; k < clusters->n_clusters; k++) {
        size_t best = mkv_random_below(random, points.n_points);
        double least = INFINITY;
        for (size_t draw = 0; draw < n_draws && total > 0; draw++) {
            size_t drawn = mkv_random_choice(random, nearest, points.n_points, total);
            double left = n_draws > 1 ? claim(points, point_at(points, drawn), k, nearest, nullptr) : 0;
            if (left < least) {
                least = left;
                best = drawn;
            }
        }
        memcpy(centre_of(clusters, k), point_at(points, best), points.n_dimensions * sizeof(double));
        total = claim(points, point_at(points, best), k, nearest, labels);
    }
}

static void refine(clustering *clusters, double *nearest, int32_t *labels) {
    move_centres(clusters, labels);
    mkv_fill(nearest, clusters->points.n_points, INFINITY);
    for (size_t k = 0; k < clusters->n_clusters; k++)
        claim(clusters->points, centre_of(clusters, k), k, nearest, labels);
}

bool mkv_cluster(mkv_points points, size_t n_clusters, mkv_random *random, int32_t *labels) {
    static const size_t draws[] = {0, 1, 1, 3}, refinements[] = {0, 1, 3, 6};
    mkv_arena arena = {};
    clustering clusters = clustering_new(points, n_clusters, &arena);
    double *nearest = mkv_arena_doubles(&arena, points.n_points);
    bool ok = !arena.failed;
    if (ok && points.n_points > 0) {
        seed(&clusters, draws[mkv_random_below(random, 4)], random, nearest, labels);
        for (size_t left = refinements[mkv_random_below(random, 4)]; left > 0; left--)
            refine(&clusters, nearest, labels);
    }
    mkv_arena_free(&arena);
    return ok;
}

static double least_merge_cost(const clustering *clusters, size_t k) {
    double least = INFINITY;
    for (size_t other = 0; other < clusters->n_clusters; other++) {
        double a = clusters->sizes[k], b = clusters->sizes[other];
        if (other != k && b > 0)
            least = fmin(least, a * b / (a + b) *
                                    squared_distance(centre_of(clusters, k), centre_of(clusters, other),
                                                     clusters->points.n_dimensions));
    }
    return least;
}

bool mkv_assess_clusters(mkv_points points, size_t n_clusters, const int32_t *labels, double *scatter,
                         double *merge_cost) {
    mkv_arena arena = {};
    clustering clusters = clustering_new(points, n_clusters, &arena);
    bool ok = !arena.failed;
    if (ok) {
        move_centres(&clusters, labels);
        mkv_fill(scatter, n_clusters, 0);
        for (size_t i = 0; i < points.n_points; i++)
            scatter[labels[i]] += squared_distance(
                point_at(points, i), centre_of(&clusters, (size_t)labels[i]), points.n_dimensions);
        for (size_t k = 0; k < n_clusters; k++)
            merge_cost[k] = least_merge_cost(&clusters, k);
    }
    mkv_arena_free(&arena);
    return ok;
}
