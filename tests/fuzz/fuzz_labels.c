/* Any bytes are refused, or serve as a labeller's weights, as proteins, or as text that can be learnt and
 * tagged. */
#include "fuzz.h"

#include "apps/structure/proteins.h"
#include "apps/tag/corpus.h"
#include "apps/tag/tagger.h"

static void fill(const void *, size_t, size_t, uint32_t *features) {
    memcpy(features, (uint32_t[]){1, 0}, 2 * sizeof *features);
}

static void try_weights(const uint8_t *bytes, size_t size) {
    mkv_labeller *labeller;
    mkv_error error;
    if (succeeds(mkv_labeller_load(bytes, size, &labeller, &error), &error))
        succeeds(mkv_label(labeller, &(mkv_features){(size_t[]){2}, 1, 1, fill}, nullptr, (size_t[2]){},
                           nullptr, &error),
                 &error);
    mkv_labeller_free(labeller);
}

static void try_proteins(const char *path) {
    mkv_proteins proteins = {};
    mkv_fasta fasta;
    mkv_error error;
    succeeds(mkv_read_structures(path, nullptr, &proteins, &error), &error);
    if (succeeds(mkv_fasta_open(&fasta, path, nullptr, "proteins", &error), &error))
        succeeds(mkv_read_proteins(&fasta, SIZE_MAX, &proteins, &error), &error);
    mkv_fasta_close(&fasta);
    mkv_proteins_clear(&proteins);
}

static bool read_text(const mkv_corpus_options *options, mkv_sentences *sentences) {
    mkv_corpus corpus;
    mkv_error error;
    mkv_sentences_restart(sentences);
    bool ok = succeeds(mkv_corpus_open(&corpus, options, &error), &error) &&
              succeeds(mkv_corpus_read(&corpus, SIZE_MAX, sentences, &error), &error);
    mkv_corpus_close(&corpus);
    return ok;
}

static void tag_with(mkv_bytes model, const char *path, mkv_sentences *sentences) {
    static size_t tags[1 << 20];
    mkv_bytes parts[MKV_TAGGER_N_PARTS];
    mkv_tagger tagger;
    REQUIRE(!mkv_archive_split(&MKV_TAGGER_FILE, model, parts, nullptr) &&
            !mkv_tagger_from_parts(&tagger, parts, nullptr));
    for (mkv_text_format format = MKV_ANY_TEXT; format <= MKV_PROSE; format += MKV_PROSE)
        if (read_text(&(mkv_corpus_options){path, nullptr, format, .lexicon = &tagger.lexicon, tagger.tags,
                                            tagger.n_tags},
                      sentences) &&
            sentences->n_words <= MKV_COUNT_OF(tags))
            REQUIRE(!mkv_tag(&tagger, sentences, nullptr, tags, nullptr, nullptr));
    mkv_tagger_clear(&tagger);
}

static void try_text(const char *path) {
    mkv_sentences sentences = {MKV_UPOS};
    mkv_error error;
    char *model = nullptr;
    size_t size;
    FILE *file = open_memstream(&model, &size);
    bool has_learnt = read_text(&(mkv_corpus_options){path, .needs_tags = true}, &sentences) &&
                      succeeds(mkv_tagger_train(&sentences, &(mkv_tagger_options){.passes = 1}, file,
                                                &(mkv_tagger_summary){}, &error),
                               &error);
    fclose(file);
    if (has_learnt)
        tag_with((mkv_bytes){model, size}, path, &sentences);
    mkv_sentences_clear(&sentences);
    free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *path = file_with(bytes, size);
    try_weights(bytes, size);
    try_proteins(path);
    try_text(path);
    return 0;
}
