#include "match.h"

#include "../page/page.h"
#include "apps.h"

/* More than this many of one kind would bury the summary. */
constexpr size_t MOST_NOTES = 10;

const char *const STATUS_NAMES[] = {[MKV_NO_PLACE] = "missing",
                                    [MKV_MATCHED] = "matched",
                                    [MKV_OUTLIER] = "outlier",
                                    [MKV_OFF_MAP] = "off-map"};

match_totals totals_of(const matching *work, size_t trace) {
    const mkv_match *match = &work->matches[trace];
    match_totals totals = {.n_parts = match->n_legs ? match->legs[match->n_legs - 1].part + 1 : 0};
    for (size_t fix = 0; fix < work->firsts[trace + 1] - work->firsts[trace]; fix++)
        totals.n_with[match->placings[fix].status]++;
    for (size_t leg = 0; leg < match->n_legs; leg++)
        totals.metres += match->legs[leg].metres;
    return totals;
}

static const char *subject_of(const matching *work, size_t trace) {
    return work->n_traces > 1 ? formatted(work->run, "trace \"%s\"", trace_name(work, trace)) : "the trace";
}

static const char *why_unmatched(const matching *work, size_t trace) {
    const mkv_match *match = &work->matches[trace];
    const mkv_fix *fix = work->fixes + work->firsts[trace], *end = work->fixes + work->firsts[trace + 1];
    while (fix < end && isnan(fix->place.lat))
        fix++;
    mkv_degrees centre =
        mkv_degrees_of(mkv_point_of(work->network.vertices[work->network.n_vertices / 2].spot));
    if (fix == end)
        return "has no fix with a place";
    if (match->is_scattered)
        return "jumps to and fro, as if it were of several vehicles or out of order (name their column with "
               "--sequence)";
    if (match->is_swapped)
        return "lies outside the map, but would be on it if its latitude and longitude were swapped (see "
               "--lat and --lon)";
    return match->is_outside ? formatted(work->run,
                                         "lies outside the map: it begins at latitude %.4f, longitude %.4f, "
                                         "and the map has a road at %.4f, %.4f",
                                         fix->place.lat, fix->place.lon, centre.lat, centre.lon)
                             : "comes near the map's roads, but follows none (see --mode)";
}

/* Returns how many there are in all, from the number before. */
static size_t tell_of_gaps(const matching *work, size_t trace, size_t n_gaps) {
    const mkv_match *match = &work->matches[trace];
    size_t first = work->firsts[trace], length = work->firsts[trace + 1] - first, n_off = 0, first_off = 0,
           last = MKV_NOWHERE;
    for (size_t i = 0; i <= length; i++) {
        mkv_fix_status status = i < length ? match->placings[i].status : MKV_MATCHED;
        if (status == MKV_OFF_MAP && n_off++ == 0)
            first_off = i;
        if (status != MKV_MATCHED)
            continue;
        bool jumps = i < length && last != MKV_NOWHERE &&
                     match->legs[match->placings[i].leg].part != match->legs[match->placings[last].leg].part;
        if ((n_off > 0 || jumps) && n_gaps++ < MOST_NOTES)
            note("note: %s:%zu: a gap: %s %s", work->run->table->source,
                 line_of(work, first + (n_off ? first_off : i)), subject_of(work, trace),
                 n_off ? formatted(work->run, "is off the map for %zu fix%s", n_off, n_off > 1 ? "es" : "")
                       : "comes here after a long pause, or by no likely route that the map allows");
        n_off = 0;
        last = i;
    }
    return n_gaps;
}

static mkv_status tell_of_matches(const matching *work) {
    job *run = work->run;
    match_totals all = {};
    size_t n_gaps = 0, n_unmatched = 0, n_too_fast = 0;
    double noise = 0;
    for (size_t trace = 0; trace < work->n_traces; trace++) {
        match_totals own = totals_of(work, trace);
        all.metres += own.metres;
        all.n_with[MKV_MATCHED] += own.n_with[MKV_MATCHED];
        all.n_with[MKV_OFF_MAP] += own.n_parts ? own.n_with[MKV_OFF_MAP] : 0;
        all.n_with[MKV_OUTLIER] += own.n_with[MKV_OUTLIER];
        noise += work->matches[trace].noise * (double)own.n_with[MKV_MATCHED];
        n_too_fast += work->matches[trace].is_too_fast;
    }
    if (all.n_with[MKV_MATCHED] == 0)
        return mkv_fail(&run->error, MKV_BAD_DATA, "%s: %s%s %s", run->table->source,
                        work->n_traces > 1 ? "no trace could be matched; " : "", subject_of(work, 0),
                        why_unmatched(work, 0));
    for (size_t trace = 0; trace < work->n_traces; trace++)
        if (work->matches[trace].n_legs > 0)
            n_gaps = tell_of_gaps(work, trace, n_gaps);
        else if (n_unmatched++ < MOST_NOTES)
            note("warning: %s:%zu: %s %s", run->table->source, line_of(work, work->firsts[trace]),
                 subject_of(work, trace), why_unmatched(work, trace));
    if (n_gaps > MOST_NOTES || n_unmatched > MOST_NOTES)
        note("note: only the first %zu of a kind are listed; the columns \"status\" and \"part\" show them "
             "all",
             MOST_NOTES);
    if (3 * all.n_with[MKV_OFF_MAP] > all.n_with[MKV_MATCHED] && !run->given.mode)
        note("note: many fixes are off the roads for cars (for a ride or a walk, see --mode)");
    if (n_too_fast > 0)
        note("note: %s would be too fast for any road if the times were seconds, so they give only the order",
             work->n_traces > 1 ? formatted(run, "%zu of the traces", n_too_fast) : "the trace");
    note("matched %s of %s fixes%s to %.1f km of road, with noise of %.1f m; outliers: %zu, gaps: %zu",
         count_text(run, all.n_with[MKV_MATCHED]), count_text(run, work->firsts[work->n_traces]),
         work->n_traces > 1
             ? formatted(run, " in %zu of %zu traces", work->n_traces - n_unmatched, work->n_traces)
             : "",
         all.metres / 1000, noise / (double)all.n_with[MKV_MATCHED], all.n_with[MKV_OUTLIER], n_gaps);
    return MKV_OK;
}

static mkv_status read_traces(matching *work) {
    job *run = work->run;
    const settings *given = &run->given;
    mkv_table_options options;
    mkv_selection selection = selection_of(run, nullptr, 0);
    mkv_status status = table_options_of(run, &options);
    options.format = MKV_TABLE;
    if (status || (status = mkv_read_trace_table(given->data_path, &options, &run->table, &run->error)) ||
        (status = mkv_find_fixes(run->table,
                                 &(mkv_trace_columns){given->lat, given->lon, given->sequence, selection.time,
                                                      selection.keeps_order},
                                 &NOTES, &run->observations, &work->fixes, &run->error)))
        return status;
    work->firsts = allocate(run, run->observations.data.n_sequences + 1, sizeof(size_t));
    work->matches = allocate(run, run->observations.data.n_sequences, sizeof(mkv_match));
    work->n_traces = run->observations.data.n_sequences;
    for (size_t trace = 0; trace < work->n_traces; trace++)
        work->firsts[trace + 1] = work->firsts[trace] + run->observations.data.lengths[trace];
    return MKV_OK;
}

static mkv_status match(matching *work) {
    job *run = work->run;
    const settings *given = &run->given;
    const side_output outputs[] = {
        {given->route, write_route}, {given->geojson, write_geojson}, {given->map, write_map}};
    mkv_status status = open_side_outputs(run, outputs, MKV_COUNT_OF(outputs));
    if (status || (status = read_traces(work)) ||
        (status = mkv_network_read(given->model_path, given->mode ? (mkv_mode)(given->mode - 1) : MKV_CAR,
                                   &NOTES, &work->network, &run->error)) ||
        (status = mkv_match_traces(&work->network, work->fixes, work->firsts, work->n_traces, &run->options,
                                   work->matches, &run->error)) ||
        (status = tell_of_matches(work)))
        return status;
    return write_outputs(run, outputs, MKV_COUNT_OF(outputs), write_placings, work);
}

mkv_status run_match(job *run) {
    static matching work;
    work = (matching){run};
    mkv_status status = match(&work);
    for (size_t trace = 0; trace < work.n_traces; trace++)
        mkv_match_clear(&work.matches[trace]);
    mkv_network_clear(&work.network);
    free(work.fixes);
    return status;
}
