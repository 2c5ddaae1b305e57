/* BFGS. It begins from each coordinate's own curvature, which the differences give for nothing. */
#include "base/sum.h"
#include "statespace/fit/surface.h"

#include <string.h>

constexpr int MOST_HALVINGS = 40;
constexpr int MOST_DOUBLINGS = 10;

/* Of an sd's or an angle's coordinate in one iteration, lest it overshoot onto a plateau. */
constexpr double LONGEST_MOVE = 1;

typedef struct {
    mkv_surface *surface;
    size_t n;
    double *point, height;
    double *inverse; /* of the curvature */
    double *direction, *trial, *last_slopes, *turn;
} climb;

static void begin_afresh(const climb *work) {
    const mkv_surface *surface = work->surface;
    memset(work->inverse, 0, work->n * work->n * sizeof(double));
    for (size_t c = 0; c < work->n; c++) {
        double reach =
            surface->freedom.coordinates[c].kind == MKV_PLAIN ? 1e6 * surface->steps[c] : LONGEST_MOVE;
        double bend =
            fmax(fabs(surface->bends[c]), fmax(fabs(surface->slopes[c]) / reach, 1e-6 / reach / reach));
        work->inverse[c * (work->n + 1)] = 1 / bend;
    }
}

/* Returns the rise that the direction's slope promises. */
static double apply_inverse(const climb *work, const double *vector, double *out) {
    double product = 0;
    for (size_t i = 0; i < work->n; i++) {
        out[i] = 0;
        for (size_t j = 0; j < work->n; j++)
            out[i] += work->inverse[i * work->n + j] * vector[j];
        product += out[i] * vector[i];
    }
    return product;
}

static double height_along(const climb *work, double length) {
    for (size_t c = 0; c < work->n; c++)
        work->trial[c] = work->point[c] + length * work->direction[c];
    return mkv_height_at(work->surface, work->trial, 0);
}

/* Makes the direction the move that was taken. False if none rises. */
static bool search_line(climb *work, double promise) {
    double longest = INFINITY;
    for (size_t c = 0; c < work->n; c++)
        if (work->surface->freedom.coordinates[c].kind != MKV_PLAIN)
            longest = fmin(longest, LONGEST_MOVE / fabs(work->direction[c]));
    double length = fmin(1, longest), height = height_along(work, length);
    size_t n_halvings = 0;
    for (; !(height - work->height > 1e-4 * length * promise); n_halvings++) {
        if (n_halvings == MOST_HALVINGS || length * promise < 1e-15 * fabs(work->height))
            return false;
        height = height_along(work, length /= 3);
    }
    /* While the rise is nearly straight, the top is further on. */
    for (size_t i = 0; n_halvings == 0 && i < MOST_DOUBLINGS && 2 * length <= longest &&
                       height - work->height > 0.7 * length * promise;
         i++) {
        double further = height_along(work, 2 * length);
        if (!(further > height))
            break;
        height = further;
        length *= 2;
    }
    for (size_t c = 0; c < work->n; c++)
        work->point[c] += work->direction[c] *= length;
    work->height = height;
    return true;
}

static void learn_curvature(const climb *work) {
    const double *move = work->direction;
    double *fall = work->last_slopes, bend = 0;
    for (size_t c = 0; c < work->n; c++)
        bend += move[c] * (fall[c] -= work->surface->slopes[c]);
    double expected = apply_inverse(work, fall, work->turn);
    for (size_t i = 0; bend > 1e-8 * expected && bend > 0 && i < work->n; i++)
        for (size_t j = 0; j < work->n; j++)
            work->inverse[i * work->n + j] += ((1 + expected / bend) * move[i] * move[j] -
                                               move[i] * work->turn[j] - work->turn[i] * move[j]) /
                                              bend;
}

/* Stale curvature can promise too little, so the top is reached only when a fresh start gains
 * nothing either. */
static mkv_ascent run(climb *work, double tolerance, size_t most_iterations) {
    mkv_surface *surface = work->surface;
    mkv_ascent found = {};
    double height_when_fresh = work->height;
    mkv_surface_measure(surface, work->point, work->height);
    begin_afresh(work);
    while (!surface->status && found.iterations < most_iterations && !found.has_converged) {
        double promise = apply_inverse(work, surface->slopes, work->direction), before = work->height;
        bool has_moved = promise > 0 && search_line(work, promise);
        if (has_moved) {
            memcpy(work->last_slopes, surface->slopes, work->n * sizeof(double));
            mkv_surface_measure(surface, work->point, work->height);
            learn_curvature(work);
            found.iterations++;
        }
        if (has_moved && fmax(promise, work->height - before) > tolerance / 100)
            continue;
        found.has_converged = !surface->status && work->height - height_when_fresh <= tolerance;
        height_when_fresh = work->height;
        begin_afresh(work);
    }
    found.height = work->height;
    return found;
}

mkv_ascent mkv_ascend(mkv_surface *surface, double *point, double tolerance, size_t most_iterations) {
    size_t n = surface->freedom.count;
    mkv_ascent found = {mkv_height_at(surface, point, 0), .has_converged = n == 0};
    mkv_arena arena = {};
    double *block = mkv_arena_doubles(&arena, n * (n + 4));
    if (!block) {
        surface->status = MKV_NO_MEMORY;
    } else if (n > 0 && most_iterations > 0 && isfinite(found.height)) {
        mkv_surface_reset_steps(surface, point);
        found = run(&(climb){surface, n, point, found.height, block + 4 * n, block, block + n, block + 2 * n,
                             block + 3 * n},
                    fmax(tolerance, 1e-12 * fabs(found.height)), most_iterations);
    }
    mkv_arena_free(&arena);
    return found;
}
