/* Phones in context. A state's contexts are parted by a tree, for as long as that explains the frames much
 * better (Young, Odell and Woodland 1994). */
#ifndef MKV_APPS_SPEECH_TIES_H
#define MKV_APPS_SPEECH_TIES_H

#include "model.h"

typedef struct {
    double count, sums[MKV_N_FEATURES], squares[MKV_N_FEATURES];
} mkv_tally;

typedef struct {
    mkv_context context;
    mkv_tally tally;
} mkv_context_tally;

/* Gives every state of every unit an emission, after those of silence. False if out of memory. */
bool mkv_plant_trees(mkv_speech_model *model);

/* Grows those trees, and numbers the new leaves after the rest. */
bool mkv_grow_trees(mkv_speech_model *model, const mkv_context_tally *tallies, size_t count);

#endif
