/* What a fit says of its model: warnings, and a summary for a person or as JSON. */
#include "fit.h"
#include "print.h"

static void print_scores_as_json(const job *run, size_t n_states, const mkv_fit_report *report) {
    char numbers[3][MKV_NUMBER_SIZE];
    fprintf(run->out,
            "{\"states\": %zu, \"log_likelihood\": %s, \"aic\": %s, \"bic\": %s, \"iterations\": %zu, "
            "\"converged\": %s, \"parameters\": %zu",
            n_states, json_number(report->log_likelihood, numbers[0]), json_number(report->aic, numbers[1]),
            json_number(report->bic, numbers[2]), report->iterations, report->converged ? "true" : "false",
            report->n_parameters);
}

static void print_json(job *run, const trial_fits *tried) {
    print_scores_as_json(run, count_states(run), tried->best);
    fprintf(run->out, ", \"steps\": %zu, \"starts\": %zu", count_steps(run), tried->best->starts);
    for (size_t i = 0; tried->n_counts > 1 && i < tried->n_counts; i++) {
        fputs(i ? ",\n  " : ", \"candidates\": [\n  ", run->out);
        print_scores_as_json(run, tried->counts[i], &tried->reports[i]);
        fprintf(run->out, ", \"collapsed\": %s}%s",
                tried->reports[i].collapsed_state == MKV_NOWHERE ? "false" : "true",
                i + 1 == tried->n_counts ? "\n]" : "");
    }
    if (run->given.errors) {
        fputs(", \"estimates\": ", run->out);
        print_errors_as_json(run);
    }
    fputs("}\n", run->out);
}

static void print_candidates(job *run, const trial_fits *tried) {
    static const char *const header[] = {"states", "parameters", "log-likelihood", "AIC", "BIC", ""};
    grid table = grid_with_header(run, tried->n_counts, header, sizeof header / sizeof *header);
    for (const mkv_fit_report *report = tried->reports; report < tried->reports + tried->n_counts; report++) {
        grid_add(&table, formatted(run, "%zu", tried->counts[report - tried->reports]));
        grid_add(&table, formatted(run, "%zu", report->n_parameters));
        grid_add(&table, formatted(run, "%.4f", report->log_likelihood));
        grid_add(&table, formatted(run, "%.2f", report->aic));
        grid_add(&table, formatted(run, "%.2f", report->bic));
        grid_add(&table, report == tried->best                    ? "chosen"
                         : report->collapsed_state != MKV_NOWHERE ? "collapsed"
                         : report->converged                      ? ""
                                                                  : "not converged");
    }
    grid_print(&table);
    fputc('\n', run->out);
}

static const char *counted(job *run, size_t count, const char *noun) {
    return formatted(run, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static mkv_status plot_best_path(job *run) {
    const mkv_data *data = &run->observations.data;
    size_t *path = allocate(run, data->n_rows, sizeof *path);
    mkv_status status = placed(run, mkv_decode(run->model, data, &run->options, path, nullptr, &run->error));
    if (!status) {
        fputc('\n', run->out);
        plot_path(run, path);
    }
    return status;
}

static mkv_status print_summary(job *run, const mkv_fit_report *report) {
    const mkv_data *data = &run->observations.data;
    fprintf(run->out, "Fitted %s to %s",
            counted(run, count_states(run), run->system ? "continuous state" : "state"),
            counted(run, count_steps(run), "step"));
    if (run->given.sequence)
        fprintf(run->out, " in %s", counted(run, data->n_sequences, "sequence"));
    fprintf(run->out, ".\n%s %s after %s.\n",
            report->starts > 1 ? formatted(run, "The best of %zu starts", report->starts) : "The fit",
            report->converged ? "converged" : "had not converged",
            counted(run, report->iterations, "iteration"));
    fprintf(run->out, "Log-likelihood %.4f, AIC %.2f, BIC %.2f, with %s.\n\n", report->log_likelihood,
            report->aic, report->bic, counted(run, report->n_parameters, "free parameter"));
    mkv_status status = print_model(run);
    if (!status && run->given.errors)
        print_errors(run);
    return status || !run->given.plot ? status : plot_best_path(run);
}

static void warn(job *run, const trial_fits *tried) {
    if (run->system) {
        mkv_system_fit_warnings(tried->best, &WARNINGS);
        return;
    }
    mkv_fit_warnings(run->model, tried->best, &WARNINGS);
    if (tried->n_counts > 1 && tried->best == tried->reports + tried->n_counts - 1)
        note("note: the most states that were tried did best, so more may do better");
}

mkv_status tell_of_fit(job *run, const trial_fits *tried) {
    warn(run, tried);
    if (run->given.output && !has_output_file(run))
        return MKV_OK;
    mkv_status status = run->given.errors ? find_errors(run) : MKV_OK;
    if (status)
        return status;
    if (run->given.json) {
        print_json(run, tried);
        return MKV_OK;
    }
    if (tried->n_counts > 1)
        print_candidates(run, tried);
    return print_summary(run, tried->best);
}
