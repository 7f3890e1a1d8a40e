/* Scalar arithmetic, after the SOP1, SOP2, SOPK and SOPC chapters of the ISA guides. */
#include "isa/bits.h"
#include "isa/types.h"
#include "isa/wave.h"

struct sim_scalars {
    uint64_t a, b;
    uint64_t result; /* starts as the old value */
    uint64_t exec;
    bool scc;
};

/* How SCC follows from the result; with OWN_SCC the expression sets it. */
enum { KEEPS_SCC, NONZERO, OWN_SCC };

static uint32_t carry(sim_scalars *s, uint64_t wide) {
    s->scc = wide >> 32 != 0;
    return (uint32_t)wide;
}

static int32_t overflow(sim_scalars *s, int64_t wide) {
    s->scc = wide != (int32_t)wide;
    return (int32_t)wide;
}

static int64_t choose(sim_scalars *s, bool first, int64_t a, int64_t b) {
    s->scc = first;
    return first ? a : b;
}

static uint32_t magnitude(uint32_t value) {
    return value >> 31 ? -value : value;
}

static uint64_t quad_mask(uint64_t value) {
    uint64_t quads = 0;
    for (unsigned i = 0; i < 16; ++i) {
        quads |= (uint64_t)((value >> 4 * i & 15) != 0) << i;
    }
    return quads;
}

static uint64_t spread_bits(uint64_t value, unsigned copies) {
    uint64_t spread = 0;
    for (unsigned i = 0; i < 64 / copies; ++i) {
        spread |= (value >> i & 1) * sim_low_bits(copies) << copies * i;
    }
    return spread;
}

/* clang-format off */
#define BITWISE(X, bits, T)                                                  \
    X(s_mov_b##bits, T, T, none, KEEPS_SCC, 0, a)                            \
    X(s_cmov_b##bits, T, T, none, KEEPS_SCC, SIM_READS_SCC | SIM_READS_RESULT, s->scc ? a : s->result) \
    X(s_cselect_b##bits, T, T, T, KEEPS_SCC, SIM_READS_SCC, s->scc ? a : b)  \
    X(s_not_b##bits, T, T, none, NONZERO, 0, ~a)                             \
    X(s_and_b##bits, T, T, T, NONZERO, 0, a & b)                             \
    X(s_or_b##bits, T, T, T, NONZERO, 0, a | b)                              \
    X(s_xor_b##bits, T, T, T, NONZERO, 0, a ^ b)                             \
    X(s_andn2_b##bits, T, T, T, NONZERO, 0, a & ~b)                          \
    X(s_orn2_b##bits, T, T, T, NONZERO, 0, a | ~b)                           \
    X(s_nand_b##bits, T, T, T, NONZERO, 0, ~(a & b))                         \
    X(s_nor_b##bits, T, T, T, NONZERO, 0, ~(a | b))                          \
    X(s_xnor_b##bits, T, T, T, NONZERO, 0, ~(a ^ b))                         \
    X(s_lshl_b##bits, T, T, u32, NONZERO, 0, a << b % (bits))                \
    X(s_lshr_b##bits, T, T, u32, NONZERO, 0, a >> b % (bits))                \
    X(s_ashr_i##bits, T, i##bits, u32, NONZERO, 0, a >> b % (bits))          \
    X(s_bfm_b##bits, T, u32, u32, KEEPS_SCC, 0, sim_low_bits(a % (bits)) << b % (bits)) \
    X(s_bfe_u##bits, T, T, u32, NONZERO, 0, a >> b % (bits) & sim_low_bits(b >> 16 & 127)) \
    X(s_bfe_i##bits, T, i##bits, u32, NONZERO, 0, sim_sign_extend((uint64_t)(a >> b % (bits)), b >> 16 & 127)) \
    X(s_brev_b##bits, T, T, none, KEEPS_SCC, 0, sim_reverse_bits(a, bits))   \
    X(s_bcnt0_i32_b##bits, u32, T, none, NONZERO, 0, (bits) - __builtin_popcountll(a)) \
    X(s_bcnt1_i32_b##bits, u32, T, none, NONZERO, 0, __builtin_popcountll(a)) \
    X(s_ff0_i32_b##bits, u32, T, none, KEEPS_SCC, 0, sim_lowest_bit(a ^ sim_low_bits(bits))) \
    X(s_ff1_i32_b##bits, u32, T, none, KEEPS_SCC, 0, sim_lowest_bit(a))      \
    X(s_flbit_i32_b##bits, u32, T, none, KEEPS_SCC, 0, sim_leading_zeros(a, bits)) \
    X(s_bitset0_b##bits, T, u32, none, KEEPS_SCC, SIM_READS_RESULT, s->result & ~(1ULL << a % (bits))) \
    X(s_bitset1_b##bits, T, u32, none, KEEPS_SCC, SIM_READS_RESULT, s->result | 1ULL << a % (bits)) \
    X(s_quadmask_b##bits, T, T, none, NONZERO, 0, quad_mask(a))              \
    X(s_wqm_b##bits, T, T, none, NONZERO, 0, spread_bits(quad_mask(a), 4))   \
    X(s_bitcmp0_b##bits, none, T, u32, NONZERO, 0, !(a >> b % (bits) & 1))   \
    X(s_bitcmp1_b##bits, none, T, u32, NONZERO, 0, a >> b % (bits) & 1)

/* SOPK's immediate has 16 bits, and the signedness of the comparison. */
#define COMPARISON(X, name, operator)                                  \
    X(s_cmp_##name##_i32, none, i32, i32, NONZERO, 0, a operator b)    \
    X(s_cmp_##name##_u32, none, u32, u32, NONZERO, 0, a operator b)    \
    X(s_cmpk_##name##_i32, none, i32, i16, NONZERO, 0, a operator b)   \
    X(s_cmpk_##name##_u32, none, u32, u16, NONZERO, 0, a operator b)

/* Name, types of the result and of a and b, SCC's rule, flags, expression. */
#define OPERATIONS(X)                                                                         \
    BITWISE(X, 32, u32)                                                                       \
    BITWISE(X, 64, u64)                                                                       \
    COMPARISON(X, eq, ==) COMPARISON(X, lg, !=) COMPARISON(X, gt, >)                          \
    COMPARISON(X, ge, >=) COMPARISON(X, lt, <) COMPARISON(X, le, <=)                          \
    X(s_cmp_eq_u64, none, u64, u64, NONZERO, 0, a == b)                                       \
    X(s_cmp_lg_u64, none, u64, u64, NONZERO, 0, a != b)                                       \
    X(s_add_u32, u32, u32, u32, OWN_SCC, 0, carry(s, (uint64_t)a + b))                        \
    X(s_sub_u32, u32, u32, u32, OWN_SCC, 0, carry(s, (uint64_t)a - b))                        \
    X(s_addc_u32, u32, u32, u32, OWN_SCC, SIM_READS_SCC, carry(s, (uint64_t)a + b + s->scc))  \
    X(s_subb_u32, u32, u32, u32, OWN_SCC, SIM_READS_SCC, carry(s, (uint64_t)a - b - s->scc))  \
    X(s_add_i32, u32, i32, i32, OWN_SCC, 0, overflow(s, (int64_t)a + b))                      \
    X(s_sub_i32, u32, i32, i32, OWN_SCC, 0, overflow(s, (int64_t)a - b))                      \
    X(s_lshl1_add_u32, u32, u32, u32, OWN_SCC, 0, carry(s, ((uint64_t)a << 1) + b))           \
    X(s_lshl2_add_u32, u32, u32, u32, OWN_SCC, 0, carry(s, ((uint64_t)a << 2) + b))           \
    X(s_lshl3_add_u32, u32, u32, u32, OWN_SCC, 0, carry(s, ((uint64_t)a << 3) + b))           \
    X(s_lshl4_add_u32, u32, u32, u32, OWN_SCC, 0, carry(s, ((uint64_t)a << 4) + b))           \
    X(s_min_i32, u32, i32, i32, OWN_SCC, 0, choose(s, a < b, a, b))                           \
    X(s_min_u32, u32, u32, u32, OWN_SCC, 0, choose(s, a < b, a, b))                           \
    X(s_max_i32, u32, i32, i32, OWN_SCC, 0, choose(s, a > b, a, b))                           \
    X(s_max_u32, u32, u32, u32, OWN_SCC, 0, choose(s, a > b, a, b))                           \
    X(s_mul_i32, u32, u32, u32, KEEPS_SCC, 0, a * b)                                          \
    X(s_mul_hi_u32, u32, u32, u32, KEEPS_SCC, 0, (uint64_t)a * b >> 32)                       \
    X(s_mul_hi_i32, u32, i32, i32, KEEPS_SCC, 0, (int64_t)a * b >> 32)                        \
    X(s_abs_i32, u32, u32, none, NONZERO, 0, magnitude(a))                                    \
    X(s_absdiff_i32, u32, u32, u32, NONZERO, 0, magnitude(a - b))                             \
    X(s_sext_i32_i8, u32, u32, none, KEEPS_SCC, 0, sim_sign_extend(a, 8))                     \
    X(s_sext_i32_i16, u32, u32, none, KEEPS_SCC, 0, sim_sign_extend(a, 16))                   \
    X(s_flbit_i32, u32, i32, none, KEEPS_SCC, 0, sim_leading_signs(a, 32))                    \
    X(s_flbit_i32_i64, u32, i64, none, KEEPS_SCC, 0, sim_leading_signs(a, 64))                \
    X(s_bitreplicate_b64_b32, u64, u32, none, KEEPS_SCC, 0, spread_bits(a, 2))                \
    X(s_pack_ll_b32_b16, u32, u32, u32, KEEPS_SCC, 0, (a & 0xffff) | b << 16)                 \
    X(s_pack_lh_b32_b16, u32, u32, u32, KEEPS_SCC, 0, (a & 0xffff) | (b & 0xffff0000))        \
    X(s_pack_hh_b32_b16, u32, u32, u32, KEEPS_SCC, 0, a >> 16 | (b & 0xffff0000))             \
    X(s_pack_hl_b32_b16, u32, u32, u32, KEEPS_SCC, 0, a >> 16 | b << 16)                      \
    X(s_add_nc_u64, u64, u64, u64, KEEPS_SCC, 0, a + b)                                       \
    X(s_sub_nc_u64, u64, u64, u64, KEEPS_SCC, 0, a - b)                                       \
    X(s_mul_u64, u64, u64, u64, KEEPS_SCC, 0, a * b)                                          \
    X(s_movk_i32, i32, i16, none, KEEPS_SCC, 0, a)                                            \
    X(s_cmovk_i32, i32, i16, none, KEEPS_SCC, SIM_READS_SCC | SIM_READS_RESULT, s->scc ? a : (int32_t)s->result) \
    X(s_addk_i32, u32, i16, none, OWN_SCC, SIM_READS_RESULT, overflow(s, (int64_t)(int32_t)s->result + a)) \
    X(s_mulk_i32, u32, i16, none, KEEPS_SCC, SIM_READS_RESULT, s->result * (uint64_t)a)

/* Name, type, the new EXEC, and whether the result is the old EXEC or the new. */
#define EXEC_OPERATIONS(X, bits)                                  \
    X(s_and_saveexec_b##bits, u##bits, a & exec, exec)            \
    X(s_or_saveexec_b##bits, u##bits, a | exec, exec)             \
    X(s_xor_saveexec_b##bits, u##bits, a ^ exec, exec)            \
    X(s_andn2_saveexec_b##bits, u##bits, a & ~exec, exec)         \
    X(s_orn2_saveexec_b##bits, u##bits, a | ~exec, exec)          \
    X(s_nand_saveexec_b##bits, u##bits, ~(a & exec), exec)        \
    X(s_nor_saveexec_b##bits, u##bits, ~(a | exec), exec)         \
    X(s_xnor_saveexec_b##bits, u##bits, ~(a ^ exec), exec)        \
    X(s_andn1_saveexec_b##bits, u##bits, ~a & exec, exec)         \
    X(s_orn1_saveexec_b##bits, u##bits, ~a | exec, exec)          \
    X(s_andn1_wrexec_b##bits, u##bits, ~a & exec, s->exec)        \
    X(s_andn2_wrexec_b##bits, u##bits, a & ~exec, s->exec)
/* clang-format on */

#define FUNCTION(name, D, A, B, scc_rule, flags, expression) \
    static void name(sim_scalars *s) {                       \
        const sim_##A a = (sim_##A)s->a;                     \
        const sim_##B b = (sim_##B)s->b;                     \
        (void)b;                                             \
        s->result = (uint64_t)(sim_##D)(expression);         \
    }
OPERATIONS(FUNCTION)

#define EXEC_FUNCTION(name, T, new_exec, saved) \
    static void name(sim_scalars *s) {          \
        const uint64_t a = s->a;                \
        const uint64_t exec = s->exec;          \
        s->exec = (sim_##T)(new_exec);          \
        s->result = (saved);                    \
        s->scc = s->exec != 0;                  \
    }
EXEC_OPERATIONS(EXEC_FUNCTION, 32)
EXEC_OPERATIONS(EXEC_FUNCTION, 64)

static void execute(sim_wave *wave, const sim_inst *inst) {
    const sim_operand *sources = &inst->operands[inst->results];
    sim_scalars scalars = {
        .a = sim_scalar(wave, &sources[0]),
        .b = sim_scalar(wave, &sources[1]),
        .result = sim_scalar(wave, &inst->operands[0]),
        .exec = sim_exec(wave),
        .scc = wave->s[SIM_SCC] != 0,
    };
    inst->opcode->scalars(&scalars);
    if (inst->results) {
        sim_set_scalar(wave, &inst->operands[0], scalars.result);
    }
    if (inst->flags & SIM_WRITES_EXEC) {
        sim_set_pair(wave, SIM_EXEC, scalars.exec);
    }
    if (inst->flags & SIM_WRITES_SCC) {
        wave->s[SIM_SCC] = inst->opcode->variant == NONZERO ? scalars.result != 0 : scalars.scc;
    }
}

#define ROW(name, D, A, B, scc_rule, more_flags, expression)                 \
    {#name,                                                                  \
     execute,                                                                \
     SIM_UNIT_SALU,                                                          \
     .results = SIM_TYPE_##D != SIM_TYPE_none,                               \
     .types = {SIM_TYPE_##D, SIM_TYPE_##A, SIM_TYPE_##B},                    \
     .flags = (more_flags) | ((scc_rule) == KEEPS_SCC ? 0 : SIM_WRITES_SCC), \
     .variant = (scc_rule),                                                  \
     .scalars = (name)},
#define EXEC_ROW(name, T, new_exec, saved) \
    ROW(name, T, T, none, OWN_SCC, SIM_READS_EXEC | SIM_WRITES_EXEC, 0)

const sim_opcode sim_salu_opcodes[] = {OPERATIONS(ROW) EXEC_OPERATIONS(EXEC_ROW, 32)
                                           EXEC_OPERATIONS(EXEC_ROW, 64){0}};
