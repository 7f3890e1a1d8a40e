/* One target's kernels, compiled and loaded on a device. */
#ifndef DEVICE_CONTEXT_H
#define DEVICE_CONTEXT_H

#include "build/build.h"
#include "device/device.h"
#include "device/tensor.h"

typedef struct RigRequest {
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
    bool keeps_going; /* as in BuildRequest */
} RigRequest;

typedef struct Rig {
    const TargetPlan *plan;
    const BuiltTarget *built;
    Device device;
    ckrt_library *library;
    int jobs;
    const char *missing; /* why the target has no device or no compiler */
} Rig;

/* Loads the kernels. STATUS_NO_TOOL with `missing` set is left for the
 * caller to report, and any other failure has been reported. Only success needs rig_close(). */
Status rig_open(const RigRequest *request, const TargetPlan *target, Rig *rig);
/* Its two halves, for a caller that chooses kernels by the device. Success of the first needs
 * rig_close(). */
Status rig_open_device(const RigRequest *request, const TargetPlan *target, Rig *rig);
Status rig_load(const RigRequest *request, Rig *rig);
/* Undoes rig_load(), so that the device can serve another plan of its target. */
void rig_unload(Rig *rig);
void rig_close(Rig *rig);

/* The compiler for a target's kernels on an open device, as ckrt_compiler_find() gives it. */
ckrt_status rig_search_compiler(const RigRequest *request, const TargetPlan *target,
                                const Device *device, ckrt_compiler *compiler);
/* The same in the request's arena. NULL leaves a sentence in ckrt_last_error(). */
const ckrt_compiler *rig_find_compiler(const RigRequest *request, const TargetPlan *target,
                                       const Device *device);

/* The target that a GPU of this machine runs, or NULL. */
const TargetPlan *rig_gpu_target(const RigRequest *request);

/* The index of a kernel of this name, or the count of kernels. */
uint32_t rig_find_kernel(const TargetPlan *target, const char *name);

/* The kernel that dispatch picks; otherwise reports an error. */
bool rig_dispatch(const RigRequest *request, const TargetPlan *target, uint32_t operation,
                  const Case *test, uint32_t cus, uint32_t *kernel);

#endif
