/* Work on whole tiles that belongs to no one recursion or family. */
#include "kernel/cross.h"
#include "kernel/mass.h"
#include "kernel/transpose.h"

static void interleave_runs(const double *const *runs, size_t count, double *tile) {
    const double *unaliased[MKV_LANES];
    memcpy(unaliased, runs, sizeof unaliased);
    interleave(unaliased, count, tile);
}

static void deinterleave_runs(const double *tile, size_t count, double *const *runs) {
    double *unaliased[MKV_LANES];
    memcpy(unaliased, runs, sizeof unaliased);
    deinterleave(false, tile, count, unaliased);
}

static bool spread(const double *values, size_t count, double *tile) {
    bool has_missing = false;
    for (size_t i = 0; i < count; i++) {
        as_lanes(tile)[i] = all(values[i]);
        has_missing |= isnan(values[i]);
    }
    return has_missing;
}

/* Each vector is put together in registers: loading it from single stores would stall. */
static double take_one_step(bool has_logs, const double *tile, size_t n_states, double *densities) {
    double top = -DBL_MAX;
    for (size_t k = 0; k < n_states; k++)
        top = tile[k * MKV_LANES] > top ? tile[k * MKV_LANES] : top;
    for (size_t first = 0; first < n_states; first += MKV_LANES) {
        lanes cells;
        UNROLLED
        for (size_t lane = 0; lane < MKV_LANES; lane++)
            cells.part[lane / WIDTH][lane % WIDTH] =
                tile[(first + lane < n_states ? first + lane : first) * MKV_LANES];
        store(densities + first, has_logs ? exponential(sub(cells, all(top))) : cells);
    }
    return has_logs ? top : 0;
}

/* Each half goes into the mantissa of a power of two, which is then taken away. */
static void convert_integers(double *tile, size_t n_cells) {
    for (lanes *cell = as_lanes(tile); cell < as_lanes(tile) + n_cells; cell++) {
        words high = words_xor(shift_right(bits_of(*cell), 32), bits_of(all(0x1p84 + 0x1p63)));
        words low = words_or(words_and(bits_of(*cell), all_words(UINT32_MAX)), bits_of(all(0x1p52)));
        *cell = add(sub(from_bits(high), all(0x1p84 + 0x1p63 + 0x1p52)), from_bits(low));
    }
}

static bool inspect(mkv_observed *observed, const mkv_domain *domains) {
    lanes excess = all(0), sum = all(0);
    for (size_t column = 0; column < observed->stride; column++) {
        const lanes *values = read_lanes(observed->values) + column;
        mkv_domain domain = domains[column];
        lanes lowest = all(domain.lowest), highest = all(domain.highest);
        for (size_t row = 0; row < observed->n_rows; row++) {
            lanes value = values[row * observed->stride];
            lowest = min(value, lowest);
            highest = max(value, highest);
            sum = add(sum, value);
            if (domain.whole) {
                lanes fraction = sub(value, nearest_whole(value));
                excess = max(from_bits(words_and(bits_of(fraction), all_words(INT64_MAX))), excess);
            }
        }
        excess = max(max(sub(all(domain.lowest), lowest), sub(highest, all(domain.highest))), excess);
    }
    observed->has_missing = isnan(total(sum));
    return !any_greater(excess, all(0));
}

static void copy_whole_steps(const mkv_observed *observed, size_t n_columns, double filler, double *out) {
    for (size_t row = 0; row < observed->n_rows; row++) {
        const lanes *values = read_lanes(observed->values) + row * observed->stride;
        lanes highest = all(-INFINITY);
        /* No value is infinite but a NaN that min has replaced. */
        for (size_t d = 0; observed->has_missing && d < n_columns; d++)
            highest = max(min(values[d], all(INFINITY)), highest);
        for (size_t d = 0; d < n_columns; d++)
            as_lanes(out)[row * n_columns + d] = if_greater(all(INFINITY), highest, values[d], all(filler));
    }
}

static void exponentiate(double *tile, size_t n_rows, size_t n_states, double *log_scale) {
    lanes *cells = as_lanes(tile);
    for (size_t row = 0; row < n_rows; row++) {
        lanes *step = cells + row * n_states, top = all(-DBL_MAX);
        for (size_t k = 0; k < n_states; k++)
            top = max(step[k], top);
        for (size_t k = 0; k < n_states; k++)
            step[k] = sub(step[k], top);
        as_lanes(log_scale)[row] = top;
    }
    for (size_t cell = 0; cell < n_rows * n_states; cell++)
        cells[cell] = exponential(cells[cell]);
}

static void split(bool has_logs, double *values, size_t count, double *mantissas) {
    masses out = {mantissas, values};
    for (size_t i = 0; has_logs && i < count; i += MKV_LANES)
        store_mass(out, i, mass_of_log(load(values + i)));
    for (size_t i = 0; !has_logs && i < count; i += MKV_LANES)
        store_mass(out, i, mass_of(load(values + i)));
}

static void take_logs(const double *values, size_t count, double *logs) {
    size_t i = 0;
    for (; i + MKV_LANES <= count; i += MKV_LANES)
        store(logs + i, logarithm_or_infinity(load(values + i)));
    double rest[MKV_LANES] = {};
    store(rest, logarithm_or_infinity(load(memcpy(rest, values + i, (count - i) * sizeof *rest))));
    memcpy(logs + i, rest, (count - i) * sizeof *rest);
}

static void add_tiles(double *tile, const double *terms, size_t n_cells) {
    for (size_t cell = 0; cell < n_cells; cell++)
        as_lanes(tile)[cell] = add(as_lanes(tile)[cell], read_lanes(terms)[cell]);
}

/* From [row][state] to [state][row], with a spare row so that states do not share cache sets. */
static const double *by_state(const double *tile, size_t n_states, size_t n_rows, double *room) {
    for (size_t row = 0; row < n_rows; row++)
        for (size_t k = 0; k < n_states; k++)
            as_lanes(room)[k * (n_rows + 1) + row] = read_lanes(tile)[row * n_states + k];
    return room;
}

static void count_dense_links(const mkv_links *links, const double *departures, const double *arrivals,
                              size_t n_rows, double *scratch, double *counts) {
    constexpr int STATES_WORTH_REPACKING = 32;
    size_t n = links->n_states, stride = (n_rows + 1) * MKV_LANES;
    cross_product cross = {
        arrivals, departures, n, n_rows, n * MKV_LANES, MKV_LANES, .factors = links->weight, .sums = counts};
    if (n >= STATES_WORTH_REPACKING) {
        cross.left = by_state(arrivals, n, n_rows, scratch);
        cross.right = by_state(departures, n, n_rows, scratch + n * stride);
        cross.row_stride = MKV_LANES;
        cross.stride = stride;
    }
    add_cross_product(cross);
}

static void count_links(const mkv_links *links, const double *departures, const double *arrivals,
                        size_t n_rows, double *scratch, double *counts) {
    size_t n = links->n_states;
    if (links->forward_panels) {
        count_dense_links(links, departures, arrivals, n_rows, scratch, counts);
        return;
    }
    for (size_t j = 0; j < n; j++)
        for (size_t link = links->first[j]; link < links->first[j + 1]; link++) {
            const lanes *from = read_lanes(departures) + links->source[link], *to = read_lanes(arrivals) + j;
            lanes sum = all(0);
            for (size_t row = 0; row < n_rows; row++)
                sum = mul_add(from[row * n], to[row * n], sum);
            counts[link] += total(sum) * links->weight[link];
        }
}

const mkv_tile_kernels TARGETED(mkv_tile) = {
    .interleave = interleave_runs,
    .deinterleave = deinterleave_runs,
    .spread = spread,
    .take_one_step = take_one_step,
    .convert_integers = convert_integers,
    .inspect = inspect,
    .copy_whole_steps = copy_whole_steps,
    .exponentiate = exponentiate,
    .split = split,
    .take_logs = take_logs,
    .add = add_tiles,
    .count_links = count_links,
};
