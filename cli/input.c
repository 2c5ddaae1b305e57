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

/* jansson's parser goes on with a token that it failed to store, so it is never told of a failure. */
mkv_status load_model(job *run, const char *path, bool may_be_sketch) {
    mkv_value tree;
    loading = run;
    json_set_alloc_funcs(allocate_for_json, free);
    mkv_status status = mkv_json_read(path, &tree, &run->error);
    json_set_alloc_funcs(malloc, free);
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

static mkv_status read_file(job *run, const char *path, const mkv_column *columns, size_t n_columns,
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

/* --time may name the column of a model's own time afresh. */
static const mkv_column *columns_to_read(job *run) {
    size_t count = count_columns(run);
    mkv_column *columns =
        memcpy(allocate(run, count, sizeof *columns), columns_of(run), count * sizeof *columns);
    if (columns[count - 1].kind == MKV_TIMES && run->given.time && !says_none(run->given.time))
        columns[count - 1].name = run->given.time;
    return columns;
}

static mkv_status select_for_model(job *run) {
    const mkv_column *columns = columns_to_read(run), *last = &columns[count_columns(run) - 1];
    if (last->kind == MKV_TIMES && says_none(run->given.time))
        return mkv_fail(
            &run->error, MKV_BAD_ARGUMENT,
            "this model takes the length of each step from column \"%s\", so --time cannot be none",
            last->name);
    mkv_status status = run->table ? MKV_OK : read_table(run, columns, count_columns(run));
    if (!status && last->kind == MKV_TIMES &&
        (status = mkv_table_find(run->table, last->name, &(size_t){}, nullptr)))
        return mkv_fail(&run->error, status,
                        "the data has no column \"%s\" for the model's time (--time names another)",
                        last->name);
    mkv_selection *selection = &run->selection;
    *selection = selection_of(run, columns, count_columns(run));
    selection->transform = transform_of(run);
    selection->n_lags = count_lags(run);
    selection->labels = (mkv_column){run->given.labels, MKV_SYMBOLS, count_states(run), states_of(run)};
    selection->weights = run->given.weights;
    return status;
}

mkv_status read_data_for_model(job *run) {
    mkv_status status = select_for_model(run);
    if (!status)
        status = mkv_observations_spool(run->table, &run->selection, &NOTES, &run->observations, &run->error);
    if (!status && run->system && !run->given.kind)
        tell_of_ignored_gaps(run);
    if (!status && run->system && columns_of(run)[count_columns(run) - 1].time_unit > 0 &&
        !run->observations.has_dates && !run->observations.data.read)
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

static void spread_covariates(job *run, const mkv_observations *read, size_t first, covariate_rows *found) {
    size_t width = count_columns(run), n = read->data.n_sequences;
    *found = (covariate_rows){allocate(run, read->data.n_rows, width * sizeof(double)), n,
                              allocate(run, n, sizeof(size_t)), allocate(run, n, sizeof(char *))};
    for (size_t cell = 0; cell < read->data.n_rows * width; cell++)
        found->rows[cell] =
            cell % width < first || cell % width >= first + read->data.n_columns
                ? NAN
                : read->data.values[cell / width * read->data.n_columns + cell % width - first];
    for (size_t s = 0; s < n; s++) {
        found->lengths[s] = read->data.lengths[s];
        found->ids[s] = formatted(run, "%s", read->ids ? read->ids[s] : "1");
    }
}

/* A model's covariates are its last columns. Its time may be left out, unless that is all of them. */
mkv_status read_covariates(job *run, const char *path, covariate_rows *found) {
    mkv_selection selection = selection_of(run, columns_to_read(run), count_columns(run));
    for (; selection.n_columns > 0 && selection.columns->kind < MKV_COVARIATES; selection.n_columns--)
        selection.columns++;
    if (selection.n_columns == 0) {
        mkv_fail(&run->error, MKV_BAD_ARGUMENT, "the model has no covariates to read from %s", path);
        return MKV_BAD_ARGUMENT;
    }
    size_t first = count_columns(run) - selection.n_columns;
    const mkv_column *last = &selection.columns[selection.n_columns - 1];
    mkv_table *table = nullptr;
    mkv_observations read = {};
    mkv_status status = read_file(run, path, selection.columns, selection.n_columns, &table);
    if (!status && last->kind == MKV_TIMES && selection.n_columns > 1 &&
        mkv_table_find(table, last->name, &(size_t){}, nullptr))
        selection.n_columns--;
    /* The steps ahead of the data need not have its column of times. */
    if (!status && run->table && selection.time &&
        mkv_table_find(table, selection.time, &(size_t){}, nullptr))
        selection.time = nullptr;
    if (!status && !(status = mkv_observations_read(table, &selection, &NOTES, &read, &run->error)))
        spread_covariates(run, &read, first, found);
    mkv_observations_clear(&read);
    mkv_table_free(table);
    return status;
}

typedef struct {
    const char *id;
    const double *rows;
    size_t length;
} own_future;

static int by_id(const void *left, const void *right) {
    return strcmp(((const own_future *)left)->id, ((const own_future *)right)->id);
}

/* Sequences are matched by their ids. Steps that the file does not reach have no covariates. */
mkv_status read_future(job *run, mkv_horizon *horizon) {
    covariate_rows given;
    mkv_status status = read_covariates(run, run->given.future, &given);
    if (status)
        return status;
    size_t width = count_columns(run), n_sequences = run->observations.data.n_sequences;
    own_future *futures = allocate(run, given.n_sequences, sizeof *futures);
    for (size_t s = 0, first = 0; s < given.n_sequences; first += given.lengths[s++])
        futures[s] = (own_future){given.ids[s], given.rows + first * width, given.lengths[s]};
    qsort(futures, given.n_sequences, sizeof *futures, by_id);
    horizon->n_steps = run->given.steps ? run->given.steps : *given.lengths;
    double *future = allocate(run, horizon->n_steps, n_sequences * width * sizeof *future);
    horizon->future = future;
    for (size_t s = 0; s < n_sequences; s++) {
        const own_future *own =
            bsearch(&(own_future){sequence_id(run, s)}, futures, given.n_sequences, sizeof *futures, by_id);
        for (size_t cell = 0; cell < horizon->n_steps * width; cell++)
            *future++ = own && cell < own->length * width ? own->rows[cell] : NAN;
    }
    return MKV_OK;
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
