#include "workbench.h"

mkv_status mkv_workbench_open(mkv_workbench *bench, mkv_speech_corpus *corpus, mkv_error *error) {
    *bench = (mkv_workbench){corpus,
                             calloc(corpus->count, sizeof(mkv_transcript)),
                             calloc(corpus->count, sizeof(mkv_shares)),
                             calloc(corpus->count, sizeof(size_t)),
                             calloc(corpus->n_speakers + 1, sizeof(size_t)),
                             calloc(corpus->n_frames + 1, sizeof(mkv_frame))};
    return bench->transcripts && bench->shares && bench->roster && bench->firsts && bench->frames
               ? MKV_OK
               : mkv_io_no_memory(error);
}

void mkv_workbench_clear(mkv_workbench *bench) {
    for (size_t i = 0; bench->transcripts && bench->shares && i < bench->corpus->count; i++) {
        free(bench->transcripts[i].words);
        free(bench->shares[i].items);
    }
    for (size_t i = 0; i < MKV_MAX_THREADS; i++)
        mkv_beam_free(bench->beams[i]);
    free(bench->transcripts);
    free(bench->shares);
    free(bench->roster);
    free(bench->firsts);
    free(bench->frames);
    *bench = (mkv_workbench){};
}

void mkv_list_usable(mkv_workbench *bench) {
    const mkv_speech_corpus *corpus = bench->corpus;
    for (size_t i = 0; i < corpus->count; i++)
        bench->firsts[corpus->recordings[i].speaker] += !corpus->recordings[i].fault;
    for (size_t speaker = 0; speaker < corpus->n_speakers; speaker++)
        bench->firsts[speaker + 1] += bench->firsts[speaker];
    for (size_t i = corpus->count; i-- > 0;)
        if (!corpus->recordings[i].fault)
            bench->roster[--bench->firsts[corpus->recordings[i].speaker]] = i;
}
