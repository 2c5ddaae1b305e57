#include "frames.h"

#include "model.h"

constexpr size_t WINDOW_BASES = 120'000;
constexpr size_t MARGIN_BASES = 3000;

/* In places on one strand. */
typedef struct {
    const uint8_t *codons;
    const bool *is_stop;
    size_t first, end; /* of the contig */
    size_t from, to;   /* the frames that reach between these are wanted */
    bool is_reverse;
} strand;

/* The codons from `first` up to `last` have no stop. */
static bool add_frame(const strand *own, size_t first, size_t last, mkv_frames *frames) {
    bool lacks_start = first < own->first + 3;
    bool lacks_stop = last + 3 > own->end;
    size_t end = lacks_stop ? last : last + 3,
           shortest = lacks_start || lacks_stop ? MKV_SHORTEST_PART : MKV_SHORTEST_GENE;
    while (!lacks_start && first + shortest <= end && !mkv_is_start(own->codons[first]))
        first += 3;
    if (first + shortest > end)
        return true;
    if (!mkv_reserve(&frames->frames, &frames->frame_capacity, frames->n_frames + 1, sizeof(mkv_frame)))
        return false;
    frames->frames[frames->n_frames++] =
        (mkv_frame){(uint32_t)first, (uint32_t)end, own->is_reverse, lacks_start, lacks_stop};
    return true;
}

static bool scan(const strand *own, mkv_frames *frames) {
    for (size_t phase = 0; phase < 3; phase++) {
        size_t first = own->from + phase;
        while (first >= own->first + 3 && !own->is_stop[own->codons[first - 3]])
            first -= 3;
        for (size_t last; first < own->to; first = last + 3) {
            for (last = first; last + 3 <= own->end && !own->is_stop[own->codons[last]];)
                last += 3;
            if (last - first + 3 >= MKV_SHORTEST_PART && !add_frame(own, first, last, frames))
                return false;
        }
    }
    return true;
}

static bool add_window(const mkv_genome *genome, mkv_window window, const bool *is_stop, mkv_frames *frames) {
    const mkv_contig *contig = &genome->contigs[window.contig];
    size_t from = window.first > contig->first + MARGIN_BASES ? window.first - MARGIN_BASES : contig->first,
           to = window.end + MARGIN_BASES < contig->end ? window.end + MARGIN_BASES : contig->end,
           size = genome->size;
    window.first_frame = frames->n_frames;
    if (!scan(&(strand){genome->codons[0], is_stop, contig->first, contig->end, from, to, false}, frames) ||
        !scan(&(strand){genome->codons[1], is_stop, size - contig->end, size - contig->first, size - to,
                        size - from, true},
              frames) ||
        !mkv_reserve(&frames->windows, &frames->window_capacity, frames->n_windows + 1, sizeof window))
        return false;
    window.end_frame = frames->n_frames;
    frames->windows[frames->n_windows++] = window;
    return true;
}

bool mkv_find_frames(const mkv_genome *genome, const mkv_code *code, size_t most, mkv_frames *frames) {
    bool is_stop[MKV_N_CODONS];
    for (size_t codon = 0; codon < MKV_N_CODONS; codon++)
        is_stop[codon] = mkv_is_stop(code, codon);
    *frames = (mkv_frames){*code};
    for (size_t number = 0, n_bases = 0; number < genome->n_contigs; number++) {
        const mkv_contig *contig = &genome->contigs[number];
        const mkv_record *record = &genome->records[contig->record];
        size_t first = contig->first > record->first ? contig->first : record->first,
               end = contig->end < record->first + record->length ? contig->end
                                                                  : record->first + record->length;
        for (size_t next; first < end && n_bases < most; n_bases += next - first, first = next) {
            next = end - first > WINDOW_BASES + WINDOW_BASES / 4 ? first + WINDOW_BASES : end;
            if (!add_window(genome, (mkv_window){first, next, number}, is_stop, frames))
                return false;
        }
    }
    return true;
}

void mkv_frames_clear(mkv_frames *frames) {
    free(frames->frames);
    free(frames->windows);
    *frames = (mkv_frames){};
}
