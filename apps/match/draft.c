#include "draft.h"

/* A chord this long is 2 cm below the ground at its middle. */
constexpr double LONGEST_CHORD = 1000;

bool mkv_draft_reserve(mkv_draft *draft, void *array_pointer, size_t *capacity, size_t count, size_t size) {
    if (!draft->status && !mkv_reserve(array_pointer, capacity, count, size))
        draft->status = MKV_NO_MEMORY;
    return !draft->status;
}

static bool reserve(mkv_draft *draft, void *array_pointer, size_t *capacity, size_t count, size_t most,
                    size_t size) {
    draft->status = count > most ? MKV_BAD_DATA : draft->status;
    return mkv_draft_reserve(draft, array_pointer, capacity, count, size);
}

uint32_t mkv_draft_add_label(mkv_draft *draft, const char *id, const char *name) {
    size_t label = draft->label_size, end = label + strlen(id) + strlen(name) + 2;
    if (reserve(draft, &draft->labels, &draft->label_capacity, end, MKV_NONE, 1)) {
        stpcpy(stpcpy(draft->labels + label, id) + 1, name);
        draft->label_size = end;
    }
    return (uint32_t)label;
}

bool mkv_draft_add_point(mkv_draft *draft, mkv_degrees place) {
    mkv_point point = mkv_point_at(place),
              last = draft->n_open ? mkv_point_of(draft->points[draft->n_points - 1]) : point;
    double length = mkv_between(last, point);
    if (length > MKV_LONGEST_SEGMENT)
        return false;
    size_t n_parts = 1 + (size_t)(length / LONGEST_CHORD);
    if (!reserve(draft, &draft->points, &draft->point_capacity, draft->n_points + n_parts, MKV_MOST_POINTS,
                 sizeof(mkv_spot)))
        return true;
    for (size_t part = 1; part < n_parts; part++)
        draft->points[draft->n_points++] =
            mkv_spot_of(mkv_on_surface(mkv_towards(last, point, (double)part / (double)n_parts)));
    draft->points[draft->n_points++] = mkv_spot_of(point);
    draft->n_open += n_parts;
    return true;
}

void mkv_draft_end_edge(mkv_draft *draft, const uint64_t end_keys[2], uint32_t label, int ways,
                        double speed) {
    size_t count = draft->n_open;
    draft->n_open = 0;
    if (count < 2 || !reserve(draft, &draft->edges, &draft->edge_capacity, draft->n_edges + 1, MKV_MOST_EDGES,
                              sizeof(mkv_edge))) {
        draft->n_points -= count;
        return;
    }
    mkv_edge edge = {{},
                     (uint32_t)(draft->n_points - count),
                     (uint32_t)count,
                     label,
                     MKV_NONE,
                     MKV_NONE,
                     (float)speed,
                     (uint8_t)ways};
    for (size_t end = 0; end < 2; end++)
        if ((edge.ends[end] = mkv_keys_add(&draft->nodes, mkv_key_with(0, end_keys[end])) - 1) == MKV_NONE)
            draft->status = MKV_NO_MEMORY;
    if (!draft->status)
        draft->edges[draft->n_edges++] = edge;
}

void mkv_draft_restrict(mkv_draft *draft, const uint32_t *edges_taken, size_t count, bool is_only) {
    if (!reserve(draft, &draft->restrictions, &draft->restriction_capacity, draft->n_restrictions + 1,
                 MKV_MOST_EDGES, sizeof(mkv_restriction)) ||
        !reserve(draft, &draft->restricted, &draft->restricted_capacity, draft->n_restricted + count,
                 MKV_MOST_EDGES, sizeof(uint32_t)))
        return;
    draft->restrictions[draft->n_restrictions++] = (mkv_restriction){draft->n_restricted, count, is_only};
    memcpy(draft->restricted + draft->n_restricted, edges_taken, count * sizeof *edges_taken);
    draft->n_restricted += count;
}

mkv_status mkv_draft_status(const mkv_draft *draft, mkv_error *error) {
    if (draft->status == MKV_BAD_DATA)
        return mkv_fail(
            error, MKV_BAD_DATA,
            "the network passes the limit of 500 million edges, 2 billion points or 4 GB of names");
    return draft->status ? mkv_io_no_memory(error) : MKV_OK;
}

void mkv_draft_clear(mkv_draft *draft) {
    free(draft->edges);
    free(draft->points);
    free(draft->labels);
    free(draft->restrictions);
    free(draft->restricted);
    mkv_keys_clear(&draft->nodes);
    *draft = (mkv_draft){};
}
