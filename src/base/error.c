#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

mkv_status mkv_fail(mkv_error *error, mkv_status status, const char *format, ...) {
    if (!error)
        return status;
    *error = (mkv_error){.status = status, .row = MKV_NOWHERE, .column = MKV_NOWHERE};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

void mkv_error_within(mkv_error *error, const char *format, ...) {
    if (!error)
        return;
    char place[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);

    size_t length = strlen(place), shift = length + 2, last = sizeof error->message - 1;
    memmove(error->message + shift, error->message, last - shift);
    memcpy(error->message, place, length);
    error->message[length] = ':';
    error->message[length + 1] = ' ';
    error->message[last] = '\0';
    error->cause_at = error->cause_at + shift < last ? error->cause_at + shift : last;
}

void mkv_note(const mkv_notes *notes, const char *format, ...) {
    if (!notes || !notes->say)
        return;
    char note[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    notes->say(notes->context, note);
}
