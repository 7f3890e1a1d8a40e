/* AMD's devices, and cksim, through HIP's module API. */
#include "dispatch/common.h"
#include "driver/backend.h"

#include <stdio.h>
#include <string.h>

static const char *hip_error_string(const ckrt_driver *driver, unsigned result) {
    return driver->hipGetErrorString(result);
}

static ckrt_status hip_count(const ckrt_device *device, int *count) {
    return CKRT_CALL(device, hipGetDeviceCount, count);
}

typedef struct ckrt_hip_properties {
    const char *call;
    size_t cus_offset, arch_offset;
} ckrt_hip_properties;

static ckrt_status hip_describe(ckrt_device *device, const ckrt_hip_properties *layout,
                                ckrt_function get) {
    _Alignas(max_align_t) char properties[CKRT_HIP_PROPERTIES_BYTES] = {0};
    unsigned result = ((unsigned (*)(void *, int))get)(properties, device->ordinal);
    ckrt_status status = ckrt_device_check(device, layout->call, (int)result);
    if (status != CKRT_OK) {
        return status;
    }
    int cus = 0;
    memcpy(&cus, properties + layout->cus_offset, sizeof cus);
    const char *arch = properties + layout->arch_offset;
    if (strncmp(arch, "gfx", 3) != 0 || cus <= 0) {
        return ckrt_fail(CKRT_NO_DEVICE, "%s gives no AMD arch and CU count for device %d",
                         layout->call, device->ordinal);
    }
    /* Features follow, as in gfx942:sramecc+:xnack-. Our code objects suit any. */
    snprintf(device->arch, sizeof device->arch, "%.*s", (int)strcspn(arch, ":"), arch);
    snprintf(device->name, sizeof device->name, "%.255s", properties);
    device->cus = (uint32_t)cus;
    return CKRT_OK;
}

static ckrt_status hip_open(ckrt_device *device) {
    static const ckrt_hip_properties layouts[] = {
        {"hipGetDevicePropertiesR0600", CKRT_HIP6_CUS_OFFSET, CKRT_HIP6_ARCH_OFFSET},
        {"hipGetDeviceProperties", CKRT_HIP5_CUS_OFFSET, CKRT_HIP5_ARCH_OFFSET},
    };
    for (size_t i = 0; i < CKRT_COUNT_OF(layouts); ++i) {
        ckrt_function get = ckrt_device_symbol(device, layouts[i].call);
        if (get != NULL) {
            return hip_describe(device, &layouts[i], get);
        }
    }
    return ckrt_fail(CKRT_NO_DEVICE, "the driver lacks hipGetDeviceProperties");
}

static ckrt_status hip_enter(const ckrt_device *device, ckrt_visit *visit) {
    ckrt_status status = CKRT_CALL(device, hipGetDevice, &visit->ordinal);
    if (status == CKRT_OK && visit->ordinal != device->ordinal) {
        status = CKRT_CALL(device, hipSetDevice, device->ordinal);
        visit->switched = status == CKRT_OK;
    }
    return status;
}

static void hip_leave(const ckrt_device *device, const ckrt_visit *visit) {
    device->driver->hipSetDevice(visit->ordinal);
}

static ckrt_status hip_load(const ckrt_device *device, const void *image, void **loaded) {
    struct ihipModule_t *module = NULL;
    const ckrt_status status = CKRT_CALL(device, hipModuleLoadData, &module, image);
    *loaded = status == CKRT_OK ? module : NULL;
    return status;
}

static ckrt_status hip_find(const ckrt_device *device, void *module, const char *name,
                            uint32_t lds_bytes, void **found) {
    (void)lds_bytes;
    struct ihipModuleSymbol_t *function = NULL;
    const ckrt_status status = CKRT_CALL(device, hipModuleGetFunction, &function, module, name);
    *found = function;
    return status;
}

static void hip_unload(const ckrt_device *device, void *module) {
    device->driver->hipModuleUnload(module);
}

static ckrt_status hip_allocate(const ckrt_device *device, size_t bytes, void **address) {
    return CKRT_CALL(device, hipMalloc, address, bytes);
}

static void hip_release(const ckrt_device *device, void *address) {
    device->driver->hipFree(address);
}

static ckrt_status hip_fetch(const ckrt_device *device, void *to, void *from, size_t bytes,
                             void *stream) {
    ckrt_status status = CKRT_CALL(device, hipStreamSynchronize, stream);
    return status == CKRT_OK ? CKRT_CALL(device, hipMemcpyDtoH, to, from, bytes) : status;
}

static ckrt_status hip_is_capturing(const ckrt_device *device, void *stream, bool *capturing) {
    unsigned state = 0;
    const ckrt_status status = CKRT_CALL(device, hipStreamIsCapturing, stream, &state);
    *capturing = state != 0;
    return status;
}

/* 0 for an address in no allocation. HIP keeps that error, and the program would take it for its
 * own. */
static uintptr_t hip_mapping_end(const ckrt_device *device, uintptr_t address) {
    void *start = NULL;
    size_t bytes = 0;
    if (device->driver->hipMemGetAddressRange(&start, &bytes, (void *)address) != 0) {
        device->driver->hipGetLastError();
        return 0;
    }
    return (uintptr_t)start + bytes > address ? (uintptr_t)start + bytes : 0;
}

/* A program may map whole pages side by side, as one buffer, so such neighbours count as one. */
static uintptr_t hip_allocation_end(const ckrt_device *device, uintptr_t begin, uintptr_t end) {
    const uintptr_t page_bytes = 4096;
    uintptr_t reached = UINTPTR_MAX;
    for (uintptr_t next = hip_mapping_end(device, begin); next != 0;) {
        reached = next;
        next = reached < end && reached % page_bytes == 0 ? hip_mapping_end(device, reached) : 0;
    }
    return reached;
}

static ckrt_status hip_launch(const ckrt_device *device, const ckrt_packet *packet) {
    size_t size = packet->argument_bytes;
    void *extra[] = {(void *)CKRT_HIP_PARAM_BUFFER, packet->argument, (void *)CKRT_HIP_PARAM_SIZE,
                     &size, (void *)CKRT_HIP_PARAM_END};
    return CKRT_CALL(device, hipModuleLaunchKernel, packet->function, packet->workgroups, 1, 1,
                     packet->threads, 1, 1, packet->lds_bytes, packet->stream, NULL, extra);
}

const ckrt_backend *ckrt_hip_backend(void) {
    static const ckrt_import imports[] = {CKRT_HIP_CALLS(CKRT_CALL_IMPORT)};
    static const char *const libraries[] = {"libamdhip64.so.7", "libamdhip64.so.6",
                                            "libamdhip64.so.5", "libamdhip64.so", NULL};
    static const ckrt_backend backend = {
        .api = CKRT_API_HIP,
        .name = "HIP",
        .file = "libamdhip64.so",
        .witness = "hipModuleLaunchKernel",
        .libraries = libraries,
        .version_call = "hipRuntimeGetVersion",
        .major_step = 10000000,
        .minor_step = 100000,
        .imports = imports,
        .import_count = CKRT_COUNT_OF(imports),
        .error_string = hip_error_string,
        .count = hip_count,
        .open = hip_open,
        .enter = hip_enter,
        .leave = hip_leave,
        .load = hip_load,
        .find = hip_find,
        .unload = hip_unload,
        .allocate = hip_allocate,
        .release = hip_release,
        .fetch = hip_fetch,
        .is_capturing = hip_is_capturing,
        .allocation_end = hip_allocation_end,
        .launch = hip_launch,
    };
    return &backend;
}
