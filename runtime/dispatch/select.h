/* Which kernel runs a problem. */
#ifndef CKRT_DISPATCH_SELECT_H
#define CKRT_DISPATCH_SELECT_H

#include "dispatch/cover.h"

enum { CKRT_UNKNOWN = -1 };

/* What a choice of kernel goes by, besides the problem, and its outcome. */
typedef struct ckrt_choosing {
    uint32_t cus;
    bool in_place; /* no kernel that realigns will do */
    /* Of all kernels for this size and these operands, wherever they lie; filled in if
     * CKRT_UNKNOWN. */
    int64_t cheapest;
    uint32_t kernel;
    ckrt_spread spread;
} ckrt_choosing;

/* As ckrt_select(). */
ckrt_status ckrt_choose(const ckrt_target *target, const ckrt_operation *operation,
                        const ckrt_problem *problem, ckrt_choosing *choosing);

/* Whether the kernel's conditions hold, apart from those on tensors. */
bool ckrt_accepts_size(const ckrt_kernel *kernel, const ckrt_size *size);

#endif
