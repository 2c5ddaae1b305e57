#include "commands.h"

constexpr int HELP_COLUMN = 28;

void print_overview(FILE *out) {
    fputs("markovia finds the hidden states behind noisy observations.\n\n"
          "Usage: markovia COMMAND [ARGUMENTS]\n\n",
          out);
    for (const command *each = COMMANDS; each->name; each++)
        fprintf(out, "  %-19s %s\n", each->name, each->summary);
    fprintf(out,
            "\nExample:\n  %s\n\nmarkovia COMMAND --help says more. markovia --version prints the version,\n"
            "markovia manual the man page, and markovia completion bash|zsh|fish a script for that shell.\n",
            COMMANDS[0].example);
}

static void print_option(const option *about, FILE *out) {
    int width = about->letter ? fprintf(out, "  -%c, ", about->letter) : fprintf(out, "      ");
    width += fprintf(out, "--%s %s", about->name, about->argument ? about->argument : "");
    if (width >= HELP_COLUMN) {
        fputc('\n', out);
        width = 0;
    }
    for (const char *line = about->help; *line; width = 0) {
        int length = (int)strcspn(line, "\n");
        fprintf(out, "%*s%.*s\n", HELP_COLUMN - width, "", length, line);
        line += length + (line[length] != '\0');
    }
}

const char ABOUT_DATA[] =
    "DATA is a table, plain text or FASTA, which may be gzipped, or - for standard input.\n"
    "Rows are taken in time order. An empty cell or NA is a missing value.";

const char *operands_of(const command *chosen) {
    if (chosen->operands)
        return chosen->operands;
    return !(chosen->traits & TAKES_DATA) ? "MODEL" : chosen->traits & TAKES_MODEL ? "MODEL DATA" : "DATA";
}

static void print_options(const command *chosen, bool for_reading, FILE *out) {
    for (const option *about = OPTIONS; about->name; about++)
        if ((about->traits & chosen->traits) && is_for_reading(about) == for_reading)
            print_option(about, out);
}

void print_help(const command *chosen, FILE *out) {
    fprintf(out, "markovia %s: %s\n\nUsage: markovia %s %s [OPTIONS]\n\n%s\n", chosen->name, chosen->summary,
            chosen->name, operands_of(chosen), chosen->details);
    if (chosen->traits & TAKES_DATA)
        fprintf(out, "\n%s\n", ABOUT_DATA);
    if (chosen->operands)
        fputs("\nA file of text may be gzipped, or - for standard input.\n", out);
    fputs("\nOptions:\n", out);
    print_options(chosen, false, out);
    if (chosen->traits & (READS_TABLES | MATCHES | SPEECH))
        fputs("\nFor a file that could be read in two ways:\n", out);
    print_options(chosen, true, out);
    fprintf(out, "\nExample:\n  %s\n", chosen->example);
}
