/* Parsing a command line by the option table. */
#include "commands.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <strings.h>

/* getopt_long returns this plus an option's place in the table. */
constexpr int FIRST_CODE = 256;

static mkv_status refuse(job *run, const option *about, const char *text, const char *wanted) {
    return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--%s takes %s, not \"%s\"", about->name, wanted, text);
}

static mkv_status store_choice(job *run, const option *about, const char *text, void *field) {
    char *choices = formatted(run, "%s", about->argument);
    size_t place = 1;
    for (const char *choice; (choice = strsep(&choices, "|")); place++) {
        if (strcasecmp(choice, text) != 0)
            continue;
        if (about->kind == CHOICE)
            *(const char **)field = choice;
        else
            *(size_t *)field = place;
        return MKV_OK;
    }
    return refuse(run, about, text, about->argument);
}

static mkv_status store_count(job *run, const option *about, const char *text, size_t *field) {
    char *end;
    errno = 0;
    *field = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno || (about->kind == POSITIVE_COUNT && *field == 0))
        return refuse(run, about, text, about->kind == COUNT ? "a whole number" : "a whole number from 1");
    return MKV_OK;
}

static mkv_status store_number(job *run, const option *about, const char *text, double *field) {
    char *end;
    *field = strtod(text, &end);
    if (*end || end == text || !isfinite(*field) || (about->kind == NUMBER && *field < 0) ||
        (about->kind == POSITIVE_NUMBER && *field <= 0))
        return refuse(run, about, text,
                      about->kind == SIGNED_NUMBER ? "a number"
                      : about->kind == NUMBER      ? "a number from 0"
                                                   : "a number above 0");
    return MKV_OK;
}

static mkv_status store_size(job *run, const option *about, const char *text, double *field) {
    static const char units[] = "KMGT";
    char *end;
    *field = strtod(text, &end);
    end += *end == ' ';
    const char *unit = *end ? strchr(units, *end & ~' ') : nullptr;
    bool is_binary = unit && strcasecmp(end + 1, "iB") == 0;
    if (!unit || !(*field > 0 && isfinite(*field)) || (end[1] && !is_binary && strcasecmp(end + 1, "B") != 0))
        return refuse(run, about, text, "a size such as 500M or 8G");
    *field *= pow(is_binary ? 1024 : 1000, (double)(unit - units + 1));
    return MKV_OK;
}

/* The list doubles whenever its length is a power of two. */
static void append(job *run, word_list *list, const char *text) {
    if ((list->count & (list->count - 1)) == 0) {
        const char **items = allocate(run, 2 * list->count + 1, sizeof *items);
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = text;
}

/* A comma within brackets belongs to a name. */
static void append_each(job *run, word_list *list, const char *text) {
    while (*(text += strspn(text, ", "))) {
        int length = 0;
        for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++)
            depth += (text[length] == '[') - (text[length] == ']');
        const char *next = text + length;
        while (text[length - 1] == ' ')
            length--;
        append(run, list, formatted(run, "%.*s", length, text));
        text = next;
    }
}

static mkv_status store(job *run, const option *about, const char *text) {
    void *field = (char *)&run->given + about->offset;
    if (about->traits & (DISCRETE | CONTINUOUS))
        *(about->traits & DISCRETE ? &run->given.discrete_option : &run->given.continuous_option) =
            about->name;
    switch (about->kind) {
    case FLAG:
        *(bool *)field = true;
        return MKV_OK;
    case TEXT:
        *(const char **)field = text;
        return MKV_OK;
    case TEXTS:
        append(run, field, text);
        return MKV_OK;
    case TEXT_LIST:
        append_each(run, field, text);
        return MKV_OK;
    case CHOICE:
    case NUMBERED_CHOICE:
        return store_choice(run, about, text, field);
    case NUMBER:
    case POSITIVE_NUMBER:
    case SIGNED_NUMBER:
        return store_number(run, about, text, field);
    case SIZE:
        return store_size(run, about, text, field);
    default:
        return store_count(run, about, text, field);
    }
}

static const option *option_for(const command *chosen, int code) {
    for (const option *about = OPTIONS; about->name; about++)
        if (takes_option(chosen, about) && (code == about->letter || code == FIRST_CODE + (about - OPTIONS)))
            return about;
    return nullptr;
}

static mkv_status parse_options(job *run, const command *chosen, int n_arguments, char **arguments) {
    size_t n_options = 0;
    while (OPTIONS[n_options].name)
        n_options++;
    struct option *names = allocate(run, n_options + 1, sizeof *names), *name = names;
    char *letters = allocate(run, n_options + 1, 2), *letter = stpcpy(letters, ":");
    for (const option *about = OPTIONS; about->name; about++) {
        if (!takes_option(chosen, about))
            continue;
        *name++ =
            (struct option){about->name, about->kind != FLAG, nullptr, FIRST_CODE + (int)(about - OPTIONS)};
        if (about->letter)
            letter = stpcpy(letter, (char[]){about->letter, about->kind == FLAG ? '\0' : ':', '\0'});
    }
    mkv_status status = MKV_OK;
    for (int code; !status && (code = getopt_long(n_arguments, arguments, letters, names, nullptr)) != -1;) {
        const option *about = option_for(chosen, code);
        const char *typed =
            optopt > 0 && optopt < FIRST_CODE ? formatted(run, "-%c", optopt) : arguments[optind - 1];
        if (about && about->kind == TEXT && optarg == arguments[optind - 1] &&
            strncmp(optarg, "--", 2) == 0 && isalpha((unsigned char)optarg[2]))
            status = mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--%s needs a value, and %s is an option",
                              about->name, optarg);
        else if (about)
            status = store(run, about, optarg);
        else if (code == ':')
            status = mkv_fail(&run->error, MKV_BAD_ARGUMENT, "%s needs a value", typed);
        else
            status = mkv_fail(&run->error, MKV_BAD_ARGUMENT, "%s has no option %s", chosen->name, typed);
    }
    return status;
}

static mkv_status take_operands(job *run, const command *chosen, char **next) {
    settings *given = &run->given;
    if (chosen->operands) {
        bool takes_two = strchr(chosen->operands, ' ');
        if (!next[0] || (takes_two && !next[1]))
            return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "%s needs %s: %s", chosen->name,
                            takes_two ? "two files" : "a file (- for standard input)", chosen->operands);
        given->model_path = takes_two ? *next++ : given->model_path;
        given->data_path = *next++;
    }
    if ((chosen->traits & TAKES_MODEL) && !(given->model_path = *next++))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "%s needs a model file", chosen->name);
    if ((chosen->traits & TAKES_DATA) && !given->observations && !(given->data_path = *next++))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "%s needs %sa data file (- for standard input) or --observations", chosen->name,
                        given->model_path ? "a model file, then " : "");
    given->more_paths = next;
    if (*next && !(chosen->operands && strstr(chosen->operands, "...")))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "\"%s\" is one argument too many%s", *next,
                        chosen->traits & TAKES_DATA ? "; typed data goes after --observations, in quotes"
                        : chosen->traits & (FINDS_GENES | HAS_BUILT_IN) ? "; a model goes after --model"
                                                                        : "");
    return MKV_OK;
}

input_paths inputs_of(const settings *given) {
    return (input_paths){{given->model_path, given->data_path, given->init, given->future,
                          given->covariates_path, given->speech.lexicon, given->speech.language_model}};
}

static size_t count_standard_inputs(const settings *given) {
    input_paths inputs = inputs_of(given);
    size_t count = 0;
    for (size_t i = 0; i < MOST_INPUTS; i++)
        count += inputs.paths[i] && strcmp(inputs.paths[i], "-") == 0;
    return count;
}

mkv_status parse_arguments(job *run, const command *chosen, int n_arguments, char **arguments) {
    settings *given = &run->given;
    *given = default_settings();
    mkv_status status = parse_options(run, chosen, n_arguments, arguments);
    if (status || given->help || (status = take_operands(run, chosen, arguments + optind)))
        return status;
    given->json |= (chosen->traits & (HAS_JSON | WRITES_RESULT)) == (HAS_JSON | WRITES_RESULT) &&
                   output_ends_in(run, ".json");
    if (count_standard_inputs(given) > 1)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "only one file can come from standard input");
    if (given->level > 1 - 1e-12) /* as the library has it */
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "--level takes a probability such as 0.95, up to 1 - 1e-12");
    if (given->json && given->plot && !((chosen->traits & WRITES_RESULT) && has_output_file(run)))
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT, "--json and --plot cannot both go to standard output");
    return MKV_OK;
}
