/* The source of any row of a target's table: a GEMM kernel, or a helper. */
#ifndef EMIT_KERNEL_HELPER_H
#define EMIT_KERNEL_HELPER_H

#include "search/library.h"
#include "template/template.h"

/* As emit_kernel(). */
bool emit_source(Templates *templates, const TargetPlan *target, size_t index, Arena *scratch,
                 Text *out);

#endif
