#include "residues.h"

#include "io/fasta.h"

const double MKV_BACKGROUND[MKV_N_AMINO] = {0.0787945, 0.0151600, 0.0535222, 0.0668298, 0.0397062,
                                            0.0695071, 0.0229198, 0.0590092, 0.0594422, 0.0963728,
                                            0.0237718, 0.0414386, 0.0482904, 0.0395639, 0.0540978,
                                            0.0683364, 0.0540687, 0.0673417, 0.0114135, 0.0304133};

/* Each is one more than a code, so that what is left out is zero. */
#define BOTH_CASES(letter, number) [letter] = (number), [(letter) | ' '] = (number)
static const uint8_t NUMBERS[256] = {
    BOTH_CASES('A', 1),  BOTH_CASES('C', 2),   BOTH_CASES('D', 3),  BOTH_CASES('E', 4),  BOTH_CASES('F', 5),
    BOTH_CASES('G', 6),  BOTH_CASES('H', 7),   BOTH_CASES('I', 8),  BOTH_CASES('K', 9),  BOTH_CASES('L', 10),
    BOTH_CASES('M', 11), BOTH_CASES('N', 12),  BOTH_CASES('P', 13), BOTH_CASES('Q', 14), BOTH_CASES('R', 15),
    BOTH_CASES('S', 16), BOTH_CASES('T', 17),  BOTH_CASES('V', 18), BOTH_CASES('W', 19), BOTH_CASES('Y', 20),
    BOTH_CASES('B', 21), BOTH_CASES('J', 22),  BOTH_CASES('Z', 23), BOTH_CASES('O', 24), BOTH_CASES('U', 25),
    BOTH_CASES('X', 26), ['*'] = MKV_STOP + 1, ['-'] = MKV_GAP + 1, ['.'] = MKV_GAP + 1, ['_'] = MKV_GAP + 1,
    ['~'] = MKV_GAP + 1};

static uint8_t code_of(char letter) {
    return (uint8_t)(NUMBERS[(unsigned char)letter] - 1);
}

/* The amino acids that a code stands for, from MKV_N_AMINO up to a stop. Pyrrolysine and selenocysteine count
 * as lysine and cysteine. */
static const char *meanings_of(size_t code) {
    static const char *const meanings[] = {"DN", "IL", "EQ", "K", "C", MKV_AMINO_ACIDS};
    return meanings[code - MKV_N_AMINO];
}

void mkv_count_residue(double counts[MKV_N_AMINO], uint8_t code, double weight) {
    if (code < MKV_N_AMINO) {
        counts[code] += weight;
        return;
    }
    double share = weight / (double)strlen(meanings_of(code));
    for (const char *letter = meanings_of(code); *letter; letter++)
        counts[code_of(*letter)] += share;
}

void mkv_average_over_codes(double values[MKV_N_RESIDUES], const double *weights) {
    for (size_t code = MKV_N_AMINO; code < MKV_STOP; code++) {
        double sum = 0, all = 0;
        for (const char *letter = meanings_of(code); *letter; letter++) {
            double weight = weights ? weights[code_of(*letter)] : 1;
            sum += values[code_of(*letter)] * weight;
            all += weight;
        }
        values[code] = sum / all;
    }
}

mkv_status mkv_append_residues(mkv_residues *residues, mkv_span letters, bool keeps_gaps, mkv_error *error) {
    if (!mkv_reserve(&residues->codes, &residues->capacity, residues->length + letters.length + 1, 1))
        return mkv_io_no_memory(error);
    /* Most lines hold only residues, and so are translated whole, with no branch. */
    uint8_t *out = residues->codes + residues->length, last_kept = keeps_gaps ? MKV_GAP : MKV_STOP;
    uint8_t largest = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < letters.length; i++)
        out[i] = code_of(letters.text[i]);
    for (size_t i = 0; i < letters.length; i++)
        largest = out[i] > largest ? out[i] : largest;
    if (largest <= last_kept) {
        residues->length += letters.length;
        return MKV_OK;
    }
    for (const char *c = letters.text, *end = c + letters.length; c < end; c++) {
        uint8_t code = code_of(*c);
        if (code <= last_kept)
            *out++ = code;
        else if (code != MKV_GAP && *c != ' ' && *c != '\t')
            return mkv_refuse_character(
                c, *c == '>' ? "a residue, so the record is cut off or lacks its last line end" : "a residue",
                error);
    }
    residues->length = (size_t)(out - residues->codes);
    return MKV_OK;
}

bool mkv_seems_dna(const uint8_t *codes, size_t length) {
    uint32_t harmless = 0;
    for (const char *letter = "ACGTUNX-"; *letter; letter++)
        harmless |= 1U << code_of(*letter);
    size_t counts[MKV_GAP + 1] = {}, n_others = 0;
    for (size_t i = 0; i < length; i++) {
        counts[codes[i]]++;
        if ((n_others += !(harmless >> codes[i] & 1)) > 4 + i / 10)
            return false;
    }
    size_t a = counts[code_of('A')], c = counts[code_of('C')], g = counts[code_of('G')],
           t = counts[code_of('T')] + counts[code_of('U')], n_bases = a + c + g + t, rare = n_bases / 20;
    return n_bases >= 12 && n_others <= n_bases / 20 && a > rare && c > rare && g > rare && t > rare;
}
