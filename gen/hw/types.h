/* The element types. */
#ifndef HW_TYPES_H
#define HW_TYPES_H

#include <stdbool.h>
#include <stddef.h>

typedef enum TypeId {
    TYPE_F64,
    TYPE_F32,
    TYPE_TF32,
    TYPE_F16,
    TYPE_BF16,
    TYPE_I32,
    TYPE_I8,
    TYPE_I4,
    TYPE_FP4,
    TYPE_E2M3,
    TYPE_E3M2,
    TYPE_E4M3,
    TYPE_E5M2,
    TYPE_E4M3FNUZ,
    TYPE_E5M2FNUZ,
    TYPE_FP8, /* the target's own e4m3 form; never in a plan */
    TYPE_BF8, /* the target's own e5m2 form; never in a plan */
    TYPE_COUNT,
    TYPE_E8M0 = TYPE_COUNT, /* an MX scale: no sign, no zero, and the type of no element */
    TYPE_SLOTTED,           /* In LDS, 16 elements of 6 bits have the first 12 bytes of 16. */
} TypeId;

/* Which bit patterns of a float are not finite numbers. */
typedef enum Specials {
    SPECIALS_NONE,
    SPECIALS_IEEE,     /* the top exponent holds the infinities and NaNs */
    SPECIALS_ONES_NAN, /* all ones, with either sign, is NaN */
    SPECIALS_SIGN_NAN, /* the sign bit alone is NaN, so there is no -0 */
} Specials;

typedef struct ElementType {
    TypeId id;
    const char *name;
    int bits;          /* It takes so many in memory. */
    int exponent_bits; /* 0 for an integer */
    int mantissa_bits; /* without the leading one */
    int exponent_bias;
    Specials specials;
} ElementType;

const ElementType *type_get(TypeId id);

/* Counts the fewest elements that fill whole bytes. */
static inline int type_byte_group(const ElementType *type) {
    return type->bits >= 8 ? 1 : type->bits == 4 ? 2 : 4;
}

#endif
