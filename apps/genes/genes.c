/* Decoding and learning in turn. Threads take windows, and lessons are summed in the windows' order. */
#include "genes.h"

#include "learn.h"

#include <markovia/parallel.h>

/* More rounds only let the model's own mistakes set. */
constexpr int N_ROUNDS = 5;

/* So many bases serve to tell the genetic code, for each round but the last, and for that. */
constexpr size_t CODE_BASES = 240'000;
constexpr size_t EARLY_BASES = 1'000'000;
constexpr size_t LESSON_BASES = 12'000'000;

typedef struct {
    const mkv_genome *genome;
    size_t threads;
    mkv_frames frames;
    mkv_window_result *results;
    const mkv_gene_model *model; /* of the round at hand */
    mkv_gene_decoder decoders[MKV_MAX_THREADS];
} pass;

static void pass_clear(pass *work) {
    for (size_t w = 0; work->results && w < work->frames.n_windows; w++) {
        free(work->results[w].calls.items);
        free(work->results[w].starts.items);
    }
    for (size_t i = 0; i < MKV_MAX_THREADS; i++)
        mkv_gene_decoder_clear(&work->decoders[i]);
    free(work->results);
    mkv_frames_clear(&work->frames);
}

/* Clear it afterwards, even if this fails. */
static mkv_status pass_begin(pass *work, const mkv_genome *genome, size_t number, size_t most_bases,
                             const mkv_options *options, mkv_error *error) {
    mkv_code code;
    *work = (pass){genome, options->threads};
    mkv_code_numbered(number, &code);
    return mkv_find_frames(genome, &code, most_bases, &work->frames) &&
                   (work->results = calloc(work->frames.n_windows + 1, sizeof *work->results))
               ? MKV_OK
               : mkv_io_no_memory(error);
}

static mkv_status take_window(void *context, size_t window, size_t worker, mkv_error *error) {
    pass *work = context;
    mkv_gene_decoder *decoder = &work->decoders[worker];
    if (!decoder->model)
        mkv_gene_decoder_use(decoder, work->genome, &work->frames, work->model);
    return mkv_decode_window(decoder, &work->frames.windows[window], &work->results[window], error);
}

/* The model changes between rounds, so each decoder takes it up afresh. */
static mkv_status decode(pass *work, const mkv_gene_model *model, size_t n_windows, mkv_error *error) {
    work->model = model;
    for (size_t i = 0; i < MKV_MAX_THREADS; i++)
        work->decoders[i].model = nullptr;
    double nanoseconds = 10 * (double)work->genome->size / fmax((double)n_windows, 1);
    return mkv_run_tasks(n_windows, nanoseconds, &(mkv_options){work->threads}, take_window, work, error);
}

static mkv_status learn(const pass *work, size_t n_windows, mkv_gene_model *model, mkv_error *error) {
    mkv_lesson lesson = {work->genome, &work->frames, work->results, n_windows};
    mkv_background background;
    double usage[MKV_ANY_CODON];
    model->code = work->frames.code.number;
    mkv_learn_background(&lesson, &background);
    mkv_learn_layout(&lesson, model);
    return mkv_learn_codons(&lesson, &background, model, usage) &&
                   mkv_learn_signals(&lesson, &background, usage, model)
               ? MKV_OK
               : mkv_io_no_memory(error);
}

/* How well a code explains some of the genome, before anything is learnt. */
static mkv_status try_code(const mkv_genome *genome, size_t code, const mkv_options *options,
                           mkv_gene_model *model, double *log_odds, mkv_error *error) {
    pass work;
    mkv_status status = pass_begin(&work, genome, code, CODE_BASES, options, error);
    if (!status && !(status = learn(&work, 0, model, error)))
        status = decode(&work, model, work.frames.n_windows, error);
    for (size_t w = 0; !status && w < work.frames.n_windows; w++)
        *log_odds += work.results[w].log_odds;
    pass_clear(&work);
    return status;
}

/* Code 4 reads on through TGA. Where that is a stop, code 4 has about 0.9 of the log odds of code 11, and
 * else 1.4. */
static mkv_status choose_code(const mkv_genome *genome, const mkv_options *options, mkv_gene_model *model,
                              size_t *code, mkv_error *error) {
    double usual = 0, other = 0;
    mkv_status status = try_code(genome, 11, options, model, &usual, error);
    if (!status && !(status = try_code(genome, 4, options, model, &other, error)))
        *code = other > 1.07 * usual + 20 ? 4 : 11;
    return status;
}

mkv_status mkv_learn_genes(const mkv_genome *genome, size_t code, const mkv_options *options,
                           mkv_gene_model *model, mkv_error *error) {
    if (code && !mkv_code_numbered(code, &(mkv_code){}))
        return mkv_fail(error, MKV_BAD_ARGUMENT,
                        "NCBI has no genetic code %zu (it has 1 to 6, 9 to 16 and 21 to 33)", code);
    if (genome->n_known < MKV_FEWEST_TO_LEARN)
        return mkv_fail(
            error, MKV_BAD_DATA,
            "%zu known bases are too few to learn from, which takes 20,000 (save a model of a related "
            "genome with --save, and give it with --model)",
            genome->n_known);
    pass work = {};
    mkv_status status = code ? MKV_OK : choose_code(genome, options, model, &code, error);
    if (!status && !(status = pass_begin(&work, genome, code, LESSON_BASES, options, error)))
        status = learn(&work, 0, model, error);
    for (int round = 1; !status && round <= N_ROUNDS; round++) {
        size_t n_windows =
            round < N_ROUNDS ? mkv_count_windows(&work.frames, EARLY_BASES) : work.frames.n_windows;
        if (!(status = decode(&work, model, n_windows, error)))
            status = learn(&work, n_windows, model, error);
        if (!status && options->progress && !options->progress(options->context, round / (N_ROUNDS + 1.0)))
            status = mkv_fail(error, MKV_CANCELLED, "cancelled");
    }
    pass_clear(&work);
    return status;
}

static int in_file_order(const void *one, const void *other) {
    const mkv_call *a = one, *b = other;
    const size_t keys[][2] = {{a->record, b->record},
                              {a->first, b->first},
                              {a->gene.right - a->gene.left, b->gene.right - b->gene.left},
                              {a->gene.is_reverse, b->gene.is_reverse}};
    size_t key = 0;
    while (key + 1 < MKV_COUNT_OF(keys) && keys[key][0] == keys[key][1])
        key++;
    return (keys[key][0] > keys[key][1]) - (keys[key][0] < keys[key][1]);
}

static bool gather(const pass *work, mkv_call **calls, size_t *count) {
    size_t capacity = 0;
    for (size_t w = 0; w < work->frames.n_windows; w++) {
        const mkv_genes *own = &work->results[w].calls;
        size_t number = work->genome->contigs[work->frames.windows[w].contig].record;
        const mkv_record *record = &work->genome->records[number];
        if (!mkv_reserve(calls, &capacity, *count + own->count, sizeof **calls))
            return false;
        for (size_t i = 0; i < own->count; i++)
            (*calls)[(*count)++] = (mkv_call){
                own->items[i], number,
                (own->items[i].left + record->length - record->first + record->turn) % record->length};
    }
    if (*count > 0)
        qsort(*calls, *count, sizeof **calls, in_file_order);
    return true;
}

mkv_status mkv_call_genes(const mkv_genome *genome, const mkv_gene_model *model, const mkv_options *options,
                          mkv_call **calls, size_t *count, mkv_error *error) {
    pass work;
    *calls = nullptr;
    *count = 0;
    mkv_status status = pass_begin(&work, genome, model->code, SIZE_MAX, options, error);
    if (!status && !(status = decode(&work, model, work.frames.n_windows, error)) &&
        !gather(&work, calls, count))
        status = mkv_io_no_memory(error);
    pass_clear(&work);
    return status;
}
