/* GeoJSON, as RFC 7946 has it: a line for each part of a route, and a point for each fix. */
#include "../print.h"
#include "match.h"

static void write_position(mkv_degrees place, FILE *out) {
    putc_unlocked('[', out);
    write_degrees(place.lon, out);
    putc_unlocked(',', out);
    write_degrees(place.lat, out);
    putc_unlocked(']', out);
}

/* The job would keep each of a million names. */
static void write_text(job *run, const char *text) {
    char *quoted = mkv_json_quote(text);
    fputs_unlocked(quoted ? quoted : json_text(run, text), run->out);
    free(quoted);
}

static void begin_feature(const matching *work, size_t trace, bool *is_first) {
    fputs_unlocked(*is_first ? "\n" : ",\n", work->run->out);
    fputs_unlocked("{\"type\":\"Feature\",\"properties\":{\"trace\":", work->run->out);
    write_text(work->run, trace_name(work, trace));
    *is_first = false;
}

static bool crosses_date_line(mkv_point a, mkv_point b) {
    return a.x < 0 && b.x < 0 && (a.y < 0) != (b.y < 0);
}

/* A line is cut where it crosses the date line, or a map would draw it round the world. */
static void write_line(const mkv_route_point *first, const mkv_route_point *last, FILE *out) {
    bool is_cut = false;
    for (const mkv_route_point *own = first; own < last; own++)
        is_cut |= crosses_date_line(own[0].point, own[1].point);
    fputs_unlocked(is_cut ? "\"geometry\":{\"type\":\"MultiLineString\",\"coordinates\":[["
                          : "\"geometry\":{\"type\":\"LineString\",\"coordinates\":[",
                   out);
    write_position(mkv_degrees_of(first->point), out);
    for (const mkv_route_point *own = first; own < last; own++) {
        mkv_point from = own[0].point, to = own[1].point;
        if (crosses_date_line(from, to)) {
            mkv_degrees edge = {mkv_degrees_of(mkv_towards(from, to, from.y / (from.y - to.y))).lat,
                                from.y < 0 ? -180 : 180};
            putc_unlocked(',', out);
            write_position(edge, out);
            fputs_unlocked("],[", out);
            write_position((mkv_degrees){edge.lat, -edge.lon}, out);
        }
        putc_unlocked(',', out);
        write_position(mkv_degrees_of(to), out);
    }
    fputs_unlocked(is_cut ? "]]}}" : "]}}", out);
}

static void write_parts(const matching *work, size_t trace, bool *is_first) {
    const mkv_match *match = &work->matches[trace];
    FILE *out = work->run->out;
    for (size_t first = 0, last = 0; first < match->n_points; first = ++last) {
        while (match->line[last].leg != MKV_NONE)
            last++;
        begin_feature(work, trace, is_first);
        fprintf(out, ",\"part\":%u,\"metres\":%.1f,\"edges\":[", match->legs[match->line[first].leg].part + 1,
                match->line[last].along - match->line[first].along);
        for (uint32_t leg = match->line[first].leg; leg <= match->line[last - 1].leg; leg++) {
            fputs_unlocked(leg > match->line[first].leg ? "," : "", out);
            write_text(work->run, mkv_id_of(&work->network, &match->legs[leg]));
        }
        fputs_unlocked("]},", out);
        write_line(match->line + first, match->line + last, out);
    }
}

static void write_fixes(const matching *work, size_t trace, bool *is_first) {
    const mkv_match *match = &work->matches[trace];
    FILE *out = work->run->out;
    for (size_t fix = work->firsts[trace]; fix < work->firsts[trace + 1]; fix++) {
        const mkv_placing *own = &match->placings[fix - work->firsts[trace]];
        if (own->status == MKV_NO_PLACE)
            continue;
        begin_feature(work, trace, is_first);
        fprintf(out, ",\"row\":%zu,\"status\":\"%s\"", work->run->observations.table_row[fix] + 1,
                STATUS_NAMES[own->status]);
        if (own->status == MKV_MATCHED) {
            fputs_unlocked(",\"edge\":", out);
            write_text(work->run, mkv_id_of(&work->network, &match->legs[own->leg]));
            fprintf(out, ",\"distance\":%.1f,\"confidence\":%.4f", own->distance, own->confidence);
        }
        fputs_unlocked("},\"geometry\":{\"type\":\"Point\",\"coordinates\":", out);
        write_position(
            mkv_degrees_of(own->status == MKV_MATCHED ? own->point : mkv_point_at(work->fixes[fix].place)),
            out);
        fputs_unlocked("}}", out);
    }
}

void write_geojson(const void *results) {
    const matching *work = results;
    bool is_first = true;
    fputs("{\"type\":\"FeatureCollection\",\"features\":[", work->run->out);
    for (size_t trace = 0; trace < work->n_traces; trace++) {
        write_parts(work, trace, &is_first);
        write_fixes(work, trace, &is_first);
    }
    fputs("\n]}\n", work->run->out);
}
