/* A road network, ready to search. Edges that meet with no choice between them are joined into links, and
 * each way along a link is an arc. It never changes, so threads may share it. */
#ifndef MKV_APPS_MATCH_NETWORK_H
#define MKV_APPS_MATCH_NETWORK_H

#include "draft.h"

typedef struct {
    mkv_spot spot;
    float along; /* metres from the start of its link */
    uint32_t link;
} mkv_vertex;

/* An edge within its link. */
typedef struct {
    float end;
    uint32_t labels[2]; /* for each way along the link */
    bool is_forward[2]; /* whether that is the way of the label's own points */
} mkv_piece;

/* Each runs to the first of the next link. */
typedef struct {
    uint32_t first_vertex, first_piece;
} mkv_link;

/* Arcs are numbered as links taken one way. After those come copies, which remember the way that they were
 * reached, for restrictions that span several junctions. */
typedef struct {
    mkv_spot head;
    uint32_t first_exit, end_exit; /* in `exits` */
    float length, pace;            /* the second in seconds a metre */
    uint8_t leaving, arriving;     /* headings, in 256ths of a turn */
    bool is_open, has_rules;
} mkv_arc;

typedef struct {
    uint32_t original;
    uint32_t next;     /* another copy of that, or MKV_NONE */
    uint32_t fallback; /* the copy that remembers the longest end of the same run, or the original */
} mkv_copy;

typedef struct {
    mkv_vertex *vertices;
    mkv_piece *pieces;
    mkv_link *links;
    mkv_arc *arcs;
    uint32_t *exits;
    char *labels;
    bool shares_labels;
    size_t n_vertices, n_links, n_arcs, n_edges;

    /* A turn that has a rule leads to its outcome instead: a copy, or MKV_NONE if it is not allowed. The rule
     * from an arc to MKV_NONE gives its first copy. */
    mkv_keys rules;
    uint32_t *outcomes;
    mkv_copy *copies;
    size_t arc_capacity, outcome_capacity, copy_capacity;

    /* The segments that pass through each cube of space, by the cube's hash. */
    uint32_t *first_in_cube, *segments;
    size_t cube_mask;
} mkv_network;

/* OpenStreetMap's PBF or XML, or an edge table. Clear the network afterwards, even if this fails. */
mkv_status mkv_network_read(const char *path, mkv_mode mode, const mkv_notes *notes, mkv_network *network,
                            mkv_error *error);
void mkv_network_clear(mkv_network *network);

/* The stages of making one. Each is false if out of memory. */
bool mkv_join_edges(mkv_draft *draft, mkv_network *network);
bool mkv_apply_restrictions(const mkv_draft *draft, mkv_network *network);
bool mkv_index_segments(mkv_network *network);

static inline uint32_t mkv_original_of(const mkv_network *network, uint32_t arc) {
    return arc < 2 * network->n_links ? arc : network->copies[arc - 2 * network->n_links].original;
}

/* The arc that a turn leads to, or MKV_NONE if it is not allowed. */
uint32_t mkv_turn_by_rules(const mkv_network *network, uint32_t from, uint32_t to);

/* The next copy of an arc or of its original, or MKV_NONE. */
uint32_t mkv_next_copy(const mkv_network *network, uint32_t arc);

/* A place where a link passes nearer to a point than it does just before or after. */
typedef struct {
    mkv_point point;
    float along, distance;
    uint32_t link;
} mkv_approach;

/* Fills found[most] with the nearest within the radius, in no order, and returns their number. */
size_t mkv_find_approaches(const mkv_network *network, mkv_point centre, double radius, mkv_approach *found,
                           size_t most);

#endif
