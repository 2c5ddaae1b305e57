/* Genetic codes. Bases are numbered in the order ACGT, and a codon is its three bases in base 4. */
#ifndef MKV_APPS_GENES_CODE_H
#define MKV_APPS_GENES_CODE_H

#include <stddef.h>
#include <stdint.h>

constexpr uint8_t MKV_ANY_BASE = 4;
constexpr uint8_t MKV_ANY_CODON = 64; /* one with a base that is not known */
constexpr size_t MKV_N_CODONS = 65;

enum { MKV_ATG = 14, MKV_GTG = 46, MKV_TTG = 62 };

typedef struct {
    unsigned number;
    char amino_acids[MKV_N_CODONS]; /* with * for a stop, and X last */
} mkv_code;

/* False if NCBI has no such table. */
bool mkv_code_numbered(size_t number, mkv_code *code);

static inline bool mkv_is_stop(const mkv_code *code, size_t codon) {
    return code->amino_acids[codon] == '*';
}

/* Others begin under one gene in a thousand. */
static inline bool mkv_is_start(size_t codon) {
    return (codon == MKV_ATG) | (codon == MKV_GTG) | (codon == MKV_TTG);
}

/* From a letter in either case, with U for T. */
uint8_t mkv_base_of(char letter);

/* Of three IUPAC letters: X unless all that they may stand for agree. */
char mkv_translate(const mkv_code *code, const char *letters);

/* Of an IUPAC letter, as a capital; NUL if it is none. */
char mkv_complement(char letter);

#endif
