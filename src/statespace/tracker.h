/* A tracker follows one sequence a row at a time, by any method. Whole sequences, smoothing, forecasts and
 * streams are written once on it. */
#ifndef MKV_STATESPACE_TRACKER_H
#define MKV_STATESPACE_TRACKER_H

#include "base/sum.h"
#include "statespace/terms.h"

#include <markovia/track.h>

typedef struct mkv_tracker mkv_tracker;

/* What was expected of a column: a mixture of normals. `weights` is nullptr for equal ones, and `sds` for
 * `sd` alone. */
typedef struct {
    size_t count;
    const double *weights, *means, *sds;
    double sd;
} mkv_foresight;

typedef struct {
    void (*begin)(mkv_tracker *tracker);
    /* The terms are ready. It sets the scores or, if it fails, leaves the belief as it was. */
    mkv_status (*take)(mkv_tracker *tracker, const double *row, mkv_error *error);
    void (*describe)(mkv_tracker *tracker, double *mean, double *covariance); /* the second may be nullptr */
    mkv_foresight (*foresee)(mkv_tracker *tracker, size_t column);            /* of the last row */
    void (*save)(const mkv_tracker *tracker, double *state);
    void (*restore)(mkv_tracker *tracker, const double *state);

    /* The way back, through the rows that were taken since `begin` or `restore`. `turn` comes at the last row
     * of a sequence. Each `retrace` describes a row given the whole sequence, and steps to the one before. */
    void (*turn)(mkv_tracker *tracker);
    mkv_status (*retrace)(mkv_tracker *tracker, double *mean, double *covariance, mkv_error *error);
} mkv_tracker_kind;

typedef struct {
    size_t n_recorded; /* rows that it can retrace */
    size_t n_shared;   /* rows over which later sequences may repeat the work of earlier ones */
    bool foresees;
} mkv_tracker_use;

/* The step at which a result rested on the fewest particles. */
typedef struct {
    double effective;
    size_t step;
    bool is_smoothed;
} mkv_thinnest;

struct mkv_tracker {
    const mkv_tracker_kind *kind;
    mkv_arena arena;
    const mkv_system *system;
    mkv_track_options options;
    mkv_tracker_use use;
    mkv_terms terms;
    size_t own_size; /* doubles that `save` writes */
    /* Optional: a short cut to the same bits as mkv_tracker_take. It takes as many leading rows as it can,
     * which may be none, adds up their scores, and returns their count. */
    size_t (*coast)(mkv_tracker *tracker, const double *rows, size_t count, mkv_sum *log_likelihood);

    size_t n_steps;
    double first_time, gap, *last_row;
    double *spare_covariance;

    /* Of the last row. The second is the part of the first that pins down diffuse coordinates. */
    double log_score, diffuse_score;
    mkv_thinnest thinnest;
};

/* Fills in the defaults, and refuses a method that does not suit the system. */
mkv_status mkv_choose_method(const mkv_system *system, const mkv_track_options *given,
                             mkv_track_options *chosen, mkv_error *error);

/* With such options. It is ready for a first row. */
mkv_status mkv_tracker_new(const mkv_system *system, const mkv_track_options *options, mkv_tracker_use use,
                           mkv_tracker **tracker, mkv_error *error);
void mkv_tracker_free(mkv_tracker *tracker);

void mkv_tracker_begin(mkv_tracker *tracker);

/* An error does not yet say which row it is about. */
mkv_status mkv_tracker_take(mkv_tracker *tracker, const double *row, mkv_error *error);

/* A state restores into any tracker of the same system and options, which goes on to the same bits. */
size_t mkv_tracker_state_size(const mkv_tracker *tracker);
void mkv_tracker_save(const mkv_tracker *tracker, double *state);
void mkv_tracker_restore(mkv_tracker *tracker, const double *state);

/* Checks a row, and the time that has passed since the one before, which may be nullptr. */
mkv_status mkv_check_row(const mkv_system *system, const double *row, const double *before, double *gap,
                         mkv_error *error);

/* Says so, and returns true, if that was too few. `place` names the sequence, or is empty. */
bool mkv_warn_if_thin(const mkv_track_options *options, mkv_thinnest thinnest, const char *place);

/* The two kinds. Each extends `common`, whose arena it takes over, and gives nullptr if out of memory. */
mkv_tracker *mkv_gaussian_new(mkv_tracker *common);
mkv_tracker *mkv_particles_new(mkv_tracker *common);

/* About what a row costs, in bytes if it is recorded and in time. */
size_t mkv_recorded_bytes(const mkv_system *system, const mkv_track_options *options);
double mkv_row_nanoseconds(const mkv_system *system, const mkv_track_options *options);

#endif
