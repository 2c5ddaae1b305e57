#include "common.h"

#include <stdarg.h>
#include <strings.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

void mkv_io_note(const mkv_notes *notes, const char *format, ...) {
    if (!notes || !notes->say)
        return;
    char note[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    notes->say(notes->context, note);
}

bool mkv_grow(void *array_pointer, size_t *capacity, size_t count, size_t size) {
    void *array;
    memcpy(&array, array_pointer, sizeof array);
    size_t wanted = count + count / 2 + 16;
    array = reallocarray(array, wanted, size);
    if (!array)
        return false;
    memcpy(array_pointer, &array, sizeof array);
    *capacity = wanted;
    return true;
}

void mkv_list_name(char list[MKV_LIST_SIZE], const char *name) {
    size_t length = strlen(list), room = MKV_LIST_SIZE - length;
    if (length > 0 && list[length - 1] == '.')
        return;
    if (strlen(name) + sizeof ", \"\", ..." <= room)
        snprintf(list + length, room, "%s\"%s\"", length ? ", " : "", name);
    else
        snprintf(list + length, room, "%s...", length ? ", " : "");
}

double mkv_seconds_now() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool mkv_write_at(int file, const void *bytes, size_t size, size_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

const char *mkv_path_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool mkv_has_ending(const char *path, const char *endings) {
    const char *point = strrchr(path, '.');
    return point && mkv_is_one_of(point + 1, strlen(point + 1), endings);
}

bool mkv_is_one_of(const char *text, size_t length, const char *words) {
    for (const char *end;; words = end + 1) {
        end = strchrnul(words, '|');
        if ((size_t)(end - words) == length && strncasecmp(text, words, length) == 0)
            return true;
        if (!*end)
            return false;
    }
}

void mkv_prefer_huge_pages(void *block, size_t size) {
    size_t skipped = -(uintptr_t)block % (2 << 20);
    if (size > skipped)
        madvise((char *)block + skipped, size - skipped, MADV_HUGEPAGE);
}
