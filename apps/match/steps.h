/* From fixes to the steps of the lattice. Fixes that are close together share their errors, and say little of
 * the way between them, so each cluster is one step, at its mean. */
#ifndef MKV_MATCH_STEPS_H
#define MKV_MATCH_STEPS_H

#include "traces.h"

/* A fix that has a place. */
typedef struct {
    mkv_point point;
    double time;
    size_t fix;
} mkv_sighting;

typedef struct {
    mkv_point point;
    double time;
    size_t first, count; /* sightings */
} mkv_step;

/* Zero it to begin. It may serve one trace after another. */
typedef struct {
    mkv_sighting *sightings;
    mkv_step *steps;
    double *sample; /* room for a number for each sighting */
    size_t n_sightings, n_steps, sighting_capacity, step_capacity, sample_capacity;
    double fastest; /* the speed that it seldom passes, in metres a second */
    bool is_too_fast;
} mkv_course;

/* False if out of memory. */
bool mkv_course_begin(mkv_course *course, const mkv_fix *fixes, size_t count);

/* `noise` is a first guess at the sd of a fix. */
void mkv_course_cluster(mkv_course *course, double noise);
void mkv_course_clear(mkv_course *course);

/* It reorders them. NaN if there are none. */
double mkv_median(double *values, size_t count);

#endif
