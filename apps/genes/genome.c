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

/* It is turned to begin at a place of its own, so that nothing depends on where the file has cut it. */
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

/* The forward strand first holds the bases, so that the second loop needs no table and is vectorised. */
static void find_codons(const char *letters, size_t size, const uint8_t *bases, uint8_t *restrict ahead,
                        uint8_t *restrict behind) {
    for (size_t i = 0; i < size; i++)
        ahead[i] = bases[(unsigned char)letters[i]];
    for (size_t i = 0; i + 2 < size; i++) {
        uint8_t codon = (uint8_t)(ahead[i] << 4 | ahead[i + 1] << 2 | ahead[i + 2]),
                mirrored = (uint8_t)(63 - (ahead[i + 2] << 4 | ahead[i + 1] << 2 | ahead[i]));
        bool is_known = (ahead[i] | ahead[i + 1] | ahead[i + 2]) < MKV_ANY_BASE;
        ahead[i] = is_known ? codon : MKV_ANY_CODON;
        behind[size - 3 - i] = is_known ? mirrored : MKV_ANY_CODON;
    }
    memset(ahead + size - 2, MKV_ANY_CODON, 2);
    memset(behind + size - 2, MKV_ANY_CODON, 2);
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
    return true;
}

static void count_bases(mkv_genome *genome, const mkv_record *record) {
    uint32_t n_strong = 0, n_weak = 0;
    for (const char *c = genome->letters + record->first;
         c < genome->letters + record->first + record->length; c++) {
        n_strong += (uint32_t)((*c == 'C') | (*c == 'G'));
        n_weak += (uint32_t)((*c == 'A') | (*c == 'T'));
    }
    genome->n_strong += n_strong;
    genome->n_known += n_strong + n_weak;
}

bool mkv_index_genome(mkv_genome *genome) {
    uint8_t bases[256];
    for (size_t letter = 0; letter < sizeof bases; letter++)
        bases[letter] = mkv_base_of((char)letter);
    bool ok = (genome->codons[0] = malloc(genome->size)) && (genome->codons[1] = malloc(genome->size));
    if (ok)
        find_codons(genome->letters, genome->size, bases, genome->codons[0], genome->codons[1]);
    for (size_t record = 0; ok && record < genome->n_records; record++) {
        count_bases(genome, &genome->records[record]);
        ok = find_contigs(genome, record, bases);
    }
    return ok;
}

void mkv_copy_bases(const mkv_genome *genome, bool is_reverse, size_t place, size_t count, char *out) {
    for (size_t i = place; i < place + count; i++)
        *out++ = is_reverse ? mkv_complement(genome->letters[genome->size - 1 - i]) : genome->letters[i];
}

char mkv_residue_at(const mkv_genome *genome, const mkv_code *code, bool is_reverse, size_t place) {
    char letters[3];
    if (genome->codons[is_reverse][place] != MKV_ANY_CODON)
        return code->amino_acids[genome->codons[is_reverse][place]];
    mkv_copy_bases(genome, is_reverse, place, 3, letters);
    return mkv_translate(code, letters);
}

void mkv_genome_clear(mkv_genome *genome) {
    free(genome->letters);
    free(genome->ids);
    free(genome->records);
    free(genome->contigs);
    free(genome->codons[0]);
    free(genome->codons[1]);
}
