#include "emit/kernel/numbers.h"

#include "problem/problem.h"

#include <math.h>

const char *numbers_storage(const ElementType *type) {
    if (type->exponent_bits == 0 && type->bits >= 8) {
        return type->bits == 8 ? "signed char" : "int";
    }
    static const char *const by_bytes[] = {"u8", "u8", "u16", [4] = "float", [8] = "double"};
    return by_bytes[type->bits / 8];
}

static bool is_narrow_float(const ElementType *type) {
    return type->exponent_bits > 0 && type->mantissa_bits < type_get(TYPE_F32)->mantissa_bits;
}

void numbers_round(Numbers *numbers, const ElementType *real, const ElementType *to) {
    unsigned *set = real->id == TYPE_F32                             ? &numbers->from_float
                    : real->id == TYPE_I32 && to->exponent_bits == 0 ? &numbers->from_int
                                                                     : &numbers->from_double;
    numbers->encoded |= numbers_bit(to);
    *set |= numbers_bit(to);
}

void numbers_add(Numbers *numbers, const ElementType *from, const ElementType *to) {
    if (from != to) {
        const bool wide = from->id == TYPE_F64 || from->id == TYPE_I32;
        numbers->decoded |= numbers_bit(from);
        numbers_round(numbers, type_get(wide ? TYPE_F64 : TYPE_F32), to);
    }
}

/* Whether the target converts it in one instruction, where not every target does. */
static bool is_native(const Target *target, const ElementType *type) {
    if (type->bits <= 8) {
        return type->bits == 8 && target_converts_fp8(target, type);
    }
    return target->converts_bf16;
}

/* Of a float of 8 bits or fewer. */
static double largest_of(const ElementType *type) {
    const int unusable = type->specials == SPECIALS_IEEE       ? 1 << type->mantissa_bits
                         : type->specials == SPECIALS_ONES_NAN ? 1
                                                               : 0;
    const int code = (1 << (type->bits - 1)) - 1 - unusable;
    const int one = 1 << type->mantissa_bits;
    const int exponent = code / one;
    return ldexp(one + code % one, exponent - type->exponent_bias - type->mantissa_bits);
}

static void describe_type(Value *value, const Target *target, const ElementType *type) {
    static const char *const specials[] = {[SPECIALS_NONE] = "none",
                                           [SPECIALS_IEEE] = "ieee",
                                           [SPECIALS_ONES_NAN] = "ones",
                                           [SPECIALS_SIGN_NAN] = "sign"};
    value_set_string(value, "name", type->name);
    value_set_string(value, "storage", numbers_storage(type));
    value_set_int(value, "bits", type->bits);
    value_set_int(value, "bytes", (type->bits + 7) / 8);
    value_set_int(value, "mantissa", type->mantissa_bits);
    value_set_int(value, "bias", type->exponent_bias);
    value_set_string(value, "specials", specials[type->specials]);
    value_set_bool(value, "narrow", is_narrow_float(type));
    value_set_bool(value, "native", is_native(target, type));
    if (type->bits <= 8 && type->mantissa_bits > 0) {
        value_set_format(value, "largest", "%.1f", largest_of(type));
    }
}

Value *emit_type(Value *record, const char *name, const Target *target, const ElementType *type) {
    Value *value = value_set_record(record, name);
    describe_type(value, target, type);
    return value;
}

void emit_scale_type(Value *record, const char *name, const Target *target,
                     const ElementType *type) {
    const ckrt_scale_type codes = scaling_codes(type);
    Value *value = emit_type(record, name, target, type);
    value_set_int(value, "largest_code", codes.largest_code);
    value_set_int(value, "nan_code", codes.nan_code);
}

void emit_numbers(Value *root, const Target *target, const Numbers *numbers) {
    Value *value = value_set_record(root, "numbers");
    Value *decoded = value_set_list(value, "decoded");
    Value *encoded = value_set_list(value, "encoded");
    for (TypeId id = 0; id <= TYPE_E8M0; ++id) {
        const ElementType *type = type_get(id);
        const unsigned bit = numbers_bit(type);
        if (numbers->decoded & bit) {
            describe_type(value_push_record(decoded), target, type);
        }
        if (numbers->encoded & bit) {
            Value *record = value_push_record(encoded);
            describe_type(record, target, type);
            value_set_bool(record, "from_float", numbers->from_float & bit);
            value_set_bool(record, "from_double", numbers->from_double & bit);
            value_set_bool(record, "from_int", numbers->from_int & bit);
        }
    }
}
