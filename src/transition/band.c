#include "transition/band.h"

#include "base/sum.h"

#include <stdlib.h>

/* A diagonal of MKV_LANES states costs about as much as this many links followed one by one. */
enum { LINKS_PER_PANEL_ROW = 2 };

/* The diagonal with this offset, which is added if there is room. MKV_MOST_DIAGONALS if there is not. */
static size_t diagonal_at(mkv_band *band, ptrdiff_t offset) {
    size_t d = 0;
    while (d < band->n_diagonals && band->offsets[d] != offset)
        d++;
    if (d == band->n_diagonals && d < MKV_MOST_DIAGONALS) {
        band->offsets[band->n_diagonals++] = offset;
        band->margin = mkv_larger(band->margin, mkv_whole_lanes((size_t)labs(offset)));
    }
    return d;
}

bool mkv_band_find(mkv_links *links, mkv_arena *arena) {
    size_t n = links->n_states, n_links = links->first[n];
    mkv_band band = {.diagonal = mkv_arena_take(arena, n_links, sizeof *band.diagonal)};
    bool fits = band.diagonal && n >= MKV_LANES;
    for (size_t j = 0; fits && j < n; j++)
        for (size_t link = links->first[j]; fits && link < links->first[j + 1]; link++) {
            band.diagonal[link] = (uint8_t)diagonal_at(&band, (ptrdiff_t)links->source[link] - (ptrdiff_t)j);
            fits = band.diagonal[link] < MKV_MOST_DIAGONALS;
        }
    size_t size = band.n_diagonals * mkv_whole_lanes(n);
    if (fits && size / MKV_LANES * LINKS_PER_PANEL_ROW <= n_links) {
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
            size_t slot = mkv_panel_slot(band->n_diagonals, band->diagonal[link], j);
            band->mantissa[slot] = links->mantissa[link];
            band->exponent[slot] = links->exponent[link];
        }
}
