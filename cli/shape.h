#ifndef MKV_CLI_SHAPE_H
#define MKV_CLI_SHAPE_H

#include "cli.h"

constexpr int DEFAULT_STATES = 2;

/* Reads the table, and makes run->model the sketch that the options describe. Labels can set the count of
 * states. */
mkv_status sketch_from_options(job *run, size_t n_states);

/* With no `columns`, it chooses the one that is plausible. */
mkv_status read_table_and_columns(job *run, word_list *columns);

/* The table's own spelling of each name, so that a column that is mentioned twice is one column. */
mkv_status respell(job *run, word_list *names);

/* Any states beyond the labels are called unlabelled1, unlabelled2, ... */
mkv_status name_states_by_labels(job *run, const mkv_column *modelled, size_t n_modelled,
                                 mkv_model_spec *shape);

#endif
