/* Whether rows that pass in blocks, and so cannot be sorted, are in time order. */
#ifndef MKV_IO_TIMELINE_H
#define MKV_IO_TIMELINE_H

#include "conversion.h"
#include "trend.h"

typedef struct {
    mkv_clock clock;
    mkv_readings readings;
    mkv_trend trends[MKV_N_DATE_ORDERS];       /* [way] */
    mkv_time_span (*spans)[MKV_N_DATE_ORDERS]; /* [sequence][way] */
    double *times;                             /* [row of the block] */
    size_t n_spans, span_capacity, time_capacity;
    bool has_told;
} mkv_timeline;

/* Finds the clock in the first block. Clear it afterwards, even if this fails. */
mkv_status mkv_timeline_begin(mkv_timeline *line, const mkv_conversion *work, mkv_error *error);
void mkv_timeline_clear(mkv_timeline *line);

/* Takes a block that has been listed. In a pipe, it fails once time has run backwards. */
mkv_status mkv_timeline_follow(mkv_timeline *line, const mkv_conversion *work, mkv_error *error);

/* As mkv_goes_back, for the rows so far. */
bool mkv_timeline_goes_back(const mkv_timeline *line);

/* After the last block. */
void mkv_timeline_end(const mkv_timeline *line, const mkv_conversion *work, const mkv_notes *notes);

#endif
