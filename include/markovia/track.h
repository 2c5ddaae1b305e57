/* Inference and fitting for systems. Every Gaussian filter and smoother here works on square roots of
 * covariances.
 *
 * The caller owns every output array. A row that cannot be taken fails with MKV_BAD_DATA. One that the system
 * gives no density, or that every particle rules out, fails with MKV_IMPOSSIBLE. Both name the row. */
#ifndef MARKOVIA_TRACK_H
#define MARKOVIA_TRACK_H

#include <markovia/parameters.h>
#include <markovia/stream.h>
#include <markovia/system.h>

/* The default is the first of Kalman, unscented and particle that the system allows. */
typedef enum { MKV_BEST_METHOD, MKV_KALMAN, MKV_EXTENDED, MKV_UNSCENTED, MKV_PARTICLE } mkv_method;

typedef enum { MKV_SYSTEMATIC, MKV_STRATIFIED, MKV_RESIDUAL } mkv_resampling;

constexpr int MKV_USUAL_PARTICLES = 10000;
constexpr int MKV_MAX_PARTICLES = 100000000;

/* All zeros gives the defaults. Threads share out the sequences. */
typedef struct {
    mkv_options run;
    mkv_method method;
    size_t n_particles;
    mkv_resampling resampling;
    double resample_below; /* the effective share of the particles; 0 means a half, and 1 is at every step */
    uint64_t seed;
    const mkv_notes *notes; /* hears, on the calling thread, if a result rests on only a few particles */
} mkv_track_options;

/* The method that these options, which may be nullptr, give this system. */
MKV_API mkv_method mkv_system_method(const mkv_system *system, const mkv_track_options *options);

/* The state at each row. While the data has not pinned down a diffuse coordinate, its variance is infinite
 * and its covariances are NaN. */
typedef struct {
    double *means;       /* [n_rows][n_states] */
    double *covariances; /* [n_rows][n_states][n_states], or nullptr */
    double *variances;   /* [n_rows][n_states], or nullptr: their diagonals, in less memory */
} mkv_beliefs;

/* As mkv_score. With a diffuse start it is Durbin and Koopman's diffuse log-likelihood. A particle filter's
 * likelihood is an unbiased estimate. */
MKV_API mkv_status mkv_system_score(const mkv_system *system, const mkv_data *data,
                                    const mkv_track_options *options, double *log_likelihood, double *each,
                                    mkv_error *error);

/* Given its sequence up to each row, and given all of it. */
MKV_API mkv_status mkv_system_filter(const mkv_system *system, const mkv_data *data,
                                     const mkv_track_options *options, const mkv_beliefs *beliefs,
                                     mkv_error *error);
MKV_API mkv_status mkv_system_smooth(const mkv_system *system, const mkv_data *data,
                                     const mkv_track_options *options, const mkv_beliefs *beliefs,
                                     mkv_error *error);

/* As mkv_predict_each, but `predicted` has the means of the columns. It and the residuals are
 * [n_rows][n_observed], and NaN while a column is diffuse or if a function gives its density. */
MKV_API mkv_status mkv_system_predict_each(const mkv_system *system, const mkv_data *data,
                                           const mkv_track_options *options, const mkv_surprises *surprises,
                                           mkv_error *error);

/* As mkv_forecast, with a row of `beliefs` for each sequence and step. Where the future gives no times, they
 * go on at the sequence's mean gap. The intervals of the time's column hold them. */
MKV_API mkv_status mkv_system_forecast(const mkv_system *system, const mkv_data *data,
                                       const mkv_track_options *options, const mkv_horizon *horizon,
                                       const mkv_beliefs *beliefs, mkv_interval *intervals, mkv_error *error);

/* Draws one sequence: the observed columns of values[n_steps][n_columns], which must hold the others already,
 * and states[n_steps][n_states]. A time that is NaN follows the last by 1. A diffuse coordinate starts at its
 * mean. */
MKV_API mkv_status mkv_system_sample(const mkv_system *system, size_t n_steps, uint64_t seed, double *values,
                                     double *states, mkv_error *error);

/* A stream on a system, which must outlive it, as must the options' notes. It neither decodes nor learns.
 * Each of its beliefs, smoothed or forecast ones too, is a mean [n_states] and then a covariance
 * [n_states][n_states]. */
MKV_API mkv_status mkv_system_stream(const mkv_system *system, const mkv_track_options *options, size_t lag,
                                     mkv_stream **stream, mkv_error *error);

/* Maximises the likelihood, from the system's own numbers and from other starts. It holds what is frozen,
 * what is zero, and the start unless there are more sequences than states. Of `options` it heeds `run`,
 * `seed`, `starts`, `max_iterations`, `tolerance`, `freeze` and `keeps_best`. The caller frees `*fitted`.
 * `report` may be nullptr. */
MKV_API mkv_status mkv_system_fit(const mkv_system *initial, const mkv_data *data,
                                  const mkv_fit_options *options, mkv_system **fitted, mkv_fit_report *report,
                                  mkv_error *error);
MKV_API void mkv_system_fit_warnings(const mkv_fit_report *report, const mkv_notes *notes);

/* As mkv_standard_errors, for the entries that such a fit may move, and the variances that are zero. */
MKV_API mkv_status mkv_system_standard_errors(const mkv_system *system, const mkv_data *data,
                                              const mkv_fit_options *options, double level,
                                              mkv_parameters *found, mkv_error *error);

/* Draws ancestors[count], in rising order, so that each index is expected in proportion to its weight. */
MKV_API mkv_status mkv_resample(mkv_resampling scheme, const double *weights, size_t count, uint64_t seed,
                                uint32_t *ancestors, mkv_error *error);

#endif
