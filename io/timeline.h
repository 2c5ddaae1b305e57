/* Whether rows that pass in blocks, and so cannot be sorted, are in time order. */
#ifndef MKV_IO_TIMELINE_H
#define MKV_IO_TIMELINE_H

#include "conversion.h"

/* The times as one order of day, month and year would have them. */
typedef struct {
    mkv_time_reading reading;
    bool is_unreadable, has_rise, has_repeat;
    size_t n_falls, n_ties, fall_row; /* of the table, for the first fall in the block */
} mkv_time_track;

typedef struct {
    mkv_clock clock;
    mkv_time_track tracks[MKV_N_DATE_ORDERS];
    size_t n_tracks, n_rows;
    bool has_told;
    struct mkv_time_span *spans; /* [sequence][track] */
    double *times;
    size_t n_spans, span_capacity, time_capacity;
} mkv_timeline;

/* Finds the clock in the first block. Clear it afterwards, even if this fails. */
mkv_status mkv_timeline_begin(mkv_timeline *line, const mkv_conversion *work, mkv_error *error);
void mkv_timeline_clear(mkv_timeline *line);

/* Takes a block that has been listed. In a pipe, it fails once time has run backwards. */
mkv_status mkv_timeline_follow(mkv_timeline *line, const mkv_conversion *work, mkv_error *error);

/* True if the rows so far would have to be seen together to be put in order. It may turn false again only
 * while `is_sure` is not set. */
bool mkv_timeline_needs_sorting(const mkv_timeline *line, bool *is_sure);

/* After the last block. */
void mkv_timeline_end(const mkv_timeline *line, const mkv_conversion *work, const mkv_notes *notes);

#endif
