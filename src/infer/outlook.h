/* What a numeric column will show at one step: its distribution, mixed over the states. */
#ifndef MKV_INFER_OUTLOOK_H
#define MKV_INFER_OUTLOOK_H

#include "model/model.h"

typedef struct {
    const mkv_emission *emission;
    size_t column;         /* within the emission */
    const double *weights; /* [state] */
    const double *row;     /* from the emission's first column, with its inputs around it */
} mkv_outlook;

/* `row` begins at the model's first column. */
mkv_outlook mkv_outlook_of(const mkv_model *model, size_t column, const double *weights, const double *row);

/* True for a column of numbers whose family has a distribution function. */
bool mkv_has_outlook(const mkv_model *model, size_t column);

bool mkv_outlook_has_inputs(mkv_outlook outlook);
mkv_tails mkv_outlook_tails(mkv_outlook outlook, double x);

/* An angle's interval is about its circular mean, so it may reach beyond pi. */
mkv_interval mkv_outlook_interval(mkv_outlook outlook, double level);

#endif
