/* Allocating, copying and setting. Every copy is a 2D copy, and every set a 2D set. */
#include "api/state.h"

#include <inttypes.h>

static hipError_t allocate(void **pointer, size_t bytes, sim_block_kind kind) {
    if (!pointer) {
        return SIM_REFUSE_NULL(pointer);
    }
    *pointer = NULL;
    sim_settings settings;
    if (!sim_api_settings(&settings)) {
        return sim_api_finish(false);
    }
    if (bytes == 0) {
        return hipSuccess;
    }
    const sim_block *block = sim_memory_allocate(sim_api_memory(), bytes, kind, sim_api_error());
    *pointer = block ? block->data : NULL;
    return sim_api_finish(block != NULL);
}

static hipError_t release(void *pointer) {
    if (!pointer) {
        return hipSuccess;
    }
    sim_block *block = sim_memory_hold(sim_api_memory(), (uintptr_t)pointer);
    const bool owned = block && block->data == pointer && block->kind <= SIM_BLOCK_HOST;
    if (owned) {
        sim_memory_free(sim_api_memory(), block);
    }
    sim_block_drop(block);
    return owned ? hipSuccess
                 : sim_api_refuse(hipErrorInvalidValue, "%p is not the start of an allocation",
                                  pointer);
}

hipError_t hipMalloc(void **pointer, size_t bytes) {
    return allocate(pointer, bytes, SIM_BLOCK_DEVICE);
}

hipError_t hipHostMalloc(void **pointer, size_t bytes, unsigned flags) {
    (void)flags;
    return allocate(pointer, bytes, SIM_BLOCK_HOST);
}

hipError_t hipFree(void *pointer) {
    return release(pointer);
}

hipError_t hipHostFree(void *pointer) {
    return release(pointer);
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

/* One end of a copy. Its block is NULL in the program's own memory. */
typedef struct {
    const char *role;
    const void *start;
    size_t pitch;
    bool on_device;
    sim_block *block;
    uint64_t offset;
} region;

static bool find_region(region *end, size_t width, size_t height) {
    sim_error *error = sim_api_error();
    size_t bytes = 0;
    if (end->pitch < width || __builtin_mul_overflow(end->pitch, height - 1, &bytes) ||
        __builtin_add_overflow(bytes, width, &bytes)) {
        return sim_fail(error, hipErrorInvalidPitchValue,
                        "the %s's pitch of %zu does not suit %zu rows of %zu bytes", end->role,
                        end->pitch, height, width);
    }
    end->block = sim_memory_hold(sim_api_memory(), (uintptr_t)end->start);
    if (!end->block) {
        return (end->start && !end->on_device) ||
               sim_fail(error, hipErrorInvalidValue, "the %s, %p, is in no allocation", end->role,
                        end->start);
    }
    end->offset = (uintptr_t)end->start - sim_block_address(end->block);
    return sim_block_holds(end->block, (uintptr_t)end->start, bytes) ||
           sim_fail(error, hipErrorInvalidValue,
                    "the %s, %zu bytes at offset %" PRIu64 ", overruns its allocation of %" PRIu64,
                    end->role, bytes, end->offset, end->block->bytes);
}

hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream) {
    if ((unsigned)kind > hipMemcpyDefault) {
        return sim_api_refuse(hipErrorInvalidMemcpyDirection, "there is no kind of copy %u", kind);
    }
    if (width == 0 || height == 0) {
        return hipStreamQuery(stream);
    }
    const bool within = kind == hipMemcpyDeviceToDevice;
    region target = {"destination", to, to_pitch,
                     .on_device = within || kind == hipMemcpyHostToDevice};
    region source = {"source", from, from_pitch,
                     .on_device = within || kind == hipMemcpyDeviceToHost};
    const bool valid = sim_stream_check(stream) && find_region(&target, width, height) &&
                       find_region(&source, width, height);
    for (size_t row = 0; valid && row < height; ++row) {
        if (target.block && source.block) {
            sim_block_copy(target.block, target.offset + row * to_pitch, source.block,
                           source.offset + row * from_pitch, width);
            continue;
        }
        memmove((char *)to + row * to_pitch, (const char *)from + row * from_pitch, width);
        if (target.block) {
            sim_block_mark_written(target.block, target.offset + row * to_pitch, width);
        }
    }
    sim_block_drop(target.block);
    sim_block_drop(source.block);
    return sim_api_finish(valid);
}

hipError_t hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind kind) {
    return hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, NULL);
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
    return hipMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind kind) {
    return hipMemcpyAsync(to, from, bytes, kind, NULL);
}

#define DIRECTED_COPIES(name, kind)                                                        \
    hipError_t name##Async(void *to, const void *from, size_t bytes, hipStream_t stream) { \
        return hipMemcpyAsync(to, from, bytes, kind, stream);                              \
    }                                                                                      \
    hipError_t name(void *to, const void *from, size_t bytes) {                            \
        return hipMemcpy(to, from, bytes, kind);                                           \
    }
DIRECTED_COPIES(hipMemcpyHtoD, hipMemcpyHostToDevice)
DIRECTED_COPIES(hipMemcpyDtoH, hipMemcpyDeviceToHost)
DIRECTED_COPIES(hipMemcpyDtoD, hipMemcpyDeviceToDevice)

static void fill_row(sim_block *block, uint64_t offset, uint32_t pattern, size_t bytes) {
    if (pattern == (pattern & 0xff) * 0x01010101) {
        sim_block_fill(block, offset, (uint8_t)pattern, bytes);
        return;
    }
    for (size_t i = 0; i < bytes; ++i) {
        block->data[offset + i] = (uint8_t)(pattern >> 8 * (i % 4));
    }
    sim_block_mark_written(block, offset, bytes);
}

static hipError_t fill(void *to, size_t pitch, uint32_t pattern, size_t width, size_t height,
                       hipStream_t stream) {
    if (width == 0 || height == 0) {
        return hipStreamQuery(stream);
    }
    region target = {"destination", to, pitch, .on_device = true};
    const bool valid = sim_stream_check(stream) && find_region(&target, width, height);
    for (size_t row = 0; valid && target.block && row < height; ++row) {
        fill_row(target.block, target.offset + row * pitch, pattern, width);
    }
    sim_block_drop(target.block);
    return sim_api_finish(valid);
}

hipError_t hipMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream) {
    return fill(to, pitch, (uint8_t)value * 0x01010101U, width, height, stream);
}

hipError_t hipMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
    return hipMemset2DAsync(to, pitch, value, width, height, NULL);
}

#define SETS(name, size_name, Given, Element, spread)                                     \
    hipError_t name##Async(void *to, Given value, size_t size_name, hipStream_t stream) { \
        const size_t width =                                                              \
            (size_name) > SIZE_MAX / 4 ? SIZE_MAX : (size_name) * sizeof(Element);        \
        return fill(to, width, (Element)value * (spread), width, 1, stream);              \
    }                                                                                     \
    hipError_t name(void *to, Given value, size_t size_name) {                            \
        return name##Async(to, value, size_name, NULL);                                   \
    }
SETS(hipMemset, bytes, int, uint8_t, 0x01010101U)
SETS(hipMemsetD8, count, unsigned char, uint8_t, 0x01010101U)
SETS(hipMemsetD16, count, unsigned short, uint16_t, 0x00010001U)
SETS(hipMemsetD32, count, int, uint32_t, 1U)
