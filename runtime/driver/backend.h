/* What differs between HIP and CUDA. */
#ifndef CKRT_DRIVER_BACKEND_H
#define CKRT_DRIVER_BACKEND_H

#include "driver/cuda_api.h"
#include "driver/hip_api.h"
#include "driver/system.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define CKRT_CALL_MEMBER(Result, name, parameters) Result(*name) parameters;
#define CKRT_CALL_IMPORT(Result, name, parameters) {#name, offsetof(ckrt_driver, name)},

enum { CKRT_TENSOR_MAP_BYTES = 128 };

typedef struct ckrt_packet {
    void *function;
    uint32_t workgroups, threads, lds_bytes;
    uint32_t cluster; /* 0 where the code object says */
    bool overlaps;
    void *argument;
    size_t argument_bytes;
    void *stream;
} ckrt_packet;

typedef struct ckrt_backend {
    ckrt_api api;
    const char *name;
    const char *file;             /* as a user knows the driver */
    const char *witness;          /* a function that every such driver has */
    const char *const *libraries; /* the driver's names, newest first, up to a NULL */
    /* The call that gives the driver's version, and what a major and a minor release add to it. */
    const char *version_call;
    int major_step, minor_step;
    const ckrt_import *imports;
    size_t import_count;

    const char *(*error_string)(const struct ckrt_driver *driver, unsigned result);
    ckrt_status (*count)(const ckrt_device *device, int *count);
    /* Fills in the arch, the name and the CUs. */
    ckrt_status (*open)(ckrt_device *device);
    void (*close)(const ckrt_device *device);
    ckrt_status (*enter)(const ckrt_device *device, ckrt_visit *visit);
    void (*leave)(const ckrt_device *device, const ckrt_visit *visit);

    /* The rest need the device to have been entered. */
    ckrt_status (*load)(const ckrt_device *device, const void *image, void **module);
    /* A function of a loaded module, made ready for so much dynamic LDS. */
    ckrt_status (*find)(const ckrt_device *device, void *module, const char *name,
                        uint32_t lds_bytes, void **function);
    void (*unload)(const ckrt_device *device, void *module);
    /* NULL where there are no tensor maps. The operand is not empty. */
    ckrt_status (*map_tensor)(const ckrt_device *device, const ckrt_operand *operand,
                              const ckrt_access *access, const ckrt_tensor *tensor,
                              const ckrt_size *size, void *map);
    /* Only for opening and for checks: these may wait. `fetch` waits for the stream first. */
    ckrt_status (*allocate)(const ckrt_device *device, size_t bytes, void **address);
    void (*release)(const ckrt_device *device, void *address);
    ckrt_status (*fetch)(const ckrt_device *device, void *to, void *from, size_t bytes,
                         void *stream);
    ckrt_status (*is_capturing)(const ckrt_device *device, void *stream, bool *capturing);
    /* Where the allocation that holds `begin` ends, or any address from `end` on if it reaches that
     * far. UINTPTR_MAX if the driver does not know the address. */
    uintptr_t (*allocation_end)(const ckrt_device *device, uintptr_t begin, uintptr_t end);
    ckrt_status (*launch)(const ckrt_device *device, const ckrt_packet *packet);
} ckrt_backend;

typedef struct ckrt_driver {
    const ckrt_backend *backend;
    void *library;
    const char *(*simulator_report)(void);
    union {
        struct {
            CKRT_HIP_CALLS(CKRT_CALL_MEMBER)
        };
        struct {
            CKRT_CUDA_CALLS(CKRT_CALL_MEMBER)
            int cuda_device;
            struct CUctx_st *context;
        };
    };
} ckrt_driver;

const ckrt_backend *ckrt_hip_backend(void);
const ckrt_backend *ckrt_cuda_backend(void);

/* Calls a function of the device's driver, and turns its result into a status. */
#define CKRT_CALL(device, name, ...) \
    ckrt_device_check(device, #name, (int)(device)->driver->name(__VA_ARGS__))

#endif
