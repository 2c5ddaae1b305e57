/* Turn restrictions. One that spans several junctions sends its first turn on to copies of the arcs between,
 * and the last copy has the ban. A copy also obeys its original's rules. */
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
    const uint32_t *own = outcome_of(network, from, to),
                   *inherited = outcome_of(network, mkv_original_of(network, from), to);
    return inherited && (!own || *inherited == MKV_NONE) ? *inherited : own ? *own : to;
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
    uint32_t copy = (uint32_t)network->n_arcs;
    if (!mkv_reserve(&network->arcs, &network->arc_capacity, network->n_arcs + 1, sizeof(mkv_arc)) ||
        !mkv_reserve(&network->copies, &network->copy_capacity, n_copies + 1, sizeof(mkv_copy)))
        return false;
    network->copies[n_copies] = (mkv_copy){to, mkv_next_copy(network, to)};
    network->arcs[network->n_arcs++] = network->arcs[to];
    network->arcs[copy].has_rules = true;
    return set_rule(network, to, MKV_NONE, copy) && set_rule(network, from, to, copy);
}

/* An edge with a restriction is a link of its own, and runs the same way. */
static uint32_t arc_of(const mkv_draft *draft, size_t place) {
    return mkv_taken(draft->edges[draft->restricted[place] / 2].link, draft->restricted[place] % 2);
}

static bool apply(const mkv_draft *draft, mkv_restriction rule, mkv_network *network) {
    uint32_t from = arc_of(draft, rule.first), last = arc_of(draft, rule.first + rule.count - 1);
    for (size_t i = 1; i + 1 < rule.count && from != MKV_NONE; i++) {
        uint32_t via = arc_of(draft, rule.first + i);
        if (!outcome_of(network, from, via) && !send_to_copy(network, from, via))
            return false;
        from = mkv_turn_by_rules(network, from, via);
    }
    if (from == MKV_NONE)
        return true;
    for (uint32_t exit = network->arcs[from].first_exit; exit < network->arcs[from].end_exit; exit++)
        if ((network->exits[exit] == last) != rule.is_only &&
            !set_rule(network, from, network->exits[exit], MKV_NONE))
            return false;
    return true;
}

bool mkv_apply_restrictions(const mkv_draft *draft, mkv_network *network) {
    for (size_t i = 0; i < draft->n_restrictions; i++)
        if (!apply(draft, draft->restrictions[i], network))
            return false;
    return true;
}
