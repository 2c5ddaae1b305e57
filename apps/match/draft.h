/* A road network as it is read: edges between numbered nodes, and the turns that are not allowed. */
#ifndef MKV_APPS_MATCH_DRAFT_H
#define MKV_APPS_MATCH_DRAFT_H

#include "io/keys.h"
#include "sphere.h"

constexpr uint32_t MKV_NONE = UINT32_MAX;
constexpr size_t MKV_MOST_EDGES = 500'000'000;
constexpr size_t MKV_MOST_POINTS = 2'000'000'000;

/* Two points of a road that lie farther apart are taken for a mistake. */
constexpr double MKV_LONGEST_SEGMENT = 200e3;

typedef enum { MKV_CAR, MKV_BICYCLE, MKV_FOOT } mkv_mode;

/* Which ways an edge may be taken: bit 0 along its points, and bit 1 against them. */
enum { MKV_CLOSED, MKV_FORWARDS, MKV_BACKWARDS, MKV_BOTH_WAYS };

typedef struct {
    uint32_t ends[2], first_point, n_points;
    uint32_t label;
    uint32_t twin_label; /* of an edge of its own that runs back along this one, or MKV_NONE */
    uint32_t link;       /* once it has one */
    float speed;         /* in metres a second */
    uint8_t ways;
} mkv_edge;

/* An edge, a link or an arc's original is taken one way: twice its number, plus 1 if backwards. */
static inline uint32_t mkv_taken(size_t number, bool is_backwards) {
    return 2 * (uint32_t)number + is_backwards;
}

/* A run of edges that may not be driven or, with `is_only`, whose last is the only way on from the others. */
typedef struct {
    size_t first, count; /* in `restricted` */
    bool is_only;
} mkv_restriction;

/* Zero it to begin. A failure sticks, so a run of additions needs one check. */
typedef struct {
    mkv_edge *edges;
    mkv_spot *points;
    char *labels; /* each an id and a name, with a NUL after both */
    mkv_restriction *restrictions;
    uint32_t *restricted;
    mkv_keys nodes;
    size_t n_edges, n_points, label_size, n_restrictions, n_restricted;
    size_t edge_capacity, point_capacity, label_capacity, restriction_capacity, restricted_capacity;
    size_t n_open;      /* points since the last edge ended */
    bool shares_labels; /* as the edges of one way do */
    mkv_status status;
} mkv_draft;

/* As mkv_reserve, for the arrays of the draft and of its readers. False after any failure. */
bool mkv_draft_reserve(mkv_draft *draft, void *array_pointer, size_t *capacity, size_t count, size_t size);

uint32_t mkv_draft_add_label(mkv_draft *draft, const char *id, const char *name);

/* False, with nothing added, if it is too far from the point before. */
bool mkv_draft_add_point(mkv_draft *draft, mkv_degrees place);

/* Makes an edge of the open points, if there are two. Edges join where their ends have the same key. */
void mkv_draft_end_edge(mkv_draft *draft, const uint64_t end_keys[2], uint32_t label, int ways, double speed);

void mkv_draft_restrict(mkv_draft *draft, const uint32_t *edges_taken, size_t count, bool is_only);

/* Makes an error of draft->status. */
mkv_status mkv_draft_status(const mkv_draft *draft, mkv_error *error);
void mkv_draft_clear(mkv_draft *draft);

/* In metres a second, from a road's own speed for a car in km/h. */
static inline double mkv_speed_for(mkv_mode mode, double kilometres_an_hour) {
    return (mode == MKV_CAR ? kilometres_an_hour : mode == MKV_BICYCLE ? 30 : 15) / 3.6;
}

#endif
