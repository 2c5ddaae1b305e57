/* The beam search. Each round moves the last round's tokens into states that emit, scores and prunes those,
 * and then spreads them through the silent states, in their order. */
#include "graph/graph.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t FEWEST_TO_COLLECT = 1 << 16;

typedef struct {
    const mkv_graph *graph;
    const mkv_densities *densities;
    mkv_beam *beam;
    double width, floor;
    bool sums;
    size_t steps_left;
    mkv_arrival *arrivals; /* [n_states], with a weight of minus infinity where there is none */
    uint64_t *pending;     /* a bit for each silent state that has one */
    size_t first_pending, end_pending;
    uint32_t *reached, n_reached; /* the states that emit and have one */
    uint32_t *asked, *places;     /* the emissions of those, and each emission's place among them */
    float *scores;
} search;

mkv_status mkv_beam_new(mkv_beam **beam, mkv_error *error) {
    return (*beam = calloc(1, sizeof **beam)) ? MKV_OK : mkv_no_memory(error);
}

void mkv_beam_free(mkv_beam *beam) {
    if (!beam)
        return;
    mkv_scratch_free(&beam->scratch);
    mkv_scratch_free(&beam->results);
    free(beam->tokens);
    free(beam->rounds);
    free(beam->marks);
    free(beam->shares);
    free(beam);
}

/* Weights of arcs and densities have a float's digits, so this needs no more. */
static double add_logs(double a, double b) {
    float gap = (float)fabs(a - b);
    return (a > b ? a : b) + (gap < 17 ? logf(1 + expf(-gap)) : 0);
}

/* Which path is the better cannot be foreseen, so there is no branch on it. */
static inline void arrive(bool sums, mkv_arrival *at, mkv_arrival by) {
    uint32_t is_better = -(uint32_t)(by.weight > at->weight);
    at->back ^= (at->back ^ by.back) & is_better;
    at->label ^= (at->label ^ by.label) & is_better;
    at->weight = sums ? add_logs(at->weight, by.weight) : by.weight > at->weight ? by.weight : at->weight;
}

static void leave_for_emitters(search *work, size_t first) {
    const mkv_graph_state *states = work->graph->states;
    const mkv_graph_arc *arcs = work->graph->arcs;
    const mkv_token *tokens = work->beam->tokens;
    mkv_arrival *arrivals = work->arrivals;
    uint32_t *reached = work->reached;
    size_t steps_left = work->steps_left;
    bool sums = work->sums;
    for (size_t number = first, end = work->beam->n_tokens; number < end; number++) {
        const mkv_graph_state *from = &states[tokens[number].state];
        double weight = tokens[number].weight;
        for (const mkv_graph_arc *arc = arcs + from->first, *last = arcs + from->middle; arc < last; arc++) {
            if (states[arc->to].steps_to_end > steps_left)
                continue;
            *reached = arc->to;
            reached += arrivals[arc->to].weight < -DBL_MAX;
            arrive(sums, &arrivals[arc->to],
                   (mkv_arrival){weight + arc->weight, (uint32_t)number, arc->label});
        }
    }
    work->n_reached = (uint32_t)(reached - work->reached);
}

static inline void leave_for_silent(search *work, uint32_t number) {
    const mkv_token *token = &work->beam->tokens[number];
    const mkv_graph_state *states = work->graph->states, *from = &states[token->state];
    for (const mkv_graph_arc *arc = work->graph->arcs + from->middle; arc < work->graph->arcs + from->end;
         arc++) {
        /* The way back counts every arc into a state, so a sum must too. */
        if ((!work->sums && token->weight + arc->weight < work->floor) ||
            states[arc->to].steps_to_end > work->steps_left)
            continue;
        work->pending[arc->to / 64] |= (uint64_t)1 << arc->to % 64;
        work->first_pending = mkv_smaller(work->first_pending, arc->to / 64);
        work->end_pending = mkv_larger(work->end_pending, arc->to / 64 + 1);
        arrive(work->sums, &work->arrivals[arc->to],
               (mkv_arrival){token->weight + arc->weight, number, arc->label});
    }
}

static inline void keep(search *work, uint32_t state, float density) {
    mkv_arrival *at = &work->arrivals[state];
    mkv_beam *beam = work->beam;
    beam->tokens[beam->n_tokens] = (mkv_token){at->weight + density, density, state, at->back, at->label};
    at->weight = -INFINITY;
    leave_for_silent(work, (uint32_t)beam->n_tokens++);
}

static void spread_silently(search *work) {
    for (size_t word = work->first_pending; word < work->end_pending; word++)
        while (work->pending[word]) {
            uint32_t state = (uint32_t)(64 * word) + (uint32_t)__builtin_ctzll(work->pending[word]);
            work->pending[word] &= work->pending[word] - 1;
            keep(work, state, 0);
        }
    work->first_pending = SIZE_MAX;
    work->end_pending = 0;
}

/* False if a density is NaN or infinitely large. */
static bool take_step(search *work, size_t step) {
    const mkv_graph_state *states = work->graph->states;
    uint32_t n_asked = 0;
    for (uint32_t i = 0; i < work->n_reached; i++) {
        uint32_t emission = states[work->reached[i]].emission, *place = &work->places[emission];
        bool is_new = *place == NEVER;
        work->asked[n_asked] = emission;
        *place = is_new ? n_asked : *place;
        n_asked += is_new;
    }
    if (n_asked > 0)
        work->densities->score(work->densities->context, step, work->asked, n_asked, work->scores);
    double best = -INFINITY;
    for (uint32_t i = 0; i < work->n_reached; i++) {
        uint32_t state = work->reached[i];
        double weight = work->arrivals[state].weight + work->scores[work->places[states[state].emission]];
        best = weight > best ? weight : best;
    }
    work->floor = best - work->width;
    for (uint32_t i = 0; i < work->n_reached; i++) {
        uint32_t state = work->reached[i];
        float density = work->scores[work->places[states[state].emission]];
        if (work->arrivals[state].weight + density > work->floor)
            keep(work, state, density);
        work->arrivals[state].weight = -INFINITY;
    }
    bool is_sound = true;
    for (uint32_t i = 0; i < n_asked; i++) {
        is_sound &= work->scores[i] < INFINITY;
        work->places[work->asked[i]] = NEVER;
    }
    work->n_reached = 0;
    return is_sound;
}

/* Drops the tokens that none from `*first` on leads back to. */
static bool collect(mkv_beam *beam, size_t *first) {
    uint32_t *numbers = mkv_scratch_reserve(&beam->results, beam->n_tokens, sizeof *numbers), n_kept = 0;
    if (!numbers)
        return false;
    memset(numbers, 0, beam->n_tokens * sizeof *numbers);
    for (size_t i = beam->n_tokens; i-- > 0;)
        if ((numbers[i] |= i >= *first) && beam->tokens[i].back != NEVER)
            numbers[beam->tokens[i].back] = true;
    for (size_t i = 0; i < beam->n_tokens; i++)
        if (numbers[i]) {
            mkv_token *token = &beam->tokens[numbers[i] = n_kept++];
            *token = beam->tokens[i];
            token->back = token->back == NEVER ? NEVER : numbers[token->back];
        }
    *first -= beam->n_tokens - n_kept;
    beam->n_tokens = n_kept;
    return true;
}

static bool make_room_for_round(const search *work) {
    mkv_beam *beam = work->beam;
    size_t most = beam->n_tokens + work->n_reached + work->graph->n_silent;
    return most < NEVER && mkv_make_room(&beam->tokens, &beam->token_capacity, most, sizeof *beam->tokens);
}

static mkv_status run(search *work, uint32_t *last, mkv_error *error) {
    mkv_beam *beam = work->beam;
    size_t first = beam->n_tokens = 0, most = FEWEST_TO_COLLECT;
    work->steps_left = work->densities->n_steps;
    work->floor = -INFINITY;
    if (!make_room_for_round(work))
        return mkv_no_memory(error);
    work->arrivals[work->graph->start] = (mkv_arrival){0, NEVER};
    keep(work, work->graph->start, 0);
    spread_silently(work);
    for (size_t step = 0; step < work->densities->n_steps && first < beam->n_tokens; step++) {
        if (!work->sums && beam->n_tokens > most) {
            if (!collect(beam, &first))
                return mkv_no_memory(error);
            most = mkv_larger(most, 3 * beam->n_tokens);
        }
        work->steps_left--;
        leave_for_emitters(work, first);
        first = beam->n_tokens;
        if (work->sums)
            beam->rounds[step + 1] = (uint32_t)first;
        if (!make_room_for_round(work))
            return mkv_no_memory(error);
        if (!take_step(work, step))
            return mkv_fail(error, MKV_BAD_DATA, "step %zu: a log density is NaN or infinitely large",
                            step + 1);
        spread_silently(work);
    }
    for (*last = NEVER; first < beam->n_tokens; first++)
        *last = beam->tokens[first].state == work->graph->end ? (uint32_t)first : *last;
    return MKV_OK;
}

static bool lay_scratch(search *work) {
    const mkv_graph *graph = work->graph;
    size_t n_states = graph->n_states, n_words = graph->n_silent / 64 + 1, n_emissions = graph->n_emissions,
           size = n_states * sizeof *work->arrivals + n_words * sizeof *work->pending +
                  (n_states + 2 + 3 * n_emissions) * sizeof(uint32_t);
    if (!(work->arrivals = mkv_scratch_reserve(&work->beam->scratch, size, 1)))
        return false;
    memset(work->arrivals, 0, size);
    for (size_t state = 0; state < n_states; state++)
        work->arrivals[state].weight = -INFINITY;
    work->pending = (uint64_t *)(work->arrivals + n_states);
    work->reached = (uint32_t *)(work->pending + n_words);
    work->asked = work->reached + n_states + 1;
    work->places = memset(work->asked + n_emissions + 1, 0xff, n_emissions * sizeof *work->places);
    work->scores = (float *)(work->places + n_emissions);
    return !work->sums || mkv_make_room(&work->beam->rounds, &work->beam->round_capacity,
                                        work->densities->n_steps + 2, sizeof(uint32_t));
}

mkv_status mkv_search_forward(const mkv_graph *graph, const mkv_densities *densities, double width, bool sums,
                              mkv_beam *beam, uint32_t *last, mkv_error *error) {
    if (!graph->states || !(width > 0) || densities->n_steps >= NEVER)
        return mkv_fail(error, MKV_BAD_ARGUMENT,
                        "a search needs a finished graph, a width above 0, and under 4 billion steps");
    search work = {graph, densities, beam, .sums = sums, .first_pending = SIZE_MAX};
    if (!lay_scratch(&work))
        return mkv_no_memory(error);
    const double widths[] = {width, 4 * width, INFINITY};
    for (size_t i = 0; i == 0 || isfinite(widths[i - 1]); i++) {
        work.width = widths[i];
        mkv_status status = run(&work, last, error);
        if (status || *last != NEVER)
            return status;
    }
    return mkv_fail(error, MKV_IMPOSSIBLE, "no path of the graph fits the %zu steps", densities->n_steps);
}
