/* The tables of hits and of domains, in HMMER's layouts. */
#include "profile.h"

int name_width(const mkv_finds *finds, int least) {
    for (size_t i = 0; i < finds->n_hits; i++)
        least = (int)strlen(finds->hits[i].name) > least ? (int)strlen(finds->hits[i].name) : least;
    return least;
}

static const char *or_dash(const profile_job *work, const char *text) {
    return text && *text ? printable(work->run, text) : "-";
}

/* A column's width is its rule's. Those that hold names are wider where they need to be. */
static void write_heading(const profile_job *work, const char *groups, const char *names, const char *rules) {
    int width = name_width(work->results.finds, 20) - 20;
    fprintf(work->run->out, "#%*s%s\n# target name%*s%s\n#%*s%s\n", width, "", groups, width, "", names,
            width, "", rules);
}

/* Scripts look for the last line, to be sure that a table is whole. */
static void write_ending(const profile_job *work) {
    job *run = work->run;
    fprintf(
        run->out,
        "#\n# Program:         markovia profile search\n# Version:         %s\n# Pipeline mode:   SEARCH\n"
        "# Query file:      %s\n# Target file:     %s\n# [ok]\n",
        MKV_VERSION, printable(run, run->given.model_path), printable(run, run->given.data_path));
}

void write_hit_table(const void *results) {
    const profile_job *work = results;
    write_heading(
        work,
        "                                                               --- full sequence ---- "
        "--- best 1 domain ---- --- domain number estimation ----",
        "        accession  query name           accession    E-value  score  bias   E-value  score  bias"
        "   exp reg clu  ov env dom rep inc description of target",
        "------------------- ---------- -------------------- ---------- --------- ------ ----- --------- "
        "------ -----   --- --- --- --- --- --- --- --- ---------------------");
    for (const mkv_finds *finds = work->results.finds; finds < work->results.finds + work->results.count;
         finds++) {
        int width = name_width(finds, 20);
        for (size_t i = 0; i < finds->n_hits; i++) {
            const mkv_hit *hit = &finds->hits[i];
            const mkv_domain *best = &hit->domains[hit->best_domain];
            fprintf(work->run->out,
                    "%-*s %-10s %-20s %-10s %9.2g %6.1f %5.1f %9.2g %6.1f %5.1f %5.1f %3zu %3zu %3zu %3zu "
                    "%3zu %3zu %3zu %s\n",
                    width, or_dash(work, hit->name), "-", or_dash(work, finds->hmm->heading.name),
                    or_dash(work, finds->hmm->heading.accession), e_value_of(finds, hit->score), hit->score,
                    hit->bias, e_value_of(finds, best->score), best->score, best->bias, hit->n_expected,
                    hit->n_regions, hit->n_clustered, hit->n_overlaps, hit->n_domains, hit->n_domains,
                    hit->n_reported, hit->n_included, or_dash(work, mkv_description_after(hit->name)));
        }
    }
    write_ending(work);
}

static void write_domain_rows(const profile_job *work, const mkv_finds *finds, const mkv_hit *hit,
                              int width) {
    size_t number = 0;
    for (const mkv_domain *domain = hit->domains; domain < hit->domains + hit->n_domains; domain++)
        if (domain->is_reported)
            fprintf(work->run->out,
                    "%-*s %-10s %5zu %-20s %-10s %5zu %9.2g %6.1f %5.1f %3zu %3zu %9.2g %9.2g %6.1f %5.1f "
                    "%5zu %5zu %5zu %5zu %5zu %5zu %4.2f %s\n",
                    width, or_dash(work, hit->name), "-", hit->length,
                    or_dash(work, finds->hmm->heading.name), or_dash(work, finds->hmm->heading.accession),
                    finds->hmm->n_nodes, e_value_of(finds, hit->score), hit->score, hit->bias, ++number,
                    hit->n_reported, conditional_e_value_of(finds, domain->score),
                    e_value_of(finds, domain->score), domain->score, domain->bias, domain->nodes.first + 1,
                    domain->nodes.end, domain->aligned.first + 1, domain->aligned.end,
                    domain->envelope.first + 1, domain->envelope.end, domain->accuracy,
                    or_dash(work, mkv_description_after(hit->name)));
}

void write_domain_table(const void *results) {
    const profile_job *work = results;
    write_heading(
        work,
        "                                                                            --- full sequence --- "
        "-------------- this domain -------------   hmm coord   ali coord   env coord",
        "        accession   tlen query name           accession   qlen   E-value  score  bias   #  of  "
        "c-Evalue  i-Evalue  score  bias  from    to  from    to  from    to  acc description of target",
        "------------------- ---------- ----- -------------------- ---------- ----- --------- ------ ----- "
        "--- --- --------- --------- ------ ----- ----- ----- ----- ----- ----- ----- ---- "
        "---------------------");
    for (const mkv_finds *finds = work->results.finds; finds < work->results.finds + work->results.count;
         finds++) {
        int width = name_width(finds, 20);
        for (size_t i = 0; i < finds->n_hits; i++)
            write_domain_rows(work, finds, &finds->hits[i], width);
    }
    write_ending(work);
}
