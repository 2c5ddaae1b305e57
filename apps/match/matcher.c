#include "matcher.h"

constexpr size_t MOST_APPROACHES = 64;

bool mkv_matcher_begin(mkv_matcher *matcher, const mkv_network *network) {
    *matcher = (mkv_matcher){network};
    return mkv_search_begin(&matcher->search, network) &&
           !mkv_lattice_new(&(mkv_lattice_options){MKV_BEAM, MKV_MOST_SOURCES, MKV_MOST_WILD_STEPS},
                            &matcher->lattice, nullptr);
}

void mkv_matcher_clear(mkv_matcher *matcher) {
    mkv_lattice_free(matcher->lattice);
    mkv_search_clear(&matcher->search);
    mkv_course_clear(&matcher->course);
    free(matcher->candidates);
    free(matcher->first_candidates);
    free(matcher->moves);
    free(matcher->arcs);
}

/* The open step. */
typedef struct {
    mkv_matcher *matcher;
    mkv_habits habits;
    size_t step, n_candidates;
    double cost_of_gap;
    mkv_candidate *candidates;
    double log_densities[MKV_MOST_TARGETS + 1];
    double best[MKV_MOST_TARGETS]; /* the weight of each candidate's best path so far */
} stage;

static void find_candidates(stage *work) {
    const mkv_network *network = work->matcher->network;
    mkv_approach found[MOST_APPROACHES];
    size_t count = mkv_find_approaches(network, work->matcher->course.steps[work->step].point,
                                       mkv_search_radius(work->habits.noise), found, MOST_APPROACHES);
    for (const mkv_approach *near = found; near < found + count; near++) {
        double log_density = -mkv_cost_of_error(near->distance, work->habits.noise);
        for (uint32_t first = 2 * near->link; first < 2 * near->link + 2; first++) {
            const mkv_arc *own = &network->arcs[first];
            for (uint32_t arc = own->is_open ? first : MKV_NONE;
                 arc != MKV_NONE && work->n_candidates < MKV_MOST_TARGETS;
                 arc = own->has_rules ? mkv_next_copy(network, arc) : MKV_NONE) {
                work->best[work->n_candidates] = -INFINITY;
                work->log_densities[work->n_candidates] = log_density;
                work->candidates[work->n_candidates++] =
                    (mkv_candidate){near->point, arc, first % 2 ? own->length - near->along : near->along,
                                    near->distance, (float)-log_density};
            }
        }
    }
    work->log_densities[work->n_candidates] = -MKV_OFF_MAP_COST;
}

static bool note_move(mkv_matcher *matcher, const mkv_candidate *target, uint32_t last, double detour) {
    const mkv_search_label *labels = matcher->search.labels;
    uint32_t count = last != MKV_STRAIGHT_ON, root = last;
    for (; root < MKV_TURNED_ROUND; root = labels[root].parent)
        count += labels[root].parent != MKV_STRAIGHT_ON;
    if (!mkv_reserve(&matcher->moves, &matcher->move_capacity, matcher->n_moves + 1, sizeof(mkv_passage)) ||
        !mkv_reserve(&matcher->arcs, &matcher->arc_capacity, matcher->n_arcs + count, sizeof(uint32_t)))
        return false;
    matcher->moves[matcher->n_moves++] =
        (mkv_passage){matcher->n_arcs, count, (float)detour, root == MKV_TURNED_ROUND};
    for (uint32_t i = count; i-- > 0;) {
        matcher->arcs[matcher->n_arcs + i] = i + 1 == count ? target->arc : labels[last].arc;
        last = i + 1 == count ? last : labels[last].parent;
    }
    matcher->n_arcs += count;
    return true;
}

/* The most that it could be, since only a lack of time counts against a way. */
static double seconds_between(const mkv_course *course, size_t from, size_t to) {
    const mkv_step *later = &course->steps[to];
    double seconds = course->sightings[later->first + later->count - 1].time -
                     course->sightings[course->steps[from].first].time;
    return seconds > 0 ? seconds : INFINITY;
}

/* Gives each target the most that a way to it may cost. A straight line is free, so that is added. */
static void set_budgets(const stage *work, mkv_node from, const mkv_candidate *source, double cost_of_metre,
                        double *straight, mkv_way *ways) {
    const mkv_lattice *lattice = work->matcher->lattice;
    double budget = mkv_least(mkv_lattice_weight(lattice, from) - mkv_lattice_floor(lattice),
                              work->cost_of_gap + MKV_BEAM);
    for (size_t to = 0; to < work->n_candidates; to++) {
        double own = budget + work->log_densities[to];
        straight[to] = own > 0 ? mkv_between(source->point, work->candidates[to].point) : 0;
        ways[to] = (mkv_way){own > 0 ? own + straight[to] * cost_of_metre : -INFINITY, .last = MKV_NO_WAY};
    }
}

static bool add_link(stage *work, mkv_node from, size_t to, double cost, double retreat, size_t note) {
    double weight = mkv_lattice_weight(work->matcher->lattice, from) - cost;
    if (weight > work->best[to]) {
        work->best[to] = weight;
        work->candidates[to].retreat = (float)mkv_most(retreat, 0);
    }
    return mkv_lattice_link(work->matcher->lattice, from, to, -cost, note);
}

static bool link_by_road(stage *work, mkv_node from) {
    mkv_matcher *matcher = work->matcher;
    const mkv_course *course = &matcher->course;
    const mkv_candidate *source = &matcher->candidates[matcher->first_candidates[from.step] + from.state];
    double apart = mkv_between(course->steps[from.step].point, course->steps[work->step].point),
           seconds = seconds_between(course, from.step, work->step), noise = work->habits.noise,
           usual = mkv_usual_detour(apart, mkv_seconds_unseen(course, from.step, work->step), noise),
           straight[MKV_MOST_TARGETS];
    mkv_tariff tariff = mkv_tariff_for(usual * work->habits.winding, apart, seconds, noise);
    mkv_way ways[MKV_MOST_TARGETS];
    set_budgets(work, from, source, tariff.metre, straight, ways);
    if (!mkv_search_from(&matcher->search, source, tariff, ways))
        return false;
    for (size_t to = 0; to < work->n_candidates; to++) {
        const mkv_way *way = &ways[to];
        if (way->last == MKV_NO_WAY)
            continue;
        double cost = mkv_most(way->cost - straight[to] * tariff.metre, 0) +
                      mkv_cost_of_haste(way->metres, way->seconds, seconds, course->fastest, noise);
        if (add_link(work, from, to, cost, way->last == MKV_STRAIGHT_ON ? source->retreat - way->metres : 0,
                     matcher->n_moves) &&
            !note_move(matcher, &work->candidates[to], way->last,
                       mkv_most(way->metres - straight[to], 0) / usual))
            return false;
    }
    return true;
}

static void link_anywhere(stage *work, mkv_node from, double cost) {
    for (size_t to = 0; to < work->n_candidates; to++)
        add_link(work, from, to, cost, 0, MKV_NOWHERE);
}

/* Leaving the map costs as much as a jump, and coming back nothing. Only the best path need try either. */
static bool link_sources(stage *work) {
    const mkv_matcher *matcher = work->matcher;
    bool has_jumped = false;
    for (mkv_node from; mkv_lattice_next_source(matcher->lattice, &from);) {
        bool is_start = from.step == MKV_NOWHERE,
             is_on_road = !is_start && matcher->first_candidates[from.step] + from.state <
                                           matcher->first_candidates[from.step + 1];
        if (mkv_lattice_weight(matcher->lattice, from) < mkv_lattice_floor(matcher->lattice))
            break;
        bool has_paused = !is_start && mkv_has_paused(&matcher->course, from.step, work->step);
        if (is_on_road && !has_paused && !link_by_road(work, from))
            return false;
        if (is_on_road && has_jumped)
            continue;
        has_jumped |= is_on_road;
        link_anywhere(work, from, is_on_road && !has_paused ? work->cost_of_gap : 0);
        mkv_lattice_link(matcher->lattice, from, work->n_candidates,
                         is_on_road ? -work->cost_of_gap
                         : is_start ? -work->cost_of_gap / 2
                                    : 0,
                         MKV_NOWHERE);
    }
    return true;
}

/* For the first step, those after it. */
static double seconds_before(const mkv_course *course, size_t step) {
    return step > 0              ? mkv_seconds_unseen(course, step - 1, step)
           : course->n_steps > 1 ? mkv_seconds_unseen(course, 0, 1)
                                 : NAN;
}

mkv_status mkv_matcher_pass(mkv_matcher *matcher, mkv_habits habits, mkv_error *error) {
    size_t n_steps = matcher->course.n_steps;
    if (!mkv_reserve(&matcher->first_candidates, &matcher->step_capacity, n_steps + 1, sizeof(size_t)))
        return mkv_io_no_memory(error);
    matcher->n_moves = matcher->n_arcs = *matcher->first_candidates = 0;
    stage work = {matcher, habits};
    for (; work.step < n_steps; work.step++) {
        size_t *first = &matcher->first_candidates[work.step];
        if (!mkv_reserve(&matcher->candidates, &matcher->candidate_capacity, *first + MKV_MOST_TARGETS,
                         sizeof(mkv_candidate)))
            return mkv_io_no_memory(error);
        work.candidates = matcher->candidates + *first;
        work.n_candidates = 0;
        find_candidates(&work);
        first[1] = *first + work.n_candidates;
        mkv_search_aim(&matcher->search, work.candidates, work.n_candidates,
                       matcher->course.steps[work.step].point);
        double cost_of_skip = mkv_cost_of_skip(seconds_before(&matcher->course, work.step));
        work.cost_of_gap = mkv_cost_of_gap(cost_of_skip);
        mkv_lattice_open(matcher->lattice, work.n_candidates + 1, work.log_densities, -cost_of_skip);
        mkv_status status =
            link_sources(&work) ? mkv_lattice_close(matcher->lattice, error) : mkv_io_no_memory(error);
        if (status)
            return status;
    }
    mkv_decision decision;
    mkv_status status = mkv_lattice_decide(matcher->lattice, true, &decision, error);
    matcher->visits = decision.visits;
    return status;
}
