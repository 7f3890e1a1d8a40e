/* Our declarations of CUDA's driver API, so that ckrt builds without CUDA. Handles have the real
 * struct tags and enums are unsigned, which lets a test demand exactly the real types. */
#ifndef CKRT_DRIVER_CUDA_API_H
#define CKRT_DRIVER_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

struct CUctx_st;
struct CUfunc_st;
struct CUlaunchConfig_st;
struct CUmod_st;
struct CUstream_st;
struct CUtensorMap_st;

#define CKRT_CUDA_CALLS(CALL)                                                                      \
    CALL(unsigned, cuGetErrorString, (unsigned, const char **))                                    \
    CALL(unsigned, cuInit, (unsigned))                                                             \
    CALL(unsigned, cuDeviceGetCount, (int *))                                                      \
    CALL(unsigned, cuDeviceGet, (int *, int))                                                      \
    CALL(unsigned, cuDeviceGetName, (char *, int, int))                                            \
    CALL(unsigned, cuDeviceGetAttribute, (int *, unsigned, int))                                   \
    CALL(unsigned, cuDevicePrimaryCtxRetain, (struct CUctx_st **, int))                            \
    CALL(unsigned, cuDevicePrimaryCtxRelease_v2, (int))                                            \
    CALL(unsigned, cuCtxGetCurrent, (struct CUctx_st **))                                          \
    CALL(unsigned, cuCtxPushCurrent_v2, (struct CUctx_st *))                                       \
    CALL(unsigned, cuCtxPopCurrent_v2, (struct CUctx_st **))                                       \
    CALL(unsigned, cuModuleLoadData, (struct CUmod_st **, const void *))                           \
    CALL(unsigned, cuModuleUnload, (struct CUmod_st *))                                            \
    CALL(unsigned, cuModuleGetFunction, (struct CUfunc_st **, struct CUmod_st *, const char *))    \
    CALL(unsigned, cuFuncSetAttribute, (struct CUfunc_st *, unsigned, int))                        \
    CALL(unsigned, cuLaunchKernel,                                                                 \
         (struct CUfunc_st *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,          \
          unsigned, struct CUstream_st *, void **, void **))                                       \
    CALL(unsigned, cuMemAlloc_v2, (unsigned long long *, size_t))                                  \
    CALL(unsigned, cuMemFree_v2, (unsigned long long))                                             \
    CALL(unsigned, cuMemcpyDtoH_v2, (void *, unsigned long long, size_t))                          \
    CALL(unsigned, cuStreamSynchronize, (struct CUstream_st *))                                    \
    CALL(unsigned, cuStreamIsCapturing, (struct CUstream_st *, unsigned *))                        \
    CALL(unsigned, cuPointerGetAttribute, (void *, unsigned, unsigned long long))                  \
    CALL(unsigned, cuLaunchKernelEx,                                                               \
         (const struct CUlaunchConfig_st *, struct CUfunc_st *, void **, void **))                 \
    CALL(unsigned, cuTensorMapReplaceAddress, (struct CUtensorMap_st *, void *))                   \
    CALL(unsigned, cuTensorMapEncodeTiled,                                                         \
         (struct CUtensorMap_st *, unsigned, uint32_t, void *, const uint64_t *, const uint64_t *, \
          const uint32_t *, const uint32_t *, unsigned, unsigned, unsigned, unsigned))

/* CUlaunchAttribute, with a value that is an int. */
typedef struct ckrt_cuda_attribute {
    unsigned id;
    _Alignas(8) unsigned value[16];
} ckrt_cuda_attribute;

/* CUlaunchConfig. */
typedef struct ckrt_cuda_launch {
    unsigned grid[3], block[3], lds_bytes;
    struct CUstream_st *stream;
    ckrt_cuda_attribute *attributes;
    unsigned attribute_count;
} ckrt_cuda_launch;

/* Ours have the prefix CKRT_. */
#define CKRT_CUDA_CONSTANTS(CONSTANT)                                  \
    CONSTANT(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)             \
    CONSTANT(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)         \
    CONSTANT(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)         \
    CONSTANT(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)       \
    CONSTANT(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                 \
    CONSTANT(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6) \
    CONSTANT(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                \
    CONSTANT(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                      \
    CONSTANT(CU_TENSOR_MAP_DATA_TYPE_UINT8, 0)                         \
    CONSTANT(CU_TENSOR_MAP_DATA_TYPE_UINT16, 1)                        \
    CONSTANT(CU_TENSOR_MAP_DATA_TYPE_UINT32, 2)                        \
    CONSTANT(CU_TENSOR_MAP_DATA_TYPE_UINT64, 4)                        \
    CONSTANT(CU_TENSOR_MAP_INTERLEAVE_NONE, 0)                         \
    CONSTANT(CU_TENSOR_MAP_SWIZZLE_NONE, 0)                            \
    CONSTANT(CU_TENSOR_MAP_SWIZZLE_32B, 1)                             \
    CONSTANT(CU_TENSOR_MAP_SWIZZLE_64B, 2)                             \
    CONSTANT(CU_TENSOR_MAP_SWIZZLE_128B, 3)                            \
    CONSTANT(CU_TENSOR_MAP_L2_PROMOTION_L2_128B, 2)                    \
    CONSTANT(CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, 0)

#define CKRT_CUDA_ENUMERATOR(name, value) CKRT_##name = (value),
enum { CKRT_CUDA_CONSTANTS(CKRT_CUDA_ENUMERATOR) };

#endif
