/* The map: an overview, and close-ups of the places that most need a look. It runs no script and fetches no
 * tiles, so the roads are the network's own. */
#include "../page/page.h"
#include "match.h"

constexpr size_t MOST_CLOSE_UPS = 12;
constexpr size_t MOST_LISTED = 100;
constexpr size_t MOST_ROAD_POINTS = 60'000;
constexpr double CLOSE_UP_METRES = 500;
constexpr double DOUBTFUL = 0.8;

enum { ROUTE_COLOUR = 0, DOUBT_COLOUR = 1, OFF_MAP_COLOUR = 3, OUTLIER_COLOUR = 5 };

typedef struct {
    const matching *work;
    mkv_point centre;
    double east, north, scale; /* of the middle, and pixels in a metre */
    int width, height;
    double dot; /* the least distance between dots, in pixels */
} view;

typedef struct {
    double x, y;
} pixel;

static pixel pixel_of(const view *frame, mkv_point point) {
    double east, north;
    mkv_flatten(frame->centre, point, &east, &north);
    if (mkv_dot(point, frame->centre) < 0)
        return (pixel){-1e5, -1e5};
    return (pixel){frame->width / 2.0 + (east - frame->east) * frame->scale,
                   frame->height / 2.0 - (north - frame->north) * frame->scale};
}

static bool may_show(const view *frame, pixel a, pixel b) {
    return fmax(a.x, b.x) >= 0 && fmin(a.x, b.x) <= frame->width && fmax(a.y, b.y) >= 0 &&
           fmin(a.y, b.y) <= frame->height;
}

/* It leaves out what is off the view, and steps too small to see. */
typedef struct {
    const view *frame;
    FILE *out; /* nullptr only to count */
    pixel last, drawn;
    bool is_down;
    size_t count;
} pen;

static void draw_to(pen *self, mkv_point point, bool is_first, bool is_last) {
    pixel next = pixel_of(self->frame, point), last = self->last;
    self->last = next;
    if (is_first || !may_show(self->frame, last, next)) {
        self->is_down = false;
        return;
    }
    if (!self->is_down && self->out)
        fprintf(self->out, "M%.1f %.1f", last.x, last.y);
    self->drawn = self->is_down ? self->drawn : last;
    self->is_down = true;
    if (!is_last && fabs(next.x - self->drawn.x) + fabs(next.y - self->drawn.y) < 2)
        return;
    if (self->out)
        fprintf(self->out, " %.1f %.1f", next.x, next.y);
    self->drawn = next;
    self->count++;
}

/* Only links that are at least so fast or so long. Returns how many points that takes. */
static size_t draw_roads(const view *frame, double speed, double length, FILE *out) {
    const mkv_network *network = &frame->work->network;
    pen roads = {frame, out};
    double reach = (frame->width + frame->height) / frame->scale + fabs(frame->east) + fabs(frame->north);
    for (size_t link = 0; link < network->n_links && roads.count < MOST_ROAD_POINTS; link++) {
        const mkv_arc *arc = &network->arcs[2 * link];
        uint32_t first = network->links[link].first_vertex, last = network->links[link + 1].first_vertex - 1;
        if ((arc->length < length && !(arc->pace > 0 && arc->pace * speed < 3.6)) ||
            mkv_between(mkv_point_of(arc->head), frame->centre) > reach + arc->length)
            continue;
        for (uint32_t vertex = first; vertex <= last; vertex++)
            draw_to(&roads, mkv_point_of(network->vertices[vertex].spot), vertex == first, vertex == last);
    }
    return roads.count;
}

/* Slow and short roads give way until the rest fit. */
static void draw_network(const view *frame) {
    FILE *out = frame->work->run->out;
    double speed = 15, length = 0;
    while (draw_roads(frame, speed, length, nullptr) >= MOST_ROAD_POINTS) {
        speed += 20;
        length = 2 * length + 200;
    }
    fputs("<path class=\"line faint\" stroke-width=\".8\" d=\"", out);
    draw_roads(frame, speed, length, out);
    fputs("\"/>\n", out);
}

static size_t count_drawn(const matching *work) {
    return work->n_traces < MOST_LISTED ? work->n_traces : MOST_LISTED;
}

static void draw_routes(const view *frame) {
    const matching *work = frame->work;
    pen route = {frame, work->run->out};
    fprintf(route.out,
            "<path class=\"line c%d\" stroke-width=\"4\" stroke-linecap=\"round\" opacity=\".7\" d=\"",
            ROUTE_COLOUR);
    for (size_t trace = 0; trace < count_drawn(work); trace++) {
        const mkv_route_point *line = work->matches[trace].line;
        for (size_t i = 0; i < work->matches[trace].n_points; i++)
            draw_to(&route, line[i].point, i == 0 || line[i - 1].leg == MKV_NONE, line[i].leg == MKV_NONE);
    }
    fputs("\"/>\n", route.out);
}

/* MOST_COLOURS for a fix that needs no mark. */
static size_t colour_of(const mkv_placing *own) {
    return own->status == MKV_OUTLIER                                 ? OUTLIER_COLOUR
           : own->status == MKV_OFF_MAP                               ? OFF_MAP_COLOUR
           : own->status == MKV_MATCHED && own->confidence < DOUBTFUL ? DOUBT_COLOUR
                                                                      : MOST_COLOURS;
}

/* At most one in each cell of a grid, so the page stays small. */
static void draw_fixes(const view *frame, size_t colour) {
    const matching *work = frame->work;
    FILE *out = work->run->out;
    size_t n_across = 1 + (size_t)(frame->width / frame->dot);
    bool *is_taken = allocate(work->run, n_across, 1 + (size_t)(frame->height / frame->dot));
    if (colour == MOST_COLOURS)
        fputs("<path class=\"line ink\" stroke-width=\"3\" stroke-linecap=\"round\" d=\"", out);
    else
        fprintf(out, "<path class=\"fill c%zu\" d=\"", colour);
    for (size_t trace = 0; trace < count_drawn(work); trace++)
        for (size_t fix = work->firsts[trace]; fix < work->firsts[trace + 1]; fix++) {
            const mkv_placing *own = &work->matches[trace].placings[fix - work->firsts[trace]];
            pixel at = own->status && colour_of(own) == colour
                           ? pixel_of(frame, mkv_point_at(work->fixes[fix].place))
                           : (pixel){-1, -1};
            bool *cell = may_show(frame, at, at)
                             ? &is_taken[(size_t)(at.y / frame->dot) * n_across + (size_t)(at.x / frame->dot)]
                             : &(bool){true};
            if (!*cell && colour == MOST_COLOURS)
                fprintf(out, "M%.1f %.1fh0", at.x, at.y);
            else if (!*cell)
                add_mark(out, colour, at.x, at.y);
            *cell = true;
        }
    fputs("\"/>\n", out);
}

static void draw_scale(const view *frame) {
    double metres = pow(10, floor(log10(frame->width / 4.0 / frame->scale)));
    metres *= metres * frame->scale < frame->width / 20.0  ? 5
              : metres * frame->scale < frame->width / 8.0 ? 2
                                                           : 1;
    fprintf(frame->work->run->out,
            "<path class=\"line ink\" d=\"M10 %dv4h%.1fv-4\"/><text class=\"halo\" x=\"14\" y=\"%d\">%g "
            "%s</text>\n",
            frame->height - 14, metres * frame->scale, frame->height - 18,
            metres < 1000 ? metres : metres / 1000, metres < 1000 ? "m" : "km");
}

/* Each word stands beyond its end, clear of the line. */
static void draw_ends(const view *frame, const mkv_match *match) {
    for (size_t end = 0; end < 2 && match->n_points > 0; end++) {
        const mkv_route_point *own = &match->line[end * (match->n_points - 1)];
        pixel at = pixel_of(frame, own->point), inner = pixel_of(frame, own[end ? -1 : 1].point);
        double angle = atan2(at.y - inner.y, at.x - inner.x);
        if (may_show(frame, at, at))
            fprintf(frame->work->run->out,
                    "<text class=\"strong halo\" x=\"%.0f\" y=\"%.0f\" text-anchor=\"middle\">%s</text>\n",
                    at.x + 26 * cos(angle), at.y + 16 * sin(angle) + 4, end ? "end" : "start");
    }
}

/* The caller ends the picture. */
static void draw_view(const view *frame, const char *description) {
    fprintf(
        frame->work->run->out,
        "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\" style=\"border:1px solid var(--rule)\">\n",
        frame->width, frame->height, description);
    draw_network(frame);
    draw_routes(frame);
    const size_t colours[] = {MOST_COLOURS, DOUBT_COLOUR, OFF_MAP_COLOUR, OUTLIER_COLOUR};
    for (size_t i = 0; i < MKV_COUNT_OF(colours); i++)
        draw_fixes(frame, colours[i]);
    draw_scale(frame);
    if (frame->work->n_traces == 1)
        draw_ends(frame, frame->work->matches);
}

/* It fits the routes, so that a wild fix cannot shrink them. */
static view overview_of(const matching *work) {
    view frame = {work, .width = 960, .dot = 6};
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (size_t trace = 0; trace < work->n_traces && (trace < MOST_LISTED || isinf(*low)); trace++)
        for (size_t i = 0; i < work->matches[trace].n_points; i++) {
            double flat[2];
            frame.centre = isinf(*low) ? work->matches[trace].line[work->matches[trace].n_points / 2].point
                                       : frame.centre;
            mkv_flatten(frame.centre, work->matches[trace].line[i].point, &flat[0], &flat[1]);
            for (size_t axis = 0; axis < 2; axis++) {
                low[axis] = fmin(low[axis], flat[axis]);
                high[axis] = fmax(high[axis], flat[axis]);
            }
        }
    double across = 1.15 * (high[0] - low[0]) + 200, down = 1.15 * (high[1] - low[1]) + 200;
    frame.height = (int)mkv_within(frame.width * down / across, 360, 800);
    frame.scale = fmin(frame.width / across, frame.height / down);
    frame.east = (low[0] + high[0]) / 2;
    frame.north = (low[1] + high[1]) / 2;
    return frame;
}

typedef struct {
    size_t trace, fix;
    mkv_point point;
    double need;
    const char *reason;
} sight;

static sight sight_at(const matching *work, size_t trace, size_t fix) {
    const mkv_match *match = &work->matches[trace];
    const mkv_placing *own = &match->placings[fix - work->firsts[trace]];
    bool follows_match = fix > work->firsts[trace] && own[-1].status == MKV_MATCHED;
    if (follows_match &&
        (own->status == MKV_OFF_MAP ||
         (own->status == MKV_MATCHED && match->legs[own->leg].part != match->legs[own[-1].leg].part)))
        return (sight){trace, fix, own[-1].point, 3, "a gap"};
    if (follows_match && own->status == MKV_OUTLIER)
        return (sight){trace, fix, own[-1].point, 2, "an outlier"};
    return (sight){trace, fix, own->point, colour_of(own) == DOUBT_COLOUR ? 1 - own->confidence : 0,
                   "in doubt"};
}

/* The neediest first, and none within the view of another. */
static size_t choose_sights(const matching *work, sight *chosen) {
    size_t count = 0;
    for (; count < MOST_CLOSE_UPS; count++) {
        sight best = {};
        for (size_t trace = 0; trace < count_drawn(work); trace++)
            for (size_t fix = work->firsts[trace]; fix < work->firsts[trace + 1]; fix++) {
                sight own = sight_at(work, trace, fix);
                bool is_better = own.need > best.need;
                for (size_t i = 0; is_better && i < count; i++)
                    is_better = mkv_between(own.point, chosen[i].point) > CLOSE_UP_METRES / 2;
                best = is_better ? own : best;
            }
        if (best.need == 0)
            break;
        chosen[count] = best;
    }
    return count;
}

static void draw_close_ups(const matching *work, const sight *sights, size_t count) {
    job *run = work->run;
    begin_section(run, "Where to look",
                  "Gaps come first, then outliers, and then the fixes that are most in doubt.");
    fputs("<div class=\"panels\">\n", run->out);
    for (size_t i = 0; i < count; i++) {
        fprintf(run->out, "<figure><figcaption><b>%zu.</b> Line %zu: %s%s</figcaption>\n", i + 1,
                line_of(work, sights[i].fix), sights[i].reason,
                work->n_traces > 1 ? formatted(run, ", in <bdi>%s</bdi>",
                                               clipped(run, trace_name(work, sights[i].trace), 30))
                                   : "");
        double metres =
            mkv_within(2.4 * mkv_between(sights[i].point, mkv_point_at(work->fixes[sights[i].fix].place)),
                       CLOSE_UP_METRES, 5000);
        draw_view(&(view){work, sights[i].point, 0, 0, 300 / metres, 300, 300, 2}, "A close-up of the route");
        fputs("</svg></figure>\n", run->out);
    }
    fputs("</div>\n", run->out);
    end_section(run);
}

static void list_traces(const matching *work) {
    job *run = work->run;
    begin_section(
        run, "Traces",
        "Noise is the standard deviation of the fixes across the road. Detours are against what is usual.");
    fputs("<div class=\"scroll\"><table><thead><tr><th>trace<th>matched<th>outliers<th>off the "
          "map<th>parts<th>length<th>noise<th>detours</thead>\n",
          run->out);
    for (size_t trace = 0; trace < count_drawn(work); trace++) {
        match_totals own = totals_of(work, trace);
        fprintf(run->out, "<tr><th><bdi>%s</bdi><td>%s<td>%zu<td>%zu<td>%zu<td>%.2f km<td>%.1f m<td>%.1f×\n",
                clipped(run, trace_name(work, trace), 60), count_text(run, own.n_with[MKV_MATCHED]),
                own.n_with[MKV_OUTLIER], own.n_with[MKV_OFF_MAP], own.n_parts, own.metres / 1000,
                work->matches[trace].noise, work->matches[trace].winding);
    }
    fputs("</table></div>\n", run->out);
    end_section(run);
}

void write_map(const void *results) {
    const matching *work = results;
    job *run = work->run;
    view frame = overview_of(work);
    sight sights[MOST_CLOSE_UPS];
    size_t n_sights = choose_sights(work, sights);
    begin_page(run, formatted(run, "The route of %s", file_title(run->given.data_path)));
    fprintf(run->out,
            "<p>On the roads of <bdi>%s</bdi>%s.%s The blue line is the route, the dots are the fixes, and "
            "north is up.</p>\n<p>%s &#160; %s &#160; %s</p>\n",
            escaped(run, file_title(run->given.model_path)),
            work->network.shares_labels ? " (© OpenStreetMap contributors)" : "",
            work->n_traces > MOST_LISTED ? formatted(run, " These are the first %zu of %s traces.",
                                                     MOST_LISTED, count_text(run, work->n_traces))
                                         : "",
            state_label(run, DOUBT_COLOUR, "confidence under 80%"),
            state_label(run, OUTLIER_COLOUR, "outlier"), state_label(run, OFF_MAP_COLOUR, "off the map"));
    draw_view(&frame, "A map of the route");
    for (size_t i = 0; i < n_sights; i++) {
        pixel at = pixel_of(&frame, sights[i].point);
        fprintf(run->out, "<text class=\"strong halo\" x=\"%.0f\" y=\"%.0f\">%zu</text>\n", at.x + 10,
                at.y - 8, i + 1);
    }
    fputs("</svg>\n", run->out);
    if (n_sights > 0)
        draw_close_ups(work, sights, n_sights);
    list_traces(work);
    end_page(run);
}
