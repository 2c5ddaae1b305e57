/* Inference. Results are exact to rounding whatever the model's range; there is no arithmetic to choose.
 *
 * The caller owns every output array. A value that its column cannot hold fails with MKV_BAD_DATA. Apart
 * from mkv_score and mkv_trellis, a sequence that no path fits fails with MKV_IMPOSSIBLE. Both name
 * the row. */
#ifndef MARKOVIA_INFER_H
#define MARKOVIA_INFER_H

#include <markovia/model.h>

/* The log-likelihood of all the data, and of each sequence if `each` [n_sequences] is not nullptr.
 * An impossible sequence scores minus infinity and an empty one 0. */
MKV_API mkv_status mkv_score(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                             double *log_likelihood, double *each, mkv_error *error);

/* Filtering: belief[row * n_states + k] = P(state k at this row | its sequence up to this row). */
MKV_API mkv_status mkv_filter(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                              double *belief, mkv_error *error);

/* Smoothing: posterior[row * n_states + k] = P(state k at this row | its whole sequence). */
MKV_API mkv_status mkv_smooth(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                              double *posterior, mkv_error *error);

/* What the data says about the hidden states, in expectation. */
typedef struct {
    double *posterior;    /* [n_rows][n_states], as from mkv_smooth */
    double *first_states; /* [n_states]: sequences that begin in each */
    double *moves;        /* [from][to] */
} mkv_counts;

/* Fills those of `counts` that are not nullptr, and the log-likelihood. */
MKV_API mkv_status mkv_expect_counts(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                                     const mkv_counts *counts, double *log_likelihood, mkv_error *error);

/* log_density[row * n_states + k] = log P(this row | state k). */
MKV_API mkv_status mkv_log_densities(const mkv_model *model, const mkv_data *data, double *log_density,
                                     mkv_error *error);

/* Viterbi: path[n_rows] is the most likely path through each sequence; ties go to the lowest state.
 * log_probability[n_sequences], if not nullptr, is that of each path jointly with its data. */
MKV_API mkv_status mkv_decode(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                              size_t *path, double *log_probability, mkv_error *error);

/* The `count` most likely paths through each sequence, best first: paths[count][n_rows], and
 * log_probability[n_sequences][count] jointly with the data. Where a sequence has fewer paths, the rest are
 * MKV_NOWHERE and minus infinity. */
MKV_API mkv_status mkv_best_paths(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                                  size_t count, size_t *paths, double *log_probability, mkv_error *error);

/* paths[count][n_rows], each drawn independently from the posterior. */
MKV_API mkv_status mkv_draw_paths(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                                  size_t count, uint64_t seed, size_t *paths, mkv_error *error);

/* How each row looked from the rows before it. No result uses a later row, so these serve for back-tests. */
typedef struct {
    double *log_scores; /* [n_rows]: log P(this row | earlier rows); they sum to the log-likelihood */
    double *predicted;  /* [n_rows][n_states]: P(state | earlier rows) */
    /* [n_rows][n_columns]: the normal quantile of P(value <= this one | earlier rows), taken in the middle of
     * a count's jump. Under the right model they are standard normal. NaN for symbols, covariates and missing
     * values. */
    double *residuals;
} mkv_surprises;

/* Fills those that are not nullptr. */
MKV_API mkv_status mkv_predict_each(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                                    const mkv_surprises *surprises, mkv_error *error);

/* A column's mean, and the central interval that holds the level of its distribution (for counts, at least
 * that). */
typedef struct {
    double mean, lower, upper;
} mkv_interval;

typedef struct {
    size_t n_steps;
    double level;
    /* [n_sequences][n_steps][n_columns], of which only covariates are read; or nullptr */
    const double *future;
} mkv_horizon;

/* states[n_sequences][n_steps][n_states] are the probabilities of the states after each sequence, if it goes
 * on. intervals[n_sequences][n_steps][n_columns], if not nullptr, are those of the numeric columns, and NaN
 * for the others. All are exact, but that a column with lags is simulated from its second step on. */
MKV_API mkv_status mkv_forecast(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                                const mkv_horizon *horizon, double *states, mkv_interval *intervals,
                                mkv_error *error);

/* What a column of symbols will show, given the probability of each state: probabilities[n_symbols]. */
MKV_API mkv_status mkv_expect_symbols(const mkv_model *model, const double *state_probabilities,
                                      size_t column, double *probabilities, mkv_error *error);

/* The same for a column of numbers: below[i] = P(value <= points[i]). `row` is a row of the data, around
 * which any covariates and lags are read; the results are NaN if one of those is missing. */
MKV_API mkv_status mkv_expect_below(const mkv_model *model, const double *state_probabilities,
                                    const double *row, size_t column, const double *points, size_t n_points,
                                    double *below, mkv_error *error);

typedef struct {
    double log_emission; /* of this step's observation in this state */
    double log_forward;  /* of the data so far and this state, over all paths */
    double log_best;     /* the same for the best path alone */
    size_t came_from;    /* that path's state one step earlier, or MKV_NOWHERE */
} mkv_trellis_cell;

/* The working of the forward and Viterbi recursions on one sequence: cells[n_rows][n_states]. The model
 * must have fixed transitions, and no lags, ends or durations. */
MKV_API mkv_status mkv_trellis(const mkv_model *model, const mkv_data *data, mkv_trellis_cell *cells,
                               mkv_error *error);

#endif
