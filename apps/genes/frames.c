#include "frames.h"

#include "model.h"

constexpr size_t WINDOW_BASES = 120'000;
constexpr size_t MARGIN_BASES = 3000;
constexpr size_t FEWEST_SAMPLES = 12;

/* Multiples of the golden ratio, wrapped round, fall evenly. */
constexpr uint64_t GOLDEN_STEP = 0x9e3779b97f4a7c15;

/* In places on one strand. */
typedef struct {
    const mkv_genome *genome;
    const mkv_code *code;
    const uint8_t *codons;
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
    if (!mkv_reserve(&frames->frames, &frames->frame_capacity, frames->n_frames + 1,
                     sizeof(mkv_reading_frame)))
        return false;
    frames->frames[frames->n_frames++] =
        (mkv_reading_frame){(uint32_t)first, (uint32_t)end, own->is_reverse, lacks_start, lacks_stop};
    return true;
}

static bool is_stop_at(const strand *own, size_t place) {
    char residue = own->code->amino_acids[own->codons[place]];
    return (residue == 'X' ? mkv_residue_at(own->genome, own->code, own->is_reverse, place) : residue) == '*';
}

/* A repeat may have no stop at all, so a frame is followed only until it is known to be too long. */
static bool scan(const strand *own, mkv_frames *frames) {
    size_t end = own->end < own->to + 2 * MKV_LONGEST_FRAME ? own->end : own->to + 2 * MKV_LONGEST_FRAME;
    for (size_t phase = 0; phase < 3; phase++) {
        size_t first = own->from + phase;
        while (first >= own->first + 3 && first + MKV_LONGEST_FRAME >= own->from &&
               !is_stop_at(own, first - 3))
            first -= 3;
        for (size_t last; first < own->to; first = last + 3) {
            for (last = first; last + 3 <= end && !is_stop_at(own, last);)
                last += 3;
            if (last - first + 3 >= MKV_SHORTEST_PART && last - first < MKV_LONGEST_FRAME &&
                !add_frame(own, first, last, frames))
                return false;
        }
    }
    return true;
}

static bool fill_window(const mkv_genome *genome, mkv_window *window, mkv_frames *frames) {
    const mkv_contig *contig = &genome->contigs[window->contig];
    size_t from = window->first > contig->first + MARGIN_BASES ? window->first - MARGIN_BASES : contig->first,
           to = window->end + MARGIN_BASES < contig->end ? window->end + MARGIN_BASES : contig->end,
           size = genome->size;
    window->first_frame = frames->n_frames;
    bool ok =
        scan(&(strand){genome, &frames->code, genome->codons[0], contig->first, contig->end, from, to, false},
             frames) &&
        scan(&(strand){genome, &frames->code, genome->codons[1], size - contig->end, size - contig->first,
                       size - to, size - from, true},
             frames);
    window->end_frame = frames->n_frames;
    return ok;
}

static bool list_windows(const mkv_genome *genome, size_t length, mkv_frames *frames) {
    for (size_t number = 0; number < genome->n_contigs; number++) {
        const mkv_contig *contig = &genome->contigs[number];
        const mkv_record *record = &genome->records[contig->record];
        size_t first = contig->first > record->first ? contig->first : record->first,
               end = contig->end < record->first + record->length ? contig->end
                                                                  : record->first + record->length;
        for (size_t next; first < end; first = next) {
            next = end - first > length + length / 4 ? first + length : end;
            if (!mkv_reserve(&frames->windows, &frames->window_capacity, frames->n_windows + 1,
                             sizeof(mkv_window)))
                return false;
            frames->windows[frames->n_windows] =
                (mkv_window){first, next, number, GOLDEN_STEP * (frames->n_windows + 1)};
            frames->n_windows++;
        }
    }
    return true;
}

static int by_turn(const void *one, const void *other) {
    const mkv_window *a = one, *b = other;
    return (a->turn > b->turn) - (a->turn < b->turn);
}

size_t mkv_count_windows(const mkv_frames *frames, size_t n_bases) {
    size_t count = 0;
    for (size_t total = 0; count < frames->n_windows && total < n_bases; count++)
        total += frames->windows[count].end - frames->windows[count].first;
    return count;
}

bool mkv_find_frames(const mkv_genome *genome, const mkv_code *code, size_t most, mkv_frames *frames) {
    *frames = (mkv_frames){*code};
    bool ok = list_windows(
        genome, most / FEWEST_SAMPLES < WINDOW_BASES ? most / FEWEST_SAMPLES : WINDOW_BASES, frames);
    if (!ok || !frames->windows)
        return ok;
    qsort(frames->windows, frames->n_windows, sizeof *frames->windows, by_turn);
    frames->n_windows = mkv_count_windows(frames, most);
    for (size_t w = 0; ok && w < frames->n_windows; w++)
        ok = fill_window(genome, &frames->windows[w], frames);
    return ok;
}

void mkv_frames_clear(mkv_frames *frames) {
    free(frames->frames);
    free(frames->windows);
    *frames = (mkv_frames){};
}
