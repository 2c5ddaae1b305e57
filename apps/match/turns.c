/* Turn restrictions. One that spans several junctions sends its first turn on to copies of the arcs between,
 * and the last copy has the ban. A copy also obeys its fallback's rules, as in Aho and
 * Corasick's automaton. */
#include "network.h"

static uint64_t key_of(uint32_t from, uint32_t to) {
    return mkv_key_with(0, (uint64_t)from << 32 | to);
}

/* nullptr if there is no rule. */
static uint32_t *outcome_of(const mkv_network *network, uint32_t from, uint32_t to) {
    uint32_t number = mkv_keys_find(&network->rules, key_of(from, to));
    return number ? &network->outcomes[number] : nullptr;
}

uint32_t mkv_turn_by_rules(const mkv_network *network, uint32_t from, uint32_t to) {
    for (uint32_t outcome = to;; from = network->copies[from - 2 * network->n_links].fallback) {
        const uint32_t *own = outcome_of(network, from, to);
        outcome = own && (*own == MKV_NONE || outcome == to) ? *own : outcome;
        if (from < 2 * network->n_links)
            return outcome;
    }
}

uint32_t mkv_next_copy(const mkv_network *network, uint32_t arc) {
    if (arc >= 2 * network->n_links)
        return network->copies[arc - 2 * network->n_links].next;
    const uint32_t *first = outcome_of(network, arc, MKV_NONE);
    return first ? *first : MKV_NONE;
}

static bool set_rule(mkv_network *network, uint32_t from, uint32_t to, uint32_t outcome) {
    uint32_t number = mkv_keys_add(&network->rules, key_of(from, to));
    if (!number ||
        !mkv_reserve(&network->outcomes, &network->outcome_capacity, (size_t)number + 1, sizeof(uint32_t)))
        return false;
    network->outcomes[number] = outcome;
    network->arcs[from].has_rules = true;
    return true;
}

static bool send_to_copy(mkv_network *network, uint32_t from, uint32_t to) {
    size_t n_copies = network->n_arcs - 2 * network->n_links;
    uint32_t copy = (uint32_t)network->n_arcs, fallback = mkv_turn_by_rules(network, from, to);
    if (!mkv_reserve(&network->arcs, &network->arc_capacity, network->n_arcs + 1, sizeof(mkv_arc)) ||
        !mkv_reserve(&network->copies, &network->copy_capacity, n_copies + 1, sizeof(mkv_copy)))
        return false;
    network->copies[n_copies] =
        (mkv_copy){to, mkv_next_copy(network, to), fallback == MKV_NONE ? to : fallback};
    network->arcs[network->n_arcs++] = network->arcs[to];
    network->arcs[copy].has_rules = true;
    return set_rule(network, to, MKV_NONE, copy) && set_rule(network, from, to, copy);
}

/* An edge with a restriction is a link of its own, and runs the same way. */
static uint32_t arc_of(const mkv_draft *draft, size_t place) {
    return mkv_taken(draft->edges[draft->restricted[place] / 2].link, draft->restricted[place] % 2);
}

/* Deals with the turn onto a restriction's edge at `depth`, and moves `from` on. */
static bool apply(const mkv_draft *draft, mkv_restriction rule, size_t depth, uint32_t *from,
                  mkv_network *network) {
    uint32_t next = arc_of(draft, rule.first + depth);
    bool is_last = depth + 1 == rule.count;
    for (uint32_t exit = network->arcs[*from].first_exit; exit < network->arcs[*from].end_exit; exit++)
        if ((rule.is_only ? network->exits[exit] != next : is_last && network->exits[exit] == next) &&
            !set_rule(network, *from, network->exits[exit], MKV_NONE))
            return false;
    if (!is_last && !outcome_of(network, *from, next) && !send_to_copy(network, *from, next))
        return false;
    *from = is_last ? MKV_NONE : mkv_turn_by_rules(network, *from, next);
    return true;
}

/* All go a turn at a time, so that a copy's fallback is there before it. */
bool mkv_apply_restrictions(const mkv_draft *draft, mkv_network *network) {
    uint32_t *reached = calloc(draft->n_restrictions + 1, sizeof *reached);
    bool ok = reached;
    for (size_t depth = 1, n_left = 1; ok && n_left > 0; depth++) {
        n_left = 0;
        for (size_t i = 0; ok && i < draft->n_restrictions; i++) {
            reached[i] = depth == 1 ? arc_of(draft, draft->restrictions[i].first) : reached[i];
            ok = reached[i] == MKV_NONE || apply(draft, draft->restrictions[i], depth, &reached[i], network);
            n_left += reached[i] != MKV_NONE;
        }
    }
    free(reached);
    return ok;
}
