/* Matching traces to a network. */
#ifndef MKV_APPS_MATCH_MATCH_H
#define MKV_APPS_MATCH_MATCH_H

#include "network.h"
#include "traces.h"

/* A trace with no road this near to any fix lies outside the map. */
constexpr double MKV_FARTHEST_ROAD = 250;

typedef enum { MKV_NO_PLACE, MKV_MATCHED, MKV_OUTLIER, MKV_OFF_MAP } mkv_fix_status;

/* The rest holds only for a fix that is matched. */
typedef struct {
    mkv_fix_status status;
    uint32_t leg;
    mkv_point point;
    float distance;
    float confidence; /* the posterior probability that it was taken on the route */
} mkv_placing;

/* One edge, or one way of OpenStreetMap, as far as it was driven. */
typedef struct {
    uint32_t label;
    uint32_t part; /* from 0; a gap comes between parts */
    bool is_forward;
    double metres;
} mkv_leg;

typedef struct {
    mkv_point point;
    double along; /* metres of the route */
    uint32_t leg; /* that leads on from here, or MKV_NONE at the end of a part */
} mkv_route_point;

typedef struct {
    mkv_placing *placings; /* [fix] */
    mkv_leg *legs;
    mkv_route_point *line;
    size_t n_legs, n_points, leg_capacity, point_capacity;
    double noise;   /* the sd of a fix across the road, in metres */
    double winding; /* the scale of the moves, against the usual one */
    bool is_outside;
    bool is_swapped;   /* it would be on the map with its latitudes and longitudes exchanged */
    bool is_scattered; /* as if it were of several vehicles, so it was not matched */
    bool is_too_fast;  /* for its times to be seconds, so they were not used */
} mkv_match;

/* Fills matches[n_traces]. A trace has the fixes from its entry in `firsts` to the next. The caller clears
 * each, even if this fails. */
mkv_status mkv_match_traces(const mkv_network *network, const mkv_fix *fixes, const size_t *firsts,
                            size_t n_traces, const mkv_options *options, mkv_match *matches,
                            mkv_error *error);
void mkv_match_clear(mkv_match *match);

static inline const char *mkv_id_of(const mkv_network *network, const mkv_leg *leg) {
    return network->labels + leg->label;
}

static inline const char *mkv_road_name_of(const mkv_network *network, const mkv_leg *leg) {
    return strchr(mkv_id_of(network, leg), '\0') + 1;
}

#endif
