/* What every start of a fit shares: the caller's options and rules, and a survey of the data. */
#ifndef MKV_TRAIN_TRAINING_H
#define MKV_TRAIN_TRAINING_H

#include "infer/infer.h"

#include <stdatomic.h>

typedef struct {
    const mkv_model *model; /* the shape, with the numbers that were given and guesses at the others */
    mkv_fit_options options;
    mkv_column_summary *summaries;

    bool *is_frozen;                  /* [field] */
    bool *none_frozen;                /* [field], all false */
    double *prior_sum, *prior_weight; /* [parameter] */
    double *first_strengths;          /* [parameter]; 0 where none was given */
    bool has_priors;
    bool is_bounded; /* false if a prior rewards some parameter without limit */
    bool is_free;    /* nothing is given or frozen, so states may change places */

    /* A point in the search is the parameters and, for variational Bayes, then their strengths. */
    size_t n_coordinates;

    double expected_steps; /* a guess, for the progress report */
    atomic_size_t passes, steps;
    atomic_bool is_cancelled;
    mkv_arena arena;
} mkv_training;

/* Checks the data's shape and the options. Free training->arena afterwards, whatever the result. */
mkv_status mkv_training_begin(mkv_training *training, const mkv_model *model, const mkv_data *data,
                              const mkv_fit_options *options, mkv_error *error);

mkv_estimation mkv_estimation_for(const mkv_training *training, const mkv_emission *emission);

/* Hands the strengths of a variational posterior to the rules that want them. */
void mkv_training_return_strengths(const mkv_training *training, const double *strengths);

#endif
