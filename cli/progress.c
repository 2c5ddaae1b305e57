#include "guard.h"
#include "io/common.h"

#include <unistd.h>

constexpr int BAR_WIDTH = 30;

constexpr double FIRST_DRAW_SECONDS = 0.4;
constexpr double REDRAW_SECONDS = 0.1;

static struct {
    double began, next_draw;
    bool is_drawn;
} bar;

bool show_progress(void *, double done) {
    double now = mkv_seconds_now();
    if (bar.began == 0) {
        bar.began = now;
        bar.next_draw = now + FIRST_DRAW_SECONDS;
    }
    if (now < bar.next_draw)
        return !was_interrupted();
    bar.next_draw = now + REDRAW_SECONDS;
    bar.is_drawn = isatty(STDERR_FILENO);
    if (bar.is_drawn) {
        char cells[BAR_WIDTH + 1] = "";
        for (int i = 0; i < BAR_WIDTH; i++)
            cells[i] = i < done * BAR_WIDTH ? '#' : '.';
        fprintf(stderr, "\r[%s] about %d%%, %.0f s\033[K", cells, (int)(99 * done), now - bar.began);
    }
    return !was_interrupted();
}

void clear_progress() {
    if (bar.is_drawn)
        fputs("\r\033[K", stderr);
    bar.is_drawn = false;
}
