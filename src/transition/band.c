#include "transition/band.h"

#include "base/sum.h"

#include <stdlib.h>

/* Following this many links one by one costs as much as MKV_LANES places of a diagonal. */
constexpr int LINKS_WORTH_A_VECTOR = 2;

/* Numbers the diagonals that have a link, in `numbers`, which is indexed by offset + n. Returns the links. */
static size_t find_diagonals(const mkv_links *links, mkv_band *band, uint32_t *numbers) {
    size_t n = links->n_states, n_links = 0;
    for (size_t j = 0; j < n; j++)
        for (size_t link = links->first[j]; link < links->first[j + 1]; link++) {
            ptrdiff_t offset = (ptrdiff_t)links->source[link] - (ptrdiff_t)j;
            uint32_t *number = numbers + n + offset;
            bool is_possible = links->weight[link] != 0;
            if (is_possible && *number == 0) {
                band->offsets[band->n_diagonals++] = offset;
                band->margin = mkv_larger(band->margin, mkv_whole_lanes((size_t)labs(offset)));
                *number = (uint32_t)band->n_diagonals;
            }
            band->diagonal[link] = is_possible ? *number - 1 : MKV_NO_DIAGONAL;
            n_links += is_possible;
        }
    return n_links;
}

bool mkv_band_find(mkv_links *links, mkv_arena *arena) {
    size_t n = links->n_states;
    mkv_band band = {.offsets = mkv_arena_take(arena, 2 * n, sizeof *band.offsets),
                     .diagonal = mkv_arena_take(arena, links->first[n], sizeof *band.diagonal)};
    uint32_t *numbers = mkv_arena_zeros(arena, 2 * n, sizeof *numbers);
    size_t n_links = arena->failed ? 0 : find_diagonals(links, &band, numbers);
    size_t size = band.n_diagonals * mkv_whole_lanes(n);
    if (n >= MKV_LANES && n_links > 0 && size / MKV_LANES * LINKS_WORTH_A_VECTOR <= n_links) {
        band.is_narrow = !links->forward_panels && size <= 2 * n_links;
        band.mantissa = mkv_arena_zeros(arena, size, sizeof(double));
        band.exponent = mkv_arena_doubles(arena, size);
        mkv_fill(band.exponent, band.exponent ? size : 0, -INFINITY);
        links->band = band;
    }
    return !arena->failed;
}

void mkv_band_prepare(mkv_links *links) {
    const mkv_band *band = &links->band;
    for (size_t j = 0; band->n_diagonals > 0 && j < links->n_states; j++)
        for (size_t link = links->first[j]; link < links->first[j + 1]; link++) {
            if (band->diagonal[link] == MKV_NO_DIAGONAL)
                continue;
            size_t slot = mkv_panel_slot(band->n_diagonals, band->diagonal[link], j);
            band->mantissa[slot] = links->mantissa[link];
            band->exponent[slot] = links->exponent[link];
        }
}
