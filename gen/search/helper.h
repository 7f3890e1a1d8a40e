/* A small kernel that prepares an operand: packs, compresses or quantises it. */
#ifndef SEARCH_HELPER_H
#define SEARCH_HELPER_H

#include "search/library_plan.h"

enum { HELPER_THREADS = 256, HELPER_LDS_BYTES = 32 };

/* Gives a target the helpers that its operations need, and counts them in its table. */
void plan_helpers(Arena *arena, TargetPlan *target, ckrt_operation *operations, size_t count,
                  ckrt_target *table);

#endif
