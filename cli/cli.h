/* What the commands share. */
#ifndef MKV_CLI_CLI_H
#define MKV_CLI_CLI_H

#include <markovia/io.h>
#include <markovia/markovia.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char **items;
    size_t count;
} word_list;

/* The command line. Options that were not given hold their defaults. */
typedef struct {
    const char *model_path, *data_path, *output;
    const char *observations, *sequence, *empty_lines;
    word_list columns;
    const char *covariance, *transform, *init, *freeze;
    size_t states, components, starts, max_iterations, steps, length, threads, seed;
    double tolerance, level;
    bool json, plot, help;
} settings;

/* One run of a command: its inputs, once they are read, and where its result goes. */
typedef struct {
    settings given;
    mkv_model *model;
    mkv_table *table;
    mkv_observations observations;
    mkv_options options;
    mkv_output output;
    FILE *out; /* its file */
    mkv_error error;
    void **owned;
    size_t n_owned;
} job;

/* MKV_BAD_ARGUMENT is bad usage. */
mkv_status run_fit(job *run);
mkv_status run_score(job *run);
mkv_status run_decode(job *run);
mkv_status run_filter(job *run);
mkv_status run_smooth(job *run);
mkv_status run_forecast(job *run);
mkv_status run_sample(job *run);
mkv_status run_explain(job *run);
mkv_status run_show(job *run);

/* Memory that lasts as long as the job. The command ends with a message if there is none. */
void *own(job *run, void *block);
void *allocate(job *run, size_t count, size_t size);
char *formatted(job *run, const char *format, ...) __attribute__((format(printf, 2, 3)));
void job_clear(job *run);

/* To standard error. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
extern const mkv_notes NOTES;

/* Reads the data file or --observations, whose steps hold `columns`. */
mkv_status read_table(job *run, const char *const *columns, size_t n_columns);
mkv_status read_observations(job *run, mkv_selection selection);
mkv_status read_data_for_model(job *run);

/* Passes a status on, with an error about the data placed at its file and line. */
mkv_status placed(job *run, mkv_status status);

/* The value of the sequence column, or "1" if there is none. */
const char *sequence_id(const job *run, size_t sequence);

/* Draws a bar on standard error, if that is a terminal and the work takes a while. */
bool show_progress(void *context, double done);
void clear_progress(void);

/* The model's parameters, for a person. */
mkv_status print_model(job *run);

/* The data in the terminal, marked by its most likely states. */
mkv_status plot_states(job *run);

#endif
