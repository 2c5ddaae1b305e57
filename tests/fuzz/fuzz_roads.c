/* Any bytes are refused, or serve as a network on which its own corners can be matched, or as traces. */
#include "fuzz.h"

#include "apps/match/match.h"

constexpr size_t N_FIXES = 12;

static void check_match(const mkv_network *network, const mkv_fix *fixes, size_t count) {
    mkv_match match;
    REQUIRE(!mkv_match_traces(network, fixes, (size_t[]){0, count}, 1, &(mkv_options){.threads = 1}, &match,
                              nullptr));
    for (const mkv_placing *own = match.placings; own < match.placings + count; own++)
        REQUIRE(own->status != MKV_MATCHED || (own->leg < match.n_legs && own->confidence >= 0 &&
                                               own->confidence <= 1 && isfinite(own->distance)));
    for (size_t i = 0; i < match.n_points; i++)
        REQUIRE(match.line[i].leg == MKV_NONE ? i > 0 && match.line[i - 1].leg != MKV_NONE
                                              : match.line[i].leg < match.n_legs);
    mkv_match_clear(&match);
}

static void try_network(const char *path, size_t size) {
    mkv_network network;
    mkv_error error;
    mkv_fix fixes[N_FIXES];
    if (succeeds(mkv_network_read(path, (mkv_mode)(size % 3), nullptr, &network, &error), &error)) {
        for (size_t i = 0; i < N_FIXES; i++)
            fixes[i] =
                (mkv_fix){mkv_degrees_of(mkv_point_of(network.vertices[i * size % network.n_vertices].spot)),
                          40 * (double)i};
        check_match(&network, fixes, N_FIXES);
    }
    mkv_network_clear(&network);
}

static void try_traces(const mkv_network *town, const char *path) {
    mkv_table *table;
    mkv_observations rows = {};
    mkv_fix *fixes = nullptr;
    mkv_error error;
    if (succeeds(mkv_read_trace_table(path, &(mkv_table_options){.format = MKV_TABLE}, &table, &error),
                 &error) &&
        succeeds(mkv_find_fixes(table, &(mkv_trace_columns){}, nullptr, &rows, &fixes, &error), &error))
        check_match(town, fixes, *rows.data.lengths);
    free(fixes);
    mkv_observations_clear(&rows);
    mkv_table_free(table);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static mkv_network town;
    REQUIRE(town.arcs || !mkv_network_read(EXAMPLES "town.osm", MKV_CAR, nullptr, &town, nullptr));
    const char *path = file_with(bytes, size);
    try_network(path, size);
    try_traces(&town, path);
    return 0;
}
