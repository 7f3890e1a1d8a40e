/* Vector integer and bit operations. */
#include "isa/valu.h"

/* With `clamp`, a sum saturates where it would wrap. */
static int64_t fit(const sim_lanes *l, int64_t value, int64_t low, int64_t high) {
    return l->inst->modifiers.clamp ? sim_clamp(value, low, high) : value;
}

#define FIT_U16(value) fit(l, value, 0, UINT16_MAX)
#define FIT_I16(value) fit(l, value, INT16_MIN, INT16_MAX)
#define FIT_U32(value) fit(l, value, 0, UINT32_MAX)
#define FIT_I32(value) fit(l, value, INT32_MIN, INT32_MAX)

static int64_t carry(sim_lanes *l, unsigned lane, int64_t wide) {
    sim_put_mask(l, lane, wide >> 32 != 0);
    return FIT_U32(wide);
}

static uint64_t add_unsigned(sim_lanes *l, unsigned lane, uint64_t a, uint64_t b) {
    sim_put_mask(l, lane, a + b < a);
    return a + b < a && l->inst->modifiers.clamp ? UINT64_MAX : a + b;
}

/* The second result is bit 64 of the exact sum. */
static int64_t add_signed(sim_lanes *l, unsigned lane, int64_t a, int64_t b) {
    int64_t sum = 0;
    const bool wrapped = __builtin_add_overflow(a, b, &sum);
    sim_put_mask(l, lane, (sum < 0) != wrapped);
    return wrapped && l->inst->modifiers.clamp ? (sum < 0 ? INT64_MAX : INT64_MIN) : sum;
}

static int64_t u24(uint32_t value) {
    return value & 0xffffff;
}

static int64_t i24(uint32_t value) {
    return sim_sign_extend(value, 24);
}

static int64_t median(int64_t a, int64_t b, int64_t c) {
    return sim_clamp(c, SIM_MIN(a, b), SIM_MAX(a, b));
}

static uint32_t permute_bytes(uint32_t high, uint32_t low, uint32_t selectors) {
    const uint64_t bytes = (uint64_t)high << 32 | low;
    uint32_t result = 0;
    for (unsigned i = 0; i < 32; i += 8) {
        const unsigned selector = selectors >> i & 0xff;
        const uint64_t byte = selector < 8    ? bytes >> 8 * selector
                              : selector < 12 ? -(bytes >> (16 * (selector - 8) + 15) & 1)
                              : selector > 12 ? 0xff
                                              : 0;
        result |= (uint32_t)(byte & 0xff) << i;
    }
    return result;
}

static uint32_t truth_table(const sim_lanes *l, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t result = 0;
    for (unsigned row = 0; row < 8; ++row) {
        const uint32_t chosen = -(uint32_t)(l->inst->modifiers.bitop3 >> row & 1);
        result |= chosen & (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    }
    return result;
}

static int64_t element(uint32_t packed, unsigned first, unsigned bits, bool is_signed) {
    return is_signed ? sim_sign_extend(packed >> first, bits)
                     : (int64_t)(packed >> first & sim_low_bits(bits));
}

static int64_t dot(uint32_t a, uint32_t b, unsigned bits, bool is_signed) {
    int64_t sum = 0;
    for (unsigned i = 0; i < 32; i += bits) {
        sum += element(a, i, bits, is_signed) * element(b, i, bits, is_signed);
    }
    return sum;
}

/* neg_lo says which sources are signed. */
static int64_t mixed_dot(const sim_lanes *l, uint32_t a, uint32_t b, unsigned bits) {
    const int32_t signs = l->inst->modifiers.neg_lo;
    int64_t sum = 0;
    for (unsigned i = 0; i < 32; i += bits) {
        sum += element(a, i, bits, signs & 1) * element(b, i, bits, signs & 2);
    }
    return sum;
}

static int64_t distance(uint32_t a, uint32_t b, unsigned bits) {
    int64_t sum = 0;
    for (unsigned i = 0; i < 32; i += bits) {
        const int64_t difference = element(a, i, bits, false) - element(b, i, bits, false);
        sum += difference < 0 ? -difference : difference;
    }
    return sum;
}

/* Bytes of `a` are made equal to those of `reference` that are zero. */
static uint32_t masked(uint32_t a, uint32_t reference) {
    for (unsigned i = 0; i < 32; i += 8) {
        a &= reference >> i & 0xff ? UINT32_MAX : ~(0xffU << i);
    }
    return a;
}

static uint32_t average_bytes(uint32_t a, uint32_t b, uint32_t round_up) {
    return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & round_up & 0x01010101);
}

static int64_t saturated_bytes(int64_t low, int64_t high, int64_t least) {
    return (sim_clamp(low, least, least + 255) & 0xff) |
           (sim_clamp(high, least, least + 255) & 0xff) << 8;
}

static uint32_t bits_below(uint64_t mask, unsigned lane) {
    return (uint32_t)__builtin_popcountll(mask & sim_low_bits(lane));
}

/* clang-format off */
#define ORDERINGS(X, T, flags)                                          \
    X(v_min_##T, T, T, T, none, 0, SIM_MIN(a, b))                       \
    X(v_max_##T, T, T, T, none, 0, SIM_MAX(a, b))                       \
    X(v_min3_##T, T, T, T, T, flags, SIM_MIN(SIM_MIN(a, b), c))         \
    X(v_max3_##T, T, T, T, T, flags, SIM_MAX(SIM_MAX(a, b), c))         \
    X(v_med3_##T, T, T, T, T, flags, median(a, b, c))

#define OPERATIONS(X)                                                                    \
    X(v_mov_b32, u32, u32, none, none, 0, a)                                             \
    X(v_mov_b64, u64, u64, none, none, 0, a)                                             \
    X(v_accvgpr_read_b32, u32, u32, none, none, 0, a)                                    \
    X(v_accvgpr_write_b32, u32, u32, none, none, 0, a)                                   \
    X(v_accvgpr_mov_b32, u32, u32, none, none, 0, a)                                     \
    X(v_pk_mov_b32, u64, u64, u64, none, 0,                                              \
      (uint32_t)(l->inst->modifiers.op_sel & 1 ? a >> 32 : a) | (l->inst->modifiers.op_sel & 2 ? b >> 32 : b) << 32) \
    X(v_cndmask_b32, u32, u32, u32, mask, 0, c ? b : a)                                  \
    X(v_not_b32, u32, u32, none, none, 0, ~a)                                            \
    X(v_and_b32, u32, u32, u32, none, 0, a & b)                                          \
    X(v_or_b32, u32, u32, u32, none, 0, a | b)                                           \
    X(v_xor_b32, u32, u32, u32, none, 0, a ^ b)                                          \
    X(v_xnor_b32, u32, u32, u32, none, 0, ~(a ^ b))                                      \
    X(v_xor3_b32, u32, u32, u32, u32, 0, a ^ b ^ c)                                      \
    X(v_mov_b16, u16, u16, none, none, 0, a)                                             \
    X(v_cndmask_b16, u16, u16, u16, mask, 0, c ? b : a)                                  \
    X(v_not_b16, u16, u16, none, none, 0, ~a)                                            \
    X(v_and_b16, u16, u16, u16, none, 0, a & b)                                          \
    X(v_or_b16, u16, u16, u16, none, 0, a | b)                                           \
    X(v_xor_b16, u16, u16, u16, none, 0, a ^ b)                                          \
    X(v_minmax_u32, u32, u32, u32, u32, 0, SIM_MAX(SIM_MIN(a, b), c))                    \
    X(v_minmax_i32, i32, i32, i32, i32, 0, SIM_MAX(SIM_MIN(a, b), c))                    \
    X(v_maxmin_u32, u32, u32, u32, u32, 0, SIM_MIN(SIM_MAX(a, b), c))                    \
    X(v_maxmin_i32, i32, i32, i32, i32, 0, SIM_MIN(SIM_MAX(a, b), c))                    \
    X(v_or3_b32, u32, u32, u32, u32, 0, a | b | c)                                       \
    X(v_and_or_b32, u32, u32, u32, u32, 0, (a & b) | c)                                  \
    X(v_lshl_or_b32, u32, u32, u32, u32, 0, a << b % 32 | c)                             \
    X(v_bitop3_b32, u32, u32, u32, u32, 0, truth_table(l, a, b, c))                      \
    X(v_bitop3_b16, u16, u16, u16, u16, SIM_KEEPS_HALF, truth_table(l, a, b, c))         \
    X(v_lshlrev_b32, u32, u32, u32, none, 0, b << a % 32)                                \
    X(v_lshrrev_b32, u32, u32, u32, none, 0, b >> a % 32)                                \
    X(v_ashrrev_i32, i32, u32, i32, none, 0, b >> a % 32)                                \
    X(v_lshlrev_b64, u64, u32, u64, none, 0, b << a % 64)                                \
    X(v_lshrrev_b64, u64, u32, u64, none, 0, b >> a % 64)                                \
    X(v_ashrrev_i64, i64, u32, i64, none, 0, b >> a % 64)                                \
    X(v_lshlrev_b16, u16, u16, u16, none, 0, b << a % 16)                                \
    X(v_lshrrev_b16, u16, u16, u16, none, 0, b >> a % 16)                                \
    X(v_ashrrev_i16, i16, u16, i16, none, 0, b >> a % 16)                                \
    X(v_bfe_u32, u32, u32, u32, u32, 0, a >> b % 32 & ((1U << c % 32) - 1))              \
    X(v_bfe_i32, i32, i32, u32, u32, 0, sim_sign_extend((uint64_t)(a >> b % 32), c % 32)) \
    X(v_bfi_b32, u32, u32, u32, u32, 0, (a & b) | (~a & c))                              \
    X(v_bfm_b32, u32, u32, u32, none, 0, ((1U << a % 32) - 1) << b % 32)                 \
    X(v_bfrev_b32, u32, u32, none, none, 0, sim_reverse_bits(a, 32))                     \
    X(v_alignbit_b32, u32, u32, u32, u32, 0, ((uint64_t)a << 32 | b) >> c % 32)          \
    X(v_alignbyte_b32, u32, u32, u32, u32, 0, ((uint64_t)a << 32 | b) >> 8 * (c % 4))    \
    X(v_perm_b32, u32, u32, u32, u32, 0, permute_bytes(a, b, c))                         \
    X(v_ffbh_u32, i32, u32, none, none, 0, sim_leading_zeros(a, 32))                     \
    X(v_ffbh_i32, i32, i32, none, none, 0, sim_leading_signs(a, 32))                     \
    X(v_ffbl_b32, i32, u32, none, none, 0, sim_lowest_bit(a))                            \
    X(v_bcnt_u32_b32, u32, u32, u32, none, 0, bits_below(a, 32) + b)                     \
    X(v_mbcnt_lo_u32_b32, u32, u32, u32, none, 0, bits_below(a, lane) + b)               \
    X(v_mbcnt_hi_u32_b32, u32, u32, u32, none, 0, bits_below((uint64_t)a << 32, lane) + b) \
    X(v_add_u32, u32, u32, u32, none, 0, FIT_U32((int64_t)a + b))                        \
    X(v_sub_u32, u32, u32, u32, none, 0, FIT_U32((int64_t)a - b))                        \
    X(v_subrev_u32, u32, u32, u32, none, 0, FIT_U32((int64_t)b - a))                     \
    X(v_add_i32, i32, i32, i32, none, 0, FIT_I32((int64_t)a + b))                        \
    X(v_sub_i32, i32, i32, i32, none, 0, FIT_I32((int64_t)a - b))                        \
    X(v_add3_u32, u32, u32, u32, u32, 0, a + b + c)                                      \
    X(v_xad_u32, u32, u32, u32, u32, 0, (a ^ b) + c)                                     \
    X(v_lshl_add_u32, u32, u32, u32, u32, 0, (a << b % 32) + c)                          \
    X(v_add_lshl_u32, u32, u32, u32, u32, 0, (a + b) << c % 32)                          \
    X(v_lshl_add_u64, u64, u64, u32, u64, 0, (a << b % 8) + c)                           \
    X(v_mul_lo_u32, u32, u32, u32, none, 0, a * b)                                       \
    X(v_mul_hi_u32, u32, u32, u32, none, 0, (uint64_t)a * b >> 32)                       \
    X(v_mul_hi_i32, i32, i32, i32, none, 0, (int64_t)a * b >> 32)                        \
    X(v_mul_u32_u24, u32, u32, u32, none, 0, FIT_U32(u24(a) * u24(b)))                   \
    X(v_mul_i32_i24, i32, u32, u32, none, 0, FIT_I32(i24(a) * i24(b)))                   \
    X(v_mul_hi_u32_u24, u32, u32, u32, none, 0, u24(a) * u24(b) >> 32)                   \
    X(v_mul_hi_i32_i24, i32, u32, u32, none, 0, i24(a) * i24(b) >> 32)                   \
    X(v_mad_u32_u24, u32, u32, u32, u32, 0, FIT_U32(u24(a) * u24(b) + c))                \
    X(v_mad_i32_i24, i32, u32, u32, i32, 0, FIT_I32(i24(a) * i24(b) + c))                \
    X(v_mad_u32_u16, u32, u16, u16, u32, 0, FIT_U32((int64_t)a * b + c))                 \
    X(v_mad_i32_i16, i32, i16, i16, i32, 0, FIT_I32((int64_t)a * b + c))                 \
    X(v_sad_u8, u32, u32, u32, u32, 0, FIT_U32(distance(a, b, 8) + c))                   \
    X(v_sad_u16, u32, u32, u32, u32, 0, FIT_U32(distance(a, b, 16) + c))                 \
    X(v_sad_u32, u32, u32, u32, u32, 0, FIT_U32(distance(a, b, 32) + c))                 \
    X(v_sad_hi_u8, u32, u32, u32, u32, 0, FIT_U32((distance(a, b, 8) << 16) + c))        \
    X(v_msad_u8, u32, u32, u32, u32, 0, FIT_U32(distance(masked(a, b), b, 8) + c))       \
    X(v_lerp_u8, u32, u32, u32, u32, 0, average_bytes(a, b, c))                          \
    X(v_sat_pk_u8_i16, u16, i32, none, none, 0, saturated_bytes((int16_t)a, a >> 16, 0)) \
    X(v_ashr_pk_u8_i32, u16, i32, i32, u32, SIM_KEEPS_HALF, saturated_bytes(a >> c % 32, b >> c % 32, 0))    \
    X(v_ashr_pk_i8_i32, u16, i32, i32, u32, SIM_KEEPS_HALF, saturated_bytes(a >> c % 32, b >> c % 32, -128)) \
    X(v_prng_b32, u32, u32, none, none, 0, a << 1 ^ (a >> 31) * 197)                     \
    X(v_add_u16, u16, u16, u16, none, 0, FIT_U16(a + b))                                 \
    X(v_sub_u16, u16, u16, u16, none, 0, FIT_U16(a - b))                                 \
    X(v_subrev_u16, u16, u16, u16, none, 0, FIT_U16(b - a))                              \
    X(v_add_i16, i16, i16, i16, none, SIM_KEEPS_HALF, FIT_I16(a + b))                    \
    X(v_sub_i16, i16, i16, i16, none, SIM_KEEPS_HALF, FIT_I16(a - b))                    \
    X(v_mul_lo_u16, u16, u16, u16, none, 0, (uint32_t)a * b)                             \
    X(v_mad_u16, u16, u16, u16, u16, SIM_KEEPS_HALF, FIT_U16((int64_t)a * b + c))        \
    X(v_mad_i16, i16, i16, i16, i16, SIM_KEEPS_HALF, FIT_I16((int64_t)a * b + c))        \
    X(v_mad_legacy_u16, u16, u16, u16, u16, 0, FIT_U16((int64_t)a * b + c))              \
    X(v_mad_legacy_i16, i16, i16, i16, i16, 0, FIT_I16((int64_t)a * b + c))              \
    ORDERINGS(X, u32, 0)                                                                 \
    ORDERINGS(X, i32, 0)                                                                 \
    ORDERINGS(X, u16, SIM_KEEPS_HALF)                                                    \
    ORDERINGS(X, i16, SIM_KEEPS_HALF)                                                    \
    X(v_dot2_i32_i16, i32, u32, u32, i32, SIM_DOT, FIT_I32(dot(a, b, 16, true) + c))     \
    X(v_dot2_u32_u16, u32, u32, u32, u32, SIM_DOT, FIT_U32(dot(a, b, 16, false) + c))    \
    X(v_dot4_i32_i8, i32, u32, u32, i32, SIM_DOT, FIT_I32(dot(a, b, 8, true) + c))       \
    X(v_dot4_u32_u8, u32, u32, u32, u32, SIM_DOT, FIT_U32(dot(a, b, 8, false) + c))      \
    X(v_dot8_i32_i4, i32, u32, u32, i32, SIM_DOT, FIT_I32(dot(a, b, 4, true) + c))       \
    X(v_dot8_u32_u4, u32, u32, u32, u32, SIM_DOT, FIT_U32(dot(a, b, 4, false) + c))      \
    X(v_dot4_i32_iu8, i32, u32, u32, i32, SIM_DOT, FIT_I32(mixed_dot(l, a, b, 8) + c))   \
    X(v_dot8_i32_iu4, i32, u32, u32, i32, SIM_DOT, FIT_I32(mixed_dot(l, a, b, 4) + c))   \
    X(v_dot2c_i32_i16, i32, u32, u32, i32, SIM_DOT | SIM_ACCUMULATES, dot(a, b, 16, true) + c) \
    X(v_dot4c_i32_i8, i32, u32, u32, i32, SIM_DOT | SIM_ACCUMULATES, dot(a, b, 8, true) + c)   \
    X(v_dot8c_i32_i4, i32, u32, u32, i32, SIM_DOT | SIM_ACCUMULATES, dot(a, b, 4, true) + c)

#define CARRY_OPERATIONS(X)                                                              \
    X(v_add_co_u32, u32, u32, u32, none, 0, carry(l, lane, (int64_t)a + b))              \
    X(v_sub_co_u32, u32, u32, u32, none, 0, carry(l, lane, (int64_t)a - b))              \
    X(v_subrev_co_u32, u32, u32, u32, none, 0, carry(l, lane, (int64_t)b - a))           \
    X(v_addc_co_u32, u32, u32, u32, mask, 0, carry(l, lane, (int64_t)a + b + c))         \
    X(v_subb_co_u32, u32, u32, u32, mask, 0, carry(l, lane, (int64_t)a - b - c))         \
    X(v_subbrev_co_u32, u32, u32, u32, mask, 0, carry(l, lane, (int64_t)b - a - c))      \
    X(v_mad_u64_u32, u64, u32, u32, u64, 0, add_unsigned(l, lane, (uint64_t)a * b, c))   \
    X(v_mad_i64_i32, i64, i32, i32, i64, 0, add_signed(l, lane, (int64_t)a * b, c))

#define PACKED_OPERATIONS(X)                                                 \
    X(v_pk_add_u16, u16, u16, u16, none, 0, FIT_U16(a + b))                  \
    X(v_pk_sub_u16, u16, u16, u16, none, 0, FIT_U16(a - b))                  \
    X(v_pk_add_i16, i16, i16, i16, none, 0, FIT_I16(a + b))                  \
    X(v_pk_sub_i16, i16, i16, i16, none, 0, FIT_I16(a - b))                  \
    X(v_pk_mul_lo_u16, u16, u16, u16, none, 0, (uint32_t)a * b)              \
    X(v_pk_mad_u16, u16, u16, u16, u16, 0, FIT_U16((int64_t)a * b + c))      \
    X(v_pk_mad_i16, i16, i16, i16, i16, 0, FIT_I16((int64_t)a * b + c))      \
    X(v_pk_min_u16, u16, u16, u16, none, 0, SIM_MIN(a, b))                   \
    X(v_pk_max_u16, u16, u16, u16, none, 0, SIM_MAX(a, b))                   \
    X(v_pk_min_i16, i16, i16, i16, none, 0, SIM_MIN(a, b))                   \
    X(v_pk_max_i16, i16, i16, i16, none, 0, SIM_MAX(a, b))                   \
    X(v_pk_lshlrev_b16, u16, u16, u16, none, 0, b << a % 16)                 \
    X(v_pk_lshrrev_b16, u16, u16, u16, none, 0, b >> a % 16)                 \
    X(v_pk_ashrrev_i16, i16, u16, i16, none, 0, b >> a % 16)

OPERATIONS(SIM_LANE_FUNCTION)
CARRY_OPERATIONS(SIM_LANE_FUNCTION)
PACKED_OPERATIONS(SIM_LANE_FUNCTION)

const sim_opcode sim_integer_opcodes[] = {
    OPERATIONS(SIM_LANE_ROW)
    CARRY_OPERATIONS(SIM_CARRY_ROW)
    PACKED_OPERATIONS(SIM_PACKED_ROW)
    {0},
};
/* clang-format on */
