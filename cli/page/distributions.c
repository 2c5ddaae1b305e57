/* Each state's distribution, over the data that it explains. */
#include "report.h"

constexpr int MOST_BINS = 36;
constexpr int MOST_POINTS = 3 * MOST_BINS;
constexpr int SORTED_VALUES = 20000;
constexpr int TYPICAL_ROWS = 100;

typedef struct {
    double first_edge, width;
    size_t n_bins, n_points; /* the model's curve may be finer than the bars */
    double observed[MOST_BINS], expected[MOST_POINTS];
} histogram;

static double weight_at(const report *about, size_t row, size_t column, size_t state) {
    return about->path[row] == MKV_NOWHERE || isnan(value_at(about, row, column))
               ? 0
               : about->posterior[row * about->n_states + state];
}

/* A few wild values should not squeeze the rest into one bin. */
static range usual_range(const report *about, size_t column) {
    size_t stride = 1 + about->data->n_rows / SORTED_VALUES, count = 0;
    double *values = allocate(about->run, SORTED_VALUES, sizeof *values);
    for (size_t row = 0; row < about->data->n_rows; row += stride)
        if (!isnan(value_at(about, row, column)))
            values[count++] = value_at(about, row, column);
    qsort(values, count, sizeof *values, ascending);
    return count ? (range){values[count / 500], values[count - 1 - count / 500]} : (range){0, 1};
}

/* States share a scale, unless one would be a sliver on it. */
static range range_for_state(const report *about, size_t column, size_t state, range shared) {
    double total = 0, mean = 0, scatter = 0;
    for (size_t row = 0; row < about->data->n_rows; row++) {
        double weight = weight_at(about, row, column, state), deviation = value_at(about, row, column) - mean;
        if (weight > 0) {
            mean += deviation * weight / (total += weight);
            scatter += weight * deviation * (value_at(about, row, column) - mean);
        }
    }
    double reach = 4 * sqrt(scatter / total);
    bool is_lost = 16 * reach < shared.high - shared.low || mean < shared.low || mean > shared.high;
    return is_lost && reach > 0 ? (range){mean - reach, mean + reach} : shared;
}

static histogram lay_out_bins(const report *about, size_t column, range span) {
    double n_bins = fmin(MOST_BINS, 6 + sqrt((double)about->data->n_rows));
    if (column_of(about, column)->kind == MKV_COUNTS) {
        double first = fmax(floor(span.low), 0), n_values = ceil(span.high) - first + 1,
               width = ceil(n_values / MOST_BINS);
        size_t count = (size_t)ceil(n_values / width);
        return (histogram){first - 0.5, width, count, count};
    }
    span = padded(span);
    return (histogram){span.low, (span.high - span.low) / floor(n_bins), (size_t)n_bins, 3 * (size_t)n_bins};
}

/* Returns the state's whole weight, in or out of the bins. */
static double count_observed(const report *about, size_t column, size_t state, const size_t *place,
                             histogram *bins) {
    double total = 0;
    for (size_t row = 0; row < about->data->n_rows; row++) {
        double weight = weight_at(about, row, column, state), value = value_at(about, row, column);
        if (weight == 0)
            continue;
        double bin = place ? (double)place[(size_t)value] : floor((value - bins->first_edge) / bins->width);
        total += weight;
        if (bin >= 0 && bin < (double)bins->n_bins)
            bins->observed[(size_t)bin] += weight;
    }
    return total;
}

/* A regression's distribution differs from row to row, so it is averaged over rows that are spread evenly
 * through the state's weight. */
static void count_expected(const report *about, size_t column, size_t state, double total, histogram *bins) {
    double *certain = allocate(about->run, about->n_states, sizeof *certain), edges[MOST_POINTS + 1],
           below[MOST_POINTS + 1];
    double fineness = (double)bins->n_points / (double)bins->n_bins;
    double passed = 0, n_taken = 0, n_used = 0;
    certain[state] = 1;
    for (size_t i = 0; i <= bins->n_points; i++)
        edges[i] = bins->first_edge + (double)i * bins->width / fineness;
    for (size_t row = 0; row < about->data->n_rows; row++) {
        passed += weight_at(about, row, column, state) / total * TYPICAL_ROWS;
        double times = floor(passed + 0.5) - n_taken;
        if (!(times > 0))
            continue;
        n_taken += times;
        if (mkv_expect_below(about->run->model, certain, about->data->values + row * about->data->n_columns,
                             column, edges, bins->n_points + 1, below, nullptr) ||
            isnan(*below))
            continue;
        n_used += times;
        for (size_t i = 0; i < bins->n_points; i++)
            bins->expected[i] +=
                (fineness * total * (below[i + 1] - below[i]) - bins->expected[i]) * times / n_used;
    }
}

static chart begin_panel(const report *about, size_t state, const histogram *bins) {
    job *run = about->run;
    fprintf(run->out, "<figure><figcaption>%s</figcaption>\n", label_of_state(about, state));
    chart picture = begin_chart(run, PANEL, 130, "The data in this state, and the model's distribution");
    picture.left = 12;
    picture.top = 16;
    picture.x = (range){bins->first_edge, bins->first_edge + (double)bins->n_bins * bins->width};
    double tallest_bar = 1e-9, peak = 0;
    for (size_t i = 0; i < bins->n_points; i++) {
        tallest_bar = fmax(tallest_bar, bins->observed[i % bins->n_bins]);
        peak = fmax(peak, bins->expected[i]);
    }
    picture.y.high = fmax(tallest_bar, fmin(peak, 1.5 * tallest_bar));
    begin_coloured_path(run, "wash", about->colour_of[state]);
    for (size_t i = 0; i < bins->n_bins; i++)
        add_bar(&picture, picture.x.low + (double)i * bins->width,
                picture.x.low + (double)(i + 1) * bins->width, bins->observed[i]);
    end_path(run);
    return picture;
}

static void end_panel(const chart *picture) {
    end_chart(picture, PANEL);
    fputs("</figure>\n", picture->run->out);
}

static void draw_numbers(const report *about, size_t column, size_t state, range shared) {
    histogram bins = lay_out_bins(about, column, range_for_state(about, column, state, shared));
    count_expected(about, column, state, count_observed(about, column, state, nullptr, &bins), &bins);
    chart picture = begin_panel(about, state, &bins);
    begin_path(about->run, "line thick ink");
    for (size_t i = 0; i < bins.n_points; i++)
        trace(&picture, i == 0,
              bins.first_edge + ((double)i + 0.5) * bins.width * (double)bins.n_bins / (double)bins.n_points,
              bins.expected[i]);
    end_path(about->run);
    draw_x_axis(&picture);
    end_panel(&picture);
}

static void draw_symbols(const report *about, size_t column, size_t state, symbol_choice choice) {
    job *run = about->run;
    histogram bins = {0, 1, choice.count, choice.count};
    double total = count_observed(about, column, state, choice.place, &bins),
           *certain = allocate(run, about->n_states, sizeof *certain),
           *chances = allocate(run, column_of(about, column)->n_symbols, sizeof *chances);
    certain[state] = 1;
    mkv_expect_symbols(run->model, certain, column, chances, nullptr);
    for (size_t i = 0; i < choice.count; i++)
        bins.expected[i] = total * chances[choice.symbols[i]];
    chart picture = begin_panel(about, state, &bins);
    for (size_t i = 0; i < choice.count; i++) {
        draw_line(&picture, "line thick ink", (range){(double)i + 0.1, (double)i + 0.9},
                  (range){bins.expected[i], bins.expected[i]});
        draw_text(
            run, x_at(&picture, (double)i + 0.5), picture.bottom + 17, "middle",
            fitted(run, column_of(about, column)->symbols[choice.symbols[i]], 270 / (double)choice.count));
        if (choice.count <= 5)
            draw_text(run, x_at(&picture, (double)i + 0.5),
                      y_at(&picture, fmax(bins.observed[i], bins.expected[i])) - 4, "middle",
                      percent_text(run, chances[choice.symbols[i]]));
    }
    end_panel(&picture);
}

mkv_status report_distributions(const report *about) {
    job *run = about->run;
    begin_section(
        run, "What each state shows",
        about->n_drawn
            ? "Bars are the data, each step weighted by the state's probability. The line is the model."
            : "The model is given its likelihoods, so it has no distributions to draw.");
    for (const size_t *column = about->drawn; column < about->drawn + about->n_drawn; column++) {
        bool has_numbers = holds_numbers(column_of(about, *column));
        range shared = has_numbers ? usual_range(about, *column) : NO_RANGE;
        symbol_choice choice = has_numbers ? (symbol_choice){} : choose_symbols(about, *column);
        fprintf(run->out, "<h3>%s</h3>\n<div class=\"panels\">\n", column_title(about, *column));
        for (size_t colour = 0; colour < about->n_coloured; colour++) {
            if (has_numbers)
                draw_numbers(about, *column, about->coloured[colour], shared);
            else
                draw_symbols(about, *column, about->coloured[colour], choice);
        }
        fputs("</div>\n", run->out);
    }
    return MKV_OK;
}
