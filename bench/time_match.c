/* Times the loading of a network and then the matching of one trace on one thread, and prints JSON.
 *
 *     time_match NETWORK [TRACE]
 */
#include "apps/match/match.h"

/* getrusage would count the process that started this one too. */
static long peak_kilobytes() {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256] = "";
    while (status && fgets(line, sizeof line, status) && strncmp(line, "VmHWM:", 6) != 0)
        continue;
    if (status)
        fclose(status);
    return strtol(line + 6, nullptr, 10);
}

static mkv_status time_matching(const mkv_network *network, const char *path, double *quickest,
                                mkv_error *error) {
    mkv_table *table;
    mkv_observations rows = {};
    mkv_fix *fixes = nullptr;
    mkv_status status = mkv_read_trace_table(path, &(mkv_table_options){}, &table, error);
    if (!status)
        status = mkv_find_fixes(table, &(mkv_trace_columns){}, nullptr, &rows, &fixes, error);
    for (double end = mkv_seconds_now() + 0.5, began; !status && (began = mkv_seconds_now()) < end;) {
        mkv_match match;
        status = mkv_match_traces(network, fixes, (size_t[]){0, *rows.data.lengths}, 1,
                                  &(mkv_options){.threads = 1}, &match, error);
        *quickest = fmin(*quickest, mkv_seconds_now() - began);
        mkv_match_clear(&match);
    }
    free(fixes);
    mkv_observations_clear(&rows);
    mkv_table_free(table);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 2)
        return fputs("usage: time_match NETWORK [TRACE]\n", stderr), EXIT_FAILURE;
    mkv_network network;
    mkv_error error;
    double began = mkv_seconds_now(), matching = 1e9;
    mkv_status status = mkv_network_read(argv[1], MKV_CAR, nullptr, &network, &error);
    double loading = mkv_seconds_now() - began;
    long kilobytes = peak_kilobytes();
    if (status || (argc > 2 && time_matching(&network, argv[2], &matching, &error)))
        return fprintf(stderr, "%s\n", error.message), EXIT_FAILURE;
    printf("{\"edges\": %zu, \"loading\": %g, \"bytes\": %ld, \"matching\": %g}\n", network.n_edges, loading,
           1024 * kilobytes, matching);
    mkv_network_clear(&network);
    return EXIT_SUCCESS;
}
