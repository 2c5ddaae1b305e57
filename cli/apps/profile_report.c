/* The hits for a person, laid out as hmmsearch's users know them. */
#include "profile.h"

#include <ctype.h>
#include <limits.h>

constexpr int PAGE_WIDTH = 120;

/* The lines of an alignment, after those of the profile's marks. */
enum { CONSENSUS_LINE, AGREEMENT_LINE, TARGET_LINE, CONFIDENCE_LINE, N_LINES };

typedef struct {
    job *run;
    const mkv_finds *finds;
    const char *name; /* of the profile */
    char *text;       /* [MKV_N_MARKS + N_LINES][width] */
    size_t capacity, width;
} report;

static char *line_of(const report *page, size_t line) {
    return page->text + (line + MKV_N_MARKS) * page->width;
}

/* Either may be MKV_NOWHERE. */
static void render_column(const report *page, const mkv_domain *domain, size_t column, size_t node,
                          size_t position) {
    const mkv_match_state *match = node == MKV_NOWHERE ? nullptr : &page->finds->hmm->matches[node];
    for (size_t mark = 0; mark < MKV_N_MARKS; mark++)
        page->text[mark * page->width + column] = match ? match->marks[mark] : '.';
    char consensus = page->text[MKV_CONSENSUS * page->width + column], letter = '-', agreement = ' ';
    if (position != MKV_NOWHERE) {
        uint8_t code = domain->codes[position];
        letter = (char)(match ? MKV_RESIDUES[code] : tolower(MKV_RESIDUES[code]));
        if (match && code < MKV_N_AMINO && match->emissions[code] > MKV_BACKGROUND[code])
            agreement = '+';
    }
    line_of(page, CONSENSUS_LINE)[column] = consensus;
    line_of(page, AGREEMENT_LINE)[column] =
        (char)(toupper((unsigned char)consensus) == letter ? consensus : agreement);
    line_of(page, TARGET_LINE)[column] = letter;
    line_of(page, CONFIDENCE_LINE)[column] =
        (char)(position == MKV_NOWHERE ? '.' : domain->confidence[position]);
}

/* Returns the number of columns. */
static size_t render_alignment(report *page, const mkv_domain *domain) {
    page->width = domain->aligned.end - domain->aligned.first + domain->nodes.end - domain->nodes.first;
    reserve(page->run, &page->text, &page->capacity, (MKV_N_MARKS + N_LINES) * page->width, 1);
    size_t column = 0, position = 0, node = domain->nodes.first;
    for (const mkv_run *run = domain->runs; run < domain->runs + domain->n_runs; run++) {
        while (position < run->position)
            render_column(page, domain, column++, MKV_NOWHERE, position++);
        while (node < run->node)
            render_column(page, domain, column++, node++, MKV_NOWHERE);
        while (node < run->node + run->length)
            render_column(page, domain, column++, node++, position++);
    }
    return column;
}

static size_t count_other_than(const char *text, size_t length, char blank) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += text[i] != blank;
    return count;
}

static void write_alignment(report *page, const mkv_hit *hit, const mkv_domain *domain) {
    FILE *out = page->run->out;
    size_t n_columns = render_alignment(page, domain), node = domain->nodes.first,
           position = domain->aligned.first;
    const char *name = printable(page->run, hit->name);
    int names = (int)(strlen(name) > strlen(page->name) ? strlen(name) : strlen(page->name)),
        digits = snprintf(nullptr, 0, "%zu",
                          domain->aligned.end > domain->nodes.end ? domain->aligned.end : domain->nodes.end),
        margin = names + digits + 3, room = PAGE_WIDTH - margin - digits - 2;
    room = page->run->given.profile.is_wide ? INT_MAX : room < 40 ? 40 : room;
    for (size_t first = 0; first < n_columns; first += (size_t)room) {
        int width = n_columns - first < (size_t)room ? (int)(n_columns - first) : room;
        for (size_t mark = MKV_N_MARKS - 1; mark > MKV_CONSENSUS; mark--)
            if (page->finds->hmm->has_marks[mark])
                fprintf(out, "%*s %.*s %s\n", margin, "", width, page->text + mark * page->width + first,
                        MKV_MARK_NAMES[mark]);
        const char *consensus = line_of(page, CONSENSUS_LINE) + first,
                   *target = line_of(page, TARGET_LINE) + first;
        size_t n_nodes = count_other_than(consensus, (size_t)width, '.'),
               n_residues = count_other_than(target, (size_t)width, '-');
        fprintf(out, "  %*s %*zu %.*s %-*zu\n%*s %.*s\n", names, page->name, digits, node + 1, width,
                consensus, digits, node + n_nodes, margin, "", width, line_of(page, AGREEMENT_LINE) + first);
        if (n_residues > 0)
            fprintf(out, "  %*s %*zu %.*s %-*zu\n", names, name, digits, position + 1, width, target, digits,
                    position + n_residues);
        else
            fprintf(out, "  %*s %*s %.*s -\n", names, name, digits, "-", width, target);
        fprintf(out, "%*s %.*s PP\n\n", margin, "", width, line_of(page, CONFIDENCE_LINE) + first);
        node += n_nodes;
        position += n_residues;
    }
}

/* A bracket shows that it reaches that end of the whole. */
static void write_range(mkv_range range, size_t length, FILE *out) {
    fprintf(out, " %7zu %7zu %c%c", range.first + 1, range.end, range.first == 0 ? '[' : '.',
            range.end == length ? ']' : '.');
}

static void write_domains(report *page, const mkv_hit *hit) {
    job *run = page->run;
    const mkv_finds *finds = page->finds;
    const mkv_domain *end = hit->domains + hit->n_domains;
    fprintf(run->out, ">> %s  %s\n", printable(run, hit->name),
            printable(run, mkv_description_after(hit->name)));
    fputs(hit->n_reported == 0
              ? "   [No individual domains that satisfy reporting thresholds (although model did)]\n"
              : "   #    score  bias  c-Evalue  i-Evalue hmmfrom  hmm to    alifrom  ali to    envfrom  env "
                "to     acc\n"
                " ---   ------ ----- --------- --------- ------- -------    ------- -------    ------- "
                "-------    ----\n",
          run->out);
    size_t number = 0;
    for (const mkv_domain *domain = hit->domains; domain < end; domain++) {
        if (!domain->is_reported)
            continue;
        fprintf(run->out, " %3zu %c %6.1f %5.1f %9.2g %9.2g", ++number, domain->is_included ? '!' : '?',
                domain->score, domain->bias, conditional_e_value_of(finds, domain->score),
                e_value_of(finds, domain->score));
        write_range(domain->nodes, finds->hmm->n_nodes, run->out);
        write_range(domain->aligned, hit->length, run->out);
        write_range(domain->envelope, hit->length, run->out);
        fprintf(run->out, " %4.2f\n", domain->accuracy);
    }
    fputs(number > 0 && hit->domains->runs ? "\n  Alignments for each domain:\n" : "\n", run->out);
    number = 0;
    for (const mkv_domain *domain = hit->domains; domain < end; domain++) {
        if (!domain->is_reported || !domain->runs)
            continue;
        fprintf(run->out, "  == domain %zu  score: %.1f bits;  conditional E-value: %.2g\n", ++number,
                domain->score, conditional_e_value_of(finds, domain->score));
        write_alignment(page, hit, domain);
    }
}

static void write_ranking(const report *page) {
    job *run = page->run;
    const mkv_finds *finds = page->finds;
    int width = name_width(finds, 8), room = run->given.profile.is_wide     ? INT_MAX
                                             : PAGE_WIDTH - 61 - width < 32 ? 32
                                                                            : PAGE_WIDTH - 61 - width;
    fprintf(run->out,
            "Scores for complete sequences (score includes all domains):\n"
            "   --- full sequence ---   --- best 1 domain ---    -#dom-\n"
            "    E-value  score  bias    E-value  score  bias    exp  N  %-*s Description\n"
            "    ------- ------ -----    ------- ------ -----   ---- --  %-*s -----------\n",
            width, "Sequence", width, "--------");
    for (size_t i = 0; i < finds->n_hits; i++) {
        const mkv_hit *hit = &finds->hits[i];
        const mkv_domain *best = &hit->domains[hit->best_domain];
        const char *description = printable(run, mkv_description_after(hit->name));
        if (!hit->is_included && (i == 0 || hit[-1].is_included))
            fputs("  ------ inclusion threshold ------\n", run->out);
        fprintf(run->out, "  %9.2g %6.1f %5.1f  %9.2g %6.1f %5.1f  %5.1f %2zu  %-*s  %.*s\n",
                e_value_of(finds, hit->score), hit->score, hit->bias, e_value_of(finds, best->score),
                best->score, best->bias, hit->n_expected, hit->n_reported, width, printable(run, hit->name),
                mkv_length_that_fits(description, (size_t)room), description);
    }
    if (finds->n_hits == 0)
        fputs("\n   [No hits detected that satisfy reporting thresholds]\n", run->out);
}

static void write_statistics(const profile_job *work, const mkv_finds *finds) {
    static const char *const labels[MKV_N_FILTERS] = {
        "MSV filter:", "bias filter:", "Vit filter:", "Fwd filter:"};
    FILE *out = work->run->out;
    double n_entries = (double)work->database.n_entries;
    fprintf(out,
            "\n\nInternal pipeline statistics summary:\n-------------------------------------\n"
            "Query model(s):              %15d  (%zu nodes)\nTarget sequences:            %15zu  (%zu "
            "residues searched)\n",
            1, finds->hmm->n_nodes, work->database.n_entries, work->database.n_residues);
    for (size_t filter = 0; filter < MKV_N_FILTERS; filter++) {
        double rate = work->options.comparison.pass_rates[filter ? filter - 1 : 0];
        fprintf(out, "Passed %-21s %15zu  (%.6g); expected %.1f (%.6g)\n", labels[filter],
                finds->n_passed[filter], (double)finds->n_passed[filter] / n_entries, rate * n_entries, rate);
    }
    fprintf(out, "Initial search space (Z):    %15.0f\nDomain search space  (domZ): %15.0f\n//\n",
            finds->n_targets, finds->n_domain_targets);
}

void write_hit_report(const void *results) {
    const profile_job *work = results;
    job *run = work->run;
    report page = {run};
    for (page.finds = work->results.finds; page.finds < work->results.finds + work->results.count;
         page.finds++) {
        const mkv_heading *heading = &page.finds->hmm->heading;
        page.name =
            printable(run, run->given.profile.prefers_accessions && heading->accession ? heading->accession
                                                                                       : heading->name);
        fprintf(run->out, "Query:       %s  [M=%zu]\n", printable(run, heading->name),
                page.finds->hmm->n_nodes);
        if (heading->accession)
            fprintf(run->out, "Accession:   %s\n", printable(run, heading->accession));
        if (heading->description)
            fprintf(run->out, "Description: %s\n", printable(run, heading->description));
        write_ranking(&page);
        fprintf(run->out, "\n\nDomain annotation for each sequence%s:\n",
                run->given.profile.omits_alignments ? "" : " (and alignments)");
        for (size_t i = 0; i < page.finds->n_hits; i++)
            write_domains(&page, &page.finds->hits[i]);
        write_statistics(work, page.finds);
    }
    fputs("[ok]\n", run->out);
}
