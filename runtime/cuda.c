/* NVIDIA's devices, through CUDA's driver API. Everything happens in a device's primary context,
 * which is the one that the CUDA runtime and PyTorch use. */
#include "ckrt_driver.h"
#include "ckrt_internal.h"

#include <stdio.h>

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

static ckrt_status cuda_load(const ckrt_device *device, const ckrt_kernel *kernel,
                             const void *object, ckrt_module *loaded) {
    struct CUmod_st *module = NULL;
    struct CUfunc_st *function = NULL;
    ckrt_status status = CKRT_CALL(device, cuModuleLoadData, &module, object);
    if (status == CKRT_OK) {
        status = CKRT_CALL(device, cuModuleGetFunction, &function, module, kernel->name);
        *loaded = (ckrt_module){.module = module, .function = function};
    }
    if (status == CKRT_OK && kernel->dynamic_lds_bytes != 0) {
        status = CKRT_CALL(device, cuFuncSetAttribute, function,
                           CKRT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                           (int)kernel->dynamic_lds_bytes);
    }
    return status;
}

static void cuda_unload(const ckrt_device *device, const ckrt_module *loaded) {
    device->driver->cuModuleUnload(loaded->module);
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

/* OOB_FILL_NONE is the mode that reads zeros outside the tensor. */
static ckrt_status cuda_map_tensor(const ckrt_device *device, const ckrt_operand *operand,
                                   const ckrt_access *access, const ckrt_tensor *tensor,
                                   const int64_t extent[CKRT_DIMS], void *map) {
    const uint64_t sizes[2] = {(uint64_t)extent[operand->inner], (uint64_t)extent[operand->outer]};
    const uint64_t stride_bytes[1] = {(uint64_t)tensor->ld * (operand->element_bits / 8)};
    const uint32_t box[2] = {access->box_inner, access->box_outer};
    const uint32_t steps[2] = {1, 1};
    ckrt_status status =
        CKRT_CALL(device, cuTensorMapEncodeTiled, map, tensor_map_type(operand->element_bits), 2,
                  (void *)tensor->data, sizes, stride_bytes, box, steps,
                  CKRT_CU_TENSOR_MAP_INTERLEAVE_NONE, tensor_map_swizzle(access->swizzle_bytes),
                  CKRT_CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CKRT_CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (status != CKRT_OK) {
        return ckrt_fail(status, "cannot map %s (%p, %lld x %lld, %s %lld) in boxes of %u x %u: %s",
                         operand->name, tensor->data, (long long)sizes[1], (long long)sizes[0],
                         operand->ld_name, (long long)tensor->ld, box[1], box[0],
                         ckrt_last_error());
    }
    return CKRT_OK;
}

static ckrt_status cuda_launch(const ckrt_device *device, const ckrt_packet *packet) {
    const ckrt_kernel *kernel = packet->kernel;
    void *parameters[] = {packet->argument};
    return CKRT_CALL(device, cuLaunchKernel, packet->function, packet->workgroups, 1, 1,
                     kernel->threads, 1, 1, kernel->dynamic_lds_bytes, packet->stream, parameters,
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
        .imports = imports,
        .import_count = CKRT_COUNT_OF(imports),
        .error_string = cuda_error_string,
        .count = cuda_count,
        .open = cuda_open,
        .close = cuda_close,
        .enter = cuda_enter,
        .leave = cuda_leave,
        .load = cuda_load,
        .unload = cuda_unload,
        .map_tensor = cuda_map_tensor,
        .launch = cuda_launch,
    };
    return &backend;
}
