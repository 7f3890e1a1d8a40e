/* Allocating. Device memory has the same address on the host. */
#include "api/work.h"
#include "check/stream_races.h"

enum { PITCH_BYTES = 256 };

/* `call` is NULL for one that is allowed during a capture. */
static hipError_t allocate(void **pointer, size_t bytes, sim_block_kind kind, const char *call) {
    if (!pointer) {
        return SIM_REFUSE_NULL(pointer);
    }
    *pointer = NULL;
    sim_settings settings;
    if (!sim_api_settings(&settings) || (call && !sim_capture_allows(call))) {
        return sim_api_finish(false);
    }
    if (bytes > settings.arch->memory_bytes) {
        return sim_api_refuse(hipErrorOutOfMemory, "%zu bytes are more than %s has", bytes,
                              settings.arch->name);
    }
    if (bytes == 0) {
        return hipSuccess;
    }
    const sim_block *block = sim_memory_allocate(sim_api_memory(), bytes, kind, sim_api_error());
    *pointer = block ? block->data : NULL;
    return sim_api_finish(block != NULL);
}

/* The task is that of hipFreeAsync. With none, the call waits for the device. */
static bool may_free(sim_block *block, const sim_task *task) {
    if (!task) {
        sim_order_finish_device();
        return true;
    }
    sim_settings settings;
    return sim_api_settings(&settings) &&
           (sim_stream_races_check_free(&settings, task, block, sim_api_error()) ||
            sim_api_announce());
}

static hipError_t release(void *pointer, const sim_task *task) {
    if (!pointer) {
        return hipSuccess;
    }
    sim_block *block = sim_memory_hold(sim_api_memory(), (uintptr_t)pointer);
    const bool freed = block && block->data == pointer && block->kind <= SIM_BLOCK_HOST
                           ? may_free(block, task)
                           : sim_fail(sim_api_error(), hipErrorInvalidValue,
                                      "%p is not the start of an allocation", pointer);
    if (freed) {
        sim_memory_free(sim_api_memory(), block);
    }
    sim_block_drop(block);
    return sim_api_finish(freed);
}

hipError_t hipMalloc(void **pointer, size_t bytes) {
    return allocate(pointer, bytes, SIM_BLOCK_DEVICE, __func__);
}

hipError_t hipHostMalloc(void **pointer, size_t bytes, unsigned flags) {
    (void)flags;
    return allocate(pointer, bytes, SIM_BLOCK_HOST, __func__);
}

hipError_t hipFree(void *pointer) {
    return sim_capture_allows(__func__) ? release(pointer, NULL) : sim_api_finish(false);
}

hipError_t hipHostFree(void *pointer) {
    return hipFree(pointer);
}

hipError_t hipMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    sim_settings settings;
    if (!free_bytes || !total_bytes) {
        return free_bytes ? SIM_REFUSE_NULL(total_bytes) : SIM_REFUSE_NULL(free_bytes);
    }
    if (!sim_api_settings(&settings)) {
        return sim_api_finish(false);
    }
    sim_memory *memory = sim_api_memory();
    *total_bytes = settings.arch->memory_bytes;
    pthread_mutex_lock(&memory->lock);
    *free_bytes = memory->used_bytes < *total_bytes ? *total_bytes - memory->used_bytes : 0;
    pthread_mutex_unlock(&memory->lock);
    return hipSuccess;
}

hipError_t hipHostAlloc(void **pointer, size_t bytes, unsigned flags) {
    return hipHostMalloc(pointer, bytes, flags);
}

hipError_t hipMallocHost(void **pointer, size_t bytes) {
    return hipHostMalloc(pointer, bytes, 0);
}

hipError_t hipMemAllocHost(void **pointer, size_t bytes) {
    return hipHostMalloc(pointer, bytes, 0);
}

hipError_t hipMallocManaged(void **pointer, size_t bytes, unsigned flags) {
    return hipHostMalloc(pointer, bytes, flags);
}

hipError_t hipFreeHost(void *pointer) {
    return hipFree(pointer);
}

hipError_t hipMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    if (!pitch) {
        return SIM_REFUSE_NULL(pitch);
    }
    size_t bytes = 0;
    *pitch = (width + PITCH_BYTES - 1) / PITCH_BYTES * PITCH_BYTES;
    const bool too_large = *pitch < width || __builtin_mul_overflow(*pitch, height, &bytes);
    return hipMalloc(pointer, too_large ? SIZE_MAX : bytes);
}

/* Graphs that allocate are not modelled. */
hipError_t hipMallocAsync(void **pointer, size_t bytes, hipStream_t stream) {
    return sim_stream_resolve(&stream) && sim_capture_allows_waiting(stream, __func__)
               ? allocate(pointer, bytes, SIM_BLOCK_DEVICE, NULL)
               : sim_api_finish(false);
}

hipError_t hipFreeAsync(void *pointer, hipStream_t stream) {
    if (!sim_stream_resolve(&stream) || !sim_capture_allows_waiting(stream, __func__)) {
        return sim_api_finish(false);
    }
    sim_task task;
    sim_order_begin(stream, &task);
    return release(pointer, &task);
}

hipError_t hipMemGetAddressRange(void **start, size_t *bytes, const void *pointer) {
    sim_block *block = sim_memory_hold(sim_api_memory(), (uintptr_t)pointer);
    if (!block) {
        return sim_api_refuse(hipErrorInvalidValue, "%p is in no allocation", pointer);
    }
    if (start) {
        *start = block->data;
    }
    if (bytes) {
        *bytes = block->bytes;
    }
    sim_block_drop(block);
    return hipSuccess;
}

hipError_t hipHostGetDevicePointer(void **device, void *host, unsigned flags) {
    (void)flags;
    if (!device) {
        return SIM_REFUSE_NULL(device);
    }
    *device = host;
    return hipMemGetAddressRange(NULL, NULL, host);
}

/* Copies work on any memory, so there is nothing to pin. Kernels still cannot reach it. */
hipError_t hipHostRegister(void *host, size_t bytes, unsigned flags) {
    (void)bytes, (void)flags;
    return hipHostUnregister(host);
}

hipError_t hipHostUnregister(void *host) {
    return host ? hipSuccess : SIM_REFUSE_NULL(host);
}

/* Nothing migrates, so these two only check their pointer. */
hipError_t hipMemAdvise(const void *pointer, size_t bytes, int advice, int device) {
    (void)bytes, (void)advice, (void)device;
    return hipMemGetAddressRange(NULL, NULL, pointer);
}

hipError_t hipMemPrefetchAsync(const void *pointer, size_t bytes, int device, hipStream_t stream) {
    return sim_stream_resolve(&stream) ? hipMemAdvise(pointer, bytes, 0, device)
                                       : sim_api_finish(false);
}
