
#include "base/error.h"
#include "base/memory.h"

#include <markovia/parallel.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

/* Starting and joining a thread costs tens of microseconds. */
constexpr double NANOSECONDS_WORTH_A_THREAD = 150e3;

typedef struct {
    mkv_task task;
    void *context;
    size_t n_items;
    atomic_size_t next_item, next_worker;
    atomic_bool stopped;
} loop;

static void take_items(loop *shared, size_t worker) {
    while (!shared->stopped) {
        size_t item = shared->next_item++;
        if (item >= shared->n_items)
            return;
        if (!shared->task(shared->context, item, worker))
            shared->stopped = true;
    }
}

static void *help(void *argument) {
    loop *shared = argument;
    take_items(shared, ++shared->next_worker);
    return nullptr;
}

bool mkv_parallel_for(size_t n_items, size_t n_workers, mkv_task task, void *context) {
    loop shared = {.task = task, .context = context, .n_items = n_items};
    pthread_t helpers[MKV_MAX_THREADS];
    size_t n_helpers = 0, wanted = mkv_smaller(mkv_smaller(n_workers, n_items), MKV_MAX_THREADS);
    /* A thread that cannot start only leaves more for the others. */
    while (n_helpers + 1 < wanted && pthread_create(&helpers[n_helpers], nullptr, help, &shared) == 0)
        n_helpers++;
    take_items(&shared, 0);
    for (size_t i = 0; i < n_helpers; i++)
        pthread_join(helpers[i], nullptr);
    return !shared.stopped;
}

static size_t usable_cores() {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

size_t mkv_workers_for(size_t wanted, double nanoseconds) {
    double worthwhile = nanoseconds / NANOSECONDS_WORTH_A_THREAD;
    if (worthwhile < 2)
        return 1;
    return mkv_smaller(wanted ? wanted : usable_cores(),
                       worthwhile < MKV_MAX_THREADS ? (size_t)worthwhile : MKV_MAX_THREADS);
}

typedef struct {
    mkv_failing_task task;
    void *context;
    const mkv_options *options;
    size_t n_items, failed_item;
    mkv_error error;
    pthread_mutex_t lock;
} failing_loop;

static bool try_item(void *context, size_t item, size_t worker) {
    failing_loop *shared = context;
    const mkv_options *options = shared->options;
    mkv_error own;
    bool goes_on = worker > 0 || !options || !options->progress ||
                   options->progress(options->context, (double)item / (double)shared->n_items);
    if (!(goes_on ? shared->task(shared->context, item, worker, &own) : mkv_cancelled(&own)))
        return true;
    pthread_mutex_lock(&shared->lock);
    if (item < shared->failed_item) {
        shared->failed_item = item;
        shared->error = own;
    }
    pthread_mutex_unlock(&shared->lock);
    return false;
}

mkv_status mkv_run_tasks(size_t n_items, double nanoseconds, const mkv_options *options,
                         mkv_failing_task task, void *context, mkv_error *error) {
    failing_loop shared = {task, context, options, n_items, MKV_NOWHERE, .lock = PTHREAD_MUTEX_INITIALIZER};
    size_t n_workers = mkv_workers_for(options ? options->threads : 0, nanoseconds * (double)n_items);
    if (!mkv_parallel_for(n_items, n_workers, try_item, &shared) && error)
        *error = shared.error;
    return shared.error.status;
}

mkv_options mkv_default_options() {
    return (mkv_options){};
}
