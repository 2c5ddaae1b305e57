/* The search for the best optimum. */
#ifndef MKV_TRAIN_SEARCH_H
#define MKV_TRAIN_SEARCH_H

#include "train/race.h"

/* Races fresh starts, then variations of the winner for as long as they improve on it. Long data is searched
 * on an excerpt first. If the emissions are given, they are the only start. `race` has its training and data
 * set, and ends with the winner first. */
mkv_status mkv_search(mkv_race *race);

#endif
