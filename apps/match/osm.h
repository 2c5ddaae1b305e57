/* Gathering OpenStreetMap's nodes, ways and relations, which may come in any order, and making a draft of
 * them. */
#ifndef MKV_APPS_MATCH_OSM_H
#define MKV_APPS_MATCH_OSM_H

#include "access.h"
#include "io/source.h"

typedef struct {
    int64_t id;
    int32_t lat, lon; /* in 1e-7 degrees */
} mkv_osm_node;

typedef struct {
    int64_t id;
    size_t first_node, n_nodes; /* in `references` */
    uint32_t label, first_edge, end_edge;
    float speed;
    int ways;
} mkv_osm_way;

typedef enum { MKV_FROM_WAY, MKV_VIA_NODE, MKV_VIA_WAY, MKV_TO_WAY } mkv_osm_role;

typedef struct {
    int64_t id;
    mkv_osm_role role;
} mkv_osm_member;

/* Set the first two, and zero the rest. A failure sticks in the draft. */
typedef struct {
    mkv_draft *draft;
    mkv_mode mode;
    mkv_tags tags; /* of the way or relation at hand */
    mkv_osm_node *nodes;
    mkv_osm_way *ways;
    int64_t *references;
    mkv_osm_member *members;
    mkv_restriction *relations; /* runs of members */
    size_t n_nodes, n_ways, n_references, n_members, n_relations;
    size_t n_open_references, n_open_members;
    size_t node_capacity, way_capacity, reference_capacity, member_capacity, relation_capacity;
} mkv_osm;

/* False if it is not on Earth. */
bool mkv_osm_add_node(mkv_osm *osm, int64_t id, mkv_degrees place);

/* A way or a relation ends after its parts and its tags. */
void mkv_osm_add_reference(mkv_osm *osm, int64_t node);
void mkv_osm_end_way(mkv_osm *osm, int64_t id);
void mkv_osm_add_member(mkv_osm *osm, int64_t id, bool is_way, mkv_span role);
void mkv_osm_end_relation(mkv_osm *osm);

/* Cuts the ways into edges at their junctions, and wherever an extract lacks a node. */
void mkv_osm_make_edges(mkv_osm *osm);

/* Returns how many restrictions it leaves out because their ways do not meet as they should. */
size_t mkv_osm_make_restrictions(mkv_osm *osm);
void mkv_osm_clear(mkv_osm *osm);

/* For nodes and ways, which both begin with their id. */
int mkv_osm_by_id(const void *left, const void *right);

mkv_status mkv_read_osm_xml(mkv_source *source, mkv_osm *osm, mkv_error *error);
mkv_status mkv_read_osm_pbf(mkv_source *source, mkv_osm *osm, mkv_error *error);

#endif
