/* The data over time. Steps that fall on one column of the picture are drawn together, so its size is
 * bounded. */
#include "report.h"

constexpr int MOST_MARKS = 400;
constexpr int MOST_SLICES = 420;
constexpr int MOST_SEPARATORS = 60;
constexpr int CLOSE_UP = 300;
constexpr int LONG_SERIES = 5000;
constexpr int N_TIMES = 6;

static size_t colour_at(const report *about, size_t row) {
    return about->path[row] == MKV_NOWHERE ? MOST_COLOURS : about->colour_of[about->path[row]];
}

static size_t count_slices(series shown) {
    return shown.count < MOST_SLICES ? shown.count : MOST_SLICES;
}

static size_t slice_start(series shown, size_t slice) {
    return shown.first + slice * shown.count / count_slices(shown);
}

static void draw_marks(const report *about, const chart *picture, series shown) {
    job *run = about->run;
    size_t end = shown.first + shown.count;
    begin_path(run, "line faint");
    for (size_t row = shown.first; row < end; row++)
        if (!isnan(shown.values[row * shown.stride]))
            trace(picture,
                  row == shown.first || about->is_first[row] || isnan(shown.values[(row - 1) * shown.stride]),
                  (double)row, shown.values[row * shown.stride]);
    end_path(run);
    for (size_t colour = 0; colour <= MOST_COLOURS; colour++) {
        begin_coloured_path(run, "fill", colour);
        for (size_t row = shown.first; row < end; row++)
            if (colour_at(about, row) == colour && !isnan(shown.values[row * shown.stride]))
                add_mark(run->out, colour, x_at(picture, (double)row),
                         y_at(picture, shown.values[row * shown.stride]));
        end_path(run);
    }
}

/* In each slice a state spans its values. The widest go first, so that they hide none. */
static void draw_spans(const report *about, const chart *picture, series shown) {
    job *run = about->run;
    size_t n_slices = count_slices(shown);
    range(*spans)[MOST_COLOURS + 1] = allocate(run, n_slices, sizeof *spans);
    double heights[MOST_COLOURS + 1] = {}, n_drawn[MOST_COLOURS + 1] = {};
    for (size_t slice = 0; slice < n_slices; slice++) {
        for (size_t colour = 0; colour <= MOST_COLOURS; colour++)
            spans[slice][colour] = NO_RANGE;
        for (size_t row = slice_start(shown, slice); row < slice_start(shown, slice + 1); row++)
            cover(&spans[slice][colour_at(about, row)], shown.values[row * shown.stride]);
        for (size_t colour = 0; colour <= MOST_COLOURS; colour++)
            if (spans[slice][colour].low <= spans[slice][colour].high)
                heights[colour] += (1 + y_at(picture, spans[slice][colour].low) -
                                    y_at(picture, spans[slice][colour].high) - heights[colour]) /
                                   ++n_drawn[colour];
    }
    for (size_t colour; choose_largest(heights, MOST_COLOURS + 1, 1, &colour) && heights[colour] > 0;
         heights[colour] = 0) {
        begin_coloured_path(run, "line thick", colour);
        for (size_t slice = 0; slice < n_slices; slice++) {
            range span = spans[slice][colour];
            double middle = (double)(slice_start(shown, slice) + slice_start(shown, slice + 1) - 1) / 2;
            if (span.low <= span.high)
                fprintf(run->out, "M%.1f %.0fV%.0f", x_at(picture, middle), y_at(picture, span.low) + 1,
                        y_at(picture, span.high) - 1);
        }
        end_path(run);
    }
}

void draw_series(const report *about, const chart *picture, series shown) {
    (shown.count <= MOST_MARKS ? draw_marks : draw_spans)(about, picture, shown);
}

static chart begin_time_chart(const report *about, series shown, double height, const char *description) {
    chart picture = begin_chart(about->run, WIDE, height, description);
    picture.x = (range){(double)shown.first - 0.5, (double)(shown.first + shown.count) - 0.5};
    return picture;
}

static void end_time_chart(const report *about, const chart *picture, series shown) {
    size_t n_times = shown.count < N_TIMES ? shown.count : N_TIMES;
    for (size_t i = 0; i < n_times; i++) {
        size_t row = shown.first + (i ? i * (shown.count - 1) / (n_times - 1) : 0);
        label_row(about, picture, (double)row, row);
    }
    draw_line(picture, "line faint", picture->x, (range){picture->y.low, picture->y.low});
    for (size_t row = shown.first + 1;
         about->data->n_sequences <= MOST_SEPARATORS && row < shown.first + shown.count; row++)
        if (about->is_first[row])
            draw_line(picture, "line faint dashed", (range){(double)row - 0.5, (double)row - 0.5},
                      picture->y);
    end_chart(picture, WIDE);
}

static void chart_numbers(const report *about, series shown, const char *title, bool may_take_logs) {
    range span = NO_RANGE;
    for (size_t row = shown.first; row < shown.first + shown.count; row++)
        cover(&span, shown.values[row * shown.stride]);
    span.is_log = may_take_logs && span.low > 0 && span.high > 100 * span.low;
    fprintf(about->run->out, "<h3>%s%s</h3>\n", title, span.is_log ? ", on a log scale" : "");
    chart picture = begin_time_chart(about, shown, 200, title);
    picture.y = padded(span);
    draw_y_axis(&picture);
    draw_series(about, &picture, shown);
    end_time_chart(about, &picture, shown);
}

/* A slice of a symbol's lane takes the colour that most of its steps there have. */
static void draw_lanes_of_symbols(const report *about, const chart *picture, series shown,
                                  symbol_choice choice) {
    job *run = about->run;
    size_t n_slices = count_slices(shown);
    double (*votes)[MOST_DRAWN_SYMBOLS][MOST_COLOURS + 1] = allocate(run, n_slices, sizeof *votes);
    for (size_t slice = 0; slice < n_slices; slice++)
        for (size_t row = slice_start(shown, slice); row < slice_start(shown, slice + 1); row++) {
            double symbol = shown.values[row * shown.stride];
            if (!isnan(symbol) && choice.place[(size_t)symbol] != MKV_NOWHERE)
                votes[slice][choice.place[(size_t)symbol]][colour_at(about, row)]++;
        }
    for (size_t colour = 0; colour <= MOST_COLOURS; colour++) {
        begin_coloured_path(run, shown.count <= MOST_MARKS ? "fill" : "line thick", colour);
        for (size_t cell = 0, winner; cell < n_slices * choice.count; cell++) {
            size_t slice = cell / choice.count, lane = cell % choice.count, first = slice_start(shown, slice),
                   length = slice_start(shown, slice + 1) - first;
            choose_largest(votes[slice][lane], MOST_COLOURS + 1, 1, &winner);
            double x = x_at(picture, (double)first + (double)(length - 1) / 2),
                   y = y_at(picture, -(double)lane), share = 0;
            if (winner != colour || votes[slice][lane][winner] == 0)
                continue;
            for (size_t other = 0; other <= MOST_COLOURS; other++)
                share += votes[slice][lane][other] / (double)length;
            if (shown.count <= MOST_MARKS)
                add_mark(run->out, colour, x, y);
            else
                fprintf(run->out, "M%.1f %.0fv%.1f", x, y + 10, -1 - 19 * share);
        }
        end_path(run);
    }
}

static void chart_symbols(const report *about, series shown, size_t column) {
    job *run = about->run;
    symbol_choice choice = choose_symbols(about, column);
    fprintf(run->out, "<h3>%s%s</h3>\n", column_title(about, column),
            choice.count < column_of(about, column)->n_symbols ? ", its commonest symbols" : "");
    chart picture =
        begin_time_chart(about, shown, 30 + 24 * (double)choice.count, column_title(about, column));
    picture.y = (range){0.5 - (double)choice.count, 0.5};
    for (size_t lane = 0; lane < choice.count; lane++)
        draw_text(run, picture.left - 6, y_at(&picture, -(double)lane) + 4, "end",
                  fitted(run, column_of(about, column)->symbols[choice.symbols[lane]], picture.left - 6));
    draw_lanes_of_symbols(about, &picture, shown, choice);
    end_time_chart(about, &picture, shown);
}

static void chart_column(const report *about, size_t column, size_t first) {
    series shown = {about->data->values + column, about->data->n_columns, first, about->data->n_rows - first};
    if (holds_numbers(column_of(about, column)))
        chart_numbers(about, shown, column_title(about, column), false);
    else
        chart_symbols(about, shown, column);
}

static void draw_probability(const report *about, const chart *lane, series shown, size_t colour) {
    FILE *out = about->run->out;
    begin_coloured_path(about->run, "fill", colour);
    fprintf(out, "M%.0f %.0f", lane->left, lane->bottom);
    for (size_t slice = 0; slice < count_slices(shown); slice++) {
        double sum = 0, count = 0;
        for (size_t row = slice_start(shown, slice); row < slice_start(shown, slice + 1); row++)
            if (about->path[row] != MKV_NOWHERE) {
                sum += about->posterior[row * about->n_states + about->coloured[colour]];
                count++;
            }
        fprintf(out, "V%.1fH%.1f", y_at(lane, sum / fmax(count, 1)),
                x_at(lane, (double)slice_start(shown, slice + 1) - 0.5));
    }
    fprintf(out, "V%.0fz", lane->bottom);
    end_path(about->run);
}

static void chart_probabilities(const report *about, size_t first) {
    job *run = about->run;
    series shown = {.first = first, .count = about->data->n_rows - first};
    double height = about->n_coloured > 4 ? 26 : 40;
    fputs("<h3>Probability of each state, given all the data</h3>\n", run->out);
    chart picture =
        begin_time_chart(about, shown, 24 + height * (double)about->n_coloured, "State probabilities");
    for (size_t colour = 0; colour < about->n_coloured; colour++) {
        chart lane = picture;
        lane.top = picture.top + height * (double)colour;
        lane.bottom = lane.top + height - 6;
        fprintf(run->out, "<path class=\"tint faint\" d=\"M%.0f %.0fH%.0fV%.0fH%.0fz\"/>\n", lane.left,
                lane.top, lane.right, lane.bottom, lane.left);
        draw_probability(about, &lane, shown, colour);
        draw_text(run, lane.left - 6, (lane.top + lane.bottom) / 2 + 4, "end",
                  fitted(run, mkv_model_states(run->model)[about->coloured[colour]], lane.left - 6));
    }
    end_time_chart(about, &picture, shown);
}

/* Prices say more to a person than their returns do. */
static mkv_status chart_untransformed(const report *about, size_t column) {
    job *run = about->run;
    mkv_selection selection = selection_of(run, column_of(about, column), 1);
    selection.keeps_order = true;
    double *values = allocate(run, about->data->n_rows, sizeof *values);
    mkv_observations raw;
    mkv_status status = mkv_observations_read(run->table, &selection, nullptr, &raw, &run->error);
    for (size_t row = 0; !status && row < about->data->n_rows; row++) {
        size_t own = raw.data_row[run->observations.table_row[row]];
        values[row] = own == MKV_EMPTY_ROW ? NAN : raw.data.values[own];
    }
    mkv_observations_clear(&raw);
    if (!status)
        chart_numbers(about, (series){values, 1, 0, about->data->n_rows},
                      clipped(run, column_of(about, column)->name, 80), true);
    return status;
}

mkv_status report_series(const report *about) {
    job *run = about->run;
    size_t n_rows = about->data->n_rows;
    begin_section(run, "The data, by state",
                  n_rows <= MOST_MARKS
                      ? "Each step has the mark of its state on the most likely path."
                      : "Colours follow the most likely path. Each stroke sums up several steps.");
    mkv_status status = MKV_OK;
    if (about->n_drawn > 0 && mkv_model_transform(run->model) &&
        holds_numbers(column_of(about, *about->drawn)))
        status = chart_untransformed(about, *about->drawn);
    for (size_t i = 0; i < about->n_drawn; i++)
        chart_column(about, about->drawn[i], 0);
    chart_probabilities(about, 0);
    if (n_rows < LONG_SERIES)
        return status;
    end_section(run);
    begin_section(run, formatted(run, "The last %d steps", CLOSE_UP), "The same, close up.");
    if (about->n_drawn > 0)
        chart_column(about, *about->drawn, n_rows - CLOSE_UP);
    chart_probabilities(about, n_rows - CLOSE_UP);
    return status;
}
