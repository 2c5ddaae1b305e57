/* OpenStreetMap's PBF: blobs, each after its heading and that heading's size. protobuf-c decodes them. */
#include "osm.h"

#include <osm.pb-c.h>
#include <zlib.h>

/* The format's own limits. */
constexpr size_t LONGEST_HEADING = 64 << 10;
constexpr int32_t LONGEST_BLOB = 32 << 20;

typedef struct {
    mkv_source *source;
    mkv_osm *osm;
    const Pbf__Block *block;
    uint8_t *unzipped;
    size_t capacity, offset;
    const char *fault;
} reading;

/* A damaged file may overflow, so the sums are unsigned. */
static int64_t advance(uint64_t *sum, int64_t difference) {
    return (int64_t)(*sum += (uint64_t)difference);
}

static bool add_node(const reading *work, int64_t id, int64_t lat, int64_t lon) {
    const Pbf__Block *block = work->block;
    return mkv_osm_add_node(
        work->osm, id,
        (mkv_degrees){((double)block->lat_offset + block->granularity * (double)lat) / 1e9,
                      ((double)block->lon_offset + block->granularity * (double)lon) / 1e9});
}

static bool add_dense_nodes(const reading *work, const Pbf__DenseNodes *nodes) {
    uint64_t id = 0, lat = 0, lon = 0;
    bool ok = nodes->n_lats == nodes->n_ids && nodes->n_lons == nodes->n_ids;
    for (size_t i = 0; ok && i < nodes->n_ids; i++)
        ok = add_node(work, advance(&id, nodes->ids[i]), advance(&lat, nodes->lats[i]),
                      advance(&lon, nodes->lons[i]));
    return ok;
}

static mkv_span string_at(const reading *work, uint32_t number) {
    const Pbf__Strings *strings = work->block->strings;
    return number < strings->n_each && strings->each[number].len > 0
               ? (mkv_span){(const char *)strings->each[number].data, strings->each[number].len}
               : (mkv_span){""};
}

static void add_tags(const reading *work, const uint32_t *keys, const uint32_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        mkv_tags_set(&work->osm->tags, string_at(work, keys[i]), string_at(work, values[i]));
}

/* A way may carry its nodes' places, where one that is not on Earth stands for a node that was absent. */
static bool add_way(const reading *work, const Pbf__Way *way) {
    uint64_t id = 0, lat = 0, lon = 0;
    if (way->n_keys != way->n_values || way->n_lats != way->n_lons)
        return false;
    for (size_t i = 0; i < way->n_nodes; i++) {
        mkv_osm_add_reference(work->osm, advance(&id, way->nodes[i]));
        if (i < way->n_lats)
            add_node(work, (int64_t)id, advance(&lat, way->lats[i]), advance(&lon, way->lons[i]));
    }
    add_tags(work, way->keys, way->values, way->n_keys);
    mkv_osm_end_way(work->osm, way->id);
    return true;
}

static bool add_relation(const reading *work, const Pbf__Relation *relation) {
    uint64_t id = 0;
    if (relation->n_keys != relation->n_values || relation->n_roles != relation->n_members ||
        relation->n_types != relation->n_members)
        return false;
    for (size_t i = 0; i < relation->n_members; i++)
        mkv_osm_add_member(work->osm, advance(&id, relation->members[i]), relation->types[i] == 1,
                           string_at(work, relation->roles[i]));
    add_tags(work, relation->keys, relation->values, relation->n_keys);
    mkv_osm_end_relation(work->osm);
    return true;
}

static bool add_group(const reading *work, const Pbf__Group *group) {
    bool ok = !group->dense || add_dense_nodes(work, group->dense);
    for (size_t i = 0; ok && i < group->n_nodes; i++)
        ok = add_node(work, group->nodes[i]->id, group->nodes[i]->lat, group->nodes[i]->lon);
    for (size_t i = 0; ok && i < group->n_ways; i++)
        ok = add_way(work, group->ways[i]);
    for (size_t i = 0; ok && i < group->n_relations; i++)
        ok = add_relation(work, group->relations[i]);
    return ok;
}

static bool take_block(reading *work, ProtobufCBinaryData bytes) {
    Pbf__Block *block = pbf__block__unpack(nullptr, bytes.len, bytes.data);
    bool ok = (work->block = block);
    for (size_t i = 0; ok && i < block->n_groups; i++)
        ok = add_group(work, block->groups[i]);
    pbf__block__free_unpacked(block, nullptr);
    return ok;
}

static bool take_header(reading *work, ProtobufCBinaryData bytes) {
    Pbf__Header *header = pbf__header__unpack(nullptr, bytes.len, bytes.data);
    bool ok = header;
    for (size_t i = 0; ok && i < header->n_required_features; i++)
        if (!(ok = mkv_is_one_of(header->required_features[i], strlen(header->required_features[i]),
                                 "osmschema-v0.6|densenodes")))
            work->fault =
                "needs a feature that markovia lacks, such as history (osmium time-filter removes that)";
    pbf__header__free_unpacked(header, nullptr);
    return ok;
}

static bool unzip(reading *work, const Pbf__Blob *blob, ProtobufCBinaryData *bytes) {
    *bytes = blob->raw;
    if (blob->has_raw)
        return true;
    if (!blob->has_zipped)
        work->fault = "is not compressed with zlib (osmium cat converts it)";
    uLongf size = (uLongf)blob->raw_size;
    bool ok = blob->has_zipped && blob->raw_size >= 0 && blob->raw_size <= LONGEST_BLOB &&
              mkv_reserve(&work->unzipped, &work->capacity, size + 1, 1) &&
              uncompress(work->unzipped, &size, blob->zipped.data, blob->zipped.len) == Z_OK;
    *bytes = (ProtobufCBinaryData){size, work->unzipped};
    return ok;
}

/* nullptr if the file is shorter. */
static const uint8_t *take_bytes(reading *work, size_t count) {
    mkv_span bytes = mkv_source_take(work->source, count);
    work->fault = bytes.length < count ? "is cut off" : work->fault;
    work->offset += bytes.length;
    return bytes.length < count ? nullptr : (const uint8_t *)bytes.text;
}

static bool take_blob(reading *work) {
    const uint8_t *bytes = take_bytes(work, 4);
    size_t size =
        bytes ? (size_t)bytes[0] << 24 | (size_t)bytes[1] << 16 | (size_t)bytes[2] << 8 | bytes[3] : SIZE_MAX;
    bytes = size <= LONGEST_HEADING ? take_bytes(work, size) : nullptr;
    Pbf__Heading *heading = bytes ? pbf__heading__unpack(nullptr, size, bytes) : nullptr;
    bytes = heading && heading->size >= 0 && heading->size <= LONGEST_BLOB
                ? take_bytes(work, (size_t)heading->size)
                : nullptr;
    Pbf__Blob *blob = bytes ? pbf__blob__unpack(nullptr, (size_t)heading->size, bytes) : nullptr;
    ProtobufCBinaryData content;
    bool ok = blob && unzip(work, blob, &content);
    if (ok && strcmp(heading->type, "OSMHeader") == 0)
        ok = take_header(work, content);
    else if (ok && strcmp(heading->type, "OSMData") == 0)
        ok = take_block(work, content);
    pbf__blob__free_unpacked(blob, nullptr);
    pbf__heading__free_unpacked(heading, nullptr);
    return ok;
}

/* protobuf-c fails alike for damage and for a lack of memory, so errno tells them apart. */
mkv_status mkv_read_osm_pbf(mkv_source *source, mkv_osm *osm, mkv_error *error) {
    reading work = {source, osm, .fault = "is damaged"};
    bool ok = true;
    while (ok && !osm->draft->status && mkv_source_peek(source, 1).length > 0) {
        errno = 0;
        ok = take_blob(&work);
    }
    bool lacks_memory = errno == ENOMEM;
    free(work.unzipped);
    if (ok || mkv_source_status(source))
        return mkv_source_status(source);
    return lacks_memory ? mkv_io_no_memory(error)
                        : mkv_fail(error, MKV_BAD_DATA, "%s: before byte %zu, the PBF %s",
                                   mkv_source_name(source), work.offset, work.fault);
}
