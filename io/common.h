#ifndef MKV_IO_COMMON_H
#define MKV_IO_COMMON_H

#include <markovia/io.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static inline mkv_status mkv_io_no_memory(mkv_error *error) {
    mkv_fail(error, MKV_NO_MEMORY, "out of memory");
    return MKV_NO_MEMORY;
}

/* From errno. */
static inline mkv_status mkv_io_failed(const char *path, const char *action, mkv_error *error) {
    mkv_fail(error, MKV_FILE_ERROR, "%s: cannot %s it: %s", path, action, strerror(errno));
    return MKV_FILE_ERROR;
}

bool mkv_grow(void *array_pointer, size_t *capacity, size_t count, size_t size);

/* Makes room for `count` items in a growing array. False, with the array intact, if out of memory. */
static inline bool mkv_reserve(void *array_pointer, size_t *capacity, size_t count, size_t size) {
    return count <= *capacity || mkv_grow(array_pointer, capacity, count, size);
}

/* Adds a quoted name to a list for a message, and ends the list with "..." when it is full. */
enum { MKV_LIST_SIZE = 300 };
void mkv_list_name(char list[MKV_LIST_SIZE], const char *name);

typedef struct {
    char *bytes; /* to free */
    const char *text;
    size_t length;
} mkv_text;

/* A whole file of UTF-8, unzipped, without its byte-order mark and ending in a NUL. "-" is standard input. */
mkv_status mkv_text_read(const char *path, mkv_text *text, mkv_error *error);

/* What to call a path in a message. */
const char *mkv_path_name(const char *path);

#endif
