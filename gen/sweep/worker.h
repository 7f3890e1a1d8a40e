/* A worker process: it holds one target's device, and examines the units that it is sent.
 *
 * It reads the index of a unit, as a uint64_t, and writes messages with these members:
 *   arch, conditions   once, first: the device and the compiler, or why the target is skipped
 *   compiled           for each kernel, since the timeout is for one
 *   entry              the unit's figures, once it is compiled
 *   waiting            for the GPU, which no timeout limits
 *   next               the case that it begins, as it is to be reported if the worker dies
 *   case               that case's result
 *   done, lost         the whole entry; and whether the GPU is lost, in which case it ends
 */
#ifndef SWEEP_WORKER_H
#define SWEEP_WORKER_H

#include "sweep/sweep.h"

typedef struct Worker {
    const SweepRequest *request;
    const ArchWork *work;
    DeviceChoice choice;
    int socket;
    /* A file that all workers share, or -1. It holds an int, the threads that each may use now, and
     * whoever holds its lock may use the GPU. */
    int board;
    const ckrt_compiler *compiler;
    Device device;
} Worker;

/* This suits child_start(), with a Worker as the context. */
void worker_main(void *context, int socket);

/* What follows is for examine.c. */

void worker_send_entry(const Worker *worker, const char *key, const Entry *entry, bool lost);
void worker_send_case(const Worker *worker, const char *key, const CaseReport *test);
/* This suits BuildRequest's `compiled`, with the worker as the listener. */
void worker_send_compiled(const void *worker);

/* A few workers at a time may have much memory, beside any number that share the rest. */
typedef enum GpuUse { GPU_SHARED, GPU_MUCH_MEMORY, GPU_ALONE } GpuUse;
/* Waits for the GPU, if the device is one, and keeps it until the next call or the unit's end. */
void worker_lock_gpu(const Worker *worker, GpuUse use);
/* This worker's share of the processors, which cksim is told too. */
int worker_threads(const Worker *worker);

/* Does one unit, and sends `done`. False if the GPU is lost. */
bool worker_examine(const Worker *worker, size_t index);

/* The part of that for a layer's own unit, on an open device. `command` repeats the unit. */
Status worker_examine_layer(const Worker *worker, const ContextRequest *request,
                            DeviceContext *context, uint32_t operation, Entry *entry,
                            const char *command);

/* The command that repeats a whole unit. */
const char *worker_command(Arena *arena, const SweepRequest *request, const char *arch,
                           bool simulated, const Entry *entry);

#endif
