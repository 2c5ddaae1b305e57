#ifndef MKV_STATESPACE_RESAMPLE_H
#define MKV_STATESPACE_RESAMPLE_H

#include "base/random.h"

#include <markovia/track.h>

typedef struct {
    const double *weights;
    size_t count;
    double total;
} mkv_weights;

/* As mkv_resample. `ancestors` and `scratch` have room for one more than the count. */
void mkv_draw_ancestors(mkv_resampling scheme, mkv_weights from, mkv_random *random, double *scratch,
                        uint32_t *ancestors);

#endif
