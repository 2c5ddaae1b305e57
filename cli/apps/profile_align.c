/* Writing proteins that are aligned to a profile. */
#include "apps/profile/multiple.h"
#include "io/dictionary.h"
#include "profile.h"

enum { STOCKHOLM = 1, FASTA, A2M };

typedef struct {
    profile_job input;
    mkv_protein_block proteins;
    mkv_multiple_alignment aligned;
} aligning;

/* Stockholm tells rows apart by name, and takes a line that begins with # or // for something else. */
static mkv_status check_names(const aligning *work) {
    mkv_dictionary names = {};
    mkv_error *error = &work->input.run->error;
    mkv_status status = MKV_OK;
    for (size_t i = 0; !status && i < work->proteins.n_entries; i++) {
        const char *name = mkv_name_in(&work->proteins, i);
        size_t number = mkv_dictionary_add(&names, name);
        if (number == MKV_NOWHERE)
            status = mkv_io_no_memory(error);
        else if (number != i || *name == '#' || strncmp(name, "//", 2) == 0)
            status = mkv_fail(
                error, MKV_BAD_DATA, "%s:%zu: Stockholm cannot have %s \"%.200s\" (try --format fasta)",
                mkv_source_name(work->input.database.fasta.source), work->proteins.entries[i].line,
                number != i ? "a second row named" : "a row named", name);
    }
    mkv_dictionary_clear(&names);
    return status;
}

static void write_stockholm(const aligning *work, char *letters, char *confidence) {
    job *run = work->input.run;
    const mkv_protein_block *proteins = &work->proteins;
    int width = 4;
    for (size_t i = 0; i < proteins->n_entries; i++) {
        int length = (int)strlen(mkv_name_in(proteins, i));
        width = length > width ? length : width;
    }
    fputs("# STOCKHOLM 1.0\n\n", run->out);
    for (size_t i = 0; i < proteins->n_entries; i++) {
        const char *name = mkv_name_in(proteins, i), *description = mkv_description_after(name);
        if (*description)
            fprintf(run->out, "#=GS %-*s DE %s\n", width, printable(run, name), printable(run, description));
    }
    fputc('\n', run->out);
    for (size_t i = 0; i < proteins->n_entries; i++) {
        const char *name = printable(run, mkv_name_in(proteins, i));
        mkv_render_row(&work->aligned, i, letters, confidence);
        fprintf(run->out, "%-*s %s\n#=GR %-*s PP %s\n", width + 8, name, letters, width, name, confidence);
    }
    mkv_render_nodes(&work->aligned, letters, confidence);
    fprintf(run->out, "%-*s %s\n%-*s %s\n//\n", width + 8, "#=GC PP_cons", confidence, width + 8, "#=GC RF",
            letters);
}

static void write_fasta(const aligning *work, char *letters, char *confidence) {
    job *run = work->input.run;
    for (size_t i = 0; i < work->proteins.n_entries; i++) {
        const char *name = mkv_name_in(&work->proteins, i), *description = mkv_description_after(name);
        fprintf(run->out, ">%s%s%s\n", printable(run, name), *description ? " " : "",
                printable(run, description));
        mkv_render_row(&work->aligned, i, letters, confidence);
        for (const char *c = letters; *c; c++)
            if (*c != '.' || run->given.format == FASTA)
                putc_unlocked(*c, run->out);
        fputc('\n', run->out);
    }
}

static mkv_status align(job *run, aligning *work) {
    if (!run->given.format && (output_ends_in(run, ".fasta") || output_ends_in(run, ".fa") ||
                               output_ends_in(run, ".afa") || output_ends_in(run, ".a2m")))
        run->given.format = output_ends_in(run, ".a2m") ? A2M : FASTA;
    bool is_stockholm = run->given.format <= STOCKHOLM;
    const mkv_hmm_list *hmms = &work->input.hmms;
    mkv_status status = open_profile_job(run, &work->input);
    if (!status && hmms->count > 1)
        return mkv_fail(&run->error, MKV_BAD_MODEL, "%s: it has %zu profiles, and an alignment takes one",
                        mkv_path_name(run->given.model_path), hmms->count);
    if (status || (status = mkv_read_block(&work->input.database, SIZE_MAX, &work->proteins, &run->error)) ||
        (is_stockholm && (status = check_names(work))) ||
        (status = mkv_align_proteins(hmms->items, &work->proteins, run->given.profile.trims, &run->options,
                                     &work->aligned, &run->error)))
        return status;
    clear_progress();
    warn_of_dna(&work->input);
    size_t size = work->aligned.n_columns + 1;
    (is_stockholm ? write_stockholm : write_fasta)(work, allocate(run, size, 1), allocate(run, size, 1));
    return MKV_OK;
}

mkv_status run_profile_align(job *run) {
    static aligning work;
    mkv_status status = align(run, &work);
    mkv_multiple_alignment_clear(&work.aligned);
    mkv_protein_block_clear(&work.proteins);
    close_profile_job(&work.input);
    return status;
}
