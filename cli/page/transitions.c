/* The states round a circle, with an arrow for each move that matters, and the table of all moves. */
#include "report.h"

constexpr int WIDTH = 620;
constexpr int NODE = 17;
constexpr int LOOP = 44;
constexpr int MOST_LABELS = 14;

typedef struct {
    double x, y;
} point;

typedef struct {
    const report *about;
    size_t n;
    double moves[MOST_COLOURS][MOST_COLOURS];
    double radius, middle, height;
} diagram;

static point along(point from, double angle, double distance) {
    return (point){from.x + distance * cos(angle), from.y + distance * sin(angle)};
}

static double angle_to(point from, point to) {
    return atan2(to.y - from.y, to.x - from.x);
}

/* The first of two is on the left, and the first of more at the top. */
static double angle_of(const diagram *work, size_t node) {
    return 2 * M_PI * (double)node / (double)work->n - (work->n > 2 ? M_PI_2 : M_PI);
}

static point place_of(const diagram *work, size_t node) {
    return along((point){WIDTH / 2.0, work->middle}, angle_of(work, node), work->radius);
}

/* A curve that leaves and arrives along the lines to its two guides. */
static void draw_arrow(const diagram *work, size_t from, size_t to, point first_guide, point second_guide) {
    FILE *out = work->about->run->out;
    double width = 0.8 + 3.2 * sqrt(work->moves[from][to]), back = angle_to(place_of(work, to), second_guide);
    point start = along(place_of(work, from), angle_to(place_of(work, from), first_guide), NODE + 2),
          tip = along(place_of(work, to), back, NODE + 2), end = along(tip, back, 6 + width),
          left = along(end, back + M_PI_2, 3 + width / 2), right = along(end, back - M_PI_2, 3 + width / 2);
    fprintf(out,
            "<g class=\"c%zu\"><path class=\"line\" stroke-width=\"%.1f\" d=\"M%.1f %.1fC%.1f %.1f %.1f %.1f "
            "%.1f %.1f\"/>"
            "<path class=\"fill\" d=\"M%.1f %.1fL%.1f %.1fL%.1f %.1fz\"/></g>\n",
            from, width, start.x, start.y, first_guide.x, first_guide.y, second_guide.x, second_guide.y,
            end.x, end.y, tip.x, tip.y, left.x, left.y, right.x, right.y);
}

/* Moves bow to their left, so that a pair of them does not meet. */
static point bowed(const diagram *work, size_t from, size_t to, double share, double bow) {
    point a = place_of(work, from), b = place_of(work, to);
    double angle = angle_to(a, b), length = hypot(b.x - a.x, b.y - a.y);
    return along(along(a, angle, share * length), angle - M_PI_2, bow * fmin(length, 200));
}

static void draw_node(const diagram *work, size_t node) {
    job *run = work->about->run;
    point centre = place_of(work, node);
    double angle = angle_of(work, node), stay = work->moves[node][node];
    if (stay > 0)
        draw_arrow(work, node, node, along(centre, angle - 0.6, LOOP + 18),
                   along(centre, angle + 0.6, LOOP + 18));
    fprintf(run->out, "<circle class=\"tint c%zu\" cx=\"%.1f\" cy=\"%.1f\" r=\"%d\"/>\n", node, centre.x,
            centre.y, NODE);
    fprintf(run->out, "<path class=\"fill c%zu\" transform=\"translate(%.1f %.1f) scale(2.4)\" d=\"", node,
            centre.x, centre.y);
    add_mark(run->out, node, 0, 0);
    end_path(run);
    point label = along(centre, angle, stay > 0 ? LOOP + 8 : NODE + 8);
    const char *anchor = cos(angle) > 0.3 ? "start" : cos(angle) < -0.3 ? "end" : "middle";
    label.y += 14 * sin(angle) - 3;
    fprintf(run->out, "<text class=\"strong\" x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n", label.x,
            label.y, anchor, fitted(run, mkv_model_states(run->model)[work->about->coloured[node]], 108));
    if (stay > 0)
        draw_text(run, label.x, label.y + 14, anchor, percent_text(run, stay));
}

/* Among many states, a move that takes under a tenth of the departures only clutters. */
static bool matters(const diagram *work, size_t from, size_t to) {
    double leaving = 1 - work->moves[from][from];
    return from != to && work->moves[from][to] > (work->n > 4 ? 0.1 : 1e-4) * leaving;
}

static void draw_diagram(const diagram *work) {
    job *run = work->about->run;
    size_t n = work->n, n_arrows = 0;
    fprintf(run->out,
            "<svg viewBox=\"0 0 %d %.0f\" role=\"img\" aria-label=\"The transitions, as in the table\">\n",
            WIDTH, work->height);
    for (size_t from = 0; from < n; from++) {
        draw_node(work, from);
        for (size_t to = 0; to < n; to++)
            if (matters(work, from, to)) {
                draw_arrow(work, from, to, bowed(work, from, to, 0.35, 0.13),
                           bowed(work, from, to, 0.65, 0.13));
                n_arrows++;
            }
    }
    for (size_t move = 0; n_arrows <= MOST_LABELS && move < n * n; move++) {
        point label = bowed(work, move / n, move % n, n > 3 ? 0.36 : 0.5, 0.11);
        if (matters(work, move / n, move % n))
            fprintf(run->out, "<text class=\"halo\" x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\">%s</text>\n",
                    label.x, label.y + 4, percent_text(run, work->moves[move / n][move % n]));
    }
    fputs("</svg>\n", run->out);
}

static void list_moves(const diagram *work) {
    job *run = work->about->run;
    fputs("<div class=\"scroll\"><table id=\"moves\"><thead><tr><th>from, to", run->out);
    for (size_t to = 0; to < work->n; to++)
        fprintf(run->out, "<th>%s", label_of_state(work->about, work->about->coloured[to]));
    fputs("<tbody>\n", run->out);
    for (size_t from = 0; from < work->n; from++) {
        fprintf(run->out, "<tr><th>%s", label_of_state(work->about, work->about->coloured[from]));
        for (size_t to = 0; to < work->n; to++)
            fprintf(run->out, "<td>%s", percent_text(run, work->moves[from][to]));
        fputc('\n', run->out);
    }
    fputs("</table></div>\n", run->out);
}

mkv_status report_transitions(const report *about) {
    job *run = about->run;
    const char *caveat = transitions_caveat(run);
    begin_section(run, "Moves between states",
                  !caveat
                      ? "The transitions come with the data, so they differ at every step."
                      : formatted(run, "The chance of each move%s.%s", caveat,
                                  about->n_coloured > 4 ? " The diagram leaves out the rarer ones." : ""));
    if (!caveat)
        return MKV_OK;
    size_t n = about->n_coloured;
    diagram work = {about, n, .radius = n == 1 ? 0 : n <= 4 ? 105 : 135};
    work.middle = n <= 2 ? 55 : work.radius + LOOP + 40;
    work.height = 2 * work.middle - (n == 3 ? 85 : 0);
    for (size_t move = 0; move < n * n; move++)
        work.moves[move / n][move % n] =
            mkv_model_transition(run->model, about->coloured[move / n], about->coloured[move % n]);
    fputs("<div class=\"pair\">\n", run->out);
    draw_diagram(&work);
    list_moves(&work);
    fputs("</div>\n", run->out);
    return MKV_OK;
}
