/* Range and bearing from a fixed sensor. */
#include "statespace/model/system.h"

#include <math.h>
#include <string.h>

enum { EAST, NORTH };
enum { RANGE, BEARING };

double mkv_sensor_period(const mkv_sensor *sensor) {
    return sensor->has_radians ? 2 * M_PI : 360;
}

static double units_per_radian(const mkv_sensor *sensor) {
    return mkv_sensor_period(sensor) / (2 * M_PI);
}

static bool observe(void *context, const mkv_points *at, double *out) {
    const mkv_sensor *sensor = &((const mkv_system *)context)->spec.sensor;
    double unit = units_per_radian(sensor);
    for (size_t p = 0; p < at->count; p++) {
        double east = at->states[p] - sensor->east, north = at->states[at->stride + p] - sensor->north;
        double angle = sensor->turns_from_east ? atan2(north, east) : atan2(east, north);
        out[p] = sqrt(east * east + north * north);
        out[at->stride + p] = unit * (angle < 0 && !sensor->turns_from_east ? angle + 2 * M_PI : angle);
    }
    return true;
}

static bool find_slopes(void *context, const mkv_points *at, double *out) {
    const mkv_system_spec *spec = &((const mkv_system *)context)->spec;
    size_t n = spec->n_states;
    double east = *at->states - spec->sensor.east, north = at->states[at->stride] - spec->sensor.north;
    double range = hypot(east, north),
           turn = units_per_radian(&spec->sensor) / range * (spec->sensor.turns_from_east ? -1 : 1);
    memset(out, 0, 2 * n * sizeof *out);
    out[EAST] = east / range;
    out[NORTH] = north / range;
    out[n + EAST] = turn * out[NORTH];
    out[n + NORTH] = -turn * out[EAST];
    return true;
}

mkv_functions mkv_sensor_functions(mkv_system *system) {
    return (mkv_functions){system, .observe = observe, .observe_slopes = find_slopes};
}

void mkv_sensor_locate(const mkv_sensor *sensor, const double *row, double *state) {
    double angle = row[BEARING] / units_per_radian(sensor);
    state[EAST] = sensor->east + row[RANGE] * (sensor->turns_from_east ? cos(angle) : sin(angle));
    state[NORTH] = sensor->north + row[RANGE] * (sensor->turns_from_east ? sin(angle) : cos(angle));
}
