#include "guard.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* `timeout` and some shells deliver one request twice. */
constexpr int ECHO_MILLISECONDS = 500;

static const job *guarded;
static atomic_bool is_deferring;
static atomic_int interruption;
static atomic_llong interrupted_at;

static void die_by(int number) {
    for (size_t i = 0; guarded && i <= MOST_SIDE_OUTPUTS; i++) {
        const char *temporary = (i ? guarded->side_outputs[i - 1] : guarded->output).temporary;
        if (temporary)
            unlink(temporary);
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    long long now = clock.tv_sec * 1000LL + clock.tv_nsec / 1000000;
    if (is_deferring && !interruption) {
        interrupted_at = now;
        interruption = number;
    } else if (!interruption || (number != SIGPIPE && now - interrupted_at > ECHO_MILLISECONDS)) {
        die_by(number);
    }
}

void defer_interruptions(bool defers) {
    is_deferring = defers;
}

bool was_interrupted() {
    return interruption != 0;
}

void pass_on_interruption() {
    if (interruption)
        die_by(interruption);
}

/* A signal that the caller ignores, as nohup does, stays ignored. Passing a limit on the size of files then
 * makes a write fail, like a full disk. */
static void catch_signals() {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        if (sigaction(numbers[i], nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
                      nullptr);
    }
    signal(SIGXFSZ, SIG_IGN);
}

/* Otherwise an output file could take the place of a closed standard error, and get its notes. Writes to the
 * stand-in still fail. */
static void fill_closed_streams() {
    int descriptor;
    while ((descriptor = open("/dev/null", O_RDONLY)) >= 0 && descriptor <= STDERR_FILENO)
        continue;
    if (descriptor >= 0)
        close(descriptor);
}

static double machine_memory() {
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    char text[32] = "";
    int container = open("/sys/fs/cgroup/memory.max", O_RDONLY);
    if (container >= 0 && read(container, text, sizeof text - 1) > 0 && strtod(text, nullptr) > 0)
        bytes = fmin(bytes, strtod(text, nullptr));
    if (container >= 0)
        close(container);
    return bytes;
}

/* Linux grants more than it has, and then kills. Under a limit, a request for too much fails at once. The
 * sanitizers map more than any machine holds. */
static void cap_memory(job *run) {
    struct rlimit limit;
    run->memory_limit = run->given.memory > 0 ? run->given.memory : machine_memory();
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        run->memory_limit = fmin(run->memory_limit, (double)limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) != 0)
        return;
    run->memory_limit = fmin(run->memory_limit, (double)limit.rlim_cur);
#ifndef MKV_SANITIZED
    limit.rlim_cur = (rlim_t)fmin(run->memory_limit, 1e18);
    setrlimit(RLIMIT_DATA, &limit);
#endif
}

void guard_job(job *run) {
    guarded = run;
    fill_closed_streams();
    catch_signals();
    cap_memory(run);
}
