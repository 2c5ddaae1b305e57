/* The score of each start in a frame: its codons, its length, and the signals around it. */
#include "decode.h"

/* The parts of a score are not independent, so each has a weight. */
constexpr float CODON_WEIGHT = 0.75F;
constexpr float RIVAL_WEIGHT = 0.7F;
constexpr float SITE_WEIGHT = 1.15F;

/* An edge of a contig stands in for a start or a stop with these scores. */
constexpr float EDGE_START = 6.5F;
constexpr float EDGE_STOP = 5;

/* A start is dropped if its codons, or its whole score, are this far below the frame's best, or below zero.
 */
constexpr float CODON_BEAM = 20;
constexpr float CODON_FLOOR = -6;
constexpr float SCORE_BEAM = 10;
constexpr float SCORE_FLOOR = -3;

typedef struct {
    float of[MKV_N_KINDS];
} sums;

/* Of the kinds from `first`, mixed. */
static float mixed(const mkv_gene_model *model, const sums *own, size_t first, uint8_t *likeliest) {
    size_t best = first;
    for (size_t kind = first + 1; kind < first + MKV_N_CLASSES; kind++)
        best = own->of[kind] + model->kinds[kind] > own->of[best] + model->kinds[best] ? kind : best;
    float top = own->of[best] + model->kinds[best], total = 1;
    for (size_t kind = first; kind < first + MKV_N_CLASSES; kind++) {
        float deficit = own->of[kind] + model->kinds[kind] - top;
        total += kind != best && deficit > -5 ? expf(deficit) : 0;
    }
    *likeliest = (uint8_t)best;
    return top + logf(total);
}

/* Log-normal, with Student's tails and a steep fall toward the shortest. A part of a gene could be of any
 * length up to the whole. Each codon also spares the path three bases of non-coding DNA. */
static float length_score(const mkv_gene_model *model, float n_codons, bool is_part) {
    float size = logf(n_codons), z = (size - model->log_length) / model->spread,
          spared = 0.3F + 0.02F * n_codons;
    if (is_part)
        return spared - model->log_length - (z > 0 ? z : 0);
    return spared - size - logf(2.5F * model->spread) - 4.5F * logf(1 + z * z / 8) -
           9 * expf((25 - n_codons) / 15.6F);
}

float mkv_site_odds(const mkv_gene_model *model, const uint8_t *start) {
    float each[MKV_N_MOTIFS] = {}, total = model->no_site;
    for (size_t spacer = 0; spacer < MKV_N_SPACERS; spacer++) {
        const float *odds = model->sites[mkv_pair_at(mkv_site_before(start, spacer))];
        for (size_t motif = 0; motif < MKV_N_MOTIFS; motif++)
            each[motif] += odds[motif] * model->spacers[spacer][motif];
    }
    for (size_t motif = 0; motif < MKV_N_MOTIFS; motif++)
        total += each[motif];
    return total;
}

static float start_score(const mkv_gene_model *model, const uint8_t *start) {
    float context = 0;
    for (size_t i = 0; i < MKV_COUNT_OF(model->context); i++)
        context += model->context[i][start[3 * i - 3 * MKV_CODONS_BEFORE]];
    return model->ends[*start] + context + SITE_WEIGHT * logf(mkv_site_odds(model, start));
}

static float highest(const sums *own) {
    float top = own->of[0];
    for (size_t kind = 1; kind < MKV_N_CLASSES; kind++)
        top = own->of[kind] > top ? own->of[kind] : top;
    return top;
}

typedef struct {
    mkv_gene_decoder *decoder;
    const mkv_frame *frame;
    const uint8_t *codons;
    size_t first; /* of its candidates */
    float best;   /* of their scores */
    sums at_best;
} scoring;

static bool add_start(scoring *work, size_t place, bool lacks_start, const sums *own) {
    const mkv_gene_decoder *decoder = work->decoder;
    const mkv_gene_model *model = decoder->model;
    const mkv_frame *frame = work->frame;
    size_t ends[] = {mkv_across(decoder->genome, frame->is_reverse, place),
                     mkv_across(decoder->genome, frame->is_reverse, frame->end)};
    mkv_gene gene = {(uint32_t)ends[frame->is_reverse],
                     (uint32_t)ends[!frame->is_reverse],
                     (uint32_t)(frame - decoder->frames->frames),
                     .is_reverse = frame->is_reverse,
                     .lacks_start = lacks_start,
                     .lacks_stop = frame->lacks_stop};
    gene.score = CODON_WEIGHT * mixed(model, own, 0, &gene.class) +
                 length_score(model, (float)(frame->end - place) / 3, lacks_start || frame->lacks_stop) +
                 (frame->lacks_stop ? EDGE_STOP : model->ends[work->codons[frame->end - 3]]) +
                 (lacks_start ? EDGE_START : start_score(model, work->codons + place));
    if (gene.score > work->best) {
        work->best = gene.score;
        work->at_best = *own;
    }
    return mkv_genes_add(&work->decoder->candidates, gene);
}

/* Starts are compared against the usual non-coding DNA. The gene as a whole must also beat the other kinds,
 * or any open frame in DNA of an odd make-up would pass. */
static void keep_likely(const scoring *work) {
    mkv_genes *all = &work->decoder->candidates;
    size_t kept = work->first;
    float rival = kept < all->count ? RIVAL_WEIGHT * mixed(work->decoder->model, &work->at_best,
                                                           MKV_N_CLASSES, &(uint8_t){})
                                    : 0;
    for (size_t i = kept; i < all->count; i++)
        if (all->items[i].score > work->best - SCORE_BEAM && (all->items[i].score -= rival) > SCORE_FLOOR)
            all->items[kept++] = all->items[i];
    all->count = kept;
}

/* From the stop backwards, so each start extends the sum of the one after. A first sweep finds how good the
 * codons can be, so that hopeless starts are spared the rest. */
bool mkv_score_frame(mkv_gene_decoder *decoder, size_t number) {
    const mkv_frame *frame = &decoder->frames->frames[number];
    scoring work = {decoder, frame, decoder->genome->codons[frame->is_reverse], decoder->candidates.count,
                    -INFINITY};
    size_t shortest = frame->lacks_stop ? MKV_SHORTEST_PART : MKV_SHORTEST_GENE;
    float top = -INFINITY;
    for (int sweep = 0; sweep < 2 && (sweep == 0 || top > CODON_FLOOR); sweep++) {
        sums own = {};
        for (size_t place = frame->end - (frame->lacks_stop ? 3 : 6);; place -= 3) {
            bool is_start = mkv_is_start(work.codons[place]) && place + shortest <= frame->end,
                 is_edge = frame->lacks_start && place == frame->first;
            if (sweep == 0 && (is_start || is_edge))
                top = fmaxf(top, highest(&own));
            else if ((is_start && highest(&own) > top - CODON_BEAM && highest(&own) > CODON_FLOOR &&
                      !add_start(&work, place, false, &own)) ||
                     (is_edge && !add_start(&work, place, true, &own)))
                return false;
            if (place == frame->first)
                break;
            const float *scores = decoder->model->pairs[mkv_pair_at(work.codons + place - 3)];
            for (size_t kind = 0; kind < MKV_N_KINDS; kind++)
                own.of[kind] += scores[kind];
        }
    }
    keep_likely(&work);
    return true;
}
