/* Walks a kernel's list of launches. */
#ifndef CKRT_DRIVER_SUBMIT_H
#define CKRT_DRIVER_SUBMIT_H

#include "dispatch/cost.h"
#include "dispatch/overlap.h"
#include "dispatch/workspace.h"
#include "driver/library.h"

/* A call whose arguments have been checked. The fields of a kernel's argument are read from it. */
typedef struct ckrt_call {
    const ckrt_library *library;
    const ckrt_operation *operation;
    ckrt_problem problem; /* only the operation's own tensors and scalars are set */
    ckrt_byte_span spans[CKRT_MAX_OPERANDS];
    uint32_t cus;
    uint32_t batch;
    float floats[CKRT_MAX_SCALARS];
    ckrt_spread spread;

    /* These are set once a kernel has been chosen. */
    const ckrt_kernel *kernel;
    const ckrt_slot *slot;
    ckrt_geometry geometry;
    ckrt_workspace_use use;
    uint64_t units[CKRT_UNITS];

    /* These belong to the launch whose argument is being packed. */
    uint64_t launch_units, launch_threads;
} ckrt_call;

/* Enqueues the launches of the call's kernel, on a device that has been entered. If the kernel has
 * no fields, `argument` is its argument. */
ckrt_status ckrt_submit(ckrt_call *call, void *argument, void *stream);
/* Enqueues just the launch that this unit sizes, which must have an argument of its own. */
ckrt_status ckrt_submit_unit(ckrt_call *call, ckrt_unit unit, void *stream);

#endif
