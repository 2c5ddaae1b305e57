#include "search.h"

/* The searches for one set of targets share so many arcs, which only a gap of many kilometres in a city
 * needs. After that each may have a few. */
constexpr size_t MOST_LABELS = 400'000;
constexpr size_t FEW_LABELS = 1000;

bool mkv_search_begin(mkv_search *search, const mkv_network *network) {
    *search = (mkv_search){network, calloc(network->n_arcs, sizeof(uint32_t))};
    for (int turn = 0; turn < 256; turn++)
        search->turn_costs[turn] = (float)mkv_cost_of_angle(turn < 128 ? turn : 256 - turn);
    memset(search->first_target, UINT8_MAX, sizeof search->first_target);
    return search->label_of;
}

void mkv_search_clear(mkv_search *search) {
    free(search->label_of);
    free(search->labels);
    free(search->heap);
}

void mkv_search_aim(mkv_search *search, const mkv_candidate *targets, size_t count, mkv_point centre) {
    memset(search->first_target, UINT8_MAX, sizeof search->first_target);
    for (size_t target = 0; target < count; target++) {
        search->next_target[target] = search->first_target[targets[target].arc % 256];
        search->first_target[targets[target].arc % 256] = (uint8_t)target;
    }
    search->targets = targets;
    search->n_targets = count;
    search->centre = centre;
    search->n_spent = 0;
}

/* An entry has a priority's bits above a label's number. Floats from 0 up sort as their bits do. */
static void push(mkv_search *search, float priority, uint32_t label) {
    uint32_t bits;
    memcpy(&bits, &priority, sizeof bits);
    uint64_t entry = (uint64_t)bits << 32 | label, *heap = search->heap;
    size_t place = search->heap_size++;
    for (; place > 0 && heap[(place - 1) / 2] > entry; place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = entry;
}

static uint32_t pop(mkv_search *search, float *priority) {
    uint64_t *heap = search->heap, top = *heap, last = heap[--search->heap_size];
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < search->heap_size; place = child) {
        child += heap[child + 1] < heap[child];
        if (heap[child] >= last)
            break;
        heap[place] = heap[child];
    }
    heap[place] = last;
    memcpy(priority, &(uint32_t){(uint32_t)(top >> 32)}, sizeof *priority);
    return (uint32_t)top;
}

typedef struct {
    mkv_search *search;
    mkv_tariff tariff;
    mkv_way *ways;
    double bound; /* on the priority of a label that could improve some way */
} hunt;

/* Once some way is found, one that is far worse is not worth the search. */
static void find_bound(hunt *work) {
    double worst = -INFINITY, best = INFINITY;
    for (size_t target = 0; target < work->search->n_targets; target++) {
        const mkv_candidate *own = &work->search->targets[target];
        double priority = work->ways[target].cost + work->tariff.metre * own->distance;
        worst = mkv_most(worst, priority);
        best = work->ways[target].last == MKV_NO_WAY ? best : mkv_least(best, priority + own->cost);
    }
    work->bound = mkv_least(worst, best + MKV_SEARCH_BEAM);
}

static bool offer(const hunt *work, size_t target, mkv_way way) {
    bool is_better = way.cost < work->ways[target].cost;
    if (is_better)
        work->ways[target] = way;
    return is_better;
}

static mkv_way further(const hunt *work, mkv_way way, const mkv_arc *arc, double metres) {
    return (mkv_way){way.cost + metres * mkv_cost_of_metre(work->tariff, arc), way.metres + metres,
                     way.seconds + metres * arc->pace, way.last};
}

/* `way` reaches the head of the arc. A beaten label stays, for the ways that already lead through it. */
static void reach_head(const hunt *work, uint32_t arc, mkv_way way) {
    mkv_search *search = work->search;
    uint32_t known = search->label_of[arc];
    if (known < search->n_labels && search->labels[known].arc == arc &&
        search->labels[known].cost <= (float)way.cost)
        return;
    double priority =
        way.cost +
        work->tariff.metre * mkv_between(mkv_point_of(search->network->arcs[arc].head), search->centre);
    if (priority > work->bound)
        return;
    search->labels[search->n_labels] =
        (mkv_search_label){arc, way.last, (float)way.cost, (float)way.metres, (float)way.seconds};
    push(search, (float)priority, search->label_of[arc] = (uint32_t)search->n_labels++);
}

static void enter(hunt *work, uint32_t arc, mkv_way way) {
    const mkv_search *search = work->search;
    const mkv_arc *own = &search->network->arcs[arc];
    for (uint8_t target = search->first_target[arc % 256]; target != UINT8_MAX;
         target = search->next_target[target])
        if (search->targets[target].arc == arc &&
            offer(work, target, further(work, way, own, search->targets[target].offset)))
            find_bound(work);
    reach_head(work, arc, further(work, way, own, own->length));
}

static bool make_room(mkv_search *search, size_t count) {
    return mkv_reserve(&search->labels, &search->label_capacity, search->n_labels + count,
                       sizeof(mkv_search_label)) &&
           mkv_reserve(&search->heap, &search->heap_capacity, search->heap_size + count + 1,
                       sizeof(uint64_t));
}

static bool expand(hunt *work, uint32_t number) {
    const mkv_network *network = work->search->network;
    mkv_search_label label = work->search->labels[number];
    const mkv_arc *own = &network->arcs[label.arc];
    uint32_t reverse = mkv_original_of(network, label.arc) ^ 1;
    if (!make_room(work->search, own->end_exit - own->first_exit))
        return false;
    for (uint32_t exit = own->first_exit; exit < own->end_exit; exit++) {
        uint32_t next = network->exits[exit];
        const mkv_arc *onward = &network->arcs[next];
        double turn = next == reverse
                          ? mkv_cost_of_turning_round(own)
                          : work->tariff.turn *
                                work->search->turn_costs[(uint8_t)(onward->leaving - own->arriving)] *
                                mkv_weight_of_turn(own, onward);
        if (!own->has_rules || (next = mkv_turn_by_rules(network, label.arc, next)) != MKV_NONE)
            enter(work, next, (mkv_way){label.cost + turn, label.metres, label.seconds, number});
    }
    return true;
}

/* Like any way, it pays for the straight line too. */
static double cost_of_reversing(const hunt *work, const mkv_candidate *source, const mkv_candidate *to) {
    return mkv_cost_of_reversing(to->offset - source->offset, work->tariff.noise) +
           work->tariff.metre * mkv_between(source->point, to->point);
}

/* One who turns round does so at the source or the target, whichever is farther on. */
static void set_out(hunt *work, const mkv_candidate *source) {
    const mkv_search *search = work->search;
    const mkv_arc *own = &search->network->arcs[source->arc];
    uint32_t reverse = mkv_original_of(search->network, source->arc) ^ 1;
    const mkv_way ahead = {.last = MKV_STRAIGHT_ON},
                  turned = {mkv_cost_of_turning_round(own) + MKV_MID_ROAD_COST, .last = MKV_TURNED_ROUND};
    for (size_t target = 0; target < search->n_targets; target++) {
        const mkv_candidate *to = &search->targets[target];
        double metres = to->offset - source->offset;
        if (to->arc == source->arc && source->retreat - metres <= mkv_longest_retreat(work->tariff.noise))
            offer(work, target,
                  metres < 0 ? (mkv_way){cost_of_reversing(work, source, to), metres, 0, MKV_STRAIGHT_ON}
                             : further(work, ahead, own, metres));
        else if (to->arc == reverse &&
                 mkv_most(source->offset, own->length - to->offset) >= MKV_SHORTEST_SPUR)
            offer(work, target, further(work, turned, own, fabsf(own->length - to->offset - source->offset)));
    }
    find_bound(work);
    reach_head(work, source->arc, further(work, ahead, own, mkv_most(own->length - source->offset, 0)));
    if (search->network->arcs[reverse].is_open && source->offset >= MKV_SHORTEST_SPUR)
        reach_head(work, reverse, further(work, turned, own, source->offset));
}

bool mkv_search_from(mkv_search *search, const mkv_candidate *source, mkv_tariff tariff, mkv_way *ways) {
    hunt work = {search, tariff, ways};
    search->n_labels = search->heap_size = 0;
    if (!make_room(search, 2))
        return false;
    set_out(&work, source);
    while (search->heap_size > 0 &&
           (search->n_labels < FEW_LABELS || search->n_spent + search->n_labels < MOST_LABELS)) {
        float priority;
        uint32_t label = pop(search, &priority);
        if (priority > work.bound)
            break;
        if (search->label_of[search->labels[label].arc] == label && !expand(&work, label))
            return false;
    }
    search->n_spent += search->n_labels;
    return true;
}
