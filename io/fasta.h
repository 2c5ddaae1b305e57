/* FASTA, a record at a time. A record's letters come in pieces, so its lines may be of any length. */
#ifndef MKV_IO_FASTA_H
#define MKV_IO_FASTA_H

#include "source.h"

typedef struct {
    mkv_source *source;
    mkv_line line; /* the last that was read */
    bool has_ended;
    char *title; /* of the record at hand, without its > */
    size_t title_line, title_capacity;
} mkv_fasta;

/* `things` is what to call the records if there are none. Later failures go to the same `error`. Close it
 * afterwards, even if this fails. */
mkv_status mkv_fasta_open(mkv_fasta *fasta, const char *path, const char *encoding, const char *things,
                          mkv_error *error);
void mkv_fasta_close(mkv_fasta *fasta);

/* The same, for one that is zero but for an open source, which it rewinds. */
mkv_status mkv_fasta_start(mkv_fasta *fasta, const char *things, mkv_error *error);

/* Moves on to the next record, once the letters of the last have all been taken, and unless it has ended. */
mkv_status mkv_fasta_begin_record(mkv_fasta *fasta, mkv_error *error);

/* False at the end of the record, or on a failure, which the source's status then tells. */
bool mkv_fasta_next_letters(mkv_fasta *fasta, mkv_span *letters);

/* The first word of a title. */
mkv_span mkv_fasta_id(const char *title);

/* Fails with MKV_BAD_DATA, quoting the character that begins the text. */
mkv_status mkv_refuse_character(const char *text, const char *wanted, mkv_error *error);

#endif
