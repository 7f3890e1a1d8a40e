/* The values that templates/host reads. Each function adds fields to a record. */
#ifndef EMIT_HOST_H
#define EMIT_HOST_H

#include "plan/library.h"
#include "template/value.h"

/* version, name, upper_name, the runtime's versions, and targets. */
void host_library(Arena *arena, const LibraryPlan *plan, Value *globals);

/* operations: those that some target has, with their operands. */
void host_calls(Arena *arena, const LibraryPlan *plan, Value *globals);

/* operations: all of them, as one target's table lists them. */
void host_operations(Arena *arena, const LibraryPlan *plan, const ckrt_target *target,
                     Value *globals);

/* kernel: a row of the table. */
void host_kernel(Arena *arena, const ckrt_kernel *kernel, uint32_t operand_count, Value *globals);

#endif
