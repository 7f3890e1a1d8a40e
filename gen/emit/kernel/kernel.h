/* A plan, spelt as a kernel. */
#ifndef EMIT_KERNEL_KERNEL_H
#define EMIT_KERNEL_KERNEL_H

#include "plan/plan.h"
#include "template/template.h"

/* Appends the kernel's source. `scratch` may be reset afterwards. On false, the error has been
 * reported. */
bool emit_kernel(Templates *templates, const Plan *plan, Arena *scratch, Text *out);

/* Sets what every source needs to know of its target. */
void emit_dialect(Value *root, const Target *target);

#endif
