#include "common.h"

#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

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

const char *mkv_path_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static mkv_status read_all(gzFile file, const char *name, mkv_text *text, mkv_error *error) {
    enum { BLOCK = 1 << 18 };
    size_t capacity = 0;
    for (int count = 1; count > 0; text->length += count > 0 ? (size_t)count : 0) {
        if (!mkv_reserve(&text->bytes, &capacity, text->length + BLOCK + 1, 1))
            return mkv_io_no_memory(error);
        count = gzread(file, text->bytes + text->length, BLOCK);
    }
    text->bytes[text->length] = '\0';
    int code;
    gzerror(file, &code);
    if (code == Z_OK && !gzdirect(file)) {
        /* zlib misses a cut that falls at the end of its buffer, until it is asked to read on. */
        gzclearerr(file);
        gzgetc(file);
        gzerror(file, &code);
    }
    if (code == Z_ERRNO)
        return mkv_io_failed(name, "read", error);
    if (code != Z_OK)
        return mkv_fail(error, MKV_FILE_ERROR, "%s: the gzip data is %s", name,
                        code == Z_BUF_ERROR ? "cut off" : "damaged");
    return MKV_OK;
}

/* How many bytes at the start are UTF-8 text. */
static size_t valid_length(char *bytes) {
    char *next = bytes, converted[1 << 14];
    while (*next > 0 && *next < 127)
        next++;
    size_t left = strlen(next);
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    if ((intptr_t)converter == -1)
        return (size_t)(next - bytes) + left;
    for (errno = E2BIG; left > 0 && errno == E2BIG;)
        iconv(converter, &next, &left, &(char *){converted}, &(size_t){sizeof converted});
    iconv_close(converter);
    return (size_t)(next - bytes);
}

static mkv_status check_encoding(const char *name, mkv_text *text, mkv_error *error) {
    size_t valid = valid_length(text->bytes), line = 1;
    if (valid < text->length) {
        for (size_t i = 0; i < valid; i++)
            line += text->bytes[i] == '\n';
        return mkv_fail(error, MKV_BAD_DATA, "%s:%zu: this is not UTF-8 text (save the file as UTF-8)", name,
                        line);
    }
    size_t mark = strncmp(text->bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    text->text = text->bytes + mark;
    text->length -= mark;
    return MKV_OK;
}

mkv_status mkv_text_read(const char *path, mkv_text *text, mkv_error *error) {
    const char *name = mkv_path_name(path);
    *text = (mkv_text){0};
    gzFile file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rb");
    if (!file)
        return mkv_io_failed(name, "open", error);
    mkv_status status = read_all(file, name, text, error);
    gzclose(file);
    if (!status)
        status = check_encoding(name, text, error);
    if (status) {
        free(text->bytes);
        *text = (mkv_text){0};
    }
    return status;
}
