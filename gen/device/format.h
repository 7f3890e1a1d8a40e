/* Numbers as an element type stores them. A code is an element's bits, in the low end of a word. */
#ifndef DEVICE_FORMAT_H
#define DEVICE_FORMAT_H

#include "hw/types.h"

#include <stdint.h>

double format_decode(const ElementType *type, uint64_t code);

/* Rounds once, to nearest even. Integers and floats of at most 8 bits saturate; wider floats
 * overflow to infinity. NaN becomes 0 in a type that has none. */
uint64_t format_encode(const ElementType *type, double value);

double format_round(const ElementType *type, double value);

/* The largest finite value. */
double format_largest(const ElementType *type);
/* The least positive value that is not subnormal. */
double format_least_normal(const ElementType *type);
/* Every integer of at most this magnitude is a value of the type. */
double format_integer_limit(const ElementType *type);

/* Element `index` of a packed, little-endian array. Of two in a byte, the even one lies low. */
uint64_t format_get(const ElementType *type, const void *array, int64_t index);
void format_put(const ElementType *type, void *array, int64_t index, uint64_t code);

/* Writes `count` neighbours, from element `first` on. */
void format_store(const ElementType *type, void *array, int64_t first, int64_t count,
                  const uint64_t *codes);

/* Decodes `count` neighbours, from element `first` on. */
void format_load(const ElementType *type, const void *array, int64_t first, int64_t count,
                 double *values);

/* The bytes that `count` elements take up. */
static inline int64_t format_bytes(const ElementType *type, int64_t count) {
    return (count * type->bits + 7) / 8;
}

#endif
