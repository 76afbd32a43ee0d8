#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    bnp_task *run;
    const void *context;
    size_t n_tasks;
    atomic_size_t next_task, next_worker;
} queue;

static void *work_through(void *argument)
{
    queue *tasks = argument;
    const size_t worker = atomic_fetch_add(&tasks->next_worker, 1);
    for (size_t task = atomic_fetch_add(&tasks->next_task, 1); task < tasks->n_tasks;
         task = atomic_fetch_add(&tasks->next_task, 1)) {
        tasks->run(tasks->context, task, worker);
    }
    return NULL;
}

void bnp_parallel_for(size_t n_threads, size_t n_tasks, bnp_task *run, const void *context)
{
    queue tasks = {.run = run, .context = context, .n_tasks = n_tasks};
    pthread_t helpers[BNP_MOST_THREADS];
    size_t n_helpers = 0;
    while (n_helpers + 1 < n_threads && n_helpers + 1 < n_tasks && n_helpers < BNP_MOST_THREADS &&
           pthread_create(&helpers[n_helpers], NULL, work_through, &tasks) == 0) {
        n_helpers++;
    }
    work_through(&tasks);
    for (size_t i = 0; i < n_helpers; i++) {
        pthread_join(helpers[i], NULL);
    }
}
