#include "report.h"

const char *label_of_state(const report *about, size_t state) {
    return state_label(about->run, about->colour_of[state], states_of(about->run)[state]);
}

const char *column_title(const report *about, size_t column) {
    mkv_transform transform = holds_numbers(column_of(about, column)) ? transform_of(about->run) : MKV_AS_IS;
    return formatted(about->run, "%s%s%s", transform ? mkv_transform_name(transform) : "",
                     transform ? " of " : "", clipped(about->run, column_of(about, column)->name, 80));
}

const char *time_of(const report *about, size_t row) {
    job *run = about->run;
    const mkv_observations *steps = &run->observations;
    size_t sequence = 0, place = row;
    for (; place >= about->data->lengths[sequence]; sequence++)
        place -= about->data->lengths[sequence];
    const char *time =
        steps->time_column == MKV_NOWHERE
            ? count_text(run, place + 1)
            : clipped(run, mkv_table_cell(run->table, steps->table_row[row], steps->time_column), 19);
    return about->data->n_sequences > 1
               ? formatted(run, "%s: %s", clipped(run, sequence_id(run, sequence), 8), time)
               : time;
}

void label_row(const report *about, const chart *picture, double place, size_t row) {
    job *run = about->run;
    double x = x_at(picture, place);
    fprintf(run->out, "<path class=\"line faint\" d=\"M%.1f %.0fv4\"/>", x, picture->bottom);
    draw_text(run, x, picture->bottom + 17, x > picture->right - 50 ? "end" : "middle", time_of(about, row));
}

const bool *mark_first_rows(job *run) {
    const mkv_data *data = &run->observations.data;
    bool *is_first = allocate(run, data->n_rows + 1, sizeof *is_first);
    for (size_t s = 0, row = 0; s < data->n_sequences; row += data->lengths[s++])
        is_first[row] = true;
    return is_first;
}

size_t choose_largest(const double *weights, size_t count, size_t most, size_t *chosen) {
    size_t n_chosen = 0;
    for (size_t i = 0; i < count; i++) {
        size_t least = 0;
        for (size_t j = 1; j < n_chosen; j++)
            least = weights[chosen[j]] <= weights[chosen[least]] ? j : least;
        if (n_chosen == most && weights[i] > weights[chosen[least]])
            memmove(chosen + least, chosen + least + 1, (--n_chosen - least) * sizeof *chosen);
        if (n_chosen < most)
            chosen[n_chosen++] = i;
    }
    return n_chosen;
}

symbol_choice choose_symbols(const report *about, size_t column) {
    size_t n_symbols = column_of(about, column)->n_symbols,
           *place = allocate(about->run, n_symbols, sizeof *place);
    double *counts = allocate(about->run, n_symbols, sizeof *counts);
    for (size_t row = 0; row < about->data->n_rows; row++)
        if (!isnan(value_at(about, row, column)))
            counts[(size_t)value_at(about, row, column)]++;
    symbol_choice choice = {.place = memset(place, 0xff, n_symbols * sizeof *place)};
    choice.count = choose_largest(counts, n_symbols, MOST_DRAWN_SYMBOLS, choice.symbols);
    for (size_t i = 0; i < choice.count; i++)
        place[choice.symbols[i]] = i;
    return choice;
}

int ascending(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

mkv_status explain_absence(const report *about, mkv_status status) {
    job *run = about->run;
    if (status == MKV_NO_MEMORY || status == MKV_CANCELLED)
        return status;
    fprintf(run->out, "<p class=\"warning\">This is left out: %s.</p>\n",
            escaped(run, run->error.message + run->error.cause_at));
    return MKV_OK;
}

static void choose_colours(report *about) {
    size_t n = about->n_states, *colour_of = allocate(about->run, n, sizeof *colour_of);
    double *steps = allocate(about->run, n, sizeof *steps);
    for (size_t row = 0; row < about->data->n_rows; row++)
        for (size_t k = 0; about->path[row] != MKV_NOWHERE && k < n; k++)
            steps[k] += about->posterior[row * n + k];
    about->n_coloured = choose_largest(steps, n, MOST_COLOURS, about->coloured);
    for (size_t k = 0; k < n; k++)
        colour_of[k] = MOST_COLOURS;
    for (size_t colour = 0; colour < about->n_coloured; colour++)
        colour_of[about->coloured[colour]] = colour;
    about->colour_of = colour_of;
    about->steps_in = steps;
}

/* Returns how many could be drawn. */
static size_t choose_columns(report *about) {
    size_t count = 0;
    for (size_t column = 0; column < about->data->n_columns; column++)
        if ((holds_numbers(column_of(about, column)) || column_of(about, column)->kind == MKV_SYMBOLS) &&
            count++ < MOST_DRAWN_COLUMNS)
            about->drawn[about->n_drawn++] = column;
    return count;
}

static void list_states(const report *about) {
    job *run = about->run;
    size_t *spells = allocate(run, about->n_states, sizeof *spells);
    double *stays = allocate(run, about->n_states, sizeof *stays);
    mkv_mean_stays(run->model, stays);
    for (size_t row = 0; row < about->data->n_rows; row++)
        if (about->path[row] != MKV_NOWHERE &&
            (about->is_first[row] || about->path[row] != about->path[row - 1]))
            spells[about->path[row]]++;
    fputs("<div class=\"scroll\"><table id=\"states\"><thead><tr><th>state<th>share of the steps<th>spells "
          "on the likeliest "
          "path<th>the model's mean stay<tbody>\n",
          run->out);
    for (size_t colour = 0; colour < about->n_coloured; colour++) {
        size_t k = about->coloured[colour];
        fprintf(run->out, "<tr><th>%s<td>%s<td>%s<td>%s\n", label_of_state(about, k),
                percent_text(run, about->steps_in[k] / fmax((double)count_steps(run), 1)),
                count_text(run, spells[k]),
                isnan(stays[k])  ? "varies"
                : stays[k] > 1e9 ? "for ever"
                                 : formatted(run, "%.1f", stays[k]));
    }
    fputs("</table></div>\n", run->out);
}

static void introduce(const report *about, double log_likelihood, size_t n_drawable) {
    job *run = about->run;
    size_t n_sequences = about->data->n_sequences;
    fprintf(run->out, "<p>%s steps%s under %s, a model of %s state%s. The log-likelihood is %.2f.",
            count_text(run, count_steps(run)),
            n_sequences > 1 ? formatted(run, " in %s sequences", count_text(run, n_sequences)) : "",
            escaped(run, file_title(run->given.model_path)), count_text(run, about->n_states),
            about->n_states == 1 ? "" : "s", log_likelihood);
    if (about->n_coloured < about->n_states)
        fprintf(run->out, " The %d states that hold most of the data are shown, and the others are grey.",
                MOST_COLOURS);
    if (about->n_drawn < n_drawable)
        fprintf(run->out, " The first %zu of its %zu columns are drawn.", about->n_drawn, n_drawable);
    fputs("</p>\n", run->out);
    list_states(about);
}

mkv_status run_report(job *run) {
    static mkv_status (*const sections[])(const report *) = {report_series,      report_distributions,
                                                             report_transitions, report_forecast,
                                                             report_residuals,   report_parameters};
    const mkv_data *data = &run->observations.data;
    size_t n_states = count_states(run), *path = allocate(run, data->n_rows, sizeof *path);
    double log_likelihood, *posterior = allocate(run, data->n_rows, n_states * sizeof *posterior);
    mkv_status status = mkv_decode(run->model, data, &run->options, path, nullptr, &run->error);
    if (status || (status = mkv_expect_counts(run->model, data, &run->options, &(mkv_counts){posterior},
                                              &log_likelihood, &run->error)))
        return placed(run, status);
    report about = {run, data, n_states, path, posterior, mark_first_rows(run)};
    choose_colours(&about);
    size_t n_drawable = choose_columns(&about);
    begin_page(run, formatted(run, "Hidden states of %s", file_title(run->given.data_path)));
    introduce(&about, log_likelihood, n_drawable);
    for (size_t i = 0; i < sizeof sections / sizeof *sections && !status; i++) {
        status = sections[i](&about);
        end_section(run);
    }
    end_page(run);
    clear_progress();
    return status;
}
