/* Growing a lattice: Viterbi as the links come, and the forward sums over those that survive the step. */
#include "base/error.h"
#include "lattice/lattice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t FEW_SOURCES = 48;

/* Room for `count` more at the end. */
static bool make_room(mkv_lattice *lattice, mkv_queue *queue, size_t count, size_t size) {
    if (mkv_make_room(&queue->items, &queue->capacity, queue->end - queue->first + count, size))
        return true;
    lattice->status = MKV_NO_MEMORY;
    return false;
}

static void drop_before(mkv_queue *queue, size_t first, size_t size) {
    if (first > queue->first)
        memmove(queue->items, queue->items + (first - queue->first) * size, (queue->end - first) * size);
    queue->first = first;
}

void mkv_lattice_forget(mkv_lattice *lattice) {
    mkv_lattice_layer kept = *mkv_layer_at(lattice, lattice->n_decided - 1);
    drop_before(&lattice->layers, lattice->n_decided - 1, sizeof(mkv_lattice_layer));
    drop_before(&lattice->nodes, kept.first_node, sizeof(mkv_lattice_node));
    drop_before(&lattice->links, kept.first_link, sizeof(mkv_lattice_move));
}

mkv_status mkv_lattice_new(const mkv_lattice_options *options, mkv_lattice **lattice, mkv_error *error) {
    *lattice = nullptr;
    if (options && !(options->beam >= 0))
        return mkv_fail(error, MKV_BAD_ARGUMENT, "a beam is 0 or more");
    mkv_lattice *made = calloc(1, sizeof *made);
    if (!made || !make_room(made, &made->layers, 1, sizeof(mkv_lattice_layer)) ||
        !make_room(made, &made->nodes, 1, sizeof(mkv_lattice_node)) ||
        !make_room(made, &made->sources, 1, sizeof(mkv_lattice_source))) {
        mkv_lattice_free(made);
        return mkv_no_memory(error);
    }
    made->options = !options                  ? (mkv_lattice_options){}
                    : options->has_long_links ? (mkv_lattice_options){.lag = SIZE_MAX, .has_long_links = true}
                                              : *options;
    made->options.beam = made->options.beam > 0 ? made->options.beam : INFINITY;
    mkv_lattice_restart(*lattice = made);
    return MKV_OK;
}

void mkv_lattice_free(mkv_lattice *lattice) {
    if (!lattice)
        return;
    free(lattice->layers.items);
    free(lattice->nodes.items);
    free(lattice->links.items);
    free(lattice->sources.items);
    mkv_scratch_free(&lattice->densities);
    mkv_scratch_free(&lattice->posteriors);
    mkv_scratch_free(&lattice->visits);
    free(lattice);
}

void mkv_lattice_restart(mkv_lattice *lattice) {
    lattice->layers.first = lattice->nodes.first = lattice->links.first = lattice->links.end = 0;
    lattice->layers.end = lattice->nodes.end = lattice->sources.end = lattice->n_decided = 1;
    lattice->status = MKV_OK;
    lattice->is_open = false;
    *mkv_layer_at(lattice, 0) = (mkv_lattice_layer){};
    *mkv_node_at(lattice, 0) = (mkv_lattice_node){.best_link = MKV_NOWHERE};
    *mkv_sources_of(lattice) = (mkv_lattice_source){};
}

mkv_status mkv_lattice_status(const mkv_lattice *lattice, mkv_error *error) {
    size_t step = lattice->layers.end - 2;
    switch (lattice->status) {
    case MKV_OK:
        return MKV_OK;
    case MKV_NO_MEMORY:
        return mkv_no_memory(error);
    case MKV_IMPOSSIBLE:
        return mkv_fail(error, MKV_IMPOSSIBLE, "no path reaches step %zu, counting from 0", step);
    default:
        return mkv_fail(error, lattice->status, "step %zu, counting from 0, has %s", step,
                        lattice->status == MKV_BAD_DATA ? "a weight that is NaN or infinite"
                                                        : "a link from or to no state, or calls out of turn");
    }
}

static const mkv_lattice_layer *open_layer(const mkv_lattice *lattice) {
    return mkv_layer_at(lattice, lattice->layers.end - 1);
}

static bool may_skip_open_step(const mkv_lattice *lattice, const mkv_lattice_source *source) {
    return lattice->layers.end - 1 - source->layer <= lattice->options.longest_skip;
}

void mkv_lattice_open(mkv_lattice *lattice, size_t n_states, const double *log_densities, double log_skip) {
    double *densities = mkv_scratch_reserve(&lattice->densities, mkv_larger(n_states, 64), sizeof(double));
    if (!lattice->status)
        lattice->status = !densities ? MKV_NO_MEMORY : lattice->is_open ? MKV_BAD_ARGUMENT : MKV_OK;
    lattice->is_open = true;
    if (lattice->status || !make_room(lattice, &lattice->layers, 1, sizeof(mkv_lattice_layer)) ||
        !make_room(lattice, &lattice->nodes, n_states, sizeof(mkv_lattice_node)) ||
        !make_room(lattice, &lattice->sources, n_states, sizeof(mkv_lattice_source)))
        return;
    double log_skips = open_layer(lattice)->log_skips + log_skip;
    *mkv_layer_at(lattice, lattice->layers.end++) =
        (mkv_lattice_layer){lattice->nodes.end, lattice->links.end, log_skips};
    bool is_valid = isfinite(log_skip);
    lattice->floor = -INFINITY;
    for (size_t state = 0; state < n_states; state++) {
        *mkv_node_at(lattice, lattice->nodes.end++) = (mkv_lattice_node){-INFINITY, 0, MKV_NOWHERE};
        densities[state] = log_densities[state];
        is_valid &= densities[state] < INFINITY;
    }
    lattice->status = is_valid ? MKV_OK : MKV_BAD_DATA;
    lattice->n_asked = 0;
    for (size_t i = 0; i < lattice->sources.end && lattice->floor == -INFINITY; i++)
        if (may_skip_open_step(lattice, &mkv_sources_of(lattice)[i]))
            lattice->floor = mkv_sources_of(lattice)[i].log_best + log_skips - lattice->options.beam;
}

bool mkv_lattice_next_source(mkv_lattice *lattice, mkv_node *from) {
    if (lattice->status || !lattice->is_open || lattice->n_asked == lattice->sources.end)
        return false;
    const mkv_lattice_source *source = &mkv_sources_of(lattice)[lattice->n_asked++];
    *from = (mkv_node){source->layer - 1, source->node - mkv_layer_at(lattice, source->layer)->first_node};
    return true;
}

/* The weight of the steps between a layer and the open one. */
static double log_skips_after(const mkv_lattice *lattice, const mkv_lattice_layer *layer) {
    return open_layer(lattice)[-1].log_skips - layer->log_skips;
}

/* nullptr if it is not a node that the open step may link from. */
static const mkv_lattice_layer *layer_of(const mkv_lattice *lattice, mkv_node from) {
    size_t number = from.step + 1;
    if (lattice->status || !lattice->is_open || number < lattice->layers.first ||
        number >= lattice->layers.end - 1)
        return nullptr;
    const mkv_lattice_layer *layer = mkv_layer_at(lattice, number);
    return from.state < layer[1].first_node - layer->first_node ? layer : nullptr;
}

double mkv_lattice_weight(const mkv_lattice *lattice, mkv_node from) {
    const mkv_lattice_layer *layer = layer_of(lattice, from);
    return layer ? mkv_node_at(lattice, layer->first_node + from.state)->log_best +
                       log_skips_after(lattice, layer)
                 : -INFINITY;
}

double mkv_lattice_floor(const mkv_lattice *lattice) {
    return lattice->floor;
}

bool mkv_lattice_link(mkv_lattice *lattice, mkv_node from, size_t to, double log_weight, size_t note) {
    const mkv_lattice_layer *layer = layer_of(lattice, from);
    if (!layer || to >= lattice->nodes.end - open_layer(lattice)->first_node || !(log_weight < INFINITY)) {
        lattice->status = lattice->status         ? lattice->status
                          : log_weight < INFINITY ? MKV_BAD_ARGUMENT
                                                  : MKV_BAD_DATA;
        return false;
    }
    size_t source = layer->first_node + from.state, target = open_layer(lattice)->first_node + to;
    log_weight += log_skips_after(lattice, layer) + ((const double *)lattice->densities.bytes)[to];
    double log_best = mkv_node_at(lattice, source)->log_best + log_weight;
    if (log_best < lattice->floor || log_best == -INFINITY ||
        !make_room(lattice, &lattice->links, 1, sizeof(mkv_lattice_move)))
        return false;
    mkv_lattice_node *node = mkv_node_at(lattice, target);
    if (log_best > node->log_best)
        *node = (mkv_lattice_node){log_best, .best_link = lattice->links.end};
    if (log_best - lattice->options.beam > lattice->floor)
        lattice->floor = log_best - lattice->options.beam;
    *mkv_link_at(lattice, lattice->links.end++) = (mkv_lattice_move){source, target, note, log_weight};
    return true;
}

/* Drops the links that the floor has since passed, and leaves each of the others with the log of the total
 * that it brings. A node's log_total is for now the greatest of those. */
static void keep_links(mkv_lattice *lattice) {
    size_t kept = open_layer(lattice)->first_link;
    for (size_t node = open_layer(lattice)->first_node; node < lattice->nodes.end; node++)
        mkv_node_at(lattice, node)->log_total = -INFINITY;
    for (size_t number = kept; number < lattice->links.end; number++) {
        mkv_lattice_move link = *mkv_link_at(lattice, number);
        const mkv_lattice_node *source = mkv_node_at(lattice, link.from);
        mkv_lattice_node *target = mkv_node_at(lattice, link.to);
        if (source->log_best + link.share < lattice->floor)
            continue;
        link.share += source->log_total;
        target->log_total = link.share > target->log_total ? link.share : target->log_total;
        target->best_link = target->best_link == number ? kept : target->best_link;
        *mkv_link_at(lattice, kept++) = link;
    }
    lattice->links.end = kept;
}

static void sum_links(mkv_lattice *lattice) {
    size_t first_node = open_layer(lattice)->first_node, first_link = open_layer(lattice)->first_link;
    double *sums = memset(lattice->densities.bytes, 0, (lattice->nodes.end - first_node) * sizeof *sums);
    for (size_t number = first_link; number < lattice->links.end; number++) {
        mkv_lattice_move *link = mkv_link_at(lattice, number);
        double deficit = link->share - mkv_node_at(lattice, link->to)->log_total;
        sums[link->to - first_node] += link->share = deficit < 0 ? exp(deficit) : 1;
    }
    for (size_t number = first_link; number < lattice->links.end; number++)
        mkv_link_at(lattice, number)->share /= sums[mkv_link_at(lattice, number)->to - first_node];
    for (size_t node = first_node; node < lattice->nodes.end; node++)
        mkv_node_at(lattice, node)->log_total +=
            sums[node - first_node] > 1 ? log(sums[node - first_node]) : 0;
}

static int best_first(const void *left, const void *right) {
    const mkv_lattice_source *a = left, *b = right;
    return a->log_best != b->log_best ? (a->log_best < b->log_best) - (a->log_best > b->log_best)
                                      : (a->node > b->node) - (a->node < b->node);
}

static void sort_sources(mkv_lattice_source *sources, size_t count) {
    if (count > FEW_SOURCES) {
        qsort(sources, count, sizeof *sources, best_first);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        mkv_lattice_source own = sources[i];
        size_t place = i;
        for (; place > 0 && best_first(&own, &sources[place - 1]) < 0; place--)
            sources[place] = sources[place - 1];
        sources[place] = own;
    }
}

static void choose_sources(mkv_lattice *lattice) {
    mkv_lattice_source *sources = mkv_sources_of(lattice);
    const mkv_lattice_layer *layer = open_layer(lattice);
    size_t count = 0, most = lattice->options.most_sources;
    for (size_t i = 0; i < lattice->sources.end; i++)
        if (may_skip_open_step(lattice, &sources[i]) &&
            sources[i].log_best + layer->log_skips >= lattice->floor)
            sources[count++] = sources[i];
        else if (!lattice->options.has_long_links)
            mkv_node_at(lattice, sources[i].node)->log_best = -INFINITY;
    for (size_t node = layer->first_node; node < lattice->nodes.end; node++)
        if (mkv_node_at(lattice, node)->log_total > -INFINITY)
            sources[count++] = (mkv_lattice_source){mkv_node_at(lattice, node)->log_best - layer->log_skips,
                                                    lattice->layers.end - 1, node};
        else
            mkv_node_at(lattice, node)->log_best = -INFINITY;
    sort_sources(sources, count);
    for (size_t i = most; most > 0 && i < count; i++)
        mkv_node_at(lattice, sources[i].node)->log_best = -INFINITY;
    lattice->sources.end = most ? mkv_smaller(count, most) : count;
    lattice->status = count ? MKV_OK : MKV_IMPOSSIBLE;
}

mkv_status mkv_lattice_close(mkv_lattice *lattice, mkv_error *error) {
    lattice->status = lattice->status || lattice->is_open ? lattice->status : MKV_BAD_ARGUMENT;
    lattice->is_open = false;
    if (!lattice->status) {
        keep_links(lattice);
        sum_links(lattice);
        choose_sources(lattice);
    }
    return mkv_lattice_status(lattice, error);
}
