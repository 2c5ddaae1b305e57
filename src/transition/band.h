/* Links as diagonals, where they fill enough of those. */
#ifndef MKV_TRANSITION_BAND_H
#define MKV_TRANSITION_BAND_H

#include "base/memory.h"
#include "kernel/kernel.h"

/* Lays out links->band for the weights that are not zero, or leaves it without diagonals. False if out of
 * memory. */
bool mkv_band_find(mkv_links *links, mkv_arena *arena);

/* Copies the links' weights into it. */
void mkv_band_prepare(mkv_links *links);

#endif
