/* The values that templates/host reads. Each function adds fields to a record. */
#ifndef EMIT_HOST_HOST_H
#define EMIT_HOST_HOST_H

#include "search/library.h"
#include "template/value.h"

/* The constants that stand for indices in generated code, so that no row has to change when
 * another is added. */
const char *host_operation_index(Arena *arena, const Operation *operation);
const char *host_kernel_index(Arena *arena, const TargetPlan *target, size_t kernel);

/* version, name, upper_name, the runtime's versions, and targets. */
void host_library(Arena *arena, const LibraryPlan *plan, Value *globals);

/* Whether any operation names fp8 or bf8, whose form depends on the target. */
bool host_names_fp8(const LibraryPlan *plan);

/* operation: its call, with its operands. False if no target has it. */
bool host_call(Arena *arena, const LibraryPlan *plan, size_t index, Value *globals);
/* The same for `layer`, if the operation begins one on any target. */
bool host_layer(Arena *arena, const LibraryPlan *plan, size_t index, Value *globals);

/* operation: its row of one target's table. */
void host_operation(Arena *arena, const TargetPlan *target, const ckrt_operation *row,
                    Value *globals);

/* members: those of one of its picks. */
void host_pick(Arena *arena, const TargetPlan *target, const ckrt_pick *pick, Value *globals);

/* kernel: a row of the table. */
void host_kernel(Arena *arena, const ckrt_kernel *kernel, uint32_t operand_count, Value *globals);

#endif
