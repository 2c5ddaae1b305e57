/* A job's model and data. */
#include "continuous/continuous.h"
#include "io/common.h"

#include <jansson.h>
#include <math.h>
#include <strings.h>

static job *loading;

static void *allocate_for_json(size_t size) {
    void *block = malloc(size);
    if (!block)
        fail_for_memory(loading);
    return block;
}

mkv_status check_options_suit(job *run, bool is_continuous) {
    const char *other = is_continuous ? run->given.discrete_option : run->given.continuous_option;
    return other ? mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--%s is for %s states, and this model's are %s",
                            other, is_continuous ? "discrete" : "continuous",
                            is_continuous ? "continuous" : "discrete (see --kind)")
                 : MKV_OK;
}

static mkv_status take_tree(job *run, const mkv_value *tree, bool may_be_sketch) {
    if (mkv_tree_has_system(tree))
        return mkv_system_from_tree(tree, nullptr, &run->system, &run->error);
    return may_be_sketch ? mkv_model_sketch_from_tree(tree, nullptr, 0, &NOTES, &run->model, &run->error)
                         : mkv_model_from_tree(tree, &NOTES, &run->model, &run->error);
}

/* What fit prints, as JSON or as text. The parser quotes the first word of the text, which for a range of
 * --states is the indented heading of a table. */
static bool is_summary_of_fit(const mkv_value *tree, mkv_status status, const char *message) {
    if (!status)
        return !mkv_value_find(tree, "format") && mkv_value_find(tree, "log_likelihood") &&
               mkv_value_find(tree, "bic");
    return strstr(message, "expected near 'Fitted'") ||
           (strstr(message, ":1:8: ") && strstr(message, "expected near 'states'"));
}

/* jansson's parser goes on with a token that it failed to store, so it is never told of a failure. */
mkv_status load_model(job *run, const char *path, bool may_be_sketch) {
    mkv_value tree;
    loading = run;
    json_set_alloc_funcs(allocate_for_json, free);
    mkv_status status = mkv_json_read(path, &tree, &run->error);
    json_set_alloc_funcs(malloc, free);
    if (is_summary_of_fit(&tree, status, run->error.message))
        status =
            mkv_fail(&run->error, MKV_BAD_MODEL,
                     "%s: this is the summary of a fit, not a model (fit saves the model with -o model.json)",
                     mkv_path_name(path));
    if (!status && (status = take_tree(run, &tree, may_be_sketch)))
        mkv_error_within(&run->error, "%s", mkv_path_name(path));
    mkv_value_clear(&tree);
    return status ? status : check_options_suit(run, run->system != nullptr);
}

static bool says_none(const char *text) {
    return text && strcasecmp(text, "none") == 0;
}

mkv_status table_options_of(job *run, mkv_table_options *options) {
    const settings *given = &run->given;
    *options = (mkv_table_options){.notes = &NOTES,
                                   .encoding = given->encoding,
                                   .format = (mkv_format)given->format,
                                   .separator = "\0,;\t| "[given->separator],
                                   .decimal_mark = "\0.,"[given->decimal],
                                   .date_order = (mkv_date_order)given->date_order,
                                   .letter_case = (mkv_letter_case)given->letter_case,
                                   .empty_lines = (mkv_empty_lines)given->empty_lines};
    /* A second table is unlikely to have the data's title. */
    if (!given->header || run->table)
        return MKV_OK;
    bool is_line = !given->header[strspn(given->header, "0123456789")] && strlen(given->header) < 7;
    options->header_line = says_none(given->header) ? MKV_NO_HEADER
                           : is_line                ? strtoull(given->header, nullptr, 10)
                                                    : 0;
    return options->header_line
               ? MKV_OK
               : mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                          "--header takes a line's number from 1, or none, not \"%s\"", given->header);
}

mkv_status read_file(job *run, const char *path, const mkv_column *columns, size_t n_columns,
                     mkv_table **table) {
    mkv_table_options options;
    if (table_options_of(run, &options))
        return MKV_BAD_ARGUMENT;
    options.columns = columns;
    options.n_columns = n_columns;
    if (!path)
        return mkv_table_from_words(run->given.observations, &options, table, &run->error);
    return run->most_table_bytes ? mkv_table_open(path, &options, run->most_table_bytes, table, &run->error)
                                 : mkv_table_read(path, &options, table, &run->error);
}

mkv_status read_table(job *run, const mkv_column *columns, size_t n_columns) {
    mkv_status status = read_file(run, run->given.data_path, columns, n_columns, &run->table);
    if (!status && !run->given.sequence)
        run->given.sequence = mkv_table_sequence(run->table);
    return status;
}

mkv_selection selection_of(const job *run, const mkv_column *columns, size_t n_columns) {
    bool keeps_order = says_none(run->given.time);
    return (mkv_selection){columns, n_columns, .sequence = run->given.sequence,
                           .time = keeps_order ? nullptr : run->given.time, .keeps_order = keeps_order};
}

/* A fit's --column says what to model instead. */
static word_list new_names(const job *run) {
    return run->given.model_path ? run->given.columns : (word_list){};
}

/* Names for only some of the columns could be meant for any of them. */
static mkv_status check_new_names(job *run) {
    size_t count = new_names(run).count, n_modelled = 0, n_named = 0;
    char names[MKV_LIST_SIZE] = "";
    for (const mkv_column *column = columns_of(run);
         column < columns_of(run) + count_columns(run) && column->kind != MKV_TIMES; column++) {
        n_modelled += column->kind < MKV_COVARIATES;
        n_named++;
        mkv_list_name(names, column->name);
    }
    if (count == 0 || count == n_modelled || count == n_named)
        return MKV_OK;
    return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                    "give one --column for each of the model's columns, in the order %s%s", names,
                    n_modelled < n_named ? "; the covariates may all be left out" : "");
}

const mkv_column *columns_to_read(job *run) {
    size_t count = count_columns(run);
    mkv_column *columns =
        memcpy(allocate(run, count, sizeof *columns), columns_of(run), count * sizeof *columns);
    word_list names = new_names(run);
    for (size_t c = 0; c < names.count; c++)
        columns[c].name = names.items[c];
    if (columns[count - 1].kind == MKV_TIMES && run->given.time && !says_none(run->given.time))
        columns[count - 1].name = run->given.time;
    return columns;
}

/* The likeliest way out goes before the one that the table suggests. */
static mkv_status suggest_new_name(job *run) {
    const char *message = formatted(run, "%s", run->error.message);
    if (!run->given.model_path || run->given.columns.count || !strstr(message, "there is no column"))
        return run->error.status;
    const char *hint = strstr(message, ": if that is no header");
    return mkv_fail(&run->error, MKV_BAD_DATA,
                    "%.*s: if it has another name here, give that with --column%s%s",
                    (int)(hint ? (size_t)(hint - message) : strlen(message)), message, hint ? ";" : "",
                    hint ? hint + 1 : "");
}

static mkv_status find_columns(job *run, const mkv_column *columns) {
    const mkv_column *last = &columns[count_columns(run) - 1];
    for (const mkv_column *column = columns; column <= last && column->kind != MKV_TIMES; column++)
        if (mkv_table_find(run->table, column->name, &(size_t){}, &run->error))
            return suggest_new_name(run);
    mkv_status status =
        last->kind == MKV_TIMES ? mkv_table_find(run->table, last->name, &(size_t){}, nullptr) : MKV_OK;
    return status ? mkv_fail(&run->error, status,
                             "the data has no column \"%s\" for the model's time (--time names another)",
                             last->name)
                  : MKV_OK;
}

static mkv_status select_for_model(job *run) {
    if (check_new_names(run))
        return MKV_BAD_ARGUMENT;
    const mkv_column *columns = columns_to_read(run), *last = &columns[count_columns(run) - 1];
    if (last->kind == MKV_TIMES && says_none(run->given.time))
        return mkv_fail(
            &run->error, MKV_BAD_ARGUMENT,
            "this model takes the length of each step from column \"%s\", so --time cannot be none",
            last->name);
    mkv_status status = run->table ? MKV_OK : read_table(run, columns, count_columns(run));
    if (status || (status = find_columns(run, columns)))
        return status;
    mkv_selection *selection = &run->selection;
    *selection = selection_of(run, columns, count_columns(run));
    selection->transform = transform_of(run);
    selection->n_lags = count_lags(run);
    selection->labels = (mkv_column){run->given.labels, MKV_SYMBOLS, count_states(run), states_of(run)};
    selection->weights = run->given.weights;
    return MKV_OK;
}

mkv_status read_data_for_model(job *run) {
    mkv_status status = select_for_model(run);
    if (!status)
        status = mkv_observations_spool(run->table, &run->selection, &NOTES, &run->observations, &run->error);
    if (!status && run->system && !run->given.kind)
        tell_of_ignored_gaps(run);
    if (!status && run->system && columns_of(run)[count_columns(run) - 1].time_unit > 0 &&
        !run->observations.has_dates && !run->observations.has_unix_times && !run->observations.data.read)
        note("note: the times are plain numbers, so they are taken to be in the model's \"time_unit\"");
    return status;
}

size_t table_budget(const job *run) {
    return (size_t)fmin(run->memory_limit / 8, 48e6);
}

/* A file in memory can use every lane and thread, but its results take room for each state too. */
mkv_status read_or_stream_data(job *run, bool must_stream) {
    run->most_table_bytes = 1 + table_budget(run) * 16 / (16 + belief_size(run));
    mkv_status status = select_for_model(run);
    if (status ||
        (status = mkv_blocks_open(run->table, &run->selection, &NOTES, &run->blocks, &run->error)) ||
        must_stream || mkv_table_is_pipe(run->table) || mkv_table_has_more(run->table))
        return status;
    mkv_blocks_free(run->blocks);
    run->blocks = nullptr;
    return read_data_for_model(run);
}

const char *quantity_name(job *run, const mkv_column *column) {
    static const char *const prefixes[] = {[MKV_AS_IS] = "",
                                           [MKV_LOG] = "log_",
                                           [MKV_DIFFERENCE] = "difference_",
                                           [MKV_LOG_RETURN] = "log_return_"};
    return formatted(run, "%s%s", prefixes[transform_of(run)], column->name);
}

mkv_status placed(job *run, mkv_status status) {
    clear_progress();
    if (status)
        mkv_observations_place_error(&run->observations, &run->error);
    return status;
}

const char *sequence_id(const job *run, size_t sequence) {
    if (!run->given.sequence)
        return "1";
    return run->blocks ? mkv_blocks_sequence(run->blocks, sequence).id : run->observations.ids[sequence];
}

size_t steps_in(const job *run, size_t sequence) {
    size_t n_lags = count_lags(run), length = run->blocks
                                                  ? mkv_blocks_sequence(run->blocks, sequence).n_rows -
                                                        mkv_transform_lag(run->selection.transform)
                                                  : run->observations.data.lengths[sequence];
    return length > n_lags ? length - n_lags : 0;
}

size_t count_steps(const job *run) {
    size_t count = 0, n_sequences = run->blocks ? mkv_blocks_n_sequences(run->blocks)
                                                : run->observations.data.n_sequences;
    for (size_t s = 0; s < n_sequences; s++)
        count += steps_in(run, s);
    return count;
}
