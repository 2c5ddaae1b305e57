/* Running a stream over data that comes in blocks. One stream serves all the sequences in turn. */
#ifndef MKV_CLI_STREAMING_H
#define MKV_CLI_STREAMING_H

#include "cli.h"

/* Some rows of one sequence, or none if it has only just been seen to end. */
typedef struct {
    mkv_stream *stream; /* as the sequence left it */
    mkv_data rows;
    size_t sequence, first_step; /* the second is in the block */
    bool is_last;
} piece;

typedef struct {
    mkv_status (*take_piece)(job *run, const piece *next, void *context);
    void (*end_block)(job *run, const mkv_observations *rows, void *context); /* may be nullptr */
    void *context;
} follower;

/* The last block has no rows. An error about a row of a piece gets its place in the file. */
mkv_status follow_blocks(job *run, const mkv_stream_options *options, const follower *user);

#endif
