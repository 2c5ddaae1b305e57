/* Reading XML with expat, an element at a time. */
#ifndef MKV_APPS_MATCH_XML_H
#define MKV_APPS_MATCH_XML_H

#include "io/source.h"

/* Names lose any prefix. A failure need not say where it is. */
typedef struct {
    const char *root, *kind; /* the name of the outermost element, and what to call such a file */
    mkv_status (*begin)(void *context, const char *name, const char **attributes, size_t line,
                        mkv_error *error);
    /* `text` is the start of what came since the last tag, without the space around it. */
    mkv_status (*end)(void *context, const char *name, const char *text, mkv_error *error);
    void *context;
    bool is_converted; /* to UTF-8, whatever it declares */
} mkv_xml_reader;

/* By its first bytes. */
bool mkv_is_xml(mkv_source *source);
mkv_status mkv_read_xml(mkv_source *source, const mkv_xml_reader *reader, mkv_error *error);

/* Empty if it is absent. */
const char *mkv_attribute(const char **attributes, const char *name);

#endif
