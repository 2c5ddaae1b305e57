#include "xml.h"

#include <expat.h>

constexpr size_t BLOCK_BYTES = 1 << 16;
constexpr size_t LONGEST_TEXT = 1000;

typedef struct {
    const mkv_xml_reader *reader;
    XML_Parser parser;
    mkv_status status;
    mkv_error *error;
    bool has_root;
    char text[LONGEST_TEXT + 1];
    size_t length;
} reading;

/* What it passes over are spaces and the byte-order marks of UTF-8 and UTF-16. */
bool mkv_is_xml(mkv_source *source) {
    mkv_span start = mkv_span_trimmed(mkv_source_peek(source, 64), " \t\r\n\xef\xbb\xbf\xfe\xff");
    return start.length > 0 && *start.text == '<';
}

const char *mkv_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (**attributes == *name && strcmp(*attributes, name) == 0)
            return attributes[1];
    return "";
}

static const char *without_prefix(const char *name) {
    return strchr(name, ':') ? strchr(name, ':') + 1 : name;
}

static void begin(void *context, const char *name, const char **attributes) {
    reading *work = context;
    const mkv_xml_reader *reader = work->reader;
    work->length = 0;
    if (work->status)
        return;
    if (!work->has_root && strcmp(without_prefix(name), reader->root) != 0)
        work->status = mkv_fail(work->error, MKV_BAD_DATA,
                                "this is not %s, since it begins with <%.40s> (%s)", reader->kind, name,
                                mkv_is_one_of(name, strlen(name), "osm|gpx")
                                    ? "the network comes first, and then the trace"
                                    : "convert it, such as with gpsbabel");
    else
        work->status = reader->begin(reader->context, without_prefix(name), attributes,
                                     XML_GetCurrentLineNumber(work->parser), work->error);
    work->has_root = true;
    if (work->status)
        XML_StopParser(work->parser, false);
}

static void end(void *context, const char *name) {
    reading *work = context;
    mkv_span text = mkv_span_trimmed((mkv_span){work->text, work->length}, " \t\r\n");
    work->text[(size_t)(text.text - work->text) + text.length] = '\0';
    work->length = 0;
    if (!work->status && (work->status = work->reader->end(work->reader->context, without_prefix(name),
                                                           text.text, work->error)))
        XML_StopParser(work->parser, false);
}

static void add_text(void *context, const char *text, int size) {
    reading *work = context;
    size_t length = mkv_span_cut((mkv_span){text, (size_t)size}, LONGEST_TEXT - work->length).length;
    memcpy(work->text + work->length, text, length);
    work->length += length;
}

static mkv_status parse(mkv_source *source, reading *work) {
    for (bool is_last = false; !is_last;) {
        mkv_span block = mkv_source_take(source, BLOCK_BYTES);
        if (mkv_source_status(source))
            return mkv_source_status(source);
        is_last = block.length == 0;
        if (XML_Parse(work->parser, block.text, (int)block.length, is_last) == XML_STATUS_OK)
            continue;
        enum XML_Error code = XML_GetErrorCode(work->parser);
        if (code == XML_ERROR_NO_MEMORY || work->status == MKV_NO_MEMORY)
            return mkv_io_no_memory(work->error);
        if (!work->status)
            mkv_fail(work->error, MKV_BAD_DATA, "the XML is %s: %s", is_last ? "cut off" : "damaged",
                     XML_ErrorString(code));
        mkv_error_within(work->error, "%s:%lu", mkv_source_name(source),
                         XML_GetCurrentLineNumber(work->parser));
        return MKV_BAD_DATA;
    }
    return MKV_OK;
}

mkv_status mkv_read_xml(mkv_source *source, const mkv_xml_reader *reader, mkv_error *error) {
    reading work = {reader, XML_ParserCreate(reader->is_converted ? "UTF-8" : nullptr), .error = error};
    if (!work.parser)
        return mkv_io_no_memory(error);
    XML_SetUserData(work.parser, &work);
    XML_SetElementHandler(work.parser, begin, end);
    XML_SetCharacterDataHandler(work.parser, add_text);
    mkv_status status = parse(source, &work);
    XML_ParserFree(work.parser);
    return status;
}
