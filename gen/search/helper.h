/* The small kernels that prepare an operand, and those of a layer. */
#ifndef SEARCH_HELPER_H
#define SEARCH_HELPER_H

#include "search/library_plan.h"

enum { HELPER_THREADS = 256, HELPER_LDS_BYTES = 32 };

/* Gives a target the helpers that its operations need, and counts them in its table. */
void plan_helpers(Arena *arena, const Config *config, TargetPlan *target,
                  ckrt_operation *operations, ckrt_target *table);

#endif
