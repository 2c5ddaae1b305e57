/* From the best path to a route, and each fix's place on that. The route is laid a part at a time. */
#include "matcher.h"

/* Some of an arc. */
typedef struct {
    uint32_t arc; /* an original */
    double from, to;
} stretch;

typedef struct {
    const mkv_matcher *matcher;
    const mkv_network *network;
    mkv_match *match;
    double *alongs; /* [step] */
    double shortest_end;
    uint32_t n_parts;
    bool has_failed;

    /* Of the part at hand. */
    size_t first_leg, first_point;
    stretch open;
    double along; /* where that begins */
} laying;

static const mkv_vertex *vertex_before(const mkv_network *network, size_t link, double along) {
    const mkv_vertex *low = network->vertices + network->links[link].first_vertex,
                     *high = network->vertices + network->links[link + 1].first_vertex - 1;
    while (high - low > 1) {
        const mkv_vertex *middle = low + (high - low) / 2;
        if (middle->along <= along)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static const mkv_piece *piece_at(const mkv_network *network, size_t link, double along) {
    const mkv_piece *low = network->pieces + network->links[link].first_piece,
                    *high = network->pieces + network->links[link + 1].first_piece - 1;
    while (low < high) {
        const mkv_piece *middle = low + (high - low) / 2;
        if (middle->end < along)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static mkv_point point_on(const mkv_vertex *ends, double along) {
    return mkv_towards(mkv_point_of(ends[0].spot), mkv_point_of(ends[1].spot),
                       (along - ends[0].along) / (ends[1].along - ends[0].along + 1e-9));
}

/* The leg goes on if it is of the same edge or, in OpenStreetMap, of the same way. */
static void add_segment(laying *work, const mkv_vertex *ends, double from, double to, bool is_new_stretch) {
    mkv_match *match = work->match;
    bool is_backwards = work->open.arc % 2;
    const mkv_piece *piece = piece_at(work->network, ends->link, (ends[0].along + (double)ends[1].along) / 2);
    mkv_leg leg = {piece->labels[is_backwards], work->n_parts, piece->is_forward[is_backwards]};
    if ((work->has_failed |=
         !mkv_reserve(&match->legs, &match->leg_capacity, match->n_legs + 1, sizeof leg) ||
         !mkv_reserve(&match->line, &match->point_capacity, match->n_points + 2, sizeof *match->line)))
        return;
    if (match->n_legs == work->first_leg)
        match->line[match->n_points++] = (mkv_route_point){point_on(ends, from), work->along};
    if (match->n_legs == work->first_leg || match->legs[match->n_legs - 1].label != leg.label ||
        match->legs[match->n_legs - 1].is_forward != leg.is_forward ||
        (is_new_stretch && !work->network->shares_labels))
        match->legs[match->n_legs++] = leg;
    match->legs[match->n_legs - 1].metres += fabs(to - from);
    match->line[match->n_points - 1].leg = (uint32_t)match->n_legs - 1;
    match->line[match->n_points++] =
        (mkv_route_point){point_on(ends, to), work->along += fabs(to - from), MKV_NONE};
}

/* A stretch of no length still has a leg, since it may join two others, or be the whole route. */
static void close_stretch(laying *work) {
    const mkv_network *network = work->network;
    size_t link = work->open.arc / 2;
    bool is_backwards = work->open.arc % 2;
    double length = network->arcs[work->open.arc].length,
           from = is_backwards ? length - work->open.from : work->open.from,
           to = is_backwards ? length - work->open.to : work->open.to;
    const mkv_vertex *first = vertex_before(network, link, from + (is_backwards ? -1e-3 : 1e-3)),
                     *last = work->open.to - work->open.from < 2e-3
                                 ? first
                                 : vertex_before(network, link, to + (is_backwards ? 1e-3 : -1e-3));
    for (const mkv_vertex *ends = first;; ends += is_backwards ? -1 : 1) {
        add_segment(work, ends, ends == first ? from : ends[is_backwards].along,
                    ends == last ? to : ends[!is_backwards].along, ends == first);
        if (ends == last)
            return;
    }
}

static void make_move(laying *work, const mkv_passage *move, const mkv_candidate *target) {
    for (size_t i = 0; i < move->n_arcs; i++) {
        double length = work->network->arcs[work->open.arc].length;
        bool turns_round = i == 0 && move->turns_round;
        work->open.to = !turns_round        ? length
                        : move->n_arcs == 1 ? mkv_most(work->open.to, length - target->offset)
                                            : work->open.to;
        close_stretch(work);
        double from = turns_round ? length - work->open.to : 0;
        work->open =
            (stretch){mkv_original_of(work->network, work->matcher->arcs[move->first_arc + i]), from, from};
    }
    work->open.to = mkv_most(work->open.to, target->offset);
}

/* An edge that the route only touches at either end is more likely noise than driving. */
static void trim_part(const laying *work) {
    mkv_match *match = work->match;
    double shortest = work->shortest_end;
    if (match->n_legs - work->first_leg > 1 && match->legs[match->n_legs - 1].metres < shortest) {
        match->n_legs--;
        while (match->line[match->n_points - 2].leg == match->n_legs)
            match->n_points--;
        match->line[match->n_points - 1].leg = MKV_NONE;
    }
    if (match->n_legs - work->first_leg < 2 || match->legs[work->first_leg].metres >= shortest)
        return;
    memmove(match->legs + work->first_leg, match->legs + work->first_leg + 1,
            (--match->n_legs - work->first_leg) * sizeof *match->legs);
    size_t kept = work->first_point;
    for (size_t i = kept; i < match->n_points; i++)
        if (match->line[i].leg != work->first_leg) {
            match->line[kept] = match->line[i];
            match->line[kept++].leg -= match->line[i].leg != MKV_NONE;
        }
    match->n_points = kept;
}

/* The nearest point of the part within `reach` of where its step is. `cursor` stays near there from fix to
 * fix. Where the route doubles back, a tie goes to what is not behind the fix before. */
static mkv_placing place_fix(const laying *work, mkv_point fix, double along, double reach, size_t *cursor,
                             double *last) {
    const mkv_match *match = work->match;
    const mkv_route_point *line = match->line;
    while (*cursor > work->first_point && line[*cursor].along > along - reach)
        --*cursor;
    while (*cursor + 2 < match->n_points && line[*cursor + 1].along < along - reach)
        ++*cursor;
    mkv_placing best = {};
    double least = INFINITY, before = *last;
    for (size_t i = *cursor; i + 1 < match->n_points && (i == *cursor || line[i].along <= along + reach);
         i++) {
        double share = mkv_within(mkv_passing(line[i].point, line[i + 1].point, fix), 0, 1),
               own = line[i].along + share * (line[i + 1].along - line[i].along);
        mkv_point point = mkv_towards(line[i].point, line[i + 1].point, share);
        double square = mkv_square_between(point, fix), merit = square + (own < before ? 0.1 : 0);
        if (merit < least) {
            best = (mkv_placing){MKV_MATCHED, line[i].leg, point, (float)square};
            least = merit;
            *last = own;
        }
    }
    best.distance = sqrtf(best.distance);
    return best;
}

static uint32_t link_of(const mkv_matcher *matcher, uint32_t arc) {
    return mkv_original_of(matcher->network, arc) / 2;
}

/* Whether the best path is on a link at a step, or enters it on the way there. */
static bool takes_link(const mkv_matcher *matcher, size_t step, uint32_t link) {
    const mkv_candidate *chosen = step < matcher->course.n_steps ? mkv_chosen_at(matcher, step) : nullptr;
    size_t note = chosen ? matcher->visits[step].note : MKV_NOWHERE;
    for (size_t i = 0; note != MKV_NOWHERE && i < matcher->moves[note].n_arcs; i++)
        if (link_of(matcher, matcher->arcs[matcher->moves[note].first_arc + i]) == link)
            return true;
    return chosen && link_of(matcher, chosen->arc) == link;
}

/* The states that agree are those on the route just before and after, in either direction, and those at the
 * very same place. */
static float confidence_at(const mkv_matcher *matcher, size_t step) {
    const mkv_visit *visit = &matcher->visits[step];
    const mkv_candidate *all = matcher->candidates + matcher->first_candidates[step];
    double sum = 0;
    for (size_t state = 0; state + 1 < visit->n_states; state++) {
        uint32_t link = link_of(matcher, all[state].arc);
        if (visit->posteriors[state] > 1e-6 &&
            (takes_link(matcher, step, link) || takes_link(matcher, step - 1, link) ||
             takes_link(matcher, step + 1, link) ||
             mkv_square_between(all[state].point, all[visit->state].point) < 1))
            sum += visit->posteriors[state];
    }
    return (float)mkv_least(sum, 1);
}

static void set_status(const laying *work, size_t first_step, size_t end_step, mkv_fix_status status) {
    const mkv_course *course = &work->matcher->course;
    for (const mkv_step *step = course->steps + first_step; step < course->steps + end_step; step++)
        for (size_t i = step->first; i < step->first + step->count; i++)
            work->match->placings[course->sightings[i].fix].status = status;
}

/* The route stays put while the trace moves on, as it does against a one-way street. */
static bool is_false_part(const laying *work, size_t first_step, size_t end_step) {
    const mkv_step *steps = work->matcher->course.steps;
    size_t last = end_step - 1;
    while (!mkv_chosen_at(work->matcher, last))
        last--;
    return mkv_between(steps[first_step].point, steps[last].point) >
           3 * (work->shortest_end + work->along - work->match->line[work->first_point].along);
}

static void end_part(laying *work, size_t first_step, size_t end_step) {
    const mkv_course *course = &work->matcher->course;
    close_stretch(work);
    if (work->has_failed)
        return;
    if (is_false_part(work, first_step, end_step)) {
        work->match->n_legs = work->first_leg;
        work->match->n_points = work->first_point;
        set_status(work, first_step, end_step, MKV_OFF_MAP);
        return;
    }
    trim_part(work);
    size_t cursor = work->first_point;
    double last = 0;
    for (size_t number = first_step; number < end_step; number++) {
        if (!mkv_chosen_at(work->matcher, number))
            continue;
        const mkv_step *step = &course->steps[number];
        float confidence = confidence_at(work->matcher, number);
        for (const mkv_placed_fix *own = course->sightings + step->first;
             own < course->sightings + step->first + step->count; own++) {
            mkv_placing *placing = &work->match->placings[own->fix];
            *placing =
                place_fix(work, own->point, work->alongs[number],
                          step->count > 1 ? 2 * mkv_between(own->point, step->point) : 0, &cursor, &last);
            placing->confidence = confidence;
        }
    }
    work->n_parts++;
}

/* Steps that are skipped beside some that are off the map are off it too, and so are those that last a
 * minute. Returns the first step after the run. */
static size_t mark_unmatched(const laying *work, size_t first) {
    const mkv_course *course = &work->matcher->course;
    bool is_off_map = false;
    size_t end = first;
    for (; end < course->n_steps && !mkv_chosen_at(work->matcher, end); end++)
        is_off_map |= work->matcher->visits[end].state != MKV_NOWHERE;
    const mkv_placed_fix *earliest = course->sightings + course->steps[first].first,
                         *latest = course->sightings + course->steps[end - 1].first +
                                   course->steps[end - 1].count - 1;
    is_off_map |= (first == 0 && end == course->n_steps) || latest->time - earliest->time >= 60 ||
                  (isnan(latest->time) && latest - earliest >= 30);
    set_status(work, first, end, is_off_map ? MKV_OFF_MAP : MKV_OUTLIER);
    return end;
}

bool mkv_lay_route(const mkv_matcher *matcher, mkv_habits habits, mkv_match *match) {
    laying work = {matcher, matcher->network, match, calloc(matcher->course.n_steps + 1, sizeof(double)),
                   1 + 0.8 * habits.noise};
    if (!work.alongs)
        return false;
    size_t first_step = MKV_NOWHERE, n_steps = matcher->course.n_steps;
    for (size_t step = 0; step < n_steps; step++) {
        const mkv_candidate *chosen = mkv_chosen_at(matcher, step);
        if (!chosen) {
            step = mark_unmatched(&work, step) - 1;
            continue;
        }
        if (matcher->visits[step].note != MKV_NOWHERE) {
            make_move(&work, &matcher->moves[matcher->visits[step].note], chosen);
        } else {
            if (first_step != MKV_NOWHERE)
                end_part(&work, first_step, step);
            first_step = step;
            work.first_leg = match->n_legs;
            work.first_point = match->n_points;
            work.open = (stretch){mkv_original_of(work.network, chosen->arc), chosen->offset, chosen->offset};
        }
        work.alongs[step] = work.along + chosen->offset - work.open.from;
    }
    if (first_step != MKV_NOWHERE)
        end_part(&work, first_step, n_steps);
    free(work.alongs);
    return !work.has_failed;
}
