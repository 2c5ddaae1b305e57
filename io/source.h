/* The lines of a file or a pipe, unzipped and in UTF-8. It never waits for more than the line at hand. */
#ifndef MKV_IO_SOURCE_H
#define MKV_IO_SOURCE_H

#include "span.h"

typedef struct mkv_source mkv_source;

/* Without its ending, and valid until the next is read. It holds no NUL, but does not end in one either. */
typedef struct {
    const char *text;
    size_t length, number;
    bool has_ending;
} mkv_line;

/* "-" is standard input. `encoding` is nullptr for UTF-8. Later failures are written to `error` too. */
mkv_status mkv_source_open(const char *path, const char *encoding, mkv_source **source, mkv_error *error);

/* The same, for a file whose encoding the user cannot name. */
mkv_status mkv_source_open_utf8(const char *path, mkv_source **source, mkv_error *error);
void mkv_source_close(mkv_source *source);

/* False at the end, or on a failure, which the status then tells. */
bool mkv_source_next(mkv_source *source, mkv_line *line);
mkv_status mkv_source_status(const mkv_source *source);

/* For formats that are not lines: the next `count` bytes, unzipped, or fewer at the end or on a failure. They
 * are valid until the next call. The first leaves them to be read again. */
mkv_span mkv_source_peek(mkv_source *source, size_t count);
mkv_span mkv_source_take(mkv_source *source, size_t count);

/* What to call it in a message. */
const char *mkv_source_name(const mkv_source *source);

/* Where later failures are written instead. */
void mkv_source_report_to(mkv_source *source, mkv_error *error);

/* Anything but a regular file, which is read without moving its offset, so that it can be opened again. */
bool mkv_source_is_pipe(const mkv_source *source);

/* How much of a file has been read, from 0 to 1. It is 0 for a pipe. */
double mkv_source_share_read(const mkv_source *source);

/* True if the next line of a pipe has yet to come. It waits, but only for a moment in all; once that has
 * gone, the pipe is live. */
bool mkv_source_is_idle(mkv_source *source);
bool mkv_source_is_live(const mkv_source *source);

/* A source keeps what it has read until it is rewound for the last time. */
void mkv_source_rewind(mkv_source *source, bool is_last_time);

/* While it splits, a long line comes in pieces that share its number, and so has no limit. */
void mkv_source_split_lines(mkv_source *source, bool splits);

#endif
