#include "osm.h"

#include <inttypes.h>

static bool reserve(const mkv_osm *osm, void *array_pointer, size_t *capacity, size_t count, size_t size) {
    return mkv_draft_reserve(osm->draft, array_pointer, capacity, count, size);
}

bool mkv_osm_add_node(mkv_osm *osm, int64_t id, mkv_degrees place) {
    if (!(fabs(place.lat) <= 90 && fabs(place.lon) <= 180))
        return false;
    if (reserve(osm, &osm->nodes, &osm->node_capacity, osm->n_nodes + 1, sizeof *osm->nodes))
        osm->nodes[osm->n_nodes++] =
            (mkv_osm_node){id, (int32_t)lrint(place.lat * 1e7), (int32_t)lrint(place.lon * 1e7)};
    return true;
}

void mkv_osm_add_reference(mkv_osm *osm, int64_t node) {
    size_t count = osm->n_references + osm->n_open_references;
    if ((osm->n_open_references == 0 || osm->references[count - 1] != node) &&
        reserve(osm, &osm->references, &osm->reference_capacity, count + 1, sizeof node))
        osm->references[osm->n_references + osm->n_open_references++] = node;
}

void mkv_osm_end_way(mkv_osm *osm, int64_t id) {
    int ways = osm->n_open_references > 1 ? mkv_ways_of(&osm->tags, osm->mode) : MKV_CLOSED;
    if (ways && reserve(osm, &osm->ways, &osm->way_capacity, osm->n_ways + 1, sizeof *osm->ways)) {
        char digits[MKV_NUMBER_SIZE];
        snprintf(digits, sizeof digits, "%" PRId64, id);
        osm->ways[osm->n_ways++] =
            (mkv_osm_way){id,
                          osm->n_references,
                          osm->n_open_references,
                          mkv_draft_add_label(osm->draft, digits, mkv_name_of(&osm->tags)),
                          .speed = (float)mkv_speed_for(osm->mode, mkv_speed_of(&osm->tags)),
                          .ways = ways};
        osm->n_references += osm->n_open_references;
    }
    osm->n_open_references = osm->n_open_members = 0;
    mkv_tags_clear(&osm->tags);
}

void mkv_osm_add_member(mkv_osm *osm, int64_t id, bool is_way, mkv_span role) {
    bool is_via = mkv_span_is(role, "via"), is_from = mkv_span_is(role, "from");
    if ((is_via || (is_way && (is_from || mkv_span_is(role, "to")))) &&
        reserve(osm, &osm->members, &osm->member_capacity, osm->n_members + osm->n_open_members + 1,
                sizeof *osm->members))
        osm->members[osm->n_members + osm->n_open_members++] =
            (mkv_osm_member){id, is_via    ? (is_way ? MKV_VIA_WAY : MKV_VIA_NODE)
                                 : is_from ? MKV_FROM_WAY
                                           : MKV_TO_WAY};
}

void mkv_osm_end_relation(mkv_osm *osm) {
    mkv_turn_rule rule = mkv_turn_rule_of(&osm->tags, osm->mode);
    if (rule && osm->n_open_members > 0 &&
        reserve(osm, &osm->relations, &osm->relation_capacity, osm->n_relations + 1,
                sizeof *osm->relations)) {
        osm->relations[osm->n_relations++] =
            (mkv_restriction){osm->n_members, osm->n_open_members, rule == MKV_ONLY_TURN};
        osm->n_members += osm->n_open_members;
    }
    osm->n_open_references = osm->n_open_members = 0;
    mkv_tags_clear(&osm->tags);
}

int mkv_osm_by_id(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Most files are in order already. */
static void sort_by_id(void *items, size_t count, size_t size) {
    for (size_t i = 1; i < count; i++)
        if (mkv_osm_by_id((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, mkv_osm_by_id);
            return;
        }
}

/* Each reference becomes its node's place, or -1. A node that is used twice is a junction. */
static void find_nodes(const mkv_osm *osm, uint8_t *uses) {
    for (size_t i = 0; i < osm->n_references; i++) {
        const mkv_osm_node *node =
            bsearch(&osm->references[i], osm->nodes, osm->n_nodes, sizeof *node, mkv_osm_by_id);
        osm->references[i] = node ? node - osm->nodes : -1;
        if (node && uses[node - osm->nodes] < 2)
            uses[node - osm->nodes]++;
    }
}

static void cut_way(const mkv_osm *osm, mkv_osm_way *way, const uint8_t *uses) {
    mkv_draft *draft = osm->draft;
    uint64_t ends[2] = {};
    way->first_edge = (uint32_t)draft->n_edges;
    for (size_t i = 0; i < way->n_nodes; i++) {
        int64_t place = osm->references[way->first_node + i];
        mkv_osm_node node = place < 0 ? (mkv_osm_node){} : osm->nodes[place];
        mkv_degrees where = {node.lat / 1e7, node.lon / 1e7};
        bool goes_on = place >= 0 && draft->n_open > 0 && mkv_draft_add_point(draft, where);
        ends[1] = goes_on ? (uint64_t)node.id : ends[1];
        if (goes_on && uses[place] < 2)
            continue;
        mkv_draft_end_edge(draft, ends, way->label, way->ways, way->speed);
        ends[0] = (uint64_t)node.id;
        if (place >= 0)
            mkv_draft_add_point(draft, where);
    }
    mkv_draft_end_edge(draft, ends, way->label, way->ways, way->speed);
    way->end_edge = (uint32_t)draft->n_edges;
}

void mkv_osm_make_edges(mkv_osm *osm) {
    uint8_t *uses = nullptr;
    osm->draft->shares_labels = true;
    if (osm->n_nodes == 0 || !reserve(osm, &uses, &(size_t){}, osm->n_nodes, 1))
        return;
    sort_by_id(osm->nodes, osm->n_nodes, sizeof *osm->nodes);
    sort_by_id(osm->ways, osm->n_ways, sizeof *osm->ways);
    find_nodes(osm, memset(uses, 0, osm->n_nodes));
    for (size_t way = 0; way < osm->n_ways; way++)
        cut_way(osm, &osm->ways[way], uses);
    free(uses);
}

void mkv_osm_clear(mkv_osm *osm) {
    free(osm->nodes);
    free(osm->ways);
    free(osm->references);
    free(osm->members);
    free(osm->relations);
}
