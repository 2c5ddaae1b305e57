/* Charts in SVG: a frame with two scales, and its axes. */
#ifndef MKV_CLI_CHART_H
#define MKV_CLI_CHART_H

#include "page.h"

#include <math.h>

typedef struct {
    double low, high;
    bool is_log;
} range;

#define NO_RANGE ((range){INFINITY, -INFINITY})

/* A value that is not finite changes nothing. */
static inline void cover(range *span, double value) {
    if (isfinite(value))
        *span = (range){value < span->low ? value : span->low, value > span->high ? value : span->high};
}

/* A little wider, and never empty. */
range padded(range span);

/* A wide chart spans the page, and a panel a third of it. */
typedef enum { WIDE, PANEL } chart_size;

typedef struct {
    job *run;
    range x, y;
    double left, right, top, bottom; /* of the frame */
} chart;

/* `description` is markup, for those who cannot see the chart. */
chart begin_chart(job *run, chart_size size, double height, const char *description);
void end_chart(const chart *picture, chart_size size);

double x_at(const chart *picture, double value);
double y_at(const chart *picture, double value);

/* Round numbers along a side, with rules across for the y axis. */
void draw_x_axis(const chart *picture);
void draw_y_axis(const chart *picture);

/* `anchor` is "start", "middle" or "end", and `text` is markup. */
void draw_text(job *run, double x, double y, const char *anchor, const char *text);

/* Between these go a path's commands. `classes` are those of the page's style. */
void begin_path(job *run, const char *classes);
void begin_coloured_path(job *run, const char *classes, size_t colour);
void end_path(job *run);

/* Goes on to a point of the data, or jumps there. */
void trace(const chart *picture, bool jumps, double x, double y);
void add_bar(const chart *picture, double from_x, double to_x, double y);
void draw_line(const chart *picture, const char *classes, range x, range y);

#endif
