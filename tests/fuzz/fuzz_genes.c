/* Any bytes are refused, or give genes that are open frames within their records. */
#include "fuzz.h"

#include "apps/genes/genes.h"

static const mkv_options ONE_THREAD = {.threads = 1};

static void check_call(const mkv_genome *genome, const mkv_code *code, const mkv_call *call) {
    const mkv_record *record = &genome->records[call->record];
    const uint8_t *codons = mkv_codons_of(genome, &call->gene);
    size_t length = call->gene.right - call->gene.left;
    REQUIRE(length % 3 == 0 && length <= record->length && call->first < record->length);
    REQUIRE(record->margin || call->first + length <= record->length);
    REQUIRE(call->gene.lacks_start || mkv_is_start(*codons));
    REQUIRE(call->gene.confidence > 0.5 && call->gene.confidence < 1.0001);
    for (size_t place = 0; place < length; place += 3)
        REQUIRE(
            (mkv_residue_at(genome, code, call->gene.is_reverse, mkv_start_of(genome, &call->gene) + place) ==
             '*') == (place + 3 == length && !call->gene.lacks_stop));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static mkv_gene_model model;
    mkv_genome genome;
    mkv_error error;
    if (!model.code) {
        REQUIRE(!mkv_genome_read(EXAMPLES "ecoli-start.fna.gz", nullptr, false, &genome, nullptr) &&
                !mkv_learn_genes(&genome, 11, &ONE_THREAD, &model, nullptr));
        mkv_genome_clear(&genome);
    }
    mkv_code code;
    mkv_call *calls = nullptr;
    size_t count = 0;
    if (succeeds(mkv_genome_read(file_with(bytes, size), nullptr, size % 2, &genome, &error), &error))
        REQUIRE(mkv_code_numbered(model.code, &code) &&
                !mkv_call_genes(&genome, &model, &ONE_THREAD, &calls, &count, nullptr));
    for (size_t i = 0; i < count; i++)
        check_call(&genome, &code, &calls[i]);
    free(calls);
    mkv_genome_clear(&genome);
    return 0;
}
