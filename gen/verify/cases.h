/* The problems on which a kernel is tested. They come from its own tile, stages, splits and
 * conditions. */
#ifndef VERIFY_CASES_H
#define VERIFY_CASES_H

#include "device/case.h"

/* For a device of `cus` CUs; without repeats. The kernel accepts each. */
Case *cases_for_kernel(Arena *arena, const Plan *plan, const OperationPlan *operation, uint32_t cus,
                       size_t *count);

/* Whatever a config lists, dispatch must also serve what is small, odd or out of line. */
Case *cases_for_dispatch(Arena *arena, const OperationPlan *operation, size_t *count);

/* A listed shape as a model would call it: dense, and with a few uneven groups if it needs some and
 * has no count of them. */
Case case_of_shape(Arena *arena, const Problem *problem, const Shape *shape);

#endif
