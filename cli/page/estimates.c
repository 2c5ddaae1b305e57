/* The parameters, with their intervals. */
#include "report.h"

constexpr int MOST_LISTED = 400;

/* Standard errors take two passes for each parameter, and a report should not take minutes. */
constexpr double MOST_WORK = 4e10;

static void warn(void *context, const char *text) {
    job *run = context;
    fprintf(run->out, "<p class=\"warning\">Take care: %s.</p>\n", escaped(run, text));
}

static void list_parameter(job *run, const mkv_parameter *item, bool has_errors) {
    int digits = digits_of_estimate(item);
    fprintf(run->out, "<tr><th><bdi>%s</bdi><td>%.*g", clipped(run, item->name, 100), digits, item->value);
    if (has_errors && item->standing == MKV_ESTIMATED)
        fprintf(run->out, "<td>%.3g<td>%.*g<td>%.*g", item->standard_error, digits, item->lower, digits,
                item->upper);
    else if (has_errors)
        fprintf(run->out, "<td>%s<td><td>", mkv_standing_name(item->standing));
    fputc('\n', run->out);
}

/* They take a pass for each pair of entries. */
static bool system_takes_long(const report *about) {
    const mkv_system *system = about->run->system;
    size_t n = about->n_states, m = mkv_system_n_observed(system);
    double n_free = 0, size = (double)(n + m),
           row = mkv_system_kind_of(system) == MKV_STOCHASTIC_VOLATILITY ? 1000 : size * size * size;
    for (size_t i = 0; i < n * n; i++)
        n_free += (mkv_system_matrix(system, MKV_TRANSITION_MATRIX)[i] != 0) +
                  (mkv_system_matrix(system, MKV_TRANSITION_COVARIANCE)[i] != 0);
    n_free += (double)(m * m);
    return n_free * n_free * row * (double)about->data->n_rows > MOST_WORK / 4;
}

mkv_status report_parameters(const report *about) {
    job *run = about->run;
    double n_free = run->system ? 0 : (double)mkv_model_n_parameters(run->model, false);
    bool has_errors = run->system ? !system_takes_long(about)
                                  : n_free <= MKV_MAX_STANDARD_ERRORS &&
                                        n_free * n_free * (double)about->data->n_rows <= MOST_WORK;
    begin_section(
        run, "Parameters",
        has_errors
            ? "Intervals hold if the model was fitted to this data. A parameter on its boundary has none."
            : "Intervals would take long at this size, so they are left to <code>markovia "
              "parameters</code>.");

    if (run->system && !has_errors)
        return MKV_OK;
    mkv_parameters *found = &run->parameters;
    mkv_status status = has_errors ? assess_parameters(run)
                                   : mkv_gradient(run->model, about->data, &run->options, found, &run->error);
    if (status)
        return explain_absence(about, status);
    if (has_errors)
        mkv_parameters_warnings(found, &(mkv_notes){warn, run});
    fprintf(run->out,
            "<div class=\"scroll\"><table id=\"parameters\"><thead><tr><th>parameter<th>value%s<tbody>\n",
            has_errors ? formatted(run, "<th>standard error<th>%g%% from<th>to", 100 * run->given.level)
                       : "");
    for (size_t i = 0; i < found->count && i < MOST_LISTED; i++)
        list_parameter(run, &found->items[i], has_errors);
    fputs("</table></div>\n", run->out);
    if (found->count > MOST_LISTED)
        fprintf(run->out, "<p>These are the first %d of %s.</p>\n", MOST_LISTED,
                count_text(run, found->count));
    return MKV_OK;
}
