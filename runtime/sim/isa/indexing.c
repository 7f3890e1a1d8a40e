/* Registers that M0 picks at run time, which is how compilers index an array held in registers
 * ("VGPR Indexing" and S_MOVRELS in the CDNA guides). */
#include "isa/decode.h"
#include "isa/valu.h"

enum { INDEX_BITS = 0xff, OPERANDS_SHIFT = 12, OPERANDS_BITS = 0xf000, RESULT_BIT = 3 };
enum { RESULT = 1, SOURCE = 2 }; /* for a variant */

static void set_m0(sim_wave *wave, uint32_t field, uint64_t value) {
    wave->s[SIM_M0] = (wave->s[SIM_M0] & ~field) | ((uint32_t)value & field);
}

static void set_index(sim_wave *wave, const sim_inst *inst) {
    set_m0(wave, INDEX_BITS, sim_scalar(wave, &inst->operands[0]));
}

static void set_operands(sim_wave *wave, const sim_inst *inst) {
    set_m0(wave, OPERANDS_BITS, inst->words[0] << OPERANDS_SHIFT);
}

static void turn_on(sim_wave *wave, const sim_inst *inst) {
    set_index(wave, inst);
    set_m0(wave, OPERANDS_BITS, inst->words[0] >> 8 << OPERANDS_SHIFT);
    wave->mode |= SIM_MODE_INDEXING;
}

static void turn_off(sim_wave *wave, const sim_inst *inst) {
    (void)inst;
    wave->mode &= ~(uint32_t)SIM_MODE_INDEXING;
}

static void move(sim_wave *wave, const sim_inst *inst) {
    sim_set_scalar(wave, &inst->operands[0], sim_scalar(wave, &inst->operands[1]));
}

SIM_LANE_FUNCTION(move_lanes, u32, u32, none, none, 0, a)

static bool shift(sim_operand *operand, uint64_t index, unsigned end) {
    const bool inside = operand->reg + index + operand->count <= end;
    operand->reg = (uint16_t)(operand->reg + index);
    return inside;
}

static bool shift_vectors(sim_inst *inst, uint32_t m0) {
    bool inside = true;
    for (unsigned i = 0; i < inst->operand_count; ++i) {
        sim_operand *operand = &inst->operands[i];
        const unsigned bit = i < inst->results ? RESULT_BIT : i - inst->results;
        if (sim_is_vector(operand) && m0 >> (OPERANDS_SHIFT + bit) & 1) {
            inside &=
                shift(operand, m0 & INDEX_BITS, operand->reg < SIM_A0 ? SIM_A0 : SIM_REGISTERS);
        }
    }
    return inside;
}

static bool shift_relative(sim_inst *inst, uint32_t m0, const sim_arch *arch) {
    const unsigned scalars = sim_is_rdna(arch) ? SIM_VCC : SIM_FLAT_SCRATCH;
    bool inside = true;
    SIM_EACH_LANE(i, inst->opcode->variant) {
        inside &=
            shift(&inst->operands[i], m0, sim_is_vector(&inst->operands[i]) ? SIM_A0 : scalars);
    }
    return inside;
}

const sim_inst *sim_wave_apply_index(sim_wave *wave, const sim_inst *inst) {
    const bool relative = inst->flags & SIM_RELATIVE;
    if (!relative && inst->opcode->unit != SIM_UNIT_VALU) {
        return inst;
    }
    const uint32_t m0 = wave->s[SIM_M0];
    sim_inst *copy = &wave->indexed;
    *copy = *inst;
    if (relative ? shift_relative(copy, m0, wave->arch) : shift_vectors(copy, m0)) {
        sim_inst_declare_registers(copy);
    } else {
        sim_inst_make_unrunnable(copy, "the index in M0 reaches past the last register");
    }
    return copy;
}

#define SETTER(name, function) \
    {name, function, SIM_UNIT_SALU, .flags = SIM_WRITES_M0 | SIM_RAW_OPERANDS}
#define MOVE(name, operand)                \
    {name,                                 \
     move,                                 \
     SIM_UNIT_SALU,                        \
     .results = 1,                         \
     .flags = SIM_RELATIVE | SIM_READS_M0, \
     .variant = (operand)}
#define VECTOR_MOVE(name, operands)         \
    {name,                                  \
     sim_valu_execute,                      \
     SIM_UNIT_VALU,                         \
     .results = 1,                          \
     .types = {SIM_TYPE_u32, SIM_TYPE_u32}, \
     .flags = SIM_RELATIVE | SIM_READS_M0,  \
     .variant = (operands),                 \
     .lanes = move_lanes}

const sim_opcode sim_indexing_opcodes[] = {
    SETTER("s_set_gpr_idx_on", turn_on),
    SETTER("s_set_gpr_idx_idx", set_index),
    SETTER("s_set_gpr_idx_mode", set_operands),
    {"s_set_gpr_idx_off", turn_off, .unit = SIM_UNIT_SALU},
    MOVE("s_movreld_b32", RESULT),
    MOVE("s_movreld_b64", RESULT),
    MOVE("s_movrels_b32", SOURCE),
    MOVE("s_movrels_b64", SOURCE),
    VECTOR_MOVE("v_movreld_b32", RESULT),
    VECTOR_MOVE("v_movrels_b32", SOURCE),
    VECTOR_MOVE("v_movrelsd_b32", RESULT | SOURCE),
    {0},
};
