/* A parallel loop whose threads are joined before it returns, so a process may fork between calls. */
#ifndef MARKOVIA_PARALLEL_H
#define MARKOVIA_PARALLEL_H

#include <markovia/common.h>

constexpr int MKV_MAX_THREADS = 64;

/* Does one item. Worker 0 is the calling thread. Returning false stops the loop early. */
typedef bool (*mkv_task)(void *context, size_t item, size_t worker);

/* Runs items 0 to n_items - 1 on at most n_workers threads. False if a task stopped the loop. */
MKV_API bool mkv_parallel_for(size_t n_items, size_t n_workers, mkv_task task, void *context);

/* How many threads to give a job of about this many nanoseconds; `wanted` is 0 for all cores. */
MKV_API size_t mkv_workers_for(size_t wanted, double nanoseconds);

/* Does one item, or fails with an error of its own. */
typedef mkv_status (*mkv_failing_task)(void *context, size_t item, size_t worker, mkv_error *error);

/* The same loop for items of about this many nanoseconds each, with the options' threads and progress. It
 * stops at a failure, and gives that of the earliest item. */
MKV_API mkv_status mkv_run_tasks(size_t n_items, double nanoseconds, const mkv_options *options,
                                 mkv_failing_task task, void *context, mkv_error *error);

#endif
