/* The ready-made systems. */
#ifndef MKV_STATESPACE_RECIPE_H
#define MKV_STATESPACE_RECIPE_H

#include "statespace/model/system.h"

/* Each column has a state that it shows and, in some, a second that is the rate of the first. */
struct mkv_recipe {
    const char *name, *shown, *rate;
    mkv_system_kind kind;
    bool is_physical; /* noise drives only the rate, and time is always continuous */
};

#endif
