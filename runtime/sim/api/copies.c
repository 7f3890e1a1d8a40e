/* Copying and setting. Every copy is a 2D copy, and every set a 2D set. */
#include "api/work.h"
#include "check/stream_races.h"
#include "timing/timing.h"

#include <inttypes.h>
#include <stdio.h>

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

static bool check_order(const sim_work *work, const sim_task *task, const region *end,
                        bool writes) {
    if (!end->block) {
        return true;
    }
    sim_use use = {.task = task->id,
                   .rows = {end->offset, end->pitch, work->copy.width, work->copy.height},
                   .writes_rows = writes};
    snprintf(use.what, sizeof use.what, "%s", work->copy.from ? "a copy" : "a set");
    sim_settings settings;
    return sim_api_settings(&settings) &&
           (sim_stream_races_check_rows(&settings, task, end->block, &use, sim_api_error()) ||
            sim_api_announce());
}

/* A set or a copy within device memory returns before it is done, even without Async in its name.
 * Any copy of pageable memory is done first. */
static void wait_if_due(const sim_work *work, const sim_task *task, const region *end) {
    const sim_host_wait waits = work->copy.waits;
    if (end->block ? waits == SIM_WAITS_IF_ON_HOST && end->block->kind == SIM_BLOCK_HOST
                   : waits != SIM_WAITS_NEVER) {
        sim_order_finish(&task->after);
    }
}

/* The host does not wait for a graph's nodes. */
static bool detach(sim_work *work) {
    work->copy.waits = SIM_WAITS_NEVER;
    return true;
}

static bool run_copy(const sim_work *work, const sim_task *task) {
    const size_t width = work->copy.width;
    const size_t height = work->copy.height;
    const hipMemcpyKind kind = work->copy.kind;
    if (width == 0 || height == 0) {
        return true;
    }
    const bool within = kind == hipMemcpyDeviceToDevice;
    region target = {"destination", work->copy.to, work->copy.to_pitch,
                     .on_device = within || kind == hipMemcpyHostToDevice};
    region source = {"source", work->copy.from, work->copy.from_pitch,
                     .on_device = within || kind == hipMemcpyDeviceToHost};
    const bool valid = find_region(&target, width, height) && find_region(&source, width, height) &&
                       check_order(work, task, &source, false) &&
                       check_order(work, task, &target, true);
    if (valid) {
        wait_if_due(work, task, &source);
        wait_if_due(work, task, &target);
    }
    for (size_t row = 0; valid && row < height; ++row) {
        if (target.block && source.block) {
            sim_block_copy(target.block, target.offset + row * target.pitch, source.block,
                           source.offset + row * source.pitch, width);
            continue;
        }
        memmove((char *)work->copy.to + row * target.pitch,
                (const char *)source.start + row * source.pitch, width);
        if (target.block) {
            sim_block_mark_written(target.block, target.offset + row * target.pitch, width);
        }
    }
    sim_block_drop(target.block);
    sim_block_drop(source.block);
    return valid;
}

static hipError_t copy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind kind, hipStream_t stream, sim_host_wait waits) {
    if ((unsigned)kind > hipMemcpyDefault) {
        return sim_api_refuse(hipErrorInvalidMemcpyDirection, "there is no kind of copy %u", kind);
    }
    const sim_work work = {run_copy, detach,
                           .copy = {to, from, to_pitch, from_pitch, width, height, kind, 0, waits}};
    return sim_api_finish(sim_stream_submit(stream, &work));
}

hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream) {
    return copy(to, to_pitch, from, from_pitch, width, height, kind, stream, SIM_WAITS_IF_PAGEABLE);
}

hipError_t hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind kind) {
    return sim_capture_allows("hipMemcpy") && sim_take_fault()
               ? copy(to, to_pitch, from, from_pitch, width, height, kind, NULL,
                      SIM_WAITS_IF_ON_HOST)
               : sim_api_finish(false);
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
    return hipMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind kind) {
    return hipMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

hipError_t hipMemcpyWithStream(void *to, const void *from, size_t bytes, hipMemcpyKind kind,
                               hipStream_t stream) {
    const hipError_t status = hipStreamSynchronize(stream);
    return status != hipSuccess
               ? status
               : copy(to, bytes, from, bytes, bytes, 1, kind, stream, SIM_WAITS_IF_ON_HOST);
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

static bool run_fill(const sim_work *work, const sim_task *task) {
    if (work->copy.width == 0 || work->copy.height == 0) {
        return true;
    }
    region target = {"destination", work->copy.to, work->copy.to_pitch, .on_device = true};
    const bool valid = find_region(&target, work->copy.width, work->copy.height) &&
                       check_order(work, task, &target, true);
    if (valid) {
        wait_if_due(work, task, &target);
    }
    for (size_t row = 0; valid && target.block && row < work->copy.height; ++row) {
        fill_row(target.block, target.offset + row * target.pitch, work->copy.pattern,
                 work->copy.width);
    }
    sim_block_drop(target.block);
    return valid;
}

static hipError_t fill(void *to, size_t pitch, uint32_t pattern, size_t width, size_t height,
                       hipStream_t stream, bool async) {
    const sim_work work = {run_fill, detach,
                           .copy = {.to = to,
                                    .to_pitch = pitch,
                                    .width = width,
                                    .height = height,
                                    .pattern = pattern,
                                    .waits = async ? SIM_WAITS_NEVER : SIM_WAITS_IF_ON_HOST}};
    return sim_api_finish(sim_stream_submit(stream, &work));
}

hipError_t hipMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream) {
    return fill(to, pitch, (uint8_t)value * 0x01010101U, width, height, stream, true);
}

hipError_t hipMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
    return fill(to, pitch, (uint8_t)value * 0x01010101U, width, height, NULL, false);
}

/* A device runs a set on a stream as a kernel, so the timing model counts it. */
static hipError_t set(void *to, uint32_t pattern, size_t count, size_t element_bytes,
                      hipStream_t stream, bool async) {
    const size_t width = count > SIZE_MAX / 4 ? SIZE_MAX : count * element_bytes;
    const hipError_t status = fill(to, width, pattern, width, 1, stream, async);
    sim_settings settings;
    if (async && status == hipSuccess && sim_api_settings(&settings) && settings.timing) {
        sim_time_fill(&settings, width, sim_api_counters());
    }
    return status;
}

#define SETS(name, size_name, Given, Element, spread)                                        \
    hipError_t name##Async(void *to, Given value, size_t size_name, hipStream_t stream) {    \
        return set(to, (Element)value * (spread), size_name, sizeof(Element), stream, true); \
    }                                                                                        \
    hipError_t name(void *to, Given value, size_t size_name) {                               \
        return set(to, (Element)value * (spread), size_name, sizeof(Element), NULL, false);  \
    }
SETS(hipMemset, bytes, int, uint8_t, 0x01010101U)
SETS(hipMemsetD8, count, unsigned char, uint8_t, 0x01010101U)
SETS(hipMemsetD16, count, unsigned short, uint16_t, 0x00010001U)
SETS(hipMemsetD32, count, int, uint32_t, 1U)
