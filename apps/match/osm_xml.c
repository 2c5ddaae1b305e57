/* OpenStreetMap's XML, as the API, Overpass and JOSM write it. */
#include "io/number.h"
#include "osm.h"
#include "xml.h"

typedef struct {
    mkv_osm *osm;
    int64_t id;
    bool is_wanted; /* the element at hand is a way or a relation, and has not been deleted */
} reading;

static mkv_status read_id(const char **attributes, const char *name, int64_t *id, mkv_error *error) {
    const char *text = mkv_attribute(attributes, name);
    char *end;
    *id = strtoll(text, &end, 10);
    return *text && !*end
               ? MKV_OK
               : mkv_fail(error, MKV_BAD_DATA, "the %s \"%.40s\" is not a whole number", name, text);
}

static mkv_status add_node(mkv_osm *osm, int64_t id, const char **attributes, mkv_error *error) {
    mkv_degrees place;
    return mkv_read_number(mkv_attribute(attributes, "lat"), '.', &place.lat) &&
                   mkv_read_number(mkv_attribute(attributes, "lon"), '.', &place.lon) &&
                   mkv_osm_add_node(osm, id, place)
               ? MKV_OK
               : mkv_fail(error, MKV_BAD_DATA, "the node has no valid lat and lon");
}

static mkv_span span_of(const char **attributes, const char *name) {
    const char *text = mkv_attribute(attributes, name);
    return (mkv_span){text, strlen(text)};
}

/* Overpass may put a node's place in the way itself. */
static mkv_status add_part(mkv_osm *osm, const char *name, const char **attributes, mkv_error *error) {
    bool is_member = strcmp(name, "member") == 0;
    int64_t id;
    if (strcmp(name, "tag") == 0)
        mkv_tags_set(&osm->tags, span_of(attributes, "k"), span_of(attributes, "v"));
    if ((!is_member && strcmp(name, "nd") != 0) || !*mkv_attribute(attributes, "ref"))
        return MKV_OK;
    if (read_id(attributes, "ref", &id, error))
        return MKV_BAD_DATA;
    if (is_member)
        mkv_osm_add_member(osm, id, mkv_span_is(span_of(attributes, "type"), "way"),
                           span_of(attributes, "role"));
    else
        mkv_osm_add_reference(osm, id);
    return !is_member && *mkv_attribute(attributes, "lat") ? add_node(osm, id, attributes, error) : MKV_OK;
}

static mkv_status begin(void *context, const char *name, const char **attributes, size_t, mkv_error *error) {
    reading *work = context;
    bool is_node = strcmp(name, "node") == 0;
    if (!is_node && strcmp(name, "way") != 0 && strcmp(name, "relation") != 0)
        return work->is_wanted ? add_part(work->osm, name, attributes, error) : MKV_OK;
    if (mkv_span_is(span_of(attributes, "action"), "delete") ||
        mkv_span_is(span_of(attributes, "visible"), "false"))
        return MKV_OK;
    work->is_wanted = !is_node;
    mkv_status status = read_id(attributes, "id", &work->id, error);
    return status || !is_node ? status : add_node(work->osm, work->id, attributes, error);
}

static mkv_status end(void *context, const char *name, const char *, mkv_error *error) {
    reading *work = context;
    if (strcmp(name, "way") == 0)
        mkv_osm_end_way(work->osm, work->id);
    else if (strcmp(name, "relation") == 0)
        mkv_osm_end_relation(work->osm);
    else
        return mkv_draft_status(work->osm->draft, error);
    work->is_wanted = false;
    return MKV_OK;
}

mkv_status mkv_read_osm_xml(mkv_source *source, mkv_osm *osm, mkv_error *error) {
    return mkv_read_xml(source, &(mkv_xml_reader){"osm", "OpenStreetMap's XML", begin, end, &(reading){osm}},
                        error);
}
