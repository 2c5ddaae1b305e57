/* Parting a region into envelopes. Alignments are drawn from the posterior, and their domains are linked
 * where they nearly agree. A cluster that enough of the draws have is an envelope. */
#include "hit.h"

#include <math.h>

constexpr size_t N_DRAWS = 200;
constexpr size_t FEWEST_DRAWS = N_DRAWS / 4;
constexpr double LEAST_OVERLAP = 0.8; /* of the shorter */
constexpr int MOST_DRIFT = 4;         /* between diagonals */
constexpr double RAREST_END = 0.02;   /* that an envelope still reaches to */

/* The second background of a drawn domain is the mean of its states' odds. Over all draws, each residue has
 * the mean of those that cover it, so they are noted where they start and stop to count. As in HMMER, an
 * insert has the odds of the node before it, and a domain's first residue is not covered. */
static void note_composition(mkv_comparer *comparer, const mkv_sighting *seen, const mkv_run *runs,
                             size_t n_runs) {
    double odds[MKV_N_AMINO] = {}, length = seen->last + 1 - seen->first;
    for (const mkv_run *run = runs; run < runs + n_runs; run++) {
        const double *before = comparer->odds_before[run->node],
                     *after = comparer->odds_before[run->node + run->length],
                     *last = comparer->odds_before[run->node + run->length - 1];
        double n_inserted =
            run + 1 < runs + n_runs ? (double)(run[1].position - run->position - run->length) : 0;
        for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
            odds[amino] += after[amino] - before[amino] + n_inserted * (after[amino] - last[amino]);
    }
    for (size_t amino = 0; amino < MKV_N_AMINO; amino++) {
        double change = (odds[amino] / length - 1) / N_DRAWS;
        comparer->changes[seen->first + 1][amino] += change;
        comparer->changes[seen->last + 1][amino] -= change;
    }
}

static bool take_domain(void *context, size_t draw, const mkv_run *runs, size_t n_runs) {
    mkv_comparer *comparer = context;
    if (!mkv_reserve(&comparer->sightings, &comparer->sighting_capacity, comparer->n_sightings + 1,
                     sizeof(mkv_sighting)))
        return false;
    const mkv_run *last = runs + n_runs - 1;
    mkv_sighting *seen = &comparer->sightings[comparer->n_sightings++];
    *seen = (mkv_sighting){(uint32_t)runs->position, (uint32_t)(last->position + last->length - 1),
                           (uint32_t)runs->node, (uint32_t)(last->node + last->length - 1), (uint32_t)draw};
    note_composition(comparer, seen, runs, n_runs);
    return true;
}

static void find_bias(const mkv_comparer *comparer, const mkv_target *region) {
    double odds[MKV_N_RESIDUES];
    for (size_t code = 0; code < MKV_N_RESIDUES; code++)
        odds[code] = 1;
    for (size_t i = 0; i < region->length; i++) {
        for (size_t amino = 0; amino < MKV_N_AMINO; amino++)
            odds[amino] += comparer->changes[i][amino];
        if (region->symbols[i] >= MKV_N_AMINO)
            mkv_average_over_codes(odds, nullptr);
        comparer->bias[i] = log2(fmax(odds[region->symbols[i]], 1e-9));
    }
}

static bool overlap_much(int64_t first, int64_t last, int64_t other_first, int64_t other_last) {
    int64_t shared = (last < other_last ? last : other_last) - (first > other_first ? first : other_first),
            shorter = last - first < other_last - other_first ? last - first : other_last - other_first;
    return (double)(shared + 1) >= LEAST_OVERLAP * (double)(shorter + 1);
}

static bool are_linked(const mkv_sighting *a, const mkv_sighting *b) {
    return (llabs((int64_t)a->first - a->first_node - b->first + b->first_node) <= MOST_DRIFT ||
            llabs((int64_t)a->last - a->last_node - b->last + b->last_node) <= MOST_DRIFT) &&
           overlap_much(a->first, a->last, b->first, b->last) &&
           overlap_much(a->first_node, a->last_node, b->first_node, b->last_node);
}

#define ORDER_BY(name, field)                                                                \
    static int name(const void *a, const void *b) {                                          \
        uint32_t x = ((const mkv_sighting *)a)->field, y = ((const mkv_sighting *)b)->field; \
        return (x > y) - (x < y);                                                            \
    }
ORDER_BY(by_first, first)
ORDER_BY(by_last, last)
ORDER_BY(by_cluster, cluster)

static uint32_t root_of(mkv_sighting *all, uint32_t i) {
    while (all[i].cluster != i)
        i = all[i].cluster = all[all[i].cluster].cluster;
    return i;
}

/* Leaves each cluster together. */
static void link_sightings(mkv_sighting *all, uint32_t count) {
    qsort(all, count, sizeof *all, by_first);
    for (uint32_t i = 0; i < count; i++)
        all[i].cluster = i;
    for (uint32_t a = 0; a < count; a++) {
        uint32_t root = root_of(all, a);
        for (uint32_t b = a + 1; b < count && all[b].first <= all[a].last; b++)
            if (all[b].cluster != root && are_linked(&all[a], &all[b])) {
                all[root_of(all, b)].cluster = root;
                all[b].cluster = root;
            }
    }
    for (uint32_t i = 0; i < count; i++)
        all[i].cluster = root_of(all, i);
    qsort(all, count, sizeof *all, by_cluster);
}

/* The outermost that is common enough, or else the commonest. */
static uint32_t widest_end(mkv_sighting *cluster, size_t size, bool is_last, double enough) {
    qsort(cluster, size, sizeof *cluster, is_last ? by_last : by_first);
    uint32_t best = 0, previous = 0;
    for (size_t i = 0, count = 0, most = 0; i < size && (double)most < enough; i++) {
        uint32_t end = is_last ? cluster[size - 1 - i].last : cluster[i].first;
        count = end == previous ? count + 1 : 1;
        previous = end;
        best = count > most ? end : best;
        most = count > most ? count : most;
    }
    return best;
}

static int by_start(const void *a, const void *b) {
    size_t x = ((const mkv_envelope *)a)->range.first, y = ((const mkv_envelope *)b)->range.first;
    return (x > y) - (x < y);
}

static void sum_up_clusters(mkv_comparer *comparer) {
    mkv_sighting *all = comparer->sightings;
    for (size_t first = 0, end = 0; first < comparer->n_sightings; first = end) {
        bool is_drawn[N_DRAWS] = {};
        uint32_t n_draws = 0;
        for (; end < comparer->n_sightings && all[end].cluster == all[first].cluster;
             is_drawn[all[end++].draw] = true)
            n_draws += !is_drawn[all[end].draw];
        if (n_draws < FEWEST_DRAWS)
            continue;
        uint32_t from = widest_end(all + first, end - first, false, RAREST_END * n_draws),
                 to = widest_end(all + first, end - first, true, RAREST_END * n_draws);
        if (from <= to)
            comparer->envelopes[comparer->n_envelopes++] = (mkv_envelope){{from, to + 1}, n_draws};
    }
    qsort(comparer->envelopes, comparer->n_envelopes, sizeof *comparer->envelopes, by_start);
}

/* Of two that cover much the same residues, the rarer goes. */
static void drop_dominated(mkv_comparer *comparer) {
    mkv_envelope *all = comparer->envelopes, *end = all + comparer->n_envelopes;
    comparer->n_envelopes = 0;
    for (mkv_envelope *a = all; a < end; a++) {
        for (mkv_envelope *b = a + 1; b < end && b->range.first < a->range.end; b++)
            if (overlap_much((int64_t)a->range.first, (int64_t)a->range.end - 1, (int64_t)b->range.first,
                             (int64_t)b->range.end - 1))
                (a->n_draws > b->n_draws ? b : a)->is_dominated = true;
        if (!a->is_dominated)
            all[comparer->n_envelopes++] = *a;
    }
}

mkv_status mkv_part_region(mkv_comparer *comparer, const mkv_target *region, mkv_error *error) {
    comparer->n_sightings = comparer->n_envelopes = 0;
    if (!mkv_reserve(&comparer->changes, &comparer->change_capacity, region->length + 1,
                     sizeof *comparer->changes) ||
        !mkv_reserve(&comparer->bias, &comparer->bias_capacity, region->length, sizeof *comparer->bias))
        return mkv_io_no_memory(error);
    memset(comparer->changes, 0, (region->length + 1) * sizeof *comparer->changes);
    mkv_alignment_draws draws = {N_DRAWS, comparer->options->seed, take_domain, comparer};
    if (mkv_draw_alignments(comparer->aligner, region, &draws, error))
        return mkv_io_no_memory(error);
    find_bias(comparer, region);
    if (comparer->n_sightings == 0)
        return MKV_OK;
    link_sightings(comparer->sightings, (uint32_t)comparer->n_sightings);
    if (!mkv_reserve(&comparer->envelopes, &comparer->envelope_capacity,
                     comparer->n_sightings / FEWEST_DRAWS + 1, sizeof(mkv_envelope)))
        return mkv_io_no_memory(error);
    sum_up_clusters(comparer);
    drop_dominated(comparer);
    return MKV_OK;
}
