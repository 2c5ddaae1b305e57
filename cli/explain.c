/* The trellis as one works it on paper. Every result comes from the engine; this only lays out the sums. */
#include "lesson.h"
#include "page/page.h"
#include "print.h"

constexpr int MOST_STEPS = 200;
constexpr int MOST_STATES = 12;
constexpr int MOST_COLUMNS = 12;

const char *probability_from_log(const lesson *work, double logarithm) {
    if (fabs(logarithm) < 700 || isinf(logarithm))
        return formatted(work->run, "%.7g", exp(logarithm));
    double exponent = floor(logarithm / M_LN10);
    return formatted(work->run, "%.7ge%+.0f", pow(10, logarithm / M_LN10 - exponent), exponent);
}

const char *observation_at(const lesson *work, size_t t) {
    const mkv_data *data = &work->run->observations.data;
    const char *text = "";
    for (size_t c = 0; c < data->n_columns && c < MOST_COLUMNS; c++) {
        const mkv_column *column = &mkv_model_columns(work->run->model)[c];
        double value = data->values[t * data->n_columns + c];
        const char *cell = isnan(value)                  ? "missing"
                           : column->kind == MKV_SYMBOLS ? column->symbols[(size_t)value]
                                                         : formatted(work->run, "%.10g", value);
        text = formatted(work->run, "%s%s%s", text, c ? ", " : "", cell);
    }
    return data->n_columns > MOST_COLUMNS ? formatted(work->run, "%s, ...", text) : text;
}

/* What flows into a cell, before its emission. */
static const char *inflow(const lesson *work, size_t t, size_t state, bool is_best) {
    if (t == 0)
        return probability_from_log(work, log(mkv_model_start(work->run->model)[state]));
    const char *terms = "";
    for (size_t from = 0; from < work->n_states; from++) {
        const mkv_trellis_cell *before = cell_at(work, t - 1, from);
        if (log_move(work, from, state) > -INFINITY)
            terms = formatted(work->run, "%s%s%s × %s", terms,
                              !*terms   ? ""
                              : is_best ? ", "
                                        : " + ",
                              probability_from_log(work, is_best ? before->log_best : before->log_forward),
                              probability_from_log(work, log_move(work, from, state)));
    }
    return *terms ? formatted(work->run, "%s(%s)", is_best ? "max" : "", terms) : "0";
}

const char *arithmetic_of(const lesson *work, size_t t, size_t state, bool is_best) {
    return formatted(work->run, "%s × %s", inflow(work, t, state, is_best),
                     probability_from_log(work, cell_at(work, t, state)->log_emission));
}

static void begin_part(const lesson *work, const char *name, const char *question, const char *explanation) {
    if (work->is_page)
        begin_section(work->run, question, explanation);
    else
        fprintf(work->run->out, "%s%s\n%s\n", name, question, explanation);
}

static void say(const lesson *work, const char *text) {
    if (work->is_page)
        fprintf(work->run->out, "<p>%s</p>\n", escaped(work->run, text));
    else
        fprintf(work->run->out, "%s\n", printable(work->run, text));
}

static void print_table(const lesson *work, bool is_best) {
    grid table = grid_new(work->run, work->n_steps * work->n_states, 5);
    table.is_prose = true;
    for (size_t t = 0; t < work->n_steps; t++)
        for (size_t k = 0; k < work->n_states; k++) {
            const mkv_trellis_cell *cell = cell_at(work, t, k);
            grid_add(&table, k ? "" : formatted(work->run, "step %zu: %s", t + 1, observation_at(work, t)));
            grid_add(&table, work->states[k]);
            grid_add(&table, arithmetic_of(work, t, k, is_best));
            grid_add(&table,
                     formatted(work->run, "= %s",
                               probability_from_log(work, is_best ? cell->log_best : cell->log_forward)));
            grid_add(&table, is_best && cell->came_from != MKV_NOWHERE
                                 ? formatted(work->run, "← %s", work->states[cell->came_from])
                                 : "");
        }
    grid_print(&table);
}

/* With no path, it is the forward table. */
static void show_table(const lesson *work, const size_t *path) {
    if (work->is_page) {
        draw_trellis(work, path);
        return;
    }
    fputc('\n', work->run->out);
    print_table(work, path != nullptr);
    fputc('\n', work->run->out);
}

static void print_forward(const lesson *work, double log_likelihood) {
    job *run = work->run;
    begin_part(
        work, "FORWARD. ", "How likely is the data?",
        formatted(run,
                  "A cell is the probability of the data so far, ending in its state, over all paths.\n"
                  "It is start × emission at first, then (the sum of earlier cell × transition) × emission.\n"
                  "For a column of real numbers, an emission is a density.%s",
                  work->is_page
                      ? " A line is as wide as its share of the sum. Point at a cell for its arithmetic."
                      : ""));
    show_table(work, nullptr);
    const char *sum = "";
    for (size_t k = 0; k < work->n_states; k++)
        sum = formatted(run, "%s%s%s", sum, k ? " + " : "",
                        probability_from_log(work, cell_at(work, work->n_steps - 1, k)->log_forward));
    say(work, formatted(run, "The likelihood is the sum of the last cells: %s = %s (log %.7g).", sum,
                        probability_from_log(work, log_likelihood), log_likelihood));
}

static const char *spell_out(const lesson *work, const size_t *path) {
    const char *text = work->states[path[0]];
    for (size_t t = 1; t < work->n_steps; t++)
        text = formatted(work->run, "%s, %s", text, work->states[path[t]]);
    return text;
}

static void print_viterbi(const lesson *work, const size_t *path, double log_probability) {
    job *run = work->run;
    begin_part(work, "\nVITERBI. ", "Which path is the most likely?",
               "The same table with max in place of the sum. Each cell points back to the state that won.");
    show_table(work, path);
    say(work, formatted(run, "Take the largest last cell and follow the pointers back: %s.",
                        spell_out(work, path)));
    say(work, formatted(run, "The probability of this path with the data is %s (log %.7g).",
                        probability_from_log(work, log_probability), log_probability));
}

static const char *verdict(const lesson *work, const size_t *path, const size_t *best, double best_log) {
    job *run = work->run;
    double log_probability = log(mkv_model_start(run->model)[path[0]]);
    const char *differences = "";
    if (log_probability == -INFINITY)
        return formatted(run, "Impossible: no path starts in %s.", work->states[path[0]]);
    for (size_t t = 0; t < work->n_steps; t++) {
        double move = t ? log_move(work, path[t - 1], path[t]) : 0;
        if (move == -INFINITY)
            return formatted(run, "Impossible: at step %zu it moves from %s to %s, which the model forbids.",
                             t + 1, work->states[path[t - 1]], work->states[path[t]]);
        log_probability += move + cell_at(work, t, path[t])->log_emission;
        if (path[t] != best[t])
            differences = formatted(run, "%s%s%zu", differences, *differences ? ", " : "", t + 1);
    }
    if (!*differences)
        return "Here that is the best path.";
    if (log_probability > best_log - 1e-9)
        return "That is another path, but it ties with the best.";
    return formatted(run, "Wrong at step%s %s: its probability is %s, against %s for the best path.",
                     strchr(differences, ',') ? "s" : "", differences,
                     probability_from_log(work, log_probability), probability_from_log(work, best_log));
}

static void print_shortcuts(const lesson *work, const double *posterior, const size_t *best,
                            double best_log) {
    static const char *const ways[] = {"its own observation (the largest emission)",
                                       "the data so far (the largest forward cell)",
                                       "all the data (smoothing)"};
    size_t *path = allocate(work->run, work->n_steps, sizeof *path);
    begin_part(work, "\nSHORTCUTS. ", "Why not take the best state at each step?",
               "States that are each the best alone need not make a good path, since nothing weighs the "
               "moves between them.");
    for (size_t way = 0; way < 3; way++) {
        for (size_t t = 0; t < work->n_steps; t++) {
            double top = -INFINITY;
            for (size_t k = 0; k < work->n_states; k++) {
                const mkv_trellis_cell *cell = cell_at(work, t, k);
                double merit =
                    (double[]){cell->log_emission, cell->log_forward, posterior[t * work->n_states + k]}[way];
                path[t] = merit > top ? k : path[t];
                top = fmax(top, merit);
            }
        }
        fputc('\n', work->run->out);
        say(work, formatted(work->run, "  Judging each step by %s: %s", ways[way], spell_out(work, path)));
        say(work, formatted(work->run, "  %s", verdict(work, path, best, best_log)));
    }
}

static void end_part(const lesson *work) {
    if (work->is_page)
        end_section(work->run);
}

mkv_status run_explain(job *run) {
    const mkv_data *data = &run->observations.data;
    lesson work = {run, data->n_rows, mkv_model_n_states(run->model), mkv_model_states(run->model),
                   .is_page = run->given.html || output_ends_in(run, ".html")};
    if (work.n_steps > MOST_STEPS || work.n_states > MOST_STATES || data->n_sequences > 1)
        return mkv_fail(&run->error, MKV_BAD_DATA,
                        "explain takes one sequence of up to %d steps, and up to %d states; this is %zu, of "
                        "%zu steps, with %zu states",
                        MOST_STEPS, MOST_STATES, data->n_sequences, work.n_steps, work.n_states);
    mkv_trellis_cell *cells = allocate(run, work.n_steps * work.n_states, sizeof *cells);
    double log_likelihood, log_probability,
        *posterior = allocate(run, work.n_steps * work.n_states, sizeof *posterior);
    size_t *path = allocate(run, work.n_steps, sizeof *path);
    mkv_status status = mkv_trellis(run->model, data, cells, &run->error);
    if (status || (status = mkv_score(run->model, data, nullptr, &log_likelihood, nullptr, &run->error)))
        return placed(run, status);
    work.cells = cells;
    if (work.is_page)
        begin_page(run, formatted(run, "The trellis of %s", file_title(run->given.data_path)));
    /* An impossible sequence still gets its forward table, which shows where every cell falls to zero. */
    print_forward(&work, log_likelihood);
    end_part(&work);
    status = mkv_decode(run->model, data, nullptr, path, &log_probability, &run->error);
    if (status || (status = mkv_smooth(run->model, data, nullptr, posterior, &run->error)))
        return placed(run, status);
    print_viterbi(&work, path, log_probability);
    end_part(&work);
    print_shortcuts(&work, posterior, path, log_probability);
    end_part(&work);
    if (work.is_page)
        end_page(run);
    return MKV_OK;
}
