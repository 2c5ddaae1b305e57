#include "speech.h"

#include "apps/speech/train.h"

#include <math.h>

constexpr size_t FEWEST_EXAMPLES = 5;
constexpr size_t MOST_FAULTS_TOLD = 100;

static size_t count_faults(const mkv_speech_corpus *corpus) {
    size_t count = 0;
    for (size_t i = 0; i < corpus->count; i++)
        count += corpus->recordings[i].fault != nullptr;
    return count;
}

/* Its name, after its place in any list. */
static const char *title_of(job *run, const mkv_recording *recording) {
    return recording->line ? formatted(run, "%s:%zu: %s", mkv_path_name(run->given.data_path),
                                       recording->line, recording->name)
                           : recording->name;
}

static void tell_of_faults(const speech_job *work) {
    size_t n_faults = 0, n_cut_off = 0, n_narrow = 0;
    for (size_t i = 0; i < work->corpus.count; i++) {
        const mkv_recording *own = &work->corpus.recordings[i];
        n_narrow += !own->fault && own->rate < (int)work->model.head.rate;
        if (own->is_cut_off && n_cut_off++ < MOST_FAULTS_TOLD)
            note("warning: %s: it is cut off, and was read as far as it goes", title_of(work->run, own));
        if (own->fault && n_faults++ < MOST_FAULTS_TOLD)
            note("%s: %s", title_of(work->run, own), own->fault);
    }
    if (n_faults > MOST_FAULTS_TOLD)
        note("and %zu more", n_faults - MOST_FAULTS_TOLD);
    if (n_cut_off > MOST_FAULTS_TOLD)
        note("warning: %zu more are cut off", n_cut_off - MOST_FAULTS_TOLD);
    if (n_narrow > 0)
        note("warning: recordings with fewer than the model's %u samples a second lack its high frequencies, "
             "and are heard poorly (%zu of %zu)",
             work->model.head.rate, n_narrow, work->corpus.count);
}

static bool names_audio(const char *path) {
    const char *point = strrchr(path, '.');
    return point && mkv_is_one_of(point + 1, strlen(point + 1),
                                  "wav|wave|flac|ogg|oga|opus|mp3|m4a|aif|aiff|au|caf|sph|w64");
}

/* The audio files are inputs too. */
static mkv_status check_outputs(const speech_job *work) {
    job *run = work->run;
    const char *list = run->given.data_path;
    if (run->given.output && names_audio(run->given.output))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "-o %s would put text or a model in the place of a recording", run->given.output);
    mkv_status status = MKV_OK;
    for (size_t i = 0; !status && i < work->corpus.count; i++) {
        run->given.data_path = work->corpus.recordings[i].path;
        if (!(status = check_not_input(run, run->given.output)))
            status = check_not_input(run, run->given.speech.phone_times);
    }
    run->given.data_path = list;
    return status;
}

static mkv_status read_recordings(speech_job *work, bool needs_text) {
    job *run = work->run;
    const settings *given = &run->given;
    mkv_table_options options;
    mkv_status status = table_options_of(run, &options);
    if (status)
        return status;
    if (!given->more_paths[0] && !names_audio(given->data_path))
        status = mkv_corpus_read_list(&work->corpus, given->data_path, &options, needs_text, &run->error);
    else if (needs_text)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "this needs transcripts, so give a list with the columns audio and text");
    else
        for (char *const *path = given->more_paths - 1; !status && *path; path++)
            status = mkv_corpus_add_file(&work->corpus, *path, &run->error);
    return status ? status : check_outputs(work);
}

static mkv_status load_model_for_speech(speech_job *work) {
    job *run = work->run;
    mkv_speech_model *model = &work->model;
    mkv_status status = mkv_speech_model_load(run->given.model_path, model, &run->error);
    if (status || !run->given.speech.lexicon)
        return status;
    mkv_pronouncer other = {.units = model->lexicon.units};
    model->lexicon.units = (mkv_dictionary){};
    mkv_pronouncer_clear(&model->lexicon);
    model->lexicon = other;
    status = mkv_pronouncer_read(&model->lexicon, run->given.speech.lexicon, true, &run->error);
    mkv_expect_words(&model->lexicon, !run->given.speech.language_model);
    if (!status && model->lexicon.n_left_out > 0)
        note("warning: %s: pronunciations with a phone that was not trained are left out: %zu",
             mkv_path_name(run->given.speech.lexicon), model->lexicon.n_left_out);
    return status;
}

mkv_status hear_recordings(job *run, speech_task task, speech_job *work) {
    const speech_settings *given = &run->given.speech;
    work->run = run;
    if (given->is_one_word && given->language_model)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--one-word and --lm cannot be combined");
    mkv_grammar grammar = {given->is_one_word, given->language_model, given->weight, given->word_penalty,
                           &WARNINGS};
    mkv_decoding_options options = {.width = given->width > 0     ? given->width
                                             : task == TO_ALIGN   ? 8000
                                             : given->is_one_word ? INFINITY
                                                                  : 80};
    mkv_status status = load_model_for_speech(work);
    if (!status && given->phone_times && !work->model.head.has_phones)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "--phones needs a model that was trained with --lexicon");
    if (status || (status = read_recordings(work, task != TO_RECOGNISE)) ||
        (task != TO_ALIGN && (status = mkv_compose_grammar(&work->model, &grammar, &work->grammar,
                                                           &options.dearest_word, &run->error))))
        return status;
    work->hearings = allocate(run, work->corpus.count, sizeof *work->hearings);
    options.grammar = work->grammar;
    status =
        mkv_decode_speech(&work->model, &work->corpus, &options, &run->options, work->hearings, &run->error);
    clear_progress();
    if (!status)
        tell_of_faults(work);
    return status;
}

mkv_status end_speech_job(speech_job *work, mkv_status status) {
    job *run = work->run;
    size_t n_faults = work->hearings ? count_faults(&work->corpus) : 0;
    if (!status && n_faults > 0 &&
        (n_faults == work->corpus.count || !(status = mkv_output_commit(&run->output, &run->error))))
        status = mkv_fail(&run->error, MKV_BAD_DATA, "recordings that could not be used: %zu of %zu",
                          n_faults, work->corpus.count);
    for (size_t i = 0; work->hearings && i < work->corpus.count; i++)
        free(work->hearings[i].marks);
    mkv_graph_free(work->grammar);
    mkv_corpus_clear(&work->corpus);
    mkv_speech_model_clear(&work->model);
    return status;
}

static void tell_of_rare_words(const mkv_speech_model *model) {
    char rare[MKV_LIST_SIZE] = "";
    for (size_t word = 0; !model->head.has_phones && word < model->lexicon.keys.count; word++)
        if (model->lexicon.words[word].n_examples < FEWEST_EXAMPLES)
            mkv_list_name(rare, model->lexicon.words[word].spelling);
    if (*rare)
        note("warning: words with under %zu examples are learnt poorly, and may be misspelt: %s",
             FEWEST_EXAMPLES, rare);
}

static void tell_of_model(const speech_job *work) {
    job *run = work->run;
    const mkv_speech_model *model = &work->model;
    const mkv_speech_corpus *corpus = &work->corpus;
    size_t n_gaussians = 0, n_frames = 0, n_faults = count_faults(corpus);
    for (size_t emission = 0; emission < model->head.n_emissions; emission++)
        n_gaussians += mkv_mixtures_get(model->mixtures[MKV_ADAPTED], emission, nullptr);
    for (size_t i = 0; i < corpus->count; i++)
        n_frames += corpus->recordings[i].fault ? 0 : mkv_count_own_frames(&corpus->recordings[i]);
    fprintf(
        run->out,
        "Learnt %zu words%s from %.1f minutes in %zu recordings at %u samples a second, with %zu states and "
        "%zu Gaussians.\n",
        model->lexicon.keys.count,
        model->head.has_phones ? formatted(run, " of %zu phones", model->lexicon.units.count) : "",
        (double)n_frames / MKV_FRAMES_PER_SECOND / 60, corpus->count - n_faults, model->head.rate,
        (size_t)model->head.n_emissions, n_gaussians);
    if (n_faults > 0)
        note("note: recordings that could not be used: %zu of %zu", n_faults, corpus->count);
}

static mkv_status train(speech_job *work) {
    job *run = work->run;
    const speech_settings *given = &run->given.speech;
    if (given->n_states > MKV_MOST_UNIT_STATES || given->n_gaussians > MKV_MOST_GAUSSIANS)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "the limits are %zu states and %zu Gaussians",
                        MKV_MOST_UNIT_STATES, MKV_MOST_GAUSSIANS);
    mkv_status status = open_model_output(run);
    if (status || (status = read_recordings(work, true)))
        return status;
    mkv_training_options options = {given->lexicon, given->n_states, given->n_gaussians,
                                    given->ignores_context};
    status = mkv_train_speech(&work->corpus, &options, &run->options, &work->model, &run->error);
    if (!status || status == MKV_IMPOSSIBLE)
        tell_of_faults(work);
    if (status || (status = mkv_speech_model_write(&work->model, run->output.file, &run->error)) ||
        (status = close_model_output(run)))
        return status;
    tell_of_rare_words(&work->model);
    tell_of_model(work);
    return MKV_OK;
}

mkv_status run_speech_train(job *run) {
    static speech_job work;
    work.run = run;
    return end_speech_job(&work, train(&work));
}
