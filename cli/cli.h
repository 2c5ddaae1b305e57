/* What the commands share. */
#ifndef MKV_CLI_CLI_H
#define MKV_CLI_CLI_H

#include <markovia/blocks.h>
#include <markovia/markovia.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char **items;
    size_t count;
} word_list;

typedef struct {
    const char *name, *hit_table, *domain_table;
    double residue_share, n_targets, n_domain_targets, pass_rates[3];
    double e_values[4],
        scores[4]; /* to report a hit and a domain, then to include them; 0 and NaN if not given */
    size_t n_cpus;
    bool is_by_hand, omits_alignments, is_wide, prefers_accessions, cutoffs[3], is_unfiltered,
        skips_bias_filter, skips_correction, trims;
} profile_settings;

typedef struct {
    const char *lexicon, *language_model, *phone_times, *text_grids;
    size_t n_states, n_gaussians;
    double weight, word_penalty, width;
    bool ignores_context, is_one_word;
} speech_settings;

/* The command line. Options that were not given hold their defaults. */
typedef struct {
    const char *model_path, *data_path, *output;
    char *const *more_paths; /* those after the data, up to nullptr */
    const char *observations, *sequence, *time;
    const char *encoding, *header;
    size_t format, separator, decimal, date_order, letter_case, empty_lines; /* each a choice from 1, or 0 */
    const char *labels, *weights, *future, *covariates_path;
    word_list columns, covariates, transition_covariates, transition_columns, freeze;
    const char *states, *covariance, *transform, *trials, *init, *start, *topology, *durations;
    size_t lags, longest_stay, best, draws, components, starts, max_iterations, steps, length, threads, seed;
    size_t lag, max_delay; /* the second is MKV_NOWHERE for none */
    double tolerance, level, pseudocount, sticky, memory;
    const char *kind, *sensor;
    word_list controls, noise;
    size_t angles, bearing_from, method, resampling; /* each a choice from 1, or 0 */
    size_t particles;
    double resample_below;
    const char *discrete_option, *continuous_option; /* one that was given, and suits only such states */
    const char *tag_column;
    const char *route, *geojson, *map, *lat, *lon;
    size_t mode; /* a choice from 1, or 0 */
    const char *proteins, *nucleotides, *save;
    size_t code;
    bool circular;
    profile_settings profile;
    speech_settings speech;
    size_t passes;
    bool probabilities, end, viterbi, errors, json, plot, html, graphviz, help;
} settings;

constexpr size_t MOST_INPUTS = 7;
constexpr size_t MOST_SIDE_OUTPUTS = 3;

/* The files that the command line names to be read. Those that it leaves out are nullptr. */
typedef struct {
    const char *paths[MOST_INPUTS];
} input_paths;

input_paths inputs_of(const settings *given);

/* One run of a command: its inputs, once they are read, and where its result goes. */
typedef struct {
    settings given;
    mkv_model *model;
    mkv_system *system; /* in its place, for continuous states */
    mkv_table *table;
    mkv_selection selection;
    mkv_observations observations;
    mkv_blocks *blocks;         /* in their place, if the data is streamed */
    size_t most_table_bytes;    /* that a file may take in memory, or 0 for any */
    mkv_table *covariate_table; /* of --future or --covariates */
    mkv_observations covariates;
    mkv_parameters parameters;
    mkv_options options;
    mkv_track_options tracking;
    mkv_output output, side_outputs[MOST_SIDE_OUTPUTS];
    FILE *out; /* the file that is being written */
    mkv_error error;
    double memory_limit; /* in bytes */
    void **owned;
    size_t n_owned;
} job;

/* Of the model or the system. */
static inline size_t count_states(const job *run) {
    return run->system ? mkv_system_n_states(run->system) : mkv_model_n_states(run->model);
}

static inline const char *const *states_of(const job *run) {
    return run->system ? mkv_system_states(run->system) : mkv_model_states(run->model);
}

static inline size_t count_columns(const job *run) {
    return run->system ? mkv_system_n_columns(run->system) : mkv_model_n_columns(run->model);
}

static inline const mkv_column *columns_of(const job *run) {
    return run->system ? mkv_system_columns(run->system) : mkv_model_columns(run->model);
}

static inline mkv_transform transform_of(const job *run) {
    return run->system ? mkv_system_transform(run->system) : mkv_model_transform(run->model);
}

static inline size_t count_lags(const job *run) {
    return run->system ? 0 : mkv_model_n_lags(run->model);
}

/* The numbers in a stream's belief. */
static inline size_t belief_size(const job *run) {
    return count_states(run) * (run->system ? 1 + count_states(run) : 1);
}

/* MKV_BAD_ARGUMENT is bad usage. */
mkv_status run_fit(job *run);
mkv_status run_score(job *run);
mkv_status run_decode(job *run);
mkv_status run_filter(job *run);
mkv_status run_smooth(job *run);
mkv_status run_paths(job *run);
mkv_status run_moves(job *run);
mkv_status run_residuals(job *run);
mkv_status run_parameters(job *run);
mkv_status run_forecast(job *run);
mkv_status run_sample(job *run);
mkv_status run_explain(job *run);
mkv_status run_show(job *run);
mkv_status run_report(job *run);

/* Memory that lasts as long as the job. The command ends with a message if there is none. */
void *own(job *run, void *block);
void *allocate(job *run, size_t count, size_t size);
/* Makes room for `count` items in an array that begins as nullptr. New items are zero. */
void reserve(job *run, void *array_pointer, size_t *capacity, size_t count, size_t size);
char *formatted(job *run, const char *format, ...) __attribute__((format(printf, 2, 3)));
[[noreturn]] void fail_for_memory(job *run);
void job_clear(job *run);

/* A terminal or a page could act on control characters, so users' text has spaces in their place. */
const char *printable(job *run, const char *text);

/* Fails if writing `output` would replace a file that the job reads. */
mkv_status check_not_input(job *run, const char *output);

/* It writes to run->out. */
typedef void result_writer(const void *results);

typedef struct {
    const char *path; /* or nullptr */
    result_writer *write;
} side_output;

/* They are opened before the work, so that a bad path fails at once. */
mkv_status open_side_outputs(job *run, const side_output *outputs, size_t count);

/* Writes and commits those, and writes the main result unless one of them has taken standard output
 * from it. */
mkv_status write_outputs(job *run, const side_output *outputs, size_t count, result_writer *write_main,
                         const void *results);

/* True if -o names a file, and not standard output. */
bool has_output_file(const job *run);

/* True if -o names a file with this ending, before any .gz. The second measures its name without those. */
bool output_ends_in(const job *run, const char *ending);
size_t output_stem_length(const job *run, const char *ending);

/* Commits what has been written, and goes on to `path`, or to standard output for nullptr. */
mkv_status switch_output(job *run, const char *path);

/* To standard error. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
extern const mkv_notes NOTES, WARNINGS;

/* Into run->model or run->system, and checks that the options suit it. */
mkv_status load_model(job *run, const char *path, bool may_be_sketch);
mkv_status check_options_suit(job *run, bool is_continuous);

/* As the command line gives them, with no columns. */
mkv_status table_options_of(job *run, mkv_table_options *options);

/* Reads a table that should have `columns`, or --observations for no path. The second reads the data. */
mkv_status read_file(job *run, const char *path, const mkv_column *columns, size_t n_columns,
                     mkv_table **table);
mkv_status read_table(job *run, const mkv_column *columns, size_t n_columns);

/* The model's columns, under the names that --column and --time give them. */
const mkv_column *columns_to_read(job *run);

/* These columns, in the sequences and the order that the command line gives. */
mkv_selection selection_of(const job *run, const mkv_column *columns, size_t n_columns);

/* Takes the steps that run->model needs from the table, which it first reads if there is none yet. */
mkv_status read_data_for_model(job *run);

/* A file whose table would take more bytes than this is better read in blocks. */
size_t table_budget(const job *run);

/* Opens run->blocks instead if the data is a pipe or a large file, or if it `must_stream`. */
mkv_status read_or_stream_data(job *run, bool must_stream);

/* Reads only the model's covariates from another file, into run->covariates. `*rows` has all the model's
 * columns, with NaN in the others. */
mkv_status read_covariates(job *run, const char *path, double **rows);

/* Reads --future into the horizon, which it lengthens to match unless --steps was given. */
mkv_status read_future(job *run, mkv_horizon *horizon);

/* If a forecast failed for the covariates ahead, this words the error in terms of --future, and is true. */
bool blame_future(job *run, mkv_status status);

/* What the transform makes of a column is named so. */
const char *quantity_name(job *run, const mkv_column *column);

static inline bool holds_numbers(const mkv_column *column) {
    return column->kind == MKV_REALS || column->kind == MKV_COUNTS;
}

/* The options of a fit that the command line gives. */
mkv_fit_options fit_options_of(job *run);

/* Standard errors, into run->parameters. The second places an error, and warns if the model is no maximum. */
mkv_status assess_parameters(job *run);
mkv_status find_errors(job *run);
int digits_of_estimate(const mkv_parameter *item);
void print_errors(job *run);
void print_errors_as_json(job *run);

/* Passes a status on, with an error about the data placed at its file and line. */
mkv_status placed(job *run, mkv_status status);

/* Rows that only supply lags are not steps. */
size_t steps_in(const job *run, size_t sequence);
size_t count_steps(const job *run);

/* The value of the sequence column, or "1" if there is none. */
const char *sequence_id(const job *run, size_t sequence);

/* Draws a bar on standard error, if that is a terminal and the work takes a while. */
bool show_progress(void *context, double done);
void clear_progress();

/* The model's parameters, for a person. */
mkv_status print_model(job *run);
mkv_status print_graphviz(job *run);

/* When the transitions hold, as a clause that may be empty; nullptr if they come with the data. */
const char *transitions_caveat(job *run);

/* The data in the terminal, marked by the states of a path. */
void plot_path(job *run, const size_t *path);

#endif
