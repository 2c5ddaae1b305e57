#include "apps/genes/genes.h"

#include "../page/page.h"
#include "apps.h"

constexpr size_t LINE_LENGTH = 70;

/* Genomes whose shares of G and C differ by more than this are seldom of one genus. */
constexpr double FAR_IN_STRONG_SHARE = 0.1;

typedef struct {
    job *run;
    mkv_genome genome;
    mkv_gene_model *model;
    mkv_code code;
    mkv_call *calls;
    size_t n_calls;
} finding;

/* GFF3 gives a meaning to some characters, and has the others of a name written as in a URL. */
static void write_name(const finding *work, size_t record, bool is_escaped) {
    for (const char *c = work->genome.ids + work->genome.records[record].id; *c; c++)
        if (!is_escaped || mkv_is_letter(*c) || mkv_is_digit(*c) || strchr(".:^*$@!+_?-|", *c))
            putc_unlocked(*c, work->run->out);
        else
            fprintf(work->run->out, "%%%02X", (unsigned char)*c);
}

static size_t length_of(const mkv_call *call) {
    return call->gene.right - call->gene.left;
}

static void write_feature(const finding *work, const mkv_call *call, size_t number) {
    FILE *out = work->run->out;
    const mkv_gene *gene = &call->gene;
    char start[5] = "Edge";
    if (!gene->lacks_start)
        mkv_copy_bases(&work->genome, gene->is_reverse, mkv_start_of(&work->genome, gene), 3,
                       memset(start, 0, sizeof start));
    write_name(work, call->record, true);
    fprintf(out, "\tmarkovia\tCDS\t%zu\t%zu\t%.4f\t%c\t0\tID=", call->first + 1,
            call->first + length_of(call), gene->confidence, "+-"[gene->is_reverse]);
    write_name(work, call->record, true);
    fprintf(out, "_%zu;partial=%d%d;start_type=%s;confidence=%.4f;start_confidence=%.4f;transl_table=%u\n",
            number, gene->is_reverse ? gene->lacks_stop : gene->lacks_start,
            gene->is_reverse ? gene->lacks_start : gene->lacks_stop, start, gene->confidence,
            gene->start_confidence, work->code.number);
}

static void write_gff(const void *results) {
    const finding *work = results;
    FILE *out = work->run->out;
    fputs("##gff-version 3\n", out);
    for (size_t record = 0, i = 0; record < work->genome.n_records; record++) {
        const mkv_record *own = &work->genome.records[record];
        fputs("##sequence-region ", out);
        write_name(work, record, true);
        fprintf(out, " 1 %zu\n", own->length);
        if (own->margin) {
            write_name(work, record, true);
            fprintf(out, "\tmarkovia\tregion\t1\t%zu\t.\t.\t.\tID=", own->length);
            write_name(work, record, true);
            fprintf(out, ":1..%zu;Is_circular=true\n", own->length);
        }
        for (size_t number = 1; i < work->n_calls && work->calls[i].record == record; i++)
            write_feature(work, &work->calls[i], number++);
    }
}

/* A start codon is read as methionine, whichever it is. */
static void write_sequence(const finding *work, const mkv_gene *gene, size_t length, bool translates) {
    size_t start = mkv_start_of(&work->genome, gene);
    for (size_t from = 0; from < length; from += LINE_LENGTH) {
        char line[LINE_LENGTH + 1];
        size_t count = length - from < LINE_LENGTH ? length - from : LINE_LENGTH;
        for (size_t i = from; translates && i < from + count; i++)
            line[i - from] = i == 0 && !gene->lacks_start ? 'M'
                                                          : mkv_residue_at(&work->genome, &work->code,
                                                                           gene->is_reverse, start + 3 * i);
        if (!translates)
            mkv_copy_bases(&work->genome, gene->is_reverse, start + from, count, line);
        line[count] = '\n';
        fwrite_unlocked(line, 1, count + 1, work->run->out);
    }
}

static void write_fasta(const finding *work, bool translates) {
    FILE *out = work->run->out;
    for (size_t i = 0, number = 1; i < work->n_calls; i++) {
        const mkv_call *call = &work->calls[i];
        number = i > 0 && call[-1].record == call->record ? number + 1 : 1;
        putc_unlocked('>', out);
        write_name(work, call->record, false);
        fprintf(out, "_%zu %zu..%zu %c\n", number, call->first + 1, call->first + length_of(call),
                "+-"[call->gene.is_reverse]);
        write_sequence(work, &call->gene,
                       translates ? length_of(call) / 3 - !call->gene.lacks_stop : length_of(call),
                       translates);
    }
}

static void write_proteins(const void *work) {
    write_fasta(work, true);
}

static void write_nucleotides(const void *work) {
    write_fasta(work, false);
}

static void write_model(const void *work) {
    mkv_gene_model_write(((const finding *)work)->model, ((const finding *)work)->run->out);
}

static mkv_status find_model(finding *work) {
    job *run = work->run;
    const settings *given = &run->given;
    mkv_status status = given->model_path ? mkv_gene_model_load(given->model_path, work->model, &run->error)
                                          : mkv_learn_genes(&work->genome, given->code, &run->options,
                                                            work->model, &run->error);
    if (status == MKV_BAD_DATA)
        mkv_error_within(&run->error, "%s", mkv_path_name(given->data_path));
    if (status)
        return status;
    mkv_code_numbered(work->model->code, &work->code);
    if (given->code && given->code != work->code.number)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "the model is for genetic code %u, not %zu",
                        work->code.number, given->code);
    return MKV_OK;
}

/* A gene or two may well differ so much from the rest of their own genome. */
static void warn_of_strange_model(const finding *work) {
    constexpr size_t FEWEST_TO_COMPARE = 5000;
    const mkv_genome *genome = &work->genome;
    if (genome->n_known < FEWEST_TO_COMPARE)
        return;
    double own = (double)genome->n_strong / (double)genome->n_known,
           learnt = mkv_strong_share_of(work->model);
    if (fabs(own - learnt) > FAR_IN_STRONG_SHARE)
        note(
            "warning: this DNA has %.0f%% G and C, and the model's genome had %.0f%%, so genes may be missed "
            "(%s)",
            100 * own, 100 * learnt,
            genome->n_known < MKV_FEWEST_TO_LEARN ? "use the model of a closer relative"
                                                  : "leave out --model to learn from this DNA");
}

static void tell_of_genes(const finding *work) {
    job *run = work->run;
    size_t n_coding = 0, n_circles = 0;
    for (size_t record = 0; record < work->genome.n_records; record++)
        n_circles += work->genome.records[record].margin > 0;
    for (size_t i = 0; i < work->n_calls; i++)
        n_coding += length_of(&work->calls[i]);
    double coding = fmin((double)n_coding / fmax((double)work->genome.n_known, 1), 1);
    note("found %s genes in %s bases, of which %.0f%% code, with genetic code %u",
         count_text(run, work->n_calls), count_text(run, work->genome.n_known), 100 * coding,
         work->code.number);
    if (n_circles > 0)
        note("records taken as circles: %s of %s", count_text(run, n_circles),
             count_text(run, work->genome.n_records));
    if (run->given.model_path)
        warn_of_strange_model(work);
    if (coding < 0.7 && work->genome.n_known >= MKV_FEWEST_TO_LEARN)
        note("warning: bacteria and archaea mostly have over 80%%; this may be another kind of DNA, have "
             "many errors, or need another code or model");
}

static mkv_status find(finding *work) {
    job *run = work->run;
    const settings *given = &run->given;
    const side_output outputs[] = {{given->proteins, write_proteins},
                                   {given->nucleotides, write_nucleotides},
                                   {given->save, write_model}};
    mkv_status status = open_side_outputs(run, outputs, MKV_COUNT_OF(outputs));
    if (status ||
        (status = mkv_genome_read(given->data_path, given->encoding, given->circular, &work->genome,
                                  &run->error)) ||
        (status = find_model(work)) ||
        (status = mkv_call_genes(&work->genome, work->model, &run->options, &work->calls, &work->n_calls,
                                 &run->error)))
        return status;
    tell_of_genes(work);
    return write_outputs(run, outputs, MKV_COUNT_OF(outputs), write_gff, work);
}

mkv_status run_genes(job *run) {
    static finding work;
    work = (finding){run, .model = allocate(run, 1, sizeof(mkv_gene_model))};
    mkv_status status = find(&work);
    mkv_genome_clear(&work.genome);
    free(work.calls);
    return status;
}
