/* Open reading frames, and the windows of the genome that are decoded one at a time. */
#ifndef MKV_APPS_GENES_FRAMES_H
#define MKV_APPS_GENES_FRAMES_H

#include "genome.h"

/* From its first start to its stop, on its own strand. At the edge of a contig it may lack either. */
typedef struct {
    uint32_t first, end; /* the second is after the stop */
    bool is_reverse, lacks_start, lacks_stop;
} mkv_reading_frame;

/* A window gives the genes whose stops lie in it. It also has the frames some way to either side, since they
 * compete. */
typedef struct {
    size_t first, end, contig;
    uint64_t turn;
    size_t first_frame, end_frame;
} mkv_window;

typedef struct {
    mkv_code code;
    mkv_reading_frame *frames;
    mkv_window *windows;
    size_t n_frames, n_windows, frame_capacity, window_capacity;
} mkv_frames;

/* Only for about `most` bases. The windows are in such an order that the first few are a fair sample. False
 * if out of memory. Clear them afterwards, even so. */
bool mkv_find_frames(const mkv_genome *genome, const mkv_code *code, size_t most, mkv_frames *frames);
void mkv_frames_clear(mkv_frames *frames);

/* The first windows that have so many bases. */
size_t mkv_count_windows(const mkv_frames *frames, size_t n_bases);

/* A boundary between bases, from one strand's places to the other's or to its own. */
static inline size_t mkv_across(const mkv_genome *genome, bool is_reverse, size_t place) {
    return is_reverse ? genome->size - place : place;
}

#endif
