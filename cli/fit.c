#include "print.h"
#include "shape.h"

#include <strings.h>

static mkv_status parse_frozen(job *run, unsigned *frozen) {
    static const struct {
        const char *name;
        mkv_part part;
    } parts[] = {{"start", MKV_START}, {"transitions", MKV_TRANSITIONS}, {"emissions", MKV_EMISSIONS}};
    enum { N_PARTS = sizeof parts / sizeof *parts };
    if (run->given.freeze && !run->given.init)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--freeze needs --init, to give the values to hold");
    char *rest = run->given.freeze ? formatted(run, "%s", run->given.freeze) : NULL;
    for (const char *word; (word = strsep(&rest, ", "));) {
        size_t i = 0;
        while (i < N_PARTS && strcasecmp(word, parts[i].name) != 0)
            i++;
        if (i < N_PARTS)
            *frozen |= parts[i].part;
        else if (*word)
            return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                            "--freeze takes start, transitions or emissions, not \"%s\"", word);
    }
    return MKV_OK;
}

static mkv_status fit_from_nothing(job *run, const mkv_fit_options *options, mkv_fit_report *report) {
    mkv_model_spec shape;
    mkv_status status = read_data_and_shape(run, &shape);
    return status ? status
                  : placed(run, mkv_fit(&shape, &run->observations.data, options, &run->model, report,
                                        &run->error));
}

static mkv_status fit_from_model(job *run, const mkv_fit_options *options, mkv_fit_report *report) {
    const settings *given = &run->given;
    if (given->columns.count || given->covariance || given->components || given->transform || given->starts)
        return mkv_fail(
            &run->error, MKV_BAD_ARGUMENT,
            "with --init the model is the only start, and sets the columns, covariance and transform");
    mkv_status status = mkv_model_load(given->init, &NOTES, &run->model, &run->error);
    if (!status && given->states && given->states != mkv_model_n_states(run->model))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--states is %zu, but %s has %zu", given->states,
                        given->init, mkv_model_n_states(run->model));
    if (status || (status = read_data_for_model(run)))
        return status;
    mkv_model *initial = run->model;
    status =
        placed(run, mkv_refit(initial, &run->observations.data, options, &run->model, report, &run->error));
    mkv_model_free(initial);
    return status;
}

static void warn(void *context, const char *text) {
    (void)context;
    note("warning: %s", text);
}

static void print_json(const job *run, const mkv_fit_report *report) {
    char numbers[3][MKV_NUMBER_SIZE];
    fprintf(run->out,
            "{\"states\": %zu, \"log_likelihood\": %s, \"aic\": %s, \"bic\": %s, \"iterations\": %zu, "
            "\"converged\": %s, \"parameters\": %zu, \"steps\": %zu, \"starts\": %zu}\n",
            mkv_model_n_states(run->model), json_number(report->log_likelihood, numbers[0]),
            json_number(report->aic, numbers[1]), json_number(report->bic, numbers[2]), report->iterations,
            report->converged ? "true" : "false", report->n_parameters, run->observations.data.n_rows,
            report->starts);
}

static const char *counted(job *run, size_t count, const char *noun) {
    return formatted(run, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static mkv_status print_summary(job *run, const mkv_fit_report *report) {
    const mkv_data *data = &run->observations.data;
    fprintf(run->out, "Fitted %s to %s", counted(run, mkv_model_n_states(run->model), "state"),
            counted(run, data->n_rows, "step"));
    if (run->given.sequence)
        fprintf(run->out, " in %s", counted(run, data->n_sequences, "sequence"));
    fprintf(run->out, ".\n%s %s after %s.\n",
            report->starts > 1 ? formatted(run, "The best of %zu starts", report->starts) : "The fit",
            report->converged ? "converged" : "had not converged",
            counted(run, report->iterations, "iteration"));
    fprintf(run->out, "Log-likelihood %.4f, AIC %.2f, BIC %.2f, with %s.\n\n", report->log_likelihood,
            report->aic, report->bic, counted(run, report->n_parameters, "free parameter"));
    mkv_status status = print_model(run);
    if (status || !run->given.plot)
        return status;
    fputc('\n', run->out);
    return plot_states(run);
}

/* A long fit should not be lost to a mistyped folder. */
static mkv_status check_writable(job *run) {
    mkv_output trial;
    mkv_status status = mkv_output_open(run->given.output, &trial, &run->error);
    mkv_output_abandon(&trial);
    return status;
}

mkv_status run_fit(job *run) {
    const settings *given = &run->given;
    mkv_fit_options options = mkv_default_fit_options();
    options.run = run->options;
    options.seed = given->seed;
    options.starts = given->starts;
    options.max_iterations = given->max_iterations;
    options.tolerance = given->tolerance;
    mkv_fit_report report = {0};
    mkv_status status = parse_frozen(run, &options.frozen);
    if (!status)
        status = check_writable(run);
    if (!status)
        status = (given->init ? fit_from_model : fit_from_nothing)(run, &options, &report);
    if (!status && given->output)
        status = mkv_model_save(run->model, given->output, &run->error);
    if (status)
        return status;
    mkv_fit_warnings(run->model, &report, &(mkv_notes){warn, NULL});
    if (given->output && strcmp(given->output, "-") == 0)
        return MKV_OK;
    if (!given->json)
        return print_summary(run, &report);
    print_json(run, &report);
    return MKV_OK;
}
