#include "fasta.h"

static bool begins_with(const mkv_line *line, char mark) {
    return line->length > 0 && *line->text == mark;
}

mkv_status mkv_fasta_open(mkv_fasta *fasta, const char *path, const char *encoding, const char *things,
                          mkv_error *error) {
    *fasta = (mkv_fasta){};
    mkv_status status = mkv_source_open(path, encoding, &fasta->source, error);
    return status ? status : mkv_fasta_start(fasta, things, error);
}

mkv_status mkv_fasta_start(mkv_fasta *fasta, const char *things, mkv_error *error) {
    const char *name = mkv_source_name(fasta->source);
    mkv_source_rewind(fasta->source, true);
    mkv_source_split_lines(fasta->source, true);
    for (mkv_line *line = &fasta->line; mkv_source_next(fasta->source, line);) {
        if (begins_with(line, '>'))
            return MKV_OK;
        if (mkv_span_trimmed((mkv_span){line->text, line->length}, " \t").length > 0 &&
            !begins_with(line, ';') && !begins_with(line, '#'))
            return mkv_fail(
                error, MKV_BAD_DATA,
                "%s:%zu: FASTA begins with a title line, such as >name (convert GenBank or FASTQ first)",
                name, line->number);
    }
    mkv_status status = mkv_source_status(fasta->source);
    return status ? status : mkv_fail(error, MKV_BAD_DATA, "%s: there are no %s", name, things);
}

void mkv_fasta_close(mkv_fasta *fasta) {
    mkv_source_close(fasta->source);
    free(fasta->title);
}

mkv_status mkv_fasta_begin_record(mkv_fasta *fasta, mkv_error *error) {
    if (!mkv_reserve(&fasta->title, &fasta->title_capacity, fasta->line.length, 1))
        return mkv_io_no_memory(error);
    *(char *)mempcpy(fasta->title, fasta->line.text + 1, fasta->line.length - 1) = '\0';
    fasta->title_line = fasta->line.number;
    return MKV_OK;
}

/* A title keeps only its first piece, which is at least 64 KiB. */
bool mkv_fasta_next_letters(mkv_fasta *fasta, mkv_span *letters) {
    mkv_line *line = &fasta->line;
    for (size_t skipped = fasta->title_line, last = line->number;
         !(fasta->has_ended = !mkv_source_next(fasta->source, line)); last = line->number) {
        if (line->number != last && begins_with(line, '>'))
            return false;
        skipped = line->number != last && begins_with(line, ';') ? line->number : skipped;
        *letters = (mkv_span){line->text, line->length};
        if (line->number != skipped)
            return true;
    }
    return false;
}

mkv_span mkv_fasta_id(const char *title) {
    title += strspn(title, " \t");
    return (mkv_span){title, strcspn(title, " \t")};
}

mkv_status mkv_refuse_character(const char *text, const char *wanted, mkv_error *error) {
    int size = 1;
    while ((text[size] & 0xc0) == 0x80)
        size++;
    return mkv_fail(error, MKV_BAD_DATA, "\"%.*s\" is not %s", size, text, wanted);
}
