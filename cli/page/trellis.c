/* The trellis of `explain`, drawn. */
#include "../lesson.h"
#include "chart.h"

constexpr int LEFT = 104;
constexpr int TOP = 44;
constexpr int BOX_WIDTH = 104;
constexpr int BOX_HEIGHT = 28;
constexpr int STEP = 168;
constexpr int ROW = 52;

typedef struct {
    double x, y;
} point;

static point corner_of(size_t t, size_t state) {
    return (point){LEFT + (double)t * STEP, TOP + (double)state * ROW};
}

static void add_link(const lesson *work, size_t t, size_t from, size_t to) {
    point start = corner_of(t - 1, from), end = corner_of(t, to);
    fprintf(work->run->out, "M%.0f %.0fL%.0f %.0f", start.x + BOX_WIDTH, start.y + BOX_HEIGHT / 2.0, end.x,
            end.y + BOX_HEIGHT / 2.0);
}

/* A link that brings under a hundredth of a cell is left out, but for the smallest trellises. */
static void draw_inflows(const lesson *work, size_t t, size_t to) {
    const mkv_trellis_cell *cell = cell_at(work, t, to);
    for (size_t from = 0; from < work->n_states; from++) {
        double share = exp(cell_at(work, t - 1, from)->log_forward + log_move(work, from, to) +
                           cell->log_emission - cell->log_forward);
        if (!(share > (work->n_states > 3 ? 0.01 : 0)))
            continue;
        fprintf(work->run->out, "<path class=\"line c%zu\" stroke-width=\"%.1f\" d=\"", from,
                0.5 + 3.5 * share);
        add_link(work, t, from, to);
        end_path(work->run);
    }
}

static void draw_cell(const lesson *work, size_t t, size_t state, const size_t *path) {
    job *run = work->run;
    const mkv_trellis_cell *cell = cell_at(work, t, state);
    bool is_on_path = path && path[t] == state;
    point corner = corner_of(t, state);
    if (t > 0 && !path)
        draw_inflows(work, t, state);
    if (path && cell->came_from != MKV_NOWHERE) {
        fprintf(run->out, "<path class=\"line %s d=\"",
                is_on_path ? "ink\" stroke-width=\"3\"" : "faint dashed\"");
        add_link(work, t, cell->came_from, state);
        end_path(run);
    }
    const char *box = formatted(run, "x=\"%.0f\" y=\"%.0f\" width=\"%d\" height=\"%d\" rx=\"6\"", corner.x,
                                corner.y, BOX_WIDTH, BOX_HEIGHT);
    fprintf(run->out, "<g><title>%s</title><rect class=\"tint c%zu\" %s/>",
            arithmetic_of(work, t, state, path != nullptr), state, box);
    if (is_on_path)
        fprintf(run->out, "<rect class=\"line thick ink\" %s/>", box);
    fprintf(run->out, "<text class=\"strong\" x=\"%.0f\" y=\"%.0f\" text-anchor=\"middle\">%s</text></g>\n",
            corner.x + BOX_WIDTH / 2.0, corner.y + 18,
            probability_from_log(work, path ? cell->log_best : cell->log_forward));
}

void draw_trellis(const lesson *work, const size_t *path) {
    job *run = work->run;
    point end = corner_of(work->n_steps - 1, work->n_states - 1);
    fprintf(run->out,
            "<div class=\"scroll\"><svg width=\"%.0f\" height=\"%.0f\" role=\"img\" aria-label=\"The "
            "trellis\">\n",
            end.x + BOX_WIDTH + 24, end.y + BOX_HEIGHT + 8);
    for (size_t k = 0; k < work->n_states; k++)
        draw_text(run, LEFT - 10, corner_of(0, k).y + 18, "end", fitted(run, work->states[k], LEFT - 10));
    for (size_t t = 0; t < work->n_steps; t++) {
        double x = corner_of(t, 0).x + BOX_WIDTH / 2.0;
        draw_text(run, x, 14, "middle", formatted(run, "step %zu", t + 1));
        fprintf(run->out, "<text class=\"strong\" x=\"%.0f\" y=\"32\" text-anchor=\"middle\">%s</text>\n", x,
                fitted(run, observation_at(work, t), 130));
        for (size_t k = 0; k < work->n_states; k++)
            draw_cell(work, t, k, path);
    }
    fputs("</svg></div>\n", run->out);
}
