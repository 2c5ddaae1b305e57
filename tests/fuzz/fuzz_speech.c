/* Any bytes are refused, or are a list, a lexicon or a language model, whose graph can then be searched. */
#include "fuzz.h"

#include "apps/speech/train.h"

static void score_evenly(const void *, size_t, const uint32_t *, size_t count, float *log_densities) {
    memset(log_densities, 0, count * sizeof *log_densities);
}

static void search(const mkv_speech_model *model, const mkv_grammar *grammar) {
    mkv_graph *graph = nullptr;
    mkv_beam *beam = nullptr;
    mkv_graph_path path;
    mkv_error error;
    if (succeeds(mkv_compose_grammar(model, grammar, &graph, &(double){}, &error), &error) &&
        !mkv_beam_new(&beam, &error) &&
        succeeds(mkv_graph_decode(graph, &(mkv_densities){20, score_evenly}, 100, beam, &path, &error),
                 &error))
        REQUIRE(isfinite(path.log_weight));
    mkv_beam_free(beam);
    mkv_graph_free(graph);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static mkv_speech_model model;
    REQUIRE(model.nodes ||
            !mkv_speech_model_load(EXAMPLES "../tests/cases/models/speech-1.model.gz", &model, nullptr));
    const char *path = file_with(bytes, size);
    mkv_speech_corpus corpus = {};
    mkv_error error;
    search(&model, &(mkv_grammar){.language_model = path, .weight = 10});
    mkv_speech_model other = model;
    other.lexicon = (mkv_pronouncer){.units = model.lexicon.units};
    if (succeeds(mkv_pronouncer_read(&other.lexicon, path, true, &error), &error)) {
        other.lexicon.words->is_expected = true;
        search(&other, &(mkv_grammar){.is_one_word = true});
    }
    other.lexicon.units = (mkv_dictionary){};
    mkv_pronouncer_clear(&other.lexicon);
    if (succeeds(mkv_corpus_read_list(&corpus, path, &(mkv_table_options){}, true, &error), &error)) {
        mkv_transcript *transcripts = calloc(corpus.count, sizeof *transcripts);
        REQUIRE(transcripts && !mkv_prepare_words(&corpus, nullptr, &other.lexicon, transcripts, nullptr));
        for (size_t i = 0; i < corpus.count; i++) {
            REQUIRE(corpus.recordings[i].speaker < corpus.n_speakers &&
                    (corpus.recordings[i].fault || transcripts[i].count));
            free(transcripts[i].words);
        }
        free(transcripts);
    }
    mkv_pronouncer_clear(&other.lexicon);
    mkv_corpus_clear(&corpus);
    return 0;
}
