/* From a relation's ways to the run of edges that it restricts. */
#include "osm.h"

constexpr size_t LONGEST_RUN = 256;
constexpr size_t MOST_MEMBERS = 32;

typedef struct {
    uint32_t edges[LONGEST_RUN], head; /* the second is the node that they have reached */
    size_t count;
} run;

static const mkv_osm_way *way_of(const mkv_osm *osm, int64_t id) {
    const mkv_osm_way *way =
        osm->n_ways ? bsearch(&id, osm->ways, osm->n_ways, sizeof *way, mkv_osm_by_id) : nullptr;
    return way && way->end_edge > way->first_edge ? way : nullptr;
}

/* The one edge by which a way may enter a node, or leave it; MKV_NONE if there is none, or a choice. */
static uint32_t edge_at(const mkv_draft *draft, const mkv_osm_way *way, uint32_t node, bool enters) {
    uint32_t found = MKV_NONE, count = 0;
    for (uint32_t taken = 2 * way->first_edge; taken < 2 * way->end_edge; taken++)
        if (draft->edges[taken / 2].ends[taken % 2 ^ enters] == node && way->ways >> taken % 2 & 1) {
            found = taken;
            count++;
        }
    return count == 1 ? found : MKV_NONE;
}

static uint32_t end_of(const mkv_draft *draft, const mkv_osm_way *way, bool is_last) {
    return draft->edges[is_last ? way->end_edge - 1 : way->first_edge].ends[is_last];
}

static bool follow(const mkv_draft *draft, const mkv_osm_way *way, run *path) {
    bool is_backwards = end_of(draft, way, false) != path->head;
    for (uint32_t i = 0; i < way->end_edge - way->first_edge; i++) {
        uint32_t edge = is_backwards ? way->end_edge - 1 - i : way->first_edge + i;
        if (draft->edges[edge].ends[is_backwards] != path->head || path->count + 2 > LONGEST_RUN)
            return false;
        path->edges[path->count++] = mkv_taken(edge, is_backwards);
        path->head = draft->edges[edge].ends[!is_backwards];
    }
    return true;
}

/* As far as the way that it goes to. */
static bool begin_run(const mkv_osm *osm, mkv_restriction relation, const mkv_osm_way *from, run *path) {
    const mkv_draft *draft = osm->draft;
    path->count = 0;
    for (const mkv_osm_member *via = osm->members + relation.first;
         via < osm->members + relation.first + relation.count; via++) {
        const mkv_osm_way *way = via->role == MKV_VIA_WAY ? way_of(osm, via->id) : nullptr;
        if (path->count == 0 && (way || via->role == MKV_VIA_NODE)) {
            path->head =
                way ? end_of(draft, way, edge_at(draft, from, end_of(draft, way, false), true) == MKV_NONE)
                    : mkv_keys_find(&draft->nodes, mkv_key_with(0, (uint64_t)via->id)) - 1;
            path->edges[path->count++] = edge_at(draft, from, path->head, true);
        }
        if (way && !follow(draft, way, path))
            return false;
    }
    return path->count > 0 && *path->edges != MKV_NONE;
}

/* A relation may have several ways to come from, or to go to. */
static bool restrict_turns(const mkv_osm *osm, mkv_restriction relation) {
    const mkv_osm_member *first = osm->members + relation.first, *end = first + relation.count;
    size_t n_before = osm->draft->n_restrictions;
    for (const mkv_osm_member *from = first; from < end; from++) {
        run path;
        if (from->role != MKV_FROM_WAY || !begin_run(osm, relation, way_of(osm, from->id), &path))
            continue;
        for (const mkv_osm_member *to = first; to < end; to++)
            if (to->role == MKV_TO_WAY && (path.edges[path.count] = edge_at(osm->draft, way_of(osm, to->id),
                                                                            path.head, false)) != MKV_NONE)
                mkv_draft_restrict(osm->draft, path.edges, path.count + 1, relation.is_only);
    }
    return osm->draft->n_restrictions > n_before;
}

/* One that names a way which is not in the network has nothing to restrict. */
size_t mkv_osm_make_restrictions(mkv_osm *osm) {
    size_t n_broken = 0;
    for (size_t number = 0; number < osm->n_relations && !osm->draft->status; number++) {
        mkv_restriction relation = osm->relations[number];
        bool is_present = true;
        for (size_t i = relation.first; i < relation.first + relation.count; i++)
            is_present &= osm->members[i].role == MKV_VIA_NODE || way_of(osm, osm->members[i].id);
        n_broken += is_present && (relation.count > MOST_MEMBERS || !restrict_turns(osm, relation));
    }
    return n_broken;
}
