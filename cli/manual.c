/* The man page, from the tables of commands and options. */
#include "commands.h"

static void write_roff(const char *text, FILE *out) {
    fputs("\\&", out);
    for (; *text; text++) {
        if (*text == '\n')
            fputs("\n\\&", out);
        else if (*text == '-' || *text == '\\' || *text == '\'')
            fputs(*text == '-' ? "\\-" : *text == '\\' ? "\\e" : "\\(aq", out);
        else
            fputc(*text, out);
    }
    fputc('\n', out);
}

static void write_name(const option *about, FILE *out) {
    fputs("\\-\\-", out);
    for (const char *c = about->name; *c; c++)
        fprintf(out, "%s%c", *c == '-' ? "\\" : "", *c);
}

/* These are described once, in a section of their own. */
static void list_reading_options(const command *chosen, FILE *out) {
    bool has_any = false;
    for (const option *about = OPTIONS; about->name; about++)
        if (takes_option(chosen, about) && is_for_reading(about)) {
            fputs(has_any ? ", " : ".PP\nFrom READING FILES: ", out);
            write_name(about, out);
            has_any = true;
        }
    fputs(has_any ? ".\n" : "", out);
}

/* With no command, those for reading. */
static void write_options(const command *chosen, FILE *out) {
    for (const option *about = OPTIONS; about->name; about++) {
        if (chosen ? !takes_option(chosen, about) || is_for_reading(about) : !is_for_reading(about))
            continue;
        fputs(".TP\n\\fB", out);
        if (about->letter)
            fprintf(out, "\\-%c, ", about->letter);
        write_name(about, out);
        fprintf(out, "\\fR%s%s\n", about->argument ? " " : "", about->argument ? about->argument : "");
        write_roff(about->help, out);
    }
}

void print_manual(FILE *out) {
    fputs(".TH MARKOVIA 1 \"\" \"markovia " MKV_VERSION "\"\n.nh\n.ad l\n"
          ".SH NAME\nmarkovia \\- find the hidden states behind noisy observations\n"
          ".SH SYNOPSIS\n.B markovia\nCOMMAND [MODEL] [DATA] [OPTIONS]\n.SH DESCRIPTION\n"
          "markovia fits hidden Markov models, and uses them to score, decode and forecast.\n"
          "MODEL is a JSON file, except that an application may have a kind of its own.\n",
          out);
    write_roff(ABOUT_DATA, out);
    fputs(".SH COMMANDS\n", out);
    for (const command *each = COMMANDS; each->name; each++) {
        fprintf(out, ".SS %s %s: %s\n", each->name, operands_of(each), each->summary);
        write_roff(each->details, out);
        write_options(each, out);
        list_reading_options(each, out);
        fputs(".PP\nExample:\n.RS\n", out);
        write_roff(each->example, out);
        fputs(".RE\n", out);
    }
    fputs(".SH READING FILES\nThese are needed only where a file could be read in two ways.\n", out);
    write_options(nullptr, out);
    fputs(".SH EXIT STATUS\n0 when done, 1 for bad input or a failure, and 2 for bad usage.\n"
          ".SH ENVIRONMENT\n.TP\n.B MARKOVIA_ISA\nbaseline, avx2 or avx512 caps the instruction set.\n"
          ".TP\n.B NO_COLOR\nturns off colour in the terminal.\n",
          out);
}
