#include "database.h"

/* A shorter peptide may well be spelt with the letters of bases alone. */
constexpr size_t SHORTEST_DNA = 30;

void mkv_protein_block_clear(mkv_protein_block *block) {
    free(block->residues.codes);
    free(block->titles);
    free(block->entries);
    *block = (mkv_protein_block){};
}

static mkv_entry *add_entry(mkv_protein_block *block, const mkv_fasta *fasta) {
    mkv_span name = mkv_fasta_id(fasta->title),
             rest = {name.text + name.length, strlen(name.text + name.length)};
    rest = mkv_span_trimmed(rest, " \t");
    size_t size = block->title_size + name.length + rest.length + 2;
    if (!mkv_reserve(&block->titles, &block->title_capacity, size, 1) ||
        !mkv_reserve(&block->residues.codes, &block->residues.capacity, 1, 1) ||
        !mkv_reserve(&block->entries, &block->entry_capacity, block->n_entries + 1, sizeof(mkv_entry)))
        return nullptr;
    char *end = mempcpy(block->titles + block->title_size, name.text, name.length);
    *end = '\0';
    *(char *)mempcpy(end + 1, rest.text, rest.length) = '\0';
    block->entries[block->n_entries] =
        (mkv_entry){block->title_size, block->residues.length, .line = fasta->title_line};
    block->title_size = size;
    return &block->entries[block->n_entries++];
}

static mkv_status read_entry(mkv_fasta *fasta, mkv_protein_block *block, mkv_error *error) {
    mkv_entry *entry = mkv_fasta_begin_record(fasta, error) ? nullptr : add_entry(block, fasta);
    if (!entry)
        return mkv_io_no_memory(error);
    const char *name = block->titles + entry->title;
    mkv_status status = *name ? MKV_OK : mkv_fail(error, MKV_BAD_DATA, "it needs a name, after the >");
    for (mkv_span letters; !status && mkv_fasta_next_letters(fasta, &letters);) {
        status = mkv_append_residues(&block->residues, letters, false, error);
        if ((entry->length = block->residues.length - entry->first) > MKV_LONGEST_TARGET)
            status = mkv_fail(error, MKV_BAD_DATA, "it passes the limit of %zu residues", MKV_LONGEST_TARGET);
    }
    if (status == MKV_BAD_DATA)
        mkv_error_within(error, "%s:%zu: record \"%.200s\"", mkv_source_name(fasta->source),
                         fasta->line.number, name);
    return status ? status : mkv_source_status(fasta->source);
}

mkv_status mkv_read_block(mkv_database *database, size_t size, mkv_protein_block *block, mkv_error *error) {
    block->n_entries = block->title_size = block->residues.length = 0;
    size_t dna_length = 0;
    while (!database->fasta.has_ended &&
           block->residues.length + block->title_size + block->n_entries * sizeof(mkv_entry) < size) {
        mkv_status status = read_entry(&database->fasta, block, error);
        if (status)
            return status;
        mkv_target target = mkv_target_in(block, block->n_entries - 1);
        if (target.length >= SHORTEST_DNA && mkv_seems_dna(target.symbols, target.length)) {
            dna_length += target.length;
            database->first_dna_line =
                database->n_dna++ ? database->first_dna_line : database->fasta.title_line;
        }
    }
    if (database->n_entries == 0 && block->n_entries > 0 &&
        (2 * dna_length > block->residues.length ||
         mkv_seems_dna(block->residues.codes, block->residues.length)))
        return mkv_fail(
            error, MKV_BAD_DATA,
            "%s:%zu: this is DNA or RNA, not protein (translate it, as markovia genes --proteins does)",
            mkv_source_name(database->fasta.source),
            database->n_dna ? database->first_dna_line : block->entries->line);
    database->n_entries += block->n_entries;
    database->n_residues += block->residues.length;
    return MKV_OK;
}
