/* The score of each start in a frame: its codons, its length, and the signals around it. */
#include "decode.h"

/* The parts of a score are not independent, so each has a weight. */
constexpr float CODON_WEIGHT = 0.75F;
constexpr float RIVAL_WEIGHT = 0.7F;
constexpr float SITE_WEIGHT = 1.15F;

/* Of lengths. The cost of the shortest gene falls by a factor of e over so many bases. */
constexpr float GENE_BONUS = 0.3F;
constexpr float CODON_BONUS = 0.02F;
constexpr float SHORTEST_COST = 9;
constexpr float COST_DECAY = 47;

/* An edge of a contig stands in for a start or a stop with these scores. */
constexpr float EDGE_START = 6.5F;
constexpr float EDGE_STOP = 5;

/* A start is dropped if the score of its codons, or its whole score, is below a floor or trails the best in
 * its frame by more than a beam. */
constexpr float CODON_BEAM = 20;
constexpr float CODON_FLOOR = -6;
constexpr float SCORE_BEAM = 10;
constexpr float SCORE_FLOOR = -3;

/* Nor are motifs sought for one that a strong motif would not save. */
constexpr float STRONG_SITE = 7;

/* Of the kinds from `first`, mixed. */
static float mixed(const mkv_gene_model *model, const mkv_opening *own, size_t first, uint8_t *likeliest) {
    size_t best = first;
    for (size_t kind = first + 1; kind < first + MKV_N_CLASSES; kind++)
        best = own->sums[kind] + model->kinds[kind] > own->sums[best] + model->kinds[best] ? kind : best;
    float top = own->sums[best] + model->kinds[best], total = 1;
    for (size_t kind = first; kind < first + MKV_N_CLASSES; kind++) {
        float deficit = own->sums[kind] + model->kinds[kind] - top;
        total += kind != best && deficit > -5 ? expf(deficit) : 0;
    }
    *likeliest = (uint8_t)best;
    return top + logf(total);
}

static float highest(const mkv_opening *own) {
    float top = own->sums[0];
    for (size_t kind = 1; kind < MKV_N_CLASSES; kind++)
        top = own->sums[kind] > top ? own->sums[kind] : top;
    return top;
}

/* Log-normal, with Student's tails and a steep fall toward the shortest. A part of a gene could be of any
 * length up to the whole. Each codon also spares the path three bases of non-coding DNA. */
static float length_score(const mkv_gene_model *model, float n_codons, bool is_part) {
    constexpr float DEGREES = 8;
    float size = logf(n_codons), z = (size - model->log_length) / model->spread,
          spared = GENE_BONUS + CODON_BONUS * n_codons;
    if (is_part)
        return spared - model->log_length - (z > 0 ? z : 0);
    return spared - size - logf(2.5F * model->spread) - (DEGREES + 1) / 2 * logf(1 + z * z / DEGREES) -
           SHORTEST_COST * expf((MKV_SHORTEST_GENE - 3 * n_codons) / COST_DECAY);
}

void mkv_gene_decoder_use(mkv_gene_decoder *decoder, const mkv_genome *genome, const mkv_frames *frames,
                          const mkv_gene_model *model) {
    decoder->genome = genome;
    decoder->frames = frames;
    decoder->model = model;
    for (size_t n_codons = 1; n_codons < MKV_COUNT_OF(decoder->lengths); n_codons++)
        decoder->lengths[n_codons] = length_score(model, (float)n_codons, false);
}

float mkv_site_odds(const mkv_gene_model *model, const uint8_t *start) {
    typedef float lanes __attribute__((vector_size(sizeof *model->sites)));
    lanes each = {}, odds, shares;
    for (size_t spacer = 0; spacer < MKV_N_SPACERS; spacer++) {
        memcpy(&odds, model->sites[mkv_pair_at(mkv_site_before(start, spacer))], sizeof odds);
        memcpy(&shares, model->spacers[spacer], sizeof shares);
        each += odds * shares;
    }
    float total = model->no_site;
    for (size_t motif = 0; motif < MKV_N_MOTIFS; motif++)
        total += each[motif];
    return total;
}

static float context_score(const mkv_gene_model *model, const uint8_t *start) {
    float total = model->ends[*start];
    for (size_t i = 0; i < MKV_COUNT_OF(model->context); i++)
        total += model->context[i][mkv_context_of(start)[3 * i]];
    return total;
}

typedef struct {
    mkv_gene_decoder *decoder;
    const mkv_reading_frame *frame;
    const uint8_t *codons;
    size_t first; /* of its candidates */
    float best;   /* of their scores */
    const mkv_opening *at_best;
} scoring;

static bool add_start(scoring *work, const mkv_opening *own, bool lacks_start) {
    const mkv_gene_decoder *decoder = work->decoder;
    const mkv_gene_model *model = decoder->model;
    const mkv_reading_frame *frame = work->frame;
    size_t n_codons = (frame->end - own->place) / 3;
    bool is_part = lacks_start || frame->lacks_stop;
    float score =
        (is_part || n_codons >= MKV_COUNT_OF(decoder->lengths) ? length_score(model, (float)n_codons, is_part)
                                                               : decoder->lengths[n_codons]) +
        (frame->lacks_stop ? EDGE_STOP : model->ends[work->codons[frame->end - 3]]) +
        (lacks_start ? EDGE_START : context_score(model, work->codons + own->place));
    if (score + CODON_WEIGHT * highest(own) + STRONG_SITE < fmaxf(SCORE_FLOOR, work->best - SCORE_BEAM))
        return true;
    size_t ends[] = {mkv_across(decoder->genome, frame->is_reverse, own->place),
                     mkv_across(decoder->genome, frame->is_reverse, frame->end)};
    mkv_gene gene = {(uint32_t)ends[frame->is_reverse],
                     (uint32_t)ends[!frame->is_reverse],
                     (uint32_t)(frame - decoder->frames->frames),
                     .is_reverse = frame->is_reverse,
                     .lacks_start = lacks_start,
                     .lacks_stop = frame->lacks_stop};
    gene.score = score + CODON_WEIGHT * mixed(model, own, 0, &gene.class) +
                 (lacks_start ? 0 : SITE_WEIGHT * logf(mkv_site_odds(model, work->codons + own->place)));
    if (gene.score > work->best) {
        work->best = gene.score;
        work->at_best = own;
    }
    return mkv_genes_add(&work->decoder->candidates, gene);
}

/* Starts are compared against the usual non-coding DNA. The gene as a whole must also beat the other kinds,
 * or any open frame in DNA of an odd make-up would pass. */
static void keep_likely(const scoring *work) {
    mkv_genes *all = &work->decoder->candidates;
    size_t kept = work->first;
    float rival = work->at_best
                      ? RIVAL_WEIGHT * mixed(work->decoder->model, work->at_best, MKV_N_CLASSES, &(uint8_t){})
                      : 0;
    for (size_t i = kept; i < all->count; i++)
        if (all->items[i].score > work->best - SCORE_BEAM && (all->items[i].score -= rival) > SCORE_FLOOR)
            all->items[kept++] = all->items[i];
    all->count = kept;
}

static size_t last_start(const mkv_reading_frame *frame) {
    return frame->end - (frame->lacks_stop ? MKV_SHORTEST_PART : MKV_SHORTEST_GENE);
}

/* From the stop backwards, so each start extends the sums of the one after. Every place is written and only
 * starts are kept, since a branch on them is not foreseen. The frame's first codon comes last, whatever it
 * is. */
static size_t sum_codons(const scoring *work, mkv_opening *restrict openings) {
    const mkv_reading_frame *frame = work->frame;
    size_t count = 0, last = last_start(frame);
    float sums[MKV_N_KINDS] = {};
    for (uint32_t place = frame->end - (frame->lacks_stop ? 3 : 6);; place -= 3) {
        memcpy(openings[count].sums, sums, sizeof sums);
        openings[count].place = place;
        if (place == frame->first)
            return count + 1;
        count += mkv_is_start(work->codons[place]) & (place <= last);
        const float *scores = work->decoder->model->pairs[mkv_pair_at(work->codons + place - 3)];
        for (size_t kind = 0; kind < MKV_N_KINDS; kind++)
            sums[kind] += scores[kind];
    }
}

bool mkv_score_frame(mkv_gene_decoder *decoder, const mkv_reading_frame *frame) {
    scoring work = {decoder, frame, decoder->genome->codons[frame->is_reverse], decoder->candidates.count,
                    -INFINITY};
    if (!mkv_reserve(&decoder->openings, &decoder->opening_capacity, (frame->end - frame->first) / 3,
                     sizeof(mkv_opening)))
        return false;
    const mkv_opening *openings = decoder->openings;
    size_t count = sum_codons(&work, decoder->openings);
    float least = CODON_FLOOR;
    for (size_t i = 0; i < count; i++)
        least = highest(&openings[i]) - CODON_BEAM > least ? highest(&openings[i]) - CODON_BEAM : least;
    if (frame->lacks_start && highest(&openings[count - 1]) > CODON_FLOOR &&
        !add_start(&work, &openings[count - 1], true))
        return false;
    count -= !mkv_is_start(work.codons[frame->first]) || frame->first > last_start(frame);
    while (count-- > 0)
        if (highest(&openings[count]) > least && !add_start(&work, &openings[count], false))
            return false;
    keep_likely(&work);
    return true;
}
