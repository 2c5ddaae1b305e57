#include "commands.h"

constexpr int HELP_COLUMN = 28;
constexpr int LINE_WIDTH = 100;

/* Fills lines with the words of `text`, each from `indent` on. The first already has `used` characters. */
static void print_wrapped(const char *text, int used, int indent, FILE *out) {
    for (int start = indent; *(text += strspn(text, " \n")); start = used + 1) {
        int length = (int)strcspn(text, " \n");
        if (used >= start || start + length > LINE_WIDTH) {
            fputs(used > 0 ? "\n" : "", out);
            used = 0;
            start = indent;
        }
        used += fprintf(out, "%*s%.*s", start - used, "", length, text);
        text += length;
    }
    fputc('\n', out);
}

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
    print_wrapped(about->help, width, HELP_COLUMN, out);
}

const char ABOUT_DATA[] =
    "DATA is a table, plain text or FASTA, which may be gzipped, or - for standard input. "
    "Rows are taken in time order. An empty cell or NA is a missing value.";

const char *operands_of(const command *chosen) {
    if (chosen->operands)
        return chosen->operands;
    return !(chosen->traits & TAKES_DATA) ? "MODEL" : chosen->traits & TAKES_MODEL ? "MODEL DATA" : "DATA";
}

static void print_options(const command *chosen, bool for_reading, const char *heading, FILE *out) {
    for (const option *about = OPTIONS; about->name; about++)
        if (takes_option(chosen, about) && is_for_reading(about) == for_reading) {
            fputs(heading, out);
            heading = "";
            print_option(about, out);
        }
}

static void print_paragraph(const char *text, FILE *out) {
    fputc('\n', out);
    print_wrapped(text, 0, 0, out);
}

void print_help(const command *chosen, FILE *out) {
    fprintf(out, "markovia %s: %s\n\nUsage: markovia %s %s [OPTIONS]\n", chosen->name, chosen->summary,
            chosen->name, operands_of(chosen));
    print_paragraph(chosen->details, out);
    if (chosen->traits & TAKES_DATA)
        print_paragraph(ABOUT_DATA, out);
    if (chosen->operands)
        print_paragraph("A file of text may be gzipped, or - for standard input.", out);
    print_options(chosen, false, "\nOptions:\n", out);
    print_options(chosen, true, "\nFor a file that could be read in two ways:\n", out);
    fprintf(out, "\nExample:\n  %s\n", chosen->example);
}
