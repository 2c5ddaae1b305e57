/* The cheapest ways from one place on the network to several near a fix, by A* over arcs. */
#ifndef MKV_APPS_MATCH_SEARCH_H
#define MKV_APPS_MATCH_SEARCH_H

#include "costs.h"

/* A state of the lattice. */
typedef struct {
    mkv_point point;
    uint32_t arc;
    float offset, distance; /* along the arc, and from the fix */
    float cost;             /* of that distance */
    float retreat;          /* how far it lies behind the farthest that its best path has been on this arc */
} mkv_candidate;

/* A way that costs more than `cost` is of no use, and the search lowers that as it finds better. */
typedef struct {
    double cost, metres, seconds;
    uint32_t last; /* the label that it leaves by, or one of these */
} mkv_way;

constexpr uint32_t MKV_NO_WAY = MKV_NONE;
constexpr uint32_t MKV_STRAIGHT_ON = MKV_NONE - 1;  /* along the same arc */
constexpr uint32_t MKV_TURNED_ROUND = MKV_NONE - 2; /* onto its reverse, without reaching a junction */

/* The cheapest way so far to the head of an arc. */
typedef struct {
    uint32_t arc, parent; /* the second as in mkv_way */
    float cost, metres, seconds;
} mkv_search_label;

typedef struct {
    const mkv_network *network;
    uint32_t *label_of; /* [arc]; it counts only if that label points back, so it is never cleared */
    mkv_search_label *labels;
    uint64_t *heap;
    size_t n_labels, heap_size, label_capacity, heap_capacity;
    float turn_costs[256];

    /* The targets, and for the low bits of each arc's number the first of those on it. */
    const mkv_candidate *targets;
    size_t n_targets;
    mkv_point centre;
    size_t n_spent; /* labels, by the searches for them so far */
    uint8_t first_target[256], next_target[256];
} mkv_search;

constexpr size_t MKV_MOST_TARGETS = 255;

/* False if out of memory. Clear it afterwards, even so. */
bool mkv_search_begin(mkv_search *search, const mkv_network *network);
void mkv_search_clear(mkv_search *search);

void mkv_search_aim(mkv_search *search, const mkv_candidate *targets, size_t count, mkv_point centre);

/* Improves ways[target]. A way along the same arc may have negative metres. False if
 * out of memory. */
bool mkv_search_from(mkv_search *search, const mkv_candidate *source, mkv_tariff tariff, mkv_way *ways);

#endif
