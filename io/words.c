#include "words.h"

#include <stdarg.h>

mkv_status mkv_words_open(mkv_word_reader *reader, const char *path, mkv_error *error) {
    *reader = (mkv_word_reader){.error = error};
    if (!(reader->status = mkv_source_open_utf8(path, &reader->source, error)))
        mkv_source_rewind(reader->source, true);
    return reader->status;
}

mkv_status mkv_words_close(mkv_word_reader *reader) {
    mkv_source_close(reader->source);
    free(reader->copy);
    return reader->status;
}

static bool is_space(char c) {
    return c == ' ' || c == '\t';
}

static char *skip_spaces(mkv_word_reader *reader) {
    while (is_space(*reader->rest))
        reader->rest++;
    return reader->rest;
}

char *mkv_soften_spaces(char *text) {
    for (char *space = text; (space = strstr(space, "\u00a0"));)
        space[0] = space[1] = ' ';
    return text;
}

bool mkv_next_line(mkv_word_reader *reader) {
    for (mkv_line *line = &reader->line; !reader->status && mkv_source_next(reader->source, line);) {
        mkv_span text = mkv_span_trimmed((mkv_span){line->text, line->length}, " \t");
        if (!mkv_reserve(&reader->copy, &reader->capacity, text.length + 1, 1)) {
            reader->status = mkv_io_no_memory(reader->error);
        } else if (text.length > 0) {
            *(char *)mempcpy(reader->rest = reader->copy, text.text, text.length) = '\0';
            mkv_soften_spaces(reader->copy);
            if (*skip_spaces(reader))
                return true;
        }
    }
    reader->status = reader->status ? reader->status : mkv_source_status(reader->source);
    return false;
}

char *mkv_next_word(mkv_word_reader *reader) {
    char *word = skip_spaces(reader), *end = word;
    while (*end && !is_space(*end))
        end++;
    reader->rest = end + (*end != '\0');
    *end = '\0';
    return word;
}

char *mkv_rest_of_line(mkv_word_reader *reader) {
    return skip_spaces(reader);
}

bool mkv_keep_text(mkv_word_reader *reader, char **text, const char *value) {
    free(*text);
    *text = *value ? strdup(value) : nullptr;
    if (*value && !*text)
        reader->status = mkv_io_no_memory(reader->error);
    return !reader->status;
}

bool mkv_refuse_line(mkv_word_reader *reader, const char *format, ...) {
    char cause[sizeof reader->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!reader->status)
        reader->status = mkv_fail(reader->error, MKV_BAD_DATA, "%s:%zu: %s", mkv_source_name(reader->source),
                                  reader->line.number ? reader->line.number : 1, cause);
    return false;
}
