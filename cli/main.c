#include "commands.h"
#include "guard.h"

#include <unistd.h>

constexpr int EXIT_BAD_USAGE = 2;

/* How many of the words, which end with nullptr, begin the command's name: 0, 1 or 2. */
static int count_matches(const command *each, char *const *words) {
    size_t length = strcspn(each->name, " ");
    if (!*words || strlen(*words) != length || strncmp(each->name, *words, length) != 0)
        return 0;
    return each->name[length] && words[1] && strcmp(each->name + length + 1, words[1]) == 0 ? 2 : 1;
}

static const command *command_named(char *const *words) {
    for (const command *each = COMMANDS; each->name; each++)
        if (count_matches(each, words) == (strchr(each->name, ' ') ? 2 : 1))
            return each;
    return nullptr;
}

/* False if the first word names no application. */
static bool print_application(char *const *words, FILE *out) {
    bool is_known = false;
    for (const command *each = COMMANDS; each->name; each++)
        if (count_matches(each, words)) {
            if (!is_known && out == stderr && words[1])
                note("\"%s %s\" is not a command", words[0], words[1]);
            fprintf(out, "%smarkovia %s %s\n         %s\n", is_known ? "       " : "Usage: ", each->name,
                    operands_of(each), each->summary);
            is_known = true;
        }
    return is_known;
}

static bool asks_for_help(const char *word) {
    return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0);
}

/* The library's own budget is ample, unless the threads' together would crowd a small limit. */
static size_t trellis_budget(const job *run) {
    double n_threads =
        run->given.threads ? (double)run->given.threads : (double)sysconf(_SC_NPROCESSORS_ONLN);
    double share = run->memory_limit / 8 / n_threads;
    return share < 64e6 ? (size_t)share : 0;
}

static mkv_status execute(job *run, const command *chosen) {
    const settings *given = &run->given;
    if (check_not_input(run, given->output))
        return MKV_FILE_ERROR;
    if (check_endings(run, chosen))
        return MKV_BAD_ARGUMENT;
    guard_job(run);
    run->options =
        (mkv_options){.threads = given->threads, .progress = show_progress, .memory = trellis_budget(run)};
    run->tracking = (mkv_track_options){run->options,
                                        (mkv_method)given->method,
                                        given->particles,
                                        (mkv_resampling)(given->resampling - (given->resampling > 0)),
                                        given->resample_below,
                                        given->seed,
                                        &WARNINGS};
    mkv_status status = MKV_OK;
    if (chosen->traits & TAKES_MODEL)
        status = load_model(run, given->model_path, false);
    mkv_status (*act)(job *) = run->system ? chosen->run_continuous : chosen->run;
    if (!act)
        return mkv_fail(&run->error, MKV_BAD_ARGUMENT,
                        "%s is for discrete states, and this model's are continuous", chosen->name);
    if (!status && (chosen->traits & (TAKES_MODEL | TAKES_DATA | MAY_STREAM)) == (TAKES_MODEL | TAKES_DATA))
        status = read_data_for_model(run);
    if (!status)
        status = mkv_output_open(chosen->traits & WRITES_RESULT ? given->output : nullptr, &run->output,
                                 &run->error);
    if (status)
        return status;
    run->out = run->output.file;
    status = act(run);
    return status ? status : mkv_output_commit(&run->output, &run->error);
}

static int run_without_command(char *const *words) {
    const char *word = *words, *topic = word ? words[1] : nullptr;
    if (word && (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0)) {
        const char *instruction_set = mkv_instruction_set();
        printf("markovia %s (%s)\n", MKV_VERSION,
               instruction_set ? instruction_set : "MARKOVIA_ISA is not valid");
        return EXIT_SUCCESS;
    }
    if (asks_for_help(word)) {
        if (command_named(words + 1))
            print_help(command_named(words + 1), stdout);
        else if (!print_application(words + 1, stdout))
            print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (print_application(words, asks_for_help(topic) ? stdout : stderr))
        return asks_for_help(topic) ? EXIT_SUCCESS : EXIT_BAD_USAGE;
    if (word && strcmp(word, "manual") == 0) {
        print_manual(stdout);
        return EXIT_SUCCESS;
    }
    if (word && strcmp(word, "completion") == 0) {
        if (print_completion(topic, stdout))
            return EXIT_SUCCESS;
        note("completion needs a shell: bash, zsh or fish");
        return EXIT_BAD_USAGE;
    }
    if (word)
        note("\"%s\" is not a command", word);
    print_overview(stderr);
    return EXIT_BAD_USAGE;
}

int main(int argc, char **argv) {
    const command *chosen = command_named(argv + 1);
    if (!chosen)
        return run_without_command(argv + 1);
    int n_words = count_matches(chosen, argv + 1);
    static job run; /* a signal handler may look at it until the very end */
    mkv_status status = parse_arguments(&run, chosen, argc - n_words, argv + n_words);
    if (!status && run.given.help)
        print_help(chosen, stdout);
    else if (!status)
        status = execute(&run, chosen);
    if (status == MKV_NO_MEMORY)
        fail_for_memory(&run);
    if (status == MKV_BAD_ARGUMENT)
        note("%s (see markovia %s --help)", run.error.message, chosen->name);
    else if (status)
        note("%s", run.error.message);
    job_clear(&run);
    fflush(stdout);
    pass_on_interruption();
    return status == MKV_BAD_ARGUMENT ? EXIT_BAD_USAGE : status ? EXIT_FAILURE : EXIT_SUCCESS;
}
