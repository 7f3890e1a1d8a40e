/* The problems on which a kernel is tested. They come from its own tile, stages and conditions. */
#ifndef CHECK_CASES_H
#define CHECK_CASES_H

#include "plan/library.h"

typedef struct Case {
    Shape shape;
    int64_t ld[CKRT_MAX_OPERANDS];     /* in elements; 0 for dense */
    int64_t offset[CKRT_MAX_OPERANDS]; /* elements past an address that suits any kernel */
    bool vast; /* spreads an operand over gigabytes, which a small device may lack */
} Case;

/* For a device of `cus` CUs; without repeats. The kernel accepts each. */
Case *cases_for_kernel(Arena *arena, const Plan *plan, const ckrt_operation *operation,
                       uint32_t cus, size_t *count);

/* The call that a case makes, with addresses that are good only for their alignment. It has yet to
 * pass ckrt_resolve(). */
ckrt_problem case_problem(const Case *test, const ckrt_operation *operation);

/* "16x4096x4096" */
const char *shape_spell(Arena *arena, const Shape *shape);

#endif
