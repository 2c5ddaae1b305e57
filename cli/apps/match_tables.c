/* The two tables that `match` writes. */
#include "../digits.h"
#include "../print.h"
#include "match.h"

static void write_fixed(double number, int n_decimals, FILE *out) {
    char digits[DIGITS_SIZE];
    fwrite_unlocked(digits, 1, format_fixed(number, n_decimals, digits), out);
}

void write_degrees(double degrees, FILE *out) {
    write_fixed(degrees, 7, out);
}

static void csv_fixed(const job *run, double number, int n_decimals) {
    putc_unlocked(',', run->out);
    write_fixed(number, n_decimals, run->out);
}

static void csv_edge(const matching *work, const mkv_leg *leg) {
    csv_text(work->run, mkv_id_of(&work->network, leg));
    fputs_unlocked(leg->is_forward ? ",1" : ",0", work->run->out);
}

static size_t trace_with(const matching *work, size_t fix) {
    size_t low = 0;
    for (size_t high = work->n_traces; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (work->firsts[middle] <= fix)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void write_placing(const job *run, size_t fix, const void *results) {
    const matching *work = results;
    size_t trace = trace_with(work, fix);
    const mkv_placing *own = &work->matches[trace].placings[fix - work->firsts[trace]];
    csv_text(run, STATUS_NAMES[own->status]);
    if (own->status != MKV_MATCHED) {
        csv_empty_cells(run, 7);
        return;
    }
    mkv_degrees place = mkv_degrees_of(own->point);
    csv_edge(work, &work->matches[trace].legs[own->leg]);
    csv_fixed(run, work->matches[trace].legs[own->leg].part + 1, 0);
    csv_fixed(run, place.lat, 7);
    csv_fixed(run, place.lon, 7);
    csv_fixed(run, own->distance, 1);
    csv_fixed(run, own->confidence, 4);
}

void write_placings(const void *results) {
    const matching *work = results;
    static const char *const names[] = {"status",      "edge",        "forward",  "part",
                                        "matched_lat", "matched_lon", "distance", "confidence"};
    csv_beside_input(work->run, names, MKV_COUNT_OF(names), write_placing, work);
}

void write_route(const void *results) {
    const matching *work = results;
    job *run = work->run;
    fputs("trace,edge,forward,part,metres,name\n", run->out);
    for (size_t trace = 0; trace < work->n_traces; trace++)
        for (size_t i = 0; i < work->matches[trace].n_legs; i++) {
            const mkv_leg *leg = &work->matches[trace].legs[i];
            mkv_csv_write_cell(trace_name(work, trace), run->out);
            csv_edge(work, leg);
            csv_fixed(run, leg->part + 1, 0);
            csv_fixed(run, leg->metres, 1);
            csv_text(run, mkv_road_name_of(&work->network, leg));
            putc_unlocked('\n', run->out);
        }
}
