/* Standard errors from the observed information: central differences of the exact gradient.
 *
 * The coordinates are the parameters that are free and inside their range. A probability moves at the expense
 * of the largest in its row, whose own variance is then that of their sum. A regression's line turns about
 * the mean of its input, at the expense of the intercept, or else an input far from zero would look like a
 * second intercept. */
#include "base/algebra.h"
#include "base/error.h"
#include "base/sum.h"
#include "train/leap.h"
#include "train/slope.h"

#include <string.h>

/* In the parameter's own unit. The differences are then good to about 1e-8. */
constexpr double STEP = 1e-4;

/* A direction with less than this share of its own curvature, once the others have adjusted, is flat. */
constexpr double FLAT = 1e-7;

/* A probability or rate that accounts for fewer events than this is on its way to zero. */
constexpr double FEWEST_EVENTS = 0.01;

typedef struct {
    size_t item, payer; /* in the list; the second may be MKV_NOWHERE */
    double price;       /* what the payer loses for each unit that the item gains */
    double unit;
} coordinate;

typedef struct {
    mkv_slope slope;
    const mkv_model *model;
    mkv_parameter *items;
    mkv_point at; /* the model, and an EM step from it */
    double *units, *moved, *gradients;
    size_t n;
    coordinate *coordinates;
    double *information, *lower, *vector;
    bool *is_left_out;
} assessing;

const char *mkv_standing_name(mkv_standing standing) {
    static const char *const names[] = {"estimated", "frozen", "boundary", "unidentified"};
    return (unsigned)standing <= MKV_UNIDENTIFIED ? names[standing] : nullptr;
}

/* The limits are infinite where there are none. */
static mkv_field_layout range_of(const assessing *work, size_t item) {
    const mkv_emission *part = mkv_model_part_of(work->model, work->slope.fields[item]);
    mkv_field_layout field = *mkv_model_layout_of(work->model, work->slope.fields[item]);
    size_t entry = work->slope.entries[item] - work->model->fields[work->slope.fields[item]].offset;
    if (field.is_distribution)
        return (mkv_field_layout){.is_distribution = true, .range = MKV_BETWEEN_LIMITS, .highest = 1};
    if (mkv_field_is_covariance(&field) &&
        entry % (part->n_columns * part->n_columns) % (part->n_columns + 1) == 0)
        field.range = MKV_ABOVE_LOWEST;
    if (field.range == MKV_ANY_NUMBER)
        field.lowest = -INFINITY;
    if (field.range == MKV_ANY_NUMBER || field.highest == 0)
        field.highest = INFINITY;
    return field;
}

static double room_of(const assessing *work, size_t item) {
    mkv_field_layout range = range_of(work, item);
    return fmin(work->items[item].value - range.lowest, range.highest - work->items[item].value);
}

/* A floor shows as a slope that an EM step does not follow. */
static bool is_on_boundary(const assessing *work, size_t item) {
    size_t entry = work->slope.entries[item];
    mkv_field_layout range = range_of(work, item);
    double value = work->items[item].value, unit = work->units[entry], room = room_of(work, item);
    size_t state = (entry - work->model->fields[work->slope.fields[item]].offset) / range.size;
    if (range.can_vanish ? room * work->at.occupancy[state].steps < FEWEST_EVENTS
                         : room <= 1e-6 * fabs(value))
        return true;
    return fabs(work->at.next[entry] - value) < 1e-9 * unit &&
           fabs(work->items[item].gradient) * unit > 0.1 * work->slope.training.mean_weight;
}

/* `first` is the row's first item, or the one after it. Returns the item after its last. */
static size_t add_row(assessing *work, const mkv_distribution *row, size_t first, const double *counts) {
    const size_t *entries = work->slope.entries;
    double least = FEWEST_EVENTS * work->slope.training.mean_weight;
    size_t end = first, payer = MKV_NOWHERE, n_inside = 0;
    for (; end < work->slope.list->count && entries[end] < row->offset + row->count; end++) {
        mkv_parameter *item = &work->items[end];
        if (item->standing == MKV_ESTIMATED && counts[entries[end]] < least)
            item->standing =
                mkv_total(counts + row->offset, row->count) < least ? MKV_UNIDENTIFIED : MKV_ON_BOUNDARY;
        n_inside += item->standing == MKV_ESTIMATED;
        if (item->standing == MKV_ESTIMATED &&
            (payer == MKV_NOWHERE || item->value > work->items[payer].value))
            payer = end;
    }
    if (n_inside == 1)
        work->items[payer].standing = memchr(work->slope.training.is_held + row->offset, true, row->count)
                                          ? MKV_FROZEN
                                          : MKV_ON_BOUNDARY;
    for (size_t item = first; item < end; item++)
        if (item != payer && work->items[item].standing == MKV_ESTIMATED)
            work->coordinates[work->n++] = (coordinate){item, payer, 1, room_of(work, item)};
    return end;
}

static coordinate coordinate_of(const assessing *work, size_t item) {
    const size_t *entries = work->slope.entries;
    const mkv_emission *part = mkv_model_part_of(work->slope.climber->model, work->slope.fields[item]);
    mkv_location input = {};
    size_t intercept = part->family->intercept_of
                           ? part->family->intercept_of(part, entries[item] - part->parameters_at, &input)
                           : MKV_NOWHERE;
    for (size_t payer = 0; intercept != MKV_NOWHERE && payer < item; payer++)
        if (entries[payer] == part->parameters_at + intercept && work->items[payer].standing == MKV_ESTIMATED)
            return (coordinate){item, payer, input.mean, work->units[entries[payer]] / input.sd};
    return (coordinate){item, MKV_NOWHERE, 0, work->units[entries[item]]};
}

static void choose_coordinates(assessing *work, const double *counts) {
    const mkv_distribution *row = work->model->distributions;
    for (size_t item = 0; item < work->slope.list->count; item++)
        work->items[item].standing =
            work->slope.training.is_held[work->slope.entries[item]] ? MKV_FROZEN : MKV_ESTIMATED;
    for (size_t item = 0; item < work->slope.list->count;) {
        if (range_of(work, item).is_distribution) {
            while (work->slope.entries[item] >= row->offset + row->count)
                row++;
            item = add_row(work, row, item, counts);
            continue;
        }
        if (work->items[item].standing == MKV_ESTIMATED && is_on_boundary(work, item))
            work->items[item].standing = MKV_ON_BOUNDARY;
        if (work->items[item].standing == MKV_ESTIMATED)
            work->coordinates[work->n++] = coordinate_of(work, item);
        item++;
    }
}

static double slope_along(const assessing *work, coordinate along, const double *gradient) {
    return gradient[work->slope.entries[along.item]] -
           (along.payer == MKV_NOWHERE ? 0 : along.price * gradient[work->slope.entries[along.payer]]);
}

/* Returns the distance that rounding has left of the step. */
static double move_along(const assessing *work, coordinate along, double step) {
    size_t entry = work->slope.entries[along.item];
    for (size_t i = 0; i < work->model->n_parameters; i++)
        work->moved[i] = work->model->parameters[i] + (work->slope.original_of[i] == entry ? step : 0);
    if (along.payer != MKV_NOWHERE)
        work->moved[work->slope.entries[along.payer]] -= along.price * step;
    return work->moved[entry] - work->model->parameters[entry];
}

/* One row of the information. It stays zero if even a tiny step leaves the valid models. */
static mkv_status measure(assessing *work, size_t c) {
    coordinate along = work->coordinates[c];
    size_t n_entries = work->model->n_parameters;
    double step = fmin(STEP * along.unit, room_of(work, along.item) / 1000);
    for (int attempt = 0; attempt < 3; attempt++) {
        double span = 0, heights[2];
        for (size_t side = 0; side < 2; side++) {
            span += fabs(move_along(work, along, side ? -step : step));
            mkv_status status =
                mkv_slope_at(&work->slope, work->moved, work->gradients + side * n_entries, &heights[side]);
            if (status)
                return status;
        }
        step /= 100;
        if (heights[0] + heights[1] == -INFINITY || span == 0)
            continue;
        for (size_t other = 0; other < work->n; other++)
            work->information[c * work->n + other] =
                (slope_along(work, work->coordinates[other], work->gradients + n_entries) -
                 slope_along(work, work->coordinates[other], work->gradients)) /
                span;
        break;
    }
    return MKV_OK;
}

static void demote(const assessing *work, size_t c, mkv_standing standing) {
    coordinate along = work->coordinates[c];
    work->items[along.item].standing = standing;
    if (range_of(work, along.item).is_distribution && standing == MKV_UNIDENTIFIED)
        work->items[along.payer].standing = standing;
}

/* EM nears a boundary so slowly that it may stop short, where Newton's step would pass it. */
static void leave_out_stragglers(const assessing *work) {
    for (size_t c = 0; c < work->n; c++) {
        size_t item = work->coordinates[c].item;
        mkv_field_layout range = range_of(work, item);
        double curvature = work->information[c * (work->n + 1)],
               slope = slope_along(work, work->coordinates[c], work->slope.gradient);
        double room =
            slope < 0 ? work->items[item].value - range.lowest : range.highest - work->items[item].value;
        work->is_left_out[c] = (range.is_distribution || range.can_vanish) &&
                               fabs(slope) > room * fmax(curvature, 0) &&
                               fabs(slope) * room < FEWEST_EVENTS * work->slope.training.mean_weight;
        if (work->is_left_out[c])
            demote(work, c, MKV_ON_BOUNDARY);
    }
}

/* How far an item moves for each unit along a coordinate. */
static double share_in(coordinate along, size_t item) {
    return along.item == item ? 1 : along.payer == item ? -along.price : 0;
}

/* Whether its payer moves along the flat direction in which coordinate c rises and work->vector falls. */
static bool moves_payer(const assessing *work, size_t c) {
    double price = work->coordinates[c].price, moved = price;
    for (size_t j = 0; price != 0 && j < work->n; j++)
        moved += work->vector[j] * share_in(work->coordinates[j], work->coordinates[c].payer);
    return fabs(moved) > 1e-3 * fabs(price);
}

/* Each flat direction takes with it the coordinates that move along it. */
static void factorise(const assessing *work) {
    size_t n = work->n;
    double *information = work->information;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            information[i * n + j] = information[j * n + i] =
                (information[i * n + j] + information[j * n + i]) / 2;
    leave_out_stragglers(work);
    mkv_cholesky_of_some(information, n, FLAT, work->is_left_out, work->lower);
    for (size_t c = 0; c < n; c++) {
        if (!work->is_left_out[c] || work->items[work->coordinates[c].item].standing == MKV_ON_BOUNDARY)
            continue;
        demote(work, c, MKV_UNIDENTIFIED);
        mkv_solve_factored(work->lower, n, memcpy(work->vector, information + c * n, n * sizeof(double)));
        if (moves_payer(work, c))
            work->items[work->coordinates[c].payer].standing = MKV_UNIDENTIFIED;
        for (size_t j = 0; information[c * (n + 1)] > 0 && j < n; j++)
            if (work->vector[j] * work->vector[j] * information[j * (n + 1)] >
                1e-4 * information[c * (n + 1)])
                demote(work, j, MKV_UNIDENTIFIED);
    }
}

static double variance_of(const assessing *work, size_t item) {
    for (size_t c = 0; c < work->n; c++)
        work->vector[c] = share_in(work->coordinates[c], item);
    mkv_solve_factored(work->lower, work->n, work->vector);
    double variance = 0;
    for (size_t c = 0; c < work->n; c++)
        variance += share_in(work->coordinates[c], item) * work->vector[c];
    return variance;
}

static double end_of_interval(mkv_field_layout range, double value, double reach) {
    double above = value - range.lowest, below = range.highest - value;
    /* A probability within rounding of 1 has no logit. */
    if (range.range == MKV_ANY_NUMBER || below == 0)
        return fmin(value + reach, range.highest);
    if (range.range == MKV_ABOVE_LOWEST)
        return range.lowest + above * exp(reach / above);
    return range.lowest + (above + below) / (1 + below / above * exp(-reach / above - reach / below));
}

static void conclude(const assessing *work, double level) {
    double z = mkv_normal_reach(level), gain = 0;
    for (size_t item = 0; item < work->slope.list->count; item++) {
        mkv_parameter *own = &work->items[item];
        double variance = own->standing == MKV_ESTIMATED ? variance_of(work, item) : 0;
        own->standing = own->standing == MKV_ESTIMATED && variance == 0 ? MKV_ON_BOUNDARY : own->standing;
        if (own->standing != MKV_ESTIMATED)
            continue;
        own->standard_error = sqrt(variance);
        own->lower = end_of_interval(range_of(work, item), own->value, -z * own->standard_error);
        own->upper = end_of_interval(range_of(work, item), own->value, z * own->standard_error);
    }
    for (size_t c = 0; c < work->n; c++)
        work->vector[c] = slope_along(work, work->coordinates[c], work->slope.gradient);
    mkv_solve_factored(work->lower, work->n, work->vector);
    for (size_t c = 0; c < work->n; c++)
        gain += work->vector[c] * slope_along(work, work->coordinates[c], work->slope.gradient) / 2;
    work->slope.list->gain_left = gain;
}

/* Finds an EM step from the model, the units and the coordinates. */
static mkv_status look_around(assessing *work) {
    mkv_climber *climber = work->slope.climber;
    mkv_arena *arena = &work->slope.arena;
    size_t n_entries = work->model->n_parameters;
    work->items = work->slope.list->items;
    work->at = mkv_point_new(&work->slope.training, arena);
    work->units = mkv_arena_doubles(arena, n_entries);
    work->moved = mkv_arena_doubles(arena, n_entries);
    work->gradients = mkv_arena_doubles(arena, 2 * n_entries);
    work->coordinates = mkv_arena_take(arena, work->slope.list->count, sizeof(coordinate));
    if (arena->failed)
        return MKV_NO_MEMORY;
    const double *counts = memcpy(work->moved, climber->counts, n_entries * sizeof(double));
    memcpy(work->at.parameters, work->model->parameters, n_entries * sizeof(double));
    mkv_status status = mkv_evaluate(climber, &work->at);
    if (status)
        return status;
    mkv_find_units(climber->model, work->units);
    choose_coordinates(work, counts);
    return MKV_OK;
}

static mkv_status assess(assessing *work, double level) {
    mkv_arena *arena = &work->slope.arena;
    work->information = mkv_arena_zeros(arena, work->n * work->n, sizeof(double));
    work->lower = mkv_arena_doubles(arena, work->n * work->n);
    work->vector = mkv_arena_doubles(arena, work->n);
    work->is_left_out = mkv_arena_take(arena, work->n, sizeof(bool));
    work->slope.training.expected_steps *= 2 * (double)work->n + 2;
    mkv_status status = arena->failed ? MKV_NO_MEMORY : MKV_OK;
    for (size_t c = 0; !status && c < work->n; c++)
        status = measure(work, c);
    if (!status) {
        factorise(work);
        conclude(work, level);
    }
    return status;
}

mkv_status mkv_standard_errors(const mkv_model *model, const mkv_data *data, const mkv_fit_options *options,
                               double level, mkv_parameters *found, mkv_error *error) {
    *found = (mkv_parameters){};
    if (mkv_check_level(level, error))
        return MKV_BAD_ARGUMENT;
    mkv_fit_options plain = options ? *options : mkv_default_fit_options();
    plain.variational = plain.by_viterbi = false;
    assessing work = {.model = model};
    mkv_status status = mkv_slope_begin(&work.slope, model, data, &plain, found, error);
    if (status)
        return mkv_slope_end(&work.slope, status);
    status = look_around(&work);
    if (!status && work.n > MKV_MAX_STANDARD_ERRORS)
        status =
            mkv_fail(error, MKV_BAD_ARGUMENT, "standard errors are limited to %d free parameters, not %zu",
                     MKV_MAX_STANDARD_ERRORS, work.n);
    else if (status || (status = assess(&work, level)))
        status = mkv_explain_failure(status, model, data, error);
    return mkv_slope_end(&work.slope, status);
}

void mkv_parameters_warnings(const mkv_parameters *found, const mkv_notes *notes) {
    if (found->gain_left > 0.5)
        mkv_note(notes,
                 "the log-likelihood could still rise by about %.3g, so these errors are rough (give the "
                 "data, labels, weights and frozen parameters of the fit; a prior or Viterbi training also "
                 "stops short of the maximum)",
                 found->gain_left);
}
