/* What every start of a fit shares: the caller's options and rules, and a survey of the data. */
#ifndef MKV_TRAIN_TRAINING_H
#define MKV_TRAIN_TRAINING_H

#include "infer/infer.h"

#include <markovia/statistics.h>

#include <stdatomic.h>

typedef struct {
    const mkv_model *model; /* the shape, with the numbers that were given and guesses at the others */
    const mkv_model *pilot; /* a plain chain to take some starts from, or nullptr */
    mkv_fit_options options;
    mkv_column_summary *summaries;
    mkv_location *scales; /* [column], if the model has inputs */
    double mean_weight;   /* of a row */
    bool is_supervised;   /* every row has a label */

    bool *is_frozen;                  /* [field] */
    bool *is_held;                    /* [parameter] */
    bool *none_frozen;                /* as long as either, and all false */
    double *prior_sum, *prior_weight; /* [parameter] */
    double *first_strengths;          /* [parameter]; 0 where none was given */
    bool has_priors;
    bool tells_states_apart; /* by labels, or by priors that may differ among them */
    bool is_inexact;         /* an M-step can overshoot */
    bool is_bounded;         /* false if a prior rewards some parameter without limit */
    bool is_free;            /* nothing is given or frozen, so states may change places */

    /* A point in the search is the parameters and, for variational Bayes, then their strengths. */
    size_t n_coordinates;

    uint64_t journal_key; /* of the data, or 0 if no pass is recorded */
    /* For data in parts: what stands in for a sweep, its statistics, and its last error. */
    mkv_gather gather;
    double *gathered;
    mkv_error *gather_error;

    double expected_steps; /* a guess, for the progress report */
    atomic_size_t passes, steps;
    atomic_bool is_cancelled;
    bool was_cut_short; /* and has gone on only to evaluate its best point */
    mkv_arena arena;
} mkv_training;

/* Checks the data's shape and the options. Free training->arena afterwards, whatever the result. */
mkv_status mkv_training_begin(mkv_training *training, const mkv_model *model, const mkv_data *data,
                              const mkv_fit_options *options, mkv_error *error);

mkv_estimation mkv_estimation_for(const mkv_training *training, const mkv_emission *emission);

/* From training->summaries. It is the last part of mkv_training_begin. */
mkv_status mkv_training_take_scales(mkv_training *training, mkv_error *error);

/* Refuses the kinds of training that need the data itself. `what` is the subject of the message. */
mkv_status mkv_training_check_plain(const mkv_fit_options *options, const char *what, mkv_error *error);

size_t mkv_count_labels(const mkv_data *data);

/* True if a pass takes a millisecond or more, and a journal of such passes grows by under a megabyte a
 * second. */
static inline bool mkv_is_worth_recording(const mkv_model *model, const mkv_data *data) {
    return 3 * model->cost * (double)data->n_rows >
           fmax(1e6, 1e3 * sizeof(double) * (double)model->n_statistics);
}

/* The rules for freezing and for priors. They are the first part of mkv_training_begin. */
mkv_status mkv_training_apply_rules(mkv_training *training, mkv_error *error);

/* The rows, each by the weight of its sequence. */
double mkv_weighted_rows(const mkv_data *data);

/* Hands the strengths of a variational posterior to the rules that want them. */
void mkv_training_return_strengths(const mkv_training *training, const double *strengths);

#endif
