/* Streams and events. Work is done as it is submitted, so a stream is always idle, and an event
 * holds the host's time. */
#include "api/state.h"

#include <stdlib.h>
#include <time.h>

/* NULL, hipStreamLegacy and hipStreamPerThread. */
enum { BUILT_IN_STREAMS = 3 };

struct sim_stream {
    unsigned flags;
};

struct sim_event {
    _Atomic int64_t recorded_ns; /* 0 until it is recorded */
};

bool sim_stream_check(hipStream_t stream) {
    return (uintptr_t)stream < BUILT_IN_STREAMS || sim_handle_check(SIM_HANDLE_STREAM, stream);
}

static void *create(sim_handle kind, size_t bytes) {
    void *handle = calloc(1, bytes);
    if (handle ? sim_handle_add(kind, handle) : sim_fail_memory(sim_api_error())) {
        return handle;
    }
    free(handle);
    return NULL;
}

static hipError_t destroy(sim_handle kind, void *handle) {
    const bool live = sim_handle_remove(kind, handle);
    if (live) {
        free(handle);
    }
    return sim_api_finish(live);
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
    if (!stream) {
        return SIM_REFUSE_NULL(stream);
    }
    *stream = create(SIM_HANDLE_STREAM, sizeof **stream);
    if (*stream) {
        (*stream)->flags = flags;
    }
    return sim_api_finish(*stream != NULL);
}

hipError_t hipStreamCreate(hipStream_t *stream) {
    return hipStreamCreateWithFlags(stream, 0);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    return destroy(SIM_HANDLE_STREAM, stream);
}

hipError_t hipStreamQuery(hipStream_t stream) {
    return sim_api_finish(sim_stream_check(stream));
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    return hipStreamQuery(stream);
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    (void)flags;
    return sim_api_finish(sim_stream_check(stream) && sim_handle_check(SIM_HANDLE_EVENT, event));
}

hipError_t hipEventCreate(hipEvent_t *event) {
    if (!event) {
        return SIM_REFUSE_NULL(event);
    }
    *event = create(SIM_HANDLE_EVENT, sizeof **event);
    return sim_api_finish(*event != NULL);
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
    (void)flags;
    return hipEventCreate(event);
}

hipError_t hipEventDestroy(hipEvent_t event) {
    return destroy(SIM_HANDLE_EVENT, event);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    if (!sim_stream_check(stream) || !sim_handle_check(SIM_HANDLE_EVENT, event)) {
        return sim_api_finish(false);
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    event->recorded_ns = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
    return hipSuccess;
}

hipError_t hipEventQuery(hipEvent_t event) {
    return sim_api_finish(sim_handle_check(SIM_HANDLE_EVENT, event));
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    return hipEventQuery(event);
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop) {
    if (!milliseconds) {
        return SIM_REFUSE_NULL(milliseconds);
    }
    if (!sim_handle_check(SIM_HANDLE_EVENT, start) || !sim_handle_check(SIM_HANDLE_EVENT, stop)) {
        return sim_api_finish(false);
    }
    if (!start->recorded_ns || !stop->recorded_ns) {
        return sim_api_refuse(hipErrorInvalidHandle, "an event has not been recorded");
    }
    *milliseconds = (float)((double)(stop->recorded_ns - start->recorded_ns) * 1e-6);
    return hipSuccess;
}
