/* Our declarations of HIP's module API, so that ckrt builds without ROCm. Handles have
 * the real struct tags and enums are unsigned, which lets a test demand exactly the real types. */
#ifndef CKRT_DRIVER_HIP_API_H
#define CKRT_DRIVER_HIP_API_H

#include <stddef.h>

struct ihipModule_t;
struct ihipModuleSymbol_t;
struct ihipStream_t;

#define CKRT_HIP_CALLS(CALL)                                                                       \
    CALL(const char *, hipGetErrorString, (unsigned))                                              \
    CALL(unsigned, hipGetDeviceCount, (int *))                                                     \
    CALL(unsigned, hipGetDevice, (int *))                                                          \
    CALL(unsigned, hipSetDevice, (int))                                                            \
    CALL(unsigned, hipModuleLoadData, (struct ihipModule_t **, const void *))                      \
    CALL(unsigned, hipModuleUnload, (struct ihipModule_t *))                                       \
    CALL(unsigned, hipModuleGetFunction,                                                           \
         (struct ihipModuleSymbol_t **, struct ihipModule_t *, const char *))                      \
    CALL(unsigned, hipMalloc, (void **, size_t))                                                   \
    CALL(unsigned, hipFree, (void *))                                                              \
    CALL(unsigned, hipMemcpyDtoH, (void *, void *, size_t))                                        \
    CALL(unsigned, hipStreamSynchronize, (struct ihipStream_t *))                                  \
    CALL(unsigned, hipStreamIsCapturing, (struct ihipStream_t *, unsigned *))                      \
    CALL(unsigned, hipMemGetAddressRange, (void **, size_t *, void *))                             \
    CALL(unsigned, hipGetLastError, (void))                                                        \
    CALL(unsigned, hipModuleLaunchKernel,                                                          \
         (struct ihipModuleSymbol_t *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
          unsigned, struct ihipStream_t *, void **, void **))

enum { CKRT_HIP_PARAM_BUFFER = 1, CKRT_HIP_PARAM_SIZE = 2, CKRT_HIP_PARAM_END = 3 };

/* Places in hipDeviceProp_t, which begins with a name of 256 bytes. ROCm 6 laid it out anew, and
 * exports the call that fills the new one as hipGetDevicePropertiesR0600; so does ROCm 7. The
 * numbers of hipDeviceAttribute_t have moved between releases too, and none gives the arch. */
enum {
    CKRT_HIP5_CUS_OFFSET = 336,
    CKRT_HIP5_ARCH_OFFSET = 396,
    CKRT_HIP6_CUS_OFFSET = 388,
    CKRT_HIP6_ARCH_OFFSET = 1160,
    CKRT_HIP_PROPERTIES_BYTES = 4096, /* more than either */
};

#endif
