/* ckrt, the runtime under a generated library: what that library's callers need. */
#ifndef CKRT_H
#define CKRT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises when generated code needs something that an older runtime lacks. */
#define CKRT_VERSION 1

typedef enum ckrt_status {
    CKRT_OK = 0,
    CKRT_BAD_ARGUMENT = 1,
    CKRT_NO_KERNEL = 2,      /* none suits this problem, or this device */
    CKRT_NO_DEVICE = 3,      /* no driver, or no such device */
    CKRT_NO_COMPILER = 4,    /* a kernel must be compiled, and nothing can or may do that */
    CKRT_COMPILE_FAILED = 5, /* the sentence holds the compiler's log */
    CKRT_DRIVER_FAILED = 6,
    CKRT_NO_MEMORY = 7,
    CKRT_WRONG_VERSION = 8, /* the generated code does not suit this runtime */
} ckrt_status;

typedef enum ckrt_api { CKRT_API_ANY = 0, CKRT_API_HIP = 1, CKRT_API_CUDA = 2 } ckrt_api;

/* The two families of 8-bit floats. The same bits differ between them by a factor of two. */
typedef enum ckrt_fp8_form {
    CKRT_FP8_UNSAID = 0,
    CKRT_FP8_OCP = 1,  /* e4m3 and e5m2 */
    CKRT_FP8_FNUZ = 2, /* e4m3fnuz and e5m2fnuz, as on gfx942 */
} ckrt_fp8_form;

/* Zero is the default for every field but `size`. */
typedef struct ckrt_options {
    size_t size;          /* sizeof(ckrt_options) */
    ckrt_api api;         /* whose devices `device` counts */
    bool never_compile;   /* fail where a code object is neither embedded nor cached */
    const char *driver;   /* the path of the driver's shared library */
    const char *compiler; /* the path of a compiler to use in place of hipRTC or NVRTC */
    const char *cache;    /* the folder of the disk cache */
} ckrt_options;

/* The sentence that goes with the last status other than CKRT_OK on this thread. */
const char *ckrt_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
