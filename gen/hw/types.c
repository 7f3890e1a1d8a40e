/* Sources: IEEE 754; the OCP 8-bit and microscaling formats; the CDNA3 ISA guide for FNUZ. */
#include "hw/types.h"

static const ElementType types[TYPE_SLOTTED + 1] = {
    {TYPE_F64, "f64", 64, 11, 52, 1023, SPECIALS_IEEE},
    {TYPE_F32, "f32", 32, 8, 23, 127, SPECIALS_IEEE},
    {TYPE_TF32, "tf32", 32, 8, 10, 127, SPECIALS_IEEE},
    {TYPE_F16, "f16", 16, 5, 10, 15, SPECIALS_IEEE},
    {TYPE_BF16, "bf16", 16, 8, 7, 127, SPECIALS_IEEE},
    {TYPE_I32, "i32", 32, 0, 0, 0, SPECIALS_NONE},
    {TYPE_I8, "i8", 8, 0, 0, 0, SPECIALS_NONE},
    {TYPE_I4, "i4", 4, 0, 0, 0, SPECIALS_NONE},
    {TYPE_FP4, "fp4", 4, 2, 1, 1, SPECIALS_NONE},
    {TYPE_E2M3, "e2m3", 6, 2, 3, 1, SPECIALS_NONE},
    {TYPE_E3M2, "e3m2", 6, 3, 2, 3, SPECIALS_NONE},
    {TYPE_E4M3, "e4m3", 8, 4, 3, 7, SPECIALS_ONES_NAN},
    {TYPE_E5M2, "e5m2", 8, 5, 2, 15, SPECIALS_IEEE},
    {TYPE_E4M3FNUZ, "e4m3fnuz", 8, 4, 3, 8, SPECIALS_SIGN_NAN},
    {TYPE_E5M2FNUZ, "e5m2fnuz", 8, 5, 2, 16, SPECIALS_SIGN_NAN},
    {TYPE_FP8, "fp8", 8, 4, 3, 0, SPECIALS_NONE},
    {TYPE_BF8, "bf8", 8, 5, 2, 0, SPECIALS_NONE},
    {TYPE_E8M0, "e8m0", 8, 8, 0, 127, SPECIALS_ONES_NAN},
    {TYPE_SLOTTED, "slotted", 8, 0, 0, 0, SPECIALS_NONE},
};

const ElementType *type_get(TypeId id) {
    return &types[id];
}
