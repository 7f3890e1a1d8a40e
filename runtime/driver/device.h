/* A GPU behind HIP's module API or CUDA's driver API, which are loaded with dlopen. For ckrt itself
 * and for ckgen; generated code does not use it. */
#ifndef CKRT_DRIVER_DEVICE_H
#define CKRT_DRIVER_DEVICE_H

#include "ckrt_table.h"

/* Cast it to the function's own type. */
typedef void (*ckrt_function)(void);

/* A release of ROCm or of CUDA, as one number. */
#define CKRT_RELEASE(major, minor) ((major) * 100 + (minor))

typedef struct ckrt_device {
    ckrt_api api; /* HIP or CUDA */
    int ordinal;
    char arch[32]; /* as a target names it: "gfx942", "sm_90a" */
    char name[256];
    uint32_t cus;
    bool simulated;   /* the driver is cksim */
    const char *file; /* of the driver */
    int release; /* of ROCm, or the newest of CUDA that the driver supports; 0 if it does not say */
    struct ckrt_driver *driver;
} ckrt_device;

/* Opens device number `ordinal`. The driver is the library at `path`; with NULL, the one that
 * CKRT_DRIVER names, else one that the program has loaded, else the system's. With CKRT_API_ANY, a
 * loaded driver comes first, and then HIP. CKRT_NO_DEVICE's sentence says what was tried.
 * A path is refused if it would bring a second HIP runtime into the process.
 * A driver is never unloaded, since neither vendor's survives that. */
ckrt_status ckrt_device_open(ckrt_api api, const char *path, int ordinal, ckrt_device *device);
/* Does nothing for a device that is zeroed, or failed to open. */
void ckrt_device_close(ckrt_device *device);

/* Whether the driver is of that release or a later one, as far as is known. */
bool ckrt_device_has(const ckrt_device *device, int release);

/* The arch to compile for, so that a target's kernels run on the device; NULL if they cannot. That
 * is the target's own, but for a plain NVIDIA one (sm_80) on a later generation. */
const char *ckrt_device_arch_for(const ckrt_device *device, ckrt_api api, const char *arch);

/* What a thread was using before it entered a device. */
typedef struct ckrt_visit {
    bool switched;
    int ordinal;
} ckrt_visit;

/* Makes the device (for CUDA, its primary context) this thread's current one, until it leaves. */
ckrt_status ckrt_device_enter(const ckrt_device *device, ckrt_visit *visit);
void ckrt_device_leave(const ckrt_device *device, const ckrt_visit *visit);

/* Any function of the driver, by its exported name ("hipMalloc", "cuMemAlloc_v2"), or NULL. */
ckrt_function ckrt_device_symbol(const ckrt_device *device, const char *name);

/* CKRT_OK for a driver's result of 0. Otherwise CKRT_DRIVER_FAILED, with a sentence that names the
 * call and the error, and holds cksim's report if there is one. */
ckrt_status ckrt_device_check(const ckrt_device *device, const char *call, int result);

#endif
