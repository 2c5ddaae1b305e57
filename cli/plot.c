/* A series drawn in characters. Each state has its own mark, so colour is only a help. */
#include "print.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

constexpr int HEIGHT = 14;
constexpr int AXIS_WIDTH = 10;
constexpr int USUAL_WIDTH = 100;
constexpr int MOST_SPELLS_LISTED = 16;

typedef struct {
    job *run;
    const size_t *path;
    size_t width, n_steps;
    size_t label_column; /* of the table, or MKV_NOWHERE to label by step */
    bool has_colour;
} chart;

static void draw_mark(const chart *picture, size_t state) {
    static const char *const marks[] = {"●", "▲", "■", "◆", "×", "+", "○", "△", "□", "◇"};
    static const int colours[] = {32, 208, 36, 170, 220, 160, 244};
    FILE *out = picture->run->out;
    if (state == MKV_NOWHERE)
        fputc(' ', out);
    else if (picture->has_colour)
        fprintf(out, "\033[38;5;%dm%s\033[0m", colours[state % 7], marks[state % 10]);
    else
        fputs(marks[state % 10], out);
}

static size_t first_step_at(const chart *picture, size_t x) {
    return (x * picture->n_steps + picture->width - 1) / picture->width;
}

/* The commonest state among the steps at `x` whose values, if given, lie in [low, high]. */
static size_t commonest_state(const chart *picture, size_t x, const double *values, double low, double high,
                              size_t *votes) {
    size_t first = first_step_at(picture, x), end = first_step_at(picture, x + 1);
    size_t best = MKV_NOWHERE;
    for (size_t t = first; t < end; t++) {
        double value = values ? values[t * picture->run->observations.data.n_columns] : low;
        if (!(value >= low && value <= high))
            continue;
        if (picture->path[t] == MKV_NOWHERE)
            continue;
        votes[picture->path[t]]++;
        best = best == MKV_NOWHERE || votes[picture->path[t]] > votes[best] ? picture->path[t] : best;
    }
    for (size_t t = first; t < end; t++)
        if (picture->path[t] != MKV_NOWHERE)
            votes[picture->path[t]] = 0;
    return best;
}

static void draw_row(const chart *picture, const char *label, const double *values, double low, double high) {
    size_t *votes = allocate(picture->run, mkv_model_n_states(picture->run->model), sizeof *votes);
    fprintf(picture->run->out, "%*s │", AXIS_WIDTH, label);
    for (size_t x = 0; x < picture->width; x++)
        draw_mark(picture, commonest_state(picture, x, values, low, high, votes));
    fputc('\n', picture->run->out);
}

static void draw_column(const chart *picture, size_t column) {
    job *run = picture->run;
    const mkv_data *data = &run->observations.data;
    const double *values = data->values + column;
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t t = 0; t < data->n_rows; t++) {
        lowest = fmin(lowest, values[t * data->n_columns]);
        highest = fmax(highest, values[t * data->n_columns]);
    }
    mkv_transform transform = mkv_model_transform(run->model);
    fprintf(run->out, "%s%s%s\n", transform ? mkv_transform_name(transform) : "", transform ? " of " : "",
            printable(run, mkv_model_columns(run->model)[column].name));
    size_t height = highest > lowest ? HEIGHT : highest == lowest;
    double band = height > 1 ? (highest - lowest) / (double)(height - 1) : 1;
    for (size_t row = 0; row < height; row++) {
        double middle = highest - (double)row * band;
        bool is_labelled = row == 0 || row == height / 2 || row + 1 == height;
        draw_row(picture, is_labelled ? formatted(run, "%.4g", middle) : "", values, middle - band / 2,
                 middle + band / 2);
    }
}

static const char *label_of(const chart *picture, size_t step) {
    const mkv_observations *observations = &picture->run->observations;
    if (picture->label_column == MKV_NOWHERE)
        return formatted(picture->run, "%zu", step + 1);
    return printable(picture->run, mkv_table_cell(observations->table, observations->table_row[step],
                                                  picture->label_column));
}

static void draw_time_axis(const chart *picture) {
    FILE *out = picture->run->out;
    fprintf(out, "%*s └", AXIS_WIDTH, "");
    for (size_t x = 0; x < picture->width; x++)
        fputs("─", out);
    fprintf(out, "\n%*s  ", AXIS_WIDTH, "");
    for (size_t x = 0, owed = 0; first_step_at(picture, x) < picture->n_steps;) {
        const char *label = label_of(picture, first_step_at(picture, x));
        size_t span = text_width(label) + 2 > 20 ? text_width(label) + 2 : 20;
        if (x > 0 && x + text_width(label) > picture->width)
            break;
        fprintf(out, "%*s%s", (int)owed, "", label);
        owed = span - text_width(label);
        x += span;
    }
    fputc('\n', out);
}

static void draw_legend(const chart *picture, size_t state) {
    FILE *out = picture->run->out;
    size_t n_steps = 0, n_spells = 0;
    const char *spells = "";
    for (size_t t = 0, first = 0; t < picture->n_steps; t++) {
        first = t > 0 && picture->path[t] == picture->path[t - 1] ? first : t;
        n_steps += picture->path[t] == state;
        if (picture->path[t] != state || (t + 1 < picture->n_steps && picture->path[t + 1] == state))
            continue;
        if (++n_spells <= MOST_SPELLS_LISTED / mkv_model_n_states(picture->run->model))
            spells =
                formatted(picture->run, "%s%s %s%s%s", spells, *spells ? "," : ":", label_of(picture, first),
                          t > first ? " to " : "", t > first ? label_of(picture, t) : "");
        else
            spells = "";
    }
    fputs("  ", out);
    draw_mark(picture, state);
    fprintf(out, " %s: %zu step%s in %zu spell%s%s\n",
            printable(picture->run, mkv_model_states(picture->run->model)[state]), n_steps,
            n_steps == 1 ? "" : "s", n_spells, n_spells == 1 ? "" : "s", spells);
}

void plot_path(job *run, const size_t *path) {
    const mkv_data *data = &run->observations.data;
    struct winsize window;
    bool is_terminal = ioctl(fileno(run->out), TIOCGWINSZ, &window) == 0 && window.ws_col > 3 * AXIS_WIDTH;
    size_t room = is_terminal ? window.ws_col - AXIS_WIDTH - 3U : USUAL_WIDTH;
    chart picture = {run,
                     path,
                     .width = data->n_rows < room ? data->n_rows : room,
                     .n_steps = data->n_rows,
                     .label_column = run->observations.time_column,
                     .has_colour = is_terminal && !getenv("NO_COLOR")};
    for (size_t column = 0; column < data->n_columns; column++)
        if (mkv_model_columns(run->model)[column].kind != MKV_SYMBOLS &&
            mkv_model_columns(run->model)[column].kind != MKV_COVARIATES) {
            draw_column(&picture, column);
            break;
        }
    draw_row(&picture, "state", nullptr, 0, 0);
    draw_time_axis(&picture);
    for (size_t k = 0; k < mkv_model_n_states(run->model); k++)
        draw_legend(&picture, k);
}
