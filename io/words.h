/* A file of words, a line at a time. */
#ifndef MKV_IO_WORDS_H
#define MKV_IO_WORDS_H

#include "source.h"

typedef struct {
    mkv_source *source;
    mkv_error *error;
    mkv_line line;
    char *copy, *rest; /* of the line, which is cut up as its words are taken */
    size_t capacity;
    mkv_status status;
} mkv_word_reader;

/* Close it only if it opens. Both return its status. */
mkv_status mkv_words_open(mkv_word_reader *reader, const char *path, mkv_error *error);
mkv_status mkv_words_close(mkv_word_reader *reader);

/* Makes each no-break space two plain ones, and returns the text. */
char *mkv_soften_spaces(char *text);

/* Moves to the next line that is not blank. False at the end, or with the status set. */
bool mkv_next_line(mkv_word_reader *reader);

/* Empty at the end of the line. */
char *mkv_next_word(mkv_word_reader *reader);
char *mkv_rest_of_line(mkv_word_reader *reader);

/* Replaces `*text` with a copy. */
bool mkv_keep_text(mkv_word_reader *reader, char **text, const char *value);

static inline bool mkv_lack_memory(mkv_word_reader *reader) {
    reader->status = mkv_io_no_memory(reader->error);
    return false;
}

/* Sets the status and the error, at the line, unless they are set. It returns false. */
bool mkv_refuse_line(mkv_word_reader *reader, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
