/* CDNA4's conversions to and from fp8, bf8 and fp4 with a scale, of which only the exponent counts.
 * Widening multiplies by it and narrowing divides. */
#include "isa/valu.h"

/* LLVM prints op_sel with three entries or four here, so it is read from the encoding. */
static unsigned op_sel(const sim_lanes *l) {
    return l->inst->words[0] >> 11 & 15;
}

static double power(uint32_t scale) {
    const int exponent = (int)(scale >> 23 & 0xff);
    return exponent == 0xff ? NAN : ldexp(1, exponent - 127);
}

static double element(sim_small_format format, uint32_t packed, unsigned index, uint32_t scale) {
    const unsigned bits = sim_small_bits(format);
    return sim_small_values(format)[packed >> bits * index % 32 & sim_low_bits(bits)] *
           power(scale);
}

static uint64_t to_f32(double value) {
    return sim_f32_bits((float)value);
}

static uint64_t to_f16(double value) {
    return sim_f16_round(value);
}

static uint64_t to_bf16(double value) {
    return sim_bf16_round((float)value);
}

static uint64_t widen_pair(const sim_lanes *l, sim_small_format format, uint32_t packed,
                           uint32_t scale, uint64_t (*convert)(double)) {
    const unsigned first = 2 * (op_sel(l) & 3);
    return convert(element(format, packed, first, scale)) |
           convert(element(format, packed, first + 1, scale)) << (convert == to_f32 ? 32 : 16);
}

/* The rest of the result's register is kept. */
static uint32_t insert(const sim_lanes *l, unsigned lane, uint64_t value, unsigned bits) {
    const unsigned shift = bits == 8 ? 8 * (op_sel(l) >> 2) : 16 * (op_sel(l) >> 3);
    const uint32_t old = sim_planes(l->wave, &l->inst->operands[0])[0][lane];
    return (uint32_t)((old & ~(sim_low_bits(bits) << shift)) | value << shift);
}

static uint32_t narrow_pair(const sim_lanes *l, unsigned lane, sim_small_format format, double low,
                            double high, uint32_t scale) {
    const bool saturate = l->wave->mode & SIM_MODE_FP16_OVERFLOW;
    const unsigned bits = sim_small_bits(format);
    return insert(l, lane,
                  sim_small_round(format, low / power(scale), saturate) |
                      (uint64_t)sim_small_round(format, high / power(scale), saturate) << bits,
                  2 * bits);
}

/* clang-format off */
#define HALVES(X, name, format, T)                                                              \
    X(v_cvt_scalef32_pk_##T##_##name, u32, u32, u32, none, 0, widen_pair(l, format, a, b, to_##T)) \
    X(v_cvt_scalef32_pk_##name##_##T, u32, u32, u32, none, SIM_READS_RESULT,                    \
      narrow_pair(l, lane, format, sim_##T##_value(a), sim_##T##_value(a >> 16), b))

#define PAIRS(X, name, format)                                                                  \
    HALVES(X, name, format, f16)                                                                \
    HALVES(X, name, format, bf16)                                                               \
    X(v_cvt_scalef32_pk_f32_##name, u64, u32, u32, none, 0, widen_pair(l, format, a, b, to_f32)) \
    X(v_cvt_scalef32_pk_##name##_f32, u32, f32, f32, u32, SIM_READS_RESULT, narrow_pair(l, lane, format, a, b, c))

#define SINGLES(X, name, format)                                                                \
    X(v_cvt_scalef32_f32_##name, f32, u32, u32, none, 0, element(format, a, op_sel(l) & 3, b))  \
    X(v_cvt_scalef32_f16_##name, u32, u32, u32, none, SIM_READS_RESULT,                         \
      insert(l, lane, to_f16(element(format, a, op_sel(l) & 3, b)), 16))

#define OPERATIONS(X)                                    \
    PAIRS(X, fp8, SIM_E4M3) SINGLES(X, fp8, SIM_E4M3)    \
    PAIRS(X, bf8, SIM_E5M2) SINGLES(X, bf8, SIM_E5M2)    \
    PAIRS(X, fp4, SIM_E2M1)

OPERATIONS(SIM_LANE_FUNCTION)

const sim_opcode sim_scaled_opcodes[] = {
    OPERATIONS(SIM_LANE_ROW)
    {0},
};
/* clang-format on */
