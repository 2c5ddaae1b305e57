/* Follows a pendulum from noisy readings of how far it has swung sideways, a reading at a time. */
#include <markovia/markovia.h>

#include <math.h>
#include <stdio.h>

enum { ANGLE, SPEED, N_STATES };

constexpr double TICK = 0.05;

static bool swing(void *, const mkv_points *from, double *out) {
    const double *angles = from->states, *speeds = angles + from->stride;
    for (size_t p = 0; p < from->count; p++) {
        double speed = out[from->stride + p] = speeds[p] - TICK * 9.81 * sin(angles[p]);
        out[p] = angles[p] + TICK * speed;
    }
    return true;
}

static bool look(void *, const mkv_points *at, double *out) {
    for (size_t p = 0; p < at->count; p++)
        out[p] = sin(at->states[p]);
    return true;
}

int main() {
    mkv_system_spec spec = {
        .n_states = N_STATES,
        .n_observed = 1,
        .matrices = {[MKV_START_COVARIANCE] = {(const double[]){0.25, 0, 0, 1}},
                     [MKV_TRANSITION_COVARIANCE] = {(const double[]){1e-6, 0, 0, 1e-3}},
                     [MKV_OBSERVATION_COVARIANCE] = {(const double[]){4e-4}}},
        .functions = {.move = swing, .observe = look},
    };
    const double readings[] = {0.57, 0.55, 0.51, NAN, 0.44, 0.39, 0.31, 0.22, 0.15, 0.05};
    mkv_system *system = nullptr;
    mkv_stream *stream = nullptr;
    mkv_error error;
    bool ok =
        !mkv_system_new(&spec, &system, &error) && !mkv_system_stream(system, nullptr, 0, &stream, &error);
    for (size_t t = 0; ok && t < sizeof readings / sizeof *readings; t++) {
        double belief[N_STATES + N_STATES * N_STATES], *covariance = belief + N_STATES;
        if (!(ok = !mkv_stream_push(stream, &readings[t], &error)))
            break;
        mkv_stream_belief(stream, belief);
        printf("speed %+.2f, give or take %.2f\n", belief[SPEED], sqrt(covariance[SPEED * N_STATES + SPEED]));
    }
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    mkv_stream_free(stream);
    mkv_system_free(system);
    return !ok;
}
