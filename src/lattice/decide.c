/* The way back through a lattice. Each link knows its share of its target's paths, so posteriors flow back
 * along the links with no logs and no scaling. */
#include "base/error.h"
#include "lattice/lattice.h"

#include <math.h>
#include <string.h>

static size_t before(const mkv_lattice *lattice, size_t node) {
    return mkv_link_at(lattice, mkv_node_at(lattice, node)->best_link)->from;
}

/* The latest node on the best path to every source. `marks` has a zero for each node that is held, and is
 * left so. */
static size_t common_node(const mkv_lattice *lattice, double *marks) {
    size_t n_marked = lattice->sources.end, first = lattice->nodes.first;
    for (size_t i = 0; i < n_marked; i++)
        marks[mkv_sources_of(lattice)[i].node - first] = 1;
    for (size_t node = lattice->nodes.end - 1;; node--) {
        if (marks[node - first] == 0)
            continue;
        marks[node - first] = 0;
        if (n_marked == 1)
            return node;
        n_marked -= marks[before(lattice, node) - first] != 0;
        marks[before(lattice, node) - first] = 1;
    }
}

static double log_total_of(const mkv_lattice *lattice, const mkv_lattice_source *source) {
    return mkv_node_at(lattice, source->node)->log_total - mkv_layer_at(lattice, source->layer)->log_skips;
}

/* Returns the log weight of all the paths, less that of skipping every step. */
static double find_posteriors(const mkv_lattice *lattice, double *posteriors) {
    const mkv_lattice_source *sources = mkv_sources_of(lattice);
    size_t first = lattice->nodes.first;
    double highest = -INFINITY, sum = 0;
    for (size_t i = 0; i < lattice->sources.end; i++)
        highest = fmax(highest, log_total_of(lattice, &sources[i]));
    for (size_t i = 0; i < lattice->sources.end; i++)
        sum += posteriors[sources[i].node - first] = exp(log_total_of(lattice, &sources[i]) - highest);
    for (size_t i = 0; i < lattice->sources.end; i++)
        posteriors[sources[i].node - first] /= sum;
    for (size_t number = lattice->links.end; number-- > lattice->links.first;) {
        const mkv_lattice_move *link = mkv_link_at(lattice, number);
        if (link->from >= first)
            posteriors[link->from - first] += link->share * posteriors[link->to - first];
    }
    return highest + log(sum);
}

/* Moves `layer` back to that of a node that is no later. */
static size_t layer_with(const mkv_lattice *lattice, size_t node, size_t layer) {
    while (mkv_layer_at(lattice, layer)->first_node > node)
        layer--;
    return layer;
}

/* Drops the sources that part from the best path too far back. `marks` is as above. */
static void force_agreement(mkv_lattice *lattice, double *marks) {
    mkv_lattice_source *sources = mkv_sources_of(lattice);
    size_t last = lattice->layers.end - 1, first = lattice->nodes.first, root = sources->node, count = 0;
    for (size_t layer = sources->layer;
         layer >= lattice->n_decided && last - layer < lattice->options.longest_lag;)
        layer = layer_with(lattice, root = before(lattice, root), layer);
    marks[root - first] = 1;
    for (size_t node = root + 1; node < lattice->nodes.end; node++)
        if (mkv_node_at(lattice, node)->log_total > -INFINITY && before(lattice, node) >= root)
            marks[node - first] = marks[before(lattice, node) - first];
    for (size_t i = 0; i < lattice->sources.end; i++)
        if (marks[sources[i].node - first] != 0)
            sources[count++] = sources[i];
        else
            mkv_node_at(lattice, sources[i].node)->log_best = -INFINITY;
    lattice->sources.end = count;
    memset(marks, 0, (lattice->nodes.end - first) * sizeof *marks);
}

static void list_visits(const mkv_lattice *lattice, size_t node, size_t end, const double *posteriors,
                        mkv_visit *visits) {
    for (size_t layer = end; layer-- > lattice->n_decided;) {
        size_t first = mkv_layer_at(lattice, layer)->first_node,
               next = layer + 1 < lattice->layers.end ? mkv_layer_at(lattice, layer + 1)->first_node
                                                      : lattice->nodes.end;
        mkv_visit *visit = &visits[layer - lattice->n_decided];
        *visit = (mkv_visit){MKV_NOWHERE, 0, posteriors + (first - lattice->nodes.first), next - first};
        if (node < first)
            continue;
        visit->state = node - first;
        visit->note = mkv_link_at(lattice, mkv_node_at(lattice, node)->best_link)->note;
        node = before(lattice, node);
    }
}

mkv_status mkv_lattice_decide(mkv_lattice *lattice, bool is_final, mkv_decision *decision, mkv_error *error) {
    *decision = (mkv_decision){lattice->n_decided - 1};
    lattice->status = lattice->status || !lattice->is_open ? lattice->status : MKV_BAD_ARGUMENT;
    if (lattice->status)
        return mkv_lattice_status(lattice, error);
    size_t last = lattice->layers.end - 1, n_nodes = lattice->nodes.end - lattice->nodes.first;
    /* By capacity, so that these seldom grow. */
    double *posteriors = mkv_scratch_reserve(&lattice->posteriors, lattice->nodes.capacity, sizeof(double));
    mkv_visit *visits = mkv_scratch_reserve(&lattice->visits, lattice->layers.capacity, sizeof(mkv_visit));
    if (!posteriors || !visits)
        return mkv_no_memory(error);
    memset(posteriors, 0, n_nodes * sizeof *posteriors);
    if (!is_final && lattice->options.longest_lag > 0)
        force_agreement(lattice, posteriors);
    size_t node = is_final ? mkv_sources_of(lattice)->node : common_node(lattice, posteriors),
           layer = is_final ? last : layer_with(lattice, node, last);
    while (!is_final && layer >= lattice->n_decided && last - layer < lattice->options.lag)
        layer = layer_with(lattice, node = before(lattice, node), layer);
    double log_skips = mkv_layer_at(lattice, last)->log_skips;
    *decision = (mkv_decision){lattice->n_decided - 1, layer + 1 - lattice->n_decided, visits,
                               mkv_sources_of(lattice)->log_best + log_skips,
                               find_posteriors(lattice, posteriors) + log_skips};
    list_visits(lattice, node, layer + 1, posteriors, visits);
    if (is_final) {
        mkv_lattice_restart(lattice);
    } else {
        lattice->n_decided = layer + 1;
        mkv_lattice_forget(lattice);
    }
    return MKV_OK;
}
