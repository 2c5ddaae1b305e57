/* Putting a graph together, and laying it out for a search. */
#include "graph/graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

mkv_status mkv_graph_new(mkv_graph **graph, mkv_error *error) {
    if (!(*graph = calloc(1, sizeof **graph)))
        return mkv_no_memory(error);
    mkv_graph_add_state(*graph, MKV_SILENT);
    mkv_graph_add_state(*graph, MKV_SILENT);
    return MKV_OK;
}

void mkv_graph_free(mkv_graph *graph) {
    if (!graph)
        return;
    mkv_arena_free(&graph->arena);
    free(graph->emissions);
    free(graph->given);
    free(graph);
}

static bool make_room(mkv_graph *graph, void *array_pointer, size_t *capacity, size_t count, size_t size) {
    graph->states = nullptr;
    if (!graph->status && count > MKV_MOST_ARCS)
        graph->status = MKV_BAD_MODEL;
    if (!graph->status && !mkv_make_room(array_pointer, capacity, count, size))
        graph->status = MKV_NO_MEMORY;
    return !graph->status;
}

uint32_t mkv_graph_add_state(mkv_graph *graph, uint32_t emission) {
    if (!make_room(graph, &graph->emissions, &graph->state_capacity, graph->n_states + 1, sizeof emission))
        return MKV_GRAPH_END;
    graph->emissions[graph->n_states] = emission;
    return (uint32_t)graph->n_states++;
}

void mkv_graph_add_arc(mkv_graph *graph, uint32_t from, uint32_t to, double log_weight, uint32_t label) {
    if (!graph->status && (from >= graph->n_states || to >= graph->n_states || !(log_weight < 1e30)))
        graph->status = MKV_BAD_ARGUMENT;
    if (log_weight > -1e30 &&
        make_room(graph, &graph->given, &graph->arc_capacity, graph->n_arcs + 1, sizeof(mkv_graph_arc)))
        graph->given[graph->n_arcs++] = (mkv_graph_arc){from, to, label, (float)log_weight};
}

void mkv_graph_add_graph(mkv_graph *graph, uint32_t from, uint32_t to, const mkv_graph *part) {
    uint32_t ends[] = {from, to}, shift = (uint32_t)graph->n_states - 2;
    size_t n_states = part->n_states, n_arcs = part->n_arcs;
    graph->status = graph->status ? graph->status : part->status;
    for (size_t state = 2; state < n_states; state++)
        mkv_graph_add_state(graph, part->emissions[state]);
    for (size_t i = 0; i < n_arcs; i++) {
        mkv_graph_arc arc = part->given[i];
        mkv_graph_add_arc(graph, arc.from < 2 ? ends[arc.from] : arc.from + shift,
                          arc.to < 2 ? ends[arc.to] : arc.to + shift, arc.weight, arc.label);
    }
}

/* The arcs into each state, by their old numbers. */
typedef struct {
    uint32_t *firsts, *sources; /* [n_states + 1], [n_arcs] */
} inflow;

static void list_inflow(const mkv_graph *graph, inflow in) {
    for (size_t i = 0; i < graph->n_arcs; i++)
        in.firsts[graph->given[i].to]++;
    for (size_t state = 0; state < graph->n_states; state++)
        in.firsts[state + 1] += in.firsts[state];
    for (size_t i = 0; i < graph->n_arcs; i++)
        in.sources[--in.firsts[graph->given[i].to]] = graph->given[i].from;
}

static bool is_silent(const mkv_graph *graph, uint32_t state) {
    return graph->emissions[state] == MKV_SILENT;
}

/* A silent state is numbered, from the top down, once all those that it leads to have been. `waiting` is
 * zeros. */
static bool number_states(mkv_graph *graph, inflow in, uint32_t *numbers, uint32_t *waiting,
                          uint32_t *queue) {
    graph->n_silent = graph->n_emissions = 0;
    for (size_t i = 0; i < graph->n_arcs; i++)
        waiting[graph->given[i].from] += is_silent(graph, graph->given[i].to);
    uint32_t n_queued = 0, top = (uint32_t)graph->n_states;
    for (uint32_t state = top; state-- > 0;) {
        graph->n_silent += is_silent(graph, state);
        if (!is_silent(graph, state)) {
            numbers[state] = --top;
            graph->n_emissions = (uint32_t)mkv_larger(graph->n_emissions, graph->emissions[state] + 1);
        } else if (waiting[state] == 0) {
            queue[n_queued++] = state;
        }
    }
    for (uint32_t next = 0; next < n_queued; next++) {
        numbers[queue[next]] = --top;
        for (uint32_t i = in.firsts[queue[next]]; i < in.firsts[queue[next] + 1]; i++)
            if (is_silent(graph, in.sources[i]) && --waiting[in.sources[i]] == 0)
                queue[n_queued++] = in.sources[i];
    }
    return top == 0;
}

/* Gives this count to the states with an arc into `state` that have none yet, and queues them. */
static void reach_sources(inflow in, uint32_t state, uint32_t count, uint32_t *steps, uint32_t *queue,
                          uint32_t *n_queued) {
    for (uint32_t i = in.firsts[state]; i < in.firsts[state + 1]; i++)
        if (steps[in.sources[i]] == NEVER) {
            steps[in.sources[i]] = count;
            queue[(*n_queued)++] = in.sources[i];
        }
}

/* Breadth first from the end. Each round first spreads through the silent states, which cost no step. */
static void count_steps_to_end(const mkv_graph *graph, inflow in, uint32_t *steps, uint32_t *queue) {
    memset(steps, 0xff, graph->n_states * sizeof *steps);
    steps[MKV_GRAPH_END] = 0;
    queue[0] = MKV_GRAPH_END;
    for (uint32_t first = 0, n_queued = 1, count = 0; first < n_queued; count++) {
        for (uint32_t next = first; next < n_queued; next++)
            if (is_silent(graph, queue[next]))
                reach_sources(in, queue[next], count, steps, queue, &n_queued);
        for (uint32_t end = n_queued; first < end; first++)
            if (!is_silent(graph, queue[first]))
                reach_sources(in, queue[first], count + 1, steps, queue, &n_queued);
    }
}

/* Each state's `middle` and `end` first count its two kinds of arc. Both runs are then filled from
 * the back. */
static void lay_out(mkv_graph *graph, const uint32_t *numbers, const uint32_t *steps) {
    mkv_graph_state *states = graph->states;
    for (size_t state = 0; state < graph->n_states; state++)
        states[numbers[state]] = (mkv_graph_state){graph->emissions[state], steps[state]};
    for (const mkv_graph_arc *arc = graph->given; arc < graph->given + graph->n_arcs; arc++)
        if (is_silent(graph, arc->to))
            states[numbers[arc->from]].end++;
        else
            states[numbers[arc->from]].middle++;
    uint32_t n_placed = 0;
    for (mkv_graph_state *state = states; state < states + graph->n_states; state++) {
        state->first = n_placed += state->middle;
        state->middle = state->end = (n_placed += state->end);
    }
    for (size_t i = graph->n_arcs; i-- > 0;) {
        mkv_graph_arc arc = graph->given[i];
        mkv_graph_state *from = &states[numbers[arc.from]];
        graph->arcs[is_silent(graph, arc.to) ? --from->middle : --from->first] =
            (mkv_graph_arc){numbers[arc.from], numbers[arc.to], arc.label, arc.weight};
    }
    graph->start = numbers[MKV_GRAPH_START];
    graph->end = numbers[MKV_GRAPH_END];
}

mkv_status mkv_graph_finish(mkv_graph *graph, mkv_error *error) {
    if (graph->status == MKV_BAD_MODEL)
        return mkv_fail(error, MKV_BAD_MODEL, "a graph has at most %zu states, and as many arcs",
                        MKV_MOST_ARCS);
    if (graph->status)
        return graph->status == MKV_NO_MEMORY
                   ? mkv_no_memory(error)
                   : mkv_fail(error, MKV_BAD_ARGUMENT, "an arc needs two states of its graph, and a weight");
    size_t n = graph->n_states;
    mkv_arena scratch = {};
    mkv_arena_free(&graph->arena);
    uint32_t *numbers = mkv_arena_zeros(&scratch, 4 * n + 1 + graph->n_arcs, sizeof *numbers);
    graph->states = mkv_arena_take(&graph->arena, n, sizeof *graph->states);
    graph->arcs = mkv_arena_take(&graph->arena, graph->n_arcs, sizeof *graph->arcs);
    mkv_status status = !numbers || graph->arena.failed ? mkv_no_memory(error) : MKV_OK;
    if (!status) {
        uint32_t *counts = numbers + n, *queue = counts + n;
        inflow in = {queue + n, queue + 2 * n + 1};
        list_inflow(graph, in);
        if (number_states(graph, in, numbers, counts, queue)) {
            count_steps_to_end(graph, in, counts, queue);
            lay_out(graph, numbers, counts);
        } else {
            status = mkv_fail(error, MKV_BAD_MODEL, "some silent states form a loop");
        }
    }
    graph->states = status ? nullptr : graph->states;
    mkv_arena_free(&scratch);
    return status;
}

size_t mkv_graph_fewest_steps(const mkv_graph *graph) {
    return graph->states && graph->states[graph->start].steps_to_end != NEVER
               ? graph->states[graph->start].steps_to_end
               : MKV_NOWHERE;
}
