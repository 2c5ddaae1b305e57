/* The model, as costs in nats. Its numbers were chosen on the Seattle drive and on Kubicka's tracks, thinned
 * at many phases, and with noise and wild fixes added. Lengths are in metres, and times in seconds. */
#ifndef MKV_APPS_MATCH_COSTS_H
#define MKV_APPS_MATCH_COSTS_H

#include "network.h"

/* A vehicle is not on the centre line, nor is that just where the map has it. This sd is added to the
 * receiver's. */
constexpr double MKV_MAP_ERROR = 7;

/* Fixes that seem to have a greater sd are taken to be off the map. */
constexpr double MKV_MOST_NOISE = 80;

constexpr double MKV_BEAM = 14;

/* Among the ways from one source. Past that, turning round later is as good. */
constexpr double MKV_SEARCH_BEAM = 8;

constexpr size_t MKV_MOST_SOURCES = 20;
constexpr size_t MKV_MOST_WILD_STEPS = 3; /* in a row */

/* Of each step that is off the map. */
constexpr double MKV_OFF_MAP_COST = 7.5;

/* What is learnt from a trace. */
typedef struct {
    double noise;   /* the sd across the road */
    double winding; /* the scale of detours, against the usual one */
} mkv_habits;

/* Student's t, since real errors have long tails. */
static inline double mkv_cost_of_error(double metres, double noise) {
    constexpr double DEGREES = 12;
    return (DEGREES + 1) / 2 * logf((float)(1 + metres * metres / (DEGREES * noise * noise)));
}

static inline double mkv_search_radius(double noise) {
    return 20 + 3.5 * noise;
}

/* Of seeming to move backwards along an arc, as one who stands still does. */
static inline double mkv_cost_of_reversing(double metres, double noise) {
    return 1.4 * mkv_cost_of_error(metres, noise);
}

/* One who stands still may seem to go this far back in all. */
static inline double mkv_longest_retreat(double noise) {
    return 1.2 * mkv_search_radius(noise);
}

/* Of ignoring a step. Given time, a vehicle may really have gone out of its way. */
static inline double mkv_cost_of_skip(double seconds) {
    return 10 + (seconds > 0 ? mkv_least(seconds, 600) / 27 : 0);
}

/* Of leaving the map, or of a jump with no route. It is as much as the beam allows beside a skip. */
static inline double mkv_cost_of_gap(double cost_of_skip) {
    return cost_of_skip + MKV_BEAM - 0.5;
}

/* The metres beyond a straight line that cost one nat, for steps that are so far apart. Time to spare counts
 * as distance. */
static inline double mkv_usual_detour(double apart, double seconds, double noise) {
    apart = isfinite(seconds) ? mkv_most(apart, 5 * mkv_least(seconds, 600)) : apart;
    return 3 + 0.8 * noise + 1.1 * sqrt(apart * sqrt(apart));
}

/* What one move costs for each metre, the speed below which a road counts as slow, and the weight of its
 * turns. */
typedef struct {
    double metre, speed, turn, noise;
} mkv_tariff;

/* A long move is bound to have turns. */
static inline mkv_tariff mkv_tariff_for(double detour, double apart, double seconds, double noise) {
    return (mkv_tariff){1 / detour, mkv_most(apart / seconds, 7.5), mkv_least(sqrt(1000 / apart), 1), noise};
}

static inline double mkv_cost_of_metre(mkv_tariff tariff, const mkv_arc *arc) {
    return tariff.metre * (1 + mkv_within(arc->pace * tariff.speed - 1, 0, 2) / 4);
}

/* `angle` is in 256ths of a turn. */
static inline double mkv_cost_of_angle(int angle) {
    return 2 * pow(abs(angle) / 64.0, 1.8);
}

/* Few turn sharply off a road for over 72 km/h, or onto one. A pace of 0 is unknown. */
static inline double mkv_weight_of_turn(const mkv_arc *from, const mkv_arc *to) {
    double pace = mkv_least(from->pace, to->pace);
    return pace > 0 && pace < 1 / 20.0 ? 4 : 1;
}

/* Less where the road ahead ends. */
static inline double mkv_cost_of_turning_round(const mkv_arc *arc) {
    return arc->end_exit - arc->first_exit <= 1 ? 3 : 7.5;
}

/* More for doing so between junctions. */
constexpr double MKV_MID_ROAD_COST = 1;

/* Turning round sooner than this into a road would only be a way round a turn restriction. */
constexpr double MKV_SHORTEST_SPUR = 20;

/* Of needing more than half again the roads' speeds, or more than the trace's own `fastest`. Only a lack of
 * time counts, since anyone may stop. */
static inline double mkv_cost_of_haste(double metres, double usual_seconds, double seconds, double fastest,
                                       double noise) {
    double pace = mkv_most(usual_seconds / (metres + 1e-9) / 1.5, 1 / fastest),
           haste = pace * (metres - 4 * noise) / (seconds + 1);
    return haste > 1 ? 4 * log(haste) : 0;
}

#endif
