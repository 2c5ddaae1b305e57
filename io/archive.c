#include "archive.h"

#include <zlib.h>

constexpr int HEADING_SIZE = 64;
constexpr int READ_SIZE = 16 << 20;

static void write_counted(const void *bytes, size_t size, uLong *checksum, FILE *file) {
    if (size == 0)
        return;
    *checksum = crc32_z(*checksum, bytes, size);
    fwrite(bytes, 1, size, file);
}

void mkv_archive_write(const mkv_archive_kind *kind, const mkv_bytes *parts, FILE *file) {
    char heading[HEADING_SIZE];
    uLong checksum = 0;
    write_counted(heading,
                  (size_t)snprintf(heading, sizeof heading, "markovia %s/%d\n", kind->name, kind->version),
                  &checksum, file);
    for (const mkv_bytes *part = parts; part < parts + kind->n_parts; part++) {
        write_counted(&(uint64_t){part->size}, sizeof(uint64_t), &checksum, file);
        write_counted(part->bytes, part->size, &checksum, file);
    }
    fwrite(&(uint32_t){(uint32_t)checksum}, sizeof(uint32_t), 1, file);
}

/* Sets `*length` to that of the heading. */
static mkv_status check_heading(const mkv_archive_kind *kind, mkv_bytes whole, size_t *length,
                                mkv_error *error) {
    char own[HEADING_SIZE];
    size_t n_common = *length =
        (size_t)snprintf(own, sizeof own, "markovia %s/%d\n", kind->name, kind->version);
    if (whole.size >= n_common && memcmp(whole.bytes, own, n_common) == 0)
        return MKV_OK;
    n_common = strcspn(own, "/") + 1;
    if (whole.size > *length && memcmp(whole.bytes, own, n_common) == 0)
        return mkv_fail(error, MKV_BAD_MODEL,
                        "this %s model is of a later version than %d, which this markovia reads", kind->name,
                        kind->version);
    return mkv_fail(error, MKV_BAD_MODEL, "this is not a %s model (markovia %s makes one)", kind->name,
                    kind->maker);
}

mkv_status mkv_archive_split(const mkv_archive_kind *kind, mkv_bytes whole, mkv_bytes *parts,
                             mkv_error *error) {
    const char *bytes = whole.bytes;
    size_t at, end = whole.size - sizeof(uint32_t), n_found = 0;
    if (check_heading(kind, whole, &at, error))
        return MKV_BAD_MODEL;
    for (uint64_t size; n_found < kind->n_parts && at + sizeof size <= end; at += size) {
        memcpy(&size, bytes + at, sizeof size);
        if (size > end - (at += sizeof size))
            break;
        parts[n_found++] = (mkv_bytes){bytes + at, size};
    }
    if (n_found == kind->n_parts && at == end &&
        memcmp(bytes + end, &(uint32_t){(uint32_t)crc32_z(0, whole.bytes, end)}, sizeof(uint32_t)) == 0)
        return MKV_OK;
    return mkv_fail(error, MKV_BAD_MODEL, "this %s model is cut short or damaged", kind->name);
}

/* It stops early at a file of another kind, which may be vast. */
static mkv_status read_whole(const mkv_archive_kind *kind, const char *path, gzFile file, void **memory,
                             size_t *size, mkv_error *error) {
    size_t capacity = 0;
    for (int count = 1;
         count > 0 && (*size == 0 || !check_heading(kind, (mkv_bytes){*memory, *size}, &(size_t){}, nullptr));
         *size += (size_t)count) {
        if (!mkv_reserve(memory, &capacity, (*size / READ_SIZE + 1) * READ_SIZE, 1))
            return mkv_io_no_memory(error);
        mkv_prefer_huge_pages(*memory, capacity);
        errno = EIO;
        if ((count = gzread(file, (char *)*memory + *size, (unsigned)(READ_SIZE - *size % READ_SIZE))) < 0)
            return mkv_io_failed(path, "read", error);
    }
    return MKV_OK;
}

mkv_status mkv_archive_read(const mkv_archive_kind *kind, const char *path, void **memory, mkv_bytes *parts,
                            mkv_error *error) {
    size_t size = 0;
    *memory = nullptr;
    errno = ENOMEM;
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return mkv_io_failed(path, "open", error);
    mkv_status status = read_whole(kind, path, file, memory, &size, error);
    gzclose(file);
    if (!status && (status = mkv_archive_split(kind, (mkv_bytes){*memory, size}, parts, error)))
        mkv_error_within(error, "%s", path);
    return status;
}
