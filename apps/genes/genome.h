/* A genome's records, laid end to end with unknown bases between them. A circular one has a copy of each end
 * beyond the other. */
#ifndef MKV_APPS_GENES_GENOME_H
#define MKV_APPS_GENES_GENOME_H

#include "code.h"
#include "io/common.h"

/* So many unknown bases lie before, between and after the records, so that a signal may be read without a
 * check. */
constexpr size_t MKV_PADDING = 64;

/* No gene spans a run of so many unknown bases. */
constexpr size_t MKV_SHORTEST_GAP = 10;

constexpr size_t MKV_MOST_BASES = 4'000'000'000;

typedef struct {
    size_t id;            /* in `ids` */
    size_t first, length; /* in `letters` */
    size_t margin;        /* the bases that are copied on each side, if it is circular */
    size_t turn;          /* the place in the file's record of its first base here */
} mkv_record;

/* A run of bases between gaps or ends. */
typedef struct {
    size_t first, end, record;
} mkv_contig;

typedef struct {
    char *letters, *ids; /* the first in capitals */
    mkv_record *records;
    mkv_contig *contigs;
    /* The codon that begins at each place of each strand. Place p of the reverse strand is letter size - 1 -
     * p. */
    uint8_t *codons[2];
    size_t size, id_size, n_records, n_contigs;
    size_t n_known, n_strong; /* bases, and those that are G or C */
    size_t letter_capacity, id_capacity, record_capacity, contig_capacity;
} mkv_genome;

/* A record is circular if its title says so, or with `is_circular`. Clear the genome afterwards, even if this
 * fails. */
mkv_status mkv_genome_read(const char *path, const char *encoding, bool is_circular, mkv_genome *genome,
                           mkv_error *error);
void mkv_genome_clear(mkv_genome *genome);

/* The stages of reading one, which are false if out of memory. The first takes the letters at the end for a
 * circle. */
bool mkv_close_circle(mkv_genome *genome, mkv_record *record);
bool mkv_index_genome(mkv_genome *genome);

/* The letters from a place on a strand. */
void mkv_copy_bases(const mkv_genome *genome, bool is_reverse, size_t place, size_t count, char *out);

/* Of the codon at a place on a strand, which may have IUPAC codes. */
char mkv_residue_at(const mkv_genome *genome, const mkv_code *code, bool is_reverse, size_t place);

/* Six bases, as two codons. */
constexpr size_t MKV_N_PAIRS = MKV_N_CODONS * MKV_N_CODONS;

static inline size_t mkv_pair_at(const uint8_t *codons) {
    return codons[0] * MKV_N_CODONS + codons[3];
}

#endif
