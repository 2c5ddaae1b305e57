/* The trellis as one works it on paper. Every result comes from the engine; this only lays out the sums. */
#include "print.h"

#include <math.h>

enum { MOST_STEPS = 200, MOST_STATES = 12 };

typedef struct {
    job *run;
    size_t n_steps, n_states;
    const char *const *states;
    const mkv_trellis_cell *cells;
} lesson;

static const mkv_trellis_cell *cell_at(const lesson *work, size_t t, size_t state) {
    return &work->cells[t * work->n_states + state];
}

/* From its logarithm, so that a number too small for a double still prints. */
static const char *number(const lesson *work, double logarithm) {
    if (fabs(logarithm) < 700 || isinf(logarithm))
        return formatted(work->run, "%.7g", exp(logarithm));
    double exponent = floor(logarithm / M_LN10);
    return formatted(work->run, "%.7ge%+.0f", pow(10, logarithm / M_LN10 - exponent), exponent);
}

static double log_move(const lesson *work, size_t from, size_t to) {
    return log(mkv_model_transition(work->run->model, from, to));
}

static const char *observation_at(const lesson *work, size_t t) {
    const mkv_data *data = &work->run->observations.data;
    const char *text = "";
    for (size_t c = 0; c < data->n_columns; c++) {
        const mkv_column *column = &mkv_model_columns(work->run->model)[c];
        double value = data->values[t * data->n_columns + c];
        const char *cell = isnan(value)                  ? "missing"
                           : column->kind == MKV_SYMBOLS ? column->symbols[(size_t)value]
                                                         : formatted(work->run, "%.10g", value);
        text = formatted(work->run, "%s%s%s", text, c ? ", " : "", cell);
    }
    return text;
}

/* What flows into a cell, before its emission. */
static const char *inflow(const lesson *work, size_t t, size_t state, bool is_best) {
    if (t == 0)
        return number(work, log(mkv_model_start(work->run->model)[state]));
    const char *terms = "";
    for (size_t from = 0; from < work->n_states; from++) {
        const mkv_trellis_cell *before = cell_at(work, t - 1, from);
        if (log_move(work, from, state) > -INFINITY)
            terms = formatted(work->run, "%s%s%s × %s", terms,
                              !*terms   ? ""
                              : is_best ? ", "
                                        : " + ",
                              number(work, is_best ? before->log_best : before->log_forward),
                              number(work, log_move(work, from, state)));
    }
    return *terms ? formatted(work->run, "%s(%s)", is_best ? "max" : "", terms) : "0";
}

static void print_table(const lesson *work, bool is_best) {
    grid table = grid_new(work->run, work->n_steps * work->n_states, 5);
    table.is_prose = true;
    for (size_t t = 0; t < work->n_steps; t++)
        for (size_t k = 0; k < work->n_states; k++) {
            const mkv_trellis_cell *cell = cell_at(work, t, k);
            grid_add(&table, k ? "" : formatted(work->run, "step %zu: %s", t + 1, observation_at(work, t)));
            grid_add(&table, work->states[k]);
            grid_add(&table, formatted(work->run, "%s × %s", inflow(work, t, k, is_best),
                                       number(work, cell->log_emission)));
            grid_add(&table, formatted(work->run, "= %s",
                                       number(work, is_best ? cell->log_best : cell->log_forward)));
            grid_add(&table, is_best && cell->came_from != MKV_NOWHERE
                                 ? formatted(work->run, "← %s", work->states[cell->came_from])
                                 : "");
        }
    grid_print(&table);
}

static void print_forward(const lesson *work, double log_likelihood) {
    FILE *out = work->run->out;
    fputs("FORWARD: how likely is the data?\n"
          "A cell is the probability of the data so far, ending in its state, over all paths.\n"
          "It is start × emission at first, then (the sum of earlier cell × transition) × emission.\n"
          "For a column of real numbers, an emission is a density.\n\n",
          out);
    print_table(work, false);
    fputs("\nThe likelihood is the sum of the last cells: ", out);
    for (size_t k = 0; k < work->n_states; k++)
        fprintf(out, "%s%s", k ? " + " : "", number(work, cell_at(work, work->n_steps - 1, k)->log_forward));
    fprintf(out, " = %s (log %.7g).\n", number(work, log_likelihood), log_likelihood);
}

static const char *spell_out(const lesson *work, const size_t *path) {
    const char *text = work->states[path[0]];
    for (size_t t = 1; t < work->n_steps; t++)
        text = formatted(work->run, "%s, %s", text, work->states[path[t]]);
    return text;
}

static void print_viterbi(const lesson *work, const size_t *path, double log_probability) {
    fputs("\nVITERBI: which path is the most likely?\n"
          "The same table with max in place of the sum. The arrow points back to the state that won.\n\n",
          work->run->out);
    print_table(work, true);
    fprintf(work->run->out,
            "\nTake the largest last cell and follow the arrows back: %s.\n"
            "The probability of this path with the data is %s (log %.7g).\n",
            spell_out(work, path), number(work, log_probability), log_probability);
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
                     strchr(differences, ',') ? "s" : "", differences, number(work, log_probability),
                     number(work, best_log));
}

static void print_shortcuts(const lesson *work, const double *posterior, const size_t *best,
                            double best_log) {
    static const char *const ways[] = {"its own observation (the largest emission)",
                                       "the data so far (the largest forward cell)",
                                       "all the data (smoothing)"};
    size_t *path = allocate(work->run, work->n_steps, sizeof *path);
    fputs("\nWHY NOT TAKE THE BEST STATE AT EACH STEP?\n"
          "States that are each the best alone need not make a good path, since nothing weighs the moves "
          "between them.\n",
          work->run->out);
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
        fprintf(work->run->out, "\n  Judging each step by %s: %s\n  %s\n", ways[way], spell_out(work, path),
                verdict(work, path, best, best_log));
    }
}

mkv_status run_explain(job *run) {
    const mkv_data *data = &run->observations.data;
    lesson work = {run, data->n_rows, mkv_model_n_states(run->model), mkv_model_states(run->model), NULL};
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
    if (status || (status = mkv_score(run->model, data, NULL, &log_likelihood, NULL, &run->error)))
        return placed(run, status);
    work.cells = cells;
    /* An impossible sequence still gets its forward table, which shows where every cell falls to zero. */
    print_forward(&work, log_likelihood);
    status = mkv_decode(run->model, data, NULL, path, &log_probability, &run->error);
    if (status || (status = mkv_smooth(run->model, data, NULL, posterior, &run->error)))
        return placed(run, status);
    print_viterbi(&work, path, log_probability);
    print_shortcuts(&work, posterior, path, log_probability);
    return MKV_OK;
}
