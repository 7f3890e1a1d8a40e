/* Independent tasks, spread over threads. */
#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include <stdint.h>

typedef void ParallelTask(void *context, int64_t index);

/* Runs tasks 0 to count - 1 on at most `jobs` threads, the caller's among them. */
void parallel_for(int jobs, int64_t count, ParallelTask *task, void *context);

#endif
