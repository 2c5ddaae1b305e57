/* A model's states and moves, for Graphviz. */
#include "cli.h"

/* A fit leaves what never happened at a trace above zero. */
constexpr double LEAST_MOVE = 1e-9;

/* Within quotes Graphviz still reads backslashes and entities. */
static void write_label(const char *text, FILE *out) {
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', out);
        fputc(*text, out);
        fputs(*text == '&' ? "amp;" : "", out);
    }
}

static void write_move(const job *run, size_t from, size_t to, double probability) {
    if (probability >= LEAST_MOVE)
        fprintf(run->out, "  n%zu -> n%zu [label=\"%.4g\", penwidth=%.1f]\n", from, to, probability,
                0.7 + 2.3 * probability);
}

mkv_status print_graphviz(job *run) {
    const mkv_model *model = run->model;
    size_t n = mkv_model_n_states(model);
    const char *caveat = transitions_caveat(run);
    if (!caveat)
        return mkv_fail(&run->error, MKV_BAD_MODEL,
                        "the transitions come with the data, so there are none to draw");
    if (n > MKV_MAX_DENSE_STATES)
        return mkv_fail(&run->error, MKV_BAD_MODEL, "a drawing is limited to %d states",
                        MKV_MAX_DENSE_STATES);
    const double *end = mkv_model_field(model, 0, "end", nullptr);
    fprintf(
        run->out,
        "digraph model {\n  rankdir=LR\n  label=\"The chance of each move%s\"\n  start [shape=plaintext]\n%s",
        caveat, end ? "  end [shape=plaintext]\n" : "");
    for (size_t k = 0; k < n; k++) {
        fprintf(run->out, "  n%zu [label=\"", k);
        write_label(printable(run, mkv_model_states(model)[k]), run->out);
        fputs("\"]\n", run->out);
        if (mkv_model_start(model)[k] >= LEAST_MOVE)
            fprintf(run->out, "  start -> n%zu [label=\"%.4g\", style=dashed]\n", k,
                    mkv_model_start(model)[k]);
        if (end && end[k] >= LEAST_MOVE)
            fprintf(run->out, "  n%zu -> end [label=\"%.4g\", style=dashed]\n", k, end[k]);
        for (size_t to = 0; to < n; to++)
            write_move(run, k, to, mkv_model_transition(model, k, to));
    }
    fputs("}\n", run->out);
    return MKV_OK;
}
