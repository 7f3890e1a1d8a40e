/* What a kernel's code object shows, and what that means for its plan. It depends on nothing but
 * the object and its compiler's log, both of which the cache keeps. */
#ifndef BUILD_READING_H
#define BUILD_READING_H

#include "build/main_loop.h"
#include "build/resources.h"
#include "search/library_plan.h"

typedef struct Reading {
    Resources resources;
    int occupancy;      /* the workgroups that one CU holds; 0 for a helper */
    MainLoop loop;      /* only AMD's machine code is read */
    const char *hazard; /* a clause that says where a wait state is missing, or NULL */
    bool serialised;    /* ptxas lacks the registers to let one wgmma overlap the next */
} Reading;

/* The index is among the target's kernels and helpers. Returns NULL, or a clause that says why the
 * object cannot be read. */
const char *reading_take(Arena *arena, const TargetPlan *target, size_t index,
                         const ckrt_object *object, Reading *reading);

static inline bool reading_spills(const Reading *reading) {
    return reading->resources.spilled_registers > 0 || reading->resources.scratch_bytes > 0;
}

/* Such a kernel is wrong or several times slower than planned, which stray moves do not make it. */
static inline bool reading_is_ruined(const Reading *reading) {
    return reading->hazard || reading_spills(reading) || reading->serialised;
}

/* Names the kernel's worst flaw, if it has one, and says what that costs. */
Finding reading_judge(Arena *arena, const Plan *plan, const Reading *reading);

#endif
