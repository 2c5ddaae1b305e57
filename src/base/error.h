#ifndef MKV_BASE_ERROR_H
#define MKV_BASE_ERROR_H

#include <markovia/common.h>

static inline mkv_status mkv_no_memory(mkv_error *error) {
    mkv_fail(error, MKV_NO_MEMORY, "out of memory");
    return MKV_NO_MEMORY;
}

static inline mkv_status mkv_cancelled(mkv_error *error) {
    mkv_fail(error, MKV_CANCELLED, "cancelled");
    return MKV_CANCELLED;
}

void mkv_note(const mkv_notes *notes, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
