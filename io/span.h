/* Pieces of text that do not end in a NUL. */
#ifndef MKV_IO_SPAN_H
#define MKV_IO_SPAN_H

#include "common.h"

typedef struct {
    const char *text;
    size_t length;
} mkv_span;

static inline mkv_span mkv_span_from(mkv_span span, size_t at) {
    return (mkv_span){span.text + at, span.length - at};
}

static inline bool mkv_spans_match(mkv_span a, mkv_span b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static inline bool mkv_span_is(mkv_span span, const char *text) {
    return mkv_spans_match(span, (mkv_span){text, strlen(text)});
}

static inline bool mkv_span_has(mkv_span span, const char *text) {
    return memmem(span.text, span.length, text, strlen(text));
}

/* The longest beginning of at most `most` bytes that ends between two characters of UTF-8. */
static inline mkv_span mkv_span_cut(mkv_span span, size_t most) {
    if (span.length <= most)
        return span;
    while (most > 0 && (span.text[most] & 0xc0) == 0x80)
        most--;
    return (mkv_span){span.text, most};
}

/* The same of a string, as a precision for printf. */
static inline int mkv_length_that_fits(const char *text, size_t most) {
    return (int)mkv_span_cut((mkv_span){text, strnlen(text, most + 1)}, most).length;
}

/* Without any of these characters at either end. */
static inline mkv_span mkv_span_trimmed(mkv_span span, const char *margins) {
    while (span.length > 0 && strchr(margins, span.text[span.length - 1]))
        span.length--;
    while (span.length > 0 && strchr(margins, *span.text))
        span = mkv_span_from(span, 1);
    return span;
}

#endif
