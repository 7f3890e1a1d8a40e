/* The values for templates/common/numbers.tpl. */
#ifndef EMIT_KERNEL_NUMBERS_H
#define EMIT_KERNEL_NUMBERS_H

#include "hw/targets.h"
#include "hw/types.h"
#include "template/value.h"

/* The conversions that a kernel uses. Each set has one bit for each TypeId. */
typedef struct Numbers {
    unsigned decoded, encoded;
    unsigned from_float, from_double, from_int; /* These say what the encoded types come from. */
} Numbers;

static inline unsigned numbers_bit(const ElementType *type) {
    return 1U << type->id;
}

/* Notes a conversion, unless the types are the same. */
void numbers_add(Numbers *numbers, const ElementType *from, const ElementType *to);

/* Notes that results, computed in `real`, are rounded to a type. */
void numbers_round(Numbers *numbers, const ElementType *real, const ElementType *to);

/* Sets the field `numbers` of `root`, for number_functions(). */
void emit_numbers(Value *root, const Target *target, const Numbers *numbers);

/* A record that describes the type. */
Value *emit_type(Value *record, const char *name, const Target *target, const ElementType *type);

/* What a kernel calls one element in memory; for a type of under 8 bits, a byte of them. */
const char *numbers_storage(const ElementType *type);

/* Describes a type to which a quantiser rounds its scales. */
void emit_scale_type(Value *record, const char *name, const Target *target,
                     const ElementType *type);

#endif
