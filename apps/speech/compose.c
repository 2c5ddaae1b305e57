#include "compose.h"

#include <math.h>

/* The log weights of a pause, and of passing over one of a whole word's states. */
constexpr double PAUSE = -1;
constexpr double SKIP = -4;

/* Skips let a whole word fit into a breath or a click, so in a loop it must earn this much more. */
constexpr double WHOLE_WORD_PENALTY = 30;

/* Adds a state after `*last`, by an arc with `*weight`, and leaves both for the next. */
static void add_state(uint32_t emission, double stay, uint32_t label, uint32_t *last, double *weight,
                      mkv_graph *graph) {
    uint32_t state = mkv_graph_add_state(graph, emission);
    mkv_graph_add_arc(graph, *last, state, *weight, label);
    mkv_graph_add_arc(graph, state, state, log(stay), 0);
    *last = state;
    *weight = log1p(-stay);
}

void mkv_add_word_to(const mkv_composer *composer, uint32_t word, uint32_t from, uint32_t to,
                     double log_weight, mkv_graph *graph) {
    const mkv_speech_model *model = composer->model;
    const mkv_pronouncer *lexicon = &model->lexicon;
    uint32_t entry = mkv_graph_add_state(graph, MKV_SILENT);
    mkv_graph_add_arc(graph, from, entry, log_weight, mkv_label_of(MKV_WORD_LABEL, word));
    for (uint32_t number = lexicon->words[word].pronunciation; number != MKV_NONE;
         number = lexicon->pronunciations[number].next) {
        const mkv_pronunciation *own = &lexicon->pronunciations[number];
        uint32_t last = entry;
        double weight = 0;
        for (uint32_t place = 0; place < own->length * model->head.n_states; place++) {
            uint32_t sound = place / model->head.n_states, state = place % model->head.n_states;
            mkv_context context = mkv_context_of(lexicon, own, sound, state);
            uint32_t emission = mkv_emission_for(model, &context);
            add_state(composer->rule ? composer->rule(composer->context, own, sound, state) : emission,
                      model->stays[emission], state ? 0 : mkv_label_of(MKV_UNIT_LABEL, context.unit), &last,
                      &weight, graph);
            if (!model->head.has_phones && state >= 2)
                mkv_graph_add_arc(graph, last - 2, last, SKIP, 0);
        }
        mkv_graph_add_arc(graph, last, to, weight, 0);
    }
}

/* On any path that mkv_add_word_to makes. Training must know this before it has a model to make a
 * graph of. */
static size_t fewest_frames(const mkv_speech_model *model, uint32_t word) {
    const mkv_pronunciation *all = model->lexicon.pronunciations;
    size_t n_units = SIZE_MAX;
    for (uint32_t number = model->lexicon.words[word].pronunciation; number != MKV_NONE;
         number = all[number].next)
        n_units = all[number].length < n_units ? all[number].length : n_units;
    return n_units * (model->head.has_phones ? model->head.n_states : model->head.n_states / 2 + 1);
}

void mkv_allow_pauses(const mkv_composer *composer, uint32_t state, mkv_graph *graph) {
    uint32_t last = state;
    double log_weight = PAUSE;
    for (uint32_t emission = 0; emission < MKV_SILENCE_STATES; emission++)
        add_state(emission, composer->model->stays[emission], emission ? 0 : MKV_PAUSE_LABEL, &last,
                  &log_weight, graph);
    mkv_graph_add_arc(graph, last, state, log_weight, 0);
    mkv_graph_add_arc(graph, state, last, PAUSE, MKV_PAUSE_LABEL); /* the mere hush before a word */
}

mkv_status mkv_spell_transcript(const mkv_pronouncer *lexicon, mkv_recording *recording,
                                mkv_transcript *transcript, mkv_error *error) {
    const char *text = recording->text;
    for (mkv_span word; (word = mkv_take_word(&text)).length > 0;) {
        bool is_mark = false;
        if (!mkv_reserve(&transcript->words, &transcript->capacity, transcript->count + 1,
                         sizeof *transcript->words) ||
            !mkv_find_word(lexicon, word, &transcript->words[transcript->count], &is_mark))
            return mkv_io_no_memory(error);
        if (!is_mark && transcript->words[transcript->count++] == MKV_NONE)
            return mkv_set_fault(recording, error, "\"%.*s\" is not in the lexicon%s",
                                 (int)(word.length < 200 ? word.length : 200), word.text,
                                 lexicon->n_left_out ? ", or has a phone that was not trained" : "");
    }
    return MKV_OK;
}

mkv_status mkv_check_length(const mkv_speech_model *model, const mkv_transcript *transcript,
                            mkv_recording *recording, mkv_error *error) {
    size_t needed = transcript->count ? 0 : MKV_SILENCE_STATES, held = mkv_count_own_frames(recording);
    for (size_t i = 0; !recording->fault && i < transcript->count; i++)
        needed += fewest_frames(model, transcript->words[i]);
    return held >= needed
               ? MKV_OK
               : mkv_set_fault(
                     recording, error,
                     "it is too short for its transcript: it lasts %.2f s, and the words need %.2f s",
                     (double)held / MKV_FRAMES_PER_SECOND, (double)needed / MKV_FRAMES_PER_SECOND);
}

mkv_status mkv_compose_transcript(const mkv_composer *composer, const mkv_transcript *transcript,
                                  mkv_graph **graph, mkv_error *error) {
    if (mkv_graph_new(graph, error))
        return MKV_NO_MEMORY;
    uint32_t state = MKV_GRAPH_START;
    mkv_allow_pauses(composer, state, *graph);
    for (size_t i = 0; i < transcript->count; i++) {
        uint32_t next = mkv_graph_add_state(*graph, MKV_SILENT);
        mkv_add_word_to(composer, transcript->words[i], state, next, 0, *graph);
        mkv_allow_pauses(composer, state = next, *graph);
    }
    mkv_graph_add_arc(*graph, state, MKV_GRAPH_END, 0, 0);
    return mkv_graph_finish(*graph, error);
}

double mkv_word_penalty(const mkv_speech_model *model, const mkv_grammar *grammar) {
    return grammar->word_penalty + (model->head.has_phones ? 0 : WHOLE_WORD_PENALTY);
}

/* Returns what each word costs. */
static double add_loop(const mkv_composer *composer, const mkv_grammar *grammar, mkv_graph *graph) {
    const mkv_pronouncer *lexicon = &composer->model->lexicon;
    double n_expected = 1;
    for (uint32_t word = 0; word < lexicon->keys.count; word++)
        n_expected += lexicon->words[word].is_expected;
    double cost = grammar->is_one_word
                      ? 0
                      : grammar->weight * log(n_expected) + mkv_word_penalty(composer->model, grammar);
    for (uint32_t word = 0; word < lexicon->keys.count; word++)
        if (lexicon->words[word].is_expected)
            mkv_add_word_to(composer, word, MKV_GRAPH_START,
                            grammar->is_one_word ? MKV_GRAPH_END : MKV_GRAPH_START, -cost, graph);
    mkv_allow_pauses(composer, MKV_GRAPH_START, graph);
    if (grammar->is_one_word)
        mkv_allow_pauses(composer, MKV_GRAPH_END, graph);
    else
        mkv_graph_add_arc(graph, MKV_GRAPH_START, MKV_GRAPH_END, 0, 0);
    return cost;
}

mkv_status mkv_compose_grammar(const mkv_speech_model *model, const mkv_grammar *grammar, mkv_graph **graph,
                               double *dearest_word, mkv_error *error) {
    mkv_composer composer = {model};
    mkv_status status = mkv_graph_new(graph, error);
    *dearest_word = 0;
    if (!status && grammar->language_model)
        status = mkv_add_language(&composer, grammar, *graph, dearest_word, error);
    else if (!status)
        *dearest_word = fabs(add_loop(&composer, grammar, *graph));
    if (status || (status = mkv_graph_finish(*graph, error)) || mkv_graph_fewest_steps(*graph) != MKV_NOWHERE)
        return status;
    return mkv_fail(error, MKV_BAD_DATA,
                    "the language model has no sentence that the lexicon's words can finish");
}
