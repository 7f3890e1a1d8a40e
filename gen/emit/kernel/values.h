/* What the files that turn a plan into template values share. Nothing is decided in them. */
#ifndef EMIT_KERNEL_VALUES_H
#define EMIT_KERNEL_VALUES_H

#include "emit/kernel/numbers.h"
#include "plan/operations.h"
#include "plan/plan.h"

typedef struct KernelValues {
    Arena *arena;
    const Plan *plan;
    Value *root;
    Value *operands[3]; /* the records of A, B and C */
    Value *pipeline;
    Value *scale_operands[MAX_SCALE_OPERANDS]; /* as Memory lists them */
    Numbers numbers;
} KernelValues;

const char *values_dim_name(int d);
const char *values_dim_label(int d);

Value *values_set_dims(Value *record, const char *name, const int *dims, int count);
void values_set_swizzle(Value *record, const Swizzle *swizzle);
/* The terms index / divisor % modulus * step that add up to a row, and those for a column. */
void values_set_digits(Value *record, const char *name, const Digits *digits);
/* Does the same for an inverse, whose terms add up to an element and a lane. */
void values_set_holders(Value *record, const char *name, const Digits *digits);

/* What the kernel's parameter calls a field. */
const char *values_field_name(const KernelValues *values, ckrt_field_kind kind, int index);
/* Sets an operand's `field`, `ld`, `step` and `stride`, and whether it is `strided` or
 * `by_pointer`. */
void values_set_fields(const KernelValues *values, Value *record, int operand);

/* What the main loop calls the values of a scale operand. */
const char *values_scales_name(const ScaleOperand *scales);
/* Appends what any main loop prints of an operation, and returns that record. */
Value *values_push_operation(const KernelValues *values, Value *list, const LoopOp *operation);

void values_set_problem(KernelValues *values);
void values_set_inputs(KernelValues *values);
void values_set_widening(KernelValues *values, int operand);
void values_set_multiply(KernelValues *values);
/* One of these comes after the two above. */
void values_set_multistage(const KernelValues *values);
void values_set_specialised(const KernelValues *values);
void values_set_store(KernelValues *values);

#endif
