/* Proteins from FASTA, a block at a time. */
#ifndef MKV_APPS_PROFILE_DATABASE_H
#define MKV_APPS_PROFILE_DATABASE_H

#include "io/fasta.h"
#include "residues.h"

#include <markovia/profile.h>

typedef struct {
    size_t title, first, length; /* the first two are places in the block */
    size_t line;
} mkv_entry;

/* Zero it to begin. */
typedef struct {
    mkv_residues residues;
    char *titles; /* each is a name and a description, which both end in a NUL */
    mkv_entry *entries;
    size_t n_entries, entry_capacity, title_size, title_capacity;
} mkv_protein_block;

typedef struct {
    mkv_fasta fasta;
    size_t n_entries, n_residues; /* so far */
    size_t n_dna, first_dna_line; /* of the entries that seem to be DNA */
} mkv_database;

/* Fills the block afresh, until it has about `size` bytes or the file has ended. Gaps are left out. A first
 * block that is mostly DNA is refused. */
mkv_status mkv_read_block(mkv_database *database, size_t size, mkv_protein_block *block, mkv_error *error);
void mkv_protein_block_clear(mkv_protein_block *block);

static inline mkv_target mkv_target_in(const mkv_protein_block *block, size_t entry) {
    return (mkv_target){block->residues.codes + block->entries[entry].first, block->entries[entry].length};
}

static inline const char *mkv_name_in(const mkv_protein_block *block, size_t entry) {
    return block->titles + block->entries[entry].title;
}

static inline const char *mkv_description_after(const char *name) {
    return name + strlen(name) + 1;
}

#endif
