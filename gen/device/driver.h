/* The calls that checks make beyond ckrt's. HIP and CUDA agree on their parameters, but for a
 * device address being a pointer in one and a 64-bit integer in the other.
 *
 * A row is: our name, whether verify can do without it, HIP's symbol, CUDA's symbol, the
 * parameters. */
#ifndef DEVICE_DRIVER_H
#define DEVICE_DRIVER_H

#include <stddef.h>

typedef void *DeviceAddress;

#define DRIVER_CALLS(X)                                                                     \
    X(allocate, false, hipMalloc, cuMemAlloc_v2, (DeviceAddress *, size_t))                 \
    X(release, false, hipFree, cuMemFree_v2, (DeviceAddress))                               \
    X(upload, false, hipMemcpyHtoD, cuMemcpyHtoD_v2, (DeviceAddress, const void *, size_t)) \
    X(download, false, hipMemcpyDtoH, cuMemcpyDtoH_v2, (void *, DeviceAddress, size_t))     \
    X(synchronize, false, hipStreamSynchronize, cuStreamSynchronize, (void *))              \
    X(query, true, hipStreamQuery, cuStreamQuery, (void *))                                 \
    X(pin, true, hipMemAllocHost, cuMemAllocHost_v2, (void **, size_t))                     \
    X(unpin, true, hipHostFree, cuMemFreeHost, (void *))                                    \
    X(copy, true, hipMemcpyDtoD, cuMemcpyDtoD_v2, (DeviceAddress, DeviceAddress, size_t))   \
    X(create_stream, true, hipStreamCreateWithFlags, cuStreamCreate, (void **, unsigned))   \
    X(destroy_stream, true, hipStreamDestroy, cuStreamDestroy_v2, (void *))                 \
    X(begin_capture, true, hipStreamBeginCapture, cuStreamBeginCapture_v2, (void *, int))   \
    X(end_capture, true, hipStreamEndCapture, cuStreamEndCapture, (void *, void **))        \
    X(destroy_graph, true, hipGraphDestroy, cuGraphDestroy, (void *))                       \
    X(instantiate, true, hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,         \
      (void **, void *, unsigned long long))                                                \
    X(replay, true, hipGraphLaunch, cuGraphLaunch, (void *, void *))                        \
    X(destroy_replay, true, hipGraphExecDestroy, cuGraphExecDestroy, (void *))              \
    X(create_event, true, hipEventCreateWithFlags, cuEventCreate, (void **, unsigned))      \
    X(record, true, hipEventRecord, cuEventRecord, (void *, void *))                        \
    X(elapsed_ms, true, hipEventElapsedTime, cuEventElapsedTime, (float *, void *, void *)) \
    X(destroy_event, true, hipEventDestroy, cuEventDestroy_v2, (void *))

/* Both vendors give these the same numbers. */
enum { DRIVER_OUT_OF_MEMORY = 2, DRIVER_NOT_READY = 600, DRIVER_CAPTURE_RELAXED = 2 };

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators. */
#define DRIVER_FIELD(name, optional, hip, cuda, parameters) \
    int(*name) parameters;                                  \
    const char *name##_symbol;
/* NOLINTEND(bugprone-macro-parentheses) */

/* A call that the driver lacks is NULL. */
typedef struct Driver {
    DRIVER_CALLS(DRIVER_FIELD)
} Driver;

#endif
