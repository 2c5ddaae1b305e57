/* Taking a tracker through the rows of a sequence, and back. */
#ifndef MKV_STATESPACE_FOLLOW_H
#define MKV_STATESPACE_FOLLOW_H

#include "statespace/foresight.h"

/* The second is the part of the first that pins down a diffuse start. */
typedef struct {
    mkv_sum all, diffuse;
} mkv_scores;

/* Arrays that are nullptr are not wanted. */
typedef struct {
    mkv_belief_rows beliefs;
    mkv_surprises surprises;
    mkv_scores *scores;
} mkv_findings;

typedef struct {
    mkv_arena arena;
    mkv_tracker *tracker, *recorder; /* the second only smooths */
    double *tile, *checkpoints, *unwanted;
    size_t tile_rows, window;
    /* Optional. Hears of rows as they are done, and returns false to cancel. */
    bool (*tick)(void *context, size_t n_rows);
    void *context;
} mkv_follower;

/* `longest` is the most rows that it will smooth at once, or 0. Clear it afterwards, even if this fails. */
mkv_status mkv_follower_begin(mkv_follower *follower, const mkv_system *system,
                              const mkv_track_options *options, mkv_tracker_use use, size_t longest,
                              mkv_error *error);
void mkv_follower_clear(mkv_follower *follower);

/* Both go on from where follower->tracker is, and leave an error's row, but not its place. */
mkv_status mkv_follow(mkv_follower *follower, const mkv_data *rows, const mkv_findings *found,
                      mkv_error *error);

/* It fills the beliefs of the first `n_wanted` rows, and leaves the tracker anywhere. */
mkv_status mkv_follow_and_smooth(mkv_follower *follower, const mkv_data *rows, size_t n_wanted,
                                 mkv_belief_rows beliefs, mkv_error *error);

#endif
