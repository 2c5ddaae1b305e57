#include "steps.h"

#include "costs.h"

/* In metres a second. */
constexpr double FASTEST_USUAL = 80;
constexpr double FASTEST_STEP = 50;

/* About so many fixes tell what a whole trace is like. */
constexpr size_t SAMPLE_SIZE = 200;

/* Hoare's selection. */
double mkv_quantile(double *values, size_t count, double share) {
    ptrdiff_t middle = (ptrdiff_t)(share * (double)count);
    for (ptrdiff_t first = 0, last = (ptrdiff_t)count - 1; first < last;) {
        double pivot = values[middle];
        ptrdiff_t low = first, high = last;
        while (low <= high) {
            while (values[low] < pivot)
                low++;
            while (values[high] > pivot)
                high--;
            if (low > high)
                break;
            double value = values[low];
            values[low++] = values[high];
            values[high--] = value;
        }
        first = high < middle ? low : first;
        last = middle < low ? high : last;
    }
    return count ? values[middle] : NAN;
}

/* A coarse clock repeats itself, so the fixes that share a time are spread up to the next. */
static void spread_ties(mkv_placed_fix *all, size_t count) {
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && all[end].time == all[first].time)
            end++;
        double gap = end < count ? (all[end].time - all[first].time) / (double)(end - first) : NAN;
        for (size_t i = first + 1; i < end; i++)
            all[i].time += (double)(i - first) * gap;
    }
}

/* Over ten fixes or so, since noise alone can be fast between two. */
static bool is_too_fast(const mkv_course *course) {
    size_t count = 0, span = course->n_sightings > 30 ? 10 : 1;
    for (size_t i = span; i < course->n_sightings; i += 1 + course->n_sightings / SAMPLE_SIZE) {
        const mkv_placed_fix *later = &course->sightings[i], *earlier = later - span;
        if (later->time > earlier->time)
            course->sample[count++] =
                mkv_between(earlier->point, later->point) / (later->time - earlier->time);
    }
    return mkv_median(course->sample, count) > FASTEST_USUAL;
}

/* The sd of the noise that is new at each fix, from how far one lies from halfway between its neighbours.
 * Only where they are a second or two apart, since a vehicle can then have changed little. NaN if
 * none are. */
static double jitter_of(const mkv_course *course) {
    size_t count = 0;
    for (size_t i = 1; i + 1 < course->n_sightings; i += 1 + course->n_sightings / SAMPLE_SIZE) {
        const mkv_placed_fix *own = &course->sightings[i];
        double span = own[1].time - own[-1].time;
        if (span > 0 && span <= 4.5 && own->time > own[-1].time)
            course->sample[count++] = mkv_between(
                own->point, mkv_towards(own[-1].point, own[1].point, (own->time - own[-1].time) / span));
    }
    constexpr double MEDIAN_IN_SDS = 1.442; /* of a Rayleigh's, times the root of 1.5 */
    return count >= 10 ? mkv_median(course->sample, count) / MEDIAN_IN_SDS : NAN;
}

static double usual_period(const mkv_course *course) {
    size_t count = 0;
    for (size_t i = 1; i < course->n_sightings; i += 1 + course->n_sightings / SAMPLE_SIZE)
        if (course->sightings[i].time > course->sightings[i - 1].time)
            course->sample[count++] = course->sightings[i].time - course->sightings[i - 1].time;
    return mkv_median(course->sample, count);
}

/* Most fixes lie far from both neighbours, and not between them, as when several vehicles take turns. */
static bool is_scattered(const mkv_course *course) {
    size_t n_seen = 0, n_apart = 0;
    for (size_t i = 1; i + 1 < course->n_sightings; i += 1 + course->n_sightings / SAMPLE_SIZE, n_seen++) {
        const mkv_placed_fix *own = &course->sightings[i];
        double by_way_of = mkv_between(own[-1].point, own->point) + mkv_between(own->point, own[1].point),
               spare = by_way_of - mkv_between(own[-1].point, own[1].point);
        n_apart += spare > 500 && spare > by_way_of / 5 &&
                   !(by_way_of < FASTEST_STEP * (own[1].time - own[-1].time));
    }
    return n_seen >= 8 && 2 * n_apart > n_seen;
}

bool mkv_course_begin(mkv_course *course, const mkv_fix *fixes, size_t count) {
    if (!mkv_reserve(&course->sightings, &course->sighting_capacity, count, sizeof(mkv_placed_fix)) ||
        !mkv_reserve(&course->steps, &course->step_capacity, count, sizeof(mkv_step)) ||
        !mkv_reserve(&course->sample, &course->sample_capacity, count, sizeof(double)))
        return false;
    course->n_sightings = course->n_steps = 0;
    for (size_t fix = 0; fix < count; fix++)
        if (!isnan(fixes[fix].place.lat))
            course->sightings[course->n_sightings++] =
                (mkv_placed_fix){mkv_point_at(fixes[fix].place), fixes[fix].time, fix};
    spread_ties(course->sightings, course->n_sightings);
    course->is_scattered = is_scattered(course);
    course->is_too_fast = is_too_fast(course);
    for (size_t i = 0; course->is_too_fast && i < course->n_sightings; i++)
        course->sightings[i].time = NAN;
    course->period = usual_period(course);
    course->jitter = jitter_of(course);
    return true;
}

/* NaN if there are no times. */
static double usual_speed(const mkv_course *course) {
    size_t count = 0;
    for (size_t i = 1; i < course->n_steps; i += 1 + course->n_steps / SAMPLE_SIZE) {
        const mkv_step *own = &course->steps[i];
        if (own->time > own[-1].time)
            course->sample[count++] = mkv_between(own->point, own[-1].point) / (own->time - own[-1].time);
    }
    return mkv_median(course->sample, count);
}

/* A cluster takes what is near its mean, and also a few seconds of jittery fixes to average. The ends of a
 * steady trace stand alone, so that the route is not cut short. */
void mkv_course_cluster(mkv_course *course, double noise) {
    double jitter = course->jitter > MKV_MOST_NOISE ? MKV_MOST_NOISE : course->jitter,
           radius = 10 + (isnan(jitter) ? 0.6 * noise : 2 * jitter),
           seconds = jitter > 3 ? fmin(0.3 * jitter, 6) : 0;
    mkv_step *step = nullptr;
    course->n_steps = 0;
    for (size_t i = 0; i < course->n_sightings; i++) {
        const mkv_placed_fix *own = &course->sightings[i];
        double elapsed = step ? own->time - course->sightings[step->first].time : NAN,
               reach =
                   elapsed <= seconds ? mkv_most(radius, 4 * jitter + FASTEST_STEP * elapsed / 2) : radius;
        if (!step || (seconds == 0 && (i == 1 || i + 1 == course->n_sightings)) ||
            mkv_square_between(own->point, step->point) > reach * reach)
            *(step = &course->steps[course->n_steps++]) = (mkv_step){own->point, own->time, i};
        step->count++;
        step->point = mkv_towards(step->point, own->point, 1 / (double)step->count);
    }
    course->fastest = fmin(FASTEST_STEP, 5 + 2 * usual_speed(course));
}

bool mkv_has_paused(const mkv_course *course, size_t from, size_t to) {
    return mkv_seconds_unseen(course, from, to) > mkv_most(900, 10 * course->period) &&
           mkv_between(course->steps[from].point, course->steps[to].point) > 1000;
}

void mkv_course_clear(mkv_course *course) {
    free(course->sightings);
    free(course->steps);
    free(course->sample);
}
