/* Guesses at where EM is heading. The caller keeps one only if it raises the likelihood. */
#ifndef MKV_TRAIN_LEAP_H
#define MKV_TRAIN_LEAP_H

#include "model/model.h"

/* Three successive EM iterates. */
typedef struct {
    const double *first, *second, *third;
} mkv_iterates;

/* How many EM steps' worth to leap. `model` holds parameters near the iterates; `units` is scratch. */
double mkv_leap_length(const mkv_model *model, mkv_iterates iterates, double *units);

void mkv_leap(const mkv_model *model, mkv_iterates iterates, double length, double *parameters);

/* Lifts the probabilities and rates that are too small to move the likelihood yet are growing, which EM alone
 * could take thousands of steps to notice. False if there are none. */
bool mkv_revive(const mkv_model *model, const double *current, const double *next, double *parameters);

/* The largest change in any parameter, in its own unit. */
double mkv_step_size(const mkv_model *model, const double *from, const double *to, double *units);

/* units[parameter]: the size of a change that matters in each. */
void mkv_find_units(const mkv_model *model, double *units);

#endif
