/* Places are points in space on a round Earth, so no pole, date line or projection needs a special case.
 * Distances are chords, which fall short of arcs by a millionth at 30 km. */
#ifndef MKV_APPS_MATCH_SPHERE_H
#define MKV_APPS_MATCH_SPHERE_H

#include <math.h>
#include <stdint.h>

constexpr double MKV_EARTH_RADIUS = 6371008.8;
constexpr double MKV_RADIANS_IN_A_DEGREE = M_PI / 180;

typedef struct {
    double lat, lon;
} mkv_degrees;

/* In metres from the Earth's centre. */
typedef struct {
    double x, y, z;
} mkv_point;

/* The same in half the room, to 4 mm. */
typedef struct {
    int32_t x, y, z;
} mkv_spot;

constexpr double MKV_SPOTS_IN_A_METRE = 256;

static inline bool mkv_is_on_earth(mkv_degrees place) {
    return fabs(place.lat) <= 90 && fabs(place.lon) <= 360;
}

static inline mkv_point mkv_point_at(mkv_degrees place) {
    double lat = place.lat * MKV_RADIANS_IN_A_DEGREE, lon = place.lon * MKV_RADIANS_IN_A_DEGREE,
           ring = MKV_EARTH_RADIUS * cos(lat);
    return (mkv_point){ring * cos(lon), ring * sin(lon), MKV_EARTH_RADIUS * sin(lat)};
}

static inline mkv_degrees mkv_degrees_of(mkv_point p) {
    return (mkv_degrees){atan2(p.z, sqrt(p.x * p.x + p.y * p.y)) / MKV_RADIANS_IN_A_DEGREE,
                         atan2(p.y, p.x) / MKV_RADIANS_IN_A_DEGREE};
}

static inline mkv_point mkv_point_of(mkv_spot s) {
    return (mkv_point){s.x / MKV_SPOTS_IN_A_METRE, s.y / MKV_SPOTS_IN_A_METRE, s.z / MKV_SPOTS_IN_A_METRE};
}

static inline mkv_spot mkv_spot_of(mkv_point p) {
    return (mkv_spot){(int32_t)lrint(p.x * MKV_SPOTS_IN_A_METRE), (int32_t)lrint(p.y * MKV_SPOTS_IN_A_METRE),
                      (int32_t)lrint(p.z * MKV_SPOTS_IN_A_METRE)};
}

static inline mkv_point mkv_minus(mkv_point a, mkv_point b) {
    return (mkv_point){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline double mkv_dot(mkv_point a, mkv_point b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline double mkv_square_between(mkv_point a, mkv_point b) {
    return mkv_dot(mkv_minus(a, b), mkv_minus(a, b));
}

static inline double mkv_between(mkv_point a, mkv_point b) {
    return sqrt(mkv_square_between(a, b));
}

/* `share` of the way from a to b. */
static inline mkv_point mkv_towards(mkv_point a, mkv_point b, double share) {
    return (mkv_point){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y), a.z + share * (b.z - a.z)};
}

static inline mkv_point mkv_on_surface(mkv_point p) {
    return mkv_towards((mkv_point){}, p, MKV_EARTH_RADIUS / sqrt(mkv_dot(p, p)));
}

/* The share of the way from a to b at which their line passes p. */
static inline double mkv_passing(mkv_point a, mkv_point b, mkv_point p) {
    return mkv_dot(mkv_minus(p, a), mkv_minus(b, a)) / (mkv_square_between(a, b) + 1e-12);
}

/* These compile to one instruction, since they need not care for NaN. */
static inline double mkv_least(double a, double b) {
    return a < b ? a : b;
}

static inline double mkv_most(double a, double b) {
    return a > b ? a : b;
}

static inline double mkv_within(double value, double lowest, double highest) {
    return mkv_least(mkv_most(value, lowest), highest);
}

/* Metres east and north, in the plane that touches the Earth at `centre`. */
static inline void mkv_flatten(mkv_point centre, mkv_point p, double *east, double *north) {
    mkv_point step = mkv_minus(p, centre);
    double ring = sqrt(centre.x * centre.x + centre.y * centre.y), cosine = ring > 0 ? centre.x / ring : 1,
           sine = ring > 0 ? centre.y / ring : 0;
    *east = step.y * cosine - step.x * sine;
    *north = (step.z * ring - centre.z * (step.x * cosine + step.y * sine)) / MKV_EARTH_RADIUS;
}

#endif
