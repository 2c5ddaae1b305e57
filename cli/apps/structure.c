#include "apps.h"

#include "../digits.h"
#include "../print.h"
#include "apps/structure/structure.h"

constexpr int BLOCK_RESIDUES = 1 << 18;
constexpr int PROBABILITY_DIGITS = 4;

typedef struct {
    job *run;
    mkv_labeller *model;
    mkv_fasta fasta;
    mkv_proteins proteins;
    double *probabilities;
    size_t capacity;
} folding;

static mkv_status run_with(job *run, mkv_status (*act)(folding *work)) {
    static folding work;
    work = (folding){run};
    mkv_status status = act(&work);
    mkv_fasta_close(&work.fasta);
    mkv_proteins_clear(&work.proteins);
    mkv_labeller_free(work.model);
    return status;
}

static mkv_status train(folding *work) {
    job *run = work->run;
    const settings *given = &run->given;
    mkv_status status = open_model_output(run);
    if (status ||
        (status = mkv_read_structures(given->data_path, given->encoding, &work->proteins, &run->error)) ||
        (status = mkv_structure_train(&work->proteins, &run->options, given->seed, given->passes,
                                      run->output.file, &run->error)) ||
        (status = close_model_output(run)))
        return status;
    fprintf(run->out, "Learnt from %zu residues in %zu proteins.\n", work->proteins.n_residues,
            work->proteins.n_proteins);
    return MKV_OK;
}

static mkv_status predict_block(folding *work) {
    job *run = work->run;
    reserve(run, &work->probabilities, &work->capacity, work->proteins.n_residues + 1,
            MKV_N_STRUCTURES * sizeof(double));
    return mkv_structure_predict(work->model, &work->proteins, &(mkv_options){run->options.threads},
                                 work->probabilities, &run->error);
}

static void write_residue(const folding *work, const char *id, size_t first, size_t place) {
    FILE *out = work->run->out;
    const double *probabilities = work->probabilities + (first + place) * MKV_N_STRUCTURES;
    char digits[DIGITS_SIZE];
    mkv_csv_write_cell(id, out);
    csv_real(work->run, (double)place + 1);
    const char letters[] = {',', work->proteins.residues[first + place], ',',
                            MKV_STRUCTURES[mkv_likeliest_structure(probabilities)]};
    fwrite_unlocked(letters, 1, sizeof letters, out);
    for (size_t label = 0; label < MKV_N_STRUCTURES; label++) {
        putc_unlocked(',', out);
        fwrite_unlocked(digits, 1, format_digits(probabilities[label], PROBABILITY_DIGITS, digits), out);
    }
    putc_unlocked('\n', out);
}

static void write_block(const folding *work) {
    const mkv_proteins *proteins = &work->proteins;
    FILE *out = work->run->out;
    char *title = proteins->titles;
    for (size_t p = 0, first = 0; p < proteins->n_proteins; first += proteins->lengths[p++]) {
        char *next_title = title + strlen(title) + 1;
        if (work->run->given.probabilities) {
            title += strspn(title, " \t");
            title[strcspn(title, " \t")] = '\0';
            for (size_t place = 0; place < proteins->lengths[p]; place++)
                write_residue(work, title, first, place);
        } else {
            fprintf(out, ">%s\n", title);
            for (size_t i = first; i < first + proteins->lengths[p]; i++)
                putc_unlocked(
                    MKV_STRUCTURES[mkv_likeliest_structure(work->probabilities + i * MKV_N_STRUCTURES)], out);
            putc_unlocked('\n', out);
        }
        title = next_title;
    }
}

static mkv_status predict(folding *work) {
    job *run = work->run;
    mkv_status status = mkv_structure_load(run->given.model_path, &work->model, &run->error);
    if (!status)
        status =
            mkv_fasta_open(&work->fasta, run->given.data_path, run->given.encoding, "proteins", &run->error);
    for (bool is_first = true; !status && !work->fasta.has_ended && !ferror(run->out); is_first = false) {
        if ((status = mkv_read_proteins(&work->fasta, BLOCK_RESIDUES, &work->proteins, &run->error)) ||
            (status = predict_block(work)))
            break;
        if (is_first && run->given.probabilities)
            fputs("id,position,residue,state,p_H,p_E,p_C\n", run->out);
        write_block(work);
    }
    return status;
}

static mkv_status evaluate(folding *work) {
    job *run = work->run;
    const mkv_proteins *proteins = &work->proteins;
    mkv_status status = mkv_structure_load(run->given.model_path, &work->model, &run->error);
    if (status ||
        (status =
             mkv_read_structures(run->given.data_path, run->given.encoding, &work->proteins, &run->error)) ||
        (status = predict_block(work)))
        return status;
    confusion found = confusion_new(run, (const char *[]){"H", "E", "C"}, MKV_N_STRUCTURES);
    for (size_t i = 0; i < proteins->n_residues; i++)
        if (proteins->labels[i] != MKV_NOWHERE)
            found.counts[proteins->labels[i] * MKV_N_STRUCTURES +
                         mkv_likeliest_structure(work->probabilities + i * MKV_N_STRUCTURES)]++;
    share all = share_right(&found);
    if (run->given.json) {
        fprintf(run->out,
                "{\"proteins\": %zu, \"residues\": %zu, \"q3\": %s, \"states\": ", proteins->n_proteins,
                all.n_all, share_json(run, all));
        print_confusion_as_json(run, &found);
        fputs("}\n", run->out);
    } else {
        fprintf(run->out, "Q3: %s of %zu residues in %zu proteins are right.\n", share_text(run, all),
                all.n_all, proteins->n_proteins);
        print_confusion(run, &found);
    }
    return MKV_OK;
}

mkv_status run_structure_train(job *run) {
    return run_with(run, train);
}

mkv_status run_structure_predict(job *run) {
    return run_with(run, predict);
}

mkv_status run_structure_evaluate(job *run) {
    return run_with(run, evaluate);
}
