#include "chart.h"

constexpr int WIDE_WIDTH = 960;
constexpr int PANEL_WIDTH = 300;
constexpr int MOST_TICKS = 12;

range padded(range span) {
    if (span.low > span.high)
        return (range){0, 1};
    if (span.is_log) {
        double factor = pow(span.high / span.low, 0.04);
        return (range){span.low / factor, span.high * factor, true};
    }
    double margin = fmax(0.04 * (span.high - span.low), 1e-12 * fabs(span.high));
    margin = span.low < span.high ? margin : fmax(0.1 * fabs(span.low), span.low == 0);
    return (range){span.low - margin, span.high + margin};
}

chart begin_chart(job *run, chart_size size, double height, const char *description) {
    int width = size == WIDE ? WIDE_WIDTH : PANEL_WIDTH;
    fprintf(run->out, "%s<svg%s viewBox=\"0 0 %d %.0f\" role=\"img\" aria-label=\"%s\">\n",
            size == WIDE ? "<div class=\"scroll\">" : "", size == WIDE ? " class=\"wide\"" : "", width,
            height, description);
    return (chart){run, {0, 1}, {0, 1}, size == WIDE ? 110 : 42, width - 12, 8, height - 22};
}

void end_chart(const chart *picture, chart_size size) {
    fputs(size == WIDE ? "</svg></div>\n" : "</svg>\n", picture->run->out);
}

/* What lies beyond the frame is drawn at its edge. */
static double share_of(range span, double value) {
    double share = span.is_log ? log(value / span.low) / log(span.high / span.low)
                               : (value - span.low) / (span.high - span.low);
    return fmin(fmax(share, 0), 1);
}

double x_at(const chart *picture, double value) {
    return picture->left + share_of(picture->x, value) * (picture->right - picture->left);
}

double y_at(const chart *picture, double value) {
    return picture->bottom - share_of(picture->y, value) * (picture->bottom - picture->top);
}

typedef struct {
    double values[MOST_TICKS];
    size_t count;
    int digits;
} ticks;

/* Steps of 1, 2 or 5 times a power of ten, or on a log scale of whole powers. */
static ticks ticks_of(range span, double wanted) {
    double low = span.is_log ? log10(span.low) : span.low, high = span.is_log ? log10(span.high) : span.high;
    double rough = (high - low) / wanted, power = pow(10, floor(log10(rough))), ratio = rough / power;
    double step = fmax(power * (ratio > 7 ? 10 : ratio > 3.2 ? 5 : ratio > 1.4 ? 2 : 1), span.is_log);
    double size = fmax(fabs(low), fabs(high)), n_whole = size < 1e7 ? 1 + log10(size) : 0;
    ticks found = {.digits = (int)fmin(15, fmax(fmax(6, n_whole), 2 + log10(size / step)))};
    for (double first = ceil(low / step); found.count < MOST_TICKS; found.count++) {
        double value = (first + (double)found.count) * step + 0.0;
        if (!(value <= high))
            break;
        found.values[found.count] = span.is_log ? pow(10, value) : value;
    }
    return found;
}

void draw_x_axis(const chart *picture) {
    job *run = picture->run;
    ticks marks = ticks_of(picture->x, (picture->right - picture->left) / 65);
    begin_path(run, "line faint");
    fprintf(run->out, "M%.0f %.0fH%.0f", picture->left, picture->bottom, picture->right);
    for (size_t i = 0; i < marks.count; i++)
        fprintf(run->out, "M%.1f %.0fv4", x_at(picture, marks.values[i]), picture->bottom);
    end_path(run);
    size_t stride = marks.digits > 7 ? 2 : 1;
    for (size_t i = 0; i < marks.count; i += stride) {
        double x = x_at(picture, marks.values[i]);
        draw_text(run, x, picture->bottom + 17, x > picture->right - 10 ? "end" : "middle",
                  formatted(run, "%.*g", marks.digits, marks.values[i]));
    }
}

void draw_y_axis(const chart *picture) {
    job *run = picture->run;
    ticks marks = ticks_of(picture->y, (picture->bottom - picture->top) / 40);
    for (size_t i = 0; i < marks.count; i++) {
        draw_line(picture, "line rule", picture->x, (range){marks.values[i], marks.values[i]});
        draw_text(run, picture->left - 6, y_at(picture, marks.values[i]) + 4, "end",
                  formatted(run, "%.*g", marks.digits, marks.values[i]));
    }
}

void draw_text(job *run, double x, double y, const char *anchor, const char *text) {
    fprintf(run->out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, text);
}

void begin_path(job *run, const char *classes) {
    fprintf(run->out, "<path class=\"%s\" d=\"", classes);
}

void begin_coloured_path(job *run, const char *classes, size_t colour) {
    fprintf(run->out, "<path class=\"%s c%zu\" d=\"", classes, colour);
}

void end_path(job *run) {
    fputs("\"/>\n", run->out);
}

void trace(const chart *picture, bool jumps, double x, double y) {
    fprintf(picture->run->out, "%c%.1f %.1f", jumps ? 'M' : 'L', x_at(picture, x), y_at(picture, y));
}

void add_bar(const chart *picture, double from_x, double to_x, double y) {
    double base = y_at(picture, 0), left = x_at(picture, from_x), right = x_at(picture, to_x),
           gap = (right - left) / 12;
    fprintf(picture->run->out, "M%.1f %.1fV%.1fH%.1fV%.1fz", left + gap, base, y_at(picture, y), right - gap,
            base);
}

void draw_line(const chart *picture, const char *classes, range x, range y) {
    begin_path(picture->run, classes);
    trace(picture, true, x.low, y.low);
    trace(picture, false, x.high, y.high);
    end_path(picture->run);
}
