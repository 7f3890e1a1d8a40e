/* How a vector opcode is written: as an expression for one lane. The drivers here do the rest:
 * constants, modifiers, SDWA, DPP, packing and EXEC. */
#ifndef SIM_ISA_VALU_H
#define SIM_ISA_VALU_H

#include "isa/bits.h"
#include "isa/floats.h"
#include "isa/types.h"
#include "isa/wave.h"

struct sim_lanes {
    const uint32_t *low[3], *high[3]; /* the sources, with their modifiers applied */
    uint64_t mask_in;                 /* a source of type mask, or VCC with SIM_READS_VCC */
    uint64_t mask_out;                /* a result of type mask, or the second result */
    sim_plane result_low, result_high;
    const sim_wave *wave;
    unsigned halves; /* of 32 lanes each */
    const sim_inst *inst;
    sim_plane spare[3][2]; /* holds sources that are not plain registers */
};

/* Drivers, for sim_opcode's `execute`. The packed one runs `lanes` once for each half. */
void sim_valu_execute(sim_wave *wave, const sim_inst *inst);
void sim_valu_execute_packed(sim_wave *wave, const sim_inst *inst);
/* For the two halves of a dual instruction, which both read before either writes. */
void sim_valu_execute_dual(sim_wave *wave, const sim_inst *inst);

/* Turns a copy of a vector row into the instruction that does the same to scalar registers. */
void sim_valu_make_scalar(sim_opcode *opcode);

static inline bool sim_type_is_half(sim_type type) {
    return type >= SIM_TYPE_u16 && type <= SIM_TYPE_bf16;
}

/* The lane that DPP reads for `lane`; SIM_NO_LANE if there is none. */
unsigned sim_dpp_source(const sim_modifiers *modifiers, unsigned lane);

/* clang-format off */
#define SIM_GETTER(T, expression)                                                       \
    static inline sim_##T sim_get_##T(const sim_lanes *l, unsigned i, unsigned lane) {  \
        (void)l, (void)i, (void)lane;                                                   \
        return (sim_##T)(expression);                                                   \
    }
SIM_GETTER(none, 0)
SIM_GETTER(u16, l->low[i][lane])
SIM_GETTER(i16, l->low[i][lane])
SIM_GETTER(f16, sim_f16_value(l->low[i][lane]))
SIM_GETTER(bf16, sim_bf16_value(l->low[i][lane]))
SIM_GETTER(u32, l->low[i][lane])
SIM_GETTER(i32, l->low[i][lane])
SIM_GETTER(f32, sim_f32_value(l->low[i][lane]))
SIM_GETTER(u64, l->low[i][lane] | (uint64_t)l->high[i][lane] << 32)
SIM_GETTER(i64, sim_get_u64(l, i, lane))
SIM_GETTER(f64, sim_f64_value(sim_get_u64(l, i, lane)))
SIM_GETTER(mask, l->mask_in >> lane & 1)

#define SIM_PUTTER(T, statement)                                                  \
    static inline void sim_put_##T(sim_lanes *l, unsigned lane, sim_##T value) {  \
        statement;                                                                \
    }
SIM_PUTTER(u16, l->result_low[lane] = value)
SIM_PUTTER(i16, l->result_low[lane] = (uint16_t)value)
SIM_PUTTER(f16, l->result_low[lane] = sim_f16_round(value))
SIM_PUTTER(bf16, l->result_low[lane] = sim_bf16_round(value))
SIM_PUTTER(u32, l->result_low[lane] = value)
SIM_PUTTER(i32, l->result_low[lane] = (uint32_t)value)
SIM_PUTTER(f32, l->result_low[lane] = sim_f32_bits(value))
SIM_PUTTER(u64, l->result_low[lane] = (uint32_t)value; l->result_high[lane] = (uint32_t)(value >> 32))
SIM_PUTTER(i64, sim_put_u64(l, lane, (uint64_t)value))
SIM_PUTTER(f64, sim_put_u64(l, lane, sim_f64_bits(value)))
SIM_PUTTER(mask, l->mask_out |= (uint64_t)value << lane)
/* clang-format on */

/* An opcode list has lines X(name, D, A, B, C, flags, expression): the result's type, the types of
 * the sources a, b and c, and an expression that may also use `l` and `lane`. A file expands its
 * list once with SIM_LANE_FUNCTION, and once with one of the row macros. */
#define SIM_LANE_FUNCTION(name, D, A, B, C, flags, expression) \
    static void name(sim_lanes *restrict l) {                  \
        const unsigned count = l->halves % 4 * 32;             \
        for (unsigned lane = 0; lane < count; ++lane) {        \
            const sim_##A a = sim_get_##A(l, 0, lane);         \
            const sim_##B b = sim_get_##B(l, 1, lane);         \
            const sim_##C c = sim_get_##C(l, 2, lane);         \
            (void)a, (void)b, (void)c;                         \
            sim_put_##D(l, lane, (sim_##D)(expression));       \
        }                                                      \
    }

#define SIM_VALU_ROW(text, driver, result_count, function, D, A, B, C, more_flags) \
    {text,                                                                         \
     driver,                                                                       \
     SIM_UNIT_VALU,                                                                \
     .results = (result_count),                                                    \
     .types = {SIM_TYPE_##D, SIM_TYPE_##A, SIM_TYPE_##B, SIM_TYPE_##C},            \
     .flags = (more_flags),                                                        \
     .lanes = (function)},

#define SIM_LANE_ROW(name, D, A, B, C, flags, expression) \
    SIM_VALU_ROW(#name, sim_valu_execute, 1, name, D, A, B, C, flags)
/* For opcodes whose expression also sets a bit of `l->mask_out`, such as a carry. */
#define SIM_CARRY_ROW(name, D, A, B, C, flags, expression) \
    SIM_VALU_ROW(#name, sim_valu_execute, 2, name, D, A, B, C, flags)
/* The types are those of one half. */
#define SIM_PACKED_ROW(name, D, A, B, C, flags, expression) \
    SIM_VALU_ROW(#name, sim_valu_execute_packed, 1, name, D, A, B, C, flags)

#endif
