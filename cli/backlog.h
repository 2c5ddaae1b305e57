/* Writing a stream's answers beside their rows, when an answer may come blocks later than its row. */
#ifndef MKV_CLI_BACKLOG_H
#define MKV_CLI_BACKLOG_H

#include "print.h"
#include "streaming.h"

typedef struct backlog backlog;

typedef struct {
    const char *const *names; /* of the columns that it adds */
    size_t n_names, answer_size;
    step_writer write_answer;
    /* Pushes the piece, and gives whatever answers that brings. After the last piece, none may be owed. */
    mkv_status (*answer)(job *run, const piece *next, backlog *rows);
} answering;

mkv_status stream_beside_input(job *run, const mkv_stream_options *options, const answering *form);

/* An `answer` that gives the filtered beliefs or, with --lag, the smoothed ones. */
mkv_status answer_with_beliefs(job *run, const piece *next, backlog *rows);

/* Room for some answers, which lasts until the next call. */
void *room_for_answers(backlog *rows, size_t count);

/* They go to the oldest rows of the piece's sequence that have none. */
void give_answers(backlog *rows, const void *answers, size_t count);

#endif
