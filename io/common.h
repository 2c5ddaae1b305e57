#ifndef MKV_IO_COMMON_H
#define MKV_IO_COMMON_H

#include <markovia/io.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MKV_COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline mkv_status mkv_io_no_memory(mkv_error *error) {
    mkv_fail(error, MKV_NO_MEMORY, "out of memory");
    return MKV_NO_MEMORY;
}

/* From errno. */
static inline mkv_status mkv_io_failed(const char *path, const char *action, mkv_error *error) {
    if (errno == ENOMEM)
        return mkv_io_no_memory(error);
    mkv_fail(error, MKV_FILE_ERROR, "%s: cannot %s it: %s", path, action, strerror(errno));
    return MKV_FILE_ERROR;
}

void mkv_io_note(const mkv_notes *notes, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool mkv_grow(void *array_pointer, size_t *capacity, size_t count, size_t size);

/* Makes room for `count` items in a growing array. False, with the array intact, if out of memory. */
static inline bool mkv_reserve(void *array_pointer, size_t *capacity, size_t count, size_t size) {
    return count <= *capacity || mkv_grow(array_pointer, capacity, count, size);
}

/* For a block that will all be used, and at random. */
void mkv_prefer_huge_pages(void *block, size_t size);

/* Adds a quoted name to a list for a message, and ends the list with "..." when it is full. */
constexpr int MKV_LIST_SIZE = 300;
void mkv_list_name(char list[MKV_LIST_SIZE], const char *name);

/* On a clock that never goes back. */
double mkv_seconds_now();

/* False, with errno set, unless all of it is written. */
bool mkv_write_at(int file, const void *bytes, size_t size, size_t offset);

/* What to call a path in a message. */
const char *mkv_path_name(const char *path);

/* True if what follows a path's last point is one of `endings`, as in mkv_is_one_of. */
bool mkv_has_ending(const char *path, const char *endings);

constexpr uint64_t MKV_EACH_BYTE = 0x0101010101010101;

/* The top bit of each byte of the word that is `byte`. */
static inline uint64_t mkv_bytes_equal(uint64_t word, unsigned char byte) {
    uint64_t difference = word ^ MKV_EACH_BYTE * byte, low = MKV_EACH_BYTE * 0x7f;
    return ~(((difference & low) + low) | difference | low);
}

static inline bool mkv_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool mkv_is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* True if the first `length` bytes of `text` are, in any ASCII case, one of `words`, which bars part. */
bool mkv_is_one_of(const char *text, size_t length, const char *words);

#endif
