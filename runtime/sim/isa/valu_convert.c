/* Vector conversions between number formats. */
#include "isa/valu.h"

#include <float.h>

/* Rounds toward zero and saturates; NaN gives 0. */
static int64_t to_integer(double value, double low, double high) {
    return isnan(value) ? 0 : (int64_t)(value < low ? low : value > high ? high : value);
}

#define TO_I32(value) to_integer(value, INT32_MIN, INT32_MAX)
#define TO_U32(value) to_integer(value, 0, UINT32_MAX)

static uint32_t pack(int64_t low, int64_t high) {
    return (uint32_t)(uint16_t)low | (uint32_t)(uint16_t)high << 16;
}

static int64_t normalised(double value, double low, double unit) {
    return to_integer(rint(value * unit), low * unit, unit);
}

static uint32_t insert_byte(uint32_t into, uint32_t index, int64_t byte) {
    return (into & ~(0xffU << 8 * index)) | (uint32_t)byte << 8 * index;
}

/* `ocp` is SIM_E4M3 for what the opcodes call fp8, and SIM_E5M2 for bf8. */
static sim_small_format own_form(const sim_lanes *l, sim_small_format ocp) {
    return !l->wave->arch->fp8_is_fnuz ? ocp : ocp == SIM_E4M3 ? SIM_E4M3_FNUZ : SIM_E5M2_FNUZ;
}

static float from_byte(const sim_lanes *l, sim_small_format ocp, uint32_t bits) {
    return sim_small_values(own_form(l, ocp))[bits & 0xff];
}

static uint64_t from_bytes(const sim_lanes *l, sim_small_format ocp, uint32_t bits) {
    return sim_f32_bits(from_byte(l, ocp, bits)) |
           (uint64_t)sim_f32_bits(from_byte(l, ocp, bits >> 8)) << 32;
}

static uint32_t to_bytes(const sim_lanes *l, sim_small_format ocp, float low, float high) {
    const bool saturate = l->wave->mode & SIM_MODE_FP16_OVERFLOW;
    if (saturate && sim_is_rdna(l->wave->arch)) { /* there, infinities saturate too */
        low = isinf(low) ? copysignf(FLT_MAX, low) : low;
        high = isinf(high) ? copysignf(FLT_MAX, high) : high;
    }
    return sim_small_round(own_form(l, ocp), low, saturate) |
           (uint32_t)sim_small_round(own_form(l, ocp), high, saturate) << 8;
}

/* clang-format off */
#define OPERATIONS(X)                                                                          \
    X(v_cvt_f32_i32, f32, i32, none, none, 0, a)                                               \
    X(v_cvt_f32_u32, f32, u32, none, none, 0, a)                                               \
    X(v_cvt_f64_i32, f64, i32, none, none, 0, a)                                               \
    X(v_cvt_f64_u32, f64, u32, none, none, 0, a)                                               \
    X(v_cvt_f16_i16, f16, i16, none, none, 0, a)                                               \
    X(v_cvt_f16_u16, f16, u16, none, none, 0, a)                                               \
    X(v_cvt_i32_f32, i32, f32, none, none, 0, TO_I32(a))                                       \
    X(v_cvt_u32_f32, u32, f32, none, none, 0, TO_U32(a))                                       \
    X(v_cvt_i32_f64, i32, f64, none, none, 0, TO_I32(a))                                       \
    X(v_cvt_u32_f64, u32, f64, none, none, 0, TO_U32(a))                                       \
    X(v_cvt_i16_f16, i16, f16, none, none, 0, to_integer(a, INT16_MIN, INT16_MAX))             \
    X(v_cvt_u16_f16, u16, f16, none, none, 0, to_integer(a, 0, UINT16_MAX))                    \
    X(v_cvt_flr_i32_f32, i32, f32, none, none, 0, TO_I32(floorf(a)))                           \
    X(v_cvt_rpi_i32_f32, i32, f32, none, none, 0, TO_I32(floor(a + 0.5)))                      \
    X(v_cvt_f32_f64, f32, f64, none, none, 0, a)                                               \
    X(v_cvt_f64_f32, f64, f32, none, none, 0, a)                                               \
    X(v_cvt_f16_f32, f16, f32, none, none, 0, a)                                               \
    X(v_cvt_f32_f16, f32, f16, none, none, 0, a)                                               \
    X(s_cvt_hi_f32_f16, f32, u32, none, none, 0, sim_f16_value(a >> 16))                       \
    X(v_cvt_i32_i16, i32, i16, none, none, 0, a)                                               \
    X(v_cvt_u32_u16, u32, u16, none, none, 0, a)                                               \
    X(v_cvt_pk_i16_f32, u32, f32, f32, none, 0,                                                \
      pack(to_integer(a, INT16_MIN, INT16_MAX), to_integer(b, INT16_MIN, INT16_MAX)))          \
    X(v_cvt_pk_u16_f32, u32, f32, f32, none, 0, pack(to_integer(a, 0, UINT16_MAX), to_integer(b, 0, UINT16_MAX))) \
    X(v_cvt_f32_bf16, f32, bf16, none, none, 0, a)                                             \
    X(v_cvt_f32_ubyte0, f32, u32, none, none, 0, a & 0xff)                                     \
    X(v_cvt_f32_ubyte1, f32, u32, none, none, 0, a >> 8 & 0xff)                                \
    X(v_cvt_f32_ubyte2, f32, u32, none, none, 0, a >> 16 & 0xff)                               \
    X(v_cvt_f32_ubyte3, f32, u32, none, none, 0, a >> 24)                                      \
    X(v_cvt_off_f32_i4, f32, u32, none, none, 0, (float)sim_sign_extend(a, 4) / 16)            \
    X(v_pack_b32_f16, u32, f16, f16, none, 0, pack(l->low[0][lane], l->low[1][lane]))          \
    X(v_cvt_pk_f16_f32, u32, f32, f32, none, 0, pack(sim_f16_round(a), sim_f16_round(b)))      \
    X(v_cvt_pk_bf16_f32, u32, f32, f32, none, 0, pack(sim_bf16_round(a), sim_bf16_round(b)))   \
    X(v_cvt_pkrtz_f16_f32, u32, f32, f32, none, 0, pack(sim_f16_toward_zero(a), sim_f16_toward_zero(b))) \
    X(v_cvt_pk_u16_u32, u32, u32, u32, none, 0, pack(SIM_MIN(a, UINT16_MAX), SIM_MIN(b, UINT16_MAX)))    \
    X(v_cvt_pk_i16_i32, u32, i32, i32, none, 0,                                                \
      pack(sim_clamp(a, INT16_MIN, INT16_MAX), sim_clamp(b, INT16_MIN, INT16_MAX)))            \
    X(v_cvt_pknorm_i16_f32, u32, f32, f32, none, 0, pack(normalised(a, -1, 32767), normalised(b, -1, 32767))) \
    X(v_cvt_pknorm_u16_f32, u32, f32, f32, none, 0, pack(normalised(a, 0, 65535), normalised(b, 0, 65535)))   \
    X(v_cvt_pknorm_i16_f16, u32, f16, f16, none, 0, pack(normalised(a, -1, 32767), normalised(b, -1, 32767))) \
    X(v_cvt_pknorm_u16_f16, u32, f16, f16, none, 0, pack(normalised(a, 0, 65535), normalised(b, 0, 65535)))   \
    X(v_cvt_norm_i16_f16, i16, f16, none, none, 0, normalised(a, -1, 32767))                   \
    X(v_cvt_norm_u16_f16, u16, f16, none, none, 0, normalised(a, 0, 65535))                    \
    X(v_cvt_pk_u8_f32, u32, f32, u32, u32, 0, insert_byte(c, b % 4, to_integer(rintf(a), 0, 255))) \
    X(v_cvt_f32_fp8, f32, u32, none, none, 0, from_byte(l, SIM_E4M3, a))                       \
    X(v_cvt_f32_bf8, f32, u32, none, none, 0, from_byte(l, SIM_E5M2, a))                       \
    X(v_cvt_pk_f32_fp8, u64, u16, none, none, 0, from_bytes(l, SIM_E4M3, a))                   \
    X(v_cvt_pk_f32_bf8, u64, u16, none, none, 0, from_bytes(l, SIM_E5M2, a))                   \
    X(v_cvt_pk_fp8_f32, u16, f32, f32, none, SIM_KEEPS_HALF, to_bytes(l, SIM_E4M3, a, b))      \
    X(v_cvt_pk_bf8_f32, u16, f32, f32, none, SIM_KEEPS_HALF, to_bytes(l, SIM_E5M2, a, b))

OPERATIONS(SIM_LANE_FUNCTION)

const sim_opcode sim_convert_opcodes[] = {
    OPERATIONS(SIM_LANE_ROW)
    {0},
};
/* clang-format on */
