/* Variational Bayes is EM with two changes. The E-step weighs each move and symbol by the exponential of its
 * expected log probability. The M-step adds the counts to the prior, which gives the posterior's means by
 * the usual update, and also keeps how strong each posterior is. */
#ifndef MKV_TRAIN_VARIATIONAL_H
#define MKV_TRAIN_VARIATIONAL_H

#include "train/step.h"

/* Fills the strengths that follow `parameters`: those given, or else the prior's and an even share
 * of data. */
void mkv_variational_begin(const mkv_climber *climber, mkv_point *point);

/* Turns the working model, which holds the point's parameters, into the E-step's weights. Returns what to add
 * to their log-likelihood for the lower bound; NaN if the prior or the posterior is improper. */
double mkv_variational_expect(mkv_climber *climber, const mkv_point *point);

/* False if out of memory. */
bool mkv_variational_maximise(mkv_climber *climber, mkv_point *point);

#endif
