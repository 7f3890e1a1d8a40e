/* The part of HIP's runtime interface (hip_runtime_api.h) that cksim exports. */
#ifndef SIM_API_HIP_H
#define SIM_API_HIP_H

#include "core/error.h"

#include <stddef.h>

typedef struct sim_stream *hipStream_t;
typedef struct sim_event *hipEvent_t;
typedef struct sim_module *hipModule_t;
typedef void *hipFunction_t;
typedef struct sim_graph *hipGraph_t;
typedef struct sim_graph_instance *hipGraphExec_t;
typedef void *hipGraphNode_t;
typedef void (*hipHostFn_t)(void *data);
typedef void (*hipStreamCallback_t)(hipStream_t stream, hipError_t status, void *data);

typedef struct {
    unsigned x, y, z;
} dim3;

typedef struct {
    int binaryVersion, cacheModeCA;
    size_t constSizeBytes, localSizeBytes;
    int maxDynamicSharedSizeBytes, maxThreadsPerBlock, numRegs, preferredShmemCarveout, ptxVersion;
    size_t sharedSizeBytes;
} hipFuncAttributes;

enum { hipStreamNonBlocking = 1, hipEventDisableTiming = 2 };

typedef enum {
    hipStreamCaptureModeGlobal,
    hipStreamCaptureModeThreadLocal,
    hipStreamCaptureModeRelaxed,
} hipStreamCaptureMode;

typedef enum {
    hipStreamCaptureStatusNone,
    hipStreamCaptureStatusActive,
    hipStreamCaptureStatusInvalidated,
} hipStreamCaptureStatus;

typedef enum {
    hipMemcpyHostToHost,
    hipMemcpyHostToDevice,
    hipMemcpyDeviceToHost,
    hipMemcpyDeviceToDevice,
    hipMemcpyDefault,
} hipMemcpyKind;

/* The keys of hipModuleLaunchKernel's `extra`. */
#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)
#define HIP_LAUNCH_PARAM_END ((void *)3)

#pragma GCC visibility push(default)

/* api/errors.c */
hipError_t hipPeekAtLastError(void);
hipError_t hipGetLastError(void);
const char *hipGetErrorName(hipError_t status);
const char *hipGetErrorString(hipError_t status);

/* api/device.c */
hipError_t hipSetDevice(int device);
hipError_t hipInit(unsigned flags);
hipError_t hipGetDeviceCount(int *count);
hipError_t hipGetDevice(int *device);
hipError_t hipDeviceGet(int *device, int ordinal);
hipError_t hipRuntimeGetVersion(int *version);
hipError_t hipDriverGetVersion(int *version);
hipError_t hipDeviceSynchronize(void);
hipError_t hipDeviceReset(void);
hipError_t hipSetDeviceFlags(unsigned flags);
hipError_t hipDeviceTotalMem(size_t *bytes, int device);
hipError_t hipGetDeviceFlags(unsigned *flags);
hipError_t hipDeviceCanAccessPeer(int *can, int device, int peer);
hipError_t hipDeviceComputeCapability(int *major, int *minor, int device);
hipError_t hipDeviceSetCacheConfig(int preference);

/* api/properties.c */
hipError_t hipGetDeviceProperties(void *properties, int device);
hipError_t hipGetDevicePropertiesR0000(void *properties, int device);
hipError_t hipGetDevicePropertiesR0600(void *properties, int device);
hipError_t hipDeviceGetAttribute(int *value, int attribute, int device);
hipError_t hipDeviceGetName(char *name, int bytes, int device);

/* api/memory.c */
hipError_t hipMalloc(void **pointer, size_t bytes);
hipError_t hipHostMalloc(void **pointer, size_t bytes, unsigned flags);
hipError_t hipFree(void *pointer);
hipError_t hipHostFree(void *pointer);
hipError_t hipMemGetInfo(size_t *free_bytes, size_t *total_bytes);
hipError_t hipHostAlloc(void **pointer, size_t bytes, unsigned flags);
hipError_t hipMallocHost(void **pointer, size_t bytes);
hipError_t hipMemAllocHost(void **pointer, size_t bytes);
hipError_t hipMallocManaged(void **pointer, size_t bytes, unsigned flags);
hipError_t hipFreeHost(void *pointer);
hipError_t hipMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height);
hipError_t hipMallocAsync(void **pointer, size_t bytes, hipStream_t stream);
hipError_t hipFreeAsync(void *pointer, hipStream_t stream);
hipError_t hipMemGetAddressRange(void **start, size_t *bytes, const void *pointer);
hipError_t hipHostGetDevicePointer(void **device, void *host, unsigned flags);
hipError_t hipHostRegister(void *host, size_t bytes, unsigned flags);
hipError_t hipHostUnregister(void *host);
hipError_t hipMemAdvise(const void *pointer, size_t bytes, int advice, int device);
hipError_t hipMemPrefetchAsync(const void *pointer, size_t bytes, int device, hipStream_t stream);

/* api/copies.c */
hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream);
hipError_t hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind kind);
hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream);
hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind kind);
hipError_t hipMemcpyWithStream(void *to, const void *from, size_t bytes, hipMemcpyKind kind,
                               hipStream_t stream);
hipError_t hipMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream);
hipError_t hipMemset2D(void *to, size_t pitch, int value, size_t width, size_t height);
hipError_t hipMemcpyHtoD(void *to, const void *from, size_t bytes);
hipError_t hipMemcpyDtoH(void *to, const void *from, size_t bytes);
hipError_t hipMemcpyDtoD(void *to, const void *from, size_t bytes);
hipError_t hipMemcpyHtoDAsync(void *to, const void *from, size_t bytes, hipStream_t stream);
hipError_t hipMemcpyDtoHAsync(void *to, const void *from, size_t bytes, hipStream_t stream);
hipError_t hipMemcpyDtoDAsync(void *to, const void *from, size_t bytes, hipStream_t stream);
hipError_t hipMemset(void *to, int value, size_t bytes);
hipError_t hipMemsetAsync(void *to, int value, size_t bytes, hipStream_t stream);
hipError_t hipMemsetD8(void *to, unsigned char value, size_t count);
hipError_t hipMemsetD8Async(void *to, unsigned char value, size_t count, hipStream_t stream);
hipError_t hipMemsetD16(void *to, unsigned short value, size_t count);
hipError_t hipMemsetD16Async(void *to, unsigned short value, size_t count, hipStream_t stream);
hipError_t hipMemsetD32(void *to, int value, size_t count);
hipError_t hipMemsetD32Async(void *to, int value, size_t count, hipStream_t stream);

/* api/modules.c */
hipError_t hipModuleLoadData(hipModule_t *module, const void *image);
hipError_t hipModuleLoadDataEx(hipModule_t *module, const void *image, unsigned count,
                               const int *options, void **values);
hipError_t hipModuleLoad(hipModule_t *module, const char *path);
hipError_t hipModuleUnload(hipModule_t module);
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name);
hipError_t hipModuleGetGlobal(void **address, size_t *bytes, hipModule_t module, const char *name);
hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, const void *host);
hipError_t hipFuncSetAttribute(const void *host, int attribute, int value);
hipError_t hipFuncSetCacheConfig(const void *host, int preference);
hipError_t hipFuncGetAttribute(int *value, int attribute, hipFunction_t function);
hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *groups, hipFunction_t function,
                                                              int threads, size_t lds_bytes);
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *groups, const void *host, int threads,
                                                        size_t lds_bytes);
hipError_t hipOccupancyMaxPotentialBlockSize(int *groups, int *threads, const void *host,
                                             size_t lds_bytes, int limit);

/* api/launch.c */
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned groups_x, unsigned groups_y,
                                 unsigned groups_z, unsigned threads_x, unsigned threads_y,
                                 unsigned threads_z, unsigned lds_bytes, hipStream_t stream,
                                 void **parameters, void **extra);
hipError_t hipLaunchKernel(const void *host, dim3 groups, dim3 threads, void **parameters,
                           size_t lds_bytes, hipStream_t stream);

/* api/programs.c */
void *__hipRegisterFatBinary(const void *wrapper);
void __hipUnregisterFatBinary(void *handle);
void __hipRegisterFunction(void *handle, const void *host, const char *unused, const char *name);
void __hipRegisterVar(void *handle, const void *host, const char *unused, const char *name);
void __hipRegisterManagedVar(void *handle, void **pointer, const void *initial, const char *name,
                             size_t bytes);
hipError_t hipGetFuncBySymbol(hipFunction_t *function, const void *host);
hipError_t hipGetSymbolAddress(void **address, const void *host);
hipError_t hipGetSymbolSize(size_t *bytes, const void *host);
hipError_t hipMemcpyToSymbolAsync(const void *host, const void *from, size_t bytes, size_t offset,
                                  hipMemcpyKind kind, hipStream_t stream);
hipError_t hipMemcpyToSymbol(const void *host, const void *from, size_t bytes, size_t offset,
                             hipMemcpyKind kind);
hipError_t hipMemcpyFromSymbolAsync(void *to, const void *host, size_t bytes, size_t offset,
                                    hipMemcpyKind kind, hipStream_t stream);
hipError_t hipMemcpyFromSymbol(void *to, const void *host, size_t bytes, size_t offset,
                               hipMemcpyKind kind);
hipError_t __hipPushCallConfiguration(dim3 groups, dim3 threads, size_t lds_bytes,
                                      hipStream_t stream);
hipError_t __hipPopCallConfiguration(dim3 *groups, dim3 *threads, size_t *lds_bytes,
                                     hipStream_t *stream);

/* api/streams.c */
hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority);
hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags);
hipError_t hipStreamCreate(hipStream_t *stream);
hipError_t hipStreamDestroy(hipStream_t stream);
hipError_t hipDeviceGetStreamPriorityRange(int *least, int *greatest);
hipError_t hipStreamGetFlags(hipStream_t stream, unsigned *flags);
hipError_t hipStreamGetPriority(hipStream_t stream, int *priority);
hipError_t hipStreamQuery(hipStream_t stream);
hipError_t hipStreamSynchronize(hipStream_t stream);
hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void *data);
hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *data,
                                unsigned flags);

/* api/events.c */
hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags);
hipError_t hipEventCreate(hipEvent_t *event);
hipError_t hipEventDestroy(hipEvent_t event);
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream);
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags);
hipError_t hipEventQuery(hipEvent_t event);
hipError_t hipEventSynchronize(hipEvent_t event);
hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop);

/* api/capture.c */
hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode);
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph);
hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus *status,
                                   unsigned long long *id);
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status);
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode);

/* api/graphs.c */
hipError_t hipGraphDestroy(hipGraph_t graph);
hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t *nodes, size_t *count);
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *instance, hipGraph_t graph,
                                        unsigned long long flags);
hipError_t hipGraphInstantiate(hipGraphExec_t *instance, hipGraph_t graph, hipGraphNode_t *bad_node,
                               char *log, size_t log_bytes);
hipError_t hipGraphExecDestroy(hipGraphExec_t instance);
hipError_t hipGraphUpload(hipGraphExec_t instance, hipStream_t stream);
hipError_t hipGraphLaunch(hipGraphExec_t instance, hipStream_t stream);

#include "cksim.h"
#include "cksim_inspect.h"

#pragma GCC visibility pop

#endif
