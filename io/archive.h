/* The model files of applications, whose numbers are too many for JSON.
 *
 *     markovia KIND/VERSION, and a line feed
 *     each part: its size in 8 bytes, low first, and then its bytes
 *     the CRC-32 of all that, in 4 bytes
 */
#ifndef MKV_IO_ARCHIVE_H
#define MKV_IO_ARCHIVE_H

#include "common.h"

typedef struct {
    const void *bytes;
    size_t size;
} mkv_bytes;

typedef struct {
    const char *name, *maker; /* the second is the command that writes one */
    int version;
    size_t n_parts;
} mkv_archive_kind;

/* Errors in writing show when the file is closed. */
void mkv_archive_write(const mkv_archive_kind *kind, const mkv_bytes *parts, FILE *file);

/* Points the parts into `whole`, at any alignment. Fails with MKV_BAD_MODEL. */
mkv_status mkv_archive_split(const mkv_archive_kind *kind, mkv_bytes whole, mkv_bytes *parts,
                             mkv_error *error);

/* The same from a file, plain or gzipped. The caller frees `*memory`, even if this fails. Errors name the
 * file. */
mkv_status mkv_archive_read(const mkv_archive_kind *kind, const char *path, void **memory, mkv_bytes *parts,
                            mkv_error *error);

#endif
