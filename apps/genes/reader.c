/* Reading a genome from FASTA. */
#include "genome.h"
#include "io/dictionary.h"
#include "io/fasta.h"

typedef struct {
    mkv_genome *genome;
    mkv_fasta fasta;
    mkv_dictionary ids;
    char capitals[256]; /* NUL for what is no base */
} reading;

static bool pad(mkv_genome *genome) {
    if (!mkv_reserve(&genome->letters, &genome->letter_capacity, genome->size + MKV_PADDING, 1))
        return false;
    memset(genome->letters + genome->size, 'N', MKV_PADDING);
    genome->size += MKV_PADDING;
    return true;
}

static mkv_status add_letters(const reading *work, mkv_span letters, mkv_error *error) {
    mkv_genome *genome = work->genome;
    if (genome->size + letters.length > MKV_MOST_BASES)
        return mkv_fail(error, MKV_BAD_DATA, "it passes the limit of 4 billion bases");
    if (!mkv_reserve(&genome->letters, &genome->letter_capacity, genome->size + letters.length, 1))
        return mkv_io_no_memory(error);
    char *out = genome->letters + genome->size;
    for (const char *c = letters.text; c < letters.text + letters.length; c++) {
        if ((*out = work->capitals[(unsigned char)*c]))
            out++;
        else if (*c != ' ' && *c != '\t')
            return mkv_refuse_character(c,
                                        *c == '>'                ? "a base, so the record seems to be cut off"
                                        : *c == '-' || *c == '.' ? "a base (remove the gaps of an alignment)"
                                        : mkv_is_letter(*c) || *c == '*'
                                            ? "a base, so this seems to be a protein (give the DNA)"
                                            : "a base",
                                        error);
    }
    genome->size = (size_t)(out - genome->letters);
    return MKV_OK;
}

/* The number after "length=" or the like, as assemblers write it; or 0. */
static size_t stated_length(const char *title) {
    static const char *const marks[] = {" length=", "_length_", " len="};
    for (size_t i = 0; i < MKV_COUNT_OF(marks); i++)
        if (strcasestr(title, marks[i]))
            return strtoull(strcasestr(title, marks[i]) + strlen(marks[i]), nullptr, 10);
    return 0;
}

/* As circular=true, [topology=circular] or the bare word, and not circular=false. */
static bool says_circular(const char *title) {
    const char *word = strcasestr(title, "circular");
    if (!word || (word > title && (mkv_is_letter(word[-1]) || word[-1] == '-')) ||
        strcasestr(title, "not circular"))
        return false;
    word += strlen("circular");
    return *word == '=' || *word == ':' ? word[1] && strchr("tTyY1", word[1])
                                        : !mkv_is_letter(*word) && *word != '-';
}

/* A title may be stale after trimming or polishing, so only a last record that lacks much is doubted. */
static mkv_status check_record(reading *work, const mkv_record *record, mkv_error *error) {
    constexpr uint32_t PLAIN = 1 | 1 << ('C' - 'A') | 1 << ('G' - 'A') | 1 << ('T' - 'A') | 1 << ('N' - 'A');
    const mkv_genome *genome = work->genome;
    size_t n_choices = 0, n_before = work->ids.count, stated = stated_length(work->fasta.title);
    for (size_t i = record->first; i < genome->size; i++)
        n_choices += !(PLAIN >> (genome->letters[i] - 'A') & 1);
    if (record->length == 0 || (work->fasta.has_ended && record->length < stated - stated / 10))
        return record->length
                   ? mkv_fail(error, MKV_BAD_DATA,
                              "it has %zu of the %zu bases that its title states, so it seems to be cut off",
                              record->length, stated)
                   : mkv_fail(error, MKV_BAD_DATA, "it has no bases, so it seems to be cut off");
    if (n_choices > 5 && 4 * n_choices > record->length)
        return mkv_fail(error, MKV_BAD_DATA, "it seems to be a protein (give the DNA)");
    if (mkv_dictionary_add(&work->ids, genome->ids + record->id) == MKV_NOWHERE)
        return mkv_io_no_memory(error);
    if (!genome->ids[record->id] || work->ids.count == n_before)
        return mkv_fail(error, MKV_BAD_DATA,
                        "each record needs a name of its own, which is the first word of its title");
    return MKV_OK;
}

static mkv_status read_record(reading *work, bool is_circular, mkv_error *error) {
    mkv_genome *genome = work->genome;
    mkv_fasta *fasta = &work->fasta;
    if (mkv_fasta_begin_record(fasta, error))
        return MKV_NO_MEMORY;
    mkv_span id = mkv_fasta_id(fasta->title), letters;
    if (!mkv_reserve(&genome->ids, &genome->id_capacity, genome->id_size + id.length + 1, 1) ||
        !mkv_reserve(&genome->records, &genome->record_capacity, genome->n_records + 1, sizeof(mkv_record)))
        return mkv_io_no_memory(error);
    mkv_record *record = &genome->records[genome->n_records++];
    *record = (mkv_record){genome->id_size, genome->size};
    *(char *)mempcpy(genome->ids + genome->id_size, id.text, id.length) = '\0';
    genome->id_size += id.length + 1;
    mkv_status status = MKV_OK;
    while (!status && mkv_fasta_next_letters(fasta, &letters))
        status = add_letters(work, letters, error);
    size_t line = status ? fasta->line.number : fasta->title_line;
    record->length = genome->size - record->first;
    if (!status && (status = mkv_source_status(fasta->source))) {
        mkv_error_within(error, "in record \"%.200s\"", genome->ids + record->id);
        return status;
    }
    if (!status && !(status = check_record(work, record, error)))
        return ((!is_circular && !says_circular(fasta->title)) || mkv_close_circle(genome, record)) &&
                       pad(genome)
                   ? MKV_OK
                   : mkv_io_no_memory(error);
    if (status == MKV_BAD_DATA)
        mkv_error_within(error, "%s:%zu: record \"%.200s\"", mkv_source_name(fasta->source), line,
                         genome->ids + record->id);
    return status;
}

mkv_status mkv_genome_read(const char *path, const char *encoding, bool is_circular, mkv_genome *genome,
                           mkv_error *error) {
    reading work = {genome};
    *genome = (mkv_genome){};
    for (char letter = 'A'; letter <= 'z'; letter++)
        work.capitals[(size_t)letter] = mkv_is_letter(letter) ? mkv_complement(mkv_complement(letter)) : '\0';
    mkv_status status = mkv_fasta_open(&work.fasta, path, encoding, "sequences", error);
    if (!status && !pad(genome))
        status = mkv_io_no_memory(error);
    while (!status && !work.fasta.has_ended)
        status = read_record(&work, is_circular, error);
    mkv_fasta_close(&work.fasta);
    mkv_dictionary_clear(&work.ids);
    return status || mkv_index_genome(genome) ? status : mkv_io_no_memory(error);
}
