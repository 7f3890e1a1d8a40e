/* Built as CUDA (MOCK_CUDA), and as HIP with ROCm 5's or ROCm 6's properties (MOCK_ROCM = 5 or 6).
 * None has a memset, so a runtime that needed one could not open them. */
#include "mock_driver.h"

#include "driver/cuda_api.h"
#include "driver/hip_api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE(Result, name, parameters) Result name parameters;

enum { MOST_FUNCTIONS = 8 };

typedef struct Function {
    int device;
    char kernel[128];
    unsigned lds_limit_bytes;
    bool zeroes;
} Function;

typedef struct Module {
    int device;
    Function functions[MOST_FUNCTIONS];
    size_t count;
} Module;

MockThread *mock_thread(void) {
#ifdef MOCK_CUDA
    static _Thread_local MockThread thread = {.current = -1};
#else
    static _Thread_local MockThread thread;
#endif
    return &thread;
}

MockState *mock_state(void) {
    static MockState state;
    return &state;
}

static unsigned load(void *out, const void *image) {
    const bool is_ptx = memcmp(image, "//", 2) == 0;
    if (mock_thread()->current < 0 || (!is_ptx && memcmp(image, "\177ELF", 4) != 0)) {
        return MOCK_ERROR;
    }
    Module *module = calloc(1, sizeof *module);
    if (module == NULL) {
        return MOCK_ERROR;
    }
    *module = (Module){.device = mock_thread()->current};
    *(void **)out = module;
    mock_state()->last_marker = ((const unsigned char *)image)[64];
    ++mock_state()->modules;
    return 0;
}

static unsigned unload(Module *module) {
    if (module->device != mock_thread()->current) {
        return MOCK_ERROR;
    }
    free(module);
    --mock_state()->modules;
    return 0;
}

static unsigned get_function(void *out, Module *module, const char *name) {
    if (mock_state()->missing_kernel != NULL && strcmp(name, mock_state()->missing_kernel) == 0) {
        return MOCK_ERROR;
    }
    Function *function = &module->functions[module->count++ % MOST_FUNCTIONS];
    *function = (Function){.device = module->device, .lds_limit_bytes = 48 * 1024};
    snprintf(function->kernel, sizeof function->kernel, "%s", name);
    const char *suffix = strrchr(name, '_');
    function->zeroes = suffix != NULL && strcmp(suffix, "_zero") == 0;
    *(void **)out = function;
    return 0;
}

static void *allocate(size_t bytes) {
    ++mock_state()->allocations;
    return calloc(1, bytes);
}

static unsigned release(void *address) {
    --mock_state()->allocations;
    free(address);
    return 0;
}

/* The argument of NAME_zero is an address, a count of 16 bytes, and the grid's threads. */
static unsigned zero(const uint64_t argument[3], uint64_t threads, void *stream) {
    MockThread *thread = mock_thread();
    if (argument[0] % 16 != 0 || argument[2] != threads) {
        return MOCK_ERROR;
    }
    ++thread->zeroings;
    thread->zeroed = argument[0];
    thread->zeroed_bytes = argument[1] * 16;
    thread->launches_before = thread->launches;
    thread->zeroed_on = thread->stream = stream;
    return 0;
}

static unsigned launch(const Function *function, const unsigned shape[7], void *stream,
                       const void *argument, size_t size) {
    MockThread *thread = mock_thread();
    if (mock_state()->fail_launches || function->device != thread->current || shape[0] == 0 ||
        shape[1] * shape[2] * shape[4] * shape[5] != 1 || size > MOCK_ARGUMENT_BYTES) {
        return MOCK_ERROR;
    }
    if (function->zeroes) {
        return zero(argument, (uint64_t)shape[0] * shape[3], stream);
    }
    ++thread->launches;
    memcpy(thread->earlier_kernel, thread->kernel, sizeof thread->kernel);
    thread->earlier_threads = thread->threads;
    thread->earlier_lds_bytes = thread->lds_bytes;
    memcpy(thread->kernel, function->kernel, sizeof thread->kernel);
    thread->device = function->device;
    thread->workgroups = shape[0];
    thread->threads = shape[3];
    thread->lds_bytes = shape[6];
    thread->overlaps = false;
    thread->cluster = 0;
    thread->stream = stream;
    memcpy(thread->argument, argument, size);
    return 0;
}

static bool is_captured(const void *stream) {
    return stream != NULL && stream == mock_state()->captured_stream;
}

static unsigned synchronize(const void *stream) {
    return stream == mock_thread()->stream && !is_captured(stream) ? 0 : MOCK_ERROR;
}

static unsigned find_range(uintptr_t address, uintptr_t *start, size_t *bytes) {
    for (int i = 0; i < MOCK_RANGES; ++i) {
        *start = mock_state()->ranges[i].start;
        *bytes = mock_state()->ranges[i].bytes;
        if (address - *start < *bytes) {
            return 0;
        }
    }
    return MOCK_ERROR;
}

#ifdef MOCK_CUDA

CKRT_CUDA_CALLS(DECLARE)

/* Handles differ from ordinals, so that mixing them up shows. */
enum { FIRST_HANDLE = 100 };

struct CUctx_st {
    int device;
};

static struct CUctx_st contexts[MOCK_DEVICES] = {{0}, {1}};
static _Thread_local int below_current;
static bool initialised;

unsigned cuGetErrorString(unsigned result, const char **text) {
    *text = "mock error";
    return result == MOCK_ERROR ? 0 : MOCK_ERROR;
}

unsigned cuDriverGetVersion(int *version);
unsigned cuDriverGetVersion(int *version) {
    *version = mock_state()->version;
    return 0;
}

unsigned cuInit(unsigned flags) {
    initialised = flags == 0;
    return 0;
}

unsigned cuDeviceGetCount(int *count) {
    *count = MOCK_DEVICES;
    return initialised ? 0 : MOCK_ERROR;
}

unsigned cuDeviceGet(int *handle, int ordinal) {
    *handle = FIRST_HANDLE + ordinal;
    return 0;
}

unsigned cuDeviceGetName(char *name, int size, int handle) {
    snprintf(name, (size_t)size, "Mock %d", handle - FIRST_HANDLE);
    return 0;
}

unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int handle) {
    switch (attribute) {
    case CKRT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        *value = handle == FIRST_HANDLE ? 8 : 9;
        return 0;
    case CKRT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        *value = handle == FIRST_HANDLE ? 6 : 0;
        return 0;
    case CKRT_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        *value = handle == FIRST_HANDLE ? 84 : 132;
        return 0;
    default:
        return MOCK_ERROR;
    }
}

unsigned cuDevicePrimaryCtxRetain(struct CUctx_st **context, int handle) {
    *context = &contexts[handle - FIRST_HANDLE];
    ++mock_state()->contexts;
    return 0;
}

unsigned cuDevicePrimaryCtxRelease_v2(int handle) {
    mock_state()->contexts -= handle >= FIRST_HANDLE;
    return 0;
}

unsigned cuCtxGetCurrent(struct CUctx_st **context) {
    *context = mock_thread()->current < 0 ? NULL : &contexts[mock_thread()->current];
    return 0;
}

unsigned cuCtxPushCurrent_v2(struct CUctx_st *context) {
    below_current = mock_thread()->current;
    mock_thread()->current = context->device;
    return 0;
}

unsigned cuCtxPopCurrent_v2(struct CUctx_st **context) {
    cuCtxGetCurrent(context);
    mock_thread()->current = below_current;
    below_current = -1;
    return 0;
}

unsigned cuModuleLoadData(struct CUmod_st **module, const void *image) {
    return load((void *)module, image);
}

unsigned cuModuleUnload(struct CUmod_st *module) {
    return unload((Module *)module);
}

unsigned cuModuleGetFunction(struct CUfunc_st **function, struct CUmod_st *module,
                             const char *name) {
    return get_function((void *)function, (Module *)module, name);
}

unsigned cuFuncSetAttribute(struct CUfunc_st *function, unsigned attribute, int value) {
    if (attribute != CKRT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
        return MOCK_ERROR;
    }
    ((Function *)function)->lds_limit_bytes = (unsigned)value;
    return 0;
}

unsigned cuLaunchKernel(struct CUfunc_st *function, unsigned x, unsigned y, unsigned z, unsigned tx,
                        unsigned ty, unsigned tz, unsigned lds_bytes, struct CUstream_st *stream,
                        void **parameters, void **extra) {
    const Function *own = (const Function *)function;
    if (lds_bytes > own->lds_limit_bytes || parameters == NULL || extra != NULL) {
        return MOCK_ERROR;
    }
    /* The real driver takes the size from the code object; ckrt's buffer is always this large. */
    return launch(own, (unsigned[]){x, y, z, tx, ty, tz, lds_bytes}, stream, parameters[0],
                  MOCK_ARGUMENT_BYTES);
}

unsigned cuLaunchKernelEx(const struct CUlaunchConfig_st *config, struct CUfunc_st *function,
                          void **parameters, void **extra) {
    const ckrt_cuda_launch *c = (const void *)config;
    const unsigned result =
        cuLaunchKernel(function, c->grid[0], c->grid[1], c->grid[2], c->block[0], c->block[1],
                       c->block[2], c->lds_bytes, c->stream, parameters, extra);
    for (const ckrt_cuda_attribute *a = c->attributes; a < c->attributes + c->attribute_count;
         ++a) {
        if (a->id == CKRT_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
            mock_thread()->overlaps = a->value[0] != 0;
        } else if (a->id == CKRT_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
            mock_thread()->cluster = a->value[0] * a->value[1] * a->value[2];
        }
    }
    return result;
}

unsigned cuMemAlloc_v2(unsigned long long *address, size_t bytes) {
    *address = (uintptr_t)allocate(bytes);
    return 0;
}

unsigned cuMemFree_v2(unsigned long long address) {
    return release((void *)(uintptr_t)address);
}

unsigned cuMemcpyDtoH_v2(void *to, unsigned long long from, size_t bytes) {
    memcpy(to, (void *)(uintptr_t)from, bytes);
    return 0;
}

unsigned cuStreamSynchronize(struct CUstream_st *stream) {
    return synchronize(stream);
}

unsigned cuStreamIsCapturing(struct CUstream_st *stream, unsigned *state) {
    *state = is_captured(stream);
    return 0;
}

unsigned cuPointerGetAttribute(void *value, unsigned attribute, unsigned long long address) {
    uintptr_t start = 0;
    size_t bytes = 0;
    const unsigned result = find_range(address, &start, &bytes);
    *(uint64_t *)value = attribute == CKRT_CU_POINTER_ATTRIBUTE_RANGE_SIZE ? bytes : start;
    return result;
}

unsigned cuTensorMapReplaceAddress(struct CUtensorMap_st *map, void *address) {
    if ((uintptr_t)map % 64 != 0 || address == NULL || (uintptr_t)address % 16 != 0) {
        return MOCK_ERROR;
    }
    ((MockTensorMap *)map)->address = address;
    return 0;
}

unsigned cuTensorMapEncodeTiled(struct CUtensorMap_st *map, unsigned type, uint32_t rank,
                                void *address, const uint64_t *sizes, const uint64_t *strides,
                                const uint32_t *box, const uint32_t *steps, unsigned interleave,
                                unsigned swizzle, unsigned promotion, unsigned fill) {
    if (mock_thread()->current < 0 || (uintptr_t)map % 64 != 0 || rank < 3 || rank > 4 ||
        address == NULL || (uintptr_t)address % 16 != 0 || box[rank - 1] != 1 || interleave != 0 ||
        promotion > 3 || fill != 0) {
        return MOCK_ERROR;
    }
    MockTensorMap made = {.address = address,
                          .stride_bytes = strides[0],
                          .batch_stride_bytes = strides[rank - 2],
                          .chunk_stride_bytes = rank == 4 ? strides[1] : 0,
                          .type = type,
                          .swizzle = swizzle};
    for (uint32_t i = 0; i < rank; ++i) {
        if (sizes[i] == 0 || sizes[i] > UINT64_C(1) << 32 || box[i] - 1 >= 256 || steps[i] != 1 ||
            (i > 0 && (strides[i - 1] % 16 != 0 || strides[i - 1] >> 40 != 0))) {
            return MOCK_ERROR;
        }
        made.sizes[i] = sizes[i];
        made.box[i] = box[i];
    }
    *(MockTensorMap *)map = made;
    ++mock_thread()->encodings;
    return 0;
}

#else

CKRT_HIP_CALLS(DECLARE)

const char *hipGetErrorString(unsigned result) {
    return result == MOCK_ERROR ? "mock error" : "?";
}

unsigned hipRuntimeGetVersion(int *version);
unsigned hipRuntimeGetVersion(int *version) {
    *version = mock_state()->version;
    return 0;
}

unsigned hipGetDeviceCount(int *count) {
    *count = MOCK_DEVICES;
    return 0;
}

unsigned hipGetDevice(int *device) {
    *device = mock_thread()->current;
    return 0;
}

unsigned hipSetDevice(int device) {
    mock_thread()->current = device;
    return 0;
}

static unsigned describe(char *properties, int device, size_t cus_offset, size_t arch_offset) {
    int cus = device == 0 ? 104 : 304;
    snprintf(properties, 256, "Mock %d", device);
    snprintf(properties + arch_offset, 256, "%s:sramecc+:xnack-",
             device == 0 ? "gfx90a" : "gfx942");
    memcpy(properties + cus_offset, &cus, sizeof cus);
    return 0;
}

unsigned hipGetDeviceProperties(void *properties, int device);
unsigned hipGetDeviceProperties(void *properties, int device) {
    return describe(properties, device, CKRT_HIP5_CUS_OFFSET, CKRT_HIP5_ARCH_OFFSET);
}

#if MOCK_ROCM >= 6
unsigned hipGetDevicePropertiesR0600(void *properties, int device);
unsigned hipGetDevicePropertiesR0600(void *properties, int device) {
    return describe(properties, device, CKRT_HIP6_CUS_OFFSET, CKRT_HIP6_ARCH_OFFSET);
}
#endif

unsigned hipModuleLoadData(struct ihipModule_t **module, const void *image) {
    return load((void *)module, image);
}

unsigned hipModuleUnload(struct ihipModule_t *module) {
    return unload((Module *)module);
}

unsigned hipModuleGetFunction(struct ihipModuleSymbol_t **function, struct ihipModule_t *module,
                              const char *name) {
    return get_function((void *)function, (Module *)module, name);
}

unsigned hipMalloc(void **address, size_t bytes) {
    *address = allocate(bytes);
    return 0;
}

unsigned hipFree(void *address) {
    return release(address);
}

unsigned hipMemcpyDtoH(void *to, void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return 0;
}

unsigned hipStreamSynchronize(struct ihipStream_t *stream) {
    return synchronize(stream);
}

unsigned hipStreamIsCapturing(struct ihipStream_t *stream, unsigned *state) {
    *state = is_captured(stream);
    return 0;
}

unsigned hipMemGetAddressRange(void **start, size_t *bytes, void *address) {
    uintptr_t first = 0;
    const unsigned result = find_range((uintptr_t)address, &first, bytes);
    *start = (void *)first;
    mock_thread()->last_error |= result;
    return result;
}

unsigned hipGetLastError(void) {
    const unsigned error = mock_thread()->last_error;
    mock_thread()->last_error = 0;
    return error;
}

unsigned hipModuleLaunchKernel(struct ihipModuleSymbol_t *function, unsigned x, unsigned y,
                               unsigned z, unsigned tx, unsigned ty, unsigned tz,
                               unsigned lds_bytes, struct ihipStream_t *stream, void **parameters,
                               void **extra) {
    if (parameters != NULL || (uintptr_t)extra[0] != CKRT_HIP_PARAM_BUFFER ||
        (uintptr_t)extra[2] != CKRT_HIP_PARAM_SIZE || (uintptr_t)extra[4] != CKRT_HIP_PARAM_END) {
        return MOCK_ERROR;
    }
    return launch((const Function *)function, (unsigned[]){x, y, z, tx, ty, tz, lds_bytes}, stream,
                  extra[1], *(const size_t *)extra[3]);
}

#endif
