/* Systems: models whose hidden state is a vector of real numbers. A system never changes, so threads may
 * share it. docs/continuous.md has the methods, and docs/model-file.md the file.
 *
 *     state[t + 1] = transition_matrix state[t] + transition_offset + control_matrix controls[t] + noise
 *     columns[t]   = observation_matrix state[t] + observation_offset + noise
 */
#ifndef MARKOVIA_SYSTEM_H
#define MARKOVIA_SYSTEM_H

#include <markovia/model.h>

typedef struct mkv_system mkv_system;

constexpr int MKV_MAX_COORDINATES = 128; /* of the state, of an observation, and of the controls */

typedef enum {
    MKV_LINEAR_GAUSSIAN,
    /* The observation matrix gives not the columns' means, but the logs of factors on their variances. */
    MKV_STOCHASTIC_VOLATILITY,
    /* The first two states are east and north, and the columns their range and bearing from a sensor. */
    MKV_RANGE_BEARING
} mkv_system_kind;

typedef enum {
    MKV_START_MEAN,
    MKV_START_COVARIANCE, /* at the first row. INFINITY on the diagonal makes a coordinate diffuse */
    MKV_TRANSITION_MATRIX,
    MKV_TRANSITION_OFFSET,
    MKV_CONTROL_MATRIX,
    MKV_TRANSITION_COVARIANCE,
    MKV_OBSERVATION_MATRIX,
    MKV_OBSERVATION_OFFSET,
    MKV_OBSERVATION_COVARIANCE,
    MKV_N_MATRICES
} mkv_matrix_role;

/* Both are row by row. An entry that names a column takes its value from each row of the data, and those of a
 * transition drive the move from that row to the next. */
typedef struct {
    const double *values;
    const char *const *columns; /* nullptr, or nullptr for each entry that is a number */
} mkv_matrix;

/* Many values of the state at once: coordinate i of point p is states[i * stride + p]. */
typedef struct {
    const double *states;
    size_t count, stride;
    const double *row; /* of the data: the one that a move leaves, or the one that is observed */
    size_t step;       /* of that row in its sequence, from 0 */
    double gap;        /* the time that a move takes */
} mkv_points;

/* Each function fills out[i * stride + p], and returns false to cancel the call. Those that are nullptr leave
 * their part linear and Gaussian. They run on the calling thread, and must give the same answer when asked
 * again. */
typedef struct {
    void *context;
    /* The means of the next state and of the columns, to which the system adds its Gaussian noise. */
    bool (*move)(void *context, const mkv_points *from, double *out);
    bool (*observe)(void *context, const mkv_points *at, double *out);
    /* Their derivatives at one point, as out[i * n_states + j]. The extended filter otherwise takes
     * differences. */
    bool (*move_slopes)(void *context, const mkv_points *from, double *out);
    bool (*observe_slopes)(void *context, const mkv_points *at, double *out);

    /* Any other noise, which takes a particle filter. `log_density` is that of at->row, unless all of it is
     * missing. The smoother needs `log_move_density` with `draw`, or it can only follow the particles'
     * ancestry. */
    bool (*log_density)(void *context, const mkv_points *at, double *out);
    bool (*draw)(void *context, const mkv_points *from, uint64_t seed, double *out);
    bool (*log_move_density)(void *context, const mkv_points *from, const double *to, double *out);
} mkv_functions;

typedef struct {
    double east, north;
    bool has_radians;
    bool turns_from_east; /* anticlockwise; otherwise clockwise from north, as a compass does */
} mkv_sensor;

/* The data's columns are the observed ones, the controls, any others that entries name, and then the time. */
typedef struct {
    mkv_system_kind kind;
    size_t n_states, n_observed, n_controls;
    const char *const *states, *const *observed, *const *controls; /* nullptr for s1, x1, u1, ... */
    /* The start's mean and the offsets may be left out, and so may what a function replaces. */
    mkv_matrix matrices[MKV_N_MATRICES];
    bool has_stationary_start; /* in the place of the start's mean and covariance */
    mkv_transform transform;

    /* In continuous time, the four matrices of the transition are rates: the drift, and the covariance of the
     * diffusion. A move is their exact integral, with the controls held. */
    bool is_continuous;
    const char *time; /* the column that says how long each move takes; nullptr for one unit */
    double time_unit; /* in seconds, for a table that has dates there; 0 refuses dates */

    const char *const *frozen; /* what every fit holds, named as in mkv_fit_options.freeze */
    size_t n_frozen;
    mkv_sensor sensor;
    const double *periods; /* optional, [n_observed]: after which an angle repeats, or 0 */
    mkv_functions functions;
} mkv_system_spec;

/* Checks and copies `spec`. The caller frees `*system`. Fails with MKV_BAD_MODEL, naming the matrix. */
MKV_API mkv_status mkv_system_new(const mkv_system_spec *spec, mkv_system **system, mkv_error *error);
MKV_API void mkv_system_free(mkv_system *system);

/* A ready-made system for mkv_system_fit to complete; all other work refuses it. `name` is "local-level",
 * "local-trend", "constant-velocity", "stochastic-volatility" or "range-bearing". Of `outline` it reads the
 * observed columns, the controls, the transform, the time, the sensor, and any observation covariance, which
 * is then held. */
MKV_API mkv_status mkv_system_sketch(const char *name, const mkv_system_spec *outline, bool is_correlated,
                                     mkv_system **sketch, mkv_error *error);

/* A column of times, in seconds if it has dates. */
typedef struct {
    const char *name;
    mkv_data times;
    bool has_dates, was_asked_for;
} mkv_time_column;

/* Whether the ready-made kind `name` should follow these times and, if so, in what `unit`. A level or a trend
 * has no use for even times, unless they were asked for. `notes` hears if many of them repeat. False if the
 * lengths do not fit the rows. */
MKV_API bool mkv_system_wants_times(const char *name, const mkv_time_column *column, const mkv_notes *notes,
                                    double *unit);

/* True if the tree of a model file holds a system, and not an mkv_model. */
MKV_API bool mkv_tree_has_system(const mkv_value *tree);

/* A system from, and as, the tree of a model file. `functions` may be nullptr, and are no part of the tree.
 * The caller clears `tree`. */
MKV_API mkv_status mkv_system_from_tree(const mkv_value *tree, const mkv_functions *functions,
                                        mkv_system **system, mkv_error *error);
MKV_API mkv_status mkv_system_to_tree(const mkv_system *system, mkv_value *tree, mkv_error *error);

/* Pointers from these calls last as long as the system. */
MKV_API mkv_system_kind mkv_system_kind_of(const mkv_system *system);
MKV_API size_t mkv_system_n_states(const mkv_system *system);
MKV_API const char *const *mkv_system_states(const mkv_system *system);
MKV_API size_t mkv_system_n_observed(const mkv_system *system);
MKV_API size_t mkv_system_n_columns(const mkv_system *system);
MKV_API const mkv_column *mkv_system_columns(const mkv_system *system);
MKV_API mkv_transform mkv_system_transform(const mkv_system *system);
MKV_API const double *mkv_system_matrix(const mkv_system *system, mkv_matrix_role role);

#endif
