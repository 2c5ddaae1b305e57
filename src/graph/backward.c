/* The way back through a search's tokens: along the best path, or with every path's share. */
#include "graph/graph.h"

#include <math.h>
#include <string.h>

/* A posterior that is this far below the least that is wanted is not passed on. */
constexpr double NEGLIGIBLE = 1e-4;

mkv_status mkv_graph_decode(const mkv_graph *graph, const mkv_densities *densities, double width,
                            mkv_beam *beam, mkv_graph_path *best, mkv_error *error) {
    uint32_t last = NEVER;
    mkv_status status = mkv_search_forward(graph, densities, width, false, beam, &last, error);
    if (status)
        return status;
    size_t step = densities->n_steps, n_marks = 0;
    for (uint32_t number = last; number != NEVER; number = beam->tokens[number].back)
        n_marks += beam->tokens[number].label != 0;
    uint32_t *emissions = mkv_scratch_reserve(&beam->results, step, sizeof *emissions);
    if (!emissions || !mkv_make_room(&beam->marks, &beam->mark_capacity, n_marks + 1, sizeof *beam->marks))
        return mkv_no_memory(error);
    *best = (mkv_graph_path){beam->tokens[last].weight, emissions, beam->marks, n_marks};
    for (uint32_t number = last; number != NEVER; number = beam->tokens[number].back) {
        const mkv_token *token = &beam->tokens[number];
        if (token->state >= graph->n_silent)
            emissions[--step] = graph->states[token->state].emission;
        if (token->label)
            beam->marks[--n_marks] = (mkv_mark){token->label, step};
    }
    return MKV_OK;
}

/* A state in one round: its posterior, and the weight of the paths that arrived there. */
typedef struct {
    double posterior, arrived;
    size_t share; /* its place in the results, or MKV_NOWHERE */
} standing;

/* A token has the part that it gave of each state that it led to: silent ones of its own round, and ones that
 * emit of the next. */
static double gather(const mkv_graph *graph, const mkv_token *token, const standing *own_round,
                     const standing *next_round, mkv_share *shares) {
    const mkv_graph_state *from = &graph->states[token->state];
    double posterior = 0;
    for (uint32_t i = from->first; i < from->end; i++) {
        const mkv_graph_arc *arc = &graph->arcs[i];
        const standing *to = &(i < from->middle ? next_round : own_round)[arc->to];
        if (to->posterior == 0)
            continue;
        double part = to->posterior * expf((float)(token->weight + arc->weight - to->arrived));
        posterior += part;
        if (arc->to == token->state && to->share != MKV_NOWHERE)
            shares[to->share].stayed += (float)part;
    }
    return posterior;
}

mkv_status mkv_graph_smooth(const mkv_graph *graph, const mkv_densities *densities, double width,
                            double least, mkv_beam *beam, mkv_graph_posterior *found, mkv_error *error) {
    uint32_t last = NEVER;
    mkv_status status = mkv_search_forward(graph, densities, width, true, beam, &last, error);
    if (status)
        return status;
    size_t n_steps = densities->n_steps, n_shares = 0;
    standing *both = mkv_scratch_reserve(&beam->results, 2 * graph->n_states, sizeof *both);
    if (!both)
        return mkv_no_memory(error);
    memset(both, 0, 2 * graph->n_states * sizeof *both);
    beam->rounds[0] = 0;
    beam->rounds[n_steps + 1] = (uint32_t)beam->n_tokens;
    for (size_t round = n_steps + 1; round-- > 0;) {
        standing *own = both + round % 2 * graph->n_states, *next = both + (round + 1) % 2 * graph->n_states;
        uint32_t first = beam->rounds[round], end = beam->rounds[round + 1];
        if (!mkv_make_room(&beam->shares, &beam->share_capacity, n_shares + end - first,
                           sizeof *beam->shares))
            return mkv_no_memory(error);
        for (uint32_t number = end; number-- > first;) {
            const mkv_token *token = &beam->tokens[number];
            double posterior = number == last ? 1 : gather(graph, token, own, next, beam->shares);
            bool is_wanted = posterior >= least && posterior > 0 && token->state >= graph->n_silent;
            own[token->state] =
                (standing){posterior > NEGLIGIBLE * least ? posterior : 0, token->weight - token->density,
                           is_wanted ? n_shares : MKV_NOWHERE};
            if (is_wanted)
                beam->shares[n_shares++] =
                    (mkv_share){(uint32_t)round - 1, graph->states[token->state].emission, (float)posterior};
        }
        for (uint32_t number = end; round < n_steps && number < beam->rounds[round + 2]; number++)
            next[beam->tokens[number].state].posterior = 0;
    }
    *found = (mkv_graph_posterior){beam->tokens[last].weight, beam->shares, n_shares};
    return MKV_OK;
}
