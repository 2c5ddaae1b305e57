/* The gradient of the log-likelihood, which by Fisher's identity is that of EM's expected one. */
#ifndef MKV_TRAIN_SLOPE_H
#define MKV_TRAIN_SLOPE_H

#include "train/step.h"

#include <markovia/parameters.h>

/* A model's parameters, and the means to differentiate in them. */
typedef struct {
    mkv_training training;
    mkv_climber *climber;
    size_t *original_of; /* [entry], as mkv_model_original_of */
    size_t *entries;     /* [item of the list] */
    size_t *fields;      /* [item of the list] */
    double *gradient;    /* [entry], at the model */
    mkv_parameters *list;
    mkv_arena arena;
} mkv_slope;

/* Lists the parameters with their gradient, and leaves the climber at the model. Call mkv_slope_end whatever
 * the result. */
mkv_status mkv_slope_begin(mkv_slope *slope, const mkv_model *model, const mkv_data *data,
                           const mkv_fit_options *options, mkv_parameters *list, mkv_error *error);

/* Clears the list on failure, and passes the status on. */
mkv_status mkv_slope_end(mkv_slope *slope, mkv_status status);

/* gradient[entry] at other parameters, gathered at the originals. *log_likelihood is minus infinity where
 * there is none. It writes no error. */
mkv_status mkv_slope_at(mkv_slope *slope, const double *parameters, double *gradient, double *log_likelihood);

#endif
