/* How much workspace a launch needs, and what lies where in it. */
#ifndef CKRT_DISPATCH_WORKSPACE_H
#define CKRT_DISPATCH_WORKSPACE_H

#include "dispatch/kernel.h"

/* Where a launch's counters and slots lie, and how many bytes from `counters` on start at zero. */
typedef struct ckrt_workspace_use {
    void *counters, *partials, *copies[2], *totals;
    size_t bytes; /* from the start of the workspace */
    size_t zeroed_bytes;
} ckrt_workspace_use;

ckrt_status ckrt_place_workspace(const ckrt_kernel *kernel, const ckrt_geometry *geometry,
                                 const ckrt_problem *problem, ckrt_workspace_use *use);
/* For one pick at this size, and for all picks at this size with any M. */
size_t ckrt_pick_workspace(const ckrt_target *target, const ckrt_pick *pick, const ckrt_size *size,
                           uint32_t cus);
size_t ckrt_picks_bound(const ckrt_target *target, const ckrt_operation *operation,
                        const ckrt_size *size, uint32_t cus);
/* For whichever kernel dispatch may pick: at this size, and at this size with any M. */
size_t ckrt_most_workspace(const ckrt_target *target, const ckrt_operation *operation,
                           const ckrt_size *size, uint32_t cus);
ckrt_status ckrt_bound_workspace(const ckrt_target *target, const ckrt_operation *operation,
                                 const ckrt_size *size, uint32_t cus, size_t *bytes);

#endif
