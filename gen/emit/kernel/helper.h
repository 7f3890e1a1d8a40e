/* The source of any row of a target's table: a GEMM kernel, or a helper. */
#ifndef EMIT_KERNEL_HELPER_H
#define EMIT_KERNEL_HELPER_H

#include "search/library.h"
#include "template/template.h"

/* Returns the values that a dialect's templates take, for a kernel that has no plan. The caller
 * adds `avoids_packed_f32` and `overlaps`. */
Value *emit_helper_values(Arena *arena, const Target *target, const char *name, int64_t threads);

/* As emit_kernel(). */
bool emit_source(Templates *templates, const TargetPlan *target, size_t index, Arena *scratch,
                 Text *out);

#endif
