/* Laying a genome out. */
#include "genome.h"

/* A circle's copies reach past any gene but the very longest, and past what that depends on. */
constexpr size_t LONGEST_MARGIN = 60'000;

/* The place at which the circle comes first in the alphabet. */
static size_t least_turn(const char *letters, size_t length) {
    size_t one = 0, other = 1, n_same = 0;
    while (one < length && other < length && n_same < length) {
        size_t i = one + n_same, j = other + n_same;
        char a = letters[i < length ? i : i - length], b = letters[j < length ? j : j - length];
        if (a == b) {
            n_same++;
            continue;
        }
        *(a > b ? &one : &other) += n_same + 1;
        other += one == other;
        n_same = 0;
    }
    return one < other ? one : other;
}

/* It is turned to begin at a place of its own, so that nothing at all depends on where the file has cut it.
 */
bool mkv_close_circle(mkv_genome *genome, mkv_record *record) {
    size_t length = record->length, margin = 3 * length < LONGEST_MARGIN ? 3 * length : LONGEST_MARGIN;
    char *own = malloc(length);
    bool ok = own && mkv_reserve(&genome->letters, &genome->letter_capacity, genome->size + 2 * margin, 1);
    if (ok) {
        record->turn = least_turn(memcpy(own, genome->letters + record->first, length), length);
        for (size_t i = 0, from = (record->turn + 3 * length - margin) % length; i < length + 2 * margin;
             i++, from = from + 1 < length ? from + 1 : 0)
            genome->letters[record->first + i] = own[from];
        record->first += record->margin = margin;
        genome->size += 2 * margin;
    }
    free(own);
    return ok;
}

static void find_codons(const mkv_genome *genome, const uint8_t *bases) {
    unsigned forward = 0, backward = 0, unknown = 7;
    for (size_t i = 0; i < genome->size; i++) {
        unsigned base = bases[(unsigned char)genome->letters[i]];
        forward = (forward << 2 | (base & 3)) & 63;
        backward = backward >> 2 | (3 - (base & 3)) << 4;
        unknown = (unknown << 1 | base >> 2) & 7;
        genome->codons[0][i < 2 ? genome->size - 1 - i : i - 2] = unknown ? MKV_ANY_CODON : (uint8_t)forward;
        genome->codons[1][genome->size - 1 - i] = unknown ? MKV_ANY_CODON : (uint8_t)backward;
    }
}

/* The padding after the record ends its last contig. */
static bool find_contigs(mkv_genome *genome, size_t number, const uint8_t *bases) {
    const mkv_record *record = &genome->records[number];
    size_t first = MKV_NOWHERE, last = 0;
    for (size_t i = record->first - record->margin;
         i < record->first + record->length + record->margin + MKV_SHORTEST_GAP; i++) {
        if (bases[(unsigned char)genome->letters[i]] != MKV_ANY_BASE) {
            first = first < i ? first : i;
            last = i;
        } else if (first != MKV_NOWHERE && i - last == MKV_SHORTEST_GAP) {
            if (!mkv_reserve(&genome->contigs, &genome->contig_capacity, genome->n_contigs + 1,
                             sizeof(mkv_contig)))
                return false;
            genome->contigs[genome->n_contigs++] = (mkv_contig){first, last + 1, number};
            first = MKV_NOWHERE;
        }
    }
    for (size_t i = record->first; i < record->first + record->length; i++) {
        unsigned base = bases[(unsigned char)genome->letters[i]];
        genome->n_known += base != MKV_ANY_BASE;
        genome->n_strong += base - 1 < 2;
    }
    return true;
}

bool mkv_index_genome(mkv_genome *genome) {
    uint8_t bases[256];
    for (size_t letter = 0; letter < sizeof bases; letter++)
        bases[letter] = mkv_base_of((char)letter);
    bool ok = (genome->codons[0] = malloc(genome->size)) && (genome->codons[1] = malloc(genome->size));
    if (ok)
        find_codons(genome, bases);
    for (size_t record = 0; ok && record < genome->n_records; record++)
        ok = find_contigs(genome, record, bases);
    return ok;
}

void mkv_genome_clear(mkv_genome *genome) {
    free(genome->letters);
    free(genome->ids);
    free(genome->records);
    free(genome->contigs);
    free(genome->codons[0]);
    free(genome->codons[1]);
}
