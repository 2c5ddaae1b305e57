/* A model for a person to read. Emissions are printed from the model's tree, so any family shows. */
#include "continuous/continuous.h"
#include "print.h"

#include <math.h>

/* Beyond this a table is too wide to read, and its rows are listed instead. */
constexpr int WIDEST_TABLE = 12;
constexpr int LONGEST_LIST = 8;

/* A fit leaves what never happened at a trace above zero. */
static const char *probability_text(job *run, double probability) {
    return probability > 0 && probability < 1e-9 ? "~0" : formatted(run, "%.4g", probability);
}

static void print_states(job *run, const mkv_value *tree) {
    const mkv_model *model = run->model;
    size_t n = mkv_model_n_states(model);
    double *shares = allocate(run, n, sizeof *shares), *stays = allocate(run, n, sizeof *stays);
    const double *end = mkv_model_field(model, 0, "end", nullptr);
    bool has_shares = !end && mkv_stationary(model, shares, nullptr) == MKV_OK;
    mkv_mean_stays(model, stays);
    const char *header[] = {"", mkv_value_find(tree, "start_is") ? "start (stationary)" : "start",
                            end          ? "end"
                            : has_shares ? "long-run share"
                                         : "",
                            isnan(*stays) ? "" : "mean stay"};
    grid table = grid_with_header(run, n, header, 4);
    for (size_t k = 0; k < n; k++) {
        grid_add(&table, mkv_model_states(model)[k]);
        grid_add(&table, probability_text(run, mkv_model_start(model)[k]));
        grid_add(&table, end || has_shares ? probability_text(run, end ? end[k] : shares[k]) : "");
        grid_add(&table, isnan(stays[k])  ? ""
                         : stays[k] > 1e9 ? "for ever"
                                          : formatted(run, "%.1f", stays[k]));
    }
    fputs("States\n", run->out);
    grid_print(&table);
}

/* The largest entries of a row, which is a list beside `names`, or a map. */
static const char *list_likeliest(job *run, const mkv_value *row, const mkv_value *names) {
    const char *text = "";
    bool *is_listed = allocate(run, row->n_items, sizeof *is_listed);
    for (size_t count = 0;; count++) {
        size_t best = MKV_NOWHERE;
        for (size_t i = 0; i < row->n_items; i++)
            if (!is_listed[i] && row->items[i].number > (best == MKV_NOWHERE ? 0 : row->items[best].number))
                best = i;
        if (best == MKV_NOWHERE || count == LONGEST_LIST)
            return best == MKV_NOWHERE ? text : formatted(run, "%s, ...", text);
        is_listed[best] = true;
        text = formatted(run, "%s%s%s %s", text, count ? ", " : "",
                         row->kind == MKV_MAP ? row->items[best].key : names->items[best].text,
                         probability_text(run, row->items[best].number));
    }
}

static void print_distributions(job *run, const mkv_value *rows, const mkv_value *names) {
    bool is_listed = rows->kind == MKV_MAP || names->n_items > WIDEST_TABLE;
    grid table = grid_new(run, 1 + rows->n_items, is_listed ? 2 : 1 + names->n_items);
    table.is_prose = is_listed;
    for (size_t i = 0; !is_listed && i < table.n_columns; i++)
        grid_add(&table, i ? names->items[i - 1].text : "");
    for (size_t k = 0; k < rows->n_items; k++) {
        grid_add(&table, mkv_model_states(run->model)[k]);
        for (size_t i = 0; i + 1 < table.n_columns; i++)
            grid_add(&table, is_listed ? list_likeliest(run, &rows->items[k], names)
                                       : probability_text(run, rows->items[k].items[i].number));
    }
    grid_print(&table);
}

typedef struct {
    const char *label;
    const mkv_value *numbers; /* a list, or one number */
} field_row;

/* Rows are labelled by their state, then their component, then for a matrix by a column. */
static size_t gather_rows(job *run, const mkv_value *entry, const char *label, const mkv_value *columns,
                          bool by_component, field_row *rows) {
    if (entry->kind != MKV_LIST || entry->items->kind != MKV_LIST) {
        if (rows)
            *rows = (field_row){label, entry};
        return 1;
    }
    size_t count = 0;
    for (size_t i = 0; i < entry->n_items; i++) {
        const char *inner = by_component         ? formatted(run, "%s #%zu", label, i + 1)
                            : entry->n_items > 1 ? formatted(run, "%s, %s", label, columns->items[i].text)
                                                 : label;
        count += gather_rows(run, &entry->items[i], inner, columns, false, rows ? rows + count : nullptr);
    }
    return count;
}

static double number_at(field_row row, size_t column) {
    return row.numbers->kind == MKV_LIST ? row.numbers->items[column].number : row.numbers->number;
}

/* Enough digits to tell a column's rows apart, even at a large offset. */
static int digits_for(const field_row *rows, size_t n_rows, size_t column) {
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t r = 0; r < n_rows; r++) {
        lowest = fmin(lowest, number_at(rows[r], column));
        highest = fmax(highest, number_at(rows[r], column));
    }
    double offset = highest > lowest ? fmax(fabs(lowest), fabs(highest)) / (highest - lowest) : 1;
    return (int)fmin(15, fmax(6, 4 + log10(offset)));
}

/* `inner` names the lists within a state's entry, and `header` the numbers within those. */
static void print_field(job *run, const mkv_value *field, const mkv_value *inner, word_list header,
                        bool has_components) {
    size_t n_rows = field->n_items * gather_rows(run, field->items, "", inner, has_components, nullptr);
    field_row *rows = allocate(run, n_rows, sizeof *rows);
    for (size_t k = 0, count = 0; k < field->n_items; k++)
        count += gather_rows(run, &field->items[k], mkv_model_states(run->model)[k], inner, has_components,
                             rows + count);
    bool is_across_components = has_components && field->items->items->kind != MKV_LIST;
    size_t width = is_across_components ? field->items->n_items : header.count;
    int *digits = allocate(run, width, sizeof *digits);
    grid table = grid_new(run, 1 + n_rows, 1 + width);
    grid_add(&table, field->key);
    for (size_t c = 0; c < width; c++) {
        grid_add(&table, is_across_components ? formatted(run, "#%zu", c + 1) : header.items[c]);
        digits[c] = digits_for(rows, n_rows, c);
    }
    for (size_t r = 0; r < n_rows; r++) {
        grid_add(&table, rows[r].label);
        for (size_t c = 0; c < width; c++)
            grid_add(&table, formatted(run, "%.*g", digits[c], number_at(rows[r], c)));
    }
    grid_print(&table);
}

/* The fields that have one number for each state, side by side. */
static void print_numbers(job *run, const mkv_value *part) {
    size_t n = mkv_model_n_states(run->model), n_fields = 0;
    const char *header[1 + MKV_MAX_FIELDS] = {""};
    field_row *rows = allocate(run, MKV_MAX_FIELDS, n * sizeof *rows);
    for (const mkv_value *field = part->items; field < part->items + part->n_items; field++) {
        if (field->kind != MKV_LIST || field->items->kind != MKV_NUMBER)
            continue;
        for (size_t k = 0; k < n; k++)
            rows[n_fields * n + k].numbers = &field->items[k];
        header[++n_fields] = field->key;
    }
    int digits[MKV_MAX_FIELDS];
    for (size_t f = 0; f < n_fields; f++)
        digits[f] = digits_for(rows + f * n, n, 0);
    grid table = grid_with_header(run, n, header, 1 + n_fields);
    for (size_t k = 0; k < n; k++) {
        grid_add(&table, mkv_model_states(run->model)[k]);
        for (size_t f = 0; f < n_fields; f++)
            grid_add(&table, formatted(run, "%.*g", digits[f], number_at(rows[f * n + k], 0)));
    }
    if (n_fields > 0)
        grid_print(&table);
}

/* `columns` at each lag, then `names`; either may be nullptr. */
static word_list names_of(job *run, const mkv_value *columns, const mkv_value *lags, const mkv_value *names) {
    size_t n_lagged = lags ? (size_t)lags->number * columns->n_items : 0,
           count = n_lagged + (names ? names->n_items : 0);
    word_list all = {allocate(run, count, sizeof(char *)), count};
    for (size_t i = 0; i < n_lagged; i++)
        all.items[i] =
            formatted(run, "%s lag %zu", columns->items[i % columns->n_items].text, 1 + i / columns->n_items);
    for (size_t i = 0; names && i < names->n_items; i++)
        all.items[n_lagged + i] = names->items[i].text;
    return all;
}

static void print_emission(job *run, const mkv_value *emission) {
    const mkv_value *columns = mkv_value_find(emission, "columns"),
                    *symbols = mkv_value_find(emission, "symbols");
    const mkv_value *form = mkv_value_find(emission, "covariance"),
                    *trials = mkv_value_find(emission, "trials");
    mkv_transform transform = symbols ? MKV_AS_IS : mkv_model_transform(run->model);
    fprintf(run->out, "\nEmissions: %s", mkv_value_find(emission, "family")->text);
    if (!form && columns->n_items == 1)
        fprintf(run->out, ", of %s", printable(run, columns->items->text));
    if (trials)
        fprintf(run->out, ", out of %s",
                trials->kind == MKV_TEXT ? printable(run, trials->text)
                                         : formatted(run, "%.0f", trials->number));
    if (form && (columns->n_items > 1 || strcmp(form->text, "tied") == 0))
        fprintf(run->out, ", %s covariance", form->text);
    if (transform != MKV_AS_IS)
        fprintf(run->out, ", after the %s transform", mkv_transform_name(transform));
    fputc('\n', run->out);
    print_numbers(run, emission);
    word_list inputs =
        names_of(run, columns, mkv_value_find(emission, "lags"), mkv_value_find(emission, "covariates"));
    for (const mkv_value *field = emission->items; field < emission->items + emission->n_items; field++) {
        if (field->kind != MKV_LIST || field->items->kind != MKV_LIST)
            continue;
        if (symbols)
            print_distributions(run, field, symbols);
        else
            print_field(run, field, columns,
                        strcmp(field->key, "coefficients") == 0 ? inputs
                                                                : names_of(run, nullptr, nullptr, columns),
                        mkv_value_find(emission, "components") != nullptr);
    }
}

static void print_effects(job *run, const mkv_value *effects, const mkv_value *states) {
    word_list names = names_of(run, nullptr, nullptr, mkv_value_find(effects, "covariates"));
    fputs("\nThose hold at", run->out);
    for (size_t i = 0; i < names.count; i++)
        fprintf(run->out, "%s %s = %.6g", i ? "," : "", printable(run, names.items[i]),
                mkv_value_find(effects, "centres")->items[i].number);
    fputs(". Each unit more adds to the log odds of a move:\n", run->out);
    print_field(run, mkv_value_find(effects, "slopes"), states, names, false);
}

static void print_durations(job *run, const mkv_value *durations) {
    const mkv_value *table = mkv_value_find(durations, "stay_probabilities");
    fprintf(run->out, "\nDurations: %s, up to %.0f steps\n", mkv_value_find(durations, "family")->text,
            mkv_value_find(durations, "longest")->number);
    print_numbers(run, durations);
    if (!table)
        return;
    mkv_value lengths = {MKV_LIST, .items = allocate(run, table->items->n_items, sizeof lengths),
                         .n_items = table->items->n_items};
    for (size_t i = 0; i < lengths.n_items; i++)
        lengths.items[i].text = formatted(run, "%zu:", i + 1);
    print_distributions(run, table, &lengths);
}

const char *transitions_caveat(job *run) {
    const mkv_model *model = run->model;
    double *stays = allocate(run, mkv_model_n_states(model), sizeof *stays);
    mkv_mean_stays(model, stays);
    if (isnan(*stays))
        return nullptr;
    if (mkv_model_field(model, 0, "mean_stays", nullptr) ||
        mkv_model_field(model, 0, "stay_probabilities", nullptr))
        return ", when a stay ends";
    return formatted(run, "%s%s",
                     mkv_model_field(model, 0, "end", nullptr) ? ", if the sequence goes on" : "",
                     mkv_model_field(model, 0, "slopes", nullptr) ? ", at the covariates' centres" : "");
}

static void print_chain(job *run, const mkv_value *tree) {
    const mkv_value *states = mkv_value_find(tree, "states"),
                    *transitions = mkv_value_find(tree, "transitions");
    const mkv_value *effects = mkv_value_find(tree, "effects"),
                    *durations = mkv_value_find(tree, "durations");
    print_states(run, tree);
    if (!transitions) {
        fputs("\nThe transitions come with the data.\n", run->out);
        return;
    }
    fprintf(run->out, "\nTransitions, from the state on the left%s\n", transitions_caveat(run));
    print_distributions(run, transitions, states);
    if (effects)
        print_effects(run, effects, states);
    if (durations)
        print_durations(run, durations);
}

mkv_status print_model(job *run) {
    if (run->system)
        return print_system(run);
    mkv_value tree;
    mkv_status status = mkv_model_to_tree(run->model, &tree, &run->error);
    if (status)
        return status;
    if (run->given.json) {
        status = mkv_json_write(&tree, run->out, &run->error);
    } else {
        print_chain(run, &tree);
        const mkv_value *emissions = mkv_value_find(&tree, "emissions");
        for (size_t e = 0; e < emissions->n_items; e++)
            print_emission(run, &emissions->items[e]);
    }
    mkv_value_clear(&tree);
    return status;
}

mkv_status run_show(job *run) {
    bool draws = run->given.graphviz || output_ends_in(run, ".dot") || output_ends_in(run, ".gv");
    if (draws && run->system)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "Graphviz draws discrete states, and this model's are continuous");
    if (draws && run->given.json)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--json and Graphviz cannot be combined");
    return draws ? print_graphviz(run) : print_model(run);
}
