/* NVIDIA's devices, through CUDA's driver API. Everything happens in a device's primary context,
 * which is the one that the CUDA runtime and PyTorch use. */
#include "dispatch/common.h"
#include "driver/backend.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static const char *cuda_error_string(const ckrt_driver *driver, unsigned result) {
    const char *text = NULL;
    return driver->cuGetErrorString(result, &text) == 0 ? text : NULL;
}

static ckrt_status cuda_count(const ckrt_device *device, int *count) {
    ckrt_status status = CKRT_CALL(device, cuInit, 0);
    return status == CKRT_OK ? CKRT_CALL(device, cuDeviceGetCount, count) : status;
}

static ckrt_status cuda_describe(ckrt_device *device) {
    static const unsigned attributes[] = {CKRT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                          CKRT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                          CKRT_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT};
    int values[CKRT_COUNT_OF(attributes)] = {0};
    int handle = device->driver->cuda_device;
    ckrt_status status =
        CKRT_CALL(device, cuDeviceGetName, device->name, (int)sizeof device->name - 1, handle);
    for (size_t i = 0; status == CKRT_OK && i < CKRT_COUNT_OF(attributes); ++i) {
        status = CKRT_CALL(device, cuDeviceGetAttribute, &values[i], attributes[i], handle);
    }
    /* From Hopper on, a chip's own instructions need the target that ends in "a". */
    snprintf(device->arch, sizeof device->arch, "sm_%d%d%s", values[0], values[1],
             values[0] >= 9 ? "a" : "");
    device->cus = (uint32_t)values[2];
    return status;
}

static ckrt_status cuda_open(ckrt_device *device) {
    ckrt_driver *driver = device->driver;
    ckrt_status status = CKRT_CALL(device, cuDeviceGet, &driver->cuda_device, device->ordinal);
    if (status == CKRT_OK) {
        status = cuda_describe(device);
    }
    if (status == CKRT_OK) {
        status = CKRT_CALL(device, cuDevicePrimaryCtxRetain, &driver->context, driver->cuda_device);
    }
    return status;
}

static void cuda_close(const ckrt_device *device) {
    device->driver->cuDevicePrimaryCtxRelease_v2(device->driver->cuda_device);
}

static ckrt_status cuda_enter(const ckrt_device *device, ckrt_visit *visit) {
    struct CUctx_st *current = NULL;
    ckrt_status status = CKRT_CALL(device, cuCtxGetCurrent, &current);
    if (status == CKRT_OK && current != device->driver->context) {
        status = CKRT_CALL(device, cuCtxPushCurrent_v2, device->driver->context);
        visit->switched = status == CKRT_OK;
    }
    return status;
}

static void cuda_leave(const ckrt_device *device, const ckrt_visit *visit) {
    (void)visit;
    struct CUctx_st *ours = NULL;
    device->driver->cuCtxPopCurrent_v2(&ours);
}

static ckrt_status cuda_load(const ckrt_device *device, const void *image, void **loaded) {
    struct CUmod_st *module = NULL;
    const ckrt_status status = CKRT_CALL(device, cuModuleLoadData, &module, image);
    *loaded = status == CKRT_OK ? module : NULL;
    return status;
}

static ckrt_status cuda_find(const ckrt_device *device, void *module, const char *name,
                             uint32_t lds_bytes, void **found) {
    struct CUfunc_st *function = NULL;
    const ckrt_status status = CKRT_CALL(device, cuModuleGetFunction, &function, module, name);
    *found = function;
    return status == CKRT_OK && lds_bytes != 0
               ? CKRT_CALL(device, cuFuncSetAttribute, function,
                           CKRT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)lds_bytes)
               : status;
}

static void cuda_unload(const ckrt_device *device, void *module) {
    device->driver->cuModuleUnload(module);
}

/* A copy moves bits, so only the width matters. */
static unsigned tensor_map_type(uint32_t element_bits) {
    switch (element_bits) {
    case 16:
        return CKRT_CU_TENSOR_MAP_DATA_TYPE_UINT16;
    case 32:
        return CKRT_CU_TENSOR_MAP_DATA_TYPE_UINT32;
    case 64:
        return CKRT_CU_TENSOR_MAP_DATA_TYPE_UINT64;
    default:
        return CKRT_CU_TENSOR_MAP_DATA_TYPE_UINT8;
    }
}

static unsigned tensor_map_swizzle(uint32_t swizzle_bytes) {
    switch (swizzle_bytes) {
    case 32:
        return CKRT_CU_TENSOR_MAP_SWIZZLE_32B;
    case 64:
        return CKRT_CU_TENSOR_MAP_SWIZZLE_64B;
    case 128:
        return CKRT_CU_TENSOR_MAP_SWIZZLE_128B;
    default:
        return CKRT_CU_TENSOR_MAP_SWIZZLE_NONE;
    }
}

typedef struct Axes {
    uint32_t count, element_bits;
    uint64_t sizes[4], stride_bytes[3];
    uint32_t box[4];
} Axes;

/* Four-bit elements are mapped as bytes, and so is their box. */
static Axes axes_of_rows(ckrt_lines lines, uint32_t bits, const ckrt_access *access,
                         uint64_t ld_bytes) {
    const uint32_t per_unit = bits < 8 ? 8 / bits : 1;
    return (Axes){.count = 3,
                  .element_bits = bits,
                  .sizes = {ckrt_ceil_div((uint64_t)lines.inner, per_unit), (uint64_t)lines.outer},
                  .stride_bytes = {ld_bytes},
                  .box = {access->box_inner / per_unit, access->box_outer, 1}};
}

static Axes axes_of_panels(ckrt_lines lines, uint32_t bits, const ckrt_access *access,
                           uint64_t ld_bytes) {
    const uint32_t rows = access->panel_rows;
    return (Axes){.count = 4,
                  .element_bits = 64,
                  .sizes = {2 * (uint64_t)rows, (uint64_t)lines.outer / rows, ld_bytes / 16},
                  .stride_bytes = {rows * ld_bytes, 16 * (uint64_t)rows},
                  .box = {2 * rows, access->box_outer / rows, access->box_inner * bits / 128, 1}};
}

/* The last stride, times CKRT_RAGGED_ROWS, is 2^64 less what the two before it add. Triton's ragged
 * descriptors rely on the same wrapping. */
static void make_ragged(Axes *axes) {
    const uint64_t ld_bytes = axes->stride_bytes[0];
    axes->count = 4;
    axes->sizes[1] = CKRT_RAGGED_ROWS;
    axes->sizes[2] = axes->sizes[3] = CKRT_RAGGED_ROWS + 1;
    axes->stride_bytes[1] = ld_bytes;
    axes->stride_bytes[2] = (UINT64_C(1) << 34) - ld_bytes;
    axes->box[3] = 1;
}

/* All that a tensor map says but its address. It has no padding, so it compares as bytes. */
typedef struct MapForm {
    const ckrt_device *device;
    Axes axes;
    uint64_t swizzle_bytes;
} MapForm;

typedef struct KeptMap {
    MapForm form;
    unsigned char encoded[CKRT_TENSOR_MAP_BYTES];
} KeptMap;

/* A form may lie in either place of one pair. */
typedef struct KeptPair {
    atomic_bool taken;
    KeptMap maps[2];
} KeptPair;

static KeptPair *pair_for(const MapForm *form) {
    enum { PAIR_BITS = 6 };
    static KeptPair pairs[1 << PAIR_BITS];
    const Axes *axes = &form->axes;
    const uint64_t key = axes->sizes[0] ^ axes->sizes[1] << 20 ^ (uint64_t)axes->box[1] << 44 ^
                         (uint64_t)axes->box[0] << 53 ^ axes->stride_bytes[0] << 7 ^
                         (uintptr_t)form->device;
    return &pairs[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PAIR_BITS)];
}

/* OOB_FILL_NONE is the mode that reads zeros outside the tensor. */
static ckrt_status encode_map(const MapForm *form, void *address, void *map) {
    const Axes *axes = &form->axes;
    const uint32_t steps[4] = {1, 1, 1, 1};
    return CKRT_CALL(
        form->device, cuTensorMapEncodeTiled, map, tensor_map_type(axes->element_bits), axes->count,
        address, axes->sizes, axes->stride_bytes, axes->box, steps,
        CKRT_CU_TENSOR_MAP_INTERLEAVE_NONE, tensor_map_swizzle((uint32_t)form->swizzle_bytes),
        CKRT_CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CKRT_CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

static ckrt_status reuse_or_keep(KeptMap pair[2], const MapForm *form, void *address, void *map) {
    for (const KeptMap *kept = pair; kept < pair + 2; ++kept) {
        if (memcmp(&kept->form, form, sizeof *form) == 0) {
            memcpy(map, kept->encoded, sizeof kept->encoded);
            return CKRT_CALL(form->device, cuTensorMapReplaceAddress, map, address);
        }
    }
    const ckrt_status status = encode_map(form, address, map);
    if (status == CKRT_OK) {
        pair[1] = pair[0];
        pair[0].form = *form;
        memcpy(pair[0].encoded, map, sizeof pair[0].encoded);
    }
    return status;
}

/* Encoding takes the driver several times as long as changing an address, so recent maps are kept.
 * A thread that finds another at their pair encodes its own, and does not wait. */
static ckrt_status make_map(const MapForm *form, void *address, void *map) {
    KeptPair *pair = pair_for(form);
    if (atomic_exchange_explicit(&pair->taken, true, memory_order_acquire)) {
        return encode_map(form, address, map);
    }
    const ckrt_status status = reuse_or_keep(pair->maps, form, address, map);
    atomic_store_explicit(&pair->taken, false, memory_order_release);
    return status;
}

static ckrt_status cuda_map_tensor(const ckrt_device *device, const ckrt_operand *operand,
                                   const ckrt_access *access, const ckrt_tensor *tensor,
                                   const ckrt_size *size, void *map) {
    const ckrt_lines lines = ckrt_lines_of(operand, size);
    const uint32_t bits = operand->element_bits;
    const bool batched = tensor->stride != 0;
    Axes axes = (access->panel_rows != 0 ? axes_of_panels : axes_of_rows)(
        lines, bits, access, (uint64_t)tensor->ld * bits / 8);
    axes.sizes[axes.count - 1] = batched ? (uint64_t)size->batch : 1;
    axes.stride_bytes[axes.count - 2] =
        (uint64_t)(batched ? tensor->stride : tensor->ld) * bits / 8;
    if (access->ragged) {
        make_ragged(&axes);
    }
    const ckrt_status status =
        make_map(&(MapForm){device, axes, access->swizzle_bytes}, (void *)tensor->data, map);
    if (status != CKRT_OK) {
        return ckrt_fail(status, "cannot map %s (%p, %lld x %lld, %s %lld) in boxes of %u x %u: %s",
                         operand->name, tensor->data, (long long)lines.outer,
                         (long long)lines.inner, operand->ld_name, (long long)tensor->ld,
                         access->box_outer, access->box_inner, ckrt_last_error());
    }
    return CKRT_OK;
}

static ckrt_status cuda_allocate(const ckrt_device *device, size_t bytes, void **address) {
    unsigned long long number = 0;
    ckrt_status status = CKRT_CALL(device, cuMemAlloc_v2, &number, bytes);
    *address = (void *)(uintptr_t)number;
    return status;
}

static void cuda_release(const ckrt_device *device, void *address) {
    device->driver->cuMemFree_v2((uintptr_t)address);
}

static ckrt_status cuda_fetch(const ckrt_device *device, void *to, void *from, size_t bytes,
                              void *stream) {
    ckrt_status status = CKRT_CALL(device, cuStreamSynchronize, stream);
    return status == CKRT_OK ? CKRT_CALL(device, cuMemcpyDtoH_v2, to, (uintptr_t)from, bytes)
                             : status;
}

static ckrt_status cuda_is_capturing(const ckrt_device *device, void *stream, bool *capturing) {
    unsigned state = 0;
    const ckrt_status status = CKRT_CALL(device, cuStreamIsCapturing, stream, &state);
    *capturing = state != 0;
    return status;
}

/* By cuda.h, these attributes give all of a range from cuMemAddressReserve(), however it is mapped.
 */
static uintptr_t cuda_allocation_end(const ckrt_device *device, uintptr_t begin, uintptr_t end) {
    (void)end;
    const ckrt_driver *driver = device->driver;
    unsigned long long start = 0;
    size_t bytes = 0;
    const bool known =
        driver->cuPointerGetAttribute(&start, CKRT_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, begin) ==
            0 &&
        driver->cuPointerGetAttribute(&bytes, CKRT_CU_POINTER_ATTRIBUTE_RANGE_SIZE, begin) == 0;
    return known && begin - start < bytes ? (uintptr_t)start + bytes : UINTPTR_MAX;
}

static ckrt_status cuda_launch(const ckrt_device *device, const ckrt_packet *packet) {
    void *parameters[] = {packet->argument};
    if (!packet->overlaps && packet->cluster == 0) {
        return CKRT_CALL(device, cuLaunchKernel, packet->function, packet->workgroups, 1, 1,
                         packet->threads, 1, 1, packet->lds_bytes, packet->stream, parameters,
                         NULL);
    }
    ckrt_cuda_attribute attributes[] = {
        {CKRT_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {packet->overlaps}},
        {CKRT_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {packet->cluster, 1, 1}},
    };
    const ckrt_cuda_launch launch = {
        .grid = {packet->workgroups, 1, 1},
        .block = {packet->threads, 1, 1},
        .lds_bytes = packet->lds_bytes,
        .stream = packet->stream,
        .attributes = attributes,
        .attribute_count = packet->cluster ? 2 : 1,
    };
    return CKRT_CALL(device, cuLaunchKernelEx, (const void *)&launch, packet->function, parameters,
                     NULL);
}

const ckrt_backend *ckrt_cuda_backend(void) {
    static const ckrt_import imports[] = {CKRT_CUDA_CALLS(CKRT_CALL_IMPORT)};
    /* A bare libcuda.so is often the toolkit's stub. */
    static const char *const libraries[] = {"libcuda.so.1", NULL};
    static const ckrt_backend backend = {
        .api = CKRT_API_CUDA,
        .name = "CUDA",
        .file = "libcuda.so.1",
        .witness = "cuLaunchKernel",
        .libraries = libraries,
        .version_call = "cuDriverGetVersion",
        .major_step = 1000,
        .minor_step = 10,
        .imports = imports,
        .import_count = CKRT_COUNT_OF(imports),
        .error_string = cuda_error_string,
        .count = cuda_count,
        .open = cuda_open,
        .close = cuda_close,
        .enter = cuda_enter,
        .leave = cuda_leave,
        .load = cuda_load,
        .find = cuda_find,
        .unload = cuda_unload,
        .map_tensor = cuda_map_tensor,
        .allocate = cuda_allocate,
        .release = cuda_release,
        .fetch = cuda_fetch,
        .is_capturing = cuda_is_capturing,
        .allocation_end = cuda_allocation_end,
        .launch = cuda_launch,
    };
    return &backend;
}
