/* Shares tasks among threads that live only for the call, so a process may fork between calls. */
#pragma once

#include <stddef.h>

enum {
    BNP_MOST_THREADS = 256
};

/* `worker` is below the number of threads, and no two tasks have the same one at once. */
typedef void bnp_task(const void *context, size_t task, size_t worker);

/* Runs each task once, in any order. If threads cannot be started, the caller's does their work. */
void bnp_parallel_for(size_t n_threads, size_t n_tasks, bnp_task *run, const void *context);
