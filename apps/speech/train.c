/* Embedded re-estimation. Each pass shares every recording's frames among the states of its transcript, and
 * then fits the mixtures to their shares. */
#include "train.h"

#include "ties.h"

#include <math.h>

constexpr double LEAST_SHARE = 0.02;

constexpr double ROWS_PER_GAUSSIAN = 30;
constexpr double LEAST_VARIANCE = 0.05;

/* The beam is wider until the states have come apart. */
constexpr double FLAT_WIDTH = 300;
constexpr double WIDTH = 120;
constexpr size_t N_FLAT_PASSES = 2;

/* How a pass comes by its shares, and what it does before the mixtures are fitted to them. */
typedef enum { SHARE, TIE_CONTEXTS, SHARE_AND_ADAPT, KEEP_SHARES } method;

typedef struct {
    mkv_view view;
    method how;
    size_t most_gaussians;
    bool is_for_phones;
} pass;

constexpr size_t ALL = MKV_MOST_GAUSSIANS;

static const pass PASSES[] = {
    {MKV_ROUGH, SHARE, 1},
    {MKV_ROUGH, SHARE, 1},
    {MKV_ROUGH, SHARE, 1},
    {MKV_ROUGH, SHARE, 1},
    {MKV_ROUGH, SHARE, 2},
    {MKV_ROUGH, SHARE, 2},
    {MKV_ROUGH, SHARE, 4, true},
    {MKV_ROUGH, TIE_CONTEXTS, 2, true},
    {MKV_ROUGH, SHARE, 2, true},
    {MKV_ADAPTED, KEEP_SHARES, 2},
    {MKV_ADAPTED, SHARE_AND_ADAPT, 4},
    {MKV_ADAPTED, SHARE_AND_ADAPT, 8},
    {MKV_ADAPTED, SHARE, ALL},
    {MKV_ADAPTED, SHARE_AND_ADAPT, ALL},
    {MKV_ALONE, KEEP_SHARES, ALL},
    {MKV_ALONE, SHARE, ALL},
};
constexpr size_t N_PASSES = MKV_COUNT_OF(PASSES);

typedef struct {
    mkv_speech_corpus *corpus;
    const mkv_training_options *options;
    const mkv_options *caller;
    mkv_options running; /* whose progress is that of one pass */
    size_t n_passes;
    mkv_speech_model *model;
    mkv_error *error;
    mkv_workbench bench;
    mkv_view view;
    double width;
    /* While trees are grown, each state of each sound that is used has its own emission. */
    uint32_t *first_tallies; /* by sound */
    mkv_context_tally *tallies;
    size_t n_tallies;
} training;

static bool tell_progress(void *context, double) {
    const training *work = context;
    return !work->caller->progress ||
           work->caller->progress(work->caller->context, (double)work->n_passes / N_PASSES);
}

static uint32_t tally_rule(const void *context, const mkv_pronunciation *pronunciation, uint32_t sound,
                           uint32_t state) {
    return MKV_SILENCE_STATES + ((const training *)context)->first_tallies[pronunciation->first + sound] +
           state;
}

static uint32_t emission_of_tally(const training *work, uint32_t number) {
    return number < MKV_SILENCE_STATES
               ? number
               : mkv_emission_for(work->model, &work->tallies[number - MKV_SILENCE_STATES].context);
}

typedef struct {
    const training *work;
    mkv_densities plain;
    size_t n_added; /* frames of pause at each end */
} lesson;

/* A pause that was added is known to be one. Otherwise words would learn to begin as soon as the slopes see
 * them coming. */
static void score_lesson(const void *context, size_t step, const uint32_t *emissions, size_t count,
                         float *log_densities) {
    const lesson *own = context;
    const mkv_densities *plain = &own->plain;
    if (!own->work->tallies)
        plain->score(plain->context, step, emissions, count, log_densities);
    for (size_t i = 0; own->work->tallies && i < count; i++)
        plain->score(plain->context, step, &(uint32_t){emission_of_tally(own->work, emissions[i])}, 1,
                     &log_densities[i]);
    for (size_t i = 0; (step < own->n_added || step + own->n_added >= plain->n_steps) && i < count; i++)
        log_densities[i] = emissions[i] < MKV_SILENCE_STATES ? log_densities[i] : -INFINITY;
}

static mkv_status share_recording(void *context, size_t item, size_t worker, mkv_error *error) {
    training *work = context;
    size_t number = work->bench.roster[item];
    const mkv_recording *own = &work->corpus->recordings[number];
    mkv_shares *shares = &work->bench.shares[number];
    shares->count = 0;
    mkv_mixture_rows rows = {work->model->mixtures[work->view], work->bench.frames[own->first_frame],
                             own->n_frames};
    lesson known = {work, mkv_mixture_densities(&rows), own->has_pauses * MKV_PAUSE_FRAMES};
    mkv_densities densities = {own->n_frames, score_lesson, &known};
    mkv_graph *graph = nullptr;
    mkv_graph_posterior found = {};
    mkv_status status = work->bench.beams[worker] ? MKV_OK : mkv_beam_new(&work->bench.beams[worker], error);
    if (!status && !(status = mkv_compose_transcript(
                         &(mkv_composer){work->model, work->tallies ? tally_rule : nullptr, work},
                         &work->bench.transcripts[number], &graph, error)))
        status = mkv_graph_smooth(graph, &densities, work->width, LEAST_SHARE, work->bench.beams[worker],
                                  &found, error);
    mkv_graph_free(graph);
    if (!status && !mkv_reserve(&shares->items, &shares->capacity, found.n_shares, sizeof *shares->items))
        return mkv_io_no_memory(error);
    for (; shares->count < found.n_shares; shares->count++) {
        shares->items[shares->count] = found.shares[shares->count];
        shares->items[shares->count].step += (uint32_t)own->first_frame;
    }
    return status;
}

static mkv_status share_frames(training *work) {
    return mkv_run_tasks(mkv_all_usable(&work->bench).count, 1e5, &work->running, share_recording, work,
                         work->error);
}

/* A few made-up frames keep a rare state's chance of staying near the usual. */
static bool fit_stays(mkv_speech_model *model, const mkv_share *shares, size_t count) {
    size_t n = model->head.n_emissions;
    double (*sums)[2] = calloc(n, sizeof *sums);
    free(model->stays);
    model->stays = calloc(n, sizeof *model->stays);
    for (size_t i = 0; sums && i < count; i++) {
        sums[shares[i].emission][0] += shares[i].stayed;
        sums[shares[i].emission][1] += shares[i].weight;
    }
    for (size_t emission = 0; sums && model->stays && emission < n; emission++)
        model->stays[emission] = (float)fmin((sums[emission][0] + 7) / (sums[emission][1] + 10), 0.99);
    free(sums);
    return sums && model->stays;
}

static mkv_status refit(training *work, size_t most_gaussians) {
    mkv_speech_model *model = work->model;
    size_t count = 0;
    for (size_t i = 0; i < work->corpus->count; i++)
        count += work->bench.shares[i].count;
    mkv_share *all = calloc(count + 1, sizeof *all), *end = all;
    for (size_t i = 0; all && i < work->corpus->count; i++)
        end = work->bench.shares[i].count
                  ? mempcpy(end, work->bench.shares[i].items, work->bench.shares[i].count * sizeof *all)
                  : end;
    mkv_mixture_options options = {most_gaussians, ROWS_PER_GAUSSIAN, 1, LEAST_VARIANCE,
                                   work->running.threads};
    mkv_status status = all && fit_stays(model, all, count) ? MKV_OK : mkv_io_no_memory(work->error);
    if (!status && !model->mixtures[work->view])
        status = mkv_mixtures_new(model->head.n_emissions, MKV_N_FEATURES, &model->mixtures[work->view],
                                  work->error);
    if (!status)
        status = mkv_mixtures_fit(model->mixtures[work->view],
                                  &(mkv_shared_rows){*work->bench.frames, all, count}, &options, work->error);
    free(all);
    return status;
}

/* Every state begins as a standard normal, like the loud frames. Silence is fitted to the quiet ones. */
static mkv_status start_flat(training *work) {
    mkv_speech_model *model = work->model;
    for (size_t i = 0; i < mkv_all_usable(&work->bench).count; i++) {
        const mkv_recording *own = &work->corpus->recordings[work->bench.roster[i]];
        mkv_shares *shares = &work->bench.shares[work->bench.roster[i]];
        if (!mkv_reserve(&shares->items, &shares->capacity, own->n_frames, sizeof *shares->items))
            return mkv_io_no_memory(work->error);
        for (size_t t = own->first_frame; t < own->first_frame + own->n_frames; t++)
            if (mkv_voice_in(work->corpus->frames[t]) < 0.5F)
                shares->items[shares->count++] =
                    (mkv_share){(uint32_t)t, (uint32_t)t % MKV_SILENCE_STATES, 1, 0.8F};
    }
    return mkv_plant_trees(model) ? refit(work, 1) : mkv_io_no_memory(work->error);
}

static bool list_tallies(training *work) {
    const mkv_pronouncer *lexicon = &work->model->lexicon;
    uint32_t n_states = work->model->head.n_states;
    size_t capacity = 0;
    work->first_tallies = calloc(lexicon->n_sounds, sizeof *work->first_tallies);
    for (size_t i = 0; work->first_tallies && i < lexicon->n_pronunciations; i++) {
        const mkv_pronunciation *own = &lexicon->pronunciations[i];
        for (uint32_t sound = 0; lexicon->words[own->word].is_expected && sound < own->length; sound++) {
            if (!mkv_reserve(&work->tallies, &capacity, work->n_tallies + n_states, sizeof *work->tallies))
                return false;
            work->first_tallies[own->first + sound] = (uint32_t)work->n_tallies;
            for (uint32_t state = 0; state < n_states; state++)
                work->tallies[work->n_tallies++] =
                    (mkv_context_tally){mkv_context_of(lexicon, own, sound, state)};
        }
    }
    return work->first_tallies != nullptr;
}

static void add_to_tally(mkv_tally *tally, const mkv_frame frame, double weight) {
    tally->count += weight;
    for (size_t d = 0; d < MKV_N_FEATURES; d++) {
        tally->sums[d] += weight * frame[d];
        tally->squares[d] += weight * frame[d] * frame[d];
    }
}

/* Leaves the frames shared among the new leaves, and no mixtures. */
static mkv_status tie_contexts(training *work) {
    mkv_speech_model *model = work->model;
    mkv_status status = list_tallies(work) ? share_frames(work) : mkv_io_no_memory(work->error);
    mkv_shares *end = work->bench.shares + work->corpus->count;
    for (const mkv_shares *own = work->bench.shares; !status && own < end; own++)
        for (size_t i = 0; i < own->count; i++)
            if (own->items[i].emission >= MKV_SILENCE_STATES)
                add_to_tally(&work->tallies[own->items[i].emission - MKV_SILENCE_STATES].tally,
                             work->bench.frames[own->items[i].step], own->items[i].weight);
    if (!status && !mkv_grow_trees(model, work->tallies, work->n_tallies))
        status = mkv_io_no_memory(work->error);
    for (mkv_shares *own = work->bench.shares; !status && own < end; own++)
        for (size_t i = 0; i < own->count; i++)
            own->items[i].emission = emission_of_tally(work, own->items[i].emission);
    free(work->tallies);
    work->tallies = nullptr;
    mkv_mixtures_free(model->mixtures[work->view]);
    model->mixtures[work->view] = nullptr;
    return status;
}

static mkv_status adapt_speaker(void *context, size_t speaker, size_t, mkv_error *error) {
    const training *work = context;
    return mkv_can_adapt(&work->bench, speaker)
               ? mkv_adapt_speaker(&work->bench, speaker, work->model->mixtures[MKV_ADAPTED], error)
               : MKV_OK;
}

static void normalise(training *work, mkv_view view) {
    work->view = view;
    for (size_t speaker = 0; speaker < work->corpus->n_speakers; speaker++)
        mkv_normalise(&work->bench, speaker, &work->model->head.voice, view);
}

static mkv_status run_pass(training *work, const pass *plan) {
    size_t most = work->options->n_gaussians     ? work->options->n_gaussians
                  : work->model->head.has_phones ? 8
                                                 : 16;
    if (plan->view != work->view)
        normalise(work, plan->view);
    work->width = work->n_passes < N_FLAT_PASSES ? FLAT_WIDTH : WIDTH;
    mkv_status status = plan->how == KEEP_SHARES                                       ? MKV_OK
                        : plan->how == TIE_CONTEXTS && !work->options->ignores_context ? tie_contexts(work)
                                                                                       : share_frames(work);
    if (!status && plan->how == SHARE_AND_ADAPT)
        status =
            mkv_run_tasks(work->corpus->n_speakers, 1e6, &work->running, adapt_speaker, work, work->error);
    return status ? status : refit(work, plan->most_gaussians < most ? plan->most_gaussians : most);
}

static mkv_status run_passes(training *work) {
    normalise(work, PASSES->view);
    mkv_status status = start_flat(work);
    for (; !status && work->n_passes < N_PASSES; work->n_passes++)
        if (work->model->head.has_phones || !PASSES[work->n_passes].is_for_phones)
            status = run_pass(work, &PASSES[work->n_passes]);
    return status;
}

static mkv_status prepare(training *work) {
    mkv_speech_corpus *corpus = work->corpus;
    mkv_speech_model *model = work->model;
    model->head.has_phones = work->options->lexicon != nullptr;
    model->head.n_states = (uint32_t)(work->options->n_states  ? work->options->n_states
                                      : model->head.has_phones ? 3
                                                               : 14);
    model->head.rate = (uint32_t)mkv_choose_rate(corpus);
    mkv_status status = mkv_corpus_analyse(corpus, (int)model->head.rate, true, &work->running, work->error);
    if (status || (status = mkv_workbench_open(&work->bench, corpus, work->error)) ||
        (status = mkv_prepare_words(corpus, work->options->lexicon, &model->lexicon, work->bench.transcripts,
                                    work->error)))
        return status;
    for (size_t i = 0; !status && i < corpus->count; i++) {
        status = mkv_check_length(model, &work->bench.transcripts[i], &corpus->recordings[i], work->error);
        for (size_t word = 0; !corpus->recordings[i].fault && word < work->bench.transcripts[i].count;
             word++) {
            mkv_entry_word *said = &model->lexicon.words[work->bench.transcripts[i].words[word]];
            said->is_expected = true;
            said->n_examples++;
        }
    }
    mkv_list_usable(&work->bench);
    if (!status && mkv_measure_voice(corpus, mkv_all_usable(&work->bench), nullptr, &model->head.voice) < 1)
        return mkv_fail(work->error, MKV_IMPOSSIBLE, "no recording %s",
                        mkv_all_usable(&work->bench).count ? "has any sound" : "can be used");
    return status;
}

mkv_status mkv_train_speech(mkv_speech_corpus *corpus, const mkv_training_options *options,
                            const mkv_options *running, mkv_speech_model *model, mkv_error *error) {
    *model = (mkv_speech_model){};
    training work = {corpus, options, running, {running->threads, tell_progress, &work}, 0, model, error};
    mkv_status status = prepare(&work);
    if (!status)
        status = run_passes(&work);
    if (model->head.has_phones)
        mkv_expect_words(&model->lexicon, false);
    mkv_workbench_clear(&work.bench);
    free(work.first_tallies);
    return status;
}
