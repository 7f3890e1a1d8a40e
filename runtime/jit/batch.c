/* Compiles many kernels on a few threads. */
#include "jit/compiler.h"

#include <pthread.h>
#include <stdlib.h>

/* hipRTC and NVRTC run on these threads, and recurse deeply. */
enum { WORKER_STACK_BYTES = 16 << 20 };

typedef struct ckrt_queue {
    const ckrt_batch *batch;
    pthread_mutex_t lock;
    size_t next;
} ckrt_queue;

static void do_job(ckrt_job *job, const ckrt_cache *cache) {
    job->cached = ckrt_cache_find(cache, job->compiler, job->source, &job->object);
    if (job->cached) {
        return;
    }
    job->status = ckrt_compile(job->compiler, job->name, job->source, &job->object);
    if (job->status == CKRT_OK) {
        job->store_error = ckrt_cache_store(cache, job->compiler, job->source, &job->object);
    }
}

static void *work_through(void *argument) {
    ckrt_queue *queue = argument;
    const ckrt_batch *batch = queue->batch;
    pthread_mutex_lock(&queue->lock);
    while (queue->next < batch->count) {
        ckrt_job *job = &batch->jobs[queue->next++];
        pthread_mutex_unlock(&queue->lock);
        do_job(job, batch->cache);
        pthread_mutex_lock(&queue->lock);
        if (job->status != CKRT_OK && !batch->keeps_going) {
            queue->next = batch->count;
        }
        if (batch->finished != NULL) {
            batch->finished(job, batch->context);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

/* The caller's thread works too, so threads that cannot start only cost time. */
void ckrt_compile_all(const ckrt_batch *batch) {
    ckrt_queue queue = {.batch = batch};
    pthread_mutex_init(&queue.lock, NULL);
    size_t wanted = batch->threads > 1 ? (size_t)batch->threads : 1;
    wanted = wanted < batch->count ? wanted : batch->count;
    pthread_t *helpers = wanted > 1 ? calloc(wanted - 1, sizeof *helpers) : NULL;

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    size_t started = 0;
    while (helpers != NULL && started + 1 < wanted &&
           pthread_create(&helpers[started], &attributes, work_through, &queue) == 0) {
        ++started;
    }
    pthread_attr_destroy(&attributes);

    work_through(&queue);
    for (size_t i = 0; i < started; ++i) {
        pthread_join(helpers[i], NULL);
    }
    free(helpers);
    pthread_mutex_destroy(&queue.lock);
}
