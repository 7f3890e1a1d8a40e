/* Vector floating-point arithmetic. Reciprocals, roots and the like are rounded correctly here,
 * where hardware is within one unit in the last place. */
#include "isa/valu.h"

static const double two_pi = 6.283185307179586;

/* What the division sequence needs to know of a format. */
typedef struct {
    int smallest_exponent; /* of a normal number */
    int precision_bits;
    int large_gap; /* between exponents, from which a quotient is near overflow */
    int scale;
} division_format;

static const division_format f32_division = {-126, 24, 96, 64};
static const division_format f64_division = {-1022, 53, 768, 128};

static int exponent_of(const division_format *format, double value) {
    const int exponent = ilogb(value);
    return SIM_MAX(exponent, format->smallest_exponent - 1);
}

/* Scales numerator or denominator so that the Newton steps meet no denormal. The lane's bit says
 * that the quotient is scaled too, for v_div_fmas to undo. */
static double divide_scale(sim_lanes *l, unsigned lane, const division_format *format, double value,
                           double denominator, double numerator) {
    if (numerator == 0 || denominator == 0) {
        return NAN;
    }
    if (!isfinite(numerator) || !isfinite(denominator)) {
        return value;
    }
    const double smallest = ldexp(1, format->smallest_exponent);
    const bool tiny_reciprocal = fabs(1 / denominator) < smallest;
    if (exponent_of(format, numerator) - exponent_of(format, denominator) >= format->large_gap) {
        sim_put_mask(l, lane, true);
        return value == denominator ? ldexp(value, format->scale) : value;
    }
    if (fabs(denominator) < smallest) {
        return ldexp(value, format->scale);
    }
    if (fabs(numerator / denominator) < smallest) {
        sim_put_mask(l, lane, true);
        return tiny_reciprocal ? (value == denominator ? ldexp(value, -format->scale) : value)
                               : (value == numerator ? ldexp(value, format->scale) : value);
    }
    if (tiny_reciprocal) {
        return ldexp(value, -format->scale);
    }
    const bool tiny_numerator =
        exponent_of(format, numerator) < format->smallest_exponent + format->precision_bits;
    return tiny_numerator ? ldexp(value, format->scale) : value;
}

static long double unscale(const division_format *format, double a, double b, double c) {
    return ldexpl(fmal(a, b, c), fabs(c) >= 2 ? format->scale : -format->scale);
}

static double divide_fixup(double quotient, double denominator, double numerator) {
    const double plain = numerator / denominator;
    const bool ordinary =
        isfinite(numerator) && isfinite(denominator) && isfinite(plain) && plain != 0;
    return !ordinary ? plain : copysign(isnan(quotient) ? INFINITY : quotient, plain);
}

/* A NaN loses, and -0 is below +0. */
static double smaller(double a, double b) {
    return isnan(b) || a < b || (a == b && signbit(a)) ? a : b;
}

static double larger(double a, double b) {
    return isnan(b) || a > b || (a == b && !signbit(a)) ? a : b;
}

static double median(double a, double b, double c) {
    return isnan(a) || isnan(b) || isnan(c) ? smaller(smaller(a, b), c)
                                            : larger(smaller(a, b), smaller(larger(a, b), c));
}

static double unless_nan(double a, double b, double c, double value) {
    return isnan(a) || isnan(b) || isnan(c) ? NAN : value;
}

/* IEEE's minimum and maximum, in which a NaN wins. */
static double minimum(double a, double b) {
    return unless_nan(a, b, 0, smaller(a, b));
}

static double maximum(double a, double b) {
    return unless_nan(a, b, 0, larger(a, b));
}

static float flushed(double value) {
    return sim_f32_value(sim_f32_flush(sim_f32_bits((float)value)));
}

/* v_mad_f32 rounds twice, and never keeps a denormal. */
static float multiply_add(float a, float b, float c) {
    return flushed(flushed(flushed(a) * flushed(b)) + flushed(c));
}

static double flushed_half(double value) {
    const double rounded = sim_f16_value(sim_f16_round(value));
    return fabs(rounded) < 0x1p-14 ? copysign(0, rounded) : rounded;
}

static double multiply_add_halves(double a, double b, double c) {
    return flushed_half(flushed_half(flushed_half(a) * flushed_half(b)) + flushed_half(c));
}

static double fraction(double value, double below_one) {
    const double rest = value - floor(value);
    return rest > below_one ? below_one : rest;
}

static double mantissa(double value) {
    int exponent = 0;
    return frexp(value, &exponent);
}

static int32_t binary_exponent(double value) {
    return isfinite(value) && value != 0 ? ilogb(value) + 1 : 0;
}

/* The argument is in turns. */
static double sine(double turns) {
    const double rest = remainder(turns, 1);
    return fabs(rest) == 0.5 ? 0 : sin(two_pi * rest);
}

/* 53 bits of 2 / pi, for reducing the argument of a sine. */
static double two_over_pi(double value, uint32_t segment) {
    static const uint64_t bits[] = {
        0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
        0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
        0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
        0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
        0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
    const int exponent = (int)(sim_f64_bits(value) >> 52 & 0x7ff);
    const unsigned first = segment % 32 * 53 + (unsigned)SIM_MAX(exponent - 1077, 0);
    uint64_t part = 0;
    for (unsigned i = first; i < first + 53; ++i) {
        part = part << 1 | (i / 64 < SIM_COUNT(bits) && bits[i / 64] >> (63 - i % 64) & 1);
    }
    return ldexp((double)part, -53 - (int)first + (exponent >= 1968 ? 128 : 0));
}

/* op_sel_hi makes a source of v_fma_mix a half, and op_sel picks which. */
static double mixed(const sim_lanes *l, unsigned i, unsigned lane) {
    const sim_modifiers *modifiers = &l->inst->modifiers;
    const sim_operand *operand = &l->inst->operands[1 + i];
    uint32_t bits = l->low[i][lane];
    if (modifiers->op_sel_hi < 0 || !(modifiers->op_sel_hi >> i & 1)) {
        return sim_f32_value(bits);
    }
    if (operand->kind == SIM_OPERAND_CONSTANT && bits >> 16) {
        return sim_f32_value(bits); /* an inline constant, decoded as f32 */
    }
    if (modifiers->op_sel >> i & 1) {
        return sim_f16_value(bits >> 16);
    }
    bits = operand->abs ? bits & 0x7fff : bits; /* the driver changed bit 31 */
    return sim_f16_value(operand->neg ? bits ^ 0x8000 : bits);
}

static float mixed_fma(const sim_lanes *l, unsigned lane) {
    return fmaf((float)mixed(l, 0, lane), (float)mixed(l, 1, lane), (float)mixed(l, 2, lane));
}

/* A half of a dot product's source. An inline constant, which is decoded as f32, fills both halves,
 * except that v_dot2_f32_f16 has it only in the low one. */
static double dot_factor(const sim_lanes *l, unsigned i, bool high, uint32_t pair,
                         float (*value)(uint32_t)) {
    const sim_modifiers *modifiers = &l->inst->modifiers;
    const bool selects =
        l->inst->opcode->types[0] == SIM_TYPE_f32 && !(l->inst->flags & SIM_ACCUMULATES);
    const bool upper = selects ? (high ? modifiers->op_sel_hi : modifiers->op_sel) >> i & 1 : high;
    const double factor = !l->inst->operands[1 + i].inline_float       ? value(pair >> 16 * upper)
                          : upper && selects && value == sim_f16_value ? 0
                                                                       : sim_f32_value(pair);
    return (high ? modifiers->neg_hi : modifiers->neg_lo) >> i & 1 ? -factor : factor;
}

static double dot_halves(const sim_lanes *l, uint32_t a, uint32_t b, float (*value)(uint32_t)) {
    return dot_factor(l, 0, false, a, value) * dot_factor(l, 1, false, b, value) +
           dot_factor(l, 0, true, a, value) * dot_factor(l, 1, true, b, value);
}

static float dot_bytes(uint32_t a, sim_small_format a_format, uint32_t b, sim_small_format b_format,
                       float sum) {
    for (unsigned i = 0; i < 32; i += 8) {
        sum +=
            sim_small_values(a_format)[a >> i & 0xff] * sim_small_values(b_format)[b >> i & 0xff];
    }
    return sum;
}

static uint32_t packed_fma(uint32_t a, uint32_t b, uint32_t c) {
    uint32_t result = 0;
    for (unsigned i = 0; i < 32; i += 16) {
        const double product = (double)sim_f16_value(a >> i) * sim_f16_value(b >> i);
        result |= (uint32_t)sim_f16_round(product + sim_f16_value(c >> i)) << i;
    }
    return result;
}

/* clang-format off */
#define EVERY_WIDTH(X, T, I, below_one)                                 \
    X(v_add_##T, T, T, T, none, 0, a + b)                               \
    X(v_mul_##T, T, T, T, none, 0, a * b)                               \
    X(v_min_##T, T, T, T, none, 0, smaller(a, b))                       \
    X(v_max_##T, T, T, T, none, 0, larger(a, b))                        \
    X(v_minimum_##T, T, T, T, none, 0, minimum(a, b))                   \
    X(v_maximum_##T, T, T, T, none, 0, maximum(a, b))                   \
    X(v_floor_##T, T, T, none, none, 0, floor((double)a))               \
    X(v_ceil_##T, T, T, none, none, 0, ceil((double)a))                 \
    X(v_trunc_##T, T, T, none, none, 0, trunc((double)a))               \
    X(v_rndne_##T, T, T, none, none, 0, rint((double)a))                \
    X(v_fract_##T, T, T, none, none, 0, fraction(a, below_one))         \
    X(v_ldexp_##T, T, T, I, none, 0, ldexp((double)a, b))               \
    X(v_frexp_mant_##T, T, T, none, none, 0, mantissa(a))               \
    X(v_frexp_exp_##I##_##T, I, T, none, none, 0, binary_exponent(a))

#define NARROW_WIDTHS(X, T, flags)                                      \
    X(v_sub_##T, T, T, T, none, 0, a - b)                               \
    X(v_subrev_##T, T, T, T, none, 0, b - a)                            \
    X(v_min3_##T, T, T, T, T, flags, smaller(smaller(a, b), c))         \
    X(v_max3_##T, T, T, T, T, flags, larger(larger(a, b), c))           \
    X(v_med3_##T, T, T, T, T, flags, median(a, b, c))                   \
    X(v_minmax_##T, T, T, T, T, flags, larger(smaller(a, b), c))        \
    X(v_maxmin_##T, T, T, T, T, flags, smaller(larger(a, b), c))        \
    X(v_minimum3_##T, T, T, T, T, flags, minimum(minimum(a, b), c))     \
    X(v_maximum3_##T, T, T, T, T, flags, maximum(maximum(a, b), c))     \
    X(v_minimummaximum_##T, T, T, T, T, flags, maximum(minimum(a, b), c)) \
    X(v_maximumminimum_##T, T, T, T, T, flags, minimum(maximum(a, b), c)) \
    X(v_sin_##T, T, T, none, none, 0, sine(a))                          \
    X(v_cos_##T, T, T, none, none, 0, sine(remainder((double)a, 1) + 0.25))

#define OPERATIONS(X)                                                                       \
    EVERY_WIDTH(X, f16, i16, 1 - 0x1p-11)                                                   \
    EVERY_WIDTH(X, f32, i32, 1 - 0x1p-24)                                                   \
    EVERY_WIDTH(X, f64, i32, 1 - 0x1p-53)                                                   \
    NARROW_WIDTHS(X, f16, SIM_KEEPS_HALF)                                                   \
    NARROW_WIDTHS(X, f32, 0)                                                                \
    X(v_fma_f32, f32, f32, f32, f32, 0, fmaf(a, b, c))                                      \
    X(v_fmac_f32, f32, f32, f32, f32, SIM_ACCUMULATES, fmaf(a, b, c))                       \
    X(v_fmamk_f32, f32, f32, f32, f32, 0, fmaf(a, b, c))                                    \
    X(v_fmaak_f32, f32, f32, f32, f32, 0, fmaf(a, b, c))                                    \
    X(v_mad_f32, f32, f32, f32, f32, 0, multiply_add(a, b, c))                              \
    X(v_mac_f32, f32, f32, f32, f32, SIM_ACCUMULATES, multiply_add(a, b, c))                \
    X(v_madmk_f32, f32, f32, f32, f32, 0, multiply_add(a, b, c))                            \
    X(v_madak_f32, f32, f32, f32, f32, 0, multiply_add(a, b, c))                            \
    X(v_mul_legacy_f32, f32, f32, f32, none, 0, a == 0 || b == 0 ? 0 : a * b)               \
    X(v_fma_dx9_zero_f32, f32, f32, f32, f32, 0, a == 0 || b == 0 ? c : fmaf(a, b, c))      \
    X(v_fmac_dx9_zero_f32, f32, f32, f32, f32, SIM_ACCUMULATES, a == 0 || b == 0 ? c : fmaf(a, b, c)) \
    X(v_rcp_f32, f32, f32, none, none, 0, flushed(1 / flushed(a)))                          \
    X(v_rcp_iflag_f32, f32, f32, none, none, 0, flushed(1 / flushed(a)))                    \
    X(v_sqrt_f32, f32, f32, none, none, 0, sqrtf(flushed(a)))                               \
    X(v_rsq_f32, f32, f32, none, none, 0, 1 / sqrt((double)flushed(a)))                     \
    X(v_exp_f32, f32, f32, none, none, 0, flushed(exp2((double)a)))                         \
    X(v_log_f32, f32, f32, none, none, 0, log2((double)flushed(a)))                         \
    X(v_div_fmas_f32, f32, f32, f32, f32, SIM_READS_VCC,                                    \
      sim_get_mask(l, 0, lane) ? (float)unscale(&f32_division, a, b, c) : fmaf(a, b, c))    \
    X(v_div_fixup_f32, f32, f32, f32, f32, 0, divide_fixup(fabsf(c / b) > 0 ? a : 0, b, c)) \
    X(v_fma_f64, f64, f64, f64, f64, 0, fma(a, b, c))                                       \
    X(v_fmac_f64, f64, f64, f64, f64, SIM_ACCUMULATES, fma(a, b, c))                        \
    X(v_rcp_f64, f64, f64, none, none, 0, 1 / a)                                            \
    X(v_sqrt_f64, f64, f64, none, none, 0, sqrt(a))                                         \
    X(v_rsq_f64, f64, f64, none, none, 0, 1 / sqrt(a))                                      \
    X(v_div_fmas_f64, f64, f64, f64, f64, SIM_READS_VCC,                                    \
      sim_get_mask(l, 0, lane) ? (double)unscale(&f64_division, a, b, c) : fma(a, b, c))    \
    X(v_div_fixup_f64, f64, f64, f64, f64, 0, divide_fixup(a, b, c))                        \
    X(v_trig_preop_f64, f64, f64, u32, none, 0, two_over_pi(a, b))                          \
    X(v_mad_f16, f16, f16, f16, f16, SIM_KEEPS_HALF, multiply_add_halves(a, b, c))          \
    X(v_mad_legacy_f16, f16, f16, f16, f16, 0, multiply_add_halves(a, b, c))                \
    X(v_mac_f16, f16, f16, f16, f16, SIM_ACCUMULATES, multiply_add_halves(a, b, c))         \
    X(v_madmk_f16, f16, f16, f16, f16, 0, multiply_add_halves(a, b, c))                     \
    X(v_madak_f16, f16, f16, f16, f16, 0, multiply_add_halves(a, b, c))                     \
    X(v_fma_f16, f16, f16, f16, f16, SIM_KEEPS_HALF, fma(a, b, c))                          \
    X(v_fmac_f16, f16, f16, f16, f16, SIM_ACCUMULATES, fma(a, b, c))                        \
    X(v_fma_legacy_f16, f16, f16, f16, f16, 0, fma(a, b, c))                                \
    X(v_rcp_f16, f16, f16, none, none, 0, 1 / a)                                            \
    X(v_sqrt_f16, f16, f16, none, none, 0, sqrt(a))                                         \
    X(v_rsq_f16, f16, f16, none, none, 0, 1 / sqrt(a))                                      \
    X(v_exp_f16, f16, f16, none, none, 0, exp2(a))                                          \
    X(v_log_f16, f16, f16, none, none, 0, log2(a))                                          \
    X(v_div_fixup_f16, f16, f16, f16, f16, SIM_KEEPS_HALF, divide_fixup(a, b, c))           \
    X(v_div_fixup_legacy_f16, f16, f16, f16, f16, 0, divide_fixup(a, b, c))                 \
    X(v_fma_mix_f32, f32, u32, u32, u32, 0, mixed_fma(l, lane))                             \
    X(v_fma_mixlo_f16, f16, u32, u32, u32, SIM_KEEPS_HALF, mixed_fma(l, lane))              \
    X(v_pk_fmac_f16, u32, u32, u32, u32, SIM_ACCUMULATES, packed_fma(a, b, c))              \
    X(v_dot2_f32_f16, f32, u32, u32, f32, SIM_DOT, dot_halves(l, a, b, sim_f16_value) + c)  \
    X(v_dot2_f32_bf16, f32, u32, u32, f32, SIM_DOT, dot_halves(l, a, b, sim_bf16_value) + c) \
    X(v_dot2_f16_f16, f16, u32, u32, f16, SIM_DOT, dot_halves(l, a, b, sim_f16_value) + c)  \
    X(v_dot2_bf16_bf16, bf16, u32, u32, bf16, SIM_DOT, dot_halves(l, a, b, sim_bf16_value) + c) \
    X(v_dot4_f32_fp8_fp8, f32, u32, u32, f32, SIM_DOT, dot_bytes(a, SIM_E4M3, b, SIM_E4M3, c)) \
    X(v_dot4_f32_fp8_bf8, f32, u32, u32, f32, SIM_DOT, dot_bytes(a, SIM_E4M3, b, SIM_E5M2, c)) \
    X(v_dot4_f32_bf8_fp8, f32, u32, u32, f32, SIM_DOT, dot_bytes(a, SIM_E5M2, b, SIM_E4M3, c)) \
    X(v_dot4_f32_bf8_bf8, f32, u32, u32, f32, SIM_DOT, dot_bytes(a, SIM_E5M2, b, SIM_E5M2, c)) \
    X(v_dot2c_f32_f16, f32, u32, u32, f32, SIM_DOT | SIM_ACCUMULATES, dot_halves(l, a, b, sim_f16_value) + c) \
    X(v_dot2c_f32_bf16, f32, u32, u32, f32, SIM_DOT | SIM_ACCUMULATES, dot_halves(l, a, b, sim_bf16_value) + c)

#define SCALE_OPERATIONS(X)                                                                  \
    X(v_div_scale_f32, f32, f32, f32, f32, 0, divide_scale(l, lane, &f32_division, a, b, c)) \
    X(v_div_scale_f64, f64, f64, f64, f64, 0, divide_scale(l, lane, &f64_division, a, b, c))

#define PACKED_OPERATIONS(X)                                                                       \
    X(v_pk_add_f16, f16, f16, f16, none, 0, a + b)                                                 \
    X(v_pk_mul_f16, f16, f16, f16, none, 0, a * b)                                                 \
    X(v_pk_fma_f16, f16, f16, f16, f16, 0, fma(a, b, c))                                           \
    X(v_pk_min_f16, f16, f16, f16, none, 0, smaller(a, b))                                         \
    X(v_pk_max_f16, f16, f16, f16, none, 0, larger(a, b))                                          \
    X(v_pk_minimum_f16, f16, f16, f16, none, 0, minimum(a, b))                                     \
    X(v_pk_maximum_f16, f16, f16, f16, none, 0, maximum(a, b))                                     \
    X(v_pk_minimum3_f16, f16, f16, f16, f16, 0, unless_nan(a, b, c, smaller(smaller(a, b), c)))    \
    X(v_pk_maximum3_f16, f16, f16, f16, f16, 0, unless_nan(a, b, c, larger(larger(a, b), c)))      \
    X(v_pk_add_f32, f32, f32, f32, none, 0, a + b)                                                 \
    X(v_pk_mul_f32, f32, f32, f32, none, 0, a * b)                                                 \
    X(v_pk_fma_f32, f32, f32, f32, f32, 0, fmaf(a, b, c))

OPERATIONS(SIM_LANE_FUNCTION)
SCALE_OPERATIONS(SIM_LANE_FUNCTION)
PACKED_OPERATIONS(SIM_LANE_FUNCTION)

const sim_opcode sim_float_opcodes[] = {
    OPERATIONS(SIM_LANE_ROW)
    SCALE_OPERATIONS(SIM_CARRY_ROW)
    PACKED_OPERATIONS(SIM_PACKED_ROW)
    /* With SIM_KEEPS_HALF, a variant of 1 sends the result to the high half. */
    {"v_fma_mixhi_f16", sim_valu_execute, SIM_UNIT_VALU, .results = 1,
     .types = {SIM_TYPE_f16, SIM_TYPE_u32, SIM_TYPE_u32, SIM_TYPE_u32}, .flags = SIM_KEEPS_HALF,
     .variant = 1, .lanes = v_fma_mixlo_f16},
    {0},
};
/* clang-format on */
