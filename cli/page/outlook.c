/* The forecast for the last sequence. */
#include "report.h"

constexpr int USUAL_STEPS = 20;
constexpr int MOST_STEPS = 1000;
constexpr int SHOWN_HISTORY = 80;
constexpr int MOST_LISTED_STEPS = 10;

typedef struct {
    const report *about;
    size_t n_steps, n_history;
    double *states;
    mkv_interval *outer, *inner; /* [step][column], at the level asked for and at a half */
} outlook;

static void draw_band(const outlook *ahead, const chart *picture, const mkv_interval *intervals) {
    size_t stride = ahead->about->data->n_columns, n = ahead->n_steps;
    double first = (double)ahead->about->data->n_rows;
    begin_path(picture->run, "tint ink");
    for (size_t i = 0; i < 2 * n; i++) {
        size_t step = i < n ? i : 2 * n - 1 - i;
        double y = i < n ? intervals[step * stride].upper : intervals[step * stride].lower,
               side = i < n ? -0.5 : 0.5;
        trace(picture, i == 0, first + (double)step + side, y);
        trace(picture, false, first + (double)step - side, y);
    }
    end_path(picture->run);
}

static void chart_numbers(const outlook *ahead, size_t column) {
    const report *about = ahead->about;
    job *run = about->run;
    size_t n_rows = about->data->n_rows, width = about->data->n_columns;
    series history = {about->data->values + column, width, n_rows - ahead->n_history, ahead->n_history};
    range span = NO_RANGE;
    for (size_t row = history.first; row < n_rows; row++)
        cover(&span, value_at(about, row, column));
    for (size_t step = 0; step < ahead->n_steps; step++) {
        cover(&span, ahead->outer[step * width + column].lower);
        cover(&span, ahead->outer[step * width + column].upper);
    }
    fprintf(run->out, "<h3>%s</h3>\n", column_title(about, column));
    chart picture = begin_chart(run, WIDE, 200, "The last steps, and the forecast");
    picture.x = (range){(double)history.first - 0.5, (double)(n_rows + ahead->n_steps) - 0.5};
    picture.y = padded(span);
    draw_y_axis(&picture);
    draw_series(about, &picture, history);
    draw_band(ahead, &picture, ahead->outer + column);
    draw_band(ahead, &picture, ahead->inner + column);
    begin_path(run, "line thick ink");
    for (size_t step = 0; step < ahead->n_steps; step++) {
        double mean = ahead->outer[step * width + column].mean;
        trace(&picture, step == 0, (double)(n_rows + step) - 0.5, mean);
        trace(&picture, false, (double)(n_rows + step) + 0.5, mean);
    }
    end_path(run);
    if (history.count > 1)
        draw_text(run, x_at(&picture, (double)history.first), picture.bottom + 17, "middle",
                  time_of(about, history.first));
    if (history.count > 0)
        draw_text(run, x_at(&picture, (double)n_rows - 1), picture.bottom + 17, "end",
                  time_of(about, n_rows - 1));
    draw_text(run, picture.right, picture.bottom + 17, "end", formatted(run, "+%zu", ahead->n_steps));
    end_chart(&picture, WIDE);
}

/* The first few steps, then ever fewer, and the last. Counts from 0. */
static size_t list_steps(size_t n_steps, size_t steps[MOST_LISTED_STEPS]) {
    static const size_t usual[MOST_LISTED_STEPS - 1] = {1, 2, 3, 5, 10, 20, 50, 100, 200};
    size_t count = 0;
    for (; count + 1 < MOST_LISTED_STEPS && usual[count] < n_steps; count++)
        steps[count] = usual[count] - 1;
    steps[count] = n_steps - 1;
    return count + 1;
}

static void list_symbols(const outlook *ahead, size_t column, const size_t *steps, size_t n_listed) {
    job *run = ahead->about->run;
    const mkv_column *about = column_of(ahead->about, column);
    double *chances = allocate(run, n_listed, about->n_symbols * sizeof *chances);
    for (size_t i = 0; i < n_listed; i++)
        mkv_expect_symbols(run->model, ahead->states + steps[i] * ahead->about->n_states, column,
                           chances + i * about->n_symbols, nullptr);
    symbol_choice choice = choose_symbols(ahead->about, column);
    for (const size_t *symbol = choice.symbols; symbol < choice.symbols + choice.count; symbol++) {
        fprintf(run->out, "\n<tr><th><bdi>%s</bdi> is <bdi>%s</bdi>", clipped(run, about->name, 30),
                clipped(run, about->symbols[*symbol], 30));
        for (size_t i = 0; i < n_listed; i++)
            fprintf(run->out, "<td>%s", percent_text(run, chances[i * about->n_symbols + *symbol]));
    }
}

static void list_chances(const outlook *ahead) {
    const report *about = ahead->about;
    job *run = about->run;
    size_t steps[MOST_LISTED_STEPS], n_listed = list_steps(ahead->n_steps, steps);
    fputs("<div class=\"scroll\"><table id=\"forecast\"><thead><tr><th>steps ahead", run->out);
    for (size_t i = 0; i < n_listed; i++)
        fprintf(run->out, "<th>%zu", steps[i] + 1);
    fputs("<tbody>", run->out);
    for (const size_t *state = about->coloured; state < about->coloured + about->n_coloured; state++) {
        fprintf(run->out, "\n<tr><th>%s", label_of_state(about, *state));
        for (size_t i = 0; i < n_listed; i++)
            fprintf(run->out, "<td>%s",
                    percent_text(run, ahead->states[steps[i] * about->n_states + *state]));
    }
    for (size_t i = 0; i < about->n_drawn; i++)
        if (!holds_numbers(column_of(about, about->drawn[i])))
            list_symbols(ahead, about->drawn[i], steps, n_listed);
    fputs("\n</table></div>\n", run->out);
}

mkv_status choose_horizon(job *run, size_t most_steps, mkv_horizon *horizon) {
    *horizon = (mkv_horizon){run->given.steps ? run->given.steps : USUAL_STEPS, run->given.level};
    mkv_status status = run->given.future ? read_future(run, horizon) : MKV_OK;
    if (status)
        return status;
    if (horizon->future)
        horizon->future += (run->observations.data.n_sequences - 1) * horizon->n_steps * count_columns(run);
    if (horizon->n_steps > most_steps) {
        note("note: the page draws only %zu of the %zu steps ahead (markovia forecast writes them all)",
             most_steps, horizon->n_steps);
        horizon->n_steps = most_steps;
    }
    return MKV_OK;
}

mkv_status explain_no_forecast(const report *about, mkv_status status) {
    job *run = about->run;
    return blame_future(run, status) && run->given.future ? status : explain_absence(about, status);
}

static mkv_status look_ahead(outlook *ahead, mkv_horizon horizon) {
    job *run = ahead->about->run;
    const mkv_data *data = ahead->about->data;
    size_t last = data->n_sequences - 1, first = data->n_rows - data->lengths[last], width = data->n_columns;
    mkv_data sequence = {data->values + first * width, data->lengths[last], width,
                         .labels = data->labels ? data->labels + first : nullptr};
    ahead->n_steps = horizon.n_steps;
    ahead->n_history = sequence.n_rows < SHOWN_HISTORY ? sequence.n_rows : SHOWN_HISTORY;
    ahead->states = allocate(run, horizon.n_steps, ahead->about->n_states * sizeof(double));
    ahead->outer = allocate(run, horizon.n_steps, width * sizeof(mkv_interval));
    ahead->inner = allocate(run, horizon.n_steps, width * sizeof(mkv_interval));
    mkv_status status = mkv_forecast(run->model, &sequence, &run->options, &horizon, ahead->states,
                                     ahead->outer, &run->error);
    horizon.level = 0.5;
    return status ? status
                  : mkv_forecast(run->model, &sequence, &run->options, &horizon, ahead->states, ahead->inner,
                                 &run->error);
}

mkv_status report_forecast(const report *about) {
    job *run = about->run;
    bool has_numbers = false;
    for (size_t i = 0; i < about->n_drawn; i++)
        has_numbers |= holds_numbers(column_of(about, about->drawn[i]));
    begin_section(
        run, "What comes next",
        formatted(run, "The forecast %s, with the parameters taken as known.%s",
                  about->data->n_sequences > 1 ? "for the last sequence" : "from the end of the data",
                  has_numbers ? formatted(run, " The line is the mean, and the bands hold 50%% and %g%%.",
                                          100 * run->given.level)
                              : ""));
    mkv_horizon horizon;
    mkv_status status = choose_horizon(run, MOST_STEPS, &horizon);
    outlook ahead = {about};
    if (status)
        return status;
    /* Covariates that drive only the moves are known for one step. */
    if ((status = look_ahead(&ahead, horizon)) == MKV_BAD_DATA && !run->given.steps && !run->given.future)
        status = look_ahead(&ahead, (mkv_horizon){1, run->given.level});
    if (status)
        return explain_no_forecast(about, status);
    for (size_t i = 0; i < about->n_drawn; i++)
        if (holds_numbers(column_of(about, about->drawn[i])))
            chart_numbers(&ahead, about->drawn[i]);
    list_chances(&ahead);
    return MKV_OK;
}
