#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_HELPERS = 63 };

typedef struct Queue {
    ParallelTask *task;
    void *context;
    int64_t count;
    atomic_int_fast64_t next;
} Queue;

static void *drain(void *argument) {
    Queue *queue = argument;
    for (int64_t index; (index = atomic_fetch_add(&queue->next, 1)) < queue->count;) {
        queue->task(queue->context, index);
    }
    return NULL;
}

void parallel_for(int jobs, int64_t count, ParallelTask *task, void *context) {
    Queue queue = {.task = task, .context = context, .count = count};
    pthread_t helpers[MAX_HELPERS];
    int started = 0;
    /* A thread that cannot start only leaves more to the others. */
    while (started < MAX_HELPERS && started + 1 < jobs && started + 1 < count &&
           pthread_create(&helpers[started], NULL, drain, &queue) == 0) {
        ++started;
    }
    drain(&queue);
    while (started > 0) {
        pthread_join(helpers[--started], NULL);
    }
}
