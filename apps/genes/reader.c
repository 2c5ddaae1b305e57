/* Reading a genome from FASTA. */
#include "genome.h"
#include "io/dictionary.h"
#include "io/fasta.h"

#include <fnmatch.h>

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

/* The word alone counts only at the end, since elsewhere it may speak of something else. */
static bool says_circular(const char *title) {
    static const struct {
        const char *pattern;
        bool is_circular;
    } rules[] = {{"*no[nt][ _-]circular*", false},
                 {"*topology=linear*", false},
                 {"*topology=circular*", true},
                 {"*circular[=:][ty1]*", true},
                 {"*circular[=:][ \"][ty1]*", true},
                 {"*circular-yes*", true},
                 {"* circular", true}};
    for (size_t i = 0; i < MKV_COUNT_OF(rules) && strcasestr(title, "circular"); i++)
        if (fnmatch(rules[i].pattern, title, FNM_CASEFOLD) == 0)
            return rules[i].is_circular;
    return false;
}

/* A title may be stale after trimming, so it is believed only if the file also breaks off within a line. */
static mkv_status check_whole(const mkv_fasta *fasta, size_t length, mkv_error *error) {
    size_t stated = fasta->has_ended && !fasta->line.has_ending ? stated_length(fasta->title) : 0;
    if (length == 0)
        return mkv_fail(error, MKV_BAD_DATA, "it has no bases, so it seems to be cut off");
    if (length < stated)
        return mkv_fail(error, MKV_BAD_DATA,
                        "it has %zu of the %zu bases that its title states, so it seems to be cut off (if "
                        "not, end its last line)",
                        length, stated);
    return MKV_OK;
}

/* Some proteins have only letters that are also IUPAC's codes for bases. */
static bool seems_protein(const char *letters, size_t length) {
    constexpr uint32_t PLAIN = 1 | 1 << ('C' - 'A') | 1 << ('G' - 'A') | 1 << ('T' - 'A') | 1 << ('N' - 'A');
    size_t n_choices = 0;
    for (size_t i = 0; i < length; i++)
        n_choices += !(PLAIN >> (letters[i] - 'A') & 1);
    return n_choices > 5 && 4 * n_choices > length;
}

static mkv_status check_record(reading *work, const mkv_record *record, mkv_error *error) {
    const mkv_genome *genome = work->genome;
    size_t n_before = work->ids.count;
    if (seems_protein(genome->letters + record->first, record->length))
        return mkv_fail(error, MKV_BAD_DATA, "it seems to be a protein (give the DNA)");
    if (mkv_dictionary_add(&work->ids, genome->ids + record->id) == MKV_NOWHERE)
        return mkv_io_no_memory(error);
    if (!genome->ids[record->id] || work->ids.count == n_before)
        return mkv_fail(error, MKV_BAD_DATA,
                        "each record needs a name of its own, which is the first word of its title");
    return check_whole(&work->fasta, record->length, error);
}

static mkv_record *add_record(mkv_genome *genome, mkv_span id) {
    if (!mkv_reserve(&genome->ids, &genome->id_capacity, genome->id_size + id.length + 1, 1) ||
        !mkv_reserve(&genome->records, &genome->record_capacity, genome->n_records + 1, sizeof(mkv_record)))
        return nullptr;
    genome->records[genome->n_records] = (mkv_record){genome->id_size, genome->size};
    *(char *)mempcpy(genome->ids + genome->id_size, id.text, id.length) = '\0';
    genome->id_size += id.length + 1;
    return &genome->records[genome->n_records++];
}

static mkv_status read_record(reading *work, bool is_circular, mkv_error *error) {
    mkv_genome *genome = work->genome;
    mkv_fasta *fasta = &work->fasta;
    mkv_record *record =
        mkv_fasta_begin_record(fasta, error) ? nullptr : add_record(genome, mkv_fasta_id(fasta->title));
    if (!record)
        return mkv_io_no_memory(error);
    mkv_status status = MKV_OK;
    for (mkv_span letters; !status && mkv_fasta_next_letters(fasta, &letters);)
        status = add_letters(work, letters, error);
    record->length = genome->size - record->first;
    if (mkv_source_status(fasta->source)) {
        mkv_error_within(error, "in record \"%.200s\"", genome->ids + record->id);
        return mkv_source_status(fasta->source);
    }
    size_t line = status ? fasta->line.number : fasta->title_line;
    if (status || (status = check_record(work, record, error))) {
        mkv_error_within(error, "%s:%zu: record \"%.200s\"", mkv_source_name(fasta->source), line,
                         genome->ids + record->id);
        return status;
    }
    is_circular = is_circular || says_circular(fasta->title);
    return (!is_circular || mkv_close_circle(genome, record)) && pad(genome) ? MKV_OK
                                                                             : mkv_io_no_memory(error);
}

mkv_status mkv_genome_read(const char *path, const char *encoding, bool is_circular, mkv_genome *genome,
                           mkv_error *error) {
    reading work = {genome};
    *genome = (mkv_genome){};
    for (int letter = 'A'; letter <= 'Z'; letter++)
        work.capitals[letter] = work.capitals[letter | ' '] =
            letter == 'X' ? 'N' : mkv_complement(mkv_complement((char)letter));
    mkv_status status = mkv_fasta_open(&work.fasta, path, encoding, "sequences", error);
    if (!status && !pad(genome))
        status = mkv_io_no_memory(error);
    while (!status && !work.fasta.has_ended)
        status = read_record(&work, is_circular, error);
    mkv_fasta_close(&work.fasta);
    mkv_dictionary_clear(&work.ids);
    return status || mkv_index_genome(genome) ? status : mkv_io_no_memory(error);
}
