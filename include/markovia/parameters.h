/* A model's parameters one by one, and what the data says of them. */
#ifndef MARKOVIA_PARAMETERS_H
#define MARKOVIA_PARAMETERS_H

#include <markovia/fit.h>

typedef enum {
    MKV_ESTIMATED,
    MKV_FROZEN,
    MKV_ON_BOUNDARY, /* at a limit of its range, where a standard error means nothing */
    MKV_UNIDENTIFIED /* the likelihood is flat or bends the wrong way in some direction that moves it */
} mkv_standing;

typedef struct {
    const char *name; /* the field, then the state and whatever else tells the entry: "means[s1][height]" */
    double value;
    /* Of the log-likelihood. A probability is raised and its row then rescaled to 1; tied entries move
     * together. */
    double gradient;
    mkv_standing standing;
    double standard_error, lower, upper; /* NaN unless it was estimated */
} mkv_parameter;

/* Each distinct number of a model, but for probabilities of zero and a start that follows from the
 * transitions. */
typedef struct {
    mkv_parameter *items;
    size_t count;
    double log_likelihood;
    /* What a Newton step would add to it. Unless this is near 0, the model is no maximum, and the errors mean
     * little. */
    double gain_left;
    void *memory;
} mkv_parameters;

/* Gives names, values and gradients, for the cost of one EM step. The caller clears `found`. */
MKV_API mkv_status mkv_gradient(const mkv_model *model, const mkv_data *data, const mkv_options *options,
                                mkv_parameters *found, mkv_error *error);

constexpr int MKV_MAX_STANDARD_ERRORS = 2000;

/* Adds standard errors, from the curvature of the log-likelihood, and intervals that hold `level`. Those are
 * symmetric in the logit of a probability and in the log of what must be positive. `options` says what the
 * fit froze. It takes two passes for each parameter. */
MKV_API mkv_status mkv_standard_errors(const mkv_model *model, const mkv_data *data,
                                       const mkv_fit_options *options, double level, mkv_parameters *found,
                                       mkv_error *error);

/* Says, in words for a person, why the standard errors cannot be trusted, if that is so. */
MKV_API void mkv_parameters_warnings(const mkv_parameters *found, const mkv_notes *notes);

/* "estimated", "frozen", "boundary" or "unidentified". */
MKV_API const char *mkv_standing_name(mkv_standing standing);

MKV_API void mkv_parameters_clear(mkv_parameters *found);

#endif
