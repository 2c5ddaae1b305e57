/* Where a speaker has said enough, the frames are adapted to what was heard, and decoded again. */
#include "decode.h"

#include "speakers.h"

/* The passes of a speaker who has said enough, with whole words and with phones. A whole word that is
 * misheard teaches the map to mishear it, so those stay longer with the broad emissions. */
static const mkv_view VIEWS[2][5] = {{MKV_ROUGH, MKV_ROUGH, MKV_ROUGH, MKV_ADAPTED, MKV_N_VIEWS},
                                     {MKV_ROUGH, MKV_ADAPTED, MKV_ADAPTED, MKV_N_VIEWS}};

/* Of the beam, for a pass that only guides the next. */
constexpr double GUIDING_SHARE = 0.5;

/* A map changes which Gaussians explain each frame, and so is found again. */
constexpr int N_ROUNDS = 2;

typedef struct {
    const mkv_speech_model *model;
    mkv_speech_corpus *corpus;
    const mkv_decoding_options *options;
    mkv_hearing *hearings;
    mkv_workbench bench;
    bool *is_adaptable; /* by speaker */
    const mkv_view *views;
    size_t pass;
} decoding;

static bool keep_path(const decoding *work, size_t number, const mkv_graph_path *path) {
    const mkv_recording *own = &work->corpus->recordings[number];
    mkv_hearing *hearing = &work->hearings[number];
    mkv_shares *shares = &work->bench.shares[number];
    shares->count = work->is_adaptable[own->speaker] ? own->n_frames : 0;
    if (!mkv_reserve(&hearing->marks, &hearing->capacity, path->n_marks + 1, sizeof *hearing->marks) ||
        !mkv_reserve(&shares->items, &shares->capacity, shares->count, sizeof *shares->items))
        return false;
    memcpy(hearing->marks, path->marks, (hearing->count = path->n_marks) * sizeof *hearing->marks);
    for (size_t t = 0; t < shares->count; t++)
        shares->items[t] = (mkv_share){(uint32_t)(own->first_frame + t), path->emissions[t], 1};
    return true;
}

static mkv_status decode_recording(void *context, size_t number, size_t worker, mkv_error *error) {
    decoding *work = context;
    mkv_recording *own = &work->corpus->recordings[number];
    bool is_adaptable = work->is_adaptable[own->speaker];
    if (own->fault || (work->pass > 0 && !is_adaptable))
        return MKV_OK;
    mkv_view view = is_adaptable ? work->views[work->pass] : MKV_ALONE;
    mkv_mixture_rows rows = {work->model->mixtures[view], work->bench.frames[own->first_frame],
                             own->n_frames};
    mkv_densities densities = mkv_mixture_densities(&rows);
    mkv_graph *made = nullptr;
    mkv_graph_path path;
    mkv_error cause;
    mkv_status status = work->bench.beams[worker] ? MKV_OK : mkv_beam_new(&work->bench.beams[worker], &cause);
    if (!status && !work->options->grammar)
        status = mkv_compose_transcript(&(mkv_composer){work->model}, &work->bench.transcripts[number], &made,
                                        &cause);
    if (!status)
        status = mkv_graph_decode(
            made ? made : work->options->grammar, &densities,
            work->options->dearest_word +
                work->options->width *
                    (is_adaptable && work->views[work->pass + 1] != MKV_N_VIEWS ? GUIDING_SHARE : 1),
            work->bench.beams[worker], &path, &cause);
    mkv_graph_free(made);
    if (status == MKV_NO_MEMORY || (!status && !keep_path(work, number, &path)))
        return mkv_io_no_memory(error);
    return status ? mkv_set_fault(own, error, "%s",
                                  status == MKV_IMPOSSIBLE ? "it is too short for anything that may be said"
                                                           : cause.message)
                  : MKV_OK;
}

static mkv_status prepare_speaker(void *context, size_t speaker, size_t, mkv_error *error) {
    const decoding *work = context;
    if (work->pass == 0)
        work->is_adaptable[speaker] = mkv_can_adapt(&work->bench, speaker);
    mkv_view view = work->is_adaptable[speaker] ? work->views[work->pass] : MKV_ALONE;
    if (work->pass == 0 || view != MKV_ALONE)
        mkv_normalise(&work->bench, speaker, &work->model->head.voice, view);
    mkv_status status = MKV_OK;
    for (int i = 0; !status && work->pass > 0 && view != MKV_ALONE && i < N_ROUNDS; i++)
        status = mkv_adapt_speaker(&work->bench, speaker, work->model->mixtures[view], error);
    return status;
}

static mkv_status decode(decoding *work, const mkv_options *running, mkv_error *error) {
    mkv_speech_corpus *corpus = work->corpus;
    mkv_status status = mkv_corpus_analyse(corpus, (int)work->model->head.rate, false, running, error);
    if (status || (status = mkv_workbench_open(&work->bench, corpus, error)))
        return status;
    for (size_t i = 0; !status && !work->options->grammar && i < corpus->count; i++)
        if (!(status = mkv_spell_transcript(&work->model->lexicon, &corpus->recordings[i],
                                            &work->bench.transcripts[i], error)))
            status =
                mkv_check_length(work->model, &work->bench.transcripts[i], &corpus->recordings[i], error);
    mkv_list_usable(&work->bench);
    for (; !status && work->views[work->pass] != MKV_N_VIEWS; work->pass++)
        if (!(status = mkv_run_tasks(corpus->n_speakers, 1e6, running, prepare_speaker, work, error)))
            status = mkv_run_tasks(corpus->count, 3e5, running, decode_recording, work, error);
    return status;
}

mkv_status mkv_decode_speech(const mkv_speech_model *model, mkv_speech_corpus *corpus,
                             const mkv_decoding_options *options, const mkv_options *running,
                             mkv_hearing *hearings, mkv_error *error) {
    decoding work = {model,
                     corpus,
                     options,
                     hearings,
                     .is_adaptable = calloc(corpus->n_speakers, sizeof(bool)),
                     .views = VIEWS[model->head.has_phones != 0]};
    mkv_status status = work.is_adaptable ? decode(&work, running, error) : mkv_io_no_memory(error);
    mkv_workbench_clear(&work.bench);
    free(work.is_adaptable);
    return status;
}
