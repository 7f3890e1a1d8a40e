#include "device/stopwatch.h"

#include "base/progress.h"

#include <stdlib.h>

/* With no flags, the stream stays in order with the copies, which use the default one. */
ckrt_status stopwatch_open(Device *device) {
    return DEVICE_CALL(device, create_stream, &device->stream, 0);
}

void stopwatch_close(Device *device) {
    if (device->stream && !device->lost) {
        DEVICE_CALL(device, destroy_stream, device->stream);
    }
    device->stream = NULL;
}

static ckrt_status capture_graph(Device *device, Enqueue *enqueue, void *context, int launches,
                                 void **graph) {
    ckrt_status status = DEVICE_CALL(device, begin_capture, device->stream, DRIVER_CAPTURE_RELAXED);
    if (status != CKRT_OK) {
        return status;
    }
    for (int i = 0; status == CKRT_OK && i < launches; ++i) {
        status = enqueue(context, i);
    }
    if (status == CKRT_OK) {
        return DEVICE_CALL(device, end_capture, device->stream, graph);
    }
    /* Unchecked, so that the first failure's sentence stays. */
    device->driver.end_capture(device->stream, graph);
    return status;
}

ckrt_status stopwatch_capture(Device *device, Enqueue *enqueue, void *context, int launches,
                              Runner *runner) {
    void *graph = NULL;
    runner->launches = launches;
    ckrt_status status = capture_graph(device, enqueue, context, launches, &graph);
    if (status == CKRT_OK) {
        status = DEVICE_CALL(device, instantiate, &runner->replay, graph, 0);
    }
    if (graph) {
        DEVICE_CALL(device, destroy_graph, graph);
    }
    for (size_t i = 0; status == CKRT_OK && i < COUNT_OF(runner->events); ++i) {
        status = DEVICE_CALL(device, create_event, &runner->events[i], 0);
    }
    return status;
}

void stopwatch_release(Device *device, Runner *runner) {
    for (size_t i = 0; i < COUNT_OF(runner->events); ++i) {
        if (runner->events[i] && !device->lost) {
            DEVICE_CALL(device, destroy_event, runner->events[i]);
        }
        runner->events[i] = NULL;
    }
    if (runner->replay && !device->lost) {
        DEVICE_CALL(device, destroy_replay, runner->replay);
    }
    runner->replay = NULL;
}

static ckrt_status enqueue_timed(Device *device, const Runner *runner) {
    ckrt_status status = DEVICE_CALL(device, record, runner->events[0], device->stream);
    if (status == CKRT_OK) {
        status = DEVICE_CALL(device, replay, runner->replay, device->stream);
    }
    return status != CKRT_OK ? status
                             : DEVICE_CALL(device, record, runner->events[1], device->stream);
}

/* An untimed replay goes first, so that the host is ahead of the GPU when the first timed one
 * starts. The order rotates from round to round. */
static ckrt_status run_round(Device *device, Runner *const *runners, size_t count, int round) {
    ckrt_status status =
        DEVICE_CALL(device, replay, runners[(size_t)round % count]->replay, device->stream);
    for (size_t i = 1; status == CKRT_OK && i <= count; ++i) {
        status = enqueue_timed(device, runners[((size_t)round + i) % count]);
    }
    if (status == CKRT_OK) {
        status = device_finish(device);
    }
    for (size_t i = 0; status == CKRT_OK && i < count; ++i) {
        Runner *runner = runners[i];
        float ms = 0;
        status = DEVICE_CALL(device, elapsed_ms, &ms, runner->events[0], runner->events[1]);
        runner->times_us[round] = 1e3 * ms / runner->launches;
    }
    return status;
}

static int compare_times(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static void summarize(Runner *runner, int rounds) {
    double *times = runner->times_us;
    qsort(times, (size_t)rounds, sizeof *times, compare_times);
    runner->median_us = (times[(rounds - 1) / 2] + times[rounds / 2]) / 2;
    runner->spread = (times[rounds - 1 - rounds / 4] - times[rounds / 4]) / runner->median_us;
}

ckrt_status stopwatch_compare(Device *device, Runner *const *runners, size_t count, int rounds,
                              double seconds) {
    if (count == 0) {
        return CKRT_OK;
    }
    const double end = progress_clock() + seconds;
    /* This one warms up, and the next overwrites its times. */
    ckrt_status status = run_round(device, runners, count, 0);
    int done = 0;
    while (status == CKRT_OK && done < STOPWATCH_MOST_ROUNDS &&
           (done < rounds || progress_clock() < end)) {
        status = run_round(device, runners, count, done++);
    }
    for (size_t i = 0; status == CKRT_OK && i < count; ++i) {
        summarize(runners[i], done);
    }
    return status;
}
