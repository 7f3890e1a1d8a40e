/* The same call must give the same bits. */
#include "base/memory.h"
#include "device/stopwatch.h"
#include "verify/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { STREAMS = 2, LAUNCHES_IN_A_ROW = 2 };

typedef struct Repeater {
    Device *device;
    Trial twin; /* the second stream's operands */
    Trial *trials[STREAMS];
    void *streams[STREAMS];
    Runner runners[STREAMS];
    int launches;         /* in a row, so that one may overlap the last; just one where C is read */
    unsigned char *first; /* C's image */
} Repeater;

static ckrt_status enqueue(void *context, int index) {
    (void)index;
    return trial_enqueue(context);
}

static ckrt_status open_streams(Repeater *repeater) {
    Device *device = repeater->device;
    ckrt_status status = CKRT_OK;
    for (int i = 0; status == CKRT_OK && i < STREAMS; ++i) {
        if ((status = stopwatch_open(device)) == CKRT_OK) {
            repeater->streams[i] = device->stream;
            status = stopwatch_capture(device, enqueue, repeater->trials[i], repeater->launches,
                                       &repeater->runners[i]);
        }
    }
    return status;
}

static ckrt_status enqueue_plainly(const Repeater *repeater, int stream) {
    ckrt_status status = CKRT_OK;
    for (int i = 0; status == CKRT_OK && i < repeater->launches; ++i) {
        status = trial_enqueue(repeater->trials[stream]);
    }
    return status;
}

/* Both streams have their work before either is waited for. */
static ckrt_status run_round(Repeater *repeater, bool replays) {
    Device *device = repeater->device;
    ckrt_status status = CKRT_OK;
    for (int i = 0; status == CKRT_OK && i < STREAMS; ++i) {
        status = stage_reset(&repeater->trials[i]->stage);
    }
    for (int i = 0; status == CKRT_OK && i < STREAMS; ++i) {
        device->stream = repeater->streams[i];
        status = replays == (i == 0)
                     ? DEVICE_CALL(device, replay, repeater->runners[i].replay, device->stream)
                     : enqueue_plainly(repeater, i);
    }
    for (int i = 0; status == CKRT_OK && i < STREAMS; ++i) {
        device->stream = repeater->streams[i];
        status = device_finish(device);
    }
    return status;
}

static ckrt_status compare_bits(const Repeater *repeater, int64_t repeat) {
    const Buffer *buffer = &repeater->trials[repeat % STREAMS]->stage.buffers[CKRT_C];
    unsigned char *image = NULL;
    const ckrt_status status = buffer_fetch(buffer, &image);
    return status != CKRT_OK || buffer_same(buffer, image, repeater->first)
               ? status
               : ckrt_fail(CKRT_DRIVER_FAILED,
                           "repeat %" PRId64 " gives other bits than the first launch", repeat + 1);
}

static ckrt_status run_repeats(Repeater *repeater) {
    const Trial *trial = repeater->trials[0];
    const Buffer *buffer = &trial->stage.buffers[CKRT_C];
    unsigned char *image = NULL;
    ckrt_status status = buffer_fetch(buffer, &image);
    const size_t bytes = buffer_image_bytes(buffer);
    repeater->first = memcpy(memory_resize(NULL, bytes + 1), image, bytes);
    if (status == CKRT_OK &&
        (status = trial_status(&repeater->twin, trial_begin(&repeater->twin, trial->stage.context,
                                                            trial->arena, &trial->spec))) ==
            CKRT_OK &&
        (status = stage_set_workspace(&repeater->twin.stage, trial->stage.call.workspace_bytes,
                                      0)) == CKRT_OK) {
        status = open_streams(repeater);
    }
    for (int64_t repeat = 0; status == CKRT_OK && repeat < trial->spec.test.repeats; ++repeat) {
        status = repeat % STREAMS == 0 ? run_round(repeater, repeat / STREAMS % 2 == 0) : CKRT_OK;
        status = status != CKRT_OK ? status : compare_bits(repeater, repeat);
    }
    return status;
}

Verdict trial_repeat(Trial *trial) {
    DeviceContext *context = trial->stage.context;
    const ckrt_kernel *kernel = &context->plan->kernels[trial->spec.kernel]->entry;
    const bool unordered =
        trial->stage.call.workspace && kernel->split.reduction == CKRT_REDUCE_UNORDERED;
    if (trial->spec.test.repeats == 0 || unordered) {
        return VERDICT_RIGHT;
    }
    Repeater repeater = {.device = &context->device,
                         .trials = {trial, &repeater.twin},
                         .launches = trial->stage.tensors[CKRT_C].read ? 1 : LAUNCHES_IN_A_ROW};
    void *own_stream = context->device.stream;
    const ckrt_status status = run_repeats(&repeater);
    trial->message = status != CKRT_OK ? arena_format(trial->arena, "%s", ckrt_last_error()) : NULL;
    for (int i = 0; i < STREAMS; ++i) {
        stopwatch_release(&context->device, &repeater.runners[i]);
        context->device.stream = repeater.streams[i];
        stopwatch_close(&context->device);
    }
    context->device.stream = own_stream;
    trial_end(&repeater.twin);
    free(repeater.first);
    return status == CKRT_OK ? VERDICT_RIGHT : VERDICT_WRONG;
}
