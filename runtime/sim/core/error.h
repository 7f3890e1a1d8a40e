/* An error as HIP numbers it, with a report for the user. */
#ifndef SIM_CORE_ERROR_H
#define SIM_CORE_ERROR_H

#include <stdarg.h>
#include <stdbool.h>

#define SIM_PRINTF(text_at, first_at) __attribute__((format(printf, text_at, first_at)))
#define SIM_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The values of hipError_t (hip_runtime_api.h) that cksim returns: name, value, meaning. */
#define SIM_STATUSES(X)                                                               \
    X(hipSuccess, 0, "no error")                                                      \
    X(hipErrorInvalidValue, 1, "invalid argument")                                    \
    X(hipErrorOutOfMemory, 2, "out of memory")                                        \
    X(hipErrorNotInitialized, 3, "initialization error")                              \
    X(hipErrorInvalidConfiguration, 9, "invalid configuration argument")              \
    X(hipErrorInvalidPitchValue, 12, "invalid pitch argument")                        \
    X(hipErrorInvalidSymbol, 13, "invalid device symbol")                             \
    X(hipErrorInvalidDevicePointer, 17, "invalid device pointer")                     \
    X(hipErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")        \
    X(hipErrorMissingConfiguration, 52, "the launch has no configuration")            \
    X(hipErrorInvalidDeviceFunction, 98, "invalid device function")                   \
    X(hipErrorInvalidDevice, 101, "invalid device ordinal")                           \
    X(hipErrorInvalidImage, 200, "device kernel image is invalid")                    \
    X(hipErrorNoBinaryForGpu, 209, "no kernel image for the device")                  \
    X(hipErrorFileNotFound, 301, "file not found")                                    \
    X(hipErrorInvalidHandle, 400, "invalid resource handle")                          \
    X(hipErrorIllegalState, 401, "not allowed in the present state")                  \
    X(hipErrorNotFound, 500, "named symbol not found")                                \
    X(hipErrorIllegalAddress, 700, "illegal memory access")                           \
    X(hipErrorLaunchOutOfResources, 701, "too many resources for a launch")           \
    X(hipErrorLaunchTimeOut, 702, "the launch timed out")                             \
    X(hipErrorLaunchFailure, 719, "the kernel failed")                                \
    X(hipErrorNotSupported, 801, "operation not supported")                           \
    X(hipErrorStreamCaptureUnsupported, 900, "not allowed during a capture")          \
    X(hipErrorStreamCaptureInvalidated, 901, "the capture was invalidated")           \
    X(hipErrorStreamCaptureMerge, 902, "it would merge two captures")                 \
    X(hipErrorStreamCaptureUnmatched, 903, "the capture began in another stream")     \
    X(hipErrorStreamCaptureUnjoined, 904, "the capture has unjoined work")            \
    X(hipErrorStreamCaptureImplicit, 906, "the null stream would wait for a capture") \
    X(hipErrorCapturedEvent, 907, "the event belongs to a capture")                   \
    X(hipErrorStreamCaptureWrongThread, 908, "the capture began on another thread")

#define SIM_STATUS_ENUMERATOR(name, value, meaning) name = (value),
typedef enum { SIM_STATUSES(SIM_STATUS_ENUMERATOR) } hipError_t;

typedef struct {
    hipError_t status;
    char text[2048];
} sim_error;

/* Replaces the error. Returns false, so that a caller can `return sim_fail(...)`. */
bool sim_fail(sim_error *error, hipError_t status, const char *format, ...) SIM_PRINTF(3, 4);
bool sim_fail_memory(sim_error *error);

/* Adds to the report; what does not fit is cut. */
void sim_error_add(sim_error *error, const char *format, ...) SIM_PRINTF(2, 3);
void sim_error_add_list(sim_error *error, const char *format, va_list list) SIM_PRINTF(2, 0);

#endif
