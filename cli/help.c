#include "commands.h"

enum { HELP_COLUMN = 28 };

void print_overview(FILE *out) {
    fputs("markovia finds the hidden states behind noisy observations.\n\n"
          "Usage: markovia COMMAND [ARGUMENTS]\n\n",
          out);
    for (const command *each = COMMANDS; each->name; each++)
        fprintf(out, "  %-11s %s\n", each->name, each->summary);
    fprintf(out,
            "\nExample:\n  %s\n\nmarkovia COMMAND --help says more. markovia --version prints the version.\n",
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

void print_help(const command *chosen, FILE *out) {
    fprintf(out, "markovia %s: %s\n\nUsage: markovia %s%s%s [OPTIONS]\n\n%s\n", chosen->name, chosen->summary,
            chosen->name, chosen->traits & TAKES_MODEL ? " MODEL" : "",
            chosen->traits & TAKES_DATA ? " DATA" : "", chosen->details);
    if (chosen->traits & TAKES_DATA)
        fputs("\nDATA is a table with a header (CSV or TSV, plain or gzipped), or - for standard input.\n"
              "An empty cell or NA is a missing value.\n",
              out);
    fputs("\nOptions:\n", out);
    for (const option *about = OPTIONS; about->name; about++)
        if (about->traits & chosen->traits)
            print_option(about, out);
    fprintf(out, "\nExample:\n  %s\n", chosen->example);
}
