/* One target's kernels, compiled and loaded on a device. */
#ifndef DEVICE_CONTEXT_H
#define DEVICE_CONTEXT_H

#include "build/build.h"
#include "device/device.h"
#include "device/tensor.h"

typedef struct ContextRequest {
    Arena *arena;
    Diagnostics *diag;
    const LibraryPlan *plan;
    const char *program;
    DeviceChoice device;
    const char *templates;
    const char *compiler;
    int jobs;
    const ckrt_compiler *found; /* if not NULL, the compiler, which spares the search */
    const Plan *const *only;    /* if not NULL, the only kernels that are loaded */
    size_t only_count;
    bool plain; /* context_settle() leaves the plan as `ckgen CONFIG` has it */
    /* These are as in BuildRequest. */
    bool keeps_going, allows_hazards;
    void (*compiled)(const void *listener);
    const void *listener;
} ContextRequest;

typedef struct DeviceContext {
    const TargetPlan *plan;
    const BuiltTarget *built;
    Device device;
    ckrt_library *library;
    int jobs;
    const char *missing; /* why the target has no device or no compiler */
} DeviceContext;

/* Loads the kernels. STATUS_NO_TOOL with `missing` set is left for the
 * caller to report, and any other failure has been reported. Only success needs context_close(). */
Status context_open(const ContextRequest *request, const TargetPlan *target,
                    DeviceContext *context);
/* Its two halves, for a caller that chooses kernels by the device. Success of the first needs
 * context_close(). */
Status context_open_device(const ContextRequest *request, const TargetPlan *target,
                           DeviceContext *context);
Status context_load(const ContextRequest *request, DeviceContext *context);
/* Comes between the two halves, and makes the request's plan and the context's the one that `build`
 * would ship for the context's target. That compiles all of its kernels. */
Status context_settle(ContextRequest *request, DeviceContext *context);
/* Undoes context_load(), so that the device can serve another plan of its target. */
void context_unload(DeviceContext *context);
void context_close(DeviceContext *context);

/* The compiler for a target's kernels on an open device, as ckrt_compiler_find() gives it. */
ckrt_status context_search_compiler(const ContextRequest *request, const TargetPlan *target,
                                    const Device *device, ckrt_compiler *compiler);
/* The same in the request's arena. NULL leaves a sentence in ckrt_last_error(). */
const ckrt_compiler *context_find_compiler(const ContextRequest *request, const TargetPlan *target,
                                           const Device *device);

/* The target that a GPU of this machine runs, or NULL. */
const TargetPlan *context_gpu_target(const ContextRequest *request);

/* The index of a kernel of this name, or the count of kernels. */
uint32_t context_find_kernel(const TargetPlan *target, const char *name);

/* The kernel that dispatch picks; otherwise reports an error. */
bool context_dispatch(const ContextRequest *request, const TargetPlan *target, uint32_t operation,
                      const Case *test, uint32_t cus, uint32_t *kernel);

#endif
