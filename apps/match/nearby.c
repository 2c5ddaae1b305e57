/* Finding the roads near a point. Space is cut into cubes, and cubes that share a hash only add segments to
 * look at. */
#include "network.h"

constexpr int CUBE_SHIFT = 15;
constexpr double CUBE_SIDE = (1 << CUBE_SHIFT) / MKV_SPOTS_IN_A_METRE;

/* Nearer approaches along one link count as one. */
constexpr double SAME_APPROACH = 12;

typedef struct {
    int32_t low[3], high[3];
} box;

static int32_t cube_at(double metres) {
    return (int32_t)(metres * MKV_SPOTS_IN_A_METRE) >> CUBE_SHIFT;
}

static box box_between(mkv_point a, mkv_point b) {
    return (box){{cube_at(mkv_least(a.x, b.x)), cube_at(mkv_least(a.y, b.y)), cube_at(mkv_least(a.z, b.z))},
                 {cube_at(mkv_most(a.x, b.x)), cube_at(mkv_most(a.y, b.y)), cube_at(mkv_most(a.z, b.z))}};
}

static bool holds(const box *cubes, int32_t x, int32_t y, int32_t z) {
    return x >= cubes->low[0] && x <= cubes->high[0] && y >= cubes->low[1] && y <= cubes->high[1] &&
           z >= cubes->low[2] && z <= cubes->high[2];
}

/* Cubes along z stay side by side, for the cache. */
static size_t hash_of(const mkv_network *network, int32_t x, int32_t y, int32_t z) {
    return (mkv_key_with(0, (uint64_t)(uint32_t)x << 32 | (uint32_t)y) + (uint32_t)z) & network->cube_mask;
}

/* Without the list of segments, it only counts. */
static void enter_box(const mkv_network *network, uint32_t segment, const box *cubes, const box *entered) {
    for (int32_t x = cubes->low[0]; x <= cubes->high[0]; x++)
        for (int32_t y = cubes->low[1]; y <= cubes->high[1]; y++)
            for (int32_t z = cubes->low[2]; z <= cubes->high[2]; z++) {
                uint32_t *first = network->first_in_cube + hash_of(network, x, y, z);
                if (holds(entered, x, y, z))
                    continue;
                if (network->segments)
                    network->segments[first[1]++] = segment;
                else
                    first[2]++;
            }
}

static void enter_segments(const mkv_network *network) {
    for (uint32_t segment = 0; segment + 1 < network->n_vertices; segment++) {
        const mkv_vertex *ends = network->vertices + segment;
        if (ends[0].link != ends[1].link)
            continue;
        mkv_point a = mkv_point_of(ends[0].spot), b = mkv_point_of(ends[1].spot);
        double n_parts = ceil(mkv_between(a, b) / CUBE_SIDE + 1e-9);
        box entered = {{1}};
        for (int part = 0; part < n_parts; part++) {
            box cubes =
                box_between(mkv_towards(a, b, part / n_parts), mkv_towards(a, b, (part + 1) / n_parts));
            enter_box(network, segment, &cubes, &entered);
            entered = cubes;
        }
    }
}

bool mkv_index_segments(mkv_network *network) {
    double metres = 0;
    for (size_t link = 0; link < network->n_links; link++)
        metres += network->arcs[2 * link].length;
    size_t n_hashes = 1024, n_entries = 0;
    while ((double)n_hashes < 1.5 * metres / CUBE_SIDE && n_hashes < MKV_MOST_POINTS)
        n_hashes *= 2;
    network->cube_mask = n_hashes - 1;
    if (!(network->first_in_cube = calloc(n_hashes + 2, sizeof(uint32_t))))
        return false;
    mkv_prefer_huge_pages(network->first_in_cube, n_hashes * sizeof(uint32_t));
    enter_segments(network);
    for (size_t hash = 0; hash < n_hashes; hash++)
        network->first_in_cube[hash + 2] = (uint32_t)(n_entries += network->first_in_cube[hash + 2]);
    if (n_entries >= MKV_NONE || !(network->segments = calloc(n_entries + 1, sizeof(uint32_t))))
        return false;
    mkv_prefer_huge_pages(network->segments, n_entries * sizeof(uint32_t));
    enter_segments(network);
    return true;
}

typedef struct {
    const mkv_network *network;
    mkv_point centre;
    double radius;
    mkv_approach *found;
    size_t count, most;
} query;

static void keep(query *work, mkv_approach own) {
    mkv_approach *worst = work->found, *end = work->found + work->count;
    for (mkv_approach *other = work->found; other < end; other++) {
        if (other->link == own.link && fabsf(other->along - own.along) < SAME_APPROACH) {
            *other = own.distance < other->distance ? own : *other;
            return;
        }
        worst = other->distance > worst->distance ? other : worst;
    }
    if (work->count < work->most)
        work->found[work->count++] = own;
    else if (own.distance < worst->distance)
        *worst = own;
}

/* A corner belongs to the segment that it begins. */
static void try_segment(query *work, uint32_t segment) {
    const mkv_vertex *ends = work->network->vertices + segment;
    mkv_point a = mkv_point_of(ends[0].spot), b = mkv_point_of(ends[1].spot);
    double passing = mkv_passing(a, b, work->centre), share = mkv_within(passing, 0, 1);
    mkv_point nearest = mkv_towards(a, b, share);
    double square = mkv_square_between(nearest, work->centre);
    if (square > work->radius * work->radius)
        return;
    const mkv_link *link = &work->network->links[ends->link];
    if ((passing >= 1 && segment + 2 < link[1].first_vertex) ||
        (passing < 0 && segment > link->first_vertex &&
         mkv_dot(mkv_minus(work->centre, a), mkv_minus(a, mkv_point_of(ends[-1].spot))) < 0))
        return;
    keep(work, (mkv_approach){nearest, (float)(ends[0].along + share * (ends[1].along - ends[0].along)),
                              (float)sqrt(square), ends->link});
}

size_t mkv_find_approaches(const mkv_network *network, mkv_point centre, double radius, mkv_approach *found,
                           size_t most) {
    query work = {network, centre, radius, found, 0, most};
    /* The roads lie in a disc, which is thin along the vertical. */
    mkv_point up = mkv_towards((mkv_point){}, centre, 1 / MKV_EARTH_RADIUS),
              reach = {1 + radius * sqrt(1.001 - up.x * up.x), 1 + radius * sqrt(1.001 - up.y * up.y),
                       1 + radius * sqrt(1.001 - up.z * up.z)};
    box cubes = box_between(mkv_minus(centre, reach), mkv_minus(centre, mkv_minus((mkv_point){}, reach)));
    for (int32_t x = cubes.low[0]; x <= cubes.high[0]; x++)
        for (int32_t y = cubes.low[1]; y <= cubes.high[1]; y++)
            for (int32_t z = cubes.low[2]; z <= cubes.high[2]; z++) {
                const uint32_t *first = network->first_in_cube + hash_of(network, x, y, z);
                for (uint32_t entry = first[0]; entry < first[1]; entry++)
                    try_segment(&work, network->segments[entry]);
            }
    return work.count;
}
