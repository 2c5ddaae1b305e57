#include "proteins.h"

/* A shorter run of A, C, G and T could be a peptide. */
constexpr int SHORTEST_DNA = 40;

void mkv_proteins_clear(mkv_proteins *proteins) {
    free(proteins->residues);
    free(proteins->labels);
    free(proteins->lengths);
    free(proteins->titles);
}

static char capital(char letter) {
    return mkv_is_letter(letter) ? (char)(letter & ~' ') : letter;
}

static mkv_status add_residues(mkv_proteins *proteins, mkv_span letters, mkv_error *error) {
    if (!mkv_reserve(&proteins->residues, &proteins->residue_capacity,
                     proteins->n_residues + letters.length + 1, 1))
        return mkv_io_no_memory(error);
    for (const char *c = letters.text; c < letters.text + letters.length; c++) {
        if (mkv_is_letter(*c) || *c == '*')
            proteins->residues[proteins->n_residues++] = capital(*c);
        else if (*c != ' ' && *c != '\t')
            return mkv_refuse_character(
                c, *c == '-' || *c == '.' ? "a residue (remove the gaps of an alignment)" : "a residue",
                error);
    }
    return MKV_OK;
}

/* A tenth may be the codes for a choice of bases. */
static bool looks_like_dna(const char *residues, size_t length) {
    unsigned seen = 0;
    for (size_t i = 0, n_choices = 0; i < length; i++) {
        const char *bases = "ACGTUN", *base = strchr(bases, residues[i]);
        if (!base && (!strchr("RYSWKMBDHVX", residues[i]) || ++n_choices > length / 10))
            return false;
        seen |= base ? 1U << (base - bases) : 0;
    }
    return length >= SHORTEST_DNA && (seen & 7) == 7 && (seen & 24);
}

static bool looks_spelt_out(const char *residues, size_t length) {
    for (size_t i = 0; i < length; i += 3)
        if (length % 3 || !mkv_is_one_of(residues + i, 3,
                                         "ala|arg|asn|asp|cys|gln|glu|gly|his|ile|leu|lys|met|phe|pro|ser|"
                                         "thr|trp|tyr|val|sec|pyl|mse|unk|xaa"))
            return false;
    return length >= 12;
}

/* A stop at the end is no residue. One within stays, as an unknown one. */
static mkv_status end_protein(mkv_proteins *proteins, size_t first, mkv_error *error) {
    proteins->n_residues -=
        proteins->n_residues > first && proteins->residues[proteins->n_residues - 1] == '*';
    if (proteins->n_residues > first &&
        looks_like_dna(proteins->residues + first, proteins->n_residues - first))
        return mkv_fail(error, MKV_BAD_DATA,
                        "this sequence is DNA or RNA, not a protein (translate it first)");
    if (proteins->n_residues > first &&
        looks_spelt_out(proteins->residues + first, proteins->n_residues - first))
        return mkv_fail(
            error, MKV_BAD_DATA,
            "these residues have three letters each (write them with one, as MKV for Met Lys Val)");
    if (!mkv_reserve(&proteins->lengths, &proteins->length_capacity, proteins->n_proteins + 1,
                     sizeof(size_t)))
        return mkv_io_no_memory(error);
    proteins->lengths[proteins->n_proteins++] = proteins->n_residues - first;
    return MKV_OK;
}

static mkv_status placed(mkv_status status, const char *name, size_t line, mkv_error *error) {
    if (status == MKV_BAD_DATA)
        mkv_error_within(error, "%s:%zu", name, line);
    return status;
}

static mkv_status read_record(mkv_fasta *fasta, mkv_proteins *proteins, mkv_error *error) {
    const char *name = mkv_source_name(fasta->source);
    size_t first = proteins->n_residues;
    if (mkv_fasta_begin_record(fasta, error) || !mkv_reserve(&proteins->titles, &proteins->title_capacity,
                                                             proteins->title_size + fasta->line.length, 1))
        return mkv_io_no_memory(error);
    stpcpy(proteins->titles + proteins->title_size, fasta->title);
    proteins->title_size += fasta->line.length;
    mkv_status status = MKV_OK;
    for (mkv_span letters; !status && mkv_fasta_next_letters(fasta, &letters);)
        status = placed(add_residues(proteins, letters, error), name, fasta->line.number, error);
    status = status ? status : mkv_source_status(fasta->source);
    return status ? status : placed(end_protein(proteins, first, error), name, fasta->title_line, error);
}

mkv_status mkv_read_proteins(mkv_fasta *fasta, size_t most_residues, mkv_proteins *proteins,
                             mkv_error *error) {
    mkv_status status = MKV_OK;
    proteins->n_proteins = proteins->n_residues = proteins->title_size = 0;
    while (!status && !fasta->has_ended && proteins->n_residues + proteins->title_size < most_residues)
        status = read_record(fasta, proteins, error);
    return status;
}

enum { ID, RESIDUES, STATES, MASK, MOST_CELLS };

/* Returns how many there are, up to one too many. */
static size_t split_row(mkv_span row, mkv_span *cells) {
    const char *separator = "\t;, ";
    while (separator[1] && !memchr(row.text, *separator, row.length))
        separator++;
    size_t count = 0;
    for (row = mkv_span_trimmed(row, (char[]){*separator, '\0'}); row.length > 0 && count <= MOST_CELLS;) {
        const char *end = memchr(row.text, *separator, row.length);
        size_t length = end ? (size_t)(end - row.text) : row.length, taken = length + (end != nullptr);
        /* DSSP writes coil as a space. */
        mkv_span cell = mkv_span_trimmed((mkv_span){row.text, length}, "\"");
        cells[count] =
            count == STATES && cell.length == cells[RESIDUES].length ? cell : mkv_span_trimmed(cell, " \"");
        count += length > 0 || *separator != ' ';
        row = (mkv_span){row.text + taken, row.length - taken};
    }
    return count;
}

/* DSSP's eight states reduce to three in the usual way. */
static size_t label_of(char state) {
    return strchr("HGI", capital(state))        ? MKV_HELIX
           : strchr("EB", capital(state))       ? MKV_STRAND
           : strchr("CTSLP-~ ", capital(state)) ? MKV_COIL
                                                : MKV_NOWHERE;
}

static mkv_status add_labels(mkv_proteins *proteins, size_t first, const mkv_span *cells, size_t n_cells,
                             mkv_error *error) {
    size_t length = proteins->n_residues - first;
    for (size_t i = STATES; i < n_cells; i++)
        if (cells[i].length != length)
            return mkv_fail(error, MKV_BAD_DATA, "there are %zu residues, but %zu %s", length,
                            cells[i].length, i == STATES ? "states" : "marks in the mask");
    if (!mkv_reserve(&proteins->labels, &proteins->label_capacity, proteins->n_residues, sizeof(size_t)))
        return mkv_io_no_memory(error);
    for (size_t i = 0; i < length; i++) {
        const char *mark = n_cells > MASK ? cells[MASK].text + i : "1";
        size_t label = label_of(cells[STATES].text[i]);
        if (*mark != '0' && *mark != '1')
            return mkv_refuse_character(mark, "0 or 1, as a mask has", error);
        if (*mark == '1' && label == MKV_NOWHERE)
            return mkv_refuse_character(cells[STATES].text + i, "a state: H, E, C, or another of DSSP's",
                                        error);
        proteins->labels[first + i] = *mark == '1' ? label : MKV_NOWHERE;
    }
    return MKV_OK;
}

static bool is_header(const mkv_span *cells, size_t count) {
    return count > RESIDUES && mkv_is_one_of(cells[RESIDUES].text, cells[RESIDUES].length,
                                             "sequence|seq|residues|input|protein|aa");
}

/* It has no tabs between its words, and nothing like a chain or its states. */
static bool is_title(mkv_span row, const mkv_span *cells, size_t count) {
    bool has_data = false;
    for (size_t i = 0; i < count; i++)
        has_data |= (cells[i].length >= 20 && !mkv_span_has(cells[i], " ")) ||
                    (cells[i].length > 1 && mkv_span_trimmed(cells[i], "HECGIBTShec").length == 0);
    return *row.text != '>' && !has_data && (count == 1 || !mkv_span_has(row, "\t"));
}

static mkv_status add_row(mkv_proteins *proteins, mkv_span row, mkv_error *error) {
    mkv_span cells[MOST_CELLS + 1];
    size_t count = split_row(row, cells), first = proteins->n_residues;
    if (mkv_span_trimmed(row, " \t;,").length == 0 || *row.text == '#' ||
        (proteins->n_proteins == 0 && (is_header(cells, count) || is_title(row, cells, count))))
        return MKV_OK;
    if (count <= STATES || count > MOST_CELLS)
        return mkv_fail(
            error, MKV_BAD_DATA,
            "a row has an id, the residues, their states and an optional mask, with tabs between them%s",
            *row.text == '>' ? " (FASTA has no states)" : "");
    mkv_status status = add_residues(proteins, cells[RESIDUES], error);
    if (status || (status = end_protein(proteins, first, error)))
        return status;
    return add_labels(proteins, first, cells, count, error);
}

mkv_status mkv_read_structures(const char *path, const char *encoding, mkv_proteins *proteins,
                               mkv_error *error) {
    mkv_source *source;
    mkv_status status = mkv_source_open(path, encoding, &source, error);
    if (status)
        return status;
    mkv_source_rewind(source, true);
    for (mkv_line line; !status && mkv_source_next(source, &line);)
        status = placed(add_row(proteins, (mkv_span){line.text, line.length}, error), mkv_path_name(path),
                        line.number, error);
    status = status ? status : mkv_source_status(source);
    mkv_source_close(source);
    size_t n_known = 0;
    for (size_t i = 0; !status && i < proteins->n_residues; i++)
        n_known += proteins->labels[i] != MKV_NOWHERE;
    return status || n_known > 0
               ? status
               : mkv_fail(error, MKV_BAD_DATA, "%s: no residue has a state", mkv_path_name(path));
}
