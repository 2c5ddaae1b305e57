/* The shells' completions, from the tables of commands and options. */
#include "commands.h"
#include "io/common.h"

/* An argument with bars lists its values. Those in capitals stand for something else. */
static void write_values(const option *about, FILE *out) {
    for (const char *value = about->argument; value && strchr(about->argument, '|') && *value;) {
        int length = (int)strcspn(value, "|");
        if (*value >= 'a' && *value <= 'z')
            fprintf(out, "%.*s ", length, value);
        value += length + (value[length] != '\0');
    }
}

static bool takes_file(const option *about) {
    return about->argument && mkv_is_one_of(about->argument, strlen(about->argument), "FILE|MODEL|FOLDER");
}

/* Within single quotes, on one line, and free of what zsh reads in a description. */
static void write_description(const char *text, FILE *out) {
    for (; *text; text++)
        if (!strchr("'[]:\\", *text))
            fputc(*text == '\n' ? ' ' : *text, out);
}

static int first_word_length(const command *each) {
    return (int)strcspn(each->name, " ");
}

/* An application's verb, or nothing. */
static const char *verb_of(const command *each) {
    return each->name + first_word_length(each) + (strchr(each->name, ' ') != nullptr);
}

static bool has_new_first_word(const command *each) {
    return each == COMMANDS || strncmp(each[-1].name, each->name, (size_t)first_word_length(each) + 1) != 0;
}

/* A case for the shell, with a branch that lists the verbs of each application. */
static void write_verbs(const char *opening, const char *closing, FILE *out) {
    for (const command *each = COMMANDS; each->name; each++) {
        if (*verb_of(each) && has_new_first_word(each))
            fprintf(out, "        %.*s) %s", first_word_length(each), each->name, opening);
        if (*verb_of(each))
            fprintf(out, "%s %s", verb_of(each),
                    !each[1].name || has_new_first_word(each + 1) ? closing : "");
    }
}

static void print_bash(FILE *out) {
    fputs("_markovia() {\n    local word=${COMP_WORDS[COMP_CWORD]} words=\n    if ((COMP_CWORD == 1)); "
          "then\n        words='",
          out);
    for (const command *each = COMMANDS; each->name; each++)
        if (has_new_first_word(each))
            fprintf(out, "%.*s ", first_word_length(each), each->name);
    fputs("'\n    elif [[ $word == -* ]]; then\n        case \"${COMP_WORDS[1]} ${COMP_WORDS[2]} \" in\n",
          out);
    for (const command *each = COMMANDS; each->name; each++) {
        fprintf(out, "        '%s '*) words='", each->name);
        for (const option *about = OPTIONS; about->name; about++)
            if (takes_option(each, about))
                fprintf(out, "--%s ", about->name);
        fputs("' ;;\n", out);
    }
    fputs("        esac\n    elif ((COMP_CWORD == 2)); then\n        case ${COMP_WORDS[1]} in\n", out);
    write_verbs("words='", "' ;;\n", out);
    fputs("        esac\n    else\n"
          "        case \"${COMP_WORDS[1]} ${COMP_WORDS[2]} ${COMP_WORDS[COMP_CWORD - 1]}\" in\n",
          out);
    for (const command *each = COMMANDS; each->name; each++)
        for (const option *about = OPTIONS; about->name; about++)
            if (takes_option(each, about) && about->argument && strchr(about->argument, '|')) {
                fprintf(out, "        '%s '*--%s) words='", each->name, about->name);
                write_values(about, out);
                fputs("' ;;\n", out);
            }
    fputs("        esac\n    fi\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
          "complete -o default -F _markovia markovia\n",
          out);
}

static void print_zsh(FILE *out) {
    fputs("#compdef markovia\nif ((CURRENT == 2)); then\n    local -a commands=(\n", out);
    for (const command *each = COMMANDS; each->name; each++) {
        if (!has_new_first_word(each))
            continue;
        fprintf(out, "        '%.*s:", first_word_length(each), each->name);
        write_description(each->summary, out);
        fputs("'\n", out);
    }
    fputs("    )\n    _describe command commands\n    return\nfi\nif ((CURRENT == 3)); then\n    case "
          "$words[2] in\n",
          out);
    write_verbs("compadd ", "; return ;;\n", out);
    fputs("    esac\nfi\nshift words\n((CURRENT--))\ncase \"$words[1] $words[2] \" in\n", out);
    for (const command *each = COMMANDS; each->name; each++) {
        fprintf(out, "'%s '*) _arguments", each->name);
        for (const option *about = OPTIONS; about->name; about++) {
            if (!takes_option(each, about))
                continue;
            fprintf(out, " \\\n    '*--%s[", about->name);
            write_description(about->help, out);
            fputs(!about->argument ? "]" : takes_file(about) ? "]:file:_files" : "]:value:(", out);
            write_values(about, out);
            fputs(about->argument && !takes_file(about) ? ")'" : "'", out);
        }
        fputs(" \\\n    '*:file:_files' ;;\n", out);
    }
    fputs("esac\n", out);
}

static void print_fish(FILE *out) {
    for (const command *each = COMMANDS; each->name; each++) {
        int length = first_word_length(each);
        if (has_new_first_word(each) && *verb_of(each))
            fprintf(out, "complete -c markovia -n __fish_use_subcommand -f -a %.*s\n", length, each->name);
        if (*verb_of(each))
            fprintf(out, "complete -c markovia -n 'test (commandline -opc)[-1] = %.*s' -f -a %s -d '", length,
                    each->name, verb_of(each));
        else
            fprintf(out, "complete -c markovia -n __fish_use_subcommand -f -a %s -d '", each->name);
        write_description(each->summary, out);
        fputs("'\n", out);
        for (const option *about = OPTIONS; about->name; about++) {
            if (!takes_option(each, about))
                continue;
            fprintf(out,
                    "complete -c markovia -n '__fish_seen_subcommand_from %.*s; and "
                    "__fish_seen_subcommand_from %s' -l %s %s-d '",
                    length, each->name, *verb_of(each) ? verb_of(each) : each->name, about->name,
                    !about->argument    ? ""
                    : takes_file(about) ? "-r "
                                        : "-x ");
            write_description(about->help, out);
            fputs("' -a '", out);
            write_values(about, out);
            fputs("'\n", out);
        }
    }
}

bool print_completion(const char *shell, FILE *out) {
    static const struct {
        const char *name;
        void (*print)(FILE *out);
    } shells[] = {{"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};
    for (size_t i = 0; shell && i < sizeof shells / sizeof *shells; i++)
        if (strcmp(shell, shells[i].name) == 0) {
            shells[i].print(out);
            return true;
        }
    return false;
}
