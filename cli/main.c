#include "commands.h"
#include "guard.h"

#include <unistd.h>

constexpr int EXIT_BAD_USAGE = 2;

static const command *command_named(const char *name) {
    for (const command *each = COMMANDS; name && each->name; each++)
        if (strcmp(each->name, name) == 0)
            return each;
    return nullptr;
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

static int run_without_command(const char *word, const char *topic) {
    if (word && (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0)) {
        const char *instruction_set = mkv_instruction_set();
        printf("markovia %s (%s)\n", MKV_VERSION,
               instruction_set ? instruction_set : "MARKOVIA_ISA is not valid");
        return EXIT_SUCCESS;
    }
    if (word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)) {
        if (command_named(topic))
            print_help(command_named(topic), stdout);
        else
            print_overview(stdout);
        return EXIT_SUCCESS;
    }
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
    const command *chosen = command_named(argc > 1 ? argv[1] : nullptr);
    if (!chosen)
        return run_without_command(argc > 1 ? argv[1] : nullptr, argc > 2 ? argv[2] : nullptr);
    static job run; /* a signal handler may look at it until the very end */
    mkv_status status = parse_arguments(&run, chosen, argc - 1, argv + 1);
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
