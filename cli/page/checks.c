/* Whether the model foresees the data as well as it claims to. */
#include "report.h"

constexpr int N_LAGS = 20;
constexpr int N_QUANTILES = 120;
constexpr int N_CLASSES = 10;
constexpr int MOST_JUDGED_ROWS = 50000;

double normal_quantile(double probability) {
    double low = -10, high = 10;
    while (high - low > 1e-6) {
        double middle = (low + high) / 2;
        if (erfc(-middle / M_SQRT2) / 2 < probability)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static chart begin_check(job *run, const char *caption) {
    fprintf(run->out, "<figure><figcaption>%s</figcaption>\n", caption);
    return begin_chart(run, PANEL, 180, caption);
}

static void end_check(const chart *picture) {
    draw_x_axis(picture);
    end_chart(picture, PANEL);
    fputs("</figure>\n", picture->run->out);
}

/* Ranks are spaced evenly in the normal's quantile, so that the tails keep their points. */
static void draw_quantiles(job *run, const double *sorted, size_t count) {
    chart picture = begin_check(run, "Against the normal's quantiles");
    double reach = fmax(-normal_quantile(0.5 / (double)count), 1);
    picture.x = padded((range){-reach, reach});
    picture.y = padded((range){fmax(fmin(*sorted, -reach), -10), fmin(fmax(sorted[count - 1], reach), 10)});
    draw_y_axis(&picture);
    draw_line(&picture, "line faint dashed", (range){-reach, reach}, (range){-reach, reach});
    begin_path(run, "wash ink");
    for (size_t i = 0, last = MKV_NOWHERE; i <= N_QUANTILES; i++) {
        double share = erfc(reach * (1 - 2.0 * (double)i / N_QUANTILES) / M_SQRT2) / 2;
        size_t rank = (size_t)fmin(share * (double)count, (double)count - 1);
        if (rank != last)
            add_mark(run->out, 0, x_at(&picture, normal_quantile(((double)rank + 0.5) / (double)count)),
                     y_at(&picture, sorted[rank]));
        last = rank;
    }
    end_path(run);
    end_check(&picture);
}

/* Within sequences. `values` is centred in place, and NaN becomes 0. */
static void correlate(const mkv_data *data, double *values, size_t count, double correlations[N_LAGS + 1]) {
    double mean = 0;
    for (size_t row = 0; row < data->n_rows; row++)
        mean += isnan(values[row]) ? 0 : values[row] / (double)count;
    for (size_t row = 0; row < data->n_rows; row++)
        values[row] = isnan(values[row]) ? 0 : values[row] - mean;
    for (size_t s = 0; s < data->n_sequences; values += data->lengths[s++])
        for (size_t t = 0; t < data->lengths[s]; t++)
            for (size_t lag = 0; lag <= N_LAGS && lag <= t; lag++)
                correlations[lag] += values[t] * values[t - lag];
    for (size_t lag = N_LAGS + 1; lag-- > 0;)
        correlations[lag] = *correlations > 0 ? correlations[lag] / *correlations : 0;
}

static void draw_correlations(const report *about, double *values, size_t count, const char *caption) {
    double correlations[N_LAGS + 1] = {}, chance = 1.96 / sqrt((double)count),
                                 reach = fmax(1.5 * chance, 0.05);
    correlate(about->data, values, count, correlations);
    for (size_t lag = 1; lag <= N_LAGS; lag++)
        reach = fmax(reach, fabs(correlations[lag]));
    chart picture = begin_check(about->run, caption);
    picture.x = (range){0.5, N_LAGS + 0.5};
    picture.y = padded((range){-reach, reach});
    draw_y_axis(&picture);
    begin_path(about->run, "wash ink");
    for (size_t lag = 1; lag <= N_LAGS; lag++)
        add_bar(&picture, (double)lag - 0.35, (double)lag + 0.35, correlations[lag]);
    end_path(about->run);
    draw_line(&picture, "line faint dashed", picture.x, (range){chance, chance});
    draw_line(&picture, "line faint dashed", picture.x, (range){-chance, -chance});
    end_check(&picture);
}

/* A residual is infinite for a value that the model all but rules out. */
static void check_numbers(const report *about, const double *residuals, size_t stride, size_t column) {
    job *run = about->run;
    size_t n_rows = about->data->n_rows, count = 0, n_far = 0;
    double *sorted = allocate(run, 3 * n_rows, sizeof *sorted), *values = sorted + n_rows,
           *sizes = values + n_rows;
    double sum = 0, squares = 0;
    for (size_t row = 0; row < n_rows; row++) {
        double residual = residuals[row * stride + column];
        values[row] = residual = isnan(residual) ? NAN : fmin(fmax(residual, -40), 40);
        sizes[row] = fabs(residual);
        if (isnan(residual))
            continue;
        sorted[count++] = residual;
        sum += residual;
        squares += residual * residual;
        n_far += fabs(residual) > 3;
    }
    if (count < 2)
        return;
    qsort(sorted, count, sizeof *sorted, ascending);
    double mean = sum / (double)count;
    fprintf(run->out,
            "<h3>%s</h3>\n<p>The residuals have mean %.2f and sd %.2f, and %s lie beyond ±3. The right model "
            "would give "
            "about 0, 1 and 0.27%%.</p>\n<div class=\"panels\">\n",
            column_title(about, column), round(100 * mean) / 100 + 0.0,
            sqrt(fmax(squares / (double)count - mean * mean, 0)),
            percent_text(run, (double)n_far / (double)count));
    draw_quantiles(run, sorted, count);
    draw_correlations(about, values, count, "Autocorrelation, by lag");
    draw_correlations(about, sizes, count, "Autocorrelation of their sizes");
    fputs("</div>\n", run->out);
}

/* Symbols that were given like chances should come that often. */
static void check_symbols(const report *about, const double *predicted, size_t column) {
    job *run = about->run;
    size_t n_symbols = column_of(about, column)->n_symbols;
    double *chances = allocate(run, n_symbols, sizeof *chances), counts[N_CLASSES] = {},
           claimed[N_CLASSES] = {}, seen[N_CLASSES] = {};
    size_t stride = 1 + about->data->n_rows * n_symbols / (MOST_JUDGED_ROWS * (size_t)MOST_DRAWN_SYMBOLS);
    for (size_t row = 0; row < about->data->n_rows; row += stride) {
        if (isnan(value_at(about, row, column)) || about->path[row] == MKV_NOWHERE ||
            mkv_expect_symbols(run->model, predicted + row * about->n_states, column, chances, nullptr))
            continue;
        for (size_t symbol = 0; symbol < n_symbols; symbol++) {
            size_t class = (size_t)fmin(chances[symbol] * N_CLASSES, N_CLASSES - 1);
            counts[class]++;
            claimed[class] += chances[symbol];
            seen[class] += (double)symbol == value_at(about, row, column);
        }
    }
    fprintf(run->out, "<h3>%s</h3>\n<div class=\"panels\">\n", column_title(about, column));
    chart picture = begin_check(run, "Share of symbols seen, by their chance");
    picture.x = picture.y = padded((range){0, 1});
    draw_y_axis(&picture);
    draw_line(&picture, "line faint dashed", (range){0, 1}, (range){0, 1});
    for (size_t class = 0; class < N_CLASSES; class++) {
        if (counts[class] == 0)
            continue;
        double x = claimed[class] / counts[class], y = seen[class] / counts[class],
               error = 1.96 * sqrt(x * (1 - x) / counts[class]);
        draw_line(&picture, "line ink", (range){x, x}, (range){y - error, y + error});
        begin_path(run, "fill ink");
        add_mark(run->out, 0, x_at(&picture, x), y_at(&picture, y));
        end_path(run);
    }
    end_check(&picture);
    fputs("</div>\n", run->out);
}

mkv_status report_residuals(const report *about) {
    job *run = about->run;
    const mkv_data *data = about->data;
    begin_section(run, "Does the model fit?",
                  "Each step is compared with its forecast from the steps before. Under the right model, "
                  "points follow the "
                  "dashed line, and about one bar in twenty crosses a dashed limit.");
    size_t stride = run->system ? mkv_system_n_observed(run->system) : data->n_columns;
    mkv_surprises found = {
        .predicted = run->system ? nullptr : allocate(run, data->n_rows, about->n_states * sizeof(double)),
        .residuals = allocate(run, data->n_rows, stride * sizeof(double))};
    mkv_status status = run->system
                            ? mkv_system_predict_each(run->system, data, &run->tracking, &found, &run->error)
                            : mkv_predict_each(run->model, data, &run->options, &found, &run->error);
    if (status)
        return explain_absence(about, status);
    for (const size_t *column = about->drawn; column < about->drawn + about->n_drawn; column++) {
        if (holds_numbers(column_of(about, *column)))
            check_numbers(about, found.residuals, stride, *column);
        else
            check_symbols(about, found.predicted, *column);
    }
    return MKV_OK;
}
