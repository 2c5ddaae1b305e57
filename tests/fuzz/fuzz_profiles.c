/* Any bytes are refused, or are profiles, alignments or proteins that give domains within their targets. */
#include "fuzz.h"

#include "apps/profile/multiple.h"
#include "apps/profile/search.h"
#include "apps/profile/seed.h"

static const mkv_options ONE_THREAD = {.threads = 1};

static void check_finds(const mkv_finds *finds) {
    for (size_t i = 0; i < finds->n_hits; i++) {
        const mkv_hit *hit = &finds->hits[i];
        REQUIRE(isfinite(hit->score));
        for (const mkv_domain *domain = hit->domains; domain < hit->domains + hit->n_domains; domain++)
            REQUIRE(domain->envelope.first <= domain->aligned.first &&
                    domain->aligned.end <= domain->envelope.end && domain->envelope.end <= hit->length &&
                    domain->nodes.end <= finds->hmm->n_nodes && isfinite(domain->score));
    }
}

static void search(const mkv_hmm_list *hmms, const char *path) {
    mkv_database database = {};
    mkv_search_results results = {};
    mkv_search_options options = mkv_default_search_options();
    mkv_error error;
    options.comparison.pass_rates[MKV_SUM_SCORES] = 1;
    if (succeeds(mkv_fasta_open(&database.fasta, path, nullptr, "proteins", &error), &error) &&
        succeeds(mkv_search_database(hmms, &database, &options, &ONE_THREAD, &results, &error), &error))
        check_finds(results.finds);
    mkv_search_results_clear(&results);
    mkv_fasta_close(&database.fasta);
}

/* A row has every residue of its protein. */
static void align(const mkv_hmm *hmm, const char *path) {
    mkv_database database = {};
    mkv_protein_block proteins = {};
    mkv_multiple_alignment aligned = {};
    bool is_aligned = !mkv_fasta_open(&database.fasta, path, nullptr, "proteins", nullptr) &&
                      !mkv_read_block(&database, SIZE_MAX, &proteins, nullptr) &&
                      !mkv_align_proteins(hmm, &proteins, false, &ONE_THREAD, &aligned, nullptr);
    char *letters = calloc(2, aligned.n_columns + 1);
    for (size_t row = 0; is_aligned && letters && row < proteins.n_entries; row++) {
        size_t count = 0;
        mkv_render_row(&aligned, row, letters, letters + aligned.n_columns + 1);
        for (const char *c = letters; *c; c++)
            count += *c != '.' && *c != '-';
        REQUIRE(count == proteins.entries[row].length);
    }
    free(letters);
    mkv_multiple_alignment_clear(&aligned);
    mkv_protein_block_clear(&proteins);
    mkv_fasta_close(&database.fasta);
}

static bool build(const char *path, mkv_hmm *hmm) {
    mkv_seed_reader reader;
    mkv_seed seed = {};
    mkv_error error;
    bool is_built =
        succeeds(mkv_seeds_open(&reader, path, nullptr, &error), &error) &&
        succeeds(mkv_seed_read(&reader, &seed), &error) &&
        succeeds(mkv_build_hmm(&seed, &(mkv_build_options){.residue_share = 0.5}, hmm, &error), &error);
    mkv_seed_clear(&seed);
    mkv_seeds_close(&reader);
    return is_built;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static mkv_hmm fingers;
    REQUIRE(fingers.n_nodes || build(EXAMPLES "fingers.sto", &fingers));
    const char *path = file_with(bytes, size);
    mkv_hmm built = {};
    mkv_hmm_list read = {};
    mkv_error error;
    search(&(mkv_hmm_list){&fingers, 1}, path);
    align(&fingers, path);
    if (build(path, &built))
        for (int kind = 0; kind < MKV_N_SCORES; kind++)
            REQUIRE(isfinite(built.laws[kind].location));
    if (succeeds(mkv_hmms_read(path, &read, &error), &error)) {
        search(&read, EXAMPLES "fingers.fasta");
        align(read.items, EXAMPLES "fingers.fasta");
    }
    mkv_hmm_clear(&built);
    mkv_hmms_clear(&read);
    return 0;
}
