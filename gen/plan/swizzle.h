/* A kernel's accesses to LDS, from which its swizzles are derived. */
#ifndef PLAN_SWIZZLE_H
#define PLAN_SWIZZLE_H

#include "plan/plan.h"

enum {
    TMA_NARROWEST_PANEL_BYTES = 32, /* TMA and wgmma know swizzles of these widths. */
    TMA_WIDEST_PANEL_BYTES = 128,
    TMA_PANEL_ALIGN_BYTES = 1024, /* Their pattern starts afresh here. */
};

/* Return what the multistage loop does to an operand's tile in LDS. */
Access swizzle_read_of(const Plan *plan, const Side *side);
Access swizzle_write_of(const Plan *plan, const Side *side);

/* Returns the one that TMA and wgmma apply to rows of 32, 64 or 128 bytes. */
Swizzle swizzle_of_tma(int line_bytes);

#endif
