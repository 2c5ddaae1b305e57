/* Reading alignments. */
#include "seed.h"

#include "io/dictionary.h"

#include <strings.h>

void mkv_seed_clear(mkv_seed *seed) {
    mkv_heading_clear(&seed->heading);
    for (size_t i = 0; i < seed->n_rows; i++)
        free(seed->rows[i].codes);
    for (size_t mark = 0; mark < MKV_N_MARKS; mark++)
        free(seed->marks[mark].letters);
    free(seed->rows);
    *seed = (mkv_seed){};
}

static bool is_stockholm_header(const char *line) {
    return *line == '#' && strncasecmp(line + 1 + strspn(line + 1, " \t"), "STOCKHOLM", 9) == 0;
}

/* Skips comments, up to the next alignment. */
static void find_alignment(mkv_seed_reader *reader, bool may_be_fasta) {
    mkv_word_reader *words = &reader->words;
    while (!(reader->has_ended = !mkv_next_line(words)) && !is_stockholm_header(words->rest)) {
        if ((reader->is_fasta = may_be_fasta && *words->rest == '>'))
            return;
        if (*words->rest != '#' && *words->rest != ';')
            mkv_refuse_line(words, "an alignment begins with # STOCKHOLM 1.0%s",
                            may_be_fasta ? " or, in aligned FASTA, with >name" : "");
    }
}

mkv_status mkv_seeds_open(mkv_seed_reader *reader, const char *path, const char *encoding, mkv_error *error) {
    *reader = (mkv_seed_reader){{.error = error}};
    mkv_status status = mkv_source_open(path, encoding, &reader->fasta.source, error);
    if (status)
        return status;
    reader->words.source = reader->fasta.source;
    find_alignment(reader, true);
    if (reader->words.status || reader->has_ended)
        return reader->words.status
                   ? reader->words.status
                   : mkv_fail(error, MKV_BAD_DATA, "%s: there is no alignment", mkv_path_name(path));
    if (reader->is_fasta)
        return mkv_fasta_start(&reader->fasta, "sequences", error);
    mkv_source_rewind(reader->words.source, true);
    find_alignment(reader, false);
    return reader->words.status;
}

void mkv_seeds_close(mkv_seed_reader *reader) {
    mkv_fasta_close(&reader->fasta);
    free(reader->words.copy);
}

static bool add_row(mkv_word_reader *words, mkv_seed *seed) {
    if (!mkv_reserve(&seed->rows, &seed->capacity, seed->n_rows + 1, sizeof *seed->rows))
        return mkv_lack_memory(words);
    seed->rows[seed->n_rows++] = (mkv_residues){};
    return true;
}

static bool add_letters(mkv_word_reader *words, mkv_residues *row, mkv_span letters) {
    mkv_error cause;
    mkv_status status = mkv_append_residues(row, letters, true, &cause);
    return !status ||
           (status == MKV_NO_MEMORY ? mkv_lack_memory(words) : mkv_refuse_line(words, "%s", cause.message));
}

static bool check_width(mkv_word_reader *words, mkv_span name, size_t width, size_t n_columns) {
    return width == n_columns ||
           mkv_refuse_line(words,
                           "\"%.*s\" has %zu columns and the first sequence has %zu, so they are not aligned "
                           "(every gap must be written, as A2M does not)",
                           (int)(name.length < 200 ? name.length : 200), name.text, width, n_columns);
}

static void read_fasta(mkv_seed_reader *reader, mkv_seed *seed) {
    mkv_word_reader *words = &reader->words;
    mkv_fasta *fasta = &reader->fasta;
    while (!words->status && !fasta->has_ended &&
           !(words->status = mkv_fasta_begin_record(fasta, words->error)) && add_row(words, seed)) {
        mkv_residues *row = &seed->rows[seed->n_rows - 1];
        for (mkv_span letters; !words->status && mkv_fasta_next_letters(fasta, &letters);) {
            words->line = fasta->line;
            add_letters(words, row, letters);
        }
        words->status = words->status ? words->status : mkv_source_status(fasta->source);
        words->line.number = fasta->title_line;
        check_width(words, mkv_fasta_id(fasta->title), row->length, seed->n_columns = seed->rows->length);
    }
    reader->has_ended = true;
}

static bool read_file_note(mkv_word_reader *words, mkv_heading *heading) {
    const char *tag = mkv_next_word(words);
    mkv_read_cutoff(words, tag, heading);
    if (strcasecmp(tag, "AC") == 0)
        return mkv_keep_text(words, &heading->accession, mkv_next_word(words));
    if (strcasecmp(tag, "ID") == 0)
        return mkv_keep_text(words, &heading->name, mkv_rest_of_line(words));
    return strcasecmp(tag, "DE") != 0 || heading->description ||
           mkv_keep_text(words, &heading->description, mkv_rest_of_line(words));
}

static bool read_column_note(mkv_word_reader *words, mkv_seed *seed) {
    static const char *const tags[MKV_N_MARKS] = {"", "RF", "MM", "SS_cons"};
    const char *tag = mkv_next_word(words), *letters = mkv_next_word(words);
    seed->is_from_profile |= strcmp(tag, "PP_cons") == 0;
    for (int mark = MKV_REFERENCE; mark < MKV_N_MARKS; mark++) {
        mkv_column_marks *marks = &seed->marks[mark];
        if (strcasecmp(tag, tags[mark]) != 0)
            continue;
        if (!mkv_reserve(&marks->letters, &marks->capacity, marks->length + strlen(letters) + 1, 1))
            return mkv_lack_memory(words);
        for (; *letters; letters++)
            marks->letters[marks->length++] = (char)(*letters > ' ' && *letters <= '~' ? *letters : '?');
    }
    return true;
}

/* The first sequence leads each block, so every other must catch up with it exactly. */
static bool read_row(mkv_word_reader *words, mkv_seed *seed, mkv_dictionary *names, const char *name) {
    size_t number = mkv_dictionary_add(names, name);
    if (number == MKV_NOWHERE || (number >= seed->n_rows && !add_row(words, seed)))
        return mkv_lack_memory(words);
    mkv_residues *row = &seed->rows[number];
    if (number > 0 ? row->length > 0 && row->length == seed->n_columns
                   : seed->rows[seed->n_rows - 1].length != seed->n_columns)
        return mkv_refuse_line(
            words, "\"%.200s\" comes twice in a block, or the block before lacks a sequence", name);
    if (!add_letters(words, row, (mkv_span){words->rest, strlen(words->rest)}))
        return false;
    return check_width(words, (mkv_span){name, strlen(name)}, row->length,
                       seed->n_columns = seed->rows->length);
}

static void read_stockholm(mkv_seed_reader *reader, mkv_seed *seed) {
    mkv_word_reader *words = &reader->words;
    mkv_dictionary names = {};
    bool has_ended = false;
    while (mkv_next_line(words) && !(has_ended = strcmp(words->rest, "//") == 0) && words->line.has_ending &&
           !is_stockholm_header(words->rest)) {
        const char *first = mkv_next_word(words);
        if (strcasecmp(first, "#=GF") == 0)
            read_file_note(words, &seed->heading);
        else if (strcasecmp(first, "#=GC") == 0)
            read_column_note(words, seed);
        else if (*first != '#')
            read_row(words, seed, &names, first);
    }
    if (!has_ended)
        mkv_refuse_line(words, "the alignment is cut off: it should end with //");
    for (size_t i = 0; !words->status && i < names.count; i++)
        check_width(words, (mkv_span){names.texts[i], strlen(names.texts[i])}, seed->rows[i].length,
                    seed->n_columns);
    for (int mark = 0; mark < MKV_N_MARKS; mark++)
        if (seed->marks[mark].letters && seed->marks[mark].length != seed->n_columns)
            mkv_refuse_line(words, "a #=GC line has %zu columns, and the sequences have %zu",
                            seed->marks[mark].length, seed->n_columns);
    mkv_dictionary_clear(&names);
    find_alignment(reader, false);
}

mkv_status mkv_seed_read(mkv_seed_reader *reader, mkv_seed *seed) {
    mkv_word_reader *words = &reader->words;
    *seed = (mkv_seed){.line = words->line.number};
    (reader->is_fasta ? read_fasta : read_stockholm)(reader, seed);
    size_t n_dna = 0;
    for (size_t i = 0; !words->status && i < seed->n_rows; i++)
        n_dna += mkv_seems_dna(seed->rows[i].codes, seed->rows[i].length);
    if (2 * n_dna > seed->n_rows) {
        words->line.number = seed->line;
        mkv_refuse_line(words, "this alignment is of DNA or RNA, not of proteins");
    }
    return words->status;
}
