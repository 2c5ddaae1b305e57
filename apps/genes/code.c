#include "code.h"

#include <string.h>

static const char STANDARD[] = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLFX";

/* How each of NCBI's tables differs from that. A codon that ends a gene only in some places is taken to end
 * it always. */
static const char *const CHANGES[] = {[1] = "",
                                      [2] = "AGA* AGG* ATAM TGAW",
                                      [3] = "ATAM CTAT CTCT CTGT CTTT TGAW",
                                      [4] = "TGAW",
                                      [5] = "AGAS AGGS ATAM TGAW",
                                      [6] = "TAAQ TAGQ",
                                      [9] = "AAAN AGAS AGGS TGAW",
                                      [10] = "TGAC",
                                      [11] = "",
                                      [12] = "CTGS",
                                      [13] = "AGAG AGGG ATAM TGAW",
                                      [14] = "AAAN AGAS AGGS TAAY TGAW",
                                      [15] = "TAGQ",
                                      [16] = "TAGL",
                                      [21] = "AAAN AGAS AGGS ATAM TGAW",
                                      [22] = "TAGL TCA*",
                                      [23] = "TTA*",
                                      [24] = "AGAS AGGK TGAW",
                                      [25] = "TGAG",
                                      [26] = "CTGA",
                                      [27] = "TAAQ TAGQ",
                                      [28] = "",
                                      [29] = "TAAY TAGY",
                                      [30] = "TAAE TAGE",
                                      [31] = "TGAW",
                                      [32] = "TAGW",
                                      [33] = "AGAS AGGK TAAY TGAW"};

/* Each at the place whose bits are the bases that it may stand for. */
static const char LETTERS[] = "-ACMGRSVTWYHKDBN";

static unsigned bits_of(char letter) {
    const char *place = strchr(LETTERS, (letter & ~' ') == 'U' ? 'T'
                                        : letter >= 'a'        ? letter & ~' '
                                                               : letter);
    return place ? (unsigned)(place - LETTERS) % 16 : 0;
}

uint8_t mkv_base_of(char letter) {
    unsigned bits = bits_of(letter);
    return __builtin_popcount(bits) == 1 ? (uint8_t)__builtin_ctz(bits) : MKV_ANY_BASE;
}

char mkv_complement(char letter) {
    unsigned bits = bits_of(letter);
    return bits ? LETTERS[(bits & 1) << 3 | (bits & 2) << 1 | (bits & 4) >> 1 | bits >> 3] : '\0';
}

bool mkv_code_numbered(size_t number, mkv_code *code) {
    if (number >= sizeof CHANGES / sizeof *CHANGES || !CHANGES[number])
        return false;
    code->number = (unsigned)number;
    memcpy(code->amino_acids, STANDARD, MKV_N_CODONS);
    for (const char *change = CHANGES[number]; *change; change += change[4] ? 5 : 4) {
        size_t codon = 0;
        for (size_t place = 0; place < 3; place++)
            codon = codon << 2 | (mkv_base_of(change[place]) & 3);
        code->amino_acids[codon % MKV_ANY_CODON] = change[3];
    }
    return true;
}

char mkv_translate(const mkv_code *code, const char *letters) {
    const unsigned bits[] = {bits_of(letters[0]), bits_of(letters[1]), bits_of(letters[2])};
    char found = '\0';
    for (unsigned codon = 0; codon < MKV_ANY_CODON; codon++)
        if (bits[0] >> codon / 16 & bits[1] >> codon / 4 % 4 & bits[2] >> codon % 4 & 1)
            found = !found || found == code->amino_acids[codon] ? code->amino_acids[codon] : 'X';
    return found;
}
