/* One target's kernels, compiled and loaded on a device. */
#ifndef CHECK_RIG_H
#define CHECK_RIG_H

#include "check/build.h"
#include "check/device.h"

typedef struct RigRequest {
    Arena *arena;
    Diagnostics *diag;
    const LibraryPlan *plan;
    const char *program;
    DeviceChoice device;
    const char *templates;
    const char *compiler;
    int jobs;
} RigRequest;

typedef struct Rig {
    const TargetPlan *plan;
    const BuiltTarget *built;
    Device device;
    ckrt_library *library;
    int jobs;
    const char *missing; /* why the target has no device or no compiler */
} Rig;

/* Loads one kernel, or with NULL all of them. STATUS_NO_TOOL with `missing` set is left for the
 * caller to report, and any other failure has been reported. Only success needs rig_close(). */
Status rig_open(const RigRequest *request, const TargetPlan *target, const Plan *only, Rig *rig);
void rig_close(Rig *rig);

/* The target that a GPU of this machine runs, or NULL. */
const TargetPlan *rig_gpu_target(const RigRequest *request);

/* The index of a kernel of this name, or the count of kernels. */
uint32_t rig_find_kernel(const TargetPlan *target, const char *name);

#endif
