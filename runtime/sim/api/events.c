/* An event holds the host's time and a point among the streams, or a point in a capture. */
#include "api/work.h"

#include <stdlib.h>
#include <time.h>

struct sim_event {
    unsigned flags;
    int64_t recorded_ns; /* 0 until it is recorded */
    sim_clock reached;
    sim_capture_point point;
};

/* Guards the contents of every event. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool read_event(hipEvent_t event, struct sim_event *copy) {
    if (!sim_handle_check(SIM_HANDLE_EVENT, event)) {
        return false;
    }
    pthread_mutex_lock(&lock);
    *copy = *event;
    pthread_mutex_unlock(&lock);
    return true;
}

static bool read_finished(hipEvent_t event, struct sim_event *copy) {
    return read_event(event, copy) &&
           (!copy->point.capture ||
            sim_fail(sim_api_error(), hipErrorCapturedEvent,
                     "the event was last recorded in a capture, so it only orders streams there"));
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
    if (!event) {
        return SIM_REFUSE_NULL(event);
    }
    *event = sim_handle_create(SIM_HANDLE_EVENT, sizeof **event);
    if (*event) {
        (*event)->flags = flags;
    }
    return sim_api_finish(*event != NULL);
}

hipError_t hipEventCreate(hipEvent_t *event) {
    return hipEventCreateWithFlags(event, 0);
}

hipError_t hipEventDestroy(hipEvent_t event) {
    const bool live = sim_handle_remove(SIM_HANDLE_EVENT, event);
    if (live) {
        free(event);
    }
    return sim_api_finish(live);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    sim_capture_point point;
    if (!sim_handle_check(SIM_HANDLE_EVENT, event) || !sim_stream_resolve(&stream) ||
        !sim_capture_record(stream, &point)) {
        return sim_api_finish(false);
    }
    sim_clock reached = {0};
    if (!point.capture) {
        sim_order_record(stream, &reached);
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    pthread_mutex_lock(&lock);
    event->recorded_ns = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
    event->reached = reached;
    event->point = point;
    pthread_mutex_unlock(&lock);
    return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    (void)flags;
    struct sim_event copy;
    if (!sim_stream_resolve(&stream) || !read_event(event, &copy) ||
        !sim_capture_wait(stream, &copy.point)) {
        return sim_api_finish(false);
    }
    sim_order_wait(stream, &copy.reached);
    return hipSuccess;
}

hipError_t hipEventQuery(hipEvent_t event) {
    struct sim_event copy;
    if (!read_finished(event, &copy)) {
        return sim_api_finish(false);
    }
    sim_order_finish(&copy.reached);
    return sim_api_finish(sim_take_fault());
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    return hipEventQuery(event);
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop) {
    if (!milliseconds) {
        return SIM_REFUSE_NULL(milliseconds);
    }
    struct sim_event first;
    struct sim_event last;
    if (!read_finished(start, &first) || !read_finished(stop, &last)) {
        return sim_api_finish(false);
    }
    if (!first.recorded_ns || !last.recorded_ns) {
        return sim_api_refuse(hipErrorInvalidHandle, "an event has not been recorded");
    }
    if ((first.flags | last.flags) & hipEventDisableTiming) {
        return sim_api_refuse(hipErrorInvalidHandle, "an event has hipEventDisableTiming");
    }
    *milliseconds = (float)((double)(last.recorded_ns - first.recorded_ns) * 1e-6);
    return hipSuccess;
}
