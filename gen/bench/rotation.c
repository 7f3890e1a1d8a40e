#include "bench/rotation.h"

#include "device/pointers.h"

#include <math.h>

enum { MOST_COPIES = 512, COPY_ALIGNMENT = 4096 };

static void *address_of(const Rotation *rotation, uint32_t operand, int copy) {
    const Buffer *buffer = &rotation->trial.stage.buffers[operand];
    const uintptr_t skew = (uintptr_t)buffer->address % COPY_ALIGNMENT;
    return copy == 0 ? buffer->address
                     : (void *)((uintptr_t)rotation->slabs[operand] + skew +
                                (size_t)(copy - 1) * rotation->copy_bytes[operand]);
}

static ckrt_status point_to_copies(Rotation *rotation, uint32_t operand) {
    const Stage *stage = &rotation->trial.stage;
    void *copies[MOST_COPIES];
    for (int copy = 0; copy < rotation->copies; ++copy) {
        copies[copy] = address_of(rotation, operand, copy);
    }
    return pointers_upload(&stage->context->device, &stage->tensors[operand],
                           case_planes(stage->test), copies, rotation->copies,
                           &rotation->arrays[operand]);
}

static ckrt_status copy_operand(Rotation *rotation, uint32_t operand) {
    const Stage *stage = &rotation->trial.stage;
    Device *device = &stage->context->device;
    const int64_t bytes = tensor_bytes(&stage->tensors[operand]);
    rotation->copy_bytes[operand] = (size_t)round_up(bytes + COPY_ALIGNMENT, COPY_ALIGNMENT);
    ckrt_status status =
        device_allocate(device, rotation->copy_bytes[operand] * (size_t)(rotation->copies - 1),
                        &rotation->slabs[operand]);
    for (int copy = 1; status == CKRT_OK && bytes && copy < rotation->copies; ++copy) {
        status = DEVICE_CALL(device, copy, address_of(rotation, operand, copy),
                             address_of(rotation, operand, 0), (size_t)bytes);
    }
    return status == CKRT_OK && stage->tensors[operand].by_pointer
               ? point_to_copies(rotation, operand)
               : status;
}

ckrt_status rotation_open(Rotation *rotation, DeviceContext *context, Arena *arena,
                          const TrialSpec *spec, double bytes) {
    Trial *trial = &rotation->trial;
    ckrt_status status = trial_status(trial, trial_begin(trial, context, arena, spec));
    if (status != CKRT_OK) {
        return status;
    }
    rotation->copies =
        (int)fmax(1, fmin(ceil(bytes / case_bytes(&spec->test, trial->problem)), MOST_COPIES));
    for (uint32_t i = 0; status == CKRT_OK && i < trial->problem->operand_count; ++i) {
        status = trial->stage.tensors[i].present ? copy_operand(rotation, i) : CKRT_OK;
    }
    return status;
}

void rotation_close(Rotation *rotation) {
    for (size_t i = 0; i < COUNT_OF(rotation->slabs); ++i) {
        if (rotation->slabs[i]) {
            device_release(&rotation->trial.stage.context->device, rotation->slabs[i]);
        }
        if (rotation->arrays[i]) {
            device_release(&rotation->trial.stage.context->device, rotation->arrays[i]);
        }
    }
    trial_end(&rotation->trial);
    *rotation = (Rotation){0};
}

ckrt_problem rotation_call(const Rotation *rotation, int copy) {
    const Trial *trial = &rotation->trial;
    ckrt_problem call = trial->stage.call;
    for (uint32_t i = 0; i < trial->problem->operand_count; ++i) {
        const uint32_t own = trial->spec.test.places[i].alias ? CKRT_C : i;
        const uintptr_t arrays = (uintptr_t)rotation->arrays[own];
        if (call.tensors[i].data) {
            call.tensors[i].data =
                arrays ? (void *)(arrays + (size_t)(copy * call.batch) * sizeof(void *))
                       : address_of(rotation, own, copy);
        }
    }
    return call;
}
