/* Learning a model from data: maximum likelihood (Baum-Welch), with priors if wanted, or
 * variational Bayes. */
#ifndef MARKOVIA_FIT_H
#define MARKOVIA_FIT_H

#include <markovia/infer.h>

typedef enum { MKV_START = 1, MKV_TRANSITIONS = 2, MKV_EMISSIONS = 4 } mkv_part;

/* How one field is fitted. Its arrays have the field's shape, and may be nullptr. Transitions are [from][to].
 *
 * A conjugate prior is made-up data: each estimate is (sum + prior_sum) / (weight + prior_weight).
 *
 *     probabilities   prior_sum is a pseudo-count: the Dirichlet's concentration, less 1 unless variational
 *     rates           prior_sum events in prior_weight steps
 *     means           prior_weight steps, the same for all columns, at prior_sum / prior_weight
 *     (co)variances   a scatter of prior_sum over prior_weight steps, the same for all of a state's entries
 *
 * Entries that are tied together pool their priors. */
typedef struct {
    size_t emission; /* not read for a field of the chain, such as "start" or "transitions" */
    const char *field;
    bool is_frozen;
    size_t count; /* of each array, which is checked */
    const double *prior_sum, *prior_weight;
    /* Variational Bayes writes here how many steps' worth of evidence each posterior holds, the prior's
     * included: a Dirichlet's total, a mean's beta, a covariance's degrees of freedom. With the fitted
     * values, which are the posterior's means, that is the whole posterior. Entries above 0 are read as its
     * start. */
    double *strength;
} mkv_rule;

/* A record of a fit's costly passes over the data. A fit is repeatable, so one that is run again after it was
 * killed recalls them instead, and soon goes on from where it was, to the same bits. A key covers the data
 * and the model, so a stale record does no harm. Several threads may call at once. */
typedef struct {
    bool (*recall)(void *context, uint64_t key, double *values, size_t count); /* false if it has none */
    void (*record)(void *context, uint64_t key, const double *values, size_t count);
    void *context;
} mkv_journal;

typedef struct {
    mkv_options run;
    uint64_t seed;
    size_t starts;         /* 0 to choose from the size of the job */
    size_t max_iterations; /* for any one start */
    double tolerance;      /* converged when the objective seems to have less than this left to gain */
    bool accelerate;       /* false for plain EM steps */
    unsigned frozen;       /* the mkv_part values to hold as they start */
    const mkv_rule *rules;
    size_t n_rules;
    /* For categorical and Gaussian emissions. A field then needs a prior, unless it is frozen probabilities.
     */
    bool variational;
    /* Names of parameters to hold as they were given, as mkv_parameters spells them. A name covers all that
     * begin with it: "means", "means[s1]", "transitions[s1][s2]". "emissions" covers every field of every
     * emission. */
    const char *const *freeze;
    size_t n_freeze;
    double pseudocount; /* made-up counts, added to every probability that can be above zero */
    double stickiness;  /* and more of them, to each state's move to itself */
    bool ties_start;    /* to the stationary distribution, whether or not the model was so tied */
    bool by_viterbi;    /* counts along the best path, in the place of expected counts */
    bool keeps_best; /* a fit that run.progress cancels succeeds, with its best model so far if it has one */
    const mkv_journal *journal; /* optional; variational Bayes keeps none */
    /* Optional. Receives run.context and each log-likelihood, or variational bound, on the way up.
     * mkv_take_steps calls it after each step, and stops if it returns false. A fit calls it once it is over,
     * for the start that won. */
    bool (*watch)(void *context, double log_likelihood);
} mkv_fit_options;

MKV_API mkv_fit_options mkv_default_fit_options(void);

typedef struct {
    double log_likelihood, aic, bic;
    size_t n_parameters;     /* that were free */
    size_t iterations;       /* of the start that won */
    bool converged;          /* false if it stopped at max_iterations, or was cut short */
    bool was_cut_short;      /* by run.progress, under keeps_best */
    size_t starts, passes;   /* starts tried, and passes over the data by all of them */
    size_t collapsed_state;  /* a state too narrow for its spread to be estimated, or MKV_NOWHERE */
    size_t collapsed_column; /* in which some state is */
    size_t held_column;      /* one that got a floor because every start made a spike, or MKV_NOWHERE */
    size_t cramped_state;    /* one whose stays press against the longest allowed, or MKV_NOWHERE */
    size_t unused_state;     /* a state that explains next to none of the data, or MKV_NOWHERE */
    double spike_gain; /* the log-likelihood that a collapsed state owes to chance ties or a lone value */
    bool wanders;      /* the data drifts as prices do, so the states are only eras of its level */
} mkv_fit_report;

/* Says, in words for a person, whatever is amiss in a report on `fitted`. */
MKV_API void mkv_fit_warnings(const mkv_model *fitted, const mkv_fit_report *report, const mkv_notes *notes);

/* Fits a model with the states, emissions and transform of `shape`, searching from many starts. Numbers that
 * `shape` has are where every start begins, and its zeros stay zero. Unless they or a prior tell the states
 * apart, the states are ordered by the mean of the first column. The caller frees `*fitted`. `report` may be
 * nullptr. */
MKV_API mkv_status mkv_fit(const mkv_model_spec *shape, const mkv_data *data, const mkv_fit_options *options,
                           mkv_model **fitted, mkv_fit_report *report, mkv_error *error);

/* Climbs from a model alone, or searches for the numbers that a sketch lacks as mkv_fit does. */
MKV_API mkv_status mkv_refit(const mkv_model *initial, const mkv_data *data, const mkv_fit_options *options,
                             mkv_model **fitted, mkv_fit_report *report, mkv_error *error);

/* Fits a sketch with no numbers at each of these counts of states, fills reports[n_counts], and gives the
 * model with the lowest BIC, once any spike_gain is taken back. Counts that a fit which is cut short never
 * reached are reported with no starts. */
MKV_API mkv_status mkv_choose_states(const mkv_model *sketch, const mkv_data *data,
                                     const mkv_fit_options *options, const size_t *counts, size_t n_counts,
                                     mkv_model **best, mkv_fit_report *reports, mkv_error *error);

/* Takes max_iterations plain EM steps, at one pass each, or as many as `watch` allows. */
MKV_API mkv_status mkv_take_steps(const mkv_model *initial, const mkv_data *data,
                                  const mkv_fit_options *options, mkv_model **stepped, mkv_error *error);

/* An M-step from the caller's own counts. A part whose counts are nullptr stays as it is. */
MKV_API mkv_status mkv_maximise(const mkv_model *model, const mkv_data *data, const mkv_counts *counts,
                                const mkv_fit_options *options, mkv_model **updated, mkv_error *error);

/* Akaike's and the Bayesian information criterion. */
typedef struct {
    double aic, bic;
} mkv_criteria;

MKV_API mkv_criteria mkv_information_criteria(double log_likelihood, size_t n_parameters,
                                              double n_observations);

/* The sample size of the BIC: the steps with an observation, each by its sequence's weight. */
MKV_API double mkv_count_observations(const mkv_model *model, const mkv_data *data);

/* The model's free parameters. A probability of zero counts as one only if `zeros_are_free`. */
MKV_API size_t mkv_model_n_parameters(const mkv_model *model, bool zeros_are_free);

#endif
