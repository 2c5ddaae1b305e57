/* Learning a trace's habits by matching it, and matching many traces side by side. */
#include "matcher.h"

#include <markovia/parallel.h>

constexpr size_t SURVEYED_FIXES = 40;
constexpr int MOST_PASSES = 6;

/* The sd of a normal whose median size is 1. */
constexpr double SDS_IN_A_MEDIAN = 1.4826;

/* Infinite if there is none. Most fixes have a road close by, and a small circle is quicker to search. */
static double nearest_road(const mkv_network *network, mkv_point point) {
    mkv_approach nearest;
    return mkv_find_approaches(network, point, 25, &nearest, 1) ||
                   mkv_find_approaches(network, point, MKV_FARTHEST_ROAD, &nearest, 1)
               ? nearest.distance
               : INFINITY;
}

/* Leaves in the sample the distances of those fixes that have a road near, of about `most`, and returns their
 * number. */
static size_t survey(const mkv_matcher *matcher, size_t most, bool swaps) {
    const mkv_course *course = &matcher->course;
    size_t count = 0;
    for (size_t i = 0; i < course->n_sightings; i += 1 + course->n_sightings / most) {
        mkv_point point = course->sightings[i].point;
        if (swaps) {
            mkv_degrees place = mkv_degrees_of(point);
            point = mkv_point_at((mkv_degrees){place.lon, place.lat});
        }
        count += isfinite(course->sample[count] = nearest_road(matcher->network, point)) != 0;
    }
    return count;
}

/* From the distances in the sample. Fixes that are off the map must not pass for noise, so it is held to what
 * the nearest fifth and the jitter suggest. A few distances say little, and are drawn towards the usual
 * noise. */
static double noise_from(const mkv_course *course, size_t count) {
    constexpr double USUAL = 6;
    constexpr double PRIOR_COUNT = 3;
    constexpr double SDS_IN_A_FIFTH = 3.95;
    double n = (double)count, own = count ? SDS_IN_A_MEDIAN * mkv_median(course->sample, count) : 0;
    if (count >= 10)
        own = mkv_least(own, 2 * SDS_IN_A_FIFTH * mkv_quantile(course->sample, count, 0.2) + USUAL);
    own = fmin(own > MKV_MOST_NOISE ? 2 * USUAL : own, 2 * (course->jitter + USUAL));
    return hypot(MKV_MAP_ERROR, (n * own + PRIOR_COUNT * USUAL) / (n + PRIOR_COUNT));
}

/* The best path takes smaller detours than the scale allows, since turns cost too. A few long ones are not a
 * habit. */
static mkv_habits learn_habits(const mkv_matcher *matcher, mkv_habits old) {
    constexpr double SCALES_IN_A_MEAN = 2.5;
    constexpr double PRIOR_COUNT = 30;
    size_t n_distances = 0;
    double n_moves = PRIOR_COUNT, scales = PRIOR_COUNT;
    for (size_t step = 0; step < matcher->course.n_steps; step++) {
        const mkv_candidate *chosen = mkv_chosen_at(matcher, step);
        if (!chosen)
            continue;
        matcher->course.sample[n_distances++] = chosen->distance;
        if (matcher->visits[step].note != MKV_NOWHERE) {
            scales += SCALES_IN_A_MEAN *
                      mkv_least(matcher->moves[matcher->visits[step].note].detour, 4 * old.winding);
            n_moves++;
        }
    }
    return (mkv_habits){n_distances ? noise_from(&matcher->course, n_distances) : old.noise,
                        mkv_within(scales / n_moves, 0.8, 3)};
}

/* Of the fixes themselves, since a step may be the mean of many. */
static double measure_noise(const mkv_matcher *matcher, const mkv_match *match) {
    const mkv_course *course = &matcher->course;
    size_t count = 0;
    for (size_t i = 0; i < course->n_sightings; i += 1 + course->n_sightings / 1000)
        if (match->placings[course->sightings[i].fix].status == MKV_MATCHED)
            course->sample[count++] = match->placings[course->sightings[i].fix].distance;
    return count ? SDS_IN_A_MEDIAN * mkv_median(course->sample, count) : 0;
}

static bool is_within(double a, double b, double ratio) {
    return a < ratio * b && b < ratio * a;
}

/* A small change of the habits seldom changes the route, so most traces take one pass. */
static mkv_status match_trace(mkv_matcher *matcher, const mkv_fix *fixes, size_t length, mkv_match *match,
                              mkv_error *error) {
    if (!(match->placings = calloc(length + 1, sizeof *match->placings)) ||
        !mkv_course_begin(&matcher->course, fixes, length))
        return mkv_io_no_memory(error);
    const mkv_course *course = &matcher->course;
    size_t n_near = survey(matcher, SURVEYED_FIXES, false);
    if (10 * n_near < (course->n_sightings < SURVEYED_FIXES ? course->n_sightings : SURVEYED_FIXES)) {
        match->is_swapped = survey(matcher, SURVEYED_FIXES, true) > 2 * n_near;
        n_near = survey(matcher, SIZE_MAX, false);
    }
    match->is_outside = n_near == 0;
    match->is_scattered = course->is_scattered;
    match->is_too_fast = course->is_too_fast && !course->is_scattered;
    if (match->is_scattered || match->is_swapped || match->is_outside) {
        for (size_t i = 0; i < course->n_sightings; i++)
            match->placings[course->sightings[i].fix].status = MKV_OFF_MAP;
        return MKV_OK;
    }
    mkv_habits habits, learnt = {noise_from(course, n_near), 1};
    mkv_course_cluster(&matcher->course, learnt.noise);
    int n_passes = 0;
    do {
        mkv_status status = mkv_matcher_pass(matcher, habits = learnt, error);
        if (status)
            return status;
        learnt = learn_habits(matcher, habits);
    } while (++n_passes < MOST_PASSES && !(is_within(learnt.noise, habits.noise, 1.25) &&
                                           is_within(learnt.winding, habits.winding, 1.3)));
    if (!mkv_lay_route(matcher, habits, match))
        return mkv_io_no_memory(error);
    match->noise = measure_noise(matcher, match);
    match->winding = learnt.winding;
    return MKV_OK;
}

typedef struct {
    const mkv_network *network;
    const mkv_fix *fixes;
    const size_t *firsts;
    mkv_match *matches;
    mkv_matcher matchers[MKV_MAX_THREADS];
} job;

static mkv_status take_trace(void *context, size_t trace, size_t worker, mkv_error *error) {
    job *work = context;
    mkv_matcher *matcher = &work->matchers[worker];
    if (!matcher->network && !mkv_matcher_begin(matcher, work->network))
        return mkv_io_no_memory(error);
    return match_trace(matcher, work->fixes + work->firsts[trace],
                       work->firsts[trace + 1] - work->firsts[trace], &work->matches[trace], error);
}

mkv_status mkv_match_traces(const mkv_network *network, const mkv_fix *fixes, const size_t *firsts,
                            size_t n_traces, const mkv_options *options, mkv_match *matches,
                            mkv_error *error) {
    job work = {network, fixes, firsts, memset(matches, 0, n_traces * sizeof *matches)};
    double mean_length = (double)firsts[n_traces] / fmax((double)n_traces, 1);
    mkv_status status = mkv_run_tasks(n_traces, 2000 * mean_length, options, take_trace, &work, error);
    for (size_t i = 0; i < MKV_MAX_THREADS; i++)
        mkv_matcher_clear(&work.matchers[i]);
    return status;
}

void mkv_match_clear(mkv_match *match) {
    free(match->placings);
    free(match->legs);
    free(match->line);
}
