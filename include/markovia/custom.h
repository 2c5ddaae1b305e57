/* Emission families of your own. They work wherever a built-in one does, variational Bayes and
 * priors apart. */
#ifndef MARKOVIA_CUSTOM_H
#define MARKOVIA_CUSTOM_H

#include <markovia/common.h>

typedef struct {
    const char *name;
    size_t size;            /* numbers for each state; 0 means a single one */
    double lowest, highest; /* of each; both 0 for no limits */
} mkv_custom_field;

/* Rows of the emission's columns, [n_rows][n_columns]. A row with a missing value never arrives. */
typedef struct {
    const double *values;
    size_t n_rows, n_columns;
} mkv_custom_rows;

/* Each callback sees one state, whose fields lie end to end in `parameters`. Several threads may call at
 * once. */
typedef struct {
    const char *name;
    bool is_discrete;           /* its values are counts */
    mkv_custom_field fields[4]; /* the first should say where a state lies */
    size_t n_statistics;        /* sums for each state, which begin at 0 and merge by addition */
    void *context;

    void (*log_density)(void *context, const double *parameters, mkv_custom_rows rows, double *log_density);

    /* For fitting. `guess` gives parameters that suit columns with these means and variances. `update` raises
     * the weighted log-likelihood; a step that overshoots is cut back. It should leave alone what
     * `is_frozen`. */
    void (*guess)(void *context, const double *means, const double *variances, size_t n_columns,
                  double *parameters);
    void (*accumulate)(void *context, const double *parameters, mkv_custom_rows rows, const double *weights,
                       double *statistics);
    void (*update)(void *context, const double *statistics, const bool *is_frozen, double *parameters);

    /* Optional, for gradients and standard errors: that of the weighted log-likelihood. */
    void (*gradient)(void *context, const double *parameters, const double *statistics, double *gradient);

    /* Optional, for sampling: one row, from uniform(source), which lies strictly between 0 and 1. */
    void (*sample)(void *context, const double *parameters, double (*uniform)(void *source), void *source,
                   double *values);

    /* Optional, for forecasts, residuals and putting states in order: a column's moments, and P(value
     * <= x). */
    void (*locate)(void *context, const double *parameters, size_t column, double *mean, double *sd);
    double (*cdf)(void *context, const double *parameters, size_t column, double x);
} mkv_custom_family;

#endif
