/* Describes calls to a binding, which then needs to know no operand and no struct of ckrt. The
 * classes in packaging/python/ckgen/binding/interface.py say what each field means. */
#ifndef EMIT_HOST_INTERFACE_H
#define EMIT_HOST_INTERFACE_H

#include "search/library.h"
#include "template/value.h"

enum { INTERFACE_MAX_CALLS = 5 }; /* its own, one for each input, and a layer's two */

typedef struct Calls {
    Value *calls[INTERFACE_MAX_CALLS];
    size_t count;
} Calls;

/* Those of an operation, and of the layer that it begins. None if the target lacks it. */
Calls interface_calls(Arena *arena, const TargetPlan *target, size_t operation);

#endif
