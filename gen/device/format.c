/* One encoder and one decoder, driven by the table of types. They work on the bits of a double, so
 * no result depends on the host's rounding mode. */
#include "device/format.h"

#include <math.h>
#include <string.h>

enum { DOUBLE_MANTISSA_BITS = 52, DOUBLE_BIAS = 1023 };

static uint64_t low_bits(int count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static double double_from(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double float_from(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double power_of_two(int exponent) {
    return double_from((uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_MANTISSA_BITS);
}

/* Below the mantissa: tf32 has 13. */
static int unused_bits(const ElementType *type) {
    return type->bits - 1 - type->exponent_bits - type->mantissa_bits;
}

/* A magnitude is a float's exponent and mantissa. Magnitudes order as their values do. */
static uint64_t largest_magnitude(const ElementType *type) {
    const uint64_t ones = low_bits(type->exponent_bits + type->mantissa_bits);
    switch (type->specials) {
    case SPECIALS_IEEE:
        return ones - (UINT64_C(1) << type->mantissa_bits);
    case SPECIALS_ONES_NAN:
        return ones - 1;
    default:
        return ones;
    }
}

static double decode_magnitude(const ElementType *type, uint64_t magnitude) {
    const uint64_t largest = largest_magnitude(type);
    if (magnitude > largest) {
        return type->specials == SPECIALS_IEEE && magnitude == largest + 1 ? INFINITY : NAN;
    }
    const int exponent = (int)(magnitude >> type->mantissa_bits);
    const uint64_t leading_one = exponent ? UINT64_C(1) << type->mantissa_bits : 0;
    const uint64_t digits = (magnitude & low_bits(type->mantissa_bits)) | leading_one;
    return (double)digits *
           power_of_two((exponent ? exponent : 1) - type->exponent_bias - type->mantissa_bits);
}

double format_decode(const ElementType *type, uint64_t code) {
    if (type->bits == 64) {
        return double_from(code);
    }
    if (type->id == TYPE_E8M0) {
        return code == UINT8_MAX ? NAN : power_of_two((int)code - type->exponent_bias);
    }
    const uint64_t sign = UINT64_C(1) << (type->bits - 1);
    if (!type->exponent_bits) {
        return (double)(code & (sign - 1)) - (double)(code & sign);
    }
    if (type->specials == SPECIALS_SIGN_NAN && code == sign) {
        return NAN;
    }
    const double value = decode_magnitude(type, (code & (sign - 1)) >> unused_bits(type));
    return code & sign ? -value : value;
}

static uint64_t shift_to_even(uint64_t digits, int shift) {
    if (shift > DOUBLE_MANTISSA_BITS + 1) {
        return 0;
    }
    return (digits + low_bits(shift - 1) + ((digits >> shift) & 1)) >> shift;
}

/* Of a value that is not NaN. The result may lie past the largest magnitude. */
static uint64_t round_magnitude(const ElementType *type, double value) {
    const uint64_t bits = bits_of(fabs(value));
    const int exponent = (int)(bits >> DOUBLE_MANTISSA_BITS) - DOUBLE_BIAS + type->exponent_bias;
    const uint64_t digits = (bits & low_bits(DOUBLE_MANTISSA_BITS)) | UINT64_C(1)
                                                                          << DOUBLE_MANTISSA_BITS;
    const int shift = DOUBLE_MANTISSA_BITS - type->mantissa_bits;
    if (exponent < 1) {
        return shift_to_even(digits, shift + 1 - exponent);
    }
    /* The leading one, and any carry out of the mantissa, add to the exponent. */
    return ((uint64_t)(exponent - 1) << type->mantissa_bits) + shift_to_even(digits, shift);
}

static uint64_t encode_nan(const ElementType *type) {
    switch (type->specials) {
    case SPECIALS_IEEE:
        return low_bits(type->exponent_bits + 1) << (type->bits - 2 - type->exponent_bits);
    case SPECIALS_ONES_NAN:
        return low_bits(type->bits - 1);
    case SPECIALS_SIGN_NAN:
        return UINT64_C(1) << (type->bits - 1);
    default:
        return 0;
    }
}

static uint64_t encode_integer(const ElementType *type, double value) {
    const double largest = format_largest(type);
    const double bounded = fmin(fmax(value, -largest - 1), largest);
    const double below = floor(bounded);
    int64_t integer = (int64_t)below;
    integer += bounded > below + 0.5 || (bounded == below + 0.5 && integer % 2 != 0);
    return (uint64_t)integer & low_bits(type->bits);
}

/* It has neither sign nor zero. A tie goes up. */
static uint64_t encode_exponent(const ElementType *type, double value) {
    const double bounded =
        fmin(fmax(value, power_of_two(-type->exponent_bias)), format_largest(type));
    const uint64_t rounded =
        (bits_of(bounded) + (UINT64_C(1) << (DOUBLE_MANTISSA_BITS - 1))) >> DOUBLE_MANTISSA_BITS;
    return value >= 0 ? rounded - DOUBLE_BIAS + (uint64_t)type->exponent_bias : UINT8_MAX;
}

uint64_t format_encode(const ElementType *type, double value) {
    if (type->bits == 64) {
        return bits_of(value);
    }
    if (type->id == TYPE_E8M0) {
        return encode_exponent(type, value);
    }
    if (isnan(value)) {
        return encode_nan(type);
    }
    if (!type->exponent_bits) {
        return encode_integer(type, value);
    }
    const uint64_t largest = largest_magnitude(type);
    uint64_t magnitude = round_magnitude(type, value);
    if (magnitude > largest) {
        magnitude = largest + (type->specials == SPECIALS_IEEE && (type->bits > 8 || isinf(value)));
    }
    const bool negative = signbit(value) && (magnitude || type->specials != SPECIALS_SIGN_NAN);
    return (uint64_t)negative << (type->bits - 1) | magnitude << unused_bits(type);
}

double format_round(const ElementType *type, double value) {
    return format_decode(type, format_encode(type, value));
}

double format_largest(const ElementType *type) {
    return type->exponent_bits ? decode_magnitude(type, largest_magnitude(type))
                               : (double)low_bits(type->bits - 1);
}

double format_least_normal(const ElementType *type) {
    return type->exponent_bits ? power_of_two(1 - type->exponent_bias) : 1;
}

double format_integer_limit(const ElementType *type) {
    return type->exponent_bits ? power_of_two(type->mantissa_bits + 1) : format_largest(type);
}

uint64_t format_get(const ElementType *type, const void *array, int64_t index) {
    const unsigned char *at = (const unsigned char *)array + index * type->bits / 8;
    if (type->bits < 8) {
        const int64_t shift = index * type->bits % 8;
        const uint64_t both = at[0] | (shift + type->bits > 8 ? (uint64_t)at[1] << 8 : 0);
        return both >> shift & low_bits(type->bits);
    }
    uint64_t code = 0;
    for (int i = type->bits / 8; i-- > 0;) {
        code = code << 8 | at[i];
    }
    return code;
}

void format_put(const ElementType *type, void *array, int64_t index, uint64_t code) {
    unsigned char *at = (unsigned char *)array + index * type->bits / 8;
    if (type->bits < 8) {
        const int64_t shift = index * type->bits % 8;
        *at = (unsigned char)((*at & ~(low_bits(type->bits) << shift)) | code << shift);
        if (shift + type->bits > 8) {
            at[1] = (unsigned char)((at[1] & ~(low_bits(type->bits) >> (8 - shift))) |
                                    code >> (8 - shift));
        }
        return;
    }
    for (int i = 0; i < type->bits / 8; ++i) {
        at[i] = (unsigned char)(code >> 8 * i);
    }
}

static inline void store_bytes(unsigned char *restrict at, int64_t size, int64_t count,
                               const uint64_t *codes) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "as the GPUs are");
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; ++i) {
        memcpy(at + i * size, &codes[i], (size_t)size);
    }
}

static void store_nibbles(const ElementType *type, void *array, int64_t first, int64_t count,
                          const uint64_t *codes) {
    int64_t i = first % 2 != 0 && count > 0;
    if (i > 0) {
        format_put(type, array, first, codes[0]);
    }
    for (unsigned char *at = (unsigned char *)array + (first + i) / 2; i + 1 < count; i += 2) {
        *at++ = (unsigned char)(codes[i] | codes[i + 1] << 4);
    }
    if (i < count) {
        format_put(type, array, first + i, codes[i]);
    }
}

void format_store(const ElementType *type, void *array, int64_t first, int64_t count,
                  const uint64_t *codes) {
    unsigned char *at = (unsigned char *)array + first * type->bits / 8;
    switch (type->bits) {
    case 4:
        store_nibbles(type, array, first, count, codes);
        break;
    case 8:
        store_bytes(at, 1, count, codes);
        break;
    case 16:
        store_bytes(at, 2, count, codes);
        break;
    case 32:
        store_bytes(at, 4, count, codes);
        break;
    default:
        for (int64_t i = 0; i < count; ++i) {
            format_put(type, array, first + i, codes[i]);
        }
    }
}

static uint32_t half_at(const void *array, int64_t index) {
    const unsigned char *at = (const unsigned char *)array + 2 * index;
    return at[0] | (uint32_t)at[1] << 8;
}

/* Moved into a float's fields, a finite f16 is too small by the difference of the biases. */
static double decode_f16(const ElementType *type, uint32_t code) {
    if ((code & 0x7c00) == 0x7c00) {
        return format_decode(type, code);
    }
    return float_from((code & 0x8000) << 16 | (code & 0x7fff) << 13) * 0x1p112;
}

void format_load(const ElementType *type, const void *array, int64_t first, int64_t count,
                 double *values) {
    switch (type->id) {
    case TYPE_BF16:
        for (int64_t i = 0; i < count; ++i) {
            values[i] = float_from(half_at(array, first + i) << 16);
        }
        break;
    case TYPE_F16:
        for (int64_t i = 0; i < count; ++i) {
            values[i] = decode_f16(type, half_at(array, first + i));
        }
        break;
    case TYPE_F32:
        for (int64_t i = 0, half = 2 * first; i < count; ++i, half += 2) {
            values[i] = float_from(half_at(array, half) | half_at(array, half + 1) << 16);
        }
        break;
    default:
        for (int64_t i = 0; i < count; ++i) {
            values[i] = format_decode(type, format_get(type, array, first + i));
        }
    }
}
