#include "spelling.h"

#include "common.h"

#include <utf8proc.h>

static int32_t plain_space(int32_t code, void *) {
    return code == '\t' || utf8proc_category(code) == UTF8PROC_CATEGORY_ZS ? ' ' : code;
}

static void trim(char *form) {
    const char *start = form + strspn(form, " ");
    size_t length = strlen(start);
    while (length > 0 && start[length - 1] == ' ')
        length--;
    memmove(form, start, length);
    form[length] = '\0';
}

/* Text that is not UTF-8, as an argument may be, stands for itself. */
static char *mapped(const char *text, utf8proc_option_t options) {
    uint8_t *bytes = nullptr;
    options |= UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    utf8proc_ssize_t length =
        utf8proc_map_custom((const uint8_t *)text, 0, &bytes, options, plain_space, nullptr);
    if (length < 0)
        return length == UTF8PROC_ERROR_NOMEM ? nullptr : strdup(text);
    char *form = (char *)bytes;
    trim(form);
    char *digits = form + (*form == '-'), *point = digits + strspn(digits, "0123456789");
    if (point > digits && *point == '.' && point[1] && !point[1 + strspn(point + 1, "0")])
        *point = '\0';
    return form;
}

char *mkv_strict_form(const char *text) {
    return mapped(text, 0);
}

char *mkv_loose_form(const char *text) {
    char *form = mapped(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    size_t length = form ? strlen(form) : 0;
    if (length > 1 && form[length - 1] == '.' && form[length - 2] != '.')
        form[length - 1] = '\0';
    return form;
}
