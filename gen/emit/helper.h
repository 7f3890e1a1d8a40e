/* The source of any row of a target's table: a GEMM kernel, or a helper. */
#ifndef EMIT_HELPER_H
#define EMIT_HELPER_H

#include "plan/library.h"
#include "template/template.h"

/* Each is as emit_kernel(). */
bool emit_helper(Templates *templates, const Target *target, const Helper *helper, Arena *scratch,
                 Text *out);
bool emit_source(Templates *templates, const TargetPlan *target, size_t index, Arena *scratch,
                 Text *out);

#endif
