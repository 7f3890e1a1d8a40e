/* The kernels that a layer has beside its products. */
#ifndef EMIT_KERNEL_LAYER_H
#define EMIT_KERNEL_LAYER_H

#include "search/library_plan.h"
#include "template/value.h"

/* Adds the helper's own values, and returns the path of its template. */
const char *emit_layer_helper(Value *root, const Target *target, const Helper *helper);

#endif
