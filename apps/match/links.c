/* From edges to links and arcs. */
#include "network.h"

/* At a node with more edges than this, none is sought as another's twin. */
constexpr uint32_t MOST_SEARCHED = 64;

/* A heading is taken over this many metres, so that a kink at the junction does not count. */
constexpr double HEADING_REACH = 10;

typedef struct {
    mkv_draft *draft;
    mkv_network *network;
    size_t n_nodes, n_pieces;
    uint32_t *first_at, *leaving; /* the edges taken away from each node, whether or not that is allowed */
    bool *is_pinned;              /* [node]: a restriction acts there */
    uint32_t *tails;              /* [arc] */
} joining;

static mkv_edge *edge_of(const joining *work, uint32_t taken) {
    return &work->draft->edges[taken / 2];
}

static uint32_t tail_of(const joining *work, uint32_t taken) {
    return edge_of(work, taken)->ends[taken % 2];
}

static bool is_allowed(const joining *work, uint32_t taken) {
    return edge_of(work, taken)->ways >> taken % 2 & 1;
}

static mkv_spot spot_along(const joining *work, uint32_t taken, size_t place) {
    const mkv_edge *edge = edge_of(work, taken);
    return work->draft->points[edge->first_point + (taken % 2 ? edge->n_points - 1 - place : place)];
}

/* Counts at first[key + 2] become places at first[key + 1], which filling then moves to where they belong. */
static void accumulate(uint32_t *first, size_t n_keys) {
    for (size_t key = 0; key < n_keys; key++)
        first[key + 2] += first[key + 1];
}

static void list_by_node(joining *work) {
    uint32_t n_taken = mkv_taken(work->draft->n_edges, false);
    memset(work->first_at, 0, (work->n_nodes + 2) * sizeof(uint32_t));
    for (uint32_t taken = 0; taken < n_taken; taken++)
        work->first_at[tail_of(work, taken) + 2] += edge_of(work, taken)->ways != MKV_CLOSED;
    accumulate(work->first_at, work->n_nodes);
    for (uint32_t taken = 0; taken < n_taken; taken++)
        if (edge_of(work, taken)->ways != MKV_CLOSED)
            work->leaving[work->first_at[tail_of(work, taken) + 1]++] = taken;
}

static bool are_twins(const joining *work, uint32_t a, uint32_t b) {
    const mkv_edge *one = edge_of(work, a), *other = edge_of(work, b);
    bool are_same = one != other && b % 2 == 0 && other->ways == one->ways && other->twin_label == MKV_NONE &&
                    other->ends[1] == one->ends[0] && other->n_points == one->n_points &&
                    other->speed == one->speed;
    for (size_t i = 0; are_same && i < one->n_points; i++)
        are_same = mkv_square_between(mkv_point_of(spot_along(work, a + 1, i)),
                                      mkv_point_of(spot_along(work, b, i))) < 1e-3;
    return are_same;
}

/* Many tables give a two-way road as an edge for each direction, which may share an id. */
static bool merge_twins(const joining *work) {
    bool has_merged = false;
    for (size_t number = 0; number < work->draft->n_edges; number++) {
        mkv_edge *edge = &work->draft->edges[number];
        const uint32_t *first = work->first_at + edge->ends[1];
        if (!(edge->ways & MKV_FORWARDS) || edge->twin_label != MKV_NONE ||
            first[1] - first[0] > MOST_SEARCHED)
            continue;
        for (uint32_t i = first[0]; i < first[1]; i++)
            if (are_twins(work, mkv_taken(number, false), work->leaving[i])) {
                edge->ways = MKV_BOTH_WAYS;
                uint32_t label = edge_of(work, work->leaving[i])->label;
                edge->twin_label =
                    strcmp(work->network->labels + label, work->network->labels + edge->label) != 0
                        ? label
                        : MKV_NONE;
                edge_of(work, work->leaving[i])->ways = MKV_CLOSED;
                has_merged = true;
                break;
            }
    }
    return has_merged;
}

/* The one way on from an edge, if the road is the same beyond its end; or MKV_NONE. */
static uint32_t sequel_of(const joining *work, uint32_t taken) {
    uint32_t node = tail_of(work, taken ^ 1), first = work->first_at[node];
    if (work->first_at[node + 1] != first + 2 || work->is_pinned[node])
        return MKV_NONE;
    uint32_t next = work->leaving[first + (work->leaving[first] == (taken ^ 1))];
    bool is_same = is_allowed(work, next) == is_allowed(work, taken) &&
                   is_allowed(work, next ^ 1) == is_allowed(work, taken ^ 1) &&
                   edge_of(work, next)->speed == edge_of(work, taken)->speed;
    return is_same ? next : MKV_NONE;
}

static void add_piece(joining *work, uint32_t taken, double *along) {
    mkv_network *network = work->network;
    mkv_edge *edge = edge_of(work, taken);
    bool is_first = network->n_vertices == network->links[network->n_links].first_vertex;
    edge->link = (uint32_t)network->n_links;
    for (size_t i = !is_first; i < edge->n_points; i++) {
        mkv_spot spot = spot_along(work, taken, i);
        *along += i > 0 ? mkv_between(mkv_point_of(network->vertices[network->n_vertices - 1].spot),
                                      mkv_point_of(spot))
                        : 0;
        network->vertices[network->n_vertices++] = (mkv_vertex){spot, (float)*along, edge->link};
    }
    mkv_piece *piece = &network->pieces[work->n_pieces++];
    piece->end = (float)*along;
    for (uint32_t way = 0; way < 2; way++) {
        bool is_against = (taken ^ way) % 2, is_twin = is_against && edge->twin_label != MKV_NONE;
        piece->labels[way] = is_twin ? edge->twin_label : edge->label;
        piece->is_forward[way] = is_twin || !is_against;
    }
}

static uint8_t heading_from(const mkv_vertex *end, const mkv_vertex *other_end) {
    const mkv_vertex *far = end;
    while (far != other_end && fabsf(far->along - end->along) < HEADING_REACH)
        far += other_end > end ? 1 : -1;
    double east, north;
    mkv_flatten(mkv_point_of(end->spot), mkv_point_of(far->spot), &east, &north);
    return (uint8_t)lrintf(atan2f((float)east, (float)north) * (float)(128 / M_PI));
}

static void add_link(joining *work, uint32_t first) {
    mkv_network *network = work->network;
    const mkv_vertex *start = network->vertices + network->n_vertices;
    uint32_t last = first, arc = mkv_taken(network->n_links, false);
    double length = 0;
    for (uint32_t next = first; next != MKV_NONE && edge_of(work, next)->link == MKV_NONE;
         next = sequel_of(work, next))
        add_piece(work, last = next, &length);
    const mkv_vertex *ends[] = {start, network->vertices + network->n_vertices - 1};
    const uint8_t headings[] = {heading_from(ends[0], ends[1]), heading_from(ends[1], ends[0])};
    for (uint32_t way = 0; way < 2; way++) {
        work->tails[arc + way] = tail_of(work, way ? last ^ 1 : first);
        network->arcs[arc + way] = (mkv_arc){ends[!way]->spot,
                                             .length = (float)length,
                                             .pace = 1 / edge_of(work, first)->speed,
                                             .leaving = headings[way],
                                             .arriving = headings[!way] ^ 128U,
                                             .is_open = is_allowed(work, first ^ way)};
    }
    network->links[++network->n_links] = (mkv_link){(uint32_t)network->n_vertices, (uint32_t)work->n_pieces};
}

/* What is left after the first sweep is in rings. */
static void add_links(joining *work) {
    for (int sweep = 0; sweep < 2; sweep++)
        for (uint32_t taken = 0; taken < 2 * work->draft->n_edges; taken++)
            if (edge_of(work, taken)->ways != MKV_CLOSED && edge_of(work, taken)->link == MKV_NONE &&
                (sweep > 0 || sequel_of(work, taken ^ 1) == MKV_NONE))
                add_link(work, taken);
    work->network->n_arcs = 2 * work->network->n_links;
}

/* The exits take the place of the edges that leave each node. */
static void list_exits(joining *work) {
    mkv_network *network = work->network;
    uint32_t *first = memset(work->first_at, 0, (work->n_nodes + 2) * sizeof(uint32_t));
    for (size_t arc = 0; arc < network->n_arcs; arc++)
        first[work->tails[arc] + 2] += network->arcs[arc].is_open;
    accumulate(first, work->n_nodes);
    for (uint32_t arc = 0; arc < network->n_arcs; arc++)
        if (network->arcs[arc].is_open)
            network->exits[first[work->tails[arc] + 1]++] = arc;
    for (size_t arc = 0; arc < network->n_arcs; arc++) {
        network->arcs[arc].first_exit = first[work->tails[arc ^ 1]];
        network->arcs[arc].end_exit = first[work->tails[arc ^ 1] + 1];
    }
}

static void *allocate(size_t count, size_t size) {
    void *block = calloc(count + 1, size);
    mkv_prefer_huge_pages(block, block ? count * size : 0);
    return block;
}

/* The arrays are as long as they could need to be, and what is not touched costs nothing. */
bool mkv_join_edges(mkv_draft *draft, mkv_network *network) {
    size_t n_edges = network->n_edges = draft->n_edges, n_nodes = draft->nodes.count;
    mkv_keys_clear(&draft->nodes);
    joining work = {draft,
                    network,
                    n_nodes,
                    .first_at = allocate(n_nodes + 1, sizeof(uint32_t)),
                    .leaving = network->exits = allocate(2 * n_edges, sizeof(uint32_t)),
                    .is_pinned = allocate(n_nodes, sizeof(bool)),
                    .tails = allocate(2 * n_edges, sizeof(uint32_t))};
    network->vertices = allocate(draft->n_points, sizeof(mkv_vertex));
    network->pieces = allocate(n_edges, sizeof(mkv_piece));
    network->links = allocate(n_edges, sizeof(mkv_link));
    network->arcs = allocate(network->arc_capacity = 2 * n_edges, sizeof(mkv_arc));
    bool ok = work.first_at && work.leaving && work.is_pinned && work.tails && network->vertices &&
              network->pieces && network->links && network->arcs;
    for (size_t i = 0; ok && i < draft->n_restricted; i++)
        work.is_pinned[tail_of(&work, draft->restricted[i])] =
            work.is_pinned[tail_of(&work, draft->restricted[i] ^ 1)] = true;
    if (ok) {
        list_by_node(&work);
        if (!draft->shares_labels && merge_twins(&work))
            list_by_node(&work);
        add_links(&work);
        list_exits(&work);
    }
    free(work.first_at);
    free(work.is_pinned);
    free(work.tails);
    return ok;
}
