/* Making a sketch, fitting it and saving the model. */
#include "fit.h"

#include "continuous/continuous.h"
#include "guard.h"
#include "shape.h"

#include <markovia/journal.h>

#include <sys/stat.h>

static mkv_status parse_states(job *run, trial_fits *tried) {
    const char *text = run->given.states ? run->given.states : formatted(run, "%d", DEFAULT_STATES);
    char *end;
    size_t fewest = strtoull(text, &end, 10),
           most = strncmp(end, "..", 2) == 0 ? strtoull(end + 2, &end, 10) : fewest;
    if (*end || text[strspn(text, "0123456789.")] || fewest == 0 || most < fewest ||
        most - fewest >= WIDEST_RANGE)
        return mkv_fail(
            &run->error, MKV_BAD_ARGUMENT,
            "--states takes a whole number from 1, or a range of up to %d such as 1..6, not \"%s\"",
            WIDEST_RANGE, text);
    if (most > MKV_MAX_STATES)
        return mkv_fail(&run->error, MKV_BAD_MODEL, "--states is limited to %d, not %s", MKV_MAX_STATES,
                        text);
    tried->n_counts = most - fewest + 1;
    for (size_t i = 0; i < tried->n_counts; i++)
        tried->counts[i] = fewest + i;
    if (tried->n_counts > 1 && (run->given.init || run->given.labels))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "a range of --states does not go with --init or --labels");
    return MKV_OK;
}

static bool shapes_model(const settings *given) {
    return given->columns.count || given->covariance || given->components || given->transform ||
           given->covariates.count || given->lags || given->trials || given->topology || given->end ||
           given->transition_covariates.count || given->transition_columns.count || given->durations ||
           given->longest_stay || given->kind || given->controls.count || given->noise.count ||
           given->sensor || given->angles || given->bearing_from;
}

static mkv_status sketch_from_file(job *run, size_t n_states) {
    const settings *given = &run->given;
    if (shapes_model(given))
        return mkv_fail(
            &run->error, MKV_BAD_ARGUMENT,
            "with --init the file sets the columns, families, transform and form of the transitions");
    mkv_status status = load_model(run, given->init, true);
    if (!status && run->model && given->starts && mkv_model_is_whole(run->model))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "with --init the model is the only start, unless it leaves numbers out");
    if (!status && given->states && n_states != count_states(run))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--states is %zu, but %s has %zu", n_states,
                        given->init, count_states(run));
    return status;
}

mkv_fit_options fit_options_of(job *run) {
    const settings *given = &run->given;
    mkv_fit_options options = mkv_default_fit_options();
    options.run = run->options;
    options.seed = given->seed;
    options.starts = given->starts;
    options.max_iterations = given->max_iterations;
    options.tolerance = given->tolerance;
    options.freeze = given->freeze.items;
    options.n_freeze = given->freeze.count;
    options.pseudocount = given->pseudocount;
    options.stickiness = given->sticky;
    options.ties_start = given->start && strcmp(given->start, "stationary") == 0;
    options.by_viterbi = given->viterbi;
    return options;
}

static mkv_status fit_system(job *run, const mkv_fit_options *options, mkv_fit_report *report) {
    mkv_system *initial = run->system;
    mkv_status status =
        mkv_system_fit(initial, &run->observations.data, options, &run->system, report, &run->error);
    mkv_system_free(initial);
    return placed(run, status);
}

/* Replaces the sketch in the job by the fit. */
static mkv_status fit_sketch(job *run, const mkv_journal *journal, trial_fits *tried) {
    mkv_fit_options options = fit_options_of(run);
    options.keeps_best = true;
    options.journal = journal->context ? journal : nullptr;
    if (run->system)
        return fit_system(run, &options, tried->reports);
    mkv_model *sketch = run->model;
    const mkv_data *data = &run->observations.data;
    mkv_status status = tried->n_counts == 1
                            ? mkv_refit(sketch, data, &options, &run->model, tried->reports, &run->error)
                            : mkv_choose_states(sketch, data, &options, tried->counts, tried->n_counts,
                                                &run->model, tried->reports, &run->error);
    mkv_model_free(sketch);
    if (!status && tried->n_counts > 1)
        tried->best = tried->reports + (count_states(run) - *tried->counts);
    return placed(run, status);
}

/* A long fit should not be lost to a mistyped folder. */
static mkv_status check_writable(job *run) {
    mkv_status status = mkv_output_open(run->given.output, &run->output, &run->error);
    mkv_output_abandon(&run->output);
    return status ? status : mkv_output_open(nullptr, &run->output, &run->error);
}

/* Through the job's own output, which a signal cleans up. */
static mkv_status save_model(job *run, const char *path) {
    mkv_status status = check_not_input(run, path);
    if (status || (status = switch_output(run, path)))
        return status;
    status = run->system ? mkv_system_write(run->system, run->out, &run->error)
                         : mkv_model_write(run->model, run->out, &run->error);
    return status ? status : switch_output(run, nullptr);
}

/* The output's name with another ending, or nullptr if the output is no file. */
static const char *beside_output(job *run, const char *ending) {
    const char *output = run->given.output;
    struct stat existing;
    if (!has_output_file(run) || (stat(output, &existing) == 0 && !S_ISREG(existing.st_mode)))
        return nullptr;
    return formatted(run, "%.*s%s", (int)output_stem_length(run, ".json"), output, ending);
}

/* An unfinished model never takes the place that was meant for the finished one. */
static mkv_status offer_unfinished(job *run, const mkv_fit_report *report) {
    const char *path = beside_output(run, ".interrupted.json");
    run->out = stderr;
    run->given.json = false;
    mkv_status status = path ? save_model(run, path) : print_model(run);
    if (status)
        return status;
    return mkv_fail(&run->error, MKV_CANCELLED,
                    "interrupted: the best model so far, with a log-likelihood of %.4f, is %s",
                    report->log_likelihood,
                    path ? formatted(run, "in %s (%s)", path,
                                     run->system ? "to refine that model, give it to --init"
                                                 : "to resume the search, run the same command again; to "
                                                   "refine only that model, give it to --init")
                         : "shown above (-o would have saved it)");
}

/* Interruptions wait until the model is safe. */
static mkv_status fit_and_save(job *run, trial_fits *tried) {
    const char *journal_path = run->system ? nullptr : beside_output(run, ".journal");
    mkv_journal journal = {};
    if (journal_path && mkv_journal_open(journal_path, &NOTES, &journal, &run->error))
        return run->error.status;
    defer_interruptions(true);
    mkv_status status = fit_sketch(run, &journal, tried);
    if (status == MKV_CANCELLED)
        mkv_fail(&run->error, status, "interrupted before there was any model");
    else if (!status && tried->best->was_cut_short)
        status = offer_unfinished(run, tried->best);
    else if (!status && run->given.output)
        status = save_model(run, run->given.output);
    mkv_journal_close(&journal, status == MKV_OK);
    defer_interruptions(false);
    if (!status)
        pass_on_interruption();
    return status;
}

static bool is_piped(const job *run) {
    const char *path = run->given.data_path;
    struct stat about;
    return path && (strcmp(path, "-") == 0 ? fstat(fileno(stdin), &about) : stat(path, &about)) == 0 &&
           !S_ISREG(about.st_mode);
}

static mkv_status make_sketch(job *run, size_t n_states) {
    if (run->given.init)
        return sketch_from_file(run, n_states);
    mkv_status status = check_options_suit(run, run->given.kind != nullptr);
    return status ? status : run->given.kind ? sketch_from_kind(run) : sketch_from_options(run, n_states);
}

mkv_status run_fit(job *run) {
    const settings *given = &run->given;
    if (given->freeze.count && !given->init)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--freeze needs --init, to give the values to hold");
    run->most_table_bytes = given->plot || given->kind || is_piped(run) ? 0 : table_budget(run);
    trial_fits tried = {};
    tried.best = tried.reports;
    mkv_status status = parse_states(run, &tried);
    if (status || (status = check_writable(run)) || (status = make_sketch(run, *tried.counts)) ||
        (status = read_data_for_model(run)) || (status = fit_and_save(run, &tried)))
        return status;
    return tell_of_fit(run, &tried);
}
