/* The formats that each output can have, and the names that would promise another. */
#include "commands.h"
#include "io/common.h"

#define FASTA_ENDINGS "fasta|fa|faa|fna|ffn|afa"

/* Any other ending, such as .txt, promises nothing. Nor does that of an application's model, which only
 * markovia reads. */
static const char WELL_KNOWN[] = "csv|tsv|xls|ods|json|jsonl|ndjson|xml|yaml|yml|html|htm|pdf|docx|png|jpg|"
                                 "jpeg|svg|dot|gv|npy|npz|pkl|pickle|"
                                 "h5|mat|rds|feather|sqlite|geojson|gpx|kml|gpkg|shp|a2m|sto|gff|gff3|gtf|"
                                 "gbk|gb|bed|conllu|ctm|textgrid|srt|"
                                 "vtt|" FASTA_ENDINGS;

typedef struct {
    const char *commands, *option, *path;
    const char *format, *endings; /* the first ending is the one to suggest */
    const char *flag;             /* that chooses this format, if one must */
    bool is_chosen;
} writer;

/* What follows the last point, before any .gz. */
static const char *ending_of(job *run, const char *path) {
    char *name = formatted(run, "%s", path);
    if (mkv_has_ending(name, "gz"))
        *strrchr(name, '.') = '\0';
    return strrchr(name, '.') ? strrchr(name, '.') + 1 : "";
}

static bool is_listed(const char *text, const char *words) {
    return mkv_is_one_of(text, strlen(text), words);
}

/* The first row that holds for the option of this name. */
static const writer *writer_for(const writer *writers, const command *chosen, const char *name) {
    for (const writer *each = writers; each->commands; each++)
        if (is_listed(chosen->name, each->commands) && strcmp(each->option, name) == 0 &&
            (!each->flag || each->is_chosen))
            return each;
    return nullptr;
}

static mkv_status refuse(job *run, const writer *writers, const command *chosen, const writer *used) {
    const char *ending = ending_of(run, used->path), *other_way = "";
    for (const writer *each = writers; each->commands && !*other_way; each++)
        if (is_listed(chosen->name, each->commands) && is_listed(ending, each->endings) &&
            (each->flag || strcmp(each->option, used->option) != 0))
            other_way =
                formatted(run, "; %s writes %s", each->flag ? each->flag : each->option, each->format);
    return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "%s: %s %s writes %s, not .%s: end the name in .%.*s%s",
                    used->path, chosen->name, used->flag ? used->flag : used->option, used->format, ending,
                    (int)strcspn(used->endings, "|"), used->endings, other_way);
}

mkv_status check_endings(job *run, const command *chosen) {
    const settings *given = &run->given;
    const char *output = given->output;
    const writer writers[] = {
        {"score|decode|paths|parameters|show|tag evaluate|structure evaluate|speech evaluate", "-o", output,
         "JSON", "json", "--json", given->json},
        {"show", "-o", output, "a graph for dot", "dot|gv", "--graphviz", given->graphviz},
        {"explain", "-o", output, "HTML", "html|htm", "--html", given->html},
        {"structure predict", "-o", output, "CSV", "csv", "--probabilities", given->probabilities},
        {"profile align", "-o", output, "Stockholm", "sto", "--format stockholm", given->format == 1},
        {"profile align", "-o", output, "FASTA", FASTA_ENDINGS "|a2m", "--format fasta or a2m",
         given->format > 1},
        {"fit", "-o", output, "the model as JSON", "json"},
        {"decode|filter|smooth|paths|moves|residuals|parameters|forecast|sample|match", "-o", output, "CSV",
         "csv"},
        {"score|tag evaluate|structure evaluate|speech evaluate|profile search", "-o", output, "plain text",
         "txt"},
        {"show", "-o", output, "plain text, JSON or a graph for dot", "txt|dot|gv"},
        {"explain", "-o", output, "plain text or HTML", "txt|html"},
        {"report", "-o", output, "HTML", "html|htm"},
        {"tag apply", "-o", output, "CoNLL-U", "conllu|tsv"},
        {"structure predict", "-o", output, "FASTA", FASTA_ENDINGS},
        {"genes", "-o", output, "GFF3", "gff|gff3|tsv"},
        {"genes", "--proteins", given->proteins, "proteins as FASTA", "faa|fasta|fa"},
        {"genes", "--nucleotides", given->nucleotides, "bases as FASTA", "fna|ffn|fasta|fa"},
        {"profile build", "-o", output, "HMMER3 text", "hmm"},
        /* Scripts that were written for hmmsearch often call these .tsv. */
        {"profile search", "--tblout", given->profile.hit_table, "a table in HMMER's layout", "tbl|tsv"},
        {"profile search", "--domtblout", given->profile.domain_table, "a table in HMMER's layout",
         "tbl|tsv"},
        {"profile align", "-o", output, "Stockholm, FASTA or A2M", "sto|fasta|fa|afa|a2m"},
        {"speech recognize", "-o", output, "TSV", "tsv"},
        {"speech align", "-o", output, "CTM", "ctm"},
        {"speech align", "--phones", given->speech.phone_times, "CTM", "ctm"},
        {"match", "--route", given->route, "CSV", "csv"},
        {"match", "--geojson", given->geojson, "GeoJSON", "geojson|json"},
        {"match", "--map", given->map, "HTML", "html|htm"},
        {},
    };
    for (const writer *each = writers; each->commands; each++) {
        if (!each->path || each != writer_for(writers, chosen, each->option))
            continue;
        const char *ending = ending_of(run, each->path);
        if (is_listed(ending, WELL_KNOWN) && !is_listed(ending, each->endings))
            return refuse(run, writers, chosen, each);
    }
    return MKV_OK;
}
