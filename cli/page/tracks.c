/* The report on continuous states. Rows that fall on one column of a chart are drawn together, so its size is
 * bounded. */
#include "../continuous/continuous.h"
#include "report.h"

constexpr int MOST_DRAWN_STATES = 8;
constexpr int MOST_MARKS = 400;
constexpr int MOST_PATH_POINTS = 2000;
constexpr int N_TIMES = 6;
constexpr int MOST_STEPS = 400;
constexpr int SHOWN_HISTORY = 80;
constexpr int MOST_SEPARATORS = 60;

typedef struct {
    report common;
    mkv_beliefs smoothed;
    double z;    /* of the level */
    size_t time; /* the column that spaces the rows, or MKV_NOWHERE */
} tracks;

static double place_of(const tracks *about, size_t row) {
    return about->time == MKV_NOWHERE ? (double)row : value_at(&about->common, row, about->time);
}

static double mean_at(const tracks *about, size_t row, size_t state) {
    return about->smoothed.means[row * about->common.n_states + state];
}

static double reach_at(const tracks *about, size_t row, size_t state) {
    size_t n = about->common.n_states;
    return about->z * sqrt(about->smoothed.variances[row * n + state]);
}

/* The column that is this state plus noise, or MKV_NOWHERE. */
static size_t column_showing(const tracks *about, size_t state) {
    const mkv_system *system = about->common.run->system;
    size_t n = about->common.n_states;
    const double *entries = mkv_system_matrix(system, MKV_OBSERVATION_MATRIX);
    for (size_t c = 0; mkv_system_kind_of(system) == MKV_LINEAR_GAUSSIAN && c < mkv_system_n_observed(system);
         c++) {
        double size = fabs(mkv_system_matrix(system, MKV_OBSERVATION_OFFSET)[c]);
        for (size_t j = 0; j < n; j++)
            size += fabs(entries[c * n + j] - (j == state));
        if (size == 0)
            return c;
    }
    return MKV_NOWHERE;
}

typedef struct {
    double x;
    range band, mean, readings;
    bool is_first;
} slice;

static slice slice_of(const tracks *about, size_t first, size_t end, size_t state, size_t column) {
    slice found = {(place_of(about, first) + place_of(about, end - 1)) / 2, NO_RANGE, NO_RANGE, NO_RANGE,
                   about->common.is_first[first]};
    /* Unless sequences are too many to tell apart, one that begins within a slice takes it over. */
    for (size_t row = first + 1; about->common.data->n_sequences <= MOST_SEPARATORS && row < end; row++)
        if (about->common.is_first[row]) {
            first = row;
            found.is_first = true;
        }
    for (size_t row = first; row < end; row++) {
        double mean = mean_at(about, row, state), reach = reach_at(about, row, state);
        cover(&found.band, mean - reach);
        cover(&found.band, mean + reach);
        cover(&found.mean, isfinite(reach) ? mean : NAN);
        cover(&found.readings, column == MKV_NOWHERE ? NAN : value_at(&about->common, row, column));
    }
    return found;
}

static void draw_readings(const chart *picture, const slice *slices, size_t count, bool are_single) {
    begin_path(picture->run, are_single ? "wash faint" : "line faint");
    for (const slice *each = slices; each < slices + count; each++) {
        if (each->readings.low > each->readings.high)
            continue;
        if (are_single) {
            add_mark(picture->run->out, 0, x_at(picture, each->x), y_at(picture, each->readings.low));
        } else {
            trace(picture, true, each->x, each->readings.low);
            trace(picture, false, each->x, each->readings.high);
        }
    }
    end_path(picture->run);
}

static void draw_belief(const chart *picture, const slice *slices, size_t count) {
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && !slices[end].is_first && slices[end].band.low <= slices[end].band.high)
            end++;
        first += slices[first].band.low > slices[first].band.high;
        begin_coloured_path(picture->run, "tint", 0);
        for (size_t i = first; i < end; i++)
            trace(picture, i == first, slices[i].x, slices[i].band.high);
        for (size_t i = end; i-- > first;)
            trace(picture, false, slices[i].x, slices[i].band.low);
        end_path(picture->run);
        begin_coloured_path(picture->run, "line thick", 0);
        for (size_t i = first; i < end; i++) {
            trace(picture, i == first, slices[i].x, slices[i].mean.low);
            if (slices[i].mean.high > slices[i].mean.low)
                trace(picture, false, slices[i].x, slices[i].mean.high);
        }
        end_path(picture->run);
    }
}

static void label_times(const tracks *about, const chart *picture) {
    const mkv_data *data = about->common.data;
    for (size_t i = 0, row = 0, last = MKV_NOWHERE; i < N_TIMES; i++) {
        while (row + 1 < data->n_rows &&
               place_of(about, row) <
                   picture->x.low + (picture->x.high - picture->x.low) * (double)i / (N_TIMES - 1))
            row++;
        if (last != row && (last == MKV_NOWHERE ||
                            x_at(picture, place_of(about, row)) >
                                x_at(picture, place_of(about, last)) + (data->n_sequences > 1 ? 280 : 160))) {
            label_row(&about->common, picture, place_of(about, row), row);
            last = row;
        }
    }
    draw_line(picture, "line faint", picture->x, (range){picture->y.low, picture->y.low});
    for (size_t row = 1; data->n_sequences <= MOST_SEPARATORS && row < data->n_rows; row++)
        if (about->common.is_first[row])
            draw_line(picture, "line faint dashed", (range){(double)row - 0.5, (double)row - 0.5},
                      picture->y);
}

static void chart_state(const tracks *about, size_t state) {
    job *run = about->common.run;
    size_t n_rows = about->common.data->n_rows, count = n_rows <= MOST_MARKS ? n_rows : MOST_MARKS,
           column = column_showing(about, state);
    slice *slices = allocate(run, count, sizeof *slices);
    range span = NO_RANGE;
    for (size_t i = 0; i < count; i++) {
        slices[i] = slice_of(about, i * n_rows / count, (i + 1) * n_rows / count, state, column);
        const double ends[] = {slices[i].band.low, slices[i].band.high, slices[i].readings.low,
                               slices[i].readings.high};
        for (size_t k = 0; k < sizeof ends / sizeof *ends; k++)
            cover(&span, ends[k]);
    }
    fprintf(run->out, "<h3><bdi>%s</bdi>%s</h3>\n", clipped(run, states_of(run)[state], 80),
            column == MKV_NOWHERE
                ? ""
                : formatted(run, ", with <bdi>%s</bdi> in grey", column_title(&about->common, column)));
    if (span.low > span.high) {
        fputs("<p class=\"warning\">The data never pins this down.</p>\n", run->out);
        return;
    }
    chart picture = begin_chart(run, WIDE, 180, "A coordinate of the state over time");
    picture.x = (range){place_of(about, 0), place_of(about, n_rows - 1)};
    picture.x = picture.x.low < picture.x.high ? picture.x : padded(picture.x);
    picture.y = padded(span);
    draw_y_axis(&picture);
    draw_readings(&picture, slices, count, count == n_rows);
    draw_belief(&picture, slices, count);
    label_times(about, &picture);
    end_chart(&picture, WIDE);
}

/* The first two states are a place if a sensor sees them so, or if they are the positions of a ready-made
 * kind. */
static void chart_path(const tracks *about) {
    job *run = about->common.run;
    const char *const *states = states_of(run);
    if (mkv_system_kind_of(run->system) != MKV_RANGE_BEARING &&
        (about->common.n_states < 4 || strncmp(states[0], "position_", 9) != 0 ||
         strncmp(states[1], "position_", 9) != 0))
        return;
    size_t n_rows = about->common.data->n_rows, stride = 1 + n_rows / MOST_PATH_POINTS;
    range across = NO_RANGE, up = NO_RANGE;
    for (size_t row = 0; row < n_rows; row++) {
        cover(&across, mean_at(about, row, 0));
        cover(&up, mean_at(about, row, 1));
    }
    fprintf(run->out, "<h3><bdi>%s</bdi> against <bdi>%s</bdi>, at one scale</h3>\n",
            clipped(run, states[1], 80), clipped(run, states[0], 80));
    chart picture = begin_chart(run, WIDE, 400, "The smoothed path");
    across = padded(across);
    up = padded(up);
    double width = picture.right - picture.left, height = picture.bottom - picture.top,
           scale = fmax((across.high - across.low) / width, (up.high - up.low) / height);
    picture.x = (range){(across.low + across.high - scale * width) / 2,
                        (across.low + across.high + scale * width) / 2};
    picture.y = (range){(up.low + up.high - scale * height) / 2, (up.low + up.high + scale * height) / 2};
    draw_y_axis(&picture);
    begin_coloured_path(run, "line thick", 0);
    bool jumps = true;
    for (size_t row = 0; row < n_rows; row++) {
        jumps |= about->common.is_first[row];
        if (row % stride == 0) {
            trace(&picture, jumps, mean_at(about, row, 0), mean_at(about, row, 1));
            jumps = false;
        }
    }
    end_path(run);
    draw_x_axis(&picture);
    end_chart(&picture, WIDE);
}

static mkv_status report_states(const tracks *about) {
    job *run = about->common.run;
    begin_section(
        run, "The state over time",
        formatted(run,
                  "The line is the mean given all the data, and the band reaches %.3g standard deviations, "
                  "which holds %g%% of a normal.",
                  about->z, 100 * run->given.level));
    chart_path(about);
    for (size_t state = 0; state < about->common.n_states && state < MOST_DRAWN_STATES; state++)
        chart_state(about, state);
    return MKV_OK;
}

static void draw_history(const tracks *about, const chart *picture, size_t first, size_t column) {
    begin_path(picture->run, "wash ink");
    for (size_t row = first; row < about->common.data->n_rows; row++)
        if (!isnan(value_at(&about->common, row, column)))
            add_mark(picture->run->out, 0, x_at(picture, place_of(about, row)),
                     y_at(picture, value_at(&about->common, row, column)));
    end_path(picture->run);
}

static void chart_forecast(const tracks *about, size_t first, const mkv_interval *intervals, size_t n_steps,
                           size_t column) {
    job *run = about->common.run;
    size_t n_rows = about->common.data->n_rows, width = about->common.data->n_columns;
    slice *slices = allocate(run, n_steps, sizeof *slices);
    range span = NO_RANGE;
    for (size_t row = first; row < n_rows; row++)
        cover(&span, value_at(&about->common, row, column));
    for (size_t step = 0; step < n_steps; step++, intervals += width) {
        mkv_interval own = intervals[column];
        slices[step] =
            (slice){about->time == MKV_NOWHERE ? (double)(n_rows + step) : intervals[about->time].mean,
                    isfinite(own.lower + own.upper) ? (range){own.lower, own.upper} : NO_RANGE,
                    {own.mean, own.mean}};
        cover(&span, own.lower);
        cover(&span, own.upper);
    }
    fprintf(run->out, "<h3>%s</h3>\n", column_title(&about->common, column));
    chart picture = begin_chart(run, WIDE, 180, "The last steps, and the forecast");
    picture.x = padded((range){first < n_rows ? place_of(about, first) : slices->x, slices[n_steps - 1].x});
    picture.y = padded(span);
    draw_y_axis(&picture);
    draw_history(about, &picture, first, column);
    draw_belief(&picture, slices, n_steps);
    if (n_steps == 1)
        draw_line(&picture, "line thick c0", (range){slices->x, slices->x}, slices->band);
    if (first + 1 < n_rows)
        label_row(&about->common, &picture, place_of(about, first), first);
    if (first < n_rows)
        label_row(&about->common, &picture, place_of(about, n_rows - 1), n_rows - 1);
    draw_text(run, picture.right, picture.bottom + 17, "end", formatted(run, "+%zu", n_steps));
    end_chart(&picture, WIDE);
}

static mkv_status report_ahead(const tracks *about) {
    job *run = about->common.run;
    const mkv_data *data = about->common.data;
    size_t last = data->n_sequences - 1, length = data->lengths[last], width = data->n_columns;
    begin_section(run, "What comes next",
                  formatted(run, "The forecast %s, with the parameters taken as known. The band holds %g%%.",
                            last > 0 ? "for the last sequence" : "from the end of the data",
                            100 * run->given.level));
    mkv_horizon horizon;
    mkv_status status = choose_horizon(run, MOST_STEPS, &horizon);
    if (status)
        return status;
    mkv_interval *intervals = allocate(run, horizon.n_steps, width * sizeof *intervals);
    mkv_data sequence = {data->values + (data->n_rows - length) * width, length, width};
    if ((status = mkv_system_forecast(run->system, &sequence, &run->tracking, &horizon, nullptr, intervals,
                                      &run->error)))
        return explain_no_forecast(&about->common, status);
    for (size_t i = 0; i < about->common.n_drawn; i++)
        chart_forecast(about, data->n_rows - (length < SHOWN_HISTORY ? length : SHOWN_HISTORY), intervals,
                       horizon.n_steps, i);
    return MKV_OK;
}

static void introduce(const tracks *about, double log_likelihood) {
    static const char *const methods[] = {[MKV_KALMAN] = "the Kalman",
                                          [MKV_EXTENDED] = "the extended Kalman",
                                          [MKV_UNSCENTED] = "the unscented Kalman",
                                          [MKV_PARTICLE] = "a particle"};
    job *run = about->common.run;
    size_t n_sequences = about->common.data->n_sequences, n = about->common.n_states;
    begin_page(run, formatted(run, "Hidden states of %s", file_title(run->given.data_path)));
    fprintf(run->out, "<p>%s steps%s under %s, followed by %s filter. The log-likelihood is %.2f.",
            count_text(run, count_steps(run)),
            n_sequences > 1 ? formatted(run, " in %s sequences", count_text(run, n_sequences)) : "",
            escaped(run, file_title(run->given.model_path)),
            methods[mkv_system_method(run->system, &run->tracking)], log_likelihood);
    if (n > MOST_DRAWN_STATES || about->common.n_drawn < mkv_system_n_observed(run->system))
        fprintf(run->out, " At most the first %d states and %d columns are drawn.", MOST_DRAWN_STATES,
                MOST_DRAWN_COLUMNS);
    fputs("</p>\n", run->out);
}

mkv_status track_report(job *run) {
    const mkv_data *data = &run->observations.data;
    tracks about = {{run, data, count_states(run), .is_first = mark_first_rows(run)},
                    .z = normal_quantile((1 + run->given.level) / 2),
                    .time = data->n_sequences == 1 ? time_column_of(run) : MKV_NOWHERE};
    for (report *common = &about.common;
         common->n_drawn < mkv_system_n_observed(run->system) && common->n_drawn < MOST_DRAWN_COLUMNS;
         common->n_drawn++)
        common->drawn[common->n_drawn] = common->n_drawn;
    double log_likelihood;
    mkv_status status = smooth_beliefs(run, true, &about.smoothed);
    run->tracking.notes = nullptr; /* later passes would only repeat them */
    if (status || (status = placed(run, mkv_system_score(run->system, data, &run->tracking, &log_likelihood,
                                                         nullptr, &run->error))))
        return status;
    introduce(&about, log_likelihood);
    static mkv_status (*const own_sections[])(const tracks *) = {report_states, report_ahead};
    static mkv_status (*const common_sections[])(const report *) = {report_residuals, report_parameters};
    for (size_t i = 0; i < sizeof own_sections / sizeof *own_sections && !status; i++) {
        status = own_sections[i](&about);
        end_section(run);
    }
    for (size_t i = 0; i < sizeof common_sections / sizeof *common_sections && !status; i++) {
        status = common_sections[i](&about.common);
        end_section(run);
    }
    end_page(run);
    clear_progress();
    return status;
}
