/* The inside of a lattice. Nodes, links and layers are numbered for good, and held from some number on. Layer
 * 0 is the start, so a step's layer is one more than its number. */
#ifndef MKV_LATTICE_LATTICE_H
#define MKV_LATTICE_LATTICE_H

#include "base/memory.h"

#include <markovia/lattice.h>

typedef struct {
    char *items;
    size_t first, end, capacity;
} mkv_queue;

typedef struct {
    size_t first_node, first_link;
    double log_skips; /* of every step up to this one */
} mkv_lattice_layer;

typedef struct {
    double log_best; /* of the paths that end here; minus infinity unless it is a source */
    double log_total;
    size_t best_link;
} mkv_lattice_node;

typedef struct {
    size_t from, to, note;
    double share; /* of the target's total; while the step is open, the log of its weight */
} mkv_lattice_move;

/* A node that later steps may link from. Its weight leaves out all skips, so the order of sources never
 * changes. */
typedef struct {
    double log_best;
    size_t layer, node;
} mkv_lattice_source;

struct mkv_lattice {
    mkv_lattice_options options;
    mkv_queue layers, nodes, links, sources; /* the sources are best first */
    size_t n_decided;                        /* layers */
    mkv_status status;
    bool is_open;

    /* Of the open step. */
    mkv_scratch densities;
    size_t n_asked;
    double floor;

    mkv_scratch posteriors, visits;
};

static inline mkv_lattice_layer *mkv_layer_at(const mkv_lattice *lattice, size_t layer) {
    return (mkv_lattice_layer *)lattice->layers.items + (layer - lattice->layers.first);
}

static inline mkv_lattice_node *mkv_node_at(const mkv_lattice *lattice, size_t node) {
    return (mkv_lattice_node *)lattice->nodes.items + (node - lattice->nodes.first);
}

static inline mkv_lattice_move *mkv_link_at(const mkv_lattice *lattice, size_t link) {
    return (mkv_lattice_move *)lattice->links.items + (link - lattice->links.first);
}

static inline mkv_lattice_source *mkv_sources_of(const mkv_lattice *lattice) {
    return (mkv_lattice_source *)lattice->sources.items;
}

/* Lets go of the layers that have been decided, but for the last. */
void mkv_lattice_forget(mkv_lattice *lattice);

/* Makes an error of lattice->status. */
mkv_status mkv_lattice_status(const mkv_lattice *lattice, mkv_error *error);

#endif
