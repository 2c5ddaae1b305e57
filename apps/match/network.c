/* From a file of any kind to a network. */
#include "network.h"

#include "edge_table.h"
#include "osm.h"
#include "xml.h"

constexpr size_t FIRST_BLOCK_BYTES = 1 << 18;

static mkv_status read_osm(mkv_source *source, bool is_xml, mkv_mode mode, mkv_draft *draft,
                           const mkv_notes *notes, mkv_error *error) {
    mkv_osm osm = {draft, mode};
    mkv_status status = (is_xml ? mkv_read_osm_xml : mkv_read_osm_pbf)(source, &osm, error);
    if (!status) {
        mkv_osm_make_edges(&osm);
        size_t n_broken = mkv_osm_make_restrictions(&osm);
        if (n_broken > 0)
            mkv_io_note(notes,
                        "%s: %zu of its %zu turn restrictions are left out, since their ways do not meet as "
                        "they should",
                        mkv_source_name(source), n_broken, osm.n_relations);
    }
    mkv_osm_clear(&osm);
    return status;
}

static mkv_status read_draft(const char *path, mkv_mode mode, mkv_draft *draft, const mkv_notes *notes,
                             mkv_error *error) {
    mkv_source *source;
    mkv_status status = mkv_source_open_utf8(path, &source, error);
    if (status)
        return status;
    bool is_xml = mkv_is_xml(source);
    mkv_span start = mkv_source_peek(source, 16);
    status = mkv_source_status(source);
    if (status || is_xml || mkv_span_has(start, "OSMHeader")) {
        status = status ? status : read_osm(source, is_xml, mode, draft, notes, error);
        mkv_source_close(source);
        return status;
    }
    /* The semicolon of PostGIS's "SRID=4326;" would pass for a separator. */
    mkv_span opening = mkv_source_peek(source, 4096);
    char separator = mkv_span_has(opening, ",\"SRID=") ? ',' : '\0';
    mkv_table *table;
    if (!(status =
              mkv_table_from_source(source, path,
                                    &(mkv_table_options){&(mkv_column){"geometry", MKV_SYMBOLS}, 1, notes,
                                                         .format = MKV_TABLE, .separator = separator},
                                    FIRST_BLOCK_BYTES, &table, error)))
        status = mkv_read_edges(table, mode, draft, error);
    mkv_table_free(table);
    return status;
}

/* Of some of its dead ends, how many lie within another edge. */
static void tell_of_loose_ends(const mkv_network *network, const char *name, const mkv_notes *notes) {
    size_t n_ends = 0, n_loose = 0;
    for (size_t arc = 0; arc < network->n_arcs && n_ends < 200; arc++) {
        const mkv_arc *own = &network->arcs[arc];
        mkv_approach near[2];
        if (!own->is_open || own->end_exit - own->first_exit != network->arcs[arc ^ 1].is_open)
            continue;
        n_ends++;
        n_loose += mkv_find_approaches(network, mkv_point_of(own->head), 0.05, near, 2) == 2;
    }
    if (n_loose >= 3 && 4 * n_loose > n_ends)
        mkv_io_note(notes,
                    "%s: many edges end in the middle of another, and do not join it there (split the lines "
                    "where they meet)",
                    name);
}

mkv_status mkv_network_read(const char *path, mkv_mode mode, const mkv_notes *notes, mkv_network *network,
                            mkv_error *error) {
    static const char *const users[] = {
        [MKV_CAR] = "cars", [MKV_BICYCLE] = "bicycles", [MKV_FOOT] = "walkers"};
    mkv_draft draft = {};
    mkv_status status = read_draft(path, mode, &draft, notes, error);
    if (!status && !(status = mkv_draft_status(&draft, error)) && draft.n_edges == 0)
        status = mkv_fail(error, MKV_BAD_DATA,
                          "%s: there are no roads for %s, or none with its nodes (see --mode)",
                          mkv_path_name(path), users[mode]);
    *network = (mkv_network){.labels = draft.labels, .shares_labels = draft.shares_labels};
    draft.labels = nullptr;
    bool ok = status || (mkv_join_edges(&draft, network) && mkv_apply_restrictions(&draft, network));
    mkv_draft_clear(&draft);
    if (status || !ok || !mkv_index_segments(network))
        return status ? status : mkv_io_no_memory(error);
    if (!network->shares_labels)
        tell_of_loose_ends(network, mkv_path_name(path), notes);
    return MKV_OK;
}

void mkv_network_clear(mkv_network *network) {
    free(network->vertices);
    free(network->pieces);
    free(network->links);
    free(network->arcs);
    free(network->exits);
    free(network->labels);
    mkv_keys_clear(&network->rules);
    free(network->outcomes);
    free(network->copies);
    free(network->first_in_cube);
    free(network->segments);
}
