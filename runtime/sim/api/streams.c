/* Work is done as it is submitted, so a stream is always idle. */
#include "api/work.h"

#include <stdio.h>
#include <stdlib.h>

enum { PER_THREAD_STREAM = 2, LEAST_PRIORITY = 1, GREATEST_PRIORITY = -1 };

static pthread_mutex_t fault_lock = PTHREAD_MUTEX_INITIALIZER;
static sim_error fault;

void sim_defer_fault(void) {
    pthread_mutex_lock(&fault_lock);
    if (fault.status == hipSuccess) {
        fault = *sim_api_error();
    }
    pthread_mutex_unlock(&fault_lock);
}

bool sim_take_fault(void) {
    pthread_mutex_lock(&fault_lock);
    const bool clean = fault.status == hipSuccess;
    if (!clean) {
        *sim_api_error() = fault;
        fault.status = hipSuccess;
    }
    pthread_mutex_unlock(&fault_lock);
    return clean;
}

bool sim_stream_resolve(hipStream_t *stream) {
    static _Thread_local struct sim_stream own = {.name = {"a thread's own stream"}};
    if ((uintptr_t)*stream > PER_THREAD_STREAM) {
        return sim_handle_check(SIM_HANDLE_STREAM, *stream);
    }
    *stream = (uintptr_t)*stream == PER_THREAD_STREAM ? &own : NULL;
    return true;
}

bool sim_stream_run(hipStream_t stream, const sim_work *work) {
    sim_task task;
    sim_order_begin(stream, &task);
    return work->run(work, &task);
}

bool sim_stream_submit(hipStream_t stream, const sim_work *work) {
    bool captured = false;
    return sim_stream_resolve(&stream) && sim_capture_offer(stream, work, &captured) &&
           (captured || sim_stream_run(stream, work));
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority) {
    if (!stream) {
        return SIM_REFUSE_NULL(stream);
    }
    if (flags > hipStreamNonBlocking) {
        return sim_api_refuse(hipErrorInvalidValue, "there is no stream flag 0x%x", flags);
    }
    *stream = sim_handle_create(SIM_HANDLE_STREAM, sizeof **stream);
    if (*stream) {
        static atomic_uint created;
        **stream = (struct sim_stream){flags, .priority = (priority > 0) - (priority < 0)};
        snprintf((*stream)->name.text, sizeof(*stream)->name.text, "stream %u", ++created);
    }
    return sim_api_finish(*stream != NULL);
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
    return hipStreamCreateWithPriority(stream, flags, 0);
}

hipError_t hipStreamCreate(hipStream_t *stream) {
    return hipStreamCreateWithFlags(stream, 0);
}

/* HIP may wait for the stream here, so it counts as doing so. */
hipError_t hipStreamDestroy(hipStream_t stream) {
    const bool destroyed = (!stream || sim_capture_allows_waiting(stream, __func__)) &&
                           sim_handle_remove(SIM_HANDLE_STREAM, stream);
    if (destroyed) {
        sim_order_finish_stream(stream);
        sim_order_release(stream);
        free(stream);
    }
    return sim_api_finish(destroyed);
}

hipError_t hipDeviceGetStreamPriorityRange(int *least, int *greatest) {
    if (least) {
        *least = LEAST_PRIORITY;
    }
    if (greatest) {
        *greatest = GREATEST_PRIORITY;
    }
    return hipSuccess;
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned *flags) {
    if (!flags) {
        return SIM_REFUSE_NULL(flags);
    }
    const bool live = sim_stream_resolve(&stream);
    *flags = live && stream ? stream->flags : 0;
    return sim_api_finish(live);
}

hipError_t hipStreamGetPriority(hipStream_t stream, int *priority) {
    if (!priority) {
        return SIM_REFUSE_NULL(priority);
    }
    const bool live = sim_stream_resolve(&stream);
    *priority = live && stream ? stream->priority : 0;
    return sim_api_finish(live);
}

static hipError_t wait_for(hipStream_t stream, const char *call) {
    if (!sim_stream_resolve(&stream) || !sim_capture_allows_waiting(stream, call)) {
        return sim_api_finish(false);
    }
    sim_order_finish_stream(stream);
    return sim_api_finish(sim_take_fault());
}

hipError_t hipStreamQuery(hipStream_t stream) {
    return wait_for(stream, __func__);
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    return wait_for(stream, __func__);
}

/* A host function can tell the program that its stream has come this far. */
static bool run_call(const sim_work *work, const sim_task *task) {
    sim_order_finish(&task->after);
    work->call.function(work->call.data);
    return true;
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void *data) {
    return function ? sim_api_finish(sim_stream_submit(
                          stream, &(sim_work){.run = run_call, .call = {function, data}}))
                    : SIM_REFUSE_NULL(function);
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *data,
                                unsigned flags) {
    if (!callback || flags) {
        return sim_api_refuse(hipErrorInvalidValue, "%s needs a callback and no flags", __func__);
    }
    hipStream_t resolved = stream;
    const bool allowed =
        sim_stream_resolve(&resolved) && sim_capture_allows_waiting(resolved, __func__);
    if (allowed) {
        sim_order_finish_stream(resolved);
        callback(stream, hipSuccess, data);
    }
    return sim_api_finish(allowed);
}
