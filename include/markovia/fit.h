/* Learning a model from data by maximum likelihood (Baum-Welch). */
#ifndef MARKOVIA_FIT_H
#define MARKOVIA_FIT_H

#include <markovia/model.h>

typedef enum { MKV_START = 1, MKV_TRANSITIONS = 2, MKV_EMISSIONS = 4 } mkv_part;

typedef struct {
    mkv_options run;
    uint64_t seed;
    size_t starts;         /* 0 to choose from the size of the job */
    size_t max_iterations; /* for any one start */
    double tolerance;      /* converged when the log-likelihood has less than this left to gain */
    bool accelerate;       /* false for plain EM steps */
    unsigned frozen;       /* the mkv_part values that mkv_refit holds fixed */
} mkv_fit_options;

MKV_API mkv_fit_options mkv_default_fit_options(void);

typedef struct {
    double log_likelihood, aic, bic;
    size_t n_parameters;    /* that were free */
    size_t iterations;      /* of the start that won */
    bool converged;         /* false if it stopped at max_iterations */
    size_t starts, passes;  /* starts tried, and passes over the data by all of them */
    size_t collapsed_state; /* a state too narrow for its spread to be estimated, or MKV_NOWHERE */
    size_t held_column;     /* one whose variances were given a floor because every start made a spike, or
                               MKV_NOWHERE */
    size_t unused_state;    /* a state that explains next to none of the data, or MKV_NOWHERE */
} mkv_fit_report;

/* Fits a model with the states, emissions and transform of `shape`, whose numbers are not read. It searches
 * from many starts, and orders the states by the mean of the first column. The caller frees `*fitted`.
 * `report` may be NULL. */
MKV_API mkv_status mkv_fit(const mkv_model_spec *shape, const mkv_data *data, const mkv_fit_options *options,
                           mkv_model **fitted, mkv_fit_report *report, mkv_error *error);

/* Climbs from `initial` alone, keeping the names and order of its states, and its zeros. */
MKV_API mkv_status mkv_refit(const mkv_model *initial, const mkv_data *data, const mkv_fit_options *options,
                             mkv_model **fitted, mkv_fit_report *report, mkv_error *error);

#endif
