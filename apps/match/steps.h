/* From fixes to the steps of the lattice. Fixes that are close together share their errors, and say little of
 * the way between them, so each cluster is one step, at its mean. */
#ifndef MKV_APPS_MATCH_STEPS_H
#define MKV_APPS_MATCH_STEPS_H

#include "traces.h"

/* A fix that has a place. */
typedef struct {
    mkv_point point;
    double time;
    size_t fix;
} mkv_placed_fix;

typedef struct {
    mkv_point point;
    double time;
    size_t first, count; /* sightings */
} mkv_step;

/* Zero it to begin. It may serve one trace after another. */
typedef struct {
    mkv_placed_fix *sightings;
    mkv_step *steps;
    double *sample; /* room for a number for each sighting */
    size_t n_sightings, n_steps, sighting_capacity, step_capacity, sample_capacity;
    double fastest; /* the speed that it seldom passes, in metres a second */
    double period;  /* the usual seconds between fixes, or NaN */
    double jitter;  /* the sd of the noise that is new at each fix, or NaN */
    bool is_too_fast, is_scattered;
} mkv_course;

/* False if out of memory. */
bool mkv_course_begin(mkv_course *course, const mkv_fix *fixes, size_t count);

/* `noise` is a first guess at the sd of a fix. */
void mkv_course_cluster(mkv_course *course, double noise);
void mkv_course_clear(mkv_course *course);

/* From the last fix of one step to the first of a later one; NaN without times. */
static inline double mkv_seconds_unseen(const mkv_course *course, size_t from, size_t to) {
    return course->sightings[course->steps[to].first].time -
           course->sightings[course->steps[from].first + course->steps[from].count - 1].time;
}

/* True if the recording stopped for so long between two steps, and went on so far away, that any route would
 * be a guess. */
bool mkv_has_paused(const mkv_course *course, size_t from, size_t to);

/* It reorders them. NaN if there are none. */
double mkv_quantile(double *values, size_t count, double share);

static inline double mkv_median(double *values, size_t count) {
    return mkv_quantile(values, count, 0.5);
}

#endif
